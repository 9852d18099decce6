"""The race check.

Method

This is happens-before race detection with vector clocks, as in DJIT+ (Pozniansky and Schuster, 2003) and FastTrack
(Flanagan and Freund, 2009). Each access is kept with its footprint and one tick. A new access is compared with the
kept ones that overlap it. The verdict is about order, so it does not depend on the schedule of this run.

Definitions

- Two accesses *conflict* if they share a byte, at least one writes, and they are not both atomic.
- A *race* is a conflict in which neither access happens before the other. clocks.py keeps the order that signals give,
  and rules.py adds a pipe's own order and the compiler's automatic synchronisation.
- Unordered writes that leave the same bytes are no race, unless both are on chip and by one core.
- A poll and the write that it waits for are no race: see polls.py.
- Ordered accesses may still go wrong through the scalar cache. They are handed to caches.py.

Limits

- Only accesses that the run makes are checked.
- For each footprint, the history keeps each component's latest access. A race with an older access is then also a race
  with that one, so it is found, but it may be named by the later line.
- An on-chip buffer remembers 32,768 footprints, and forgets the older half when it is full. That can hide a race, and
  never makes one.
- SIMT threads of one block are one agent here. threads.py checks them against each other.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from ascendsim.check.accesses import Access
from ascendsim.check.caches import LINE, Caches, cache_of
from ascendsim.check.clocks import Clock, Component, VectorClock
from ascendsim.check.journals import Journal, Journals
from ascendsim.check.memory_history import Log, candidates
from ascendsim.check.onchip_history import Cell, Layouts, Mark, OnChipHistory
from ascendsim.check.polls import Polls
from ascendsim.check.race_reports import RaceReports
from ascendsim.check.rules import is_ordered, with_stores
from ascendsim.check.shared_ticks import Shared, common
from ascendsim.machine.agents import Agent
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Findings
from ascendsim.machine.instructions import SCALAR, Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.polls.write_history import Write
from ascendsim.machine.polls.writes import is_updated
from ascendsim.machine.problems.races import FreedInUse
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site

_NO_FILLS: Final[dict[int, VectorClock]] = {}


class _Undecided(NamedTuple):
    """A write that conflicts with others. Whether it changes their bytes is known only once it has run."""

    write: Access
    conflicts: list[Access]
    previous: NDArray[np.uint8] | None


@final
class Races:
    def __init__(self, findings: Findings, polls: Polls, caches: Caches) -> None:
        self._findings, self._polls, self._caches = findings, polls, caches
        self.reports = RaceReports(findings, polls)
        self.layouts: Final = Layouts()
        self._undecided: list[_Undecided] = []
        self._written: list[Access] = []  # to device memory, by the latest instruction
        self._other_cores_writes: list[Access] = []  # that the on-chip write being checked is not ordered after
        self._touched: dict[Component, set[Space]] = {}  # allocations with a history, by queue
        self._emptied: dict[Space, tuple[object, OnChipHistory]] = {}  # each buffer's last history, with its kernel

    def access(self, agent: Agent, instruction: Instruction) -> None:
        clock: Clock = agent.clock
        component = write_component = clock.component
        clock.tick = tick = write_tick = clock.tick + 1
        if instruction.writes and (agent.pipe is SCALAR or instruction.cached):
            write_component = clock.group.components[-1]
            clock.store_tick = write_tick = clock.store_tick + 1
        mark = Mark(component, tick, instruction)
        # Its reads on chip are recorded only after its writes are checked, since each replaces an earlier read.
        read_cells: list[Cell] = []
        for region in instruction.reads:
            if region.space.on_chip:
                read_cells.append(self._check_on_chip(agent, mark, region, False))
            elif region.width and not is_updated(instruction, region):
                self._read(agent, Access(component, tick, instruction, region, False), instruction)
        for region in instruction.writes:
            if region.space.on_chip:
                written = mark if write_component is component else Mark(write_component, write_tick, instruction)
                cell = self._check_on_chip(agent, written, region, True)
                cell.written(written)
                if self._other_cores_writes:
                    conflicts, self._other_cores_writes = self._other_cores_writes, []
                    write = written.access(cell, True)
                    self._undecided.append(_Undecided(write, conflicts, _previous(instruction, region)))
            elif region.width:
                self._write(agent, Access(write_component, write_tick, instruction, region, True), instruction)
        for cell in read_cells:
            if cell.write is not mark:
                cell.read(mark)

    def accessed(self, agent: Agent) -> None:
        if self._written:
            self._written = []
        while self._undecided:
            self._judge_conflicts(agent, *self._undecided.pop())

    def write_logged(self, logged: Write, whole: Region) -> None:
        for write in self._written:
            if write.region is whole:
                logged.access = write
                if logged.previous:
                    write.logged = [*(write.logged or []), logged.region]
                return

    def on_chip_history(self, agent: Agent, space: Space) -> OnChipHistory:
        history: OnChipHistory | None = space.notes.get(self)
        if history is None:
            kernel, history = self._emptied.pop(space, (None, None))
            if history is None or agent.core is None or kernel is not agent.core.launch.kernel.program:
                history = OnChipHistory(self.layouts)
            space.notes[self] = history
        return history

    def core_end(self, core: Core) -> None:
        for buffer in core.storage.buffers.values():
            history: OnChipHistory | None = buffer.notes.pop(self, None)
            if history is not None and history.empty():
                self._emptied[buffer] = (core.launch.kernel.program, history)

    def journals(self, space: Space) -> Journals:
        journals: Journals | None = space.notes.get(self)
        if journals is None:
            journals = space.notes[self] = Journals()
        return journals

    def journal(self, space: Space, clock: Clock, *, write: bool) -> Journal:
        """The one that takes the transfers of a core's task."""
        journals, queue, task_tick = self.journals(space), clock.group.queue, clock.group.task_tick
        assert queue is not None
        self._touched.setdefault(queue, set()).add(space)
        return journals.of_task(queue, task_tick, write=write)

    def free(self, host: Agent, allocation: Allocation, site: Site) -> None:
        journals: Journals | None = allocation.notes.get(self)
        now = host.clock.signal()
        for access in journals.unsettled(now.shared) if journals else ():
            if not now.covers(access.component, access.tick):
                self._findings.report(FreedInUse(allocation, access.side(), site), causes=[site.place])
        for spaces in self._touched.values():
            spaces.discard(allocation)

    def forget(self, known_tasks: Callable[[Component], int]) -> None:
        """Drop the history that everybody is ordered after."""
        for queue, spaces in list(self._touched.items()):
            known = known_tasks(queue)
            for space in list(spaces) if known else ():
                if space.notes[self].forget(queue, known):
                    spaces.remove(space)
            if not spaces:
                del self._touched[queue]

    def _check_on_chip(self, agent: Agent, mark: Mark, region: Region, write: bool) -> Cell:
        cell = self.on_chip_history(agent, region.space).cell_of(region)
        clock: Clock = agent.clock
        group = clock.group
        for other in cell.overlapping:
            if write and other.first_read is not None:  # first, as they came after the write
                for read in other.reads():
                    if read.component.group is not group or clock.local(read.component.index) < read.tick:
                        self._weigh(agent, read, other, False, mark, cell, write)
            last = other.write
            if last is not None and (
                last.component.group is not group or clock.local(last.component.index) < last.tick
            ):
                self._weigh(agent, last, other, True, mark, cell, write)
        return cell

    def _weigh(self, agent: Agent, last: Mark, other: Cell, wrote: bool, mark: Mark, cell: Cell, write: bool) -> None:
        component, tick, earlier, later = last.component, last.tick, last.instruction, mark.instruction
        clock: Clock = agent.clock
        if component is clock.component and tick == clock.tick:
            return  # this very instruction
        if not is_ordered(agent, later, component, tick, earlier.tensors) and not (earlier.atomic and later.atomic):
            if wrote and write and component.group is not clock.group:
                self._other_cores_writes.append(last.access(other, wrote))  # their bytes may be equal
            else:
                self.reports.race(agent, last.access(other, wrote), mark.access(cell, write))

    def _read(self, agent: Agent, read: Access, instruction: Instruction) -> None:
        clock: Clock = agent.clock
        region = read.region
        journals = self.journals(region.space)
        history = journals.history
        fills = self._caches.touch(clock, region) if read.cached and agent.core is not None else _NO_FILLS
        if self._caches in region.space.notes:
            self._caches.check_abandoned(agent, read, is_flag=self._polls.is_poll(read))
        horizon = _horizon(clock, fills) if fills else clock.shared
        journals.before_read(region.start, region.end, horizon)
        near = candidates(history.writes, region.start, region.end, horizon, region) if history.writes else []
        if history.atomics:
            near += candidates(history.atomics, region.start, region.end, horizon, region)
        for write in near:
            if _one_scalar_unit(write, clock) or not write.region.overlaps(region):
                continue
            if is_ordered(agent, instruction, write.component, write.tick, write.tensors):
                if fills or write.component.group.cache is not None:
                    self._caches.check_read(agent, read, write, clock.now(), fills)
            elif write.equal_writes and any(
                is_ordered(agent, instruction, w.component, w.tick, w.tensors) for w in write.equal_writes
            ):
                continue
            else:
                self._polls.sees_unordered(clock, write, read)
                self.reports.race(agent, write, read)
        self._record(history.reads, clock, read)

    def _write(self, agent: Agent, write: Access, instruction: Instruction) -> None:
        clock: Clock = agent.clock
        region, atomic = write.region, instruction.atomic
        journals = self.journals(region.space)
        history = journals.history
        journals.before_write(region.start, region.end, clock.shared)
        if write.fetches:
            self._polls.acquire_atomics(agent, region)
        fills = self._caches.touch(clock, region) if write.cached and agent.core is not None else _NO_FILLS
        if self._caches in region.space.notes:
            self._caches.check_abandoned(agent, write)
        start, end = region.start // LINE * LINE, -(-region.end // LINE) * LINE
        horizon = _horizon(clock, fills) if fills else clock.shared
        near = candidates(history.writes, start, end, horizon, region)
        if history.atomics and not atomic:
            near += candidates(history.atomics, start, end, horizon, region)
        if history.reads:
            near += candidates(history.reads, region.start, region.end, clock.shared, region)
        conflicts = self._conflicts(agent, write, instruction, near, fills) if near else []

        if write.component is not clock.component:
            cache = cache_of(clock)
            if write.cached:
                cache.stores.append(write)
        if not write.cached:
            write.release = with_stores(clock) if write.component is not clock.component else clock.signal()
        if write.cached:
            self._polls.stays_in_cache(write)
        self._record(history.atomics if atomic else history.writes, clock, write)
        self._written.append(write)
        if conflicts:
            before = (each for each in near if each.site is write.site and each.write and each not in conflicts)
            write.first_round = next((each for each in before if each.region.overlaps(region)), None)
            self._undecided.append(_Undecided(write, conflicts, None if atomic else _previous(instruction, region)))

    def _conflicts(
        self, agent: Agent, write: Access, instruction: Instruction, near: list[Access], fills: dict[int, VectorClock]
    ) -> list[Access]:
        clock: Clock = agent.clock
        conflicts = []
        for other in near:
            if _one_scalar_unit(other, clock) or (other.component is clock.component and other.tick == clock.tick):
                continue
            if other.region.overlaps(write.region) and not is_ordered(
                agent, instruction, other.component, other.tick, other.tensors
            ):
                conflicts.append(other)
            elif other.write and (other.cached or write.cached):
                self._caches.check_writes(agent, write, other, clock.now(), fills)
        return conflicts

    def _judge_conflicts(
        self, agent: Agent, write: Access, conflicts: list[Access], previous: NDArray[np.uint8] | None
    ) -> None:
        """Once the write is made: unordered writers of equal bytes are no race."""
        region = write.region
        changed = None if previous is None else previous != region.space.array[region.start : region.end]
        unchanged = changed is not None and not changed.any()
        writers = [other for other in conflicts if other.write]
        if unchanged and writers:
            write.equal_writes = writers[0].equal_writes or [writers[0]]
            write.equal_writes.append(write)
            writers[0].equal_writes = write.equal_writes
            return
        for other in conflicts:
            if not other.write or changed is None or (changed & other.region.covered(region.start, region.end)).any():
                self.reports.race(agent, other, write)

    def _record(self, logs: dict[Component, Log], clock: Clock, access: Access) -> None:
        group = clock.group
        # The hosts' component is its own queue, with each access for a task.
        queue, task_tick = (clock.component, clock.tick) if group.queue is None else (group.queue, group.task_tick)
        log = logs.get(queue)
        if log is None:
            log = logs[queue] = Log()
            self._touched.setdefault(queue, set()).add(access.region.space)
        log.add(access, task_tick)


def _one_scalar_unit(other: Access, clock: Clock) -> bool:
    """Whether `other` is by the agent of `clock`, and that agent's accesses keep their order by themselves."""
    return (
        other.component.group is clock.group
        and clock.component.index == 0
        and other.component.pipe is clock.component.pipe
    )


def _horizon(clock: Clock, fills: dict[int, VectorClock]) -> Shared:
    """Tasks that had ended by the oldest of these fills cannot matter."""
    shared = clock.shared
    for fill in fills.values():
        if fill.shared is not shared:
            shared = common(shared, fill.shared)
    return shared


def _previous(instruction: Instruction, region: Region) -> NDArray[np.uint8] | None:
    if instruction.run is None:
        return instruction.previous if len(instruction.writes) == 1 else None
    return region.space.array[region.start : region.end].copy()
