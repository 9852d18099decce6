"""The task that runs an AI CPU kernel, and the libraries that it needs on the device."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from greenlet import GreenletExit

from ascendsim.host.aicpu.daemon.codes import Code, Refusal, describe_code
from ascendsim.host.aicpu.daemon.descriptors import CUSTOM_TYPES, KFC_TYPES, LIBRARIES, LIBRARY, KernelType
from ascendsim.host.aicpu.daemon.libraries import builtin_folder, check_name
from ascendsim.host.aicpu.dispatcher import Dispatcher, KernelCall, dispatcher_of
from ascendsim.host.aicpu.exchanges import Outcome
from ascendsim.machine.findings import Fault
from ascendsim.machine.launch import MOST_BLOCKS
from ascendsim.machine.scheduler import Condition
from ascendsim.machine.tasks import Failure, TaskFailed
from ascendsim.runtime.errors import CallError, RtCode, require
from ascendsim.runtime.hosts import DEFAULT_KERNEL_TIMEOUT, HostThread
from ascendsim.runtime.kernels import Arguments
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun

_LONGEST_NAME = 8192
_LONGEST_TIMEOUT_MS = 2**32 - 1
_KFC_PASSED = range(1000, 1100)
_HOST_CODES = {Code.END_OF_SEQUENCE.value: RtCode.END_OF_SEQUENCE, Code.ABORT.value: RtCode.DEVICE_TASK_ABORT}


class LibraryFile(NamedTuple):
    name: str  # empty for a logic kernel
    content: bytes | None = None  # None if the device is expected to have it


NO_LIBRARY = LibraryFile("")


class KernelSymbol(NamedTuple):
    kernel_type: KernelType
    library: LibraryFile
    symbol: str


class AicpuCommand(Command):
    def failure_code(self, failure: Failure) -> int:
        return RtCode.AICPU_TIMEOUT if failure in (Failure.DEADLOCK, Failure.TIMEOUT) else RtCode.AICPU_EXCEPTION


# The library, the arguments and the name lie where dav-2201 has their addresses.
@task_kind(SqeType.AICPU, "H4xOOOIH")
@dataclass
class RunAicpuKernel(AicpuCommand):
    kernel_type: int
    library: LibraryFile
    arguments: Arguments
    symbol: str
    timeout_ms: int
    blocks: int

    @property
    def block_count(self) -> int:
        return self.blocks

    def run(self, run: TaskRun) -> None:
        dispatcher, blocks = dispatcher_of(run), run.header.block_count
        try:
            install(run, dispatcher, self.library, custom=self.kernel_type in CUSTOM_TYPES)
            limit = run.process.kernel_timeout
            seconds = 0 if limit in (None, DEFAULT_KERNEL_TIMEOUT) else math.ceil(limit or 0)
            dispatcher.configure_timeout(run, seconds, custom=dispatcher.is_custom(self.kernel_type))
            call = KernelCall(self.kernel_type, self.library.name, self.symbol, self.arguments, self.timeout_ms)

            def run_block(block: int) -> None:
                _check(run, call, dispatcher.run_block(run, call, block, blocks))

            if blocks == 1:
                run_block(0)
            else:
                _in_parallel(run, dispatcher.workers, blocks, run_block)
        except CallError as error:
            if error.code != RtCode.END_OF_SEQUENCE:  # few programs look at the status
                run.task.queue.output(f"ascendsim: {error.message}\n", error=True)
            raise


@task_kind(SqeType.AICPU, "H4xOO")
@dataclass
class ManageLibrary(AicpuCommand):
    kernel_type: int
    library: LibraryFile
    symbol: str  # the logic kernel

    @property
    def block_count(self) -> int:
        return 1

    def run(self, run: TaskRun) -> None:
        dispatcher = dispatcher_of(run)
        if self.symbol == "deleteCustOp":
            dispatcher.installed.discard((run.process.pid, self.library.name, True))
            _run_library_kernel(run, dispatcher, self.symbol, self.library._replace(content=b""))
        else:
            install(run, dispatcher, self.library, custom=True)


def submit_aicpu_kernel(
    host: HostThread,
    stream: Stream,
    operator: KernelSymbol,
    name: str,
    blocks: int,
    arguments: Arguments,
    timeout: float = 0,
) -> None:
    kernel_type, library, symbol = operator
    require(1 <= blocks <= MOST_BLOCKS, f"a launch takes 1 to {MOST_BLOCKS} blocks, not {blocks}")
    require(max(len(symbol), len(library.name)) <= _LONGEST_NAME, "the kernel's or library's name is too long")
    timeout_ms = min(math.ceil(timeout * 1000), _LONGEST_TIMEOUT_MS)
    command = RunAicpuKernel(kernel_type, library, arguments, symbol, timeout_ms, blocks)
    stream.submit(host, command, f"AI CPU kernel {name}")


def manage_library(host: HostThread, logic_kernel: str, library: LibraryFile) -> None:
    """Run a logic kernel on a stream of its own, and wait for it."""
    stream = Stream(host, host.context)
    try:
        stream.submit(host, ManageLibrary(KernelType.AICPU, library, logic_kernel), logic_kernel)
        stream.synchronize(host)
    finally:
        if stream.alive:
            stream.close()


def install(run: TaskRun, dispatcher: Dispatcher, library: LibraryFile, *, custom: bool) -> None:
    key = (run.process.pid, library.name, custom)
    if library.content is None or key in dispatcher.installed:
        return
    if custom:
        _run_library_kernel(run, dispatcher, "batchLoadsoFrombuf", library)
    else:
        folder = builtin_folder(str(dispatcher.dispatchers.folder), dispatcher.device, run.process.pid)
        try:
            check_name(library.name)
            folder.mkdir(exist_ok=True)
            (folder / library.name).write_bytes(library.content)
        except (Refusal, OSError) as error:
            raise CallError(RtCode.AICPU_EXCEPTION, f"cannot put {library.name} on the device: {error}") from None
    dispatcher.installed.add(key)


def library_arguments(library: LibraryFile) -> Arguments:
    """A batch of one library, which points into itself."""
    name, content = library.name.encode(errors="surrogateescape"), library.content or b""
    entry = LIBRARIES.size
    head = LIBRARIES.pack(count=1) + LIBRARY.pack(length=len(content), name_length=len(name))
    placeholders = ((4, entry), (entry, len(head) + len(name)), (entry + 12, len(head)))
    return Arguments(head + name + content, placeholders)


def _run_library_kernel(run: TaskRun, dispatcher: Dispatcher, logic_kernel: str, library: LibraryFile) -> None:
    call = KernelCall(KernelType.AICPU, "", logic_kernel, library_arguments(library))
    _check(run, call, dispatcher.run_block(run, call))


def _check(run: TaskRun, call: KernelCall, outcome: Outcome) -> None:
    if code := outcome.code:
        is_passed = call.kernel_type in KFC_TYPES and code in _KFC_PASSED
        message = f"{run.task.name}, launched at {run.site}, failed with code {describe_code(code)}: {outcome.reason}"
        raise CallError(code if is_passed else _HOST_CODES.get(code, RtCode.AICPU_EXCEPTION), message)


def _in_parallel(run: TaskRun, workers: int, blocks: int, run_block: Callable[[int], None]) -> None:
    """Each worker takes every so many blocks. After a failure no further block starts."""
    scheduler, changed = run.system.scheduler, Condition()
    failures: list[Exception] = []

    def work(first: int) -> None:
        try:
            for block in range(first, blocks, workers):
                if not failures:
                    run_block(block)
                    scheduler.mind_the_time()
        except (TaskFailed, CallError, Fault) as failure:
            failures.append(failure)
        finally:
            changed.notify()

    processes = [scheduler.spawn(partial(work, first)) for first in range(min(workers, blocks))]
    try:
        scheduler.wait_until(changed, lambda: failures or all(process.ended for process in processes), None)
    finally:
        for process in processes:
            process.interrupt(GreenletExit())
        while not all(process.ended for process in processes):
            scheduler.pause()
    if failures:
        raise failures[0]
