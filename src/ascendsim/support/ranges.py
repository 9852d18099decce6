"""A set of integers, kept as sorted half-open ranges."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import Final

import numpy as np
from numpy.typing import NDArray

# Changing the middle of a long list moves half of it. So a set with more edges than this collects its removals.
_MANY_EDGES: Final = 4096
_EDGES_PER_REMOVED_EDGE: Final = 8


class RangeSet:
    __slots__ = ("_removed", "edges")

    def __init__(self, start: int = 0, end: int = 0) -> None:
        # Even positions open a range and odd ones close it. They may still hold what is in `_removed`.
        self.edges: list[int] = [start, end] if start < end else []
        self._removed: list[int] | None = None

    def add(self, start: int, end: int) -> None:
        if start < end:
            _add(self.edges, start, end)
            if self._removed is not None:
                _remove(self._removed, start, end)

    def remove(self, start: int, end: int) -> None:
        if start >= end:
            return
        edges = self.edges
        if len(edges) <= _MANY_EDGES or bisect_right(edges, end) - bisect_left(edges, start) > _MANY_EDGES:
            _remove(edges, start, end)
            return
        if self._removed is None:
            self._removed = []
        _add(self._removed, start, end)
        if len(self._removed) * _EDGES_PER_REMOVED_EDGE > len(edges):
            self.exact_edges()

    def exact_edges(self) -> list[int]:
        if self._removed is not None:
            self.edges[:] = _difference(self.edges, self._removed)
            self._removed = None
        return self.edges

    def intersects(self, start: int, end: int) -> bool:
        if not _intersects(self.edges, start, end):
            return False
        edges, removed = self.edges, self._removed
        if removed is None:
            return True
        while start < end:
            index = bisect_right(edges, start)
            if index % 2 == 0:
                if index == len(edges):
                    return False
                start = edges[index]
            index = bisect_right(removed, start)
            if index % 2 == 0:
                return start < end
            start = removed[index]
        return False

    def within(self, start: int, end: int) -> list[tuple[int, int]]:
        edges = self._clipped(start, end)
        return list(zip(edges[::2], edges[1::2], strict=True))

    def mask(self, start: int, end: int) -> NDArray[np.bool_]:
        """Membership of each integer from start to end."""
        lengths = np.diff([start, *self._clipped(start, end), end])
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)

    def assign(self, start: int, mask: NDArray[np.bool_]) -> None:
        """Set the membership of the integers from start on."""
        if not len(mask):
            return
        end = start + len(mask)
        if self._removed is not None:
            _remove(self._removed, start, end)
        low, high = bisect_left(self.edges, start), bisect_right(self.edges, end)
        inner: list[int] = (np.flatnonzero(mask[1:] != mask[:-1]) + (start + 1)).tolist()
        self.edges[low:high] = [start] * (low % 2 != bool(mask[0])) + inner + [end] * (high % 2 != bool(mask[-1]))

    def edges_from(self, start: int, end: int) -> list[int]:
        """Of the members from start to end, counted from start."""
        return [edge - start for edge in self._clipped(start, end)]

    def replace(self, start: int, end: int, edges: list[int]) -> None:
        """The opposite of `edges_from`."""
        self.remove(start, end)
        for index in range(0, len(edges), 2):
            self.add(start + edges[index], start + edges[index + 1])

    def _clipped(self, start: int, end: int) -> list[int]:
        edges = _clip(self.edges, start, end)
        return edges if self._removed is None else _difference(edges, _clip(self._removed, start, end))


def _add(edges: list[int], start: int, end: int) -> None:
    low, high = bisect_left(edges, start), bisect_right(edges, end)
    edges[low:high] = [start] * (1 - low % 2) + [end] * (1 - high % 2)


def _remove(edges: list[int], start: int, end: int) -> None:
    low, high = bisect_left(edges, start), bisect_right(edges, end)
    edges[low:high] = [start] * (low % 2) + [end] * (high % 2)


def _intersects(edges: list[int], start: int, end: int) -> bool:
    if not edges or end <= edges[0] or start >= edges[-1]:
        return False
    index = bisect_right(edges, start)
    return start < end and (index % 2 == 1 or (index < len(edges) and edges[index] < end))


def _clip(edges: list[int], start: int, end: int) -> list[int]:
    if start >= end:
        return []
    low, high = bisect_right(edges, start), bisect_left(edges, end)
    return [start] * (low % 2) + edges[low:high] + [end] * (high % 2)


def _difference(edges: list[int], removed: list[int]) -> list[int]:
    left: list[int] = []
    taken = 0  # how many of the edges are dealt with
    for index in range(0, len(removed), 2):
        start, end = removed[index], removed[index + 1]
        low = bisect_left(edges, start, taken)
        left += edges[taken:low]
        if low % 2:
            left.append(start)
        taken = bisect_right(edges, end, low)
        if taken % 2:
            left.append(end)
    return left + edges[taken:]
