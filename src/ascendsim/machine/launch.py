"""Runs a kernel: its blocks take cores as they come free, and the task ends when the last block has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from greenlet import GreenletExit

from ascendsim.machine.buffers import POOL, Storage
from ascendsim.machine.chips import Arch, BufferKind, CoreKind
from ascendsim.machine.core import RUNNING_CORE, Core, Program
from ascendsim.machine.costs import LAUNCH_NANOSECONDS
from ascendsim.machine.devices import PhysicalCore
from ascendsim.machine.extents import Extent
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.scheduler import Condition, Process, Wait
from ascendsim.machine.tasks import Failure, Task, TaskFailed
from ascendsim.support.mapping import round_up

_State = TypeVar("_State")

MOST_BLOCKS = 65535
_BUFFERS = {
    CoreKind.VECTOR: (BufferKind.UB,),
    CoreKind.CUBE: tuple(kind for kind in BufferKind if kind not in (BufferKind.UB, BufferKind.SS)),
}
_COUPLED_BUFFERS = _BUFFERS[CoreKind.VECTOR] + _BUFFERS[CoreKind.CUBE]


class Trap(Exception):
    """Ends a kernel with no finding: a trap, a failed assertion, an exception, a call that is not supported."""


class Overdue(BaseException):
    """Raised from outside in a Python kernel that has outlasted a timeout without calling the machine."""


@dataclass(frozen=True)
class CoreKernel:
    name: str
    # Makes one core's program from the launch's arguments: packed bytes for native code, anything for Python.
    program: Callable[[Any], Program]
    cubes: int = 0  # cores in a block: (0, 1), (1, 0), (1, 1) or (1, 2)
    vectors: int = 1
    mixed: bool = False  # built as a MIX type, even with one kind of core: hardware flags and extra cores need that
    auto_sync: bool = True
    flushes_cache: bool = True  # False under --cce-no-dcache-flush
    freed_reserves: tuple[str, ...] = ()  # each NAME of --cce-disable-NAME-reserved-ubuf
    batch: bool = False  # built with __schedmode__(1)
    arch: Arch | None = None  # what it was built for; None if it runs on any


class StackSizes(NamedTuple):
    """In bytes. The defaults are the runtime's."""

    core: int = 32 << 10
    thread: int = 1152

    def resized(self, core: int | None = None, thread: int | None = None) -> StackSizes:
        """Rounded up as the runtime does it. A core never gets less than the default."""
        return StackSizes(
            self.core if core is None else max(round_up(core, 16 << 10), StackSizes().core),
            self.thread if thread is None else round_up(thread, 128),
        )


@dataclass(frozen=True)
class Launch:
    kernel: CoreKernel
    blocks: int
    arguments: Any = b""
    dynamic_ub_bytes: int = 0
    batch_mode: bool = False  # asked for at the launch
    threads: tuple[int, int, int] | None = None  # of each block, for a whole SIMT kernel
    grid: tuple[int, int, int] | None = None  # whose product is `blocks`, likewise
    extents: tuple[Extent, ...] = ()  # as far as the host knows them
    stacks: StackSizes = StackSizes()  # noqa: RUF009
    hccl_contexts: tuple[int, ...] = ()  # what GetHcclContext gives

    @property
    def batch(self) -> bool:
        """Whether it starts only when cores for all its blocks are free."""
        return self.batch_mode or self.kernel.batch

    def program(self) -> Program:
        return self.kernel.program(self.arguments)


class Block:
    """One block on its cores. Their buffers live as long as any of them runs: on dav-3510 they reach each other's."""

    def __init__(self, run: KernelRun, index: int, place: list[PhysicalCore]) -> None:
        self.run = run
        self.index = index
        self.place = place
        self.cores: list[Core] = []  # the cube core first
        self._storages: list[Storage] = []
        self._running = len(place)
        scheduler = run.task.system.scheduler
        self.processes: list[Process] = [scheduler.spawn(partial(self._run_core, i)) for i in range(len(place))]

    @property
    def cube(self) -> Core | None:
        return self.cores[0] if self.cores[0].kind is CoreKind.CUBE else None

    @property
    def vectors(self) -> list[Core]:
        return [core for core in self.cores if core.kind is CoreKind.VECTOR]

    def end(self) -> None:
        task = self.run.task
        for core, physical in zip(self.cores, self.place, strict=False):
            for pipe in core.pipes:
                pipe.abandon()
            core.polls.stop()
            task.system.observer.agents_end(task, core.pipes)
            core.modes.leave_behind()
            physical.free_at = max(pipe.time for pipe in core.pipes)
            self.run.end_time = max(self.run.end_time, physical.free_at)
            if not self._running:
                core.retire()
        for storage in self._storages:
            POOL.release(task.system.chip, storage)
        self.cores, self.processes, self._storages = [], [], []
        task.queue.device.release(self.place)
        self.run.block_ended(self)

    def _begin(self) -> None:
        # Not before its first turn: blocks that run one after another then share one warm set of buffers.
        task = self.run.task
        start = max(task.agent.time, *(physical.free_at for physical in self.place))
        for position, physical in enumerate(self.place):
            kinds = _COUPLED_BUFFERS if physical.coupled else _BUFFERS[physical.kind]
            self._storages.append(POOL.acquire(task.system.chip, kinds, task.system.fresh_byte))
            core = Core(self, physical, max(0, position - self.run.launch.kernel.cubes), self._storages[-1], start)
            core.process = self.processes[position]
            self.cores.append(core)
            task.system.observer.agents_start(task, core.pipes)

    def _run_core(self, position: int) -> None:
        if self.run.failure is not None:
            return
        if not self.cores:
            self._begin()
        core = self.cores[position]
        RUNNING_CORE.set(core)
        try:
            core.program.run(core)
            core.polls.progress()
            core.drain()
            for action in core.at_exit:
                action()
            if not self.run.launch.kernel.flushes_cache:
                core.observer.discard_cache(core.scalar)
        except Fault as fault:
            core.fail_with(fault, core.site, core.scalar)
            return
        except Overdue:
            self.run.fail(TaskFailed(Failure.TIMEOUT, f"{core.task.name} timed out"))
            return
        except Trap as trap:
            message = f"{core.scalar.where}, at {core.site}: {trap}"
            core.task.queue.output(f"ascendsim: {message}\n", error=True)
            failure = TaskFailed(Failure.TRAP, message)
            failure.__cause__ = trap.__cause__
            self.run.fail(failure)
            return
        self._running -= 1
        if not self._running:
            self.end()


