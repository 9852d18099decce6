"""An instruction's work as data: a list of steps, each a function and the arrays that it works on.

Two things in such a list can change without a new preparation. Its arrays in device memory can move together, and its
one number can get another value. `lowering.py` turns a list into native loops. Without that, NumPy runs it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, Protocol, TypeAlias, final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ascendsim.machine.regions import Region, Space

Array: TypeAlias = NDArray[Any]
Formula = Callable[..., object]  # is called with its sources, then the array to fill
Shape = tuple[int, ...]

BYTE: Final = np.dtype(np.uint8)
_SCRATCH_ALIGNMENT: Final = 64
_SCRATCH_BUFFERS: Final = 4  # the shared scratch is this many times as large as its buffer


class NumberType(Protocol):
    code: int
    numpy: np.dtype[Any]

    def to_bits(self, value: Any) -> int: ...


@final
class Placed:
    """An array in device memory. It moves with its instruction."""

    def __init__(self, space: Space, offset: int, shape: Shape, strides: Shape, dtype: np.dtype[Any]) -> None:
        self.space, self.address = space, space.address + offset
        self.shape, self.strides, self.dtype = shape, strides, dtype
        self._length = shape[0] if strides == (1,) and dtype is BYTE else 0

    def array(self, space: Space | None = None, shift: int = 0) -> Array:
        """Its items if it lay `shift` bytes further on, in `space`."""
        space = space or self.space
        offset = self.address + shift - space.address
        if self._length:
            return space.array[offset : offset + self._length]
        return np.ndarray(self.shape, self.dtype, space.array, offset, self.strides)


def array_in(space: Space, offset: int, shape: Shape, strides: Shape, dtype: np.dtype[Any] = BYTE) -> Any:
    """An operand for a step: a view on chip, and a `Placed` in device memory."""
    if space.on_chip:
        return np.ndarray(shape, dtype, space.array, offset, strides)
    return Placed(space, offset, shape, strides, dtype)


def shape_of(region: Region) -> Shape:
    """Of the bytes of a region that is a grid."""
    return (*[count for count, _ in region.dims], region.width)


def bytes_in(region: Region, shape: Shape) -> Any:
    """An operand with the bytes of a grid. `shape` must be its own, unless it is dense."""
    if region.dims:
        return array_in(region.space, region.origin, shape, (*[stride for _, stride in region.dims], 1))
    strides = [1]
    for count in shape[:0:-1]:
        strides.append(strides[-1] * count)
    return array_in(region.space, region.origin, shape, tuple(strides[::-1]))


def copy_items(source: Array, target: Array) -> None:
    """The formula of a copy. It is the one formula whose arrays may have any strides natively."""
    target[...] = source


@final
class Step:
    def __init__(self, formula: Formula, operands: tuple[Any, ...]) -> None:
        self.formula, self.operands = formula, operands
        self.moves = any(isinstance(each, Placed) for each in operands)


@final
class Steps:
    """A `run` of an instruction. It takes its temporary arrays from the scratch of the buffer `near`."""

    def __init__(self, near: Space) -> None:
        self.steps: list[Step] = []
        self.is_movable = True  # it reaches device memory only through `Placed` operands
        self.number_type: NumberType | None = None
        self.number = 0  # the bits that it was prepared with
        self.number_cell: Array | None = None
        self.native: Callable[..., object] | None = None
        self._near, self._scratch_used = near, 0
        self._space: Space | None = None
        self._shift = 0

    def __call__(self) -> None:
        self.run(None, 0, self.number)

    def run(self, space: Space | None, shift: int, number: int) -> None:
        """With its device memory `shift` bytes further on, in `space`, and with these bits for its number."""
        self._space, self._shift = space, shift
        if self.native is not None:
            self.native(shift, number)
            return
        if self.number_cell is not None:
            self.number_cell[0] = number
        for step in self.steps:
            self.run_step(step)

    def run_step(self, step: Step) -> None:
        if step.moves:
            space, shift = self._space, self._shift
            step.formula(*[each.array(space, shift) if isinstance(each, Placed) else each for each in step.operands])
        else:
            step.formula(*step.operands)

    def add(self, formula: Formula, *operands: Any) -> None:
        self.steps.append(Step(formula, operands))

    def copy(self, source: Any, target: Any) -> None:
        self.steps.append(Step(copy_items, (source, target)))

    def scratch(self, count: int, dtype: DTypeLike = BYTE) -> Array:
        """An array that holds its values only while these steps run."""
        near, start = self._near, self._scratch_used
        end = start + count * np.dtype(dtype).itemsize
        if not near.on_chip or end > _SCRATCH_BUFFERS * near.size:
            return np.empty(count, dtype)
        if near.scratch is None:
            near.scratch = np.empty(_SCRATCH_BUFFERS * near.size, np.uint8)
        self._scratch_used = end + -end % _SCRATCH_ALIGNMENT
        return near.scratch[start:end].view(dtype)

    def take_number(self, value: Any, dtype: NumberType) -> Array:
        """An operand for the call's one number. These steps then serve for every other value of it."""
        self.number_type, self.number = dtype, dtype.to_bits(value)
        self.number_cell = cell = np.zeros(1, np.uint64)
        return cell.view(dtype.numpy)[:1].reshape(())

    def load(self, region: Region, dtype: DTypeLike = BYTE) -> Array:
        """The elements of a region, flat and in order, for later steps."""
        if region.dense and region.space.on_chip:
            return region.load(dtype)
        values = self.scratch(region.size)
        if region.offsets is None:
            shape = shape_of(region)
            self.copy(bytes_in(region, shape), values.reshape(shape))
        else:
            self.is_movable = self.is_movable and region.space.on_chip
            self.add(_gather, region, values)
        return values.view(dtype)

    def store(self, values: Array, region: Region) -> None:
        """The opposite of `load`, from a contiguous array."""
        if region.offsets is None:
            shape = shape_of(region)
            self.copy(values.view(np.uint8).reshape(shape), bytes_in(region, shape))
        else:
            self.is_movable = self.is_movable and region.space.on_chip
            self.add(region.store, values)

    def compute(self, formula: Formula, sources: list[Any], region: Region, dtype: np.dtype[Any]) -> None:
        """`formula` of `sources` gives the elements of `region`."""
        if region.dense and region.space.on_chip:
            self.add(formula, *sources, region.load(dtype))
        else:
            results = self.scratch(region.size // dtype.itemsize, dtype)
            self.add(formula, *sources, results)
            self.store(results, region)

    def move(self, source: Region, target: Region) -> None:
        """The source's bytes, in order, to the target's."""
        shape = shape_of(target if source.dense else source)
        if source.offsets is None and target.offsets is None and (target.dense or shape_of(target) == shape):
            self.copy(bytes_in(source, shape), bytes_in(target, shape))
        else:
            self.store(self.load(source), target)


def _gather(region: Region, values: Array) -> None:
    values[...] = region.load()
