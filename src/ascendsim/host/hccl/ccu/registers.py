"""What a CCU program works on: registers, 16-bit events and notifies, and buffers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ascendsim.host.hccl.channels import ChannelEnd
from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.findings import Fault
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.problems.ccu import BeyondArray, RecordedTooEarly
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site
from ascendsim.machine.system import System
from ascendsim.machine.tasks import TaskQueue

BUFFER_BYTES = 4096
WORD_BYTES = 8
CHANNEL_VARIABLES = 4
CHANNEL_NOTIFIES = 8
_EVENT_BITS = 16

_Item = TypeVar("_Item")


class EngineMemory(Allocation):
    """Bytes inside a CCU. The checks see them like device memory, but no address reaches them."""

    __slots__ = ()

    def __init__(self, system: System, name: str, size: int, device: int, site: Site, *, defined: bool) -> None:
        array = np.full(size, system.fresh_byte, np.uint8)
        super().__init__(name, array.ctypes.data, size, size, device, site)
        self.hold(array)
        system.observer.allocate(self, defined=defined)


@dataclass(eq=False)
class Register:
    """A Variable or an Address. It keeps its value from one launch to the next."""

    site: Site
    value: int | None = None  # None until it is set
    shared: Region | None = None  # its bytes for the race check, if other kernels can reach it
    writer: int | None = None  # the rank that is expected to set it, if it is a channel's


def shared_registers(
    system: System, name: str, count: int, device: int, site: Site, writer: int | None = None
) -> list[Register]:
    memory = EngineMemory(system, name, count * WORD_BYTES, device, site, defined=True)
    return [Register(site, None, Region(memory, index * WORD_BYTES, WORD_BYTES), writer) for index in range(count)]


@dataclass(eq=False)
class Completion:
    """The end of a transfer. The first wait for it takes the queue, to run a later transfer on."""

    stamp: Stamp
    queue: TaskQueue | None


@dataclass(eq=False)
class _Record:
    site: Site
    issued: Stamp
    completion: Completion | None  # None if a wait for this bit does not prove that a transfer has ended


class EventBits:
    """16 bits: an Event, a tag, or a notify of a channel. A record sets bits, and a wait clears them."""

    def __init__(self, label: str, recorder: int | None = None) -> None:
        self.label = label
        self.recorder = recorder  # the rank that sets it, if that is another
        self._set: dict[int, _Record] = {}
        self._cleared: dict[int, tuple[Site, Stamp]] = {}  # the latest record that was taken, and its wait

    def missing(self, mask: int) -> list[int]:
        return [bit for bit in _bits(mask) if bit not in self._set]

    def record(self, agent: Agent, site: Site, mask: int, completion: Completion | None = None) -> None:
        """If one wait could take two records, it ends on whichever is first. So it proves the end of neither."""
        issued = agent.signal()
        for bit in _bits(mask):
            earlier: Site | None = None
            if bit in self._set:
                earlier, self._set[bit].completion = self._set[bit].site, None
            else:
                if bit in self._cleared and not agent.observer.follows(agent, self._cleared[bit][1][1]):
                    earlier = self._cleared[bit][0]
                self._set[bit] = _Record(site, issued, completion if earlier is None else None)
            if earlier is not None:
                agent.system.findings.report(RecordedTooEarly(self.label, bit, earlier, site), agent=agent)

    def take(self, agent: Agent, name: str, site: Site, mask: int) -> list[TaskQueue]:
        """End a wait, whose bits are all set. Gives the queues that have become idle."""
        records, idle = {bit: self._set.pop(bit) for bit in _bits(mask)}, []
        for record in records.values():
            agent.wait(record.issued if record.completion is None else record.completion.stamp)
            if record.completion is not None and record.completion.queue is not None:
                idle.append(record.completion.queue)
                record.completion.queue = None
        agent.perform(Instruction(name, site=site))  # a tick of its own, which the next record must come after
        ended = agent.signal()
        self._cleared |= {bit: (record.site, ended) for bit, record in records.items()}
        return idle


def _bits(mask: int) -> list[int]:
    return [bit for bit in range(min(mask.bit_length(), _EVENT_BITS)) if mask >> bit & 1]


@dataclass(eq=False)
class Array(Generic[_Item]):
    """Resources that are side by side. One that is declared alone is an array of one."""

    noun: str
    site: Site
    items: list[_Item] = field(default_factory=list)


@dataclass(frozen=True)
class Element(Generic[_Item]):
    array: Array[_Item]
    index: int

    def run(self, count: int, offset: int = 0) -> list[_Item]:
        """`count` items, from `offset` after this one."""
        array, start = self.array, self.index + offset
        if start + count > len(array.items):
            raise Fault(BeyondArray(array.noun, start + count - 1, len(array.items), array.site))
        return array.items[start : start + count]

    def item(self, offset: int = 0) -> _Item:
        return self.run(1, offset)[0]


class ChannelRegisters(NamedTuple):
    """Those at one end of a channel. Get them with `channel.state(channel_registers)`."""

    variables: Array[Register]
    notifies: Array[EventBits]


def channel_registers(end: ChannelEnd) -> ChannelRegisters:
    member, name = end.member, f"the channel from rank {end.peer} to rank {end.member.rank}"
    system, site = member.group.runtime.system, end.created_at
    variables = shared_registers(system, f"the variables of {name}", CHANNEL_VARIABLES, member.device, site, end.peer)
    notifies = [EventBits(f"notify {index} of {name}", end.peer) for index in range(CHANNEL_NOTIFIES)]
    return ChannelRegisters(Array("Variable", site, variables), Array("Event", site, notifies))
