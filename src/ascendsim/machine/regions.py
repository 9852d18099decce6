"""Spaces, which hold bytes, and regions, which are the bytes of a space that one access touches."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Final

import numpy as np
from mypy_extensions import mypyc_attr
from numpy.typing import DTypeLike, NDArray

from ascendsim.support.mapping import array_at

POISON: Final = 0xFF  # fresh memory: a NaN in every float type that has one


@mypyc_attr(allow_interpreted_subclasses=True)
class Space:
    """An allocation of device memory, or one core's on-chip buffer."""

    __slots__ = (
        "address",
        "array",
        "bytes",
        "has_flags",
        "name",
        "notes",
        "on_chip",
        "ready",
        "scratch",
        "size",
        "watcher",
    )

    def __init__(self, name: str, address: int, size: int, capacity: int, *, on_chip: bool) -> None:
        self.name = name
        self.address = address
        self.size = size
        self.on_chip = on_chip
        self.array = array_at(address, capacity)
        self.bytes = self.array.data  # the same, and quicker to slice
        self.ready = True  # if not, `prepare` must come before each access
        self.notes: dict[object, Any] = {}  # for observers, each under a key of its own
        self.has_flags = False  # a poll has waited for some of its bytes
        self.scratch: NDArray[np.uint8] | None = None  # for the temporary arrays of instructions
        self.watcher: Callable[[Any, Any], None] | None = None

    def hold(self, array: NDArray[np.uint8]) -> None:
        """Have these bytes from now on."""
        self.array, self.bytes = array, array.data

    def watch(self, watcher: Callable[[Any, Any], None]) -> None:
        """Make these a device's registers: `watcher(agent, instruction)` is called after each write to them."""
        self.watcher, self.ready = watcher, False

    def prepare(self, start: int, end: int, *, overwritten: bool = False) -> None:
        pass


