"""Copies between L0C and UB on a chip with no Fixpipe. The vector pipe makes them, and converts on the way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendsim.isa.basic.copy.grids import Array, Grid, mark, marked, on_grids, transfer
from ascendsim.isa.basic.copy.moves import BLOCK, no_path, require
from ascendsim.isa.basic.copy.params import BlockMode, DataCopyEnhancedParams, DataCopyParams, DeqScale
from ascendsim.isa.declare import Types, describe_types, instruction
from ascendsim.isa.dtypes import DataType, float16, float32, int8, int16, int32, uint8, uint32, uint64
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.buffers import KIND_SHIFT
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId

_SIDE = 16  # a fractal of L0C has 16 rows of 16 elements
_ROWS = {BlockMode.BLOCK_MODE_MATRIX: _SIDE, BlockMode.BLOCK_MODE_VECTOR: 1}  # that a copy takes from each fractal
_SAME = [(each, each) for each in (float16, float32, int32, uint32)]
_INTO_L0C = [*_SAME, (float32, float16)]
# The target's and the source's types, by mode.
_FROM_L0C: dict[DeqScale, list[tuple[DataType, DataType]]] = {
    DeqScale.DEQ_NONE: [*_SAME, (float16, float32)],
    DeqScale.DEQ: [(float16, int32), (float16, float16)],
    DeqScale.VDEQ: [(float16, int32)],
    **{mode: [(int8, int32), (uint8, int32)] for mode in (DeqScale.DEQ8, DeqScale.VDEQ8)},
    **{mode: [(float16, int32), (int16, int32)] for mode in (DeqScale.DEQ16, DeqScale.VDEQ16)},
}
_BY_COLUMN = {DeqScale.VDEQ: float16, DeqScale.VDEQ8: uint64, DeqScale.VDEQ16: uint64}
_WHOLE_BLOCKS = 2  # the sidStoreMode in which 8-bit results leave no half of a block out


def copy_accumulators(
    core: Core, dst: LocalTensor, src: LocalTensor, params: DataCopyParams, how: DataCopyEnhancedParams
) -> Instruction | None:
    if {dst.kind, src.kind} != {BufferKind.UB, BufferKind.L0C}:
        raise no_path(core, "DataCopy", dst, src)
    if how.block_mode not in _ROWS:
        raise InvalidArgument("a DataCopy between L0C and UB needs BLOCK_MODE_MATRIX or BLOCK_MODE_VECTOR")
    leaves, mode = src.kind is BufferKind.L0C, DeqScale(how.deq_scale)
    allowed = _FROM_L0C[mode] if leaves else [] if mode else _INTO_L0C
    if (dst.dtype, src.dtype) not in allowed:
        raise InvalidArgument(
            f"DataCopy with {mode.name} cannot turn {src.dtype} in {src.kind.name} into {dst.dtype} in {dst.kind.name}",
            help=f"it takes {', '.join(map(describe_types, allowed))}" if allowed else "",
        )
    require(params.block_count, "blockCount", 0, 4095)
    require(how.sid_store_mode, "sidStoreMode", 0, _WHOLE_BLOCKS)
    if not params.block_count or not params.block_len:
        return None
    shape = params.block_count, params.block_len, _ROWS[how.block_mode]
    target = _fractals(core, dst, shape, params.dst_stride, how.sid_store_mode, write=True)
    sources = [_fractals(core, src, shape, params.src_stride, _WHOLE_BLOCKS)]
    if mode in _BY_COLUMN:
        sources.append(_factors(core, how.deq_tensor_addr, _BY_COLUMN[mode], params.block_count))
    word, relu = how.deq_value, how.is_relu

    def work(targets: Sequence[Array], views: Sequence[Array]) -> None:
        factors = views[1] if len(views) > 1 else np.array([word], np.uint64)
        targets[0][...] = _converted(views[0], mode, factors, dst.dtype, relu=relu)

    def on_shadows(targets: Sequence[Array], shadows: Sequence[Array]) -> None:
        mark(targets[0], marked(shadows[0]) | marked(shadows[-1]))

    return on_grids("DataCopy", PipeId.V, [target], sources, work, on_shadows)


def _fractals(
    core: Core, tensor: LocalTensor, shape: tuple[int, int, int], gap: int, store_mode: int, *, write: bool = False
) -> Grid:
    """Bursts of fractals of rows of 16 elements. A gap counts fractals in L0C, and blocks in UB."""
    (bursts, length, rows), size = shape, tensor.dtype.itemsize
    in_halves = size == 1 and store_mode != _WHOLE_BLOCKS
    row = BLOCK if in_halves else _SIDE * size
    fractal, unit = (_SIDE * row, _SIDE * row) if tensor.kind is BufferKind.L0C else (rows * row, BLOCK)
    dims = (bursts, length * fractal + gap * unit), (length, fractal), (rows, row), (_SIDE, size)
    offset = _SIDE * store_mode if in_halves else 0
    return Grid(core, tensor, size, *dims, offset=offset, write=write, align=unit, dtype=tensor.dtype.numpy)


def _factors(core: Core, address: int, dtype: DataType, bursts: int) -> Grid:
    """One for each column. All bursts share a row of halves, and each burst has its own row of 64-bit words."""
    tensor, size = LocalTensor.at(dtype, TPosition.VECCALC, address % (1 << KIND_SHIFT)), dtype.itemsize
    dims = (bursts, _SIDE * size * (dtype is uint64)), (1, 0), (1, 0), (_SIDE, size)
    return Grid(core, tensor, size, *dims, dtype=f"u{size}")


def _converted(sums: Array, mode: DeqScale, words: Array, target: DataType, *, relu: bool) -> Array:
    results: Array = sums
    if mode in (DeqScale.DEQ, DeqScale.VDEQ):
        results = sums.astype(np.float32) * words.astype(np.uint16).view(np.float16)
    elif mode:
        relu = relu or (mode not in _BY_COLUMN and bool(int(words[0]) >> 47 & 1))
        results = _dequantised(sums, words.astype(np.int64), target)
        if target.bits == 8:
            limits = np.iinfo(target.numpy)
            offsets = (words.astype(np.int64) << 18) >> 55  # bits 37 to 45, signed
            return np.asarray(
                np.clip(np.rint(np.maximum(results, 0) if relu else results) + offsets, limits.min, limits.max)
            )
    if target is float16:
        largest = float(np.finfo(np.float16).max)
        results = np.clip(np.nan_to_num(results), -largest, largest)
    return np.maximum(results, 0) if relu else results


def _dequantised(sums: Array, words: Array, target: DataType) -> Array:
    """A word has a float factor in bits 0 to 31, a shift less one in bits 32 to 35, and in bit 36 whether to shift."""
    shifted: Array = np.clip(sums >> (words >> 32 & 15) + 1, -(2**15), 2**15 - 1)
    if target is int16:
        return shifted
    factors = words.astype(np.uint32).view(np.float32)
    return np.asarray(np.where(words >> 36 & 1, shifted, sums).astype(np.float32) * factors)


_BROADCAST: dict[str, Any] = {"types": Types(_SAME[:3], of=("dst", "src")), "needs": "vector_moves_l0c"}


@instruction(
    "template <typename T, typename U> void BroadCastVecToMM(const LocalTensor<T>& dst, const LocalTensor<U>& src, "
    "int32_t blockCount, uint8_t blockLen, uint8_t srcGap, uint8_t dstGap)",
    python="broadcast_vec_to_mm",
    **_BROADCAST,
)
def broadcast(
    core: Core, dst: LocalTensor, src: LocalTensor, block_count: int, block_len: int, src_gap: int, dst_gap: int
) -> Instruction:
    """Each 16 elements of UB become all 16 rows of a fractal of L0C."""
    if src.kind is not BufferKind.UB or dst.kind is not BufferKind.L0C:
        raise no_path(core, "BroadCastVecToMM", dst, src)
    require(block_count, "blockCount", 1, 255)
    require(block_len, "blockLen", 1, 255)
    target = _fractals(core, dst, (block_count, block_len, _SIDE), dst_gap, _WHOLE_BLOCKS, write=True)
    source = _fractals(core, src, (block_count, block_len, 1), src_gap, _WHOLE_BLOCKS)
    return transfer("BroadCastVecToMM", PipeId.V, [target], [source])
