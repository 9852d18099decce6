"""Matmul's two instructions: one multiplies into an accumulator, the other carries part of that out.

The real library goes block by block through L1 and L0. The bytes that it reads and writes in the kernel's own memory
are the same, and so are the results, apart from the order of floating-point sums.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ascendsim.isa.basic.copy.grids import Array, Grid, mark, marked, on_grids
from ascendsim.isa.basic.cube.arithmetic import accumulate, expand_sparse, multiply
from ascendsim.isa.basic.cube.layout import ROWS, c0_of
from ascendsim.isa.basic.cube.quantise import QuantModes, convert
from ascendsim.isa.dtypes import DataType
from ascendsim.isa.matmul.matrices import Source, Span
from ascendsim.isa.tensors import Accessor, Tensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import Region, Space
from ascendsim.support.mapping import ceil_div

NAME = "Matmul"


class OwnMemory(Space):
    __slots__ = ("_kept",)

    def __init__(self, name: str, size: int) -> None:
        self._kept = np.empty(size, np.uint8)
        super().__init__(name, self._kept.ctypes.data, size, size, on_chip=True)


class Accumulator(Tensor):
    """Stands for L0C, and is as large as one product needs. The checks follow undefined bytes through it."""

    __slots__ = ("_memory", "columns", "rows")

    def __init__(self, dtype: DataType, rows: Span, columns: Span) -> None:
        self.dtype, self.rows, self.columns = dtype, rows, columns
        self._memory = OwnMemory("Matmul's accumulator", rows.size * columns.size * 4)

    def region(
        self, core: Accessor, width: int, *dims: tuple[int, int], offset: int = 0, write: bool = False, align: int = 0
    ) -> Region:
        return Region.strided(self._memory, offset, width, *dims)

    def grid(self, core: Core, rows: Span, columns: Span) -> Grid:
        pitch = self.columns.size * 4
        offset = (rows.start - self.rows.start) * pitch + (columns.start - self.columns.start) * 4
        return Grid(core, self, 4, (rows.size, pitch), (columns.size, 4), offset=offset, dtype=self.dtype.numpy)


class Factor(NamedTuple):
    """A or B. Its numbers come as lines by K: A as it is, and B transposed."""

    matrix: Source | float  # a number stands for a matrix full of it
    scales: Source | None = None
    indices: Grid | None = None  # of a sparse matrix
    rounding: Callable[[Array], Array] | None = None

    @property
    def grids(self) -> list[Grid]:
        sources = [each.grid for each in (self.matrix, self.scales) if isinstance(each, Source)]
        return sources if self.indices is None else [*sources, self.indices]

    def numbers(self, views: Sequence[Array], lines: int, k: int) -> Array:
        if not isinstance(self.matrix, Source):
            return np.full((lines, k), self.matrix, np.float32)
        values = self.matrix.numbers(views[0])
        if self.scales is not None:
            values = values * self.scales.numbers(views[1])
        if self.indices is not None:
            values = expand_sparse(values, views[-1].reshape(lines, -1))[:, :k]
        return values if self.rounding is None else self.rounding(values)

    def undefined(self, shadows: Sequence[Array], lines: int) -> Array:
        found = np.zeros(lines, np.bool_)
        for source, shadow in zip((self.matrix, self.scales), shadows, strict=False):
            if isinstance(source, Source):
                found |= source.undefined(shadow).any(axis=1)
        return found


class Conversion(NamedTuple):
    mode: QuantModes
    word: int
    words: Grid | None
    relu: bool


def product(
    core: Core,
    pipe: PipeId,
    result: Accumulator,
    factors: tuple[Factor, Factor],
    k: int,
    start: Source | Accumulator | None,
    dtype: DataType,
) -> Instruction:
    """`start` is a bias, or an earlier result to add to. `dtype` is that of A."""
    (a, b), m, n = factors, result.rows.size, result.columns.size
    sources, middle, end = [*a.grids, *b.grids], len(a.grids), len(a.grids) + len(b.grids)
    if isinstance(start, Accumulator):
        sources.append(start.grid(core, Span(start.rows.start, m), Span(start.columns.start, n)))
    elif start is not None:
        sources.append(start.grid)

    def work(targets: Sequence[Array], views: Sequence[Array]) -> None:
        sums = multiply(a.numbers(views[:middle], m, k), b.numbers(views[middle:end], n, k).T, result.dtype)
        accumulate(targets[0], sums, *([start.numbers(views[-1])] if isinstance(start, Source) else views[end:]))

    def on_shadows(targets: Sequence[Array], shadows: Sequence[Array]) -> None:
        undefined = a.undefined(shadows[:middle], m)[:, None] | b.undefined(shadows[middle:end], n)
        if start is not None:
            undefined |= start.undefined(shadows[-1]) if isinstance(start, Source) else marked(shadows[-1])
        mark(targets[0], undefined)

    instruction = on_grids(NAME, pipe, [result.grid(core, result.rows, result.columns)], sources, work, on_shadows)
    instruction.cycles = 20 + ceil_div(m, ROWS) * ceil_div(n, ROWS) * ceil_div(k, c0_of(dtype))
    return instruction


def carry_out(core: Core, pipe: PipeId, target: Grid, source: Grid, dtype: DataType, how: Conversion) -> Instruction:
    """`target` is rows by groups by columns, and may be wider than `source`: the rest of it is zeros."""
    arch, width = core.arch, target.shape[1] * target.shape[2]

    def widened(values: Array) -> Array:
        extra = width - values.shape[1]
        return (np.pad(values, ((0, 0), (0, extra))) if extra else values).reshape(target.shape)

    def work(targets: Sequence[Array], views: Sequence[Array]) -> None:
        words = views[1] if how.words is not None else np.array(how.word, np.uint64)
        targets[0][...] = widened(convert(views[0], how.mode, words, dtype, arch, relu=how.relu).view(target.dtype))

    def on_shadows(targets: Sequence[Array], shadows: Sequence[Array]) -> None:
        mark(targets[0], widened(marked(shadows[0]) | (how.words is not None and marked(shadows[1]))))

    return on_grids(NAME, pipe, [target], [source] if how.words is None else [source, how.words], work, on_shadows)
