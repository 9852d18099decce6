"""The flags and barriers that a call has around its instruction. A kernel may rely on them, as it may on a card."""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.isa.basic.sync.event_ids import EventIds
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import SCALAR, VECTOR, CoreStep, InnerSteps, Instruction, PipeId
from ascendsim.machine.pipes import Semaphore


def with_steps(work: Instruction, before: Sequence[CoreStep] = (), after: Sequence[CoreStep] = ()) -> Instruction:
    """`work`, with more steps outside those that it has."""
    inner = work.inner or InnerSteps((), ())
    work.inner = InnerSteps((*before, *inner.before), (*inner.after, *after))
    return work


def barrier(pipe: PipeId) -> CoreStep:
    def step(core: Core) -> None:
        core.barrier(pipe)

    return step


def flag(source: PipeId, target: PipeId) -> CoreStep:
    """A SetFlag and its WaitFlag, with the id that FetchEventID would give."""

    def step(core: Core) -> None:
        core.state(EventIds).of(source, target).borrow(core)
        if source is SCALAR:
            core.fence()
        elif target is SCALAR:
            core.drain(core.pipes[source])
        else:
            signal = Semaphore(f"{source.name} inside a call")
            core.give(source, signal)
            core.take(target, signal)

    return step


def with_wait_inside(work: Instruction, waiter: PipeId) -> Instruction:
    """Part way through, `waiter` waits for V. That orders earlier calls before later ones, but not this one."""

    def signal(core: Core) -> None:
        core.give(VECTOR, core.state(_Midway).signals[waiter])

    def wait(core: Core) -> None:
        core.take(waiter, core.state(_Midway).signals[waiter])

    return with_steps(work, [signal], [wait])


class _Midway:
    def __init__(self, core: Core) -> None:
        self.signals = {pipe: Semaphore("V inside a call") for pipe in (SCALAR, VECTOR)}
