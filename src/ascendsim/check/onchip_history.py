"""The latest accesses to one on-chip buffer.

A kernel uses few footprints, over and over. So each gets a cell, which lists once the cells that it overlaps.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import Component
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.regions import Region

_PAGE_SHIFT: Final = 7
_SMALL: Final = 1024
_MOST_CELLS: Final = 1 << 15


class Mark:
    """Who made an access, at which tick, by what."""

    __slots__ = ("component", "instruction", "tick")

    def __init__(self, component: Component, tick: int, instruction: Instruction) -> None:
        self.component, self.tick, self.instruction = component, tick, instruction

    def access(self, cell: Cell, write: bool) -> Access:
        access, first = Access(self.component, self.tick, self.instruction, cell.region, write), cell.first_write
        if write and first is not None and first is not self and first.component is self.component:
            access.first_round = Access(first.component, first.tick, first.instruction, cell.region, True)
        return access


class Cell:
    __slots__ = ("first_write", "overlapping", "reads", "region", "write")

    def __init__(self, region: Region) -> None:
        self.region = region
        self.overlapping = [self]
        self.write: Mark | None = None
        self.first_write: Mark | None = None
        self.reads: list[Mark] = []  # each component's latest since that write

    def read(self, mark: Mark) -> None:
        for index, other in enumerate(self.reads):
            if other.component is mark.component:
                self.reads[index] = mark
                return
        self.reads.append(mark)

    def written(self, mark: Mark) -> None:
        if self.write is None:
            self.first_write = mark
        self.write = mark
        if self.reads:
            self.reads = []


class OnChipHistory:
    def __init__(self) -> None:
        self._cells: dict[Hashable, Cell] = {}  # by Region.key
        self._pages: dict[int, list[Cell]] = {}
        self._large: list[Cell] = []

    def cell_of(self, region: Region) -> Cell:
        cell = self._cells.get(region.key)
        return self._add(region) if cell is None else cell

    def _add(self, region: Region) -> Cell:
        if len(self._cells) >= _MOST_CELLS:
            self._forget_older_half()
        cell = self._cells[region.key] = Cell(region)
        start, end = region.start, region.end
        first, last = start >> _PAGE_SHIFT, end - 1 >> _PAGE_SHIFT
        if last - first < len(self._pages):
            pages = [self._pages[page] for page in range(first, last + 1) if page in self._pages]
        else:
            pages = [self._pages[page] for page in sorted(self._pages) if first <= page <= last]
        for other in dict.fromkeys([other for page in pages for other in page] + self._large):
            if other.region.start < end and start < other.region.end and region.overlaps(other.region):
                cell.overlapping.append(other)
                other.overlapping.append(cell)
        if end - start > _SMALL:
            self._large.append(cell)
        else:
            for page in range(first, last + 1):
                self._pages.setdefault(page, []).append(cell)
        return cell

    def _forget_older_half(self) -> None:
        kept = list(self._cells.values())[len(self._cells) // 2 :]
        self._cells, self._pages, self._large = {}, {}, []
        for old in kept:
            cell = self._add(old.region)
            cell.write, cell.first_write, cell.reads = old.write, old.first_write, old.reads
