"""How ranks find each other: under a key, from root info, a rank table or a parent communicator."""

from __future__ import annotations

import socket
import struct
import uuid
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ascendsim.host.hccl.groups import Group, Member
from ascendsim.host.hccl.headers import ROOT_INFO_BYTES, Result, require
from ascendsim.host.hccl.settings import Settings, refuse_aloud
from ascendsim.host.hccl.watch import Watch
from ascendsim.machine.findings import Note
from ascendsim.machine.problems.ranks import RequestsConflict
from ascendsim.machine.sites import Site
from ascendsim.report.wording.ranks import ranks_text
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.runtime import Runtime

_ROOT_INFO = struct.Struct("<9sB16sQ256s")  # signature, version, machine, number, host name
_SIGNATURE, _VERSION = b"ascendsim", 1


class Request(NamedTuple):
    """What one rank asks for. All of a communicator's must have the same `size` and `terms`."""

    rank: int
    device: int
    size: int
    terms: str = ""

    def __str__(self) -> str:
        return f"joins on device {self.device}, as one of {self.size} ranks{self.terms and ' '}{self.terms}"


@dataclass(eq=False)
class Rendezvous:
    group: Group
    expected: dict[int, Member]  # the same ranks in the parent communicator
    requests: list[tuple[Request, Site]] = field(default_factory=list)

    @property
    def missing(self) -> list[int]:
        return [rank for rank in range(self.group.size) if rank not in self.group.members]

    @property
    def reason(self) -> str:
        return f"for {ranks_text(self.missing or [0])} to join a communicator of {self.group.size}"

    def conflict(self, request: Request) -> str:
        for other, _ in self.requests:
            if (other.size, other.terms) != (request.size, request.terms):
                return "ranks disagree on who is in a communicator"
            if other.rank == request.rank:
                return f"two callers join a communicator as rank {request.rank}"
            if other.device == request.device:
                return f"{ranks_text([other.rank, request.rank])} of a communicator are both on device {other.device}"
        return ""


class RendezvousTable:
    """Get it with `runtime.state(RendezvousTable)`."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._machine = uuid.uuid4().bytes
        self._numbers = 0
        self._open: dict[Hashable, Rendezvous] = {}
        self._rendezvous_of: dict[Member, Rendezvous] = {}  # until its host has waited

    def new_number(self) -> int:
        self._numbers += 1
        return self._numbers

    def new_root_info(self) -> bytes:
        fields = (_SIGNATURE, _VERSION, self._machine, self.new_number(), socket.gethostname().encode())
        return _ROOT_INFO.pack(*fields).ljust(ROOT_INFO_BYTES, b"\0")

    def number_in(self, host: HostThread, root_info: bytes) -> int:
        signature, version, machine, number, host_name = _ROOT_INFO.unpack_from(root_info)
        if (signature, version) != (_SIGNATURE, _VERSION):
            advice = "call it on one rank, and give every rank a copy of all its bytes"
            raise refuse_aloud(host, Result.E_PARA, f"the root info does not come from HcclGetRootInfo: {advice}")
        if machine == self._machine:
            return int(number)
        there, here = host_name.rstrip(b"\0").decode(errors="replace"), socket.gethostname()
        if there != here:
            message = f"the root info comes from host {there}, and this rank is on {here}: all ranks must share a host"
            raise refuse_aloud(host, Result.E_NOT_SUPPORT, message)
        advice = "start all ranks with one mpirun, or under one `ascendsim run`"
        raise refuse_aloud(host, Result.E_PARA, f"the root info comes from another job's machine: {advice}")

    def join(
        self,
        host: HostThread,
        key: Hashable,
        name: str,
        request: Request,
        settings: Settings,
        expected: dict[int, Member] | None = None,
    ) -> Member:
        """Enter a communicator, without waiting for the other ranks."""
        devices = len(host.system.devices)
        require(0 <= request.rank < request.size, f"rank is {request.rank}, but there are {request.size} ranks")
        if request.size > devices:
            message = f"{request.size} ranks need a device each, and the machine has {devices}"
            raise refuse_aloud(host, Result.E_PARA, f"{message}: give --devices, or --servers")
        if key not in self._open:
            parent = next(iter(expected.values())).group if expected else None
            self._open[key] = Rendezvous(Group(self._runtime, name, request.size, parent), expected or {})
        rendezvous, group = self._open[key], self._open[key].group
        conflict = rendezvous.conflict(request)
        rendezvous.requests.append((request, host.site))
        if len(rendezvous.requests) >= max(each.size for each, _ in rendezvous.requests):
            del self._open[key]
        if conflict and group.failure is None:
            requests = [(each.rank, site, str(each)) for each, site in rendezvous.requests]
            group.disagree(RequestsConflict(conflict, requests), Result.E_PARA)
        group.raise_failure()
        member = Member(host, group, request.rank, request.device, settings)
        self._rendezvous_of[member] = rendezvous
        self._runtime.state(Watch).add(group)
        reason = rendezvous.reason
        for other in group.members.values():
            if other in self._rendezvous_of and other.thread.waiting is not None:
                other.thread.waiting.reason = reason
        return member

    def wait_for_all(self, host: HostThread, member: Member) -> Member:
        rendezvous, group = self._rendezvous_of[member], member.group

        def lost() -> list[Member]:
            awaited = [rendezvous.expected[rank] for rank in rendezvous.missing] if rendezvous.expected else []
            return [other for other in (*group.members.values(), *awaited) if other.is_lost]

        try:
            host.wait(
                lambda: group.is_complete or group.failure or lost(),
                rendezvous.reason,
                code=Result.E_TIMEOUT,
                patience=member.settings.connect_timeout,
                help="every rank must make this call, each on a thread or in a process of its own",
            )
            if not group.is_complete:
                if group.failure is None:
                    group.report_lost(host.site, f"rank {member.rank} waits {rendezvous.reason}", lost())
                failure = group.failure or CallError(0, "")
                raise CallError(Result.E_PARA if failure.code == Result.E_PARA else Result.E_TIMEOUT, failure.message)
        except CallError as error:
            group.fail(error.code, error.message)
            member.departure = Note(host.site, "gave up here")
            member.retire()
            raise
        finally:
            del self._rendezvous_of[member]
        return member
