"""The scalar unit's data cache: stale reads and lost writes.

Values always go straight to memory. What is checked is whether the program orders the write-backs and the
invalidations that it needs. A line that may have been evicted is given the benefit of the doubt.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Hashable, Sequence
from typing import Final

import numpy as np

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import NEVER, Clock, VectorClock
from ascendsim.check.lost_writes import LostWrites
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Findings
from ascendsim.machine.problems.races import Staleness, StaleRead
from ascendsim.machine.regions import Region, Space

LINE_SHIFT: Final = 6
LINE: Final = 1 << LINE_SHIFT
_CAPACITY: Final = 512  # lines


class Cache:
    """Of one core or AI CPU worker. Ticks are those of its store component."""

    def __init__(self) -> None:
        self.fills: dict[tuple[Space, int], VectorClock] = {}  # oldest first
        self.stores: list[Access] = []  # since the whole cache was last written back
        self.line_write_backs: dict[tuple[Space, int], list[int]] = {}
        self.whole_write_backs: list[int] = []
        self.fences: list[int] = []

    def written_back(self, store: Access, line: int) -> int:
        if not store.cached:
            return store.tick
        ticks = self.line_write_backs.get((store.region.space, line), ())
        return min(_first_after(ticks, store.tick), _first_after(self.whole_write_backs, store.tick))


def cache_of(clock: Clock) -> Cache:
    if clock.group.cache is None:
        clock.group.cache = Cache()
    return clock.group.cache


class Caches:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.lost_writes = LostWrites(findings, LINE)

    def touch(self, clock: Clock, region: Region) -> dict[int, VectorClock]:
        """Bring a region's lines into a core's cache. For those that were there, gives what their fill came after."""
        fills, lines, space = cache_of(clock).fills, lines_of(region), region.space
        if len(lines) > _CAPACITY:
            fills.clear()
            return {}
        now = clock.now()
        earlier = {line: fill for line in lines if (fill := fills.setdefault((space, line), now)) is not now}
        while len(fills) > _CAPACITY:
            del fills[next(iter(fills))]
        return earlier

    def write_back(self, clock: Clock, region: Region | None) -> None:
        cache = cache_of(clock)
        if region is None:
            cache.fills.clear()
            if cache.stores:
                cache.stores.clear()
                clock.store_tick += 1
                cache.whole_write_backs.append(clock.store_tick)
            return
        line = (region.space, region.start >> LINE_SHIFT)
        cache.fills.pop(line, None)
        ticks = cache.line_write_backs.get(line)
        if cache.stores and (not ticks or ticks[-1] < cache.stores[-1].tick):
            clock.store_tick += 1
            cache.line_write_backs.setdefault(line, []).append(clock.store_tick)

    def abandon(self, clock: Clock, *, uncertain: bool) -> None:
        """Its agent ends without writing back. Whoever reads those stores later is told."""
        cache = cache_of(clock)
        for store in cache.stores:
            if any(cache.written_back(store, line) == NEVER for line in lines_of(store.region)):
                store.region.space.notes.setdefault(self, {})[store.region.key] = (store, uncertain)

    def check_abandoned(self, agent: Agent, access: Access, *, is_flag: bool = False) -> None:
        abandoned: dict[object, tuple[Access, bool]] = access.region.space.notes[self]
        for key, (store, uncertain) in list(abandoned.items()):
            if not store.region.overlaps(access.region):
                continue
            if access.write:
                del abandoned[key]
            elif store.component.pipe is None:
                group, now = store.component.group, agent.clock.now()
                if group.queue is not None and now.shared.tick_of(group.queue) >= group.task_tick:
                    self._stale(agent, store, access, Staleness.NO_BARRIER_AT_END, warning=uncertain)
                elif not is_flag and now.covers(store.component, store.tick):  # a poll may end before the kernel does
                    self._stale(agent, store, access, Staleness.NO_BARRIER_BEFORE_FLAG)
            else:
                self._stale(agent, store, access, Staleness.DROPPED, warning=uncertain)

    def check_read(
        self, agent: Agent, read: Access, write: Access, now: VectorClock, fills: dict[int, VectorClock]
    ) -> None:
        """`write` overlaps `read` and is ordered before it, and they are not of one scalar unit."""
        cache = write.component.group.cache
        lines = _shared_lines(read.region, write.region)
        if (
            cache is not None
            and write.component is write.component.group.components[-1]
            and (known := now.tick_of(write.component)) != NEVER
        ):
            last = max(cache.written_back(write, line) for line in lines)
            if last > known:
                self._stale(agent, write, read, Staleness.NOT_WRITTEN_BACK)
                return
            if (
                write.component.pipe is not None
                and _first_after(cache.fences, last) > known
                and not _told_by(write, now)
            ):
                # The documents ask for the barrier; that hardware fails without it has not been seen.
                self._stale(agent, write, read, Staleness.NOT_FENCED, warning=True)
        if fills and any(line in fills and not fills[line].covers(write.component, write.tick) for line in lines):
            self._stale(agent, write, read, Staleness.NOT_INVALIDATED)

    def check_writes(
        self, agent: Agent, later: Access, earlier: Access, now: VectorClock, fills: dict[int, VectorClock]
    ) -> None:
        """Two writes that are not of one scalar unit, and lie within a line of each other."""
        lines = _shared_lines(later.region, earlier.region)
        cache = earlier.component.group.cache
        if earlier.cached and earlier.component.pipe is not None and cache is not None:
            known = now.tick_of(earlier.component)
            if any(cache.written_back(earlier, line) > known for line in lines):
                self.lost_writes.add(agent, earlier, later, lines)
                return
        if later.cached and agent.core is not None:
            missed = (not fills.get(line, now).covers(earlier.component, earlier.tick) for line in lines)
            if any(missed):
                self.lost_writes.add(agent, later, earlier, lines)

    def _stale(self, agent: Agent, write: Access, read: Access, why: Staleness, *, warning: bool = False) -> None:
        causes: list[Hashable] = [(why, write.site.place), (why, read.site.place)]
        if write.component.pipe is None and (task := write.component.group.task) is not None:
            causes.append((why, task.site.place))  # one missing DataStoreBarrier leaves all of a kernel's stores behind
        self._findings.report(StaleRead(write.side(), read.side(), why, warning), agent=agent, causes=causes)


def lines_of(region: Region) -> Collection[int]:
    if region.dense:
        return range(region.start >> LINE_SHIFT, (region.end - 1 >> LINE_SHIFT) + 1)
    starts = region.piece_starts()
    within = np.append(np.arange(0, region.width, LINE), region.width - 1)
    return set(np.unique(np.add.outer(starts, within) >> LINE_SHIFT).tolist())


def _shared_lines(one: Region, other: Region) -> Collection[int]:
    if one.dense and other.dense:
        first, last = max(one.start, other.start) >> LINE_SHIFT, min(one.end, other.end) - 1 >> LINE_SHIFT
        return range(first, last + 1)
    fewer, more = sorted((lines_of(one), lines_of(other)), key=len)
    return [line for line in fewer if line in more]


def _told_by(write: Access, now: VectorClock) -> bool:
    """Whether the reader may know of the write by having seen it: it is then the flag, not the data."""
    return write.flag or (
        write.release is not None and now.tick_of(write.component) == write.release.tick_of(write.component)
    )


def _first_after(ticks: Sequence[int], tick: int) -> int:
    index = bisect_right(ticks, tick)
    return ticks[index] if index < len(ticks) else NEVER
