"""The latest accesses to one on-chip buffer.

A kernel uses few footprints, over and over. So each gets a cell, which lists once the cells that it overlaps.
The next core that runs the kernel on that buffer gets the same cells, emptied.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, final

from mypy_extensions import i64

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import Component
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.regions import Region

_PAGE_SHIFT: Final = 7
_SMALL: Final = 1024
_MOST_CELLS: Final = 1 << 15
_MOST_CELLS_KEPT: Final = 1 << 12


@final
class Mark:
    """Who made an access, at which tick, by what. A plan has one mark, and gives it a new tick each time."""

    __slots__ = ("component", "instruction", "tick")

    def __init__(self, component: Component, tick: i64, instruction: Instruction) -> None:
        self.component: Final = component
        self.tick: i64 = tick
        self.instruction: Final = instruction

    def access(self, cell: Cell, write: bool) -> Access:
        access, first = Access(self.component, self.tick, self.instruction, cell.region, write), cell.first_write
        if write and first is not None and first.tick != self.tick and first.component is self.component:
            access.first_round = Access(first.component, first.tick, first.instruction, cell.region, True)
        return access


@final
class Cell:
    __slots__ = ("first_read", "first_write", "is_planned", "more_reads", "overlapping", "region", "write")

    def __init__(self, region: Region) -> None:
        self.region: Final = region
        self.overlapping: Final[list[Cell]] = []  # itself first
        self.write: Mark | None = None
        self.first_write: Mark | None = None
        # Each component's latest read since that write. Most cells have one reader.
        self.first_read: Mark | None = None
        self.more_reads: list[Mark] | None = None
        self.is_planned = False  # a plan has copied its list of overlaps

    def reads(self) -> list[Mark]:
        return [] if self.first_read is None else [self.first_read, *(self.more_reads or ())]

    def read(self, mark: Mark) -> None:
        if self.first_read is mark:
            return
        if self.first_read is None or self.first_read.component is mark.component:
            self.first_read = mark
        elif self.more_reads is None:
            self.more_reads = [mark]
        else:
            for index, other in enumerate(self.more_reads):
                if other.component is mark.component:
                    self.more_reads[index] = mark
                    return
            self.more_reads.append(mark)

    def written(self, mark: Mark) -> None:
        if self.write is not mark:
            if self.write is None:
                self.first_write = Mark(mark.component, mark.tick, mark.instruction)
            self.write = mark
        if self.first_read is not None:
            self.first_read = self.more_reads = None

    def empty(self) -> None:
        self.write = self.first_write = self.first_read = self.more_reads = None


@final
class Layouts:
    """Shared by a machine's histories. While `changes` stays the same, so do their cells and lists of overlaps."""

    def __init__(self) -> None:
        self.changes: i64 = 0


@final
class OnChipHistory:
    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        self._cells: dict[Hashable, Cell] = {}  # by Region.key
        self._pages: dict[int, list[Cell]] = {}
        self._large: list[Cell] = []

    def cell_of(self, region: Region) -> Cell:
        cell = self._cells.get(region.key)
        return self._add(region) if cell is None else cell

    def empty(self) -> bool:
        """Forget the accesses. False if the cells are too many to be worth keeping."""
        if len(self._cells) > _MOST_CELLS_KEPT:
            return False
        for cell in self._cells.values():
            cell.empty()
        return True

    def _add(self, region: Region) -> Cell:
        if len(self._cells) >= _MOST_CELLS:
            self._forget_older_half()
        cell = self._cells[region.key] = Cell(region)
        cell.overlapping.append(cell)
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
                self._layouts.changes += other.is_planned
        if end - start > _SMALL:
            self._large.append(cell)
        else:
            for page in range(first, last + 1):
                self._pages.setdefault(page, []).append(cell)
        return cell

    def _forget_older_half(self) -> None:
        self._layouts.changes += 1
        kept = list(self._cells.values())[len(self._cells) // 2 :]
        self._cells, self._pages, self._large = {}, {}, []
        for old in kept:
            cell = self._add(old.region)
            cell.write, cell.first_write = old.write, old.first_write
            cell.first_read, cell.more_reads = old.first_read, old.more_reads
