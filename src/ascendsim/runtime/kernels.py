"""Launching a kernel on the AI Cores."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ascendsim.machine.launch import MOST_BLOCKS, Launch, run_kernel
from ascendsim.machine.tasks import Failure
from ascendsim.runtime.errors import RtCode, require
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.runtime.transfers import load_bytes


@task_kind(SqeType.VECTOR_KERNEL, "OQQQI")
@dataclass
class RunKernel(Command):
    launch: Launch
    timeout_microseconds: int = 0  # 0 is none
    function: int = 0  # its handle, if the host has one
    argument_address: int = 0  # of arguments in device memory, which are read when the kernel starts
    argument_bytes: int = 0

    @property
    def sqe_type(self) -> SqeType:
        return SqeType.CUBE_KERNEL if self.launch.kernel.cubes else SqeType.VECTOR_KERNEL

    @property
    def block_count(self) -> int:
        return self.launch.blocks

    def run(self, run: TaskRun) -> None:
        launch = self.launch
        if self.argument_address:
            address, size = self.argument_address, self.argument_bytes
            launch = replace(launch, arguments=load_bytes(run.agent, run.task.name, run.site, address, size, consumes=False))
        if (blocks := run.header.block_count) != launch.blocks:
            launch = replace(launch, blocks=blocks)
        run.limit(self.timeout_microseconds / 1e6 or None)
        run_kernel(run.task, launch)

    def failure_code(self, failure: Failure) -> int:
        hung = failure in (Failure.DEADLOCK, Failure.TIMEOUT)
        if self.launch.kernel.cubes:
            return RtCode.AICORE_TIMEOUT if hung else RtCode.AICORE_EXCEPTION
        return RtCode.VECTOR_CORE_TIMEOUT if hung else RtCode.VECTOR_CORE_EXCEPTION


def submit_kernel(
    host: HostThread,
    stream: Stream,
    launch: Launch,
    *,
    timeout: float | None = None,
    function: int = 0,
    device_arguments: tuple[int, int] = (0, 0),
) -> None:
    """`timeout` is in seconds; by default the process's."""
    require(1 <= launch.blocks <= MOST_BLOCKS, f"a launch takes 1 to {MOST_BLOCKS} blocks, not {launch.blocks}")
    microseconds = round((timeout or host.process.kernel_timeout or 0) * 1e6)
    stream.submit(host, RunKernel(launch, microseconds, function, *device_arguments), f"kernel {launch.kernel.name}")