class Region:
    """Pieces of `width` bytes, in order: one piece, a strided grid of them, or pieces at listed offsets.

    Offsets count from the start of the space; `start` and `end` bound all the pieces. Making a region checks nothing.
    """

    __slots__ = ("_sorted", "alignment", "dims", "end", "key", "offsets", "origin", "space", "start", "width")

    def __init__(self, space: Space, start: int, size: int) -> None:
        self.space = space
        self.start = self.origin = start
        self.end = start + size
        self.width = size
        self.dims: tuple[tuple[int, int], ...] = ()
        self.offsets: NDArray[np.int64] | None = None
        self.key: Hashable = (start, size)  # equal for regions of a space that have the same pieces
        self.alignment = 0  # that was asked of its tensor's address, if that is in device memory
        self._sorted: NDArray[np.int64] | None = None

    @classmethod
    def strided(cls, space: Space, origin: int, width: int, *dims: tuple[int, int]) -> Region:
        """`dims` are (count, stride in bytes), outermost first. Whatever is contiguous is merged."""
        kept: list[tuple[int, int]] = []
        for count, stride in reversed(dims):
            if count <= 0 or width == 0:
                return cls(space, origin, 0)
            if count == 1:
                continue
            if not kept and stride == width:
                width *= count
            elif kept and stride == kept[0][0] * kept[0][1]:
                kept[0] = (count * kept[0][0], kept[0][1])
            else:
                kept.insert(0, (count, stride))
        region = cls(space, origin, width)
        if kept:
            region.dims = tuple(kept)
            region.key = (origin, width, region.dims)
            region.start += sum((count - 1) * stride for count, stride in kept if stride < 0)
            region.end += sum((count - 1) * stride for count, stride in kept if stride > 0)
        return region

    @classmethod
    def scattered(cls, space: Space, offsets: NDArray[np.integer[Any]], width: int) -> Region:
        flat = np.ascontiguousarray(offsets, np.int64).reshape(-1)
        if len(flat) == 0:
            return cls(space, 0, 0)
        region = cls(space, int(flat[0]), width)
        if len(flat) > 1:
            region.offsets = flat
            region.key = (width, len(flat), hash(flat.tobytes()))
            region.start, region.end = int(flat.min()), int(flat.max()) + width
        return region

    def moved(self, space: Space, distance: int) -> Region:
        """The same grid, that far on, in `space`."""
        region = Region(space, self.origin + distance, self.width)
        if self.dims:
            region.dims, region.key = self.dims, (region.origin, self.width, self.dims)
            region.start, region.end = self.start + distance, self.end + distance
        return region

    @property
    def dense(self) -> bool:
        return not self.dims and self.offsets is None

    @property
    def size(self) -> int:
        """Bytes in all the pieces."""
        if self.offsets is not None:
            return self.width * len(self.offsets)
        size = self.width
        for count, _ in self.dims:
            size *= count
        return size

    @property
    def address(self) -> int:
        return self.space.address + self.origin

    def load(self, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """The elements, flat and in order. A live, writable view if the region is dense, else a copy."""
        if not self.dims and self.offsets is None:
            return self.space.array[self.start : self.end].view(dtype)
        return self.pick(self.space.array).view(dtype)

    def store(self, values: NDArray[Any]) -> None:
        """Write the bytes of `values`, which must be exactly as many as the region's."""
        self.put(self.space.array, np.ascontiguousarray(values).reshape(-1).view(np.uint8))

    def pick(self, array: NDArray[Any], base: int = 0) -> NDArray[Any]:
        """This region's items of `array`, which has one item for each byte of the space from `base` on."""
        if self.offsets is not None:
            return self._windows(array)[self.offsets - base].reshape(-1)
        return np.ascontiguousarray(self._grid(array, base)).reshape(-1)

    def put(self, array: NDArray[Any], values: NDArray[Any], base: int = 0) -> None:
        """The opposite of `pick`."""
        if self.offsets is not None:
            self._windows(array)[self.offsets - base] = values.reshape(-1, self.width)
        else:
            grid = self._grid(array, base)
            grid[...] = values.reshape(grid.shape)

    def piece_starts(self) -> NDArray[np.int64]:
        if self.offsets is not None:
            return self.offsets
        starts = np.array([self.origin], np.int64)
        for count, stride in self.dims:
            starts = np.add.outer(starts, np.arange(count) * stride).reshape(-1)
        return starts

    def overlaps(self, other: Region) -> bool:
        """Whether two regions of one space share a byte."""
        if self.start >= other.end or other.start >= self.end or not self.width or not other.width:
            return False
        if self.key == other.key or (self.dense and other.dense):
            return True
        if len(self.dims) == 1 == len(other.dims) and self.dims[0][1] == other.dims[0][1] > 0:
            # Tiles of one matrix: if their columns are apart, so are they.
            pitch = self.dims[0][1]
            if self.width <= (other.start - self.start) % pitch <= pitch - other.width:
                return False
        mine, theirs = self._sorted_starts(), other._sorted_starts()
        first_after = np.searchsorted(mine, theirs - self.width, "right")
        return bool((first_after < np.searchsorted(mine, theirs + other.width, "left")).any())

    def covered(self, start: int, end: int) -> NDArray[np.bool_]:
        """For each byte from start to end, whether it is in the region."""
        low, high = min(start, self.start), max(end, self.end)
        mask = np.zeros(high - low, np.bool_)
        self.put(mask, np.ones(self.size, np.bool_), low)
        return mask[start - low : end - low]

    def _sorted_starts(self) -> NDArray[np.int64]:
        if self._sorted is None:
            self._sorted = np.sort(self.piece_starts())
        return self._sorted

    def _grid(self, array: NDArray[Any], base: int) -> NDArray[Any]:
        if not self.dims:
            return array[self.start - base : self.end - base]
        counts, strides = zip(*self.dims, strict=True)
        return np.ndarray((*counts, self.width), array.dtype, array, self.origin - base, (*strides, 1))

    def _windows(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.ndarray((len(array) - self.width + 1, self.width), array.dtype, array, 0, (1, 1))


def any_overlap(some: Sequence[Region], others: Sequence[Region]) -> bool:
    return any(one.space is other.space and one.overlaps(other) for one in some for other in others)


def bytes_of(region: Region) -> bytes:
    return region.space.bytes[region.start : region.end].tobytes() if region.dense else region.load().tobytes()


def ranges_of(region: Region) -> list[tuple[int, int]]:
    if region.dense:
        return [(region.start, region.end)]
    return [(start, start + region.width) for start in region.piece_starts().tolist()]