class KernelRun:
    def __init__(self, task: Task, launch: Launch) -> None:
        self.task = task
        self.launch = launch
        self.unstarted = launch.blocks
        self.blocks: dict[int, Block] = {}  # those that hold cores
        self.end_time = task.agent.time
        self.failure: TaskFailed | None = None
        self.at_end: list[Callable[[], None]] = []  # called once every block has ended well
        self._changed = Condition()
        self._states: dict[object, Any] = {}

    def state(self, make: Callable[[KernelRun], _State]) -> _State:
        """State that the launch's cores share, made on first use."""
        if make not in self._states:
            self._states[make] = make(self)
        state: _State = self._states[make]
        return state

    def start_block(self, place: list[PhysicalCore]) -> None:
        index = self.launch.blocks - self.unstarted
        self.unstarted -= 1
        self.blocks[index] = Block(self, index, place)
        if not self.unstarted:
            self._changed.notify()

    def block_ended(self, block: Block) -> None:
        del self.blocks[block.index]
        if not self.blocks:
            self._changed.notify()

    def fail(self, failure: TaskFailed) -> None:
        if self.failure is None:
            self.failure = failure
            self._stop_cores()
            self._changed.notify()

    def wait(self) -> None:
        task, scheduler = self.task, self.task.system.scheduler
        task.queue.device.running[self] = None
        task.queue.device.enqueue(self)
        try:
            for_cores = Wait(task.agent, task.site, "for cores to run the rest of its blocks on")
            scheduler.wait_until(self._changed, lambda: not self.unstarted or self.failure, for_cores)
            scheduler.wait_until(self._changed, lambda: not self.blocks or self.failure, None)
        except TaskFailed as failure:
            self.failure = failure
        finally:
            if self.failure is not None and self.failure.failure is Failure.TIMEOUT:
                self._say_where_cores_stand()
            self._stop_cores()
            for block in list(self.blocks.values()):
                block.end()
            task.agent.time = self.end_time
            del task.queue.device.running[self]
        if self.failure is not None:
            raise self.failure
        for action in self.at_end:
            action()

    def _say_where_cores_stand(self) -> None:
        cores = {core.site.place: core for block in reversed(self.blocks.values()) for core in block.cores}
        for core in cores.values():
            self.task.queue.output(f"ascendsim: {core.scalar.where}, at {core.site}: timed out\n", error=True)

    def _stop_cores(self) -> None:
        self.unstarted = 0
        for block in self.blocks.values():
            for process in block.processes:
                process.interrupt(GreenletExit())
            for core in block.cores:
                for pipe in core.pipes:
                    pipe.abandon()


def run_kernel(task: Task, launch: Launch) -> None:
    """Call it inside `task.running()`. Blocks until the kernel has ended; raises TaskFailed."""
    chip, kernel = task.system.chip, launch.kernel
    if kernel.arch not in (None, chip.arch):
        assert kernel.arch is not None
        raise InvalidArgument(
            f"kernel {kernel.name} was built for {kernel.arch.label}, and {chip.name} is a {chip.arch.label}",
            help="choose the chip with --soc, or build for this one with --npu-arch",
        )
    if not 1 <= launch.blocks <= MOST_BLOCKS:
        raise InvalidArgument(f"a launch of {launch.blocks} blocks; the chip takes 1 to {MOST_BLOCKS}")
    if chip.arch.coupled_cores and kernel.arch is None:  # a Python kernel, whose type was chosen for separate cores
        launch = replace(launch, kernel=replace(kernel, cubes=0, vectors=1, mixed=False))
    task.agent.time += LAUNCH_NANOSECONDS
    KernelRun(task, launch).wait()
