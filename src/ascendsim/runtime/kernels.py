"""Kernel binaries, their functions, and the task that runs one on the AI Cores."""

from __future__ import annotations

import struct
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ascendsim.executor.binary import BinaryError, KernelBinary, KernelInfo, load_binary
from ascendsim.isa.saturation_mode import OverflowStatus, Saturating
from ascendsim.machine.agents import Agent
from ascendsim.machine.blocks import run_kernel
from ascendsim.machine.extents import Extent
from ascendsim.machine.launch import MOST_BLOCKS, CoreKernel, Launch
from ascendsim.machine.memory import Allocation
from ascendsim.machine.tasks import Failure, TaskQueue
from ascendsim.runtime.allocations import Orphans
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.overflow import DeviceOverflows
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.runtime.transfers import load_bytes, store_bytes

MOST_ARGUMENT_BYTES = 1 << 16
_MOST_PLACEHOLDER_BYTES = 1 << 16  # which follow the arguments

Extents = tuple[int, int, int]


class _ArgumentAreas:
    """Device memory for each queue, in which its tasks' arguments lie in turn."""

    def __init__(self, process: HostProcess) -> None:
        self._by_queue: WeakKeyDictionary[TaskQueue, Allocation] = WeakKeyDictionary()
        self._all: list[Allocation] = []
        process.on_detach.append(lambda: process.runtime.state(Orphans).adopt(self._all))

    def address(self, run: TaskRun, size: int) -> int:
        area = self._by_queue.get(run.task.queue)
        if area is None or area.size < size:
            area = run.system.memory.allocate(2 * size, run.stream.device, run.site, name="kernel arguments")
            self._by_queue[run.task.queue] = area
            self._all.append(area)
        return area.address


class Arguments(NamedTuple):
    """A kernel's packed arguments."""

    data: bytes = b""
    placeholders: tuple[tuple[int, int], ...] = ()  # where in `data` a pointer goes, and where in it that points
    address: int = 0  # in place of `data`: they lie in device memory, and are read when the kernel starts
    size: int = 0
    last_block: str = "the data of its last placeholder"  # what findings call it

    def load(self, run: TaskRun) -> tuple[bytes, tuple[Extent, ...]]:
        """The bytes that the kernel starts with, and the extents that its placeholders point into."""
        if self.address:
            return load_bytes(run.agent, run.task.name, run.site, self.address, self.size, consumes=False), ()
        if not self.placeholders:
            return self.data, ()
        address, data = self.stage(run)
        last = min(max(offset for _, offset in self.placeholders), len(data))
        return data, (
            Extent(address, last, "its arguments", is_argument=True),
            Extent(address + last, len(data) - last, self.last_block, is_argument=True, may_hold_addresses=True),
        )

    def stage(self, run: TaskRun, writer: Agent | None = None) -> tuple[int, bytes]:
        """Put `data` into device memory for the length of the task. Returns its address, and its bytes there."""
        address, data = run.process.state(_ArgumentAreas).address(run, len(self.data) + 1), bytearray(self.data)
        for pointer_offset, data_offset in self.placeholders:
            struct.pack_into("<Q", data, pointer_offset, address + data_offset)
        store_bytes(writer or run.agent, run.task.name, run.site, address, bytes(data))
        return address, bytes(data)


@dataclass
class LaunchOptions:
    timeout: float | None = None  # seconds; by default the process's
    dynamic_ub_bytes: int = 0
    batch_mode: bool = False
    grid: Extents | None = None
    threads: Extents | None = None


