"""Runs a kernel: its blocks take cores as they come free, and the task ends when the last block has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Final, TypeVar, final

from greenlet import GreenletExit

from ascendsim.machine.buffers import POOL, Storage
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import RUNNING_CORE, Core
from ascendsim.machine.costs import LAUNCH_NANOSECONDS
from ascendsim.machine.devices import PhysicalCore
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.launch import MOST_BLOCKS, Launch, Overdue, Trap
from ascendsim.machine.scheduler import Condition, Process, Wait
from ascendsim.machine.tasks import Failure, Task, TaskFailed

_State = TypeVar("_State")

_BUFFERS: Final = {
    CoreKind.VECTOR: (BufferKind.UB,),
    CoreKind.CUBE: tuple(kind for kind in BufferKind if kind not in (BufferKind.UB, BufferKind.SS)),
}
_COUPLED_BUFFERS: Final = _BUFFERS[CoreKind.VECTOR] + _BUFFERS[CoreKind.CUBE]


@final
class Block:
    """One block on its cores. Their buffers live as long as any of them runs: on dav-3510 they reach each other's."""

    def __init__(self, run: KernelRun, index: int, place: list[PhysicalCore]) -> None:
        self.run = run
        self.index = index
        self.place = place
        self.cores: list[Core] = []  # the cube core first
        self._storages: list[Storage] = []
        self._running = len(place)
        scheduler = run.system.scheduler
        self.processes: list[Process] = [scheduler.spawn(partial(self._run_core, i)) for i in range(len(place))]

    @property
    def cube(self) -> Core | None:
        return self.cores[0] if self.cores[0].kind is CoreKind.CUBE else None

    @property
    def vectors(self) -> list[Core]:
        return [core for core in self.cores if core.kind is CoreKind.VECTOR]

    def end(self) -> None:
        run = self.run
        for core in self.cores:
            end_time = 0.0
            for pipe in core.pipes:
                pipe.abandon()
                end_time = max(end_time, pipe.time)
            core.polls.stop()
            run.system.observer.agents_end(run.task, core.pipes)
            core.modes.leave_behind()
            core.physical.free_at = end_time
            run.end_time = max(run.end_time, end_time)
            if not self._running:
                core.retire()
        for storage in self._storages:
            POOL.release(storage)
        self.cores, self.processes, self._storages = [], [], []
        run.device.release(self.place)
        run.block_ended(self)

    def _begin(self) -> None:
        # Not before its first turn: blocks that run one after another then share one warm set of buffers.
        run, system = self.run, self.run.system
        start, cubes = run.task.agent.time, run.launch.kernel.cubes
        for physical in self.place:
            start = max(start, physical.free_at)
        for position, physical in enumerate(self.place):
            kinds = _COUPLED_BUFFERS if physical.coupled else _BUFFERS[physical.kind]
            self._storages.append(POOL.acquire(system.chip, kinds, system.fresh_byte))
            core = Core(self, physical, max(0, position - cubes), self._storages[-1], start)
            core.process = self.processes[position]
            self.cores.append(core)
            system.observer.agents_start(run.task, core.pipes)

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


@final
class KernelRun:
    def __init__(self, task: Task, launch: Launch) -> None:
        self.task = task
        self.launch = launch
        self.system: Final = task.system
        self.device: Final = task.queue.device
        self.has_extents: Final = bool(launch.extents)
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
        self.device.running[self] = None
        self.device.enqueue(self)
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
            del self.device.running[self]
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
