"""A communicator: the group that its ranks share, and each rank's handle on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ascendsim.host.hccl.headers import Result, require
from ascendsim.machine.findings import Note, Problem
from ascendsim.machine.memory import Allocation
from ascendsim.machine.problems.ranks import RanksLeft, RanksTimedOut
from ascendsim.machine.scheduler import Condition
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Failure, TaskFailed
from ascendsim.report.wording import word
from ascendsim.report.wording.ranks import notes_by_rank
from ascendsim.runtime.allocations import Orphans
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.hosts import HostThread, StateHolder
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.runtime import Runtime
from ascendsim.runtime.sqe import Command
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun

if TYPE_CHECKING:
    from ascendsim.host.hccl.settings import Settings


class Group(StateHolder):
    """What the ranks of a communicator share."""

    def __init__(self, runtime: Runtime, name: str, size: int, parent: Group | None = None) -> None:
        super().__init__()
        self.runtime = runtime
        self.name, self.size, self.parent = name, size, parent
        self.members: dict[int, Member] = {}
        self.failure: CallError | None = None  # after one, as on hardware, it serves no more
        self.has_channels = False
        self._dropped_out: set[int] = set()  # ranks that left in the middle of a task
        self._waiting: dict[Condition, int] = defaultdict(int)
        self._allocations: list[Allocation] = []

    @property
    def is_complete(self) -> bool:
        return len(self.members) == self.size

    def fail(self, code: int, message: str) -> None:
        self.failure = self.failure or CallError(code, message)
        self.wake_all()

    def task_failed(self, member: Member, run: TaskRun, error: Exception) -> None:
        if member.departure is not None and isinstance(error, TaskFailed) and error.failure is Failure.ABORTED:
            self._dropped_out.add(member.rank)  # whoever waits next reports it
            self.wake_all()
        else:
            self.fail(RtCode.WAIT_TIMEOUT, f"{run.task.name} of rank {member.rank} at {run.site} failed: {error}")

    def raise_failure(self) -> None:
        if self.failure is not None:
            raise CallError(self.failure.code, self.failure.message)

    def disagree(self, problem: Problem, code: int = RtCode.WAIT_TIMEOUT) -> None:
        """Ranks have broken a contract between them. On hardware they would hang, or get wrong data."""
        self.runtime.system.findings.report(problem)
        self.fail(code, word(problem).message)

    def wake_all(self) -> None:
        for condition in self._waiting:
            condition.notify()

    def wait(
        self, run: TaskRun, changed: Condition, holds: Callable[[], object], why: str, missing: Callable[[], list[int]]
    ) -> None:
        """Block a task for other ranks: those that are `missing()`. It fails at once if one can never come."""

        def lost() -> list[Member]:
            ranks = {rank for rank in missing() if self.members[rank].is_lost} | self._dropped_out
            return [self.members[rank] for rank in sorted(ranks)]

        def missing_ranks() -> list[Note]:
            return notes_by_rank((rank, *self.members[rank].whereabouts) for rank in missing())

        waiting = f"{run.stream.label} of device {run.stream.device} waits {why}"
        self._waiting[changed] += 1
        try:
            run.wait_until(changed, lambda: holds() or self.failure or lost(), why, givers=missing_ranks)
        except TaskFailed as error:
            if error.failure is Failure.TIMEOUT and self.failure is None and missing():
                accounts = [(rank, *self.members[rank].whereabouts) for rank in missing()]
                run.system.findings.report(RanksTimedOut(run.task.name, run.site, waiting, accounts))
            raise
        finally:
            self._waiting[changed] -= 1
            if not self._waiting[changed]:
                del self._waiting[changed]
        if not holds():
            self.raise_failure()
            raise TaskFailed(Failure.DEADLOCK, self.report_lost(run.site, waiting, lost()))

    def report_lost(self, site: Site, waiting: str, lost: Sequence[Member]) -> str:
        problem = RanksLeft(self.name, site, waiting, [(member.rank, *member.whereabouts) for member in lost])
        self.runtime.system.findings.report(problem)
        message = word(problem).message
        self.fail(RtCode.WAIT_TIMEOUT, message)
        return message

    def allocate(self, size: int, device: int | None, site: Site, name: str, *, zeroed: bool = False) -> Allocation:
        """Memory that lasts until the last rank has left, since peers keep it mapped."""
        allocation = self.runtime.system.memory.allocate(size, device, site, name=name, zeroed=zeroed)
        self._allocations.append(allocation)
        return allocation

    def free(self, allocation: Allocation, site: Site) -> None:
        self._allocations.remove(allocation)
        self.runtime.system.memory.free(allocation, site)

    def free_if_deserted(self, site: Site | None) -> None:
        if any(member.departure is None for member in self.members.values()):
            return
        allocations, self._allocations = self._allocations, []
        if site is None or self.failure or not all(member.left_in_order for member in self.members.values()):
            self.runtime.state(Orphans).adopt(allocations)
            return
        for allocation in allocations:
            self.runtime.system.memory.free(allocation, site)


class Member(Resource, StateHolder):
    """One rank of a group. Its handle is an `HcclComm`."""

    noun = "communicator"
    null_code = Result.E_PTR
    invalid_code = Result.E_PARA

    def __init__(self, host: HostThread, group: Group, rank: int, device: int, settings: Settings) -> None:
        Resource.__init__(self, host)
        StateHolder.__init__(self)
        self.group, self.rank, self.device, self.settings = group, rank, device, settings
        self.name = settings.name or group.name
        self.chip = host.system.chip
        self.thread = host
        self.unfinished = 0  # built-in calls that are queued or running
        self.latest_call = Note(host.site, host.call_name)
        self.departure: Note | None = None
        self.left_in_order = False
        self.on_destroy: list[Callable[[HostThread], None]] = []
        group.members[rank] = self
        host.process.on_detach.append(self._process_ended)

    @property
    def size(self) -> int:
        return self.group.size

    @property
    def is_lost(self) -> bool:
        return self.departure is not None and not self.unfinished

    @property
    def whereabouts(self) -> Note:
        """Why others wait for it, for a deadlock report."""
        if self.departure is not None:
            return self.departure
        site, call = self.latest_call
        return Note(site, f"{call} is queued behind other work" if self.unfinished else f"no call since this {call}")

    def check_rank(self, rank: int, role: str) -> int:
        require(0 <= rank < self.size, f"{role} is {rank}, but the communicator has {self.size} ranks")
        return rank

    def check_stream(self, stream: Stream | None) -> Stream:
        if stream is None:
            raise CallError(Result.E_PTR, "stream is null")
        where = f"{stream.label} is on device {stream.device}, but rank {self.rank} is on device {self.device}"
        require(stream.device == self.device, f"{where}: give a stream of that device")
        return stream

    def destroy(self, host: HostThread) -> None:
        for action in self.on_destroy:
            action(host)
        self.retire(host.site)
        self.process.on_detach.remove(self._process_ended)
        self.left_in_order = not self.unfinished
        self._leave(Note(host.site, "the communicator is destroyed here"), host.site)

    def _process_ended(self) -> None:
        site, call = self.latest_call
        self.unfinished = 0
        self._leave(Note(site, f"process {self.process.pid} ended after this {call}"), None)

    def _leave(self, departure: Note, site: Site | None) -> None:
        self.departure = departure
        self.group.wake_all()
        self.group.free_if_deserted(site)


@dataclass(eq=False)
class Place:
    """A call's place among those of its rank that must start in the order of their submission."""

    previous: Place | None
    is_open: bool = True


