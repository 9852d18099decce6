"""One cube or vector core, for as long as it runs one block: its scalar unit issues work to its pipes."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Final, Protocol, TypeVar, final

from mypy_extensions import i64

from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.buffers import KIND_SHIFT, Buffer, Storage
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.costs import MemoryShare
from ascendsim.machine.findings import Fault, InvalidArgument, Problem
from ascendsim.machine.instructions import SCALAR, Instruction, PipeId
from ascendsim.machine.modes import Modes
from ascendsim.machine.pipes import Pipe, Semaphore, Step
from ascendsim.machine.plans import NO_WORK, Plan
from ascendsim.machine.polls.cores import CorePolls
from ascendsim.machine.polls.turns import Turn
from ascendsim.machine.problems.operands import MissingBuffer
from ascendsim.machine.regions import Region, any_overlap
from ascendsim.machine.scheduler import Condition, Process, Wait
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Failure, TaskFailed

if TYPE_CHECKING:
    from ascendsim.machine.blocks import Block
    from ascendsim.machine.devices import PhysicalCore

_State = TypeVar("_State")

# The pipes that the compiler synchronises with a vector core's scalar unit.
AUTO_SYNCED_PIPES: Final = (PipeId.V, PipeId.MTE2, PipeId.MTE3)
_VECTOR_CORE: Final = CoreKind.VECTOR
_KINDS: Final = list(BufferKind)
_PIPES: Final = list(PipeId)
_STEPS_BETWEEN_LOOKS: Final = 512
_LOOKS_PER_TURN: Final = 64
_LONGEST_BACKLOG: Final = 100_000


# Each greenlet has its own context, so on a scalar unit's this is its core.
RUNNING_CORE: ContextVar[Core | None] = ContextVar("core", default=None)


class Program(Protocol):
    """What a scalar unit runs."""

    def run(self, core: Core) -> None: ...

    def fingerprint(self) -> int:
        """A hash of its whole private state: seeing one twice, with nothing else changed, proves an endless loop."""

    def turns_left(self, turn: Turn) -> int | None:
        """How many more turns its loop would make if what it reads stayed the same, up to TURNS_AHEAD.

        0 also if no value could end the loop. None if it cannot tell.
        """


@final
class Core:
    __deletable__ = ("modes", "polls", "program")

    def __init__(self, block: Block, physical: PhysicalCore, sub_block: int, storage: Storage, start: float) -> None:
        self.block = block
        self.launch = block.run.launch
        self.task = block.run.task
        self.system = block.run.system
        self.scheduler = self.system.scheduler
        self.observer = self.system.observer
        self.chip = self.system.chip
        self.arch = self.chip.arch
        self.device = block.run.device
        self.physical = physical
        self.kind = physical.kind
        self.is_vector = physical.kind is _VECTOR_CORE
        self.coupled = physical.coupled
        self.name = physical.name
        self.sub_block = sub_block
        self.storage = storage
        self.auto_sync = self.launch.kernel.auto_sync and self.is_vector
        self.vector_in_order = self.arch.vector_in_order
        self.shuffled = self.scheduler.random is not None
        self._replays = self.system.replays and not self.shuffled
        self.pipes = [Pipe(self, pipe) for pipe in _PIPES]
        for pipe in self.pipes:
            pipe.time = start
        peers = self.chip.vector_cores if self.is_vector else self.chip.cube_cores
        self.memory_share = MemoryShare(self.chip, min(self.launch.blocks * self.sub_blocks, peers), start)
        self.scalar = self.pipes[0]
        self.pipes_moved = Condition()
        self.modes = Modes(self, physical)
        self.polls = CorePolls(self)
        self.program = self.launch.program()
        self.process: Process | None = None
        self.site = self.task.site  # where the scalar unit stands; front ends keep it current
        self.at_exit: list[Callable[[], None]] = []  # called once the program has ended and its pipes are drained
        # Set when preparing an instruction used more than its arguments, so that it must not be reused.
        self.consulted = False
        self._states: dict[object, Any] = {}
        self._moves: i64 = 0  # how often the scalar unit has accessed memory or waited
        self._issued_after: Stamp | None = None  # its state since then, once a pipe has asked
        self._steps: i64 = _STEPS_BETWEEN_LOOKS
        self._looks = 0

    @property
    def block_index(self) -> int:
        """As GetBlockIdx counts: among the launch's cores of this kind."""
        return self.block.index * self.sub_blocks + self.sub_block

    @property
    def sub_blocks(self) -> int:
        return self.launch.kernel.vectors if self.is_vector else 1

    def state(self, make: Callable[[Core], _State]) -> _State:
        """Instructions' own state on this core, made on first use."""
        self.consulted = True
        state: _State | None = self._states.get(make)
        if state is None:
            state = self._states[make] = make(self)
        return state

    def retire(self) -> None:
        """It has ended well. Dropping what refers back to it spares the cycle collector most of its work."""
        self.pipes, self.at_exit, self._states = [], [], {}
        self.process = None
        del self.modes, self.polls, self.program

    def has(self, kind: BufferKind) -> bool:
        return kind in self.storage.buffers

    def buffer(self, kind: BufferKind) -> Buffer:
        if kind not in self.storage.buffers:
            raise Fault(MissingBuffer(kind.name, self.kind.value))
        return self.storage.buffers[kind]

    def buffer_at(self, address: int) -> Buffer | None:
        """The buffer that a raw pointer points into, if it is an on-chip one."""
        index = (address - self.storage.base) >> KIND_SHIFT
        return self.buffer(_KINDS[index]) if 0 <= index < len(_KINDS) else None

    def region(self, address: int, width: int, *dims: tuple[int, int], write: bool = False) -> Region:
        """A checked region at a raw pointer, on chip or in device memory."""
        buffer = self.buffer_at(address)
        if buffer is None:
            self.consulted = True
            return self.system.memory.region(address, width, *dims, write=write)
        return buffer.checked(Region.strided(buffer, address - buffer.address, width, *dims), write=write)

    def report(self, problem: Problem) -> None:
        """A finding at the current site, after which the kernel goes on. To end the kernel, raise Fault."""
        self.consulted = True
        self.system.findings.report(problem, at=self.site, agent=self.scalar)

    def fail_with(self, fault: Fault, site: Site, agent: Agent) -> None:
        self.system.findings.report_fault(fault, site, agent)
        message = self.system.findings.message_of(fault)
        self.block.run.fail(TaskFailed(Failure.FAULT, f"{self.task.name} at {site}: {message}"))

    def issue(self, instruction: Instruction) -> None:
        """Hand an instruction, whose site is set, to its pipe."""
        self._begin_call(instruction)
        if instruction.pipe is SCALAR:
            self.access(instruction)
            return
        self.polls.issued(instruction)
        pipe = self.pipes[instruction.pipe]
        self._catch_up(pipe)
        if pipe.is_backlogged or self.shuffled:
            self._defer(pipe, instruction)
        else:
            pipe.perform(instruction)
        self._end_call(instruction)

    def replay(self, plan: Plan) -> None:
        """As `issue` of the plan's current instruction. Each stage has a quick way, which may hand over to that."""
        prepared, pipe = plan.instruction, plan.pipe
        if pipe is None:
            pipe = plan.pipe = self.pipes[prepared.pipe]
            self.storage.bound.append(plan)
        if not (plan.is_plain and self._replays):
            if prepared is not NO_WORK:
                self.issue(plan.current())
            return
        self._begin_call(prepared)
        transfer = pipe.transfer_of(plan)
        if not self.polls.note_plan(plan, transfer):
            self.polls.issued(plan.current())
        self._catch_up(pipe)
        if pipe.is_backlogged:
            self._defer(pipe, plan.current())
        elif not pipe.replay(plan, transfer):
            pipe.perform(plan.current())
        self._end_call(prepared)

    def access(self, instruction: Instruction) -> None:
        """A load or store by the scalar unit itself."""
        made = instruction.run is None  # by native code: nothing may run before the checks have seen it
        if instruction.tensors and not made:
            self.await_conflicts(instruction)
        self.polls.issued(instruction)
        self.scalar.perform(instruction)
        self.scalar_moved()
        if not made:
            self.count_step()

    def await_conflicts(self, access: Instruction) -> None:
        """The wait that automatic synchronisation puts before a scalar access to what a pipe has yet to use."""
        for pipe in (self.pipes[pipe] for pipe in AUTO_SYNCED_PIPES if self.auto_sync):
            if pipe.is_backlogged and any(_conflict(step, access) for step, _ in pipe.backlog):
                self.drain(pipe)

    def post(self, pipe_id: PipeId, step: Step) -> None:
        """Run `step` when the pipe gets there. On the scalar unit that is now, and a step that blocks holds it."""
        if pipe_id is SCALAR:
            while step(self.scalar) is False:
                self._await_pipes()
            self.scalar_moved()
            return
        pipe = self.pipes[pipe_id]
        self._catch_up(pipe)
        if pipe.is_backlogged or self.shuffled:
            self._defer(pipe, step)
        elif step(pipe) is False:
            pipe.hold(step, self.site)

    def give(self, pipe_id: PipeId, semaphore: Semaphore) -> None:
        """Signal once the pipe's earlier work is complete."""
        self.give_on(self.pipes[pipe_id], semaphore)

    def give_on(self, pipe: Pipe, semaphore: Semaphore) -> None:
        if pipe is self.scalar:
            self.fence()
        elif pipe.is_backlogged or (self.shuffled and pipe.caught_up != self._moves):
            self._post_give(pipe, semaphore)
            return
        else:
            self._catch_up(pipe)
        pipe.give(semaphore)

    def take(self, pipe_id: PipeId, semaphore: Semaphore) -> None:
        """Hold the pipe's later work until the semaphore is given."""
        self.take_on(self.pipes[pipe_id], semaphore)

    def take_on(self, pipe: Pipe, semaphore: Semaphore) -> None:
        if pipe.is_backlogged or not semaphore.count:
            self._post_take(pipe, semaphore)
            return
        pipe.wait(semaphore.take())
        if pipe is self.scalar:
            self.scalar_moved()
        else:
            pipe.unsettled = True

    def barrier(self, pipe_id: PipeId) -> None:
        self.barrier_on(self.pipes[pipe_id])

    def barrier_on(self, pipe: Pipe) -> None:
        if pipe is self.scalar:
            self.fence()
        elif pipe.is_backlogged or self.shuffled:
            self.post(pipe.id, self.observer.barrier)
        else:
            self._catch_up(pipe)
            self.observer.barrier(pipe)

    def fence(self) -> None:
        """Complete the scalar unit's stores and write-backs."""
        self.observer.barrier(self.scalar)
        self.scalar_moved()

    def drain(self, *pipes: Pipe) -> None:
        """Hold the scalar unit until the pipes, by default all, have finished their work."""
        for pipe in pipes or self.pipes:
            while pipe.is_backlogged:
                self._await_pipes()
            if pipe.unsettled and pipe is not self.scalar:
                pipe.unsettled = False
                self.scalar.wait(pipe.signal())
        self.scalar_moved()

    def has_backlog(self) -> bool:
        for pipe in self.pipes:  # noqa: SIM110
            if pipe.is_backlogged:
                return True
        return False

    def settle(self) -> None:
        """Let the pipes catch up as far as they can, without ordering anything."""
        while any(pipe.queued for pipe in self.pipes):
            self.scheduler.pause()

    def scalar_moved(self) -> None:
        """The scalar unit has accessed memory or waited for something, so later work comes after that."""
        self._moves += 1
        self._issued_after = None

    def count_step(self, steps: i64 = 1) -> None:
        """Keeps a long-running core from holding up the others, and the hosts."""
        self._steps -= steps
        if self._steps > 0:
            return
        self._steps = _STEPS_BETWEEN_LOOKS
        self._looks += 1
        self.scalar.time += _STEPS_BETWEEN_LOOKS * self.system.cycle_time  # so that an endless loop meets its timeout
        if self._looks % _LOOKS_PER_TURN == 0:
            self.scheduler.recheck_pollers()
            self.scheduler.pause()
        else:
            self.scheduler.mind_the_time()

    def _await_pipes(self) -> None:
        # No Wait of its own: in a deadlock the blocked pipe tells the story.
        assert self.process is not None
        self.pipes_moved.waiters.append(self.process)
        self.scheduler.block(None)

    def _begin_call(self, instruction: Instruction) -> None:
        if instruction.inner is not None:
            for step in instruction.inner.before:
                step(self)
        if instruction.modes is not None:
            self.modes.apply(instruction.modes, instruction.site)

    def _end_call(self, instruction: Instruction) -> None:
        if instruction.inner is not None:
            for step in instruction.inner.after:
                step(self)
        self._steps -= 1
        if self._steps <= 0:
            self.count_step()

    def _catch_up(self, pipe: Pipe) -> None:
        """The pipe gets more work, which comes after what the scalar unit has done."""
        pipe.unsettled = True
        if pipe.caught_up == self._moves:
            return
        pipe.caught_up = self._moves
        if self._issued_after is None:
            self._issued_after = (self.scalar.time, self.observer.issue(self), None)
        if pipe.is_backlogged:
            self._post_wait(pipe, self._issued_after)
        else:
            pipe.wait(self._issued_after)

    # These three stand apart since compiled code sets up a function's closures at its start.

    def _post_wait(self, pipe: Pipe, stamp: Stamp) -> None:
        pipe.defer(lambda pipe: pipe.wait(stamp), self.site)

    def _post_give(self, pipe: Pipe, semaphore: Semaphore) -> None:
        self.post(pipe.id, lambda pipe: semaphore.give(pipe.signal()))

    def _post_take(self, pipe: Pipe, semaphore: Semaphore) -> None:
        site = self.site
        self.post(pipe.id, lambda pipe: pipe.take(semaphore, site))

    def _defer(self, pipe: Pipe, step: Step | Instruction) -> None:
        pipe.defer(step, self.site)
        if len(pipe.backlog) > _LONGEST_BACKLOG:
            wait = Wait(self.scalar, self.site, f"for room in the queue of {pipe.label}", internal=True)
            self.scheduler.wait_until(self.pipes_moved, lambda: len(pipe.backlog) < _LONGEST_BACKLOG, wait)
        elif self.scheduler.random is not None and self.scheduler.random.random() < 0.1:
            self.scheduler.pause()


def scalar_unit(core: object) -> Core:
    """`core`, unless that is a thread which stands in for one."""
    if not isinstance(core, Core):
        raise InvalidArgument("a thread uses an operation that only the scalar unit has")
    return core


def _conflict(step: Step | Instruction, access: Instruction) -> bool:
    if not isinstance(step, Instruction) or not step.tensors:
        return False
    if step.late is not None:
        return True
    return any_overlap(step.writes, [*access.reads, *access.writes]) or any_overlap(step.reads, access.writes)
