"""Makes a rank's context, and the windows of its communicator, when an operator first needs them."""

from __future__ import annotations

import numpy as np

from ascendsim.host.hccl.groups import Group, Member
from ascendsim.host.hccl.headers import Result
from ascendsim.host.hccl.mc2 import layouts
from ascendsim.host.hccl.mc2.layouts import RANKS_IN_BOTH_TABLES, TABLE_OFFSETS, Windows
from ascendsim.host.hccl.mc2.server import Queues, RankServer
from ascendsim.host.hccl.settings import refuse_aloud
from ascendsim.isa.hccl.contexts import Context
from ascendsim.machine.chips import MIB
from ascendsim.machine.findings import Note
from ascendsim.machine.memory import Allocation
from ascendsim.machine.tasks import Task
from ascendsim.runtime.hosts import HostThread

_STATUS_BYTES = MIB
_MESSAGE_BYTES = 16 * MIB
_TABLE_VARIABLE = "ASCENDSIM_HCCL_TABLE_OFFSET"


def _windows(group: Group) -> list[Windows]:
    """Of every rank. They start as zeros, and take no memory until they are touched."""
    windows = []
    for _, member in sorted(group.members.items()):
        half = member.settings.staging_bytes // 2
        parts = (("input window", half), ("output window", half), ("status area", _STATUS_BYTES))
        windows.append(Windows(*(_zeroed(member, *part) for part in parts)))
    return windows


def _zeroed(member: Member, what: str, size: int) -> Allocation:
    name = f"the {what} of rank {member.rank} in {member.name}"
    return member.group.allocate(size, member.device, member.created_at, name, zeroed=True)


class RankContext:
    def __init__(self, host: HostThread, member: Member) -> None:
        facts, group = member.chip.kernel_hccl, member.group
        if facts is None:
            raise refuse_aloud(host, Result.E_NOT_SUPPORT, f"ascendsim has no MC2 context for {member.chip.name}")
        self.name, self.rank = member.name, member.rank
        self._member, self._queues = member, Queues(member)
        offsets = _table_offsets(host, group) if facts.context_table else ()
        windows = group.state(_windows)
        self.windows = [(each.input.address, each.output.address) for each in windows]
        block = _zeroed(member, "context", layouts.size_of(group.size, has_table=facts.context_table))
        self.address = address = block.address
        pieces = [layouts.head(self.rank, windows, _zeroed(member, "message area", _MESSAGE_BYTES))]
        if facts.context_table:
            pieces += layouts.table_form(address, self.rank, self.name, windows, offsets)
        else:
            reach = [host.system.network.reaches(member.device, each.device) for each in group.members.values()]
            pieces += layouts.array_form(address, self.rank, windows, facts.context_ranks, spans_servers=not all(reach))
        for offset, data in pieces:
            block.array[offset : offset + len(data)] = np.frombuffer(data, np.uint8)
        notes = host.system.devices[member.device].notes
        notes[Context, address] = self
        member.on_destroy.append(lambda _: notes.pop((Context, address), None))
        group.has_channels = True

    def server_for(self, kernel: Task) -> RankServer:
        return RankServer(self._member, self._queues, self.windows, kernel)


def _table_offsets(host: HostThread, group: Group) -> tuple[int, ...]:
    """Where both tables do not fit, the other stays null: a wrong guess then faults, and reaches no wrong rank."""
    if group.size <= RANKS_IN_BOTH_TABLES:
        return TABLE_OFFSETS
    chosen, choices = host.process.environment.get(_TABLE_VARIABLE), " or ".join(map(str, TABLE_OFFSETS))
    if chosen and chosen not in map(str, TABLE_OFFSETS):
        raise refuse_aloud(host, Result.E_PARA, f"{_TABLE_VARIABLE} must be {choices}, not {chosen!r}")
    if not chosen and not group.has_channels:
        host.say(
            f"with more than {RANKS_IN_BOTH_TABLES} ranks a context has its table of peers at offset {TABLE_OFFSETS[0]}"
            f" only. If your HcclOpResParam has remoteRes at {TABLE_OFFSETS[1]}, set {_TABLE_VARIABLE} to that"
        )
    return (int(chosen or TABLE_OFFSETS[0]),)


def _contexts(member: Member) -> list[RankContext]:
    return []


def context_of(host: HostThread, member: Member) -> RankContext:
    """For a launch that is about to use it."""
    made = member.state(_contexts)
    if not made:
        made.append(RankContext(host, member))
    member.latest_call = Note(host.site, "use of its context")
    return made[0]
