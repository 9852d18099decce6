"""Flags in memory, which are synchronisation with no annotation.

Small writes keep what they overwrote. An unordered small read gets the oldest value that it may see, so a poll always
spins. Each spin moves on one write and learns what its writer knew; a read that was merely early learns nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import Clock, Group, Knowledge, Lane
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Findings, Kind, Note
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site
from ascendsim.support.ranges import RangeSet

LINE_SHIFT: Final = 6
_BUCKET_SHIFT: Final = 9
_MOST_PER_BUCKET, _MOST_BUCKETS = 512, 4096


class _Version:
    __slots__ = ("access", "atomic", "number", "previous")

    def __init__(self, access: Access, previous: NDArray[np.uint8], number: int, atomic: bool) -> None:
        self.access, self.previous, self.number, self.atomic = access, previous, number, atomic


class _Missable(NamedTuple):
    agent: Agent
    poll: int
    site: Site
    raised: Access
    lowered: Access


class _Versions:
    """The recent small writes to one allocation."""

    def __init__(self) -> None:
        self.buckets: dict[int, list[_Version]] = {}
        self.newest: dict[Lane, int] = {}  # task, by queue

    def overlapping(self, region: Region) -> Iterator[_Version]:
        """Newest first."""
        buckets = [self.buckets[bucket] for bucket in self.buckets_of(region)]
        if len(buckets) > 1:
            buckets = [sorted({version for bucket in buckets for version in bucket}, key=lambda each: each.number)]
        for version in reversed(buckets[0]) if buckets else ():
            written = version.access.region
            if written.start < region.end and region.start < written.end and written.overlaps(region):
                yield version

    def buckets_of(self, region: Region) -> list[int]:
        span = _span(region)
        if len(span) > len(self.buckets):
            return [bucket for bucket in self.buckets if bucket in span]
        return [bucket for bucket in span if bucket in self.buckets]


class Flags:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._numbers = count()
        self._polled_key = object()
        self._polling_sites: set[tuple[Site, int]] = set()  # with the size read: one helper may also read data
        self._missable: dict[Group, _Missable] = {}
        self._in_cache: dict[Group, dict[tuple[Space, int], list[Access]]] = {}  # by line; not yet visible to a poll

    def keep(self, access: Access, previous: NDArray[np.uint8], queue: Lane, task_tick: int, *, atomic: bool) -> None:
        region = access.region
        versions = region.space.notes.get(self)
        if versions is None:
            versions = region.space.notes[self] = _Versions()
        versions.newest[queue] = task_tick
        version, buckets = _Version(access, previous, next(self._numbers), atomic), versions.buckets
        for bucket in _span(region) if region.dense else set((region.piece_starts() >> _BUCKET_SHIFT).tolist()):
            kept = buckets.setdefault(bucket, [])
            kept.append(version)
            if len(kept) > _MOST_PER_BUCKET:
                del kept[0]
        if len(buckets) > 2 * _MOST_BUCKETS:
            versions.buckets = dict(list(buckets.items())[_MOST_BUCKETS:])
        if access.release is None:
            lines = self._in_cache.setdefault(access.lane.group, {})
            lines.setdefault((region.space, region.start >> LINE_SHIFT), []).append(access)

    def overwrite(self, region: Region) -> None:
        """A write that keeps no version makes those under it useless."""
        versions: _Versions | None = region.space.notes.get(self)
        for bucket in versions.buckets_of(region) if versions else ():
            assert versions is not None
            kept = [version for version in versions.buckets[bucket] if not version.access.region.overlaps(region)]
            if kept:
                versions.buckets[bucket] = kept
            else:
                del versions.buckets[bucket]

    def forget(self, space: Space, queue: Lane, known_tasks: int) -> None:
        versions: _Versions | None = space.notes.get(self)
        if versions is not None and versions.newest.get(queue, 0) <= known_tasks:
            versions.newest.pop(queue, None)
            if not versions.newest:
                del space.notes[self]

    def written_back(self, group: Group, region: Region | None, release: Callable[[], Knowledge]) -> None:
        lines = self._in_cache.get(group)
        if not lines:
            return
        if region is None:
            accesses = [access for accesses in self._in_cache.pop(group).values() for access in accesses]
        else:
            accesses = lines.pop((region.space, region.start >> LINE_SHIFT), [])
        knowledge = release()
        for access in accesses:
            access.release = knowledge

    def hold_back(self, clock: Clock, region: Region) -> Callable[[], None] | None:
        hidden = list(self._hidden(clock, region))
        if not hidden:
            return None
        regions = [version.access.region for version in hidden]
        latest = [each.load().copy() for each in regions]
        for version in hidden:  # newest first
            version.access.region.store(version.previous)

        def restore() -> None:
            for each, values in zip(regions, latest, strict=True):
                each.store(values)

        return restore

    def holds_back(self, clock: Clock, write: Access) -> bool:
        return any(version.access is write for version in self._hidden(clock, write.region))

    def spin(self, agent: Agent, regions: Sequence[Region], sites: Sequence[Site], poll: int | None) -> bool:
        clock: Clock = agent.clock
        self._polling_sites.update((site, region.size) for site, region in zip(sites, regions, strict=True))
        self.judge_missable(clock.group, unless_poll=poll)
        oldest: list[_Version] = []
        for region in regions:
            self.mark(region)
            oldest += [version for version in self._hidden(clock, region) if version.access.release is not None]
        if not oldest:
            return False
        first, *later = sorted(oldest, key=lambda version: version.number)
        assert first.access.release is not None
        clock.learn(first.access.release)
        if poll is not None and len(regions) == 1 and later and _undoes(later[-1], first):
            self._missable[clock.group] = _Missable(agent, poll, sites[0], first.access, later[-1].access)
        return True

    def judge_missable(self, group: Group, *, unless_poll: int | None = None) -> None:
        """A poll ended on a value that its writer had already taken back. One that goes on did not want it."""
        missable = self._missable.pop(group, None)
        if missable is not None and missable.poll != unless_poll:
            self._findings.report(
                Kind.RACE,
                "a flag is taken back before its reader is known to have seen it, so a slow poll would miss it",
                Note(missable.site, "polls it"),
                Note(missable.raised.site, "raises it"),
                Note(missable.lowered.site, "puts its old value back"),
                help="give each round a value of its own, or wait for the reader's answer before reusing the flag",
                agent=missable.agent,
            )

    def acquire_atomics(self, clock: Clock, region: Region) -> None:
        """An atomic that returns the old value has seen every earlier one, as a ticket or a lock needs."""
        versions: _Versions | None = region.space.notes.get(self)
        for bucket in versions.buckets_of(region) if versions else ():
            assert versions is not None
            for version in reversed(versions.buckets[bucket]):
                access = version.access
                if access.region.overlaps(region) and access.release is not None:
                    if clock.now().covers(access.lane, access.tick) or access.lane.group is clock.group:
                        break
                    if version.atomic or self.is_flag(access):
                        clock.learn(access.release)

    def mark(self, region: Region) -> None:
        polled: RangeSet = region.space.notes.setdefault(self._polled_key, RangeSet())
        for start in [region.start] if region.dense else region.piece_starts().tolist():
            polled.add(start, start + region.width)

    def is_flag(self, access: Access, *, by_line: bool = False) -> bool:
        """`by_line` also recognises a polling site in another copy of the code, at the cost of finding its line."""
        if access.flag or (not access.write and (access.site, access.region.size) in self._polling_sites):
            return True
        polled: RangeSet | None = access.region.space.notes.get(self._polled_key)
        if polled is not None and polled.intersects(access.region.start, access.region.end):
            # A payload that only runs over a flag is still a payload.
            inside = sum(end - start for start, end in polled.within(access.region.start, access.region.end))
            if access.region.size <= 1 << _BUCKET_SHIFT or inside >= access.region.size:
                return True
        alike = (site for site, size in self._polling_sites if size == access.region.size)
        return by_line and not access.write and any(site.place == access.site.place for site in alike)

    def last_writers(self, regions: Sequence[Region]) -> list[Note]:
        notes = []
        for region in regions:
            versions: _Versions | None = region.space.notes.get(self)
            for version in islice(versions.overlapping(region), 1) if versions else ():
                unseen = version.access.release is None
                text = "wrote it, but never wrote its cache line back" if unseen else "wrote it last"
                notes.append(Note(version.access.site, text))
        return notes

    def _hidden(self, clock: Clock, region: Region) -> Iterator[_Version]:
        """Newest first, down to a write that the reader must see."""
        versions: _Versions | None = region.space.notes.get(self)
        if versions is None or all(clock.shared.get(queue, 0) >= tick for queue, tick in versions.newest.items()):
            return
        now = clock.now()
        visible: list[Region] = []
        for version in versions.overlapping(region):
            access = version.access
            if access.lane.group is clock.group or now.covers(access.lane, access.tick):
                if access.region.dense and access.region.start <= region.start and region.end <= access.region.end:
                    return
                visible.append(access.region)
            elif not any(access.region.overlaps(other) for other in visible):
                yield version


def _undoes(latest: _Version, first: _Version) -> bool:
    """Whether memory is back at what it held before `first`. A lock, taken by atomics, does that by design."""
    region = first.access.region
    if first.atomic or latest.atomic or latest.access.region.key != region.key:
        return False
    return np.array_equal(region.load(), first.previous) and not np.array_equal(latest.previous, first.previous)


def _span(region: Region) -> range:
    return range(region.start >> _BUCKET_SHIFT, (region.end - 1 >> _BUCKET_SHIFT) + 1)
