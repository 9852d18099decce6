"""Runs a recorded CCU program, as one task of a stream."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from ascendsim.host.hccl.ccu import program as steps
from ascendsim.host.hccl.ccu import transfers
from ascendsim.host.hccl.ccu.instances import Kernel
from ascendsim.host.hccl.ccu.program import LOOP_WORD, OFFSET_WORD, PARALLEL_WORD, Operand, Step, unpack
from ascendsim.host.hccl.ccu.registers import WORD_BYTES, EventBits, Register
from ascendsim.host.hccl.ccu.transfers import Sequencer
from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.threads import Primitive
from ascendsim.host.hccl.transit import Span
from ascendsim.machine.findings import BadArgument, Fault, InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.problems.ccu import EndlessLoop, UnsetRegister
from ascendsim.machine.scheduler import Condition
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Failure, TaskFailed, TaskQueue
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.runtime import Runtime
from ascendsim.runtime.sqe import SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun

_WORD_MASK = 2**64 - 1
_TURNS_BETWEEN_PAUSES = 64


class _Engines:
    """What all CCUs of a machine share."""

    def __init__(self, runtime: Runtime) -> None:
        self.changed = Condition()  # a bit or a shared register was set, or a kernel ended


class _IdleQueues:
    """Those that earlier kernels of a stream have waited for. Reusing them keeps the checks' clocks small."""

    def __init__(self, member: Member) -> None:
        self.by_stream: dict[Stream, list[TaskQueue]] = {}


@task_kind(SqeType.CCU, "OOO")
@dataclass
class RunKernel(Primitive):
    member: Member
    kernel: Kernel
    arguments: list[int]

    def work(self, run: TaskRun) -> None:
        kernel, changed = self.kernel, run.runtime.state(_Engines).changed
        run.limit(self.member.settings.execution_timeout)
        why = f"for another launch of {kernel.name} to end, since they have the same registers"
        self.member.group.wait(run, changed, lambda: not kernel.is_running, why, list)
        idle = self.member.state(_IdleQueues).by_stream
        sequencer, kernel.is_running = Sequencer(run.agent, idle.pop(run.stream, [])), True
        try:
            _Interpreter(run, self.member, changed).run_kernel(kernel, self.arguments, sequencer)
        except (TaskFailed, CallError):
            transfers.abandon_all(self.member.group, run.agent)
            raise
        finally:
            kernel.is_running = False
            changed.notify()
        idle[run.stream] = sequencer.idle_queues


