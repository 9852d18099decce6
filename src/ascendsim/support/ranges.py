"""A set of integers, kept as sorted half-open ranges."""

from __future__ import annotations

from typing import Final

import numpy as np
from mypy_extensions import i64
from numpy.typing import NDArray

# Changing the middle of a long list moves half of it. So the edges are kept in parts, of about this many.
_PART_EDGES: Final = 256


class RangeSet:
    __slots__ = ("_parts",)

    def __init__(self, start: int = 0, end: int = 0) -> None:
        # In each part, even positions open a range and odd ones close it. No part is empty.
        self._parts: list[list[int]] = [[start, end]] if start < end else []

    @property
    def is_empty(self) -> bool:
        return not self._parts

    def edges(self) -> list[int]:
        edges: list[int] = []
        for part in self._parts:
            edges += part
        return edges

    def add(self, start: int, end: int) -> None:
        self._set(start, end, True)

    def remove(self, start: int, end: int) -> None:
        self._set(start, end, False)

    def intersects(self, start: int, end: int) -> bool:
        parts = self._parts
        if not parts or start >= end:
            return False
        number = self._part_at(start)
        part = parts[number]
        index = _count_up_to(part, start)
        if index < len(part):
            return index % 2 == 1 or part[index] < end
        return number + 1 < len(parts) and parts[number + 1][0] < end

    def within(self, start: int, end: int) -> list[tuple[int, int]]:
        edges = self._clipped(start, end)
        return [(edges[index], edges[index + 1]) for index in range(0, len(edges), 2)]

    def mask(self, start: int, end: int) -> NDArray[np.bool_]:
        """Membership of each integer from start to end."""
        lengths = np.diff([start, *self._clipped(start, end), end])
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)

    def assign(self, start: int, mask: NDArray[np.bool_]) -> None:
        """Set the membership of the integers from start on."""
        if not len(mask):
            return
        end = start + len(mask)
        number = self._join_parts(start, end)
        part = self._parts[number]
        low, high = _count_up_to(part, start - 1), _count_up_to(part, end)
        inner: list[int] = (np.flatnonzero(mask[1:] != mask[:-1]) + (start + 1)).tolist()
        part[low:high] = [start] * (_is_odd(low) != bool(mask[0])) + inner + [end] * (_is_odd(high) != bool(mask[-1]))
        self._divide_part(number)

    def edges_from(self, start: int, end: int) -> list[int]:
        """Of the members from start to end, counted from start."""
        return [edge - start for edge in self._clipped(start, end)]

    def replace(self, start: int, end: int, edges: list[int]) -> None:
        """The opposite of `edges_from`."""
        self.remove(start, end)
        for index in range(0, len(edges), 2):
            self.add(start + edges[index], start + edges[index + 1])

    def _set(self, start: int, end: int, is_member: bool) -> None:
        if start >= end:
            return
        number = self._join_parts(start, end)
        part = self._parts[number]
        low, high = _count_up_to(part, start - 1), _count_up_to(part, end)
        opens, closes = _is_odd(low) != is_member, _is_odd(high) != is_member
        if high - low == 1:  # the usual case: one edge moves
            part[low] = start if opens else end
            return
        part[low:high] = [start, end] if opens and closes else [start] if opens else [end] if closes else []
        self._divide_part(number)

    def _part_at(self, position: int) -> i64:
        """The last part that starts no later, or else the first."""
        low: i64 = 0
        high: i64 = len(self._parts) - 1
        while low < high:
            middle = (low + high + 1) >> 1
            if self._parts[middle][0] <= position:
                low = middle
            else:
                high = middle - 1
        return low

    def _join_parts(self, start: int, end: int) -> i64:
        """Makes one part of all that a change from start to end can touch."""
        parts = self._parts
        if not parts:
            parts.append([])
        first = last = self._part_at(start)
        while last + 1 < len(parts) and parts[last + 1][0] <= end:
            last += 1
            parts[first].extend(parts[last])
        if first < last:
            del parts[first + 1 : last + 1]
        return first

    def _divide_part(self, number: i64) -> None:
        part = self._parts[number]
        if not part or len(part) > 2 * _PART_EDGES:
            self._parts[number : number + 1] = [part[at : at + _PART_EDGES] for at in range(0, len(part), _PART_EDGES)]

    def _clipped(self, start: int, end: int) -> list[int]:
        edges: list[int] = []
        number = self._part_at(start)
        while start < end and number < len(self._parts) and self._parts[number][0] < end:
            part = self._parts[number]
            low, high = _count_up_to(part, start), _count_up_to(part, end - 1)
            if _is_odd(low):
                edges.append(start)
            edges += part[low:high]
            if _is_odd(high):
                edges.append(end)
            number += 1
        return edges


def _count_up_to(edges: list[int], position: int) -> i64:
    """As `bisect_right`, which compiled code could only call through Python."""
    low: i64 = 0
    high: i64 = len(edges)
    while low < high:
        middle = (low + high) >> 1
        if edges[middle] <= position:
            low = middle + 1
        else:
            high = middle
    return low


def _is_odd(number: i64) -> bool:
    return number & 1 == 1
