"""A host's transfers, waits and barriers are small kernels, as in the real library, made of the device's operations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ascendsim.host.shmem.members import findings_for_errors
from ascendsim.isa.shmem.world import Pe
from ascendsim.machine.blocks import run_kernel
from ascendsim.machine.core import Core
from ascendsim.machine.launch import CoreKernel, Launch
from ascendsim.machine.polls.turns import Turn
from ascendsim.machine.tasks import Failure
from ascendsim.runtime.errors import RtCode
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun

Body = Callable[[Core], object]


@dataclass
class _Program:
    body: Body

    def run(self, core: Core) -> None:
        self.body(core)

    def fingerprint(self) -> int:
        return 0  # its polls keep no state

    def turns_left(self, turn: Turn) -> int | None:
        return None


@task_kind(SqeType.VECTOR_KERNEL, "O")
@dataclass
class LibraryKernel(Command):
    body: Body

    @property
    def block_count(self) -> int:
        return 1

    def run(self, run: TaskRun) -> None:
        run_kernel(run.task, Launch(CoreKernel(run.task.name, _Program, mixed=True), 1, self.body))

    def failure_code(self, failure: Failure) -> int:
        hung = failure in (Failure.DEADLOCK, Failure.TIMEOUT)
        return RtCode.VECTOR_CORE_TIMEOUT if hung else RtCode.VECTOR_CORE_EXCEPTION


def launch(
    host: HostThread,
    body: Body,
    stream: int = 0,
    *,
    wait: bool = False,
    check: Callable[[Pe], object] | None = None,
) -> None:
    """A null stream is the library's own. `check` raises Fault for arguments that are wrong already."""
    with findings_for_errors(host) as member:
        if check is not None:
            check(member.pe)
        chosen = Stream.from_handle(host, stream) if stream else member.stream
        chosen.submit(host, LibraryKernel(body))
    if wait:
        chosen.synchronize(host)