class _Interpreter:
    def __init__(self, run: TaskRun, member: Member, changed: Condition) -> None:
        self._run, self._member, self._changed = run, member, changed
        # For noticing a loop that repeats itself.
        self._written: dict[Register, int | None] = {}
        self._waits = self._outside_reads = 0

    def run_kernel(self, kernel: Kernel, arguments: list[int], sequencer: Sequencer) -> None:
        for number, register in kernel.program.arguments:
            self._write(sequencer, Step("ccu::LoadArg", self._run.site), register, arguments[number])
        self._perform_all(sequencer, kernel.program.steps)

    def _perform_all(self, sequencer: Sequencer, body: list[Step]) -> None:
        for step in body:
            try:
                self._perform(sequencer, step)
            except Fault as fault:
                findings = self._run.system.findings
                findings.report_fault(fault, step.site, sequencer.agent)
                raise TaskFailed(Failure.FAULT, f"{step.name} at {step.site}: {findings.message_of(fault)}") from None

    def _perform(self, sequencer: Sequencer, step: Step) -> None:
        match step:
            case steps.Assign():
                terms = [self._read(sequencer, step, term) for term in step.terms]
                total = None if None in terms else sum(filter(None, terms)) & _WORD_MASK
                self._write(sequencer, step, step.target, total)
            case steps.SendVariable():
                value = self._use(sequencer, step, step.source, f"the value of {step.name}")
                self._write(sequencer, step, step.target, value)
            case steps.Transfer() | steps.ReduceBuffers():
                event = step.event.item(sequencer.event_offset)
                use = partial(self._use, sequencer, step)
                completion = transfers.start(self._run, self._member.group, sequencer, step, use)
                event.record(sequencer.agent, step.site, step.mask, completion)
                self._changed.notify()
            case steps.SetBits():
                step.event.item().record(sequencer.agent, step.site, step.mask)
                self._changed.notify()
            case steps.Wait():
                event = _awaited(sequencer, step)
                self._wait(step, event, lambda: not event.missing(step.mask))
                sequencer.idle_queues += event.take(sequencer.agent, step.name, step.site, step.mask)
                self._waits += 1
            case steps.MoveWords():
                self._move_words(sequencer, step)
            case steps.Branch():
                self._perform_all(sequencer, step.then if self._holds(sequencer, step) else step.otherwise)
            case steps.Repeat():
                self._repeat(sequencer, step)
            case steps.Call():
                self._perform_all(sequencer, step.body)
            case steps.LoopGroup():
                self._run_loops(sequencer, step)

    # Registers

    def _read(self, sequencer: Sequencer, step: Step, operand: Operand) -> int | None:
        if isinstance(operand, int):
            return operand
        if operand.shared is not None:
            if operand.writer is not None and operand.value is None:
                # The wait for it is missing. Giving the writer time turns an unset value into the race that it is.
                why = f"for rank {operand.writer} to write a variable of the channel, which is read here"
                self._block(step.site, why, operand.writer, lambda: operand.value is not None)
            sequencer.agent.perform(Instruction(step.name, [operand.shared], site=step.site))
            self._outside_reads += 1
        return operand.value

    def _use(self, sequencer: Sequencer, step: Step, operand: Operand, purpose: str) -> int:
        """Copying and adding unset values is fine. Acting on one is not."""
        if (value := self._read(sequencer, step, operand)) is None:
            assert isinstance(operand, Register)
            raise Fault(UnsetRegister(purpose, operand.site))
        return value

    def _write(self, sequencer: Sequencer, step: Step, register: Register, value: int | None) -> None:
        if (shared := register.shared) is not None:
            store = partial(shared.store, np.array([value or 0], np.uint64))
            sequencer.agent.perform(Instruction(step.name, [], [shared], store, site=step.site))
            self._changed.notify()
        register.value = self._written[register] = value

    def _move_words(self, sequencer: Sequencer, step: steps.MoveWords) -> None:
        address = self._use(sequencer, step, step.address, f"the address of {step.name}")
        region = Span(address, WORD_BYTES * len(step.registers)).region(self._run, write=step.stores)
        if (device := getattr(region.space, "device", None)) not in (None, self._member.device):
            raise InvalidArgument(f"{step.name} reaches only this device's memory, and this is of device {device}")
        if step.stores:
            values = [self._use(sequencer, step, each, f"the value of {step.name}") for each in step.registers]
            store = partial(region.store, np.array(values, np.uint64))
            sequencer.agent.perform(Instruction(step.name, [], [region], store, site=step.site))
            return
        sequencer.agent.perform(Instruction(step.name, [region], site=step.site, consumes=True))
        self._outside_reads += 1
        for register, value in zip(step.registers, region.load(np.uint64).tolist(), strict=True):
            self._write(sequencer, step, register, value)

    # Waiting

    def _wait(self, step: steps.Wait, event: EventBits, holds: Callable[[], object]) -> None:
        if not holds():
            bits = event.missing(step.mask)
            which = f"bit{'s' * (len(bits) > 1)} {', '.join(map(str, bits))}"
            self._block(step.site, f"in {step.name}, for {which} of {event.label}", event.recorder, holds)

    def _block(self, site: Site, why: str, peer: int | None, holds: Callable[[], object]) -> None:
        run, peers = self._run, [] if peer is None else [peer]
        launched_at, run.site = run.site, site  # reports name the step
        try:
            self._member.group.wait(run, self._changed, holds, why, lambda: peers)
        finally:
            run.site = launched_at

    # Control flow

    def _holds(self, sequencer: Sequencer, step: steps.Branch | steps.Repeat) -> bool:
        register, number, is_equal = step.condition
        return (self._use(sequencer, step, register, f"the condition of {step.name}") == number) == is_equal

    def _repeat(self, sequencer: Sequencer, step: steps.Repeat) -> None:
        for turn in count(1):
            before, outside_reads = (self._waits, self._written.copy()), self._outside_reads
            if (turn > 1 or step.tests_first) and not self._holds(sequencer, step):
                return
            self._perform_all(sequencer, step.body)
            if turn > 1 and before == (self._waits, self._written):
                if outside_reads == self._outside_reads:
                    raise Fault(EndlessLoop())
                raise InvalidArgument(
                    "a CCU_WHILE that polls memory or a shared variable is not supported by ascendsim",
                    help="wait with EventWait or NotifyWait",
                )
            if turn % _TURNS_BETWEEN_PAUSES == 0:
                self._run.system.scheduler.pause()

    def _run_loops(self, sequencer: Sequencer, step: steps.LoopGroup) -> None:
        """The copies are unordered with each other. Each runs until it must wait, and the group ends with the last."""
        use = partial(self._use, sequencer, step)
        used, first_cloned, clones = unpack(use(step.parallel, "parallelCfg of ccu::LoopGroup"), PARALLEL_WORD)
        event_step, buffer_step, address_step = unpack(use(step.offsets, "offsetCfg of ccu::LoopGroup"), OFFSET_WORD)
        if used > len(step.loops):
            raise InvalidArgument(f"parallelCfg names {used} loops, and the LoopGroup has {len(step.loops)}")
        words = [unpack(use(loop.word, "loopCfg of a ccu::Loop"), LOOP_WORD) for loop in step.loops[:used]]
        if not all(turns for turns, _ in words):
            raise InvalidArgument("a ccu::Loop must have at least one turn", help="leave the group out with CCU_IF")
        copies = [(index, copy) for index in range(used) for copy in range(1 + clones * (index >= first_cloned))]
        if len(copies) > step.most_loops:
            problem = BadArgument(f"the LoopGroup runs {len(copies)} loops, and its maxLoopNum is {step.most_loops}")
            self._run.system.findings.report(problem, at=step.site, agent=sequencer.agent)
        with ExitStack() as agents:
            running = {}
            for number, (index, copy) in enumerate(copies):
                agent = agents.enter_context(self._run.task.helper(f"copy {copy} of loop {index}"))
                offsets = (copy * address_step, copy * buffer_step, copy * event_step)
                own = Sequencer(agent, sequencer.idle_queues[number :: len(copies)], *offsets)
                running[own] = self._turns(own, step.loops[index].body, *words[index])
            self._interleave(dict(running))
            for own in running:
                sequencer.agent.wait(own.agent.signal())
        if running:
            sequencer.idle_queues = [queue for own in running for queue in own.idle_queues]

    def _turns(
        self, own: Sequencer, body: list[Step], turns: int, stride: int
    ) -> Iterator[tuple[steps.Wait, EventBits]]:
        """Stops at each wait that cannot pass yet."""
        for _ in range(turns):
            for step in body:
                while isinstance(step, steps.Wait) and (event := _awaited(own, step)).missing(step.mask):
                    yield step, event
                self._perform_all(own, [step])
            own.address_offset += stride
            self._run.system.scheduler.mind_the_time()

    def _interleave(self, running: dict[Sequencer, Iterator[tuple[steps.Wait, EventBits]]]) -> None:
        while running:
            stopped = {own: wait for own, turns in running.items() if (wait := next(turns, None)) is not None}
            running, waits = {own: running[own] for own in stopped}, list(stopped.values())
            if waits:
                self._wait(*waits[0], partial(_any_can_pass, waits))


def _awaited(sequencer: Sequencer, step: steps.Wait) -> EventBits:
    return step.event.item(sequencer.event_offset if step.is_cloned else 0)


def _any_can_pass(waits: list[tuple[steps.Wait, EventBits]]) -> bool:
    return any(not event.missing(step.mask) for step, event in waits)
