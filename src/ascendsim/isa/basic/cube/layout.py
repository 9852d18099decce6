"""Fractals: 16 rows of 32 bytes. Matrices in L1, L0A and L0B are grids of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendsim.isa.basic.copy.grids import Array, Grid, on_grids, transfer
from ascendsim.isa.basic.copy.moves import BLOCK
from ascendsim.isa.dtypes import DataType
from ascendsim.isa.numbers.formats import pack_nibbles, unpack_nibbles
from ascendsim.isa.tensors import LocalTensor, Tensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import POISON, Space
from ascendsim.support.mapping import ceil_div

ROWS = 16
FRACTAL = ROWS * BLOCK


def c0_of(dtype: DataType) -> int:
    """The elements in one row of a fractal."""
    return BLOCK * 8 // dtype.bits


def elements_of(raw: Array, bits: int) -> Array:
    """The bytes along the last axis as unsigned elements. Of two in one byte, the low one comes first."""
    if bits == 4:
        return unpack_nibbles(raw)
    return np.ascontiguousarray(raw).view(f"u{bits // 8}")


def bytes_of(elements: Array, bits: int) -> Array:
    if bits == 4:
        return pack_nibbles(elements)
    return np.ascontiguousarray(elements).view(np.uint8)


def as_fractals(matrix: Array, bits: int, shape: Sequence[int]) -> Array:
    """A matrix of elements, padded with zeros, as bytes of `shape`: fractal rows, fractal columns, 16 and 32."""
    padded = np.zeros((shape[0] * ROWS, shape[1] * BLOCK * 8 // bits), matrix.dtype)
    padded[: matrix.shape[0], : matrix.shape[1]] = matrix
    return bytes_of(padded, bits).reshape(shape[0], ROWS, shape[1], BLOCK).transpose(0, 2, 1, 3)


def load_matrix(
    core: Core,
    name: str,
    dst: LocalTensor,
    src: Tensor,
    offset: int,
    source: tuple[int, int, int],
    steps: tuple[int, int],
    *,
    transpose: bool,
    pipe: PipeId = PipeId.MTE1,
) -> Instruction:
    """Load part of an NZ matrix. `source` is its fractal rows, its fractal columns and the bytes between the latter.

    `steps` are the bytes between the target's fractal rows and between its fractal columns, after any transposing.
    """
    rows, columns, pitch = source
    bits, align = src.dtype.bits, 0 if isinstance(src, LocalTensor) else 1
    if not transpose:
        read = Grid(core, src, FRACTAL, (rows, FRACTAL), (columns, pitch), offset=offset, align=align)
        return transfer(
            name, pipe, [Grid(core, dst, FRACTAL, (rows, steps[0]), (columns, steps[1]), write=True)], [read]
        )
    if bits == 16:
        read = Grid(core, src, 2, (columns, pitch), (rows, FRACTAL), (ROWS, 2), (ROWS, BLOCK), offset=offset)
        written = Grid(core, dst, 2, (columns, steps[0]), (rows, steps[1]), (ROWS, BLOCK), (ROWS, 2), write=True)
        return transfer(name, pipe, [written], [read])

    def work(targets: Sequence[Array], sources: Sequence[Array]) -> None:
        matrix = elements_of(sources[0], bits).reshape(rows * ROWS, -1)
        targets[0][...] = as_fractals(matrix.T, bits, targets[0].shape)

    c0 = c0_of(src.dtype)
    read = Grid(core, src, 1, (rows * ROWS, BLOCK), (columns, pitch), (BLOCK, 1), offset=offset)
    dims = (ceil_div(columns * c0, ROWS), steps[0]), (ceil_div(rows * ROWS, c0), steps[1])
    return on_grids(name, pipe, [Grid(core, dst, 1, *dims, (ROWS, BLOCK), (BLOCK, 1), write=True)], [read], work, work)


def side_store(buffer: Space) -> Array:
    """The store beside L0A or L0B that kernels cannot address: MX scales on dav-3510, sparse indices on dav-2201.

    It is always written and read together with the buffer, so the checks of the buffer cover it.
    """
    store: Array | None = buffer.notes.get(side_store)
    if store is None:
        store = buffer.notes[side_store] = np.full(buffer.size, POISON, np.uint8)
    return store
