"""Vector clocks: what each agent knows to be complete.

The lanes of one core are a short list. All other knowledge is a dict that agents share and never change in place. A
whole task counts as one tick of its queue's lane, so the lanes of finished tasks drop out and clocks stay small.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Final

from ascendsim.machine.agents import Agent
from ascendsim.machine.instructions import PipeId

if TYPE_CHECKING:
    from ascendsim.check.caches import Cache
    from ascendsim.machine.tasks import Task


class Lane:
    """One sequence of ticks: an agent's accesses, a scalar unit's stores, or a queue's tasks."""

    __slots__ = ("group", "index", "label", "pipe")

    def __init__(self, group: Group, index: int, label: str, pipe: PipeId | None = None) -> None:
        self.group, self.index, self.label, self.pipe = group, index, label, pipe


class Group:
    """Lanes that are kept densely: a core's, or one other agent's. The last is for the first agent's stores."""

    __slots__ = ("cache", "imagined", "lanes", "place", "queue", "task", "task_tick")

    def __init__(self, task: Task | None, queue: Lane | None, task_tick: int, place: str = "") -> None:
        self.task, self.queue, self.task_tick = task, queue, task_tick
        self.place = place
        self.lanes: list[Lane] = []
        self.cache: Cache | None = None
        self.imagined: dict[Lane, tuple[Lane, Hashable]] = {}  # for merging races, each with its cause


Shared = dict[Lane, int]
NEVER: Final = 1 << 61  # later than any tick


class Knowledge:
    __slots__ = ("group", "local", "shared")

    def __init__(self, group: Group | None, local: list[int], shared: Shared) -> None:
        self.group, self.local, self.shared = group, local, shared

    def covers(self, lane: Lane, tick: int) -> bool:
        return self.tick_of(lane) >= tick

    def tick_of(self, lane: Lane) -> int:
        group = lane.group
        if group is self.group:
            return self.local[lane.index]
        if group.queue is not None and self.shared.get(group.queue, 0) >= group.task_tick:
            return NEVER
        return self.shared.get(lane, 0)

    def flattened(self) -> Shared:
        if self.group is None or not any(self.local):
            return self.shared
        return self.shared | {lane: tick for lane, tick in zip(self.group.lanes, self.local, strict=True) if tick}


class Clock:
    __slots__ = ("group", "lane", "local", "shared", "store_tick", "tick")

    def __init__(self, lane: Lane, shared: Shared) -> None:
        self.lane, self.group = lane, lane.group
        self.local = [0] * len(lane.group.lanes)  # replaced, never changed
        self.shared = shared
        self.tick = 0  # of its latest access, complete or not
        self.store_tick = 0

    def now(self) -> Knowledge:
        """What its next access comes after."""
        return Knowledge(self.group, self.local, self.shared)

    def signal(self) -> Knowledge:
        """That, and all its own accesses."""
        local, index = self.local, self.lane.index
        if local[index] != self.tick:
            local = local.copy()
            local[index] = self.tick
        return Knowledge(self.group, local, self.shared)

    def learn(self, other: Knowledge) -> None:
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
        self.local = [max(tick, shared.get(lane, 0)) for lane, tick in zip(self.group.lanes, self.local, strict=True)]

    def raise_to(self, index: int, tick: int) -> None:
        if self.local[index] < tick:
            self.local = local = self.local.copy()
            local[index] = tick


def start_group(group: Group, agents: Sequence[Agent], shared: Shared) -> None:
    group.lanes = [Lane(group, index, agent.label, agent.pipe) for index, agent in enumerate(agents)]
    group.lanes.append(Lane(group, len(agents), agents[0].label, agents[0].pipe))
    for agent, lane in zip(agents, group.lanes, strict=False):
        agent.clock = Clock(lane, shared)


def merged(one: Shared, other: Shared) -> Shared:
    """Gives back one of the two where it can, so that later merges are a comparison of identity."""
    if one is other:
        return one
    news = {lane: tick for lane, tick in other.items() if one.get(lane, 0) < tick}
    if all(other.get(lane, 0) >= tick for lane, tick in one.items()):
        return other
    return one | news if news else one


def joined(signals: Iterable[Knowledge]) -> Knowledge:
    shared: Shared = {}
    seen = set()
    for signal in signals:
        ticks = list(zip(signal.group.lanes, signal.local, strict=True)) if signal.group else []
        if id(signal.shared) not in seen:
            seen.add(id(signal.shared))
            ticks += signal.shared.items()
        for lane, tick in ticks:
            if shared.get(lane, 0) < tick:
                shared[lane] = tick
    return Knowledge(None, [], shared)


def pruned(shared: Shared) -> Shared:
    """Without the lanes of tasks that it knows to have ended."""
    return {
        lane: tick
        for lane, tick in shared.items()
        if lane.group.queue is None or shared.get(lane.group.queue, 0) < lane.group.task_tick
    }
