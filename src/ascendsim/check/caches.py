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
from ascendsim.check.clocks import NEVER, Clock, Knowledge
from ascendsim.check.flags import LINE_SHIFT
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Findings, Kind, Severity
from ascendsim.machine.regions import Region, Space

LINE: Final = 1 << LINE_SHIFT
_CAPACITY: Final = 512  # lines
_CLEAN = "DataCacheCleanAndInvalid"


class Cache:
    """Of one core or AI CPU worker. Ticks are those of its store lane."""

    def __init__(self) -> None:
        self.fills: dict[tuple[Space, int], Knowledge] = {}  # oldest first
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

    def touch(self, clock: Clock, region: Region) -> dict[int, Knowledge]:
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

    def abandon(self, clock: Clock, severity: Severity) -> None:
        """Its agent ends without writing back. Whoever reads those stores later is told."""
        cache = cache_of(clock)
        for store in cache.stores:
            if any(cache.written_back(store, line) == NEVER for line in lines_of(store.region)):
                store.region.space.notes.setdefault(self, {})[store.region.key] = (store, severity)

    def check_abandoned(self, agent: Agent, access: Access, *, is_flag: bool = False) -> None:
        abandoned: dict[object, tuple[Access, Severity]] = access.region.space.notes[self]
        for key, (store, severity) in list(abandoned.items()):
            if not store.region.overlaps(access.region):
                continue
            if access.write:
                del abandoned[key]
            elif store.lane.pipe is None:
                group, now = store.lane.group, agent.clock.now()
                if now.shared.get(group.queue, 0) >= group.task_tick:
                    advice = "call DataStoreBarrier() after it"
                    self._stale(agent, store, access, "may not be visible yet", advice, severity)
                elif not is_flag and now.covers(store.lane, store.tick):  # a poll may end before the kernel does
                    advice = "call DataStoreBarrier() between it and the store that the reader polls for"
                    self._stale(agent, store, access, "may become visible after the flag", advice, Severity.ERROR)
            else:
                advice = f"call {_CLEAN} before the kernel ends, or build without --cce-no-dcache-flush"
                self._stale(agent, store, access, "was dropped with its kernel's cache", advice, severity)

    def check_read(
        self, agent: Agent, read: Access, write: Access, now: Knowledge, fills: dict[int, Knowledge]
    ) -> None:
        """`write` overlaps `read` and is ordered before it, and they are not of one scalar unit."""
        cache = write.lane.group.cache
        lines = _shared_lines(read.region, write.region)
        if (
            cache is not None
            and write.lane is write.lane.group.lanes[-1]
            and (known := now.tick_of(write.lane)) != NEVER
        ):
            last = max(cache.written_back(write, line) for line in lines)
            if last > known:
                publish = _CLEAN if write.lane.pipe is not None else "DataStoreBarrier"
                advice = f"call {publish} after the store, before whatever tells the reader"
                self._stale(agent, write, read, "may still be in the writer's cache", advice, Severity.ERROR)
                return
            if write.lane.pipe is not None and _first_after(cache.fences, last) > known and not _told_by(write, now):
                # The documents ask for the barrier; that hardware fails without it has not been seen.
                advice = "call DataSyncBarrier between the data's store or write-back and the flag's"
                self._stale(agent, write, read, "may still be on its way to memory", advice, Severity.WARNING)
        if fills and any(line in fills and not fills[line].covers(write.lane, write.tick) for line in lines):
            advice = f"call {_CLEAN} on it before the read, and in each turn of a poll"
            self._stale(agent, write, read, "is newer than the line in the reader's cache", advice, Severity.ERROR)

    def check_writes(
        self, agent: Agent, later: Access, earlier: Access, now: Knowledge, fills: dict[int, Knowledge]
    ) -> None:
        """Two writes that are not of one scalar unit, and lie within a line of each other."""
        lines = _shared_lines(later.region, earlier.region)
        cache = earlier.lane.group.cache
        if earlier.cached and earlier.lane.pipe is not None and cache is not None:
            known = now.tick_of(earlier.lane)
            if any(cache.written_back(earlier, line) > known for line in lines):
                self._lost(agent, earlier, later)
                return
        if later.cached and agent.core is not None:
            missed = (not fills.get(line, now).covers(earlier.lane, earlier.tick) for line in lines)
            if any(missed):
                self._lost(agent, later, earlier)

    def _stale(self, agent: Agent, write: Access, read: Access, why: str, advice: str, severity: Severity) -> None:
        causes: list[Hashable] = [(why, write.site.place), (why, read.site.place)]
        if write.lane.pipe is None and (task := write.lane.group.task) is not None:
            causes.append((why, task.site.place))  # one missing DataStoreBarrier leaves all of a kernel's stores behind
        self._findings.report(
            Kind.STALE_READ,
            f"{read.name} may read old bytes of {read.region.space.name}: what {write.name} wrote {why}",
            write.note(read),
            read.note(write),
            severity=severity,
            help=advice,
            agent=agent,
            causes=causes,
        )

    def _lost(self, agent: Agent, cached: Access, other: Access) -> None:
        self._findings.report(
            Kind.LOST_WRITE,
            f"{cached.name} dirties a {LINE}-byte cache line, whose write-back may undo what {other.name} writes to it",
            cached.note(other),
            other.note(cached),
            help=f"give each writer its own {LINE} bytes, write with DataCopyPad, or order them around {_CLEAN}",
            agent=agent,
            causes=[cached.site.place],
        )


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


def _told_by(write: Access, now: Knowledge) -> bool:
    """Whether the reader may know of the write by having seen it: it is then the flag, not the data."""
    return write.flag or (write.release is not None and now.tick_of(write.lane) == write.release.tick_of(write.lane))


def _first_after(ticks: Sequence[int], tick: int) -> int:
    index = bisect_right(ticks, tick)
    return ticks[index] if index < len(ticks) else NEVER
