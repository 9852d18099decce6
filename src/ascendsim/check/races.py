"""Finds the accesses that nothing orders, and hands ordered ones that involve a cache to that check."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ascendsim.check.accesses import Access
from ascendsim.check.caches import LINE, Caches, cache_of
from ascendsim.check.clocks import Clock, Knowledge, Lane
from ascendsim.check.flags import Flags
from ascendsim.check.memory_history import Log, MemoryHistory, candidates
from ascendsim.check.onchip_history import Cell, Mark, OnChipHistory
from ascendsim.check.race_reports import RaceReports
from ascendsim.check.rules import is_ordered, with_stores
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Findings, Kind, Note
from ascendsim.machine.instructions import SCALAR, Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.polling import FLAG_BYTES, POLL_BYTES
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site

Afterwards = Callable[[], None]
_NO_FILLS: Final[dict[int, Knowledge]] = {}


class Races:
    def __init__(self, findings: Findings, flags: Flags, caches: Caches) -> None:
        self._findings, self._flags, self._caches = findings, flags, caches
        self.reports = RaceReports(findings, flags)
        self._other_cores_writes: list[Access] = []  # that the on-chip write being checked is not ordered after
        self._touched: dict[Lane, set[Space]] = {}  # allocations with a history, by queue

    def access(self, agent: Agent, instruction: Instruction) -> Afterwards | None:
        clock: Clock = agent.clock
        lane = write_lane = clock.lane
        clock.tick = tick = write_tick = clock.tick + 1
        if instruction.writes and (agent.pipe is SCALAR or instruction.cached):
            write_lane = clock.group.lanes[-1]
            clock.store_tick = write_tick = clock.store_tick + 1
        steps: list[Afterwards | None] = []
        mark = Mark(lane, tick, instruction)
        for region in instruction.reads:
            if region.space.on_chip:
                self._on_chip(agent, mark, region, False)
            elif region.width and not (instruction.atomic and _is_among(region, instruction.writes)):
                steps.append(self._read(agent, Access(lane, tick, instruction, region, False), instruction))
        for region in instruction.writes:
            if region.space.on_chip:
                written = mark if write_lane is lane else Mark(write_lane, write_tick, instruction)
                self._on_chip(agent, written, region, True)
                if self._other_cores_writes:
                    write = Access(write_lane, write_tick, instruction, region, True)
                    rivals, self._other_cores_writes = self._other_cores_writes, []
                    steps.append(partial(self._judge_rivals, agent, write, rivals, _previous(instruction, region)))
            elif region.width:
                steps.append(self._write(agent, Access(write_lane, write_tick, instruction, region, True), instruction))
        return partial(_run_all, steps) if steps and any(steps) else None

    def is_quiet(self, agent: Agent, instruction: Instruction) -> bool:
        """Of device memory: no unordered access conflicts with these, and no cache holds bytes near them."""
        now = agent.clock.now()
        for region in (*instruction.reads, *instruction.writes):
            history = None if region.space.on_chip else region.space.notes.get(self)
            if history is None:
                continue
            if self._caches in region.space.notes:
                return False
            rivals = [history.writes, history.atomics] + [history.reads] * (region in instruction.writes)
            for logs in rivals:
                for other in candidates(logs, region.start - LINE, region.end + LINE, now.shared):
                    if other.cached or (not now.covers(other.lane, other.tick) and other.region.overlaps(region)):
                        return False
        return True

    def free(self, host: Agent, allocation: Allocation, site: Site) -> None:
        history: MemoryHistory | None = allocation.notes.get(self)
        now = host.clock.signal()
        for access in history.unsettled(now.shared) if history else ():
            if not now.covers(access.lane, access.tick):
                self._findings.report(
                    Kind.USE_AFTER_FREE,
                    f"{allocation.size} bytes of {allocation.name} are freed while {access.name} may still use them",
                    access.note(),
                    Note(site, "freed here"),
                    Note(allocation.site, "allocated here"),
                    help="free memory only after waiting for the work that uses it",
                    causes=[site.place],
                )
        for spaces in self._touched.values():
            spaces.discard(allocation)

    def forget(self, known_tasks: Callable[[Lane], int]) -> None:
        """Drop the history that everybody is ordered after."""
        for queue, spaces in list(self._touched.items()):
            known = known_tasks(queue)
            for space in list(spaces) if known else ():
                self._flags.forget(space, queue, known)
                if space.notes[self].forget(queue, known):
                    spaces.remove(space)
            if not spaces:
                del self._touched[queue]

    def _on_chip(self, agent: Agent, mark: Mark, region: Region, write: bool) -> None:
        history: OnChipHistory | None = region.space.notes.get(self)
        if history is None:
            history = region.space.notes[self] = OnChipHistory()
        cell = history.cell_of(region)
        clock: Clock = agent.clock
        group = clock.group
        for other in cell.overlapping:
            if write and other.reads:  # first, as they came after the write
                for read in other.reads:
                    if read.lane.group is not group or clock.local[read.lane.index] < read.tick:
                        self._weigh(agent, read, other, False, mark, cell, write)
            last = other.write
            if last is not None and (last.lane.group is not group or clock.local[last.lane.index] < last.tick):
                self._weigh(agent, last, other, True, mark, cell, write)
        if write:
            cell.written(mark)
        else:
            cell.read(mark)

    def _weigh(self, agent: Agent, last: Mark, other: Cell, wrote: bool, mark: Mark, cell: Cell, write: bool) -> None:
        lane, tick, earlier, later = last.lane, last.tick, last.instruction, mark.instruction
        clock: Clock = agent.clock
        if lane is clock.lane and tick == clock.tick:
            return  # this very instruction
        if not is_ordered(agent, later, lane, tick, earlier.tensors) and not (earlier.atomic and later.atomic):
            if wrote and write and lane.group is not clock.group:
                self._other_cores_writes.append(last.access(other, wrote))  # their bytes may be equal
            else:
                self.reports.race(agent, last.access(other, wrote), mark.access(cell, write))

    def _read(self, agent: Agent, read: Access, instruction: Instruction) -> Afterwards | None:
        clock: Clock = agent.clock
        region = read.region
        history: MemoryHistory = region.space.notes.get(self) or self._start_history(region.space)
        fills = self._caches.touch(clock, region) if read.cached and agent.core is not None else _NO_FILLS
        if self._caches in region.space.notes:
            self._caches.check_abandoned(agent, read, is_flag=self._flags.is_flag(read))
        horizon = _horizon(clock, fills) if fills else clock.shared
        near = candidates(history.writes, region.start, region.end, horizon) if history.writes else []
        if history.atomics:
            near += candidates(history.atomics, region.start, region.end, horizon)
        for write in near:
            if _one_scalar_unit(write, clock) or not write.region.overlaps(region):
                continue
            if is_ordered(agent, instruction, write.lane, write.tick, write.tensors):
                if fills or write.lane.group.cache is not None:
                    self._caches.check_read(agent, read, write, clock.now(), fills)
            elif write.twins and any(is_ordered(agent, instruction, w.lane, w.tick, w.tensors) for w in write.twins):
                continue
            elif write.release is not None and self._flags.is_flag(read) and not self._flags.holds_back(clock, write):
                clock.learn(write.release)  # a known poll has seen a write too large to keep a version of
            else:
                self.reports.race(agent, write, read)
        self._record(history.reads, clock, read)
        may_poll = agent.core is not None and instruction.run is not None and self._flags in region.space.notes
        return self._flags.hold_back(clock, region) if may_poll and region.size <= POLL_BYTES else None

    def _write(self, agent: Agent, write: Access, instruction: Instruction) -> Afterwards | None:
        clock: Clock = agent.clock
        region, atomic = write.region, instruction.atomic
        history: MemoryHistory = region.space.notes.get(self) or self._start_history(region.space)
        if atomic and instruction.consumes:
            self._flags.acquire_atomics(clock, region)
        fills = self._caches.touch(clock, region) if write.cached and agent.core is not None else _NO_FILLS
        if self._caches in region.space.notes:
            self._caches.check_abandoned(agent, write)
        start, end = region.start // LINE * LINE, -(-region.end // LINE) * LINE
        horizon = _horizon(clock, fills) if fills else clock.shared
        near = candidates(history.writes, start, end, horizon)
        if history.atomics and not atomic:
            near += candidates(history.atomics, start, end, horizon)
        if history.reads:
            near += candidates(history.reads, region.start, region.end, clock.shared)
        rivals = self._rivals(agent, write, instruction, near, fills) if near else []

        if write.lane is not clock.lane:
            cache = cache_of(clock)
            if write.cached:
                cache.stores.append(write)
        if not write.cached:
            write.release = with_stores(clock) if write.lane is not clock.lane else clock.signal()
        queue, task_tick = self._record(history.atomics if atomic else history.writes, clock, write)
        is_small = region.width <= FLAG_BYTES and region.size <= FLAG_BYTES
        previous = _previous(instruction, region) if is_small or rivals else None
        if is_small and previous is not None:
            self._flags.keep(write, region.pick(previous, region.start), queue, task_tick, atomic=atomic)
        elif self._flags in region.space.notes:
            self._flags.overwrite(region)
        return partial(self._judge_rivals, agent, write, rivals, None if atomic else previous) if rivals else None

    def _rivals(
        self, agent: Agent, write: Access, instruction: Instruction, near: list[Access], fills: dict[int, Knowledge]
    ) -> list[Access]:
        clock: Clock = agent.clock
        rivals = []
        for other in near:
            if _one_scalar_unit(other, clock) or (other.lane is clock.lane and other.tick == clock.tick):
                continue
            if other.region.overlaps(write.region) and not is_ordered(
                agent, instruction, other.lane, other.tick, other.tensors
            ):
                rivals.append(other)
            elif other.write and (other.cached or write.cached):
                self._caches.check_writes(agent, write, other, clock.now(), fills)
        return rivals

    def _judge_rivals(
        self, agent: Agent, write: Access, rivals: list[Access], previous: NDArray[np.uint8] | None
    ) -> None:
        """Once the write is made: unordered writers of equal bytes are no race."""
        region = write.region
        changed = None if previous is None else previous != region.space.array[region.start : region.end]
        unchanged = changed is not None and not changed.any()
        writers = [other for other in rivals if other.write]
        if unchanged and writers:
            write.twins = writers[0].twins or [writers[0]]
            write.twins.append(write)
            writers[0].twins = write.twins
            return
        for other in rivals:
            if not other.write or changed is None or (changed & other.region.covered(region.start, region.end)).any():
                self.reports.race(agent, other, write)

    def _start_history(self, space: Space) -> MemoryHistory:
        history = space.notes[self] = MemoryHistory()
        return history

    def _record(self, logs: dict[Lane, Log], clock: Clock, access: Access) -> tuple[Lane, int]:
        group = clock.group
        # The hosts' lane is its own queue, with each access for a task.
        queue, task_tick = (clock.lane, clock.tick) if group.queue is None else (group.queue, group.task_tick)
        log = logs.get(queue)
        if log is None:
            log = logs[queue] = Log()
            self._touched.setdefault(queue, set()).add(access.region.space)
        log.add(access, task_tick)
        return queue, task_tick


def _run_all(steps: Sequence[Afterwards | None]) -> None:
    for step in reversed(steps):
        if step is not None:
            step()


def _is_among(region: Region, others: Sequence[Region]) -> bool:
    return any(other.space is region.space and other.key == region.key for other in others)


def _one_scalar_unit(other: Access, clock: Clock) -> bool:
    """Whether `other` is by the agent of `clock`, and that agent's accesses keep their order by themselves."""
    return other.lane.group is clock.group and clock.lane.index == 0 and other.lane.pipe is clock.lane.pipe


def _horizon(clock: Clock, fills: dict[int, Knowledge]) -> dict[Lane, int]:
    """Tasks that had ended by the oldest of these fills cannot matter."""
    shared = clock.shared
    for fill in fills.values():
        if fill.shared is not shared:
            shared = {lane: min(tick, fill.shared.get(lane, 0)) for lane, tick in shared.items()}
    return shared


def _previous(instruction: Instruction, region: Region) -> NDArray[np.uint8] | None:
    if instruction.run is None:
        return instruction.previous if len(instruction.writes) == 1 else None
    return region.space.array[region.start : region.end].copy()
