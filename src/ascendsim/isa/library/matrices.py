"""The operands of library calls as matrices, and the instruction that computes some from others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascendsim.isa.basic.vector.masks import BLOCK_BYTES
from ascendsim.isa.dtypes import DataType, bfloat16, float16
from ascendsim.isa.numbers.halves import Array, widen
from ascendsim.isa.spreading import undefined_elements
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import ByteMask, Instruction, PipeId
from ascendsim.machine.regions import Region

FRACTAL = 16


class Matrix(NamedTuple):
    region: Region
    dtype: DataType
    rows: int
    columns: int
    repeats: bool = False  # a row holds one value, over and over
    nz: bool = False  # the region is strips of 16 columns, which may be more than `columns`

    def in_rows(self, elements: Array) -> Array:
        if self.nz:
            return from_nz(elements.reshape(-1, self.rows, FRACTAL))[:, : self.columns]
        return elements.reshape(self.rows, self.columns)

    def in_memory(self, rows: Array) -> Array:
        return to_nz(rows) if self.nz else rows

    def load(self) -> Array:
        values = self.region.load(self.dtype.numpy)
        if self.dtype in (float16, bfloat16):
            values = widen(values) if self.dtype is float16 else values.astype(np.float32)
        return self.in_rows(values)

    def store(self, values: Array) -> None:
        """A narrower result is padded with zeros."""
        whole = np.zeros((self.rows, self.columns), self.dtype.numpy)
        values = np.reshape(values, (self.rows, -1))
        whole[:, : self.columns if self.repeats else values.shape[1]] = values
        self.region.store(self.in_memory(whole))


def padded(values: Array, axis: int, unit: int = FRACTAL) -> Array:
    """With zeros, up to a multiple of `unit` along the axis."""
    widths = [(0, 0)] * values.ndim
    widths[axis] = 0, -values.shape[axis] % unit
    return np.pad(values, widths)


def to_nz(matrices: Array) -> Array:
    """[..., rows, columns] as [..., strips, rows, 16]."""
    return np.ascontiguousarray(padded(matrices, -1).reshape(*matrices.shape[:-1], -1, FRACTAL).swapaxes(-3, -2))


def from_nz(strips: Array) -> Array:
    return strips.swapaxes(-3, -2).reshape(*strips.shape[:-3], strips.shape[-2], -1)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise InvalidArgument(problem)


def reading(core: Core, tensor: LocalTensor, rows: int, columns: int, pitch: int | None = None) -> Matrix:
    """The first `columns` of rows that are `pitch` elements apart."""
    require(pitch is None or columns <= pitch, f"{columns} valid elements in rows of {pitch}")
    size = tensor.dtype.itemsize
    return Matrix(tensor.region(core, columns * size, (rows, (pitch or columns) * size)), tensor.dtype, rows, columns)


def writing(core: Core, tensor: LocalTensor, rows: int, columns: int) -> Matrix:
    return Matrix(tensor.region(core, rows * columns * tensor.dtype.itemsize, write=True), tensor.dtype, rows, columns)


def per_block(dtype: DataType) -> int:
    return BLOCK_BYTES // dtype.itemsize


def whole_blocks(count: int, dtype: DataType) -> int:
    return count + -count % per_block(dtype)


def size_of(tensor: LocalTensor) -> int:
    if tensor.capacity is None:
        raise InvalidArgument("a call with no count, on a tensor that has no size")
    return tensor.capacity // tensor.dtype.itemsize


def computed(
    name: str, reads: Sequence[Matrix], writes: Sequence[Matrix], formula: Callable[..., Any], *, follows: bool = True
) -> Instruction | None:
    """`formula` gives each write from each read, with halves as float32.

    A row of a result is undefined if that row of a source has undefined bytes in every column: part of a row may be
    padding that does not reach the results in use. A source with another number of rows, such as a norm's weights,
    counts only if all of it is undefined. With `follows` false, all results are defined.
    """
    if not all(each.region.size for each in (*reads, *writes)):
        return None

    def run() -> None:
        results = formula(*(each.load() for each in reads))
        for write, result in zip(writes, [np.array(each) for each in results], strict=True):
            write.store(result)

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        rows = np.zeros(writes[0].rows, np.bool_)
        for mask, read in zip(undefined, reads, strict=True):
            whole_rows = read.in_rows(undefined_elements(mask, read.dtype.itemsize)).all(axis=1)
            rows |= whole_rows if read.rows == len(rows) else whole_rows.all()
        return [marked(each, rows) for each in writes]

    def marked(write: Matrix, rows: ByteMask) -> ByteMask:
        if write.rows != len(rows):
            return np.full(write.region.size, rows.any())
        return np.repeat(write.in_memory(np.repeat(rows[:, None], write.columns, axis=1)), write.dtype.itemsize)

    regions = [each.region for each in reads], [each.region for each in writes]
    return Instruction(name, *regions, run, PipeId.V, spread if follows and reads else None)
