"""What orders two accesses although no signal does: a pipe's own order, and the compiler's synchronisation."""

from __future__ import annotations

from ascendsim.check.clocks import Clock, Component, VectorClock
from ascendsim.machine.agents import Agent
from ascendsim.machine.core import AUTO_SYNCED_PIPES
from ascendsim.machine.instructions import SCALAR, VECTOR, Instruction


def is_ordered(agent: Agent, later: Instruction, component: Component, tick: int, tensors: bool) -> bool:
    """Whether a conflicting access at `tick` of `component`, with `tensors` for operands or not, comes before `later`.

    Where the compiler would put a flag between the two, this adds that edge, which then orders other accesses too.
    """
    clock: Clock = agent.clock
    if component.group is not clock.group:
        return clock.covers(component, tick)
    core, pipe = agent.core, agent.pipe
    if core is None or clock.local(component.index) >= tick:
        return True
    automatic = core.auto_sync and tensors and later.tensors
    if component.pipe is pipe:
        if pipe is VECTOR and (automatic or core.vector_in_order):
            clock.raise_to(component.index, clock.tick - 1)
            return True
        return pipe is SCALAR or later.in_order
    if automatic and pipe is SCALAR and component.pipe in AUTO_SYNCED_PIPES:
        assert component.pipe is not None
        agent.wait(core.pipes[component.pipe].signal())
        return True
    if automatic and component.pipe is SCALAR and pipe in AUTO_SYNCED_PIPES:
        complete(core.scalar.clock)
        agent.wait(core.scalar.signal())
        core.scalar_moved()
        return True
    return False


def complete(clock: Clock) -> None:
    """A barrier: the agent's accesses so far, and its stores, come before its later ones and its signals."""
    clock.raise_to(clock.component.index, clock.tick)
    if clock.store_tick > clock.stores:
        clock.store_tick += 1
        clock.stores = clock.store_tick
        if clock.group.cache is not None:
            clock.group.cache.fences.append(clock.store_tick)


def with_stores(clock: Clock) -> VectorClock:
    """A scalar unit's signal through memory: it follows the earlier stores, complete or not."""
    signal = clock.signal()
    signal.stores = clock.store_tick
    return signal
