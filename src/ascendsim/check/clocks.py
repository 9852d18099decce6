"""Vector clocks, which keep the happens-before order of accesses.

Method

These are the vector clocks of Fidge and Mattern. Each access gets the next tick of its agent's component. A signal
carries the sender's clock, and a wait joins it into the receiver's. An access happens before another if the second's
clock has reached the first's tick.

Definitions

- A *component* is one sequence of ticks: a pipe's accesses, a scalar unit's stores, another agent's accesses, or the
  tasks of a queue.
- A *group* is the components of one core, or of one other agent. A clock keeps its own group in a short list, `local`.
  It keeps all other components in a dict, `shared`, which is never changed in place, so many clocks can hold the same.
- A pipe is not ordered after its own earlier accesses, since it overlaps them. So `Clock.tick`, the latest access, may
  be ahead of the clock's own component. A barrier makes them equal.
- A whole task is one tick of its queue's component. Whoever has reached that tick is after every access of the task,
  so the task's own components can be dropped, and clocks stay small.

Limits

- All hosts are one agent, since they order themselves in ways that the machine cannot see.
- A block that takes a core after another is not ordered after it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Final

from ascendsim.machine.agents import Agent
from ascendsim.machine.instructions import PipeId

if TYPE_CHECKING:
    from ascendsim.check.caches import Cache
    from ascendsim.check.polls import AgentPolls
    from ascendsim.machine.sites import Site
    from ascendsim.machine.tasks import Task


class Component:
    """One sequence of ticks: an agent's accesses, a scalar unit's stores, or a queue's tasks."""

    __slots__ = ("group", "index", "label", "pipe")

    def __init__(self, group: Group, index: int, label: str, pipe: PipeId | None = None) -> None:
        self.group, self.index, self.label, self.pipe = group, index, label, pipe


class Group:
    """The components of a core, or of one other agent. The last is for the first agent's stores."""

    __slots__ = ("assumed", "cache", "components", "dumped", "place", "polls", "queue", "task", "task_tick")

    def __init__(self, task: Task | None, queue: Component | None, task_tick: int, place: str = "") -> None:
        self.task, self.queue, self.task_tick = task, queue, task_tick
        self.place = place
        self.components: list[Component] = []
        self.cache: Cache | None = None
        self.polls: AgentPolls | None = None
        self.dumped: tuple[list[int], Site] | None = None  # each component's tick at the latest DumpTensor
        # For merging races: a stand-in for each component that a missing flag would have ordered, and the cause.
        self.assumed: dict[Component, tuple[Component, Hashable]] = {}


Shared = dict[Component, int]
NEVER: Final = 1 << 61  # later than any tick


class VectorClock:
    """The value of a clock at one moment, as a signal carries it."""

    __slots__ = ("group", "local", "shared")

    def __init__(self, group: Group | None, local: list[int], shared: Shared) -> None:
        self.group, self.local, self.shared = group, local, shared

    def covers(self, component: Component, tick: int) -> bool:
        return _tick_of(self.group, self.local, self.shared, component) >= tick

    def tick_of(self, component: Component) -> int:
        return _tick_of(self.group, self.local, self.shared, component)

    def flattened(self) -> Shared:
        if self.group is None or not any(self.local):
            return self.shared
        return self.shared | {
            component: tick for component, tick in zip(self.group.components, self.local, strict=True) if tick
        }


class Clock:
    """The running clock of one agent."""

    __slots__ = ("component", "group", "local", "shared", "store_tick", "tick")

    def __init__(self, component: Component, shared: Shared) -> None:
        self.component, self.group = component, component.group
        self.local = [0] * len(component.group.components)  # replaced, never changed
        self.shared = shared
        self.tick = 0  # of its latest access, complete or not
        self.store_tick = 0

    def now(self) -> VectorClock:
        """What its next access comes after."""
        return VectorClock(self.group, self.local, self.shared)

    def covers(self, component: Component, tick: int) -> bool:
        """As `now().covers`, with nothing made."""
        return _tick_of(self.group, self.local, self.shared, component) >= tick

    def signal(self) -> VectorClock:
        """That, and all its own accesses."""
        local, index = self.local, self.component.index
        if local[index] != self.tick:
            local = local.copy()
            local[index] = self.tick
        return VectorClock(self.group, local, self.shared)

    def learn(self, other: VectorClock) -> None:
        if other.group is self.group:
            ours, theirs = self.local, other.local
            for index, tick in enumerate(theirs):
                if tick > ours[index]:
                    if ours is self.local:
                        ours = ours.copy()
                    ours[index] = tick
            self.local = ours
            if other.shared is not self.shared:
                self.shared = merged(self.shared, other.shared)
            return
        shared = other.flattened()
        self.shared = merged(self.shared, shared)
        self.local = [
            max(tick, shared.get(component, 0))
            for component, tick in zip(self.group.components, self.local, strict=True)
        ]

    def raise_to(self, index: int, tick: int) -> None:
        if self.local[index] < tick:
            self.local = local = self.local.copy()
            local[index] = tick


def _tick_of(own: Group | None, local: list[int], shared: Shared, component: Component) -> int:
    group = component.group
    if group is own:
        return local[component.index]
    if group.queue is not None and shared.get(group.queue, 0) >= group.task_tick:
        return NEVER
    return shared.get(component, 0)


def start_group(group: Group, agents: Sequence[Agent], shared: Shared) -> None:
    group.components = [Component(group, index, agent.label, agent.pipe) for index, agent in enumerate(agents)]
    group.components.append(Component(group, len(agents), agents[0].label, agents[0].pipe))
    for agent, component in zip(agents, group.components, strict=False):
        agent.clock = Clock(component, shared)


def merged(one: Shared, other: Shared) -> Shared:
    """Gives back one of the two where it can, so that later merges are a comparison of identity."""
    if one is other:
        return one
    news = {component: tick for component, tick in other.items() if one.get(component, 0) < tick}
    if all(other.get(component, 0) >= tick for component, tick in one.items()):
        return other
    return one | news if news else one


def joined(signals: Iterable[VectorClock]) -> VectorClock:
    shared: Shared = {}
    seen = set()
    for signal in signals:
        ticks = list(zip(signal.group.components, signal.local, strict=True)) if signal.group else []
        if id(signal.shared) not in seen:
            seen.add(id(signal.shared))
            ticks += signal.shared.items()
        for component, tick in ticks:
            if shared.get(component, 0) < tick:
                shared[component] = tick
    return VectorClock(None, [], shared)


def pruned(shared: Shared) -> Shared:
    """Without the components of tasks that it knows to have ended."""
    return {
        component: tick
        for component, tick in shared.items()
        if component.group.queue is None or shared.get(component.group.queue, 0) < component.group.task_tick
    }
