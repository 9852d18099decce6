"""The observer that keeps the clocks and hands each event to the checks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ascendsim.check.caches import Caches
from ascendsim.check.clocks import Clock, Group, Knowledge, Lane, Shared, joined, merged, pruned, start_group
from ascendsim.check.extents import check_extents, is_within_extents
from ascendsim.check.flags import Flags
from ascendsim.check.races import Races
from ascendsim.check.rules import complete, with_stores
from ascendsim.check.undefined import Undefined
from ascendsim.machine.agents import Agent
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Findings, Note, Severity
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.observer import Observer
from ascendsim.machine.polling import POLL_BYTES
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Task, TaskQueue


class _QueueClock:
    def __init__(self, queue: TaskQueue) -> None:
        self.lane = Lane(Group(None, None, 0), 0, queue.label)
        self.started = 0
        self.pending: dict[Task, None] = {}  # oldest first


class Checker(Observer):
    def __init__(self, findings: Findings) -> None:
        self._flags = Flags(findings)
        self._caches = Caches(findings)
        self._races = Races(findings, self._flags, self._caches)
        self._undefined = Undefined(findings)
        self._busy: dict[_QueueClock, None] = {}
        self._learned: dict[Task, Shared] = {}  # by its agents that have ended
        self._host: Agent

    def access(self, agent: Agent, instruction: Instruction) -> Callable[[], None] | None:
        afterwards = self._races.access(agent, instruction)
        self._undefined.access(agent, instruction)
        if agent.core is not None and agent.core.launch.extents:
            check_extents(agent, agent.core, instruction)
        if agent is self._host:
            clock = agent.clock
            clock.shared = clock.shared | {clock.lane: clock.tick}
            self._races.reports.judge()  # the tasks that it races with may have ended
        return afterwards

    def is_quiet(self, agent: Agent, instruction: Instruction) -> bool:
        if agent.core is not None and agent.core.launch.extents and not is_within_extents(agent.core, instruction):
            return False
        return self._undefined.is_defined(instruction.reads) and self._races.is_quiet(agent, instruction)

    def signal(self, agent: Agent) -> Knowledge:
        clock: Clock = agent.clock
        if agent.core is None and clock.store_tick:
            return with_stores(clock)
        return clock.signal()

    def wait(self, agent: Agent, signal: Knowledge) -> None:
        clock: Clock = agent.clock
        before = clock.shared
        clock.learn(signal)
        if clock.shared is not before and agent is self._host:
            clock.shared = pruned(clock.shared)
            self._races.forget(self._known_to_all)

    def join(self, signals: Sequence[Knowledge]) -> Knowledge:
        return joined(signals)

    def follows(self, agent: Agent, signal: Knowledge) -> bool:
        now: Knowledge = agent.clock.signal()
        return all(now.covers(lane, tick) for lane, tick in signal.flattened().items())

    def issue(self, core: Core) -> Knowledge:
        clock: Clock = core.scalar.clock
        return clock.signal()

    def barrier(self, agent: Agent) -> None:
        complete(agent.clock)

    def write_back(self, agent: Agent, region: Region | None, site: Site) -> None:
        clock: Clock = agent.clock
        self._caches.write_back(clock, region)
        self._flags.written_back(clock.group, region, partial(with_stores, clock))

    def unflushed(self, agent: Agent) -> None:
        self._caches.abandon(agent.clock, Severity.WARNING)

    def discard_cache(self, agent: Agent) -> None:
        self._caches.abandon(agent.clock, Severity.ERROR)

    def spin(self, agent: Agent, regions: Sequence[Region], sites: Sequence[Site], poll: int | None = None) -> bool:
        return self._flags.spin(agent, regions, sites, poll)

    def last_writers(self, regions: Sequence[Region]) -> Sequence[Note]:
        return self._flags.last_writers(regions)

    def hold_back(self, agent: Agent, region: Region, size: int) -> Callable[[], None] | None:
        return self._flags.hold_back(agent.clock, region) if size <= POLL_BYTES else None

    def allocate(self, allocation: Allocation, *, defined: bool) -> None:
        if allocation.device is not None:  # what a host writes to pinned memory cannot be seen
            self._undefined.track(allocation, defined=defined)

    def define(self, region: Region) -> None:
        self._undefined.define(region)

    def undefined_edges(self, space: Space) -> Sequence[int]:
        return self._undefined.edges(space)

    def free(self, allocation: Allocation, site: Site) -> None:
        self._races.reports.judge()
        self._races.free(self._host, allocation, site)

    def host_start(self, host: Agent) -> None:
        self._host = host
        start_group(Group(None, None, 0), [host], {})

    def task_submit(self, task: Task) -> None:
        if task.queue.clock is None:
            task.queue.clock = _QueueClock(task.queue)
        task.queue.clock.pending[task] = None
        self._busy[task.queue.clock] = None

    def task_start(self, task: Task) -> None:
        queue: _QueueClock = task.queue.clock
        queue.started += 1
        start_group(Group(task, queue.lane, queue.started), [task.agent], {})

    def task_end(self, task: Task) -> None:
        queue: _QueueClock = task.queue.clock
        queue.pending.pop(task, None)
        if not queue.pending:
            self._busy.pop(queue, None)
        clock: Clock | None = task.agent.clock
        if clock is not None:
            clock.shared = pruned(
                merged(clock.shared, self._learned.pop(task, {})) | {queue.lane: clock.group.task_tick}
            )
            clock.local, clock.tick, clock.store_tick = [0, 0], 0, 0  # the queue's tick says it all
        self._races.reports.judge()

    def agents_start(self, task: Task, agents: Sequence[Agent]) -> None:
        parent: Clock = task.agent.clock
        core = agents[0].core
        group = Group(task, parent.group.queue, parent.group.task_tick, core.name if core else "")
        start_group(group, agents, parent.signal().flattened())
        for buffer in core.storage.buffers.values() if core else ():
            self._undefined.track(buffer)

    def agents_end(self, task: Task, agents: Sequence[Agent]) -> None:
        clock: Clock = agents[0].clock
        self._flags.judge_missable(clock.group)
        if clock.group.cache is not None:
            self._caches.write_back(clock, None)
            complete(clock)
            self._flags.written_back(clock.group, None, clock.signal)
        # Not yet into the task's clock: a later wave of blocks must not seem ordered after this one.
        learned = self._learned.get(task, {})
        for agent in agents:
            learned = merged(learned, agent.clock.shared)
        self._learned[task] = learned

    def finish(self) -> None:
        self._races.reports.judge()

    def _known_to_all(self, queue: Lane) -> int:
        """How many of a queue's tasks every present and future task comes after."""
        views: list[Shared] = [self._host.clock.shared]
        for other in self._busy:
            if other.lane is not queue:
                oldest = next(iter(other.pending))
                clock: Clock | None = oldest.agent.clock
                views.append(oldest.submitted[1].shared if clock is None else clock.shared)
        return min(view.get(queue, 0) for view in views)
