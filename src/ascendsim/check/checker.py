"""The observer that keeps the clocks and hands each event to the checks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Final

from ascendsim.check.accesses import Access
from ascendsim.check.caches import Caches
from ascendsim.check.clocks import Clock, Component, Group, VectorClock, joined, start_group
from ascendsim.check.counters import Counters
from ascendsim.check.extents import check_extents
from ascendsim.check.journals import access_of
from ascendsim.check.links import check_links, is_out_of_reach
from ascendsim.check.polls import Polls
from ascendsim.check.races import Races
from ascendsim.check.replays import Replays
from ascendsim.check.rules import complete, with_stores
from ascendsim.check.shared_ticks import NO_TICKS, Shared, compacted, merged, pruned
from ascendsim.check.undefined import Undefined
from ascendsim.machine.agents import Agent
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Findings
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.observer import CounterSet, Observer
from ascendsim.machine.plans import Plan, Transfer
from ascendsim.machine.polls.waits import Polled
from ascendsim.machine.polls.write_history import Write
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site
from ascendsim.machine.tasks import Task, TaskQueue

_QUEUES_PER_WAIT: Final = 16  # dropping history goes over every queue, so with many queues it is done more seldom


class _QueueClock:
    def __init__(self, queue: TaskQueue) -> None:
        self.component = Component(Group(None, None, 0), 0, queue.label)
        self.started = 0
        self.pending: dict[Task, None] = {}  # oldest first


class Checker(Observer):
    def __init__(self, findings: Findings) -> None:
        self._polls = Polls(findings)
        self._counters = Counters(findings)
        self._caches = Caches(findings)
        self._races = Races(findings, self._polls, self._caches)
        self._undefined = Undefined(findings)
        self._replays = Replays(self._races, self._undefined, self._caches)
        self._busy: dict[_QueueClock, None] = {}
        self._learned: dict[Task, Shared] = {}  # by its agents that have ended
        # Kept until a task comes or goes. Clocks only advance meanwhile, so it errs towards keeping history.
        self._views: dict[Shared, Component | None] | None = None
        self._host: Agent
        self._host_waits = 0  # since the history was last dropped

    def access(self, agent: Agent, instruction: Instruction) -> None:
        self._races.access(agent, instruction)
        self._undefined.access(agent, instruction)
        if self._caches.lost_writes.unread:
            self._caches.lost_writes.access(agent, instruction)
        if agent.core is not None and agent.core.block.run.has_extents:
            check_extents(agent, agent.core, instruction)
        if agent.system.network.is_split:
            check_links(agent, instruction)
        if agent is self._host:
            clock: Clock = agent.clock
            clock.shared = clock.shared.with_ticks({clock.component: clock.tick})

    def accessed(self, agent: Agent) -> None:
        self._races.accessed(agent)

    def accepts(self, agent: Agent, plan: Plan, transfer: Transfer | None) -> bool:
        if transfer is not None and agent.system.network.is_split and is_out_of_reach(agent, transfer.space):
            return False
        return self._replays.accept(agent, plan, transfer)

    def signal(self, agent: Agent) -> VectorClock:
        clock: Clock = agent.clock
        if agent.core is None and clock.store_tick:
            return with_stores(clock)
        return clock.signal()

    def signal_again(self, agent: Agent, spent: VectorClock | None) -> VectorClock:
        clock: Clock = agent.clock
        return clock.signal_again(spent) if agent.core is not None else self.signal(agent)

    def wait(self, agent: Agent, signal: VectorClock) -> None:
        clock: Clock = agent.clock
        before = clock.shared
        clock.learn(signal)
        if clock.shared is not before and agent is self._host:
            clock.shared = compacted(clock.shared)
            self._host_waits += 1
            if self._host_waits * _QUEUES_PER_WAIT >= clock.shared.size:
                self._host_waits = 0
                self._races.forget(self._known_to_all)

    def join(self, signals: Sequence[VectorClock]) -> VectorClock:
        return joined(signals)

    def follows(self, agent: Agent, signal: VectorClock) -> bool:
        now: VectorClock = agent.clock.signal()
        return all(now.covers(component, tick) for component, tick in signal.flattened().table().items())

    def issue(self, core: Core) -> VectorClock:
        clock: Clock = core.scalar.clock
        return clock.signal()

    def barrier(self, agent: Agent) -> None:
        complete(agent.clock)

    def write_back(self, agent: Agent, region: Region | None, site: Site) -> None:
        clock: Clock = agent.clock
        self._caches.write_back(clock, region)
        self._polls.written_back(clock.group, region, partial(with_stores, clock))

    def unflushed(self, agent: Agent) -> None:
        self._caches.abandon(agent.clock, uncertain=True)

    def discard_cache(self, agent: Agent) -> None:
        self._caches.abandon(agent.clock, uncertain=False)

    def dump(self, core: Core) -> None:
        clock: Clock = core.scalar.clock
        clock.group.dumped = ([*(pipe.clock.tick for pipe in core.pipes), clock.store_tick], core.site)

    def counter_set(self, agent: Agent, counter_set: CounterSet) -> None:
        self._counters.set(agent, counter_set)

    def counter_taken(self, agent: Agent, counter: object, site: Site) -> None:
        self._counters.taken(agent, counter, site)

    def write_logged(self, write: Write, whole: Region) -> None:
        self._races.write_logged(write, whole)

    def transfer_logged(self, write: Write, transfer: Transfer) -> None:
        write.access = access_of(transfer)

    def poll_start(self, agent: Agent, polled: Polled) -> None:
        self._polls.start(agent, polled)

    def poll_sees(self, agent: Agent, write: Write) -> None:
        self._polls.sees(agent, write)

    def poll_goes_on(self, agent: Agent, writes: Sequence[Write]) -> None:
        self._polls.goes_on(agent, writes)

    def poll_waited(self, agent: Agent, site: Site, write: Write) -> None:
        self._polls.waited(agent, site, write)

    def poll_end(self, agent: Agent, site: Site, write: Write) -> None:
        self._polls.end(agent, site, write)

    def has_seen(self, agent: Agent, write: Write) -> bool:
        clock: Clock = agent.clock
        access: Access = write.access
        return access.component.group is clock.group or clock.covers(access.component, access.tick)

    def has_ended_for(self, agent: Agent | None, write: Write) -> bool:
        access: Access = write.access
        group = access.component.group
        queue, tick = (access.component, access.tick) if group.queue is None else (group.queue, group.task_tick)
        known: int = (agent or self._host).clock.shared.tick_of(queue)
        return known >= tick and (agent is not None or self._known_to_all(queue) >= tick)

    def is_in_cache(self, write: Write) -> bool:
        return write.access.release is None

    def allocate(self, allocation: Allocation, *, defined: bool) -> None:
        if allocation.device is not None:  # what a host writes to pinned memory cannot be seen
            self._undefined.track(allocation, defined=defined)

    def define(self, region: Region) -> None:
        self._undefined.define(region)

    def undefined_edges(self, space: Space) -> Sequence[int]:
        return self._undefined.edges(space)

    def free(self, allocation: Allocation, site: Site) -> None:
        self._caches.lost_writes.end(allocation)
        self._races.free(self._host, allocation, site)

    def host_start(self, host: Agent) -> None:
        self._host = host
        start_group(Group(None, None, 0), [host], NO_TICKS)

    def task_submit(self, task: Task) -> None:
        if task.queue.clock is None:
            task.queue.clock = _QueueClock(task.queue)
        task.queue.clock.pending[task] = None
        self._busy[task.queue.clock] = self._views = None

    def task_start(self, task: Task) -> None:
        queue: _QueueClock = task.queue.clock
        queue.started += 1
        start_group(Group(task, queue.component, queue.started), [task.agent], NO_TICKS)

    def task_end(self, task: Task) -> None:
        queue: _QueueClock = task.queue.clock
        queue.pending.pop(task, None)
        self._views = None
        if not queue.pending:
            self._busy.pop(queue, None)
        clock: Clock | None = task.agent.clock
        if clock is not None:
            learned = merged(clock.shared, self._learned.pop(task, NO_TICKS))
            clock.shared = pruned(learned.with_ticks({queue.component: clock.group.task_tick}))
            clock.restart()  # the queue's tick says it all
        self._races.reports.judge(task)
        self._counters.task_end(task)

    def agents_start(self, task: Task, agents: Sequence[Agent]) -> None:
        parent: Clock = task.agent.clock
        core = agents[0].core
        group = Group(task, parent.group.queue, parent.group.task_tick, core.name if core else "")
        start_group(group, agents, parent.signal().flattened())
        if core is not None:
            for buffer in core.storage.buffers.values():
                self._undefined.track(buffer)

    def agents_end(self, task: Task, agents: Sequence[Agent]) -> None:
        clock: Clock = agents[0].clock
        if clock.group.cache is not None:
            self._caches.write_back(clock, None)
            complete(clock)
            self._polls.written_back(clock.group, None, clock.signal)
        if agents[0].core is not None:
            self._races.core_end(agents[0].core)
        # Not yet into the task's clock: a later wave of blocks must not seem ordered after this one.
        learned = self._learned.get(task, NO_TICKS)
        for agent in agents:
            clock = agent.clock
            learned = merged(learned, clock.shared)
        self._learned[task] = learned

    def finish(self) -> None:
        for space in list(self._caches.lost_writes.unread):
            self._caches.lost_writes.end(space)
        self._races.reports.judge()

    def _known_to_all(self, queue: Component) -> int:
        """How many of a queue's tasks every present and future task comes after."""
        if self._views is None:
            self._views = self._oldest_views()
        known: int = self._host.clock.shared.tick_of(queue)
        for view, holder in self._views.items():
            if holder is not queue:
                known = min(known, view.tick_of(queue))
        return known

    def _oldest_views(self) -> dict[Shared, Component | None]:
        """What the oldest task of each busy queue knows, and the queue if no other has the same view."""
        views: dict[Shared, Component | None] = {}
        for queue in self._busy:
            oldest = next(iter(queue.pending))
            clock: Clock | None = oldest.agent.clock
            view = oldest.submitted[1].shared if clock is None else clock.shared
            views[view] = None if view in views else queue.component
        return views
