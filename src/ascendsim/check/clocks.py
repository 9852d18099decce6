"""Vector clocks, which keep the happens-before order of accesses.

Method

These are the vector clocks of Fidge and Mattern. Each access gets the next tick of its agent's component. A signal
carries the sender's clock, and a wait joins it into the receiver's. An access happens before another if the second's
clock has reached the first's tick.

Definitions

- A *component* is one sequence of ticks: a pipe's accesses, a scalar unit's stores, another agent's accesses, or the
  tasks of a queue.
- A *group* is the components of one core, or of one other agent. A clock has a field for each of its own group.
  It keeps all other components in `shared`: see shared_ticks.py.
- A pipe is not ordered after its own earlier accesses, since it overlaps them. So `Clock.tick`, the latest access, may
  be ahead of the clock's own component. A barrier makes them equal.
- A whole task is one tick of its queue's component. Whoever has reached that tick is after every access of the task,
  so the task's own components can be dropped, and clocks stay small.

Limits

- All hosts are one agent, since they order themselves in ways that the machine cannot see.
- A block that takes a core after another is not ordered after it.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ascendsim.check.shared_ticks import Shared, TickTable, all_merged, merged
from ascendsim.machine.agents import Agent
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.plans import Ticks

if TYPE_CHECKING:
    from ascendsim.check.caches import Cache
    from ascendsim.check.polls import AgentPolls
    from ascendsim.machine.sites import Site
    from ascendsim.machine.tasks import Task


@final
class Component:
    """One sequence of ticks: an agent's accesses, a scalar unit's stores, or a queue's tasks."""

    __slots__ = ("group", "index", "label", "pipe")

    def __init__(self, group: Group, index: i64, label: str, pipe: PipeId | None = None) -> None:
        self.group: Final = group
        self.index: Final[i64] = index  # its pipe's number, or STORES. Any other agent counts as a scalar unit.
        self.label, self.pipe = label, pipe


@final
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


NEVER: Final = 1 << 61  # later than any tick
STORES: Final = 7
_NO_GROUP: Final = Group(None, None, 0)  # of a signal that is no one agent's


class VectorClock:
    """The value of a clock at one moment, as a signal carries it.

    The ticks of its own group are fields, which compiled code keeps unboxed. They are in the order of PipeId.
    """

    __slots__ = ("fix", "group", "m", "mte1", "mte2", "mte3", "s", "shared", "stores", "v")

    def __init__(self, group: Group, shared: Shared) -> None:
        self.group: Final = group
        self.shared = shared
        self.s: i64 = 0
        self.v: i64 = 0
        self.m: i64 = 0
        self.mte1: i64 = 0
        self.mte2: i64 = 0
        self.mte3: i64 = 0
        self.fix: i64 = 0
        self.stores: i64 = 0

    def local(self, index: i64) -> i64:
        """The tick of a component of its own group."""
        if index == 1:
            return self.v
        if index == 4:
            return self.mte2
        if index == 5:
            return self.mte3
        if index == 0:
            return self.s
        if index == 2:
            return self.m
        if index == 3:
            return self.mte1
        return self.fix if index == 6 else self.stores

    def set_local(self, index: i64, tick: i64) -> None:
        if index == 1:
            self.v = tick
        elif index == 4:
            self.mte2 = tick
        elif index == 5:
            self.mte3 = tick
        elif index == 0:
            self.s = tick
        elif index == 2:
            self.m = tick
        elif index == 3:
            self.mte1 = tick
        elif index == 6:
            self.fix = tick
        else:
            self.stores = tick

    def covers(self, component: Component, tick: i64) -> bool:
        return self.tick_of(component) >= tick

    def tick_of(self, component: Component) -> i64:
        if component.group is self.group:
            return self.local(component.index)
        queue = component.group.queue
        if queue is not None and self.shared.tick_of(queue) >= component.group.task_tick:
            return NEVER
        return self.shared.tick_of(component)

    def copy(self) -> VectorClock:
        copy = VectorClock(self.group, self.shared)
        copy.assign(self.ticks())
        return copy

    def ticks(self) -> Ticks:
        return self.s, self.v, self.m, self.mte1, self.mte2, self.mte3, self.fix, self.stores

    def assign(self, ticks: Ticks) -> None:
        self.s, self.v, self.m, self.mte1, self.mte2, self.mte3, self.fix, self.stores = ticks

    def own_ticks(self) -> TickTable:
        ticks: TickTable = {}
        for component in self.group.components:
            if tick := self.local(component.index):
                ticks[component] = tick
        return ticks

    def flattened(self) -> Shared:
        ticks = self.own_ticks()
        return self.shared.with_ticks(ticks) if ticks else self.shared


@final
class Clock(VectorClock):
    """The running clock of one agent. Its value is what the agent's next access comes after."""

    __slots__ = ("component", "store_tick", "tick")

    def __init__(self, component: Component, shared: Shared) -> None:
        super().__init__(component.group, shared)
        self.component: Final = component
        self.tick: i64 = 0  # of its latest access, complete or not
        self.store_tick: i64 = 0

    def now(self) -> VectorClock:
        return self.copy()

    def signal(self) -> VectorClock:
        """Its value, and all its own accesses."""
        signal = self.copy()
        signal.set_local(self.component.index, self.tick)
        return signal

    def signal_again(self, spent: VectorClock | None) -> VectorClock:
        if spent is None or spent.group is not self.group:
            return self.signal()
        spent.assign(self.ticks())
        spent.set_local(self.component.index, self.tick)
        spent.shared = self.shared
        return spent

    def learn(self, other: VectorClock) -> None:
        if other.group is not self.group:
            self._learn_from_outside(other.flattened())
            return
        if other.s > self.s:
            self.s = other.s
        if other.v > self.v:
            self.v = other.v
        if other.m > self.m:
            self.m = other.m
        if other.mte1 > self.mte1:
            self.mte1 = other.mte1
        if other.mte2 > self.mte2:
            self.mte2 = other.mte2
        if other.mte3 > self.mte3:
            self.mte3 = other.mte3
        if other.fix > self.fix:
            self.fix = other.fix
        if other.stores > self.stores:
            self.stores = other.stores
        if other.shared is not self.shared:
            self.shared = merged(self.shared, other.shared)

    def raise_to(self, index: i64, tick: i64) -> None:
        if self.local(index) < tick:
            self.set_local(index, tick)

    def restart(self) -> None:
        """Forget the ticks of its own group."""
        self.assign((0, 0, 0, 0, 0, 0, 0, 0))
        self.tick = self.store_tick = 0

    def _learn_from_outside(self, shared: Shared) -> None:
        self.shared = merged(self.shared, shared)
        for component in self.group.components:
            self.raise_to(component.index, shared.tick_of(component))


def start_group(group: Group, agents: Sequence[Agent], shared: Shared) -> None:
    components = group.components
    for agent in agents:
        component = Component(group, len(components), agent.label, agent.pipe)
        components.append(component)
        agent.clock = Clock(component, shared)
    components.append(Component(group, STORES, components[0].label, components[0].pipe))


def joined(signals: Sequence[VectorClock]) -> VectorClock:
    shared = all_merged([signal.shared for signal in signals], [signal.own_ticks() for signal in signals])
    return VectorClock(_NO_GROUP, shared)
