"""The accesses to one allocation that somebody may still not be ordered after.

They are kept by queue. Whoever knows a queue's newest task to have ended skips that whole log, as is usual, and a log
builds its index only when somebody has to search it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Final

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import Component
from ascendsim.check.footprint_index import Entry, FootprintIndex
from ascendsim.check.shared_ticks import Shared
from ascendsim.machine.regions import Region

_MOST_UNSORTED: Final = 1 << 15


class Log:
    __slots__ = ("_entries", "_index", "_unindexed", "_unsorted", "end", "newest", "start")

    def __init__(self) -> None:
        self.newest = 0
        self.start, self.end = 1 << 62, 0
        self._unsorted: list[Access] = []  # of the newest task
        self._entries: dict[Hashable, Entry] = {}
        self._unindexed: list[Entry] = []
        self._index: FootprintIndex | None = None

    def add(self, access: Access, task_tick: int) -> None:
        if task_tick != self.newest or len(self._unsorted) > _MOST_UNSORTED:
            self._sort_in()
            self.newest = task_tick
        self._unsorted.append(access)
        region = access.region
        if region.start < self.start:
            self.start = region.start
        if region.end > self.end:
            self.end = region.end

    def _sort_in(self) -> None:
        for access in self._unsorted:
            entry = self._entries.get(access.region.key)
            if entry is None:
                entry = self._entries[access.region.key] = Entry(access, self.newest)
                self._unindexed.append(entry)
                continue
            if access.write:
                before = entry.by_component.get(access.component) or entry.latest
                if before.site is access.site and before.component.group.place == access.component.group.place:
                    access.first_round = before.first_round or before
            if entry.task_tick != self.newest:
                entry.task_tick, entry.by_component = self.newest, {}
            entry.by_component[access.component] = entry.latest = access
        self._unsorted.clear()

    def near(self, start: int, end: int, known_tasks: int, region: Region | None) -> list[Access]:
        """As `FootprintIndex.near`, from tasks after the first `known_tasks`."""
        self._sort_in()
        if self._index is None:
            self._index = FootprintIndex()
        for entry in self._unindexed:
            self._index.add(entry)
        self._unindexed.clear()
        found: list[Access] = []
        for entry in self._index.near(start, end, region):
            if entry.task_tick > known_tasks:
                found += entry.by_component.values()
        return found


Logs = dict[Component, Log]  # by queue


class MemoryHistory:
    __slots__ = ("atomics", "reads", "writes")

    def __init__(self) -> None:
        self.reads: Logs = {}
        self.writes: Logs = {}
        self.atomics: Logs = {}

    def forget(self, queue: Component, known_tasks: int) -> bool:
        """Drop what everybody is ordered after. True if nothing of that queue is left."""
        every = (self.reads, self.writes, self.atomics)
        for logs in every:
            if queue in logs and logs[queue].newest <= known_tasks:
                del logs[queue]
        return not any(queue in logs for logs in every)

    def unsettled(self, shared: Shared) -> Iterator[Access]:
        for logs in (self.writes, self.atomics, self.reads):
            yield from candidates(logs, 0, 1 << 62, shared)


def candidates(logs: Logs, start: int, end: int, shared: Shared, region: Region | None = None) -> list[Access]:
    found: list[Access] = []
    for queue, log in logs.items():
        if log.start < end and start < log.end:
            known_tasks = shared.tick_of(queue)
            if known_tasks < log.newest:
                found += log.near(start, end, known_tasks, region)
    return found
