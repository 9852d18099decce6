"""The latest accesses to one on-chip buffer.

A kernel uses few footprints, over and over. So each gets a cell, which lists once the cells that it overlaps.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from ascendsim.check.clocks import Lane
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.regions import Region

Mark = tuple[Lane, int, Instruction]  # who, at which tick, by what

_PAGE_SHIFT = 7
_SMALL = 1024
_MOST_CELLS = 1 << 15


class Cell:
    __slots__ = ("overlapping", "reads", "region", "write")

    def __init__(self, region: Region) -> None:
        self.region = region
        self.overlapping = [self]
        self.write: Mark | None = None
        self.reads: dict[Lane, Mark] = {}  # since that write


class OnChipHistory(dict[Hashable, Cell]):
    """By Region.key."""

    def __init__(self) -> None:
        super().__init__()
        self._pages: dict[int, list[Cell]] = defaultdict(list)
        self._large: list[Cell] = []

    def add(self, region: Region) -> Cell:
        if len(self) >= _MOST_CELLS:
            self._forget_older_half()
        cell = self[region.key] = Cell(region)
        start, end = region.start, region.end
        pages = range(start >> _PAGE_SHIFT, (end - 1 >> _PAGE_SHIFT) + 1)
        near = [other for page in pages for other in self._pages.get(page, ())] if self._pages else []
        for other in dict.fromkeys(near + self._large):
            if other.region.start < end and start < other.region.end and region.overlaps(other.region):
                cell.overlapping.append(other)
                other.overlapping.append(cell)
        if end - start > _SMALL:
            self._large.append(cell)
        else:
            for page in pages:
                self._pages[page].append(cell)
        return cell

    def _forget_older_half(self) -> None:
        kept = list(self.values())[len(self) // 2 :]
        self.clear()
        self._pages.clear()
        self._large.clear()
        for old in kept:
            cell = self.add(old.region)
            cell.write, cell.reads = old.write, old.reads
