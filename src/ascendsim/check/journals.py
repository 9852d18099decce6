"""The transfers that plans have made in one allocation, kept in few words until the exact check needs them.

A transfer that was proved innocent goes into its task's journal, and not into the history. Most journals are dropped
unread when everybody is ordered after their task. Before the exact check looks at the history or adds to it, the
journals that could matter are written into it. So that check sees what it would have seen with no journals.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, final

from mypy_extensions import i64

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import Clock, Component, VectorClock
from ascendsim.check.memory_history import Log, Logs, MemoryHistory
from ascendsim.check.shared_ticks import Shared
from ascendsim.machine.plans import Transfer, WriteTransfer
from ascendsim.machine.polls.writes import FLAG_BYTES

_MOST_JOURNALS: Final = 8  # of one kind
_MOST_COMPARED: Final = 256  # for one transfer: the history has the better index
_MOST_BUCKETS: Final = 64  # likewise
_BUCKET_BITS: Final = 2  # a bucket is this many bits longer than the longest transfer in it
# A journal that has gone over its allocation several times is written out, since the history keeps each footprint once.
_MOST_PASSES: Final = 4
_FEW_TRANSFERS: Final = 4096


@final
class Journal:
    """The reads, or the writes, of one task."""

    def __init__(self, queue: Component, task_tick: int) -> None:
        self.queue: Final = queue
        self.task_tick: Final = task_tick
        self.transfers: Final[list[Transfer]] = []
        self.start: i64 = 1 << 61
        self.end: i64 = 0
        self.is_open = True  # until it is written into the history
        self._bytes: i64 = 0
        # The index is built only for a transfer that falls within the bounds.
        self._indexed: i64 = 0
        self._shifts: Final[list[int]] = []
        self._buckets: Final[dict[int, list[Transfer]]] = {}

    def add(self, transfer: Transfer) -> None:
        self.transfers.append(transfer)
        self._bytes += transfer.plan.size
        if transfer.start < self.start:
            self.start = transfer.start
        if transfer.end > self.end:
            self.end = transfer.end

    def is_full(self, allocation_size: i64) -> bool:
        return self._bytes > _MOST_PASSES * allocation_size and len(self.transfers) > _FEW_TRANSFERS

    def matters(self, start: i64, end: i64, shared: Shared) -> bool:
        """Whether it has bytes in that range, and its task is not known to have ended."""
        return self.start < end and start < self.end and shared.tick_of(self.queue) < self.task_tick

    def precedes(self, transfer: Transfer, clock: Clock) -> bool:
        """Whether each of its transfers that shares a byte with `transfer` is sure to come before `clock`."""
        if not self.matters(transfer.start, transfer.end, clock.shared):
            return True
        while self._indexed < len(self.transfers):
            if not self._index(self.transfers[self._indexed]):
                return False
            self._indexed += 1
        for each in self._shifts:
            shift: i64 = each
            bucket: i64 = max(transfer.start - (1 << shift - _BUCKET_BITS), 0) >> shift
            last: i64 = transfer.end - 1 >> shift
            if last - bucket > _MOST_BUCKETS:
                return False
            while bucket <= last:
                others = self._buckets.get(bucket << 6 | shift)
                if others is not None:
                    for other in others:
                        if _may_overlap(other, transfer) and not clock.covers(other.component, other.tick):
                            return False
                bucket += 1
        return True

    def _index(self, transfer: Transfer) -> bool:
        span: int = transfer.end - transfer.start
        shift: i64 = span.bit_length() + _BUCKET_BITS
        key: int = transfer.start >> shift << 6 | shift
        bucket = self._buckets.get(key)
        if bucket is None:
            self._buckets[key] = [transfer]
            if shift not in self._shifts:
                self._shifts.append(shift)
            return True
        for place, other in enumerate(bucket):
            if other.start == transfer.start and other.plan is transfer.plan and other.component is transfer.component:
                bucket[place] = transfer  # whoever comes after this one comes after the other too
                return True
        bucket.append(transfer)
        return len(bucket) <= _MOST_COMPARED


@final
class Journals:
    """An allocation's history, and the journals that are later than it. Those are oldest first."""

    def __init__(self) -> None:
        self.history: Final = MemoryHistory()
        self.reads: list[Journal] = []
        self.writes: list[Journal] = []

    def of_task(self, queue: Component, task_tick: int, *, write: bool) -> Journal:
        journals = self.writes if write else self.reads
        for journal in journals:
            if journal.queue is queue and journal.task_tick == task_tick:
                return journal
        if len(journals) == _MOST_JOURNALS:
            _write_out(journals.pop(0), self.history.writes if write else self.history.reads)
        journals.append(Journal(queue, task_tick))
        return journals[-1]

    def before_read(self, start: int, end: int, shared: Shared) -> None:
        """The exact check is about to judge a read, and to add it to the history."""
        if self.reads:
            self.write_out(write=False)
        if self.writes and _matter(self.writes, start, end, shared):
            self.write_out(write=True)

    def before_write(self, start: int, end: int, shared: Shared) -> None:
        if self.writes:
            self.write_out(write=True)
        if self.reads and _matter(self.reads, start, end, shared):
            self.write_out(write=False)

    def write_out(self, *, write: bool) -> None:
        journals = self.writes if write else self.reads
        for journal in journals:
            _write_out(journal, self.history.writes if write else self.history.reads)
        journals.clear()

    def unsettled(self, shared: Shared) -> Iterator[Access]:
        for write in (False, True):
            if _matter(self.writes if write else self.reads, 0, 1 << 61, shared):
                self.write_out(write=write)
        return self.history.unsettled(shared)

    def forget(self, queue: Component, known_tasks: int) -> bool:
        """Drop what everybody is ordered after. True if nothing of that queue is left."""
        is_empty = self.history.forget(queue, known_tasks)
        for journals in (self.reads, self.writes):
            for journal in journals.copy():
                if journal.queue is queue and journal.task_tick <= known_tasks:
                    journals.remove(journal)
                elif journal.queue is queue:
                    is_empty = False
        return is_empty


def access_of(transfer: Transfer) -> Access:
    """As the exact check would have recorded it. The history and the log of writes get the same object."""
    plan, component = transfer.plan, transfer.component
    if not isinstance(transfer, WriteTransfer):
        return Access(component, transfer.tick, plan.instruction, transfer.region(), False)
    access: Access | None = transfer.access
    if access is None:
        access = transfer.access = Access(component, transfer.tick, plan.instruction, transfer.region(), True)
        access.release = release = VectorClock(access.component.group, transfer.shared)
        release.assign(transfer.ticks)
        release.set_local(access.component.index, transfer.tick)
        if plan.size <= FLAG_BYTES:
            access.logged = [access.region]
    return access


def _matter(journals: list[Journal], start: int, end: int, shared: Shared) -> bool:
    return any(journal.matters(start, end, shared) for journal in journals)


def _write_out(journal: Journal, logs: Logs) -> None:
    journal.is_open = False
    if journal.transfers:
        log = logs.get(journal.queue)
        if log is None:
            log = logs[journal.queue] = Log()
        for transfer in journal.transfers:
            log.add(access_of(transfer), journal.task_tick)


def _may_overlap(one: Transfer, other: Transfer) -> bool:
    if one.start >= other.end or other.start >= one.end:
        return False
    pitch = one.plan.pitch
    if not pitch or pitch != other.plan.pitch:
        return True
    # Tiles of one matrix: if their columns are apart, so are they.
    return not one.plan.width <= (other.start - one.start) % pitch <= pitch - other.plan.width
