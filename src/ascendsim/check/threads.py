"""Checks among the threads of one SIMT block.

Two accesses by different threads, one a write, race unless one of these came between them:

- a block barrier;
- within a warp, a vote, shuffle or reduction;
- a fence and then a flag by the first one's warp, and a read of a flag by the second thread. A read needs no fence.

Flags are atomics, volatile and polled accesses, and the first store after a fence. They do not race with each other,
and neither does a write that changes nothing. For C++ threads executor/device/thread_races.cpp applies the same rules.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ascendsim.isa.simt.blocks import WARP_SIZE, BlockShape
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.problems.threads import DivergentBarrier, InThread, OverLaunchBound, ThreadRace, ThreadSide
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site

_MARKS_PER_BYTE = 4


class ThreadAccess(NamedTuple):
    thread: int
    site: Site
    write: bool
    atomic: bool


class ThreadReports:
    def __init__(self, core: Core, shape: BlockShape, call_site: Site) -> None:
        self._core, self._shape, self._call_site = core, shape, call_site

    def race(self, earlier: ThreadAccess, later: ThreadAccess, space: Space, offset: int, count: int) -> None:
        finding = self._core.system.findings.report(
            ThreadRace(self._side(earlier), self._side(later), space, offset),
            agent=self._core.pipes[PipeId.V],
            causes=[("threads", access.site.place) for access in (earlier, later)],
        )
        finding.count += count - 1

    def divergence(self, site: Site, first: int, arrived: int, stray: int, stray_site: Site | None) -> None:
        """`arrived` threads wait at `site`; `stray` waits at another barrier, or has ended."""
        if stray_site is not None and stray_site.frames == site.frames:
            return  # the compiler has made two copies of one barrier
        shape = self._shape
        problem = DivergentBarrier(
            shape.name, shape.size, arrived, shape.thread_name(first), site, shape.thread_name(stray), stray_site
        )
        self._core.system.findings.report(problem, agent=self._core.pipes[PipeId.V])

    def over_bound(self, bound: int) -> Fault:
        return Fault(OverLaunchBound(self._shape.size, bound, self._call_site))

    def in_thread(self, fault: Fault, thread: int) -> Fault:
        return Fault(InThread(fault.problem.kind, fault.problem, self.full_name(thread)))

    def _side(self, access: ThreadAccess) -> ThreadSide:
        return ThreadSide(self._shape.thread_name(access.thread), access.site, access.write, access.atomic)

    def full_name(self, thread: int) -> str:
        return f"{self._shape.thread_name(thread)} of {self._shape.name}"


@dataclass(eq=False)
class Use:
    """One kind of access at one site."""

    site: Site
    write: bool
    atomic: bool
    volatile: bool
    after_fence: bool
    polled: bool = False

    @property
    def flag(self) -> bool:
        return self.volatile or self.after_fence or self.polled

    @property
    def synchronises(self) -> bool:
        return self.flag or self.atomic


class _Mark(NamedTuple):
    thread: int
    time: int
    use: Use


@dataclass
class _Race:
    earlier: _Mark
    later: _Mark
    space: Space
    offset: int
    count: int = 0


@dataclass
class _WarpOrder:
    fenced_at: int = 0
    writes_published: int = 0
    reads_published: int = 0


class ThreadRaces:
    """The rules, for Python's threads."""

    def __init__(self, reports: ThreadReports, threads: int) -> None:
        self._reports = reports
        self._time = 1
        self._marks: dict[tuple[Space, int], list[_Mark]] = defaultdict(list)  # by byte, since the last barrier
        self._warps = [_WarpOrder() for _ in range(0, threads, WARP_SIZE)]
        self._knows_warp_up_to = [0] * threads
        self._acquired_at = [0] * threads
        self._last_read: dict[int, tuple[Use, int]] = {}
        self._races: dict[tuple[Use, Use], _Race] = {}

    def barrier(self) -> None:
        self._marks.clear()

    def meet(self, threads: Sequence[int], *, exchanged: bool) -> None:
        self._time += 1
        acquired_at = max(self._acquired_at[thread] for thread in threads)
        for thread in threads:
            self._acquired_at[thread] = acquired_at
            if exchanged:
                self._knows_warp_up_to[thread] = self._time

    def fence(self, thread: int) -> None:
        self._time += 1
        self._warps[thread // WARP_SIZE].fenced_at = self._time

    def access(self, thread: int, use: Use, region: Region, *, changed: bool) -> None:
        if use.synchronises:
            self._synchronise(thread, use, region)
        if not use.write:
            self._last_read[thread] = (use, region.address)
        now, conflicts = _Mark(thread, self._time, use), {}
        for offset in range(region.start, region.end):
            marks = self._marks[region.space, offset]
            conflicts.update({mark: offset for mark in marks if mark not in conflicts and self._conflicts(mark, now)})
            marks[:] = [*[mark for mark in marks if not _stands_for(now, mark)][: _MARKS_PER_BYTE - 1], now]
        for mark, offset in conflicts.items():
            if not use.write and mark.use.after_fence:
                self._time += 1
                self._acquired_at[thread] = self._time
            elif changed or not use.write:
                self._races.setdefault((mark.use, use), _Race(mark, now, region.space, offset)).count += 1

    def judge(self) -> None:
        """Report the races so far. Only now, since a read may have turned out to be a poll."""
        for (earlier, later), race in self._races.items():
            if not _is_excused(earlier, later):
                sides = (
                    ThreadAccess(each.thread, each.use.site, each.use.write, each.use.atomic)
                    for each in (race.earlier, race.later)
                )
                self._reports.race(next(sides), next(sides), race.space, race.offset, race.count)
        self._races.clear()

    def _synchronise(self, thread: int, use: Use, region: Region) -> None:
        self._time += 1
        read, address = self._last_read.get(thread, (use, None))
        if use.atomic and address == region.address:
            read.polled = True  # the first guess of a compare-and-swap loop
        if use.atomic or not use.write:
            self._acquired_at[thread] = self._time
        if use.write:
            warp = self._warps[thread // WARP_SIZE]
            warp.writes_published, warp.reads_published = warp.fenced_at, self._time

    def _conflicts(self, mark: _Mark, now: _Mark) -> bool:
        if mark.thread == now.thread or not (mark.use.write or now.use.write):
            return False
        if mark.thread // WARP_SIZE == now.thread // WARP_SIZE and mark.time < self._knows_warp_up_to[now.thread]:
            return False
        warp = self._warps[mark.thread // WARP_SIZE]
        published = warp.writes_published if mark.use.write else warp.reads_published
        return mark.time >= min(published, self._acquired_at[now.thread])


def _stands_for(now: _Mark, mark: _Mark) -> bool:
    if now.use.write and (not now.use.synchronises or (mark.use.write and mark.use.synchronises)):
        return True
    return mark.thread == now.thread and not mark.use.write


def _is_excused(earlier: Use, later: Use) -> bool:
    if not earlier.write:
        return earlier.synchronises or later.after_fence
    return later.synchronises and (not later.write or earlier.synchronises)
