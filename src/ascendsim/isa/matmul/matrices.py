"""Where the elements of Matmul's matrices lie, in each format."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ascendsim.isa.basic.copy.grids import Array, Grid
from ascendsim.isa.basic.copy.moves import BLOCK, cube_of
from ascendsim.isa.basic.cube.arithmetic import decode
from ascendsim.isa.basic.cube.layout import ROWS, c0_of, elements_of
from ascendsim.isa.matmul.config import CubeFormat
from ascendsim.isa.tensors import LocalTensor, Tensor
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.support.mapping import ceil_div, round_up

MX_PAIR = 64  # elements along K that two neighbouring scales cover


class Span(NamedTuple):
    start: int
    size: int


class Source(NamedTuple):
    """Part of a matrix: its bytes, how to make them its numbers, and how to tell the undefined ones from a shadow."""

    grid: Grid
    numbers: Callable[[Array], Array]
    undefined: Callable[[Array], Array]


class Matrix(NamedTuple):
    tensor: Tensor
    format: CubeFormat
    pitch: int  # elements in a stored row; in NZ, rows in a column of fractals
    transposed: bool = False
    offset: int = 0  # elements

    def source(self, core: Core, rows: Span, columns: Span) -> Source:
        dtype, transposed = self.tensor.dtype, self.transposed
        if transposed:
            rows, columns = columns, rows
        if self.format == CubeFormat.NZ:
            first, skip = divmod(columns.start, c0_of(dtype))
            offset = (first * self.pitch + rows.start) * BLOCK
            blocks = ceil_div(skip + columns.size, c0_of(dtype))
            dims: tuple[tuple[int, int], ...] = (rows.size, BLOCK), (blocks, self.pitch * BLOCK), (BLOCK, 1)
        else:
            skip, offset = 0, dtype.bytes_of(rows.start * self.pitch + columns.start)
            dims = (rows.size, ceil_div(self.pitch * dtype.bits, 8)), (ceil_div(columns.size * dtype.bits, 8), 1)

        def oriented(elements: Array) -> Array:
            part = elements[:, skip : skip + columns.size]
            return part.T if transposed else part

        return Source(
            grid_of(core, self.tensor, 1, *dims, offset=offset + dtype.bytes_of(self.offset)),
            lambda view: oriented(decode(view.reshape(rows.size, -1), dtype)),
            lambda shadow: oriented(elements_of(shadow.reshape(rows.size, -1), dtype.bits) != 0),
        )

    def target(self, core: Core, rows: Span, columns: Span, group: int) -> Grid:
        """Rows by groups by columns, padded as the format has it. `group` is the width of a fractal in NZ."""
        size = self.tensor.dtype.itemsize
        if self.format == CubeFormat.NZ:
            start = columns.start * self.pitch + rows.start * group
            dims = (rows.size, group), (ceil_div(columns.size, group), self.pitch * group), (group, 1)
        elif self.format == CubeFormat.COLUMN_MAJOR:
            start, dims = columns.start * self.pitch + rows.start, ((rows.size, 1), (1, 0), (columns.size, self.pitch))
        else:
            width = round_up(columns.size, BLOCK // size) if self.format == CubeFormat.ND_ALIGN else columns.size
            start, dims = rows.start * self.pitch + columns.start, ((rows.size, self.pitch), (1, 0), (width, 1))
        in_bytes = ((count, stride * size) for count, stride in dims)
        return grid_of(core, self.tensor, size, *in_bytes, offset=(self.offset + start) * size, write=True)


class Scales(NamedTuple):
    """The MX scales of a matrix's lines, which are A's rows or B's columns. They lie in pairs along K."""

    tensor: Tensor
    format: CubeFormat
    lines: int
    k: int
    by_line: bool  # a line's pairs are neighbours

    def source(self, core: Core, lines: Span, k: Span) -> Source:
        pairs, first, count = ceil_div(self.k, MX_PAIR), k.start // MX_PAIR, ceil_div(k.size, MX_PAIR)
        if self.format == CubeFormat.NZ:
            offset = (lines.start * pairs + first * ROWS) * 2
            dims = [(ceil_div(lines.size, ROWS), pairs * BLOCK), (ROWS, 2), (count, BLOCK)]
        else:
            line_step, pair_step = (pairs * 2, 2) if self.by_line else (2, self.lines * 2)
            offset, dims = lines.start * line_step + first * pair_step, [(lines.size, line_step), (count, pair_step)]

        def spread_out(scales: Array) -> Array:
            return np.repeat(scales[: lines.size], MX_PAIR // 2, axis=1)[:, : k.size]

        return Source(
            grid_of(core, self.tensor, 1, *dims, (2, 1), offset=offset),
            lambda view: spread_out(decode(view.reshape(-1, 2 * count), self.tensor.dtype)),
            lambda shadow: spread_out(shadow.reshape(-1, 2 * count) != 0),
        )


def grid_of(core: Core, tensor: Tensor, size: int, *dims: tuple[int, int], offset: int, write: bool = False) -> Grid:
    """A vector core names its cube core's L1 as TSCM."""
    owner = cube_of(core) if isinstance(tensor, LocalTensor) and tensor.kind is BufferKind.L1 else None
    align = 0 if isinstance(tensor, LocalTensor) else 1
    return Grid(core, tensor, size, *dims, offset=offset, write=write, align=align, owner=owner)
