"""A set of integers, kept as sorted half-open ranges."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import NDArray


class RangeSet:
    __slots__ = ("edges",)

    def __init__(self, start: int = 0, end: int = 0) -> None:
        # Even positions open a range and odd ones close it.
        self.edges: list[int] = [start, end] if start < end else []

    def add(self, start: int, end: int) -> None:
        if start < end:
            low, high = bisect_left(self.edges, start), bisect_right(self.edges, end)
            self.edges[low:high] = [start] * (1 - low % 2) + [end] * (1 - high % 2)

    def remove(self, start: int, end: int) -> None:
        if start < end:
            low, high = bisect_left(self.edges, start), bisect_right(self.edges, end)
            self.edges[low:high] = [start] * (low % 2) + [end] * (high % 2)

    def intersects(self, start: int, end: int) -> bool:
        edges = self.edges
        if not edges or end <= edges[0] or start >= edges[-1]:
            return False
        index = bisect_right(edges, start)
        return start < end and (index % 2 == 1 or (index < len(edges) and edges[index] < end))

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
        low, high = bisect_left(self.edges, start), bisect_right(self.edges, end)
        inner: list[int] = (np.flatnonzero(mask[1:] != mask[:-1]) + (start + 1)).tolist()
        self.edges[low:high] = [start] * (low % 2 != bool(mask[0])) + inner + [end] * (high % 2 != bool(mask[-1]))

    def _clipped(self, start: int, end: int) -> list[int]:
        if start >= end:
            return []
        low, high = bisect_right(self.edges, start), bisect_left(self.edges, end)
        return [start] * (low % 2) + self.edges[low:high] + [end] * (high % 2)
