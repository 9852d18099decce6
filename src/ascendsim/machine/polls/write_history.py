"""The logged writes to one allocation, indexed by their footprints. writes.py fills it and asks it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from ascendsim.machine.instructions import Instruction
from ascendsim.machine.plans import WriteTransfer
from ascendsim.machine.regions import Region, bytes_of, ranges_of
from ascendsim.support.ranges import RangeSet

if TYPE_CHECKING:
    from ascendsim.machine.tasks import Task

EVERYONE: Final = -1  # in place of a reader's serial
_BUCKET_SHIFT: Final = 9
# A loop that is not seen to spin must still get the write in the end. Its race is reported either way.
_MOST_REFUSALS: Final = 1 << 14


class Write:
    def __init__(
        self, task: Task | None, writer: int, instruction: Instruction, region: Region, previous: bytes, number: int
    ) -> None:
        """`writer` is its agent's serial."""
        self.region, self.number = region, number
        self.previous = previous  # empty for a large write, which only ends the history of its bytes
        self.value = b""
        self.site, self.task = instruction.site, task
        self.atomic, self.adds = instruction.atomic, instruction.adds
        # One writer's writes to the same bytes. Each of a host's stands alone, as each is a task of its own.
        self.series: Hashable = (region.key, -number if task is None else writer)
        self.access: Any = None  # for the observer

    def changes(self, wanted: RangeSet) -> bool:
        """Whether it gives one of these bytes a new value."""
        region = self.region
        if self.previous == self.value or not wanted.intersects(region.start, region.end):
            return False
        if not region.dense:
            differs = np.frombuffer(self.previous, np.uint8) != np.frombuffer(self.value, np.uint8)
            return bool((differs & region.pick(wanted.mask(region.start, region.end), region.start)).any())
        base = region.start
        parts = wanted.within(base, region.end)
        return any(
            self.previous[low - base : high - base] != self.value[low - base : high - base] for low, high in parts
        )


class WriteCell:
    """The writes with one footprint."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.series: dict[Hashable, list[Write]] = {}  # the one with the newest write last


class View:
    """What one reader has not seen of a cell."""

    def __init__(self, cell: WriteCell) -> None:
        self.cell = cell
        self.unseen: list[tuple[list[Write], int]] = []  # each series from that index on
        self.newest_seen = 0
        self.overwritten = 0  # the newest seen write that replaced the bytes: older ones no longer matter

    def oldest(self) -> Write:
        if len(self.unseen) == 1:
            return self.unseen[0][0][self.unseen[0][1]]
        return min((writes[first] for writes, first in self.unseen), key=number_of)

    def value(self) -> bytes:
        oldest = self.oldest()
        if oldest.adds is None or self.newest_seen < oldest.number:
            return oldest.previous
        # Atomic additions commute, so the reader may see a later one, such as its own, and not an earlier one.
        value = bytes_of(self.cell.region)
        for write in sorted((each for writes, first in self.unseen for each in writes[first:]), key=number_of)[::-1]:
            if write.adds is None:
                value = write.previous
            else:
                now, after, before = (np.frombuffer(each, write.adds) for each in (value, write.value, write.previous))
                value = (now - (after - before)).tobytes()
        return value


class WriteHistory:
    """The logged writes to one allocation."""

    def __init__(self) -> None:
        self.writes: list[Write] = []
        self.transfers: list[WriteTransfer] = []  # later writes, which only the bounds know of yet
        self.newest: dict[object, Write] = {}  # by queue
        self.start, self.end = 1 << 62, 0
        self.shown: dict[tuple[Hashable, int], int] = {}  # by series and reader: seen with no order, up to this number
        self.refusals: dict[tuple[int, str], int] = {}  # by write and core
        self._indexed = 0
        self._cells: dict[Hashable, WriteCell] = {}
        self._found: dict[Hashable, list[WriteCell]] = {}  # by footprint, since the set of cells last changed
        self._buckets: dict[int, list[WriteCell]] = {}

    def add(self, write: Write) -> None:
        self.writes.append(write)
        if write.previous:
            self.newest[None if write.task is None else write.task.queue] = write
            self.start, self.end = min(self.start, write.region.start), max(self.end, write.region.end)

    def add_transfer(self, transfer: WriteTransfer) -> None:
        self.transfers.append(transfer)
        if transfer.kept is not None:
            self.start, self.end = min(self.start, transfer.start), max(self.end, transfer.end)

    def refuse(self, write: Write, reader: str) -> None:
        count = self.refusals[write.number, reader] = self.refusals.get((write.number, reader), 0) + 1
        if count == _MOST_REFUSALS:
            self.shown[write.series, EVERYONE] = write.number

    def cells(self, region: Region) -> list[WriteCell]:
        while self._indexed < len(self.writes):
            self._index(self.writes[self._indexed])
            self._indexed += 1
        found = self._found.get(region.key)
        if found is None:
            found = self._found[region.key] = self._overlapping(region)
        return found

    def _overlapping(self, region: Region) -> list[WriteCell]:
        first, last = region.start >> _BUCKET_SHIFT, region.end - 1 >> _BUCKET_SHIFT
        if first == last:
            near = self._buckets.get(first, [])
        elif last - first >= len(self._buckets):
            near = list(self._cells.values())
        else:
            near = list({cell: None for bucket in range(first, last + 1) for cell in self._buckets.get(bucket, [])})
        return [cell for cell in near if cell.region.overlaps(region)]

    def _index(self, write: Write) -> None:
        region = write.region
        if not write.previous:
            for covered in self._overlapping(region):
                self._found.clear()
                del self._cells[covered.region.key]
                for bucket in _buckets_of(covered.region):
                    self._buckets[bucket].remove(covered)
            return
        cell = self._cells.get(region.key)
        if cell is None:
            cell = self._cells[region.key] = WriteCell(region)
            self._found.clear()
            for bucket in _buckets_of(region):
                self._buckets.setdefault(bucket, []).append(cell)
        series = cell.series[write.series] = cell.series.pop(write.series, [])
        series.append(write)


def _buckets_of(region: Region) -> set[int]:
    return {
        bucket
        for start, end in ranges_of(region)
        for bucket in range(start >> _BUCKET_SHIFT, (end - 1 >> _BUCKET_SHIFT) + 1)
    }


def number_of(write: Write) -> int:
    return write.number