@task_kind(SqeType.VECTOR_KERNEL, "OQQO")
@dataclass
class RunKernel(Command):
    launch: Launch
    timeout_microseconds: int = 0  # 0 is none
    function: int = 0  # its handle, if the host has one
    arguments: Arguments | None = None  # in place of the launch's own

    @property
    def sqe_type(self) -> SqeType:
        return SqeType.CUBE_KERNEL if self.launch.kernel.cubes else SqeType.VECTOR_KERNEL

    @property
    def block_count(self) -> int:
        return self.launch.blocks

    def run(self, run: TaskRun) -> None:
        launch, blocks = self.launch, run.header.block_count
        if self.arguments is not None or blocks != launch.blocks:
            arguments, extents = (launch.arguments, ()) if self.arguments is None else self.arguments.load(run)
            launch = replace(launch, blocks=blocks, arguments=arguments, extents=launch.extents + extents)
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
    arguments: Arguments | None = None,
) -> None:
    require(1 <= launch.blocks <= MOST_BLOCKS, f"a launch takes 1 to {MOST_BLOCKS} blocks, not {launch.blocks}")
    microseconds = min(round((timeout or host.process.kernel_timeout or 0) * 1e6), 2**63)
    if launch.stacks != host.process.stacks:
        launch = replace(launch, stacks=host.process.stacks)
    if stream.saturates:
        status = host.process.state(DeviceOverflows).status[stream.device]
        program = Saturating(launch.kernel.program, status if stream.detects_overflow else OverflowStatus())
        launch = replace(launch, kernel=replace(launch.kernel, program=program))
    stream.submit(host, RunKernel(launch, microseconds, function, arguments), f"kernel {launch.kernel.name}")


class KernelFunction(Resource):
    """A kernel of a binary. Each engine has a subclass."""

    noun = "kernel function"

    def __init__(self, host: HostThread, binary: Binary, name: str) -> None:
        super().__init__(host)
        self.binary, self.name = binary, name
        self.parameters: tuple[tuple[int, int], ...] | None = None  # offset and size of each, where known
        binary.functions[self.handle] = self

    def launch(
        self, host: HostThread, stream: Stream, blocks: int, arguments: Arguments, options: LaunchOptions
    ) -> None:
        raise NotImplementedError


class Binary(Resource):
    """A loaded binary. Each engine has a subclass."""

    noun = "binary"

    def __init__(self, host: HostThread) -> None:
        super().__init__(host)
        self.functions: dict[int, KernelFunction] = {}
        self.exception_callback: tuple[int, int] | None = None  # a host function and its argument

    def function(self, host: HostThread, name: str) -> KernelFunction:
        raise NotImplementedError

    def unload(self, host: HostThread) -> None:
        for function in self.functions.values():
            function.retire(host.site)
        self.retire(host.site)


class CoreFunction(KernelFunction):
    def __init__(self, host: HostThread, binary: Binary, info: KernelInfo, kernel: CoreKernel) -> None:
        super().__init__(host, binary, info.name)
        self.info, self.kernel = info, kernel
        self.parameters = info.parameters
        self._least_bytes = max((offset + size for offset, size in info.parameters), default=0)

    def launch(
        self, host: HostThread, stream: Stream, blocks: int, arguments: Arguments, options: LaunchOptions
    ) -> None:
        size = arguments.size or len(arguments.data)
        require(size >= self._least_bytes, f"{self.name} takes {self._least_bytes} bytes of arguments, not {size}")
        if max(self._least_bytes, size - _MOST_PLACEHOLDER_BYTES) > MOST_ARGUMENT_BYTES:
            raise CallError(
                RtCode.PARAM_INVALID, f"a kernel takes {MOST_ARGUMENT_BYTES} bytes of arguments at most, not {size}"
            )
        launch = Launch(
            self.kernel,
            blocks,
            arguments.data,
            options.dynamic_ub_bytes,
            options.batch_mode,
            options.threads,
            options.grid,
        )
        late = arguments if arguments.address or arguments.placeholders else None
        submit_kernel(host, stream, launch, timeout=options.timeout, function=self.handle, arguments=late)


class CoreBinary(Binary):
    def __init__(self, host: HostThread, content: bytes | KernelBinary, file: Path | None = None) -> None:
        try:
            self.content = content if isinstance(content, KernelBinary) else load_binary(content)
        except BinaryError as error:
            raise CallError(AclCode.INVALID_FILE, f"{file}: {error}" if file else str(error)) from None
        super().__init__(host)
        self._by_name: dict[str, CoreFunction] = {}

    def function(self, host: HostThread, name: str) -> CoreFunction:
        if name not in self._by_name:
            info = self.content.find(name)
            if info is None:
                names = ", ".join(kernel.name for kernel in self.content.kernels)
                raise CallError(RtCode.PARAM_INVALID, f"no single kernel is named {name}; the binary has: {names}")
            known = next((function for function in self._by_name.values() if function.info is info), None)
            self._by_name[name] = known or CoreFunction(host, self, info, self.content.kernel(info))
        return self._by_name[name]
