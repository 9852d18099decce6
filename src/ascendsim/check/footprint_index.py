"""Finds the footprints that lie near a region, at a cost that does not grow with the number of the others.

Footprints of about one size share a grid of cells of that size. Those with a stride, such as the columns of a matrix,
all have the same bounds, so their grid is also divided by their place within a row.
"""

from __future__ import annotations

from typing import Final

from ascendsim.check.accesses import Access
from ascendsim.machine.regions import Region

_NEAR: Final = 63  # bytes; what lies this close may share a cache line
_MOST_PITCHES: Final = 8
_FEWEST_ROWS: Final = 4


class Entry:
    """The accesses with one footprint. Those of a queue's newer task stand for those of its older ones."""

    __slots__ = ("by_component", "end", "latest", "start", "task_tick")

    def __init__(self, access: Access, task_tick: int) -> None:
        self.start, self.end = access.region.start, access.region.end
        self.task_tick, self.latest = task_tick, access
        self.by_component = {access.component: access}


class _Grid:
    """Entries that span at most 2**span_bits bytes. With a pitch, their pieces have at most 2**width_bits."""

    def __init__(self, span_bits: int, pitch: int, width_bits: int) -> None:
        self._span, self._pitch, self._width = 1 << span_bits, pitch, 1 << width_bits
        self._row_bits, self._column_bits = span_bits + (0 if pitch else 2), max(width_bits, 6)
        self._columns = (pitch >> self._column_bits) + 1
        self._cells: dict[int, list[Entry]] = {}

    def add(self, entry: Entry) -> None:
        number = (entry.start >> self._row_bits) * self._columns
        if self._pitch:
            number += entry.start % self._pitch >> self._column_bits
        cell = self._cells.get(number)
        if cell is None:
            self._cells[number] = [entry]
        else:
            cell.append(entry)

    def near(self, start: int, end: int, region: Region | None) -> list[Entry]:
        first, last = max(start - self._span + 1, 0) >> self._row_bits, end - 1 >> self._row_bits
        pitch = self._pitch
        left, width = start, end - start
        if pitch and region is not None and region.dims and all(stride % pitch == 0 for _, stride in region.dims):
            left, width = region.start - _NEAR, region.width + 2 * _NEAR
        columns = self._columns_near(left, width) if pitch else [0]
        cells: list[list[Entry]] = []
        if columns is None or (last - first + 1) * len(columns) > len(self._cells):
            cells += self._cells.values()
        else:
            for row in range(first, last + 1):
                for column in columns:
                    cell = self._cells.get(row * self._columns + column)
                    if cell is not None:
                        cells.append(cell)
        found = [entry for cell in cells for entry in cell if entry.start < end and start < entry.end]
        if pitch:
            found = [entry for entry in found if (entry.start - left + self._width) % pitch < width + self._width]
        if len(found) > 1:
            found.sort(key=_start)
        return found

    def _columns_near(self, left: int, width: int) -> list[int] | None:
        """None if there are too many to list."""
        low, reach, bits = (left - self._width) % self._pitch, width + self._width, self._column_bits
        if reach + (1 << bits) >= self._pitch or reach >> bits > len(self._cells):
            return None
        columns = list(range(low >> bits, (min(low + reach, self._pitch) - 1 >> bits) + 1))
        if low + reach > self._pitch:
            columns += range((low + reach - self._pitch - 1 >> bits) + 1)
        return columns


class FootprintIndex:
    def __init__(self) -> None:
        self._grids: dict[tuple[int, int, int], _Grid] = {}
        self._pitches: set[int] = set()

    def add(self, entry: Entry) -> None:
        region = entry.latest.region
        pitch = self._pitch_of(region) if region.dims else 0
        shape = (entry.end - entry.start - 1).bit_length(), pitch, (region.width - 1).bit_length() if pitch else 0
        grid = self._grids.get(shape)
        if grid is None:
            grid = self._grids[shape] = _Grid(*shape)
        grid.add(entry)

    def near(self, start: int, end: int, region: Region | None) -> list[Entry]:
        """The entries that have a byte in the range, and perhaps others whose bounds meet it.

        If the range is that of `region`, it may leave out those that share no cache line with the region.
        """
        found: list[Entry] = []
        for grid in self._grids.values():
            found += grid.near(start, end, region)
        if region is not None and len(region.dims) == 1 and region.dims[0][1] > 0:
            return [entry for entry in found if _may_be_near_column(entry.latest.region, region)]
        return found

    def _pitch_of(self, region: Region) -> int:
        """0 unless it is a narrow column. Each pitch makes every search longer, so there are few."""
        pitch = min(stride for _, stride in region.dims)
        if pitch < 2 * region.width or region.size < _FEWEST_ROWS * region.width:
            return 0
        if any(stride % pitch for _, stride in region.dims):
            return 0
        if len(self._pitches) < _MOST_PITCHES:
            self._pitches.add(pitch)
        return pitch if pitch in self._pitches else 0


def _may_be_near_column(other: Region, column: Region) -> bool:
    pitch = column.dims[0][1]
    if other.offsets is not None or any(stride % pitch for _, stride in other.dims):
        return True
    return (other.start - column.start + _NEAR + other.width) % pitch < column.width + 2 * _NEAR + other.width


def _start(entry: Entry) -> int:
    return entry.start