class RankCommand(Command):
    """A built-in call of one rank."""

    member: Member
    place: Place

    def work(self, run: TaskRun) -> None:
        raise NotImplementedError

    def run(self, run: TaskRun) -> None:
        member, group = self.member, self.member.group
        run.limit(member.settings.execution_timeout)
        try:
            group.raise_failure()
            if (previous := self.place.previous) is not None:
                why = f"for an earlier call of rank {member.rank} on another stream"
                group.wait(run, group.state(_Starts).changed, lambda: not previous.is_open, why, list)
            self.work(run)
        except Exception as error:
            group.task_failed(member, run, error)
            raise
        self.abandon()

    def abandon(self) -> None:
        member, place = self.member, self.place
        if place.is_open:
            place.is_open, place.previous = False, None
            member.unfinished = max(0, member.unfinished - 1)
            member.group.state(_Starts).changed.notify()
            if member.is_lost:
                member.group.wake_all()

    def submit(self, host: HostThread, stream: Stream, name: str, *sequence: object) -> None:
        """Calls in one `sequence` run one after another, even on different streams. Captured ones stand outside it."""
        member, is_live = self.member, stream.recorder is None
        stream.submit(host, self, name)
        member.latest_call = Note(host.site, name)
        self.place.is_open = is_live
        if is_live:
            latest = member.group.state(_Starts).latest
            self.place.previous, latest[member.rank, sequence] = latest.get((member.rank, sequence)), self.place
            member.unfinished += 1


class _Starts:
    def __init__(self, group: Group) -> None:
        self.changed = Condition()
        self.latest: dict[object, Place] = {}
