"""DataCopyPad: copies of any length, whose blocks are padded to 32 bytes on chip."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.copy.atomics import to_device_memory
from ascendsim.isa.basic.copy.blocks import INWARD, OUTWARD
from ascendsim.isa.basic.copy.loops import loops, loops_into
from ascendsim.isa.basic.copy.moves import (
    BLOCK,
    Arrange,
    arranged,
    comes_in,
    goes_out,
    move,
    no_path,
    require,
    require_multiple,
)
from ascendsim.isa.basic.copy.params import (
    DataCopyExtParams,
    DataCopyMVType,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    PaddingMode,
)
from ascendsim.isa.declare import instruction, scalar_call
from ascendsim.isa.dtypes import DataType, Scalar, void
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import GlobalTensor, LocalTensor
from ascendsim.machine.chips import BufferKind, CoreKind, lacking
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import POISON, Region
from ascendsim.machine.steps import Array, Steps, bytes_in, shape_of
from ascendsim.support.mapping import round_up

_HEAD = "template <typename T, PaddingMode mode = PaddingMode::Normal> void DataCopyPad"


@instruction(
    f"{_HEAD}({INWARD}, const DataCopyExtParams& dataCopyParams, const DataCopyPadExtParams<T>& padParams)",
    python="data_copy_pad",
)
@instruction(
    f"{_HEAD}({INWARD}, const DataCopyParams& dataCopyParams, const DataCopyPadParams& padParams)",
    python="data_copy_pad",
)
def copy_padded_in(
    core: Core,
    dst: LocalTensor,
    src: GlobalTensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    pad_params: DataCopyPadExtParams | DataCopyPadParams,
    mode: PaddingMode = PaddingMode.Normal,
) -> Instruction | None:
    if comes_in(core, "DataCopyPad", dst, src) is None:
        return None
    if dst.kind is BufferKind.L1 and (not core.arch.padded_copies_to_l1 or core.kind is CoreKind.VECTOR):
        raise no_path(core, "DataCopyPad", dst, src)
    count, length, src_gap, dst_gap = _shape(core, dst.dtype, data_copy_params, mode)
    if not count or not length:
        return None
    require(src_gap, "srcStride", -length, 2**40 - 1)
    dst_loops, src_loops = loops_into(core)
    source = src.region(core, length, *src_loops, (count, length + src_gap), align=1)
    size = dst.dtype.itemsize
    left, right = pad_params.left_padding * size, pad_params.right_padding * size
    if mode == PaddingMode.Compact:
        count, length, left, right, dst_gap = 1, count * length, 0, 0, 0
    require(max(left, right), "the padding on one side, in bytes,", 0, BLOCK)
    require(dst_gap, "dstStride", 0, 2**32 - 1)
    width = round_up(left + length + right, BLOCK)
    target = dst.region(core, width, *dst_loops, (count, width + dst_gap * BLOCK), write=True)
    if width == length:
        return move("DataCopyPad", PipeId.MTE2, target, source)
    steps = Steps(target.space)
    rows = target.load() if target.dense else steps.scratch(target.size)
    rows = rows.reshape(-1, width)
    _load_rows(steps, source, rows[:, left : left + length])
    if left or right or mode == PaddingMode.Compact:
        filler = _filler(core, dst.dtype, pad_params)
        row = np.resize(np.frombuffer(filler or bytes([POISON]), np.uint8), width)
        for side in (slice(left), slice(left + length, width)):
            if len(row[side]):
                steps.copy(np.broadcast_to(row[side], rows[:, side].shape), rows[:, side])
        arrange, is_unspecified = _padded(left, length, width, filler is None), filler is None
    else:
        first, padding = steps.scratch(len(rows) * size).reshape(-1, size), rows[:, length:].view(f"u{size}")
        steps.copy(rows[:, :size], first)
        steps.copy(np.broadcast_to(first.view(padding.dtype), padding.shape), padding)
        arrange, is_unspecified = _first_element_repeated(length, width, size), False
    if not target.dense:
        steps.store(rows, target)
    spread = arranged(arrange)
    return Instruction("DataCopyPad", [source], [target], steps, PipeId.MTE2, spread, leaves_undefined=is_unspecified)


@instruction(f"{_HEAD}({OUTWARD}, const DataCopyExtParams& dataCopyParams)", python="data_copy_pad")
@instruction(f"{_HEAD}({OUTWARD}, const DataCopyParams& dataCopyParams)", python="data_copy_pad")
def copy_padded_out(
    core: Core,
    dst: GlobalTensor,
    src: LocalTensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    mode: PaddingMode = PaddingMode.Normal,
) -> Instruction | None:
    if not goes_out(core, "DataCopyPad", dst, src):
        return None
    count, length, src_gap, dst_gap = _shape(core, src.dtype, data_copy_params, mode)
    if not count or not length:
        return None
    require(src_gap, "srcStride", 0, 2**32 - 1)
    require(dst_gap, "dstStride", 0, 2**40 - 1)
    dst_loops, src_loops = loops(core, DataCopyMVType.UB_TO_OUT)
    pitch = length if mode == PaddingMode.Compact else round_up(length, BLOCK) + src_gap * BLOCK
    source = src.region(core, length, *src_loops, (count, pitch))
    target = dst.region(core, length, *dst_loops, (count, length + dst_gap), write=True, align=1)
    return to_device_memory(core, move("DataCopyPad", PipeId.MTE3, target, source))


@scalar_call(
    "template <typename T, TPosition pos = TPosition::MAX> void SetPadValue(T paddingValue)", on=CoreKind.VECTOR
)
def set_pad_value(core: Core, dtype: DataType, padding_value: Scalar, pos: TPosition) -> None:
    _keep_pad_value(core, (dtype, padding_value), pos)


@scalar_call(
    "template <typename T, TPosition pos = TPosition::MAX> void SetPadValue(T paddingValue)",
    python="set_pad_value",
    on=CoreKind.VECTOR,
    cpp=False,
)
def set_untyped_pad_value(core: Core, padding_value: Scalar, pos: TPosition = TPosition.MAX) -> None:
    """A Python number has no element type: it takes that of the copy."""
    _keep_pad_value(core, (None, padding_value), pos)


def element_bytes(dtype: DataType, value: Scalar) -> bytes:
    return dtype.to_bits(value).to_bytes(dtype.itemsize, "little")


def _keep_pad_value(core: Core, value: tuple[DataType | None, Scalar], pos: TPosition) -> None:
    if pos not in (TPosition.MAX, TPosition.VECIN, TPosition.VECOUT):
        raise InvalidArgument("SetPadValue takes the positions VECIN, VECOUT and MAX")
    core.state(_PadValue).value = value


class _PadValue:
    def __init__(self, core: Core) -> None:
        self.value: tuple[DataType | None, Scalar] | None = None


def _shape(
    core: Core, dtype: DataType, params: DataCopyExtParams | DataCopyParams, mode: PaddingMode
) -> tuple[int, int, int, int]:
    """The count and length of the blocks, and the gaps between them at the source and the target."""
    require(params.block_count, "blockCount", 0, 4095)
    require(params.block_len, "blockLen", 0, 2**21 - 1)
    require_multiple(params.block_len, "blockLen", dtype.itemsize)
    if not core.arch.compact_padding and mode == PaddingMode.Compact:
        raise InvalidArgument(lacking("PaddingMode::Compact", "compact_padding", core.chip))
    if params.block_count == 1:
        return 1, params.block_len, 0, 0
    kept = -1 if core.arch.wide_copy_fields else 0xFFFF_FFFF
    return params.block_count, params.block_len, params.src_stride & kept, params.dst_stride & kept


def _filler(core: Core, dtype: DataType, params: DataCopyPadExtParams | DataCopyPadParams) -> bytes | None:
    """One element of padding, or None where it is unspecified."""
    if not params.is_pad:
        kept = core.state(_PadValue).value
        if kept is not None and kept[0] is void:
            return int(kept[1]).to_bytes(8, "little")[: dtype.itemsize]
        return None if kept is None else element_bytes(kept[0] or dtype, kept[1])
    if dtype.itemsize == 8 and params.padding_value and not core.arch.pads_64_bit_values:
        raise InvalidArgument("paddingValue must be 0 for a 64-bit type")
    if isinstance(params, DataCopyPadParams):
        return params.padding_value.to_bytes(8, "little")[: dtype.itemsize]
    return element_bytes(dtype, params.padding_value)


def _load_rows(steps: Steps, source: Region, rows: Array) -> None:
    if source.dense or shape_of(source) == rows.shape:
        steps.copy(bytes_in(source, rows.shape), rows)
    else:
        steps.copy(steps.load(source).reshape(rows.shape), rows)


def _padded(left: int, length: int, width: int, is_unspecified: bool) -> Arrange:
    """For a mask of undefined bytes."""

    def arrange(source: NDArray[Any]) -> NDArray[Any]:
        rows = np.full((len(source) // length, width), is_unspecified)
        rows[:, left : left + length] = source.reshape(-1, length)
        return rows

    return arrange


def _first_element_repeated(length: int, width: int, size: int) -> Arrange:
    def arrange(source: NDArray[Any]) -> NDArray[Any]:
        rows = source.reshape(-1, length)
        return np.concatenate([rows, np.tile(rows[:, :size], (width - length) // size)], axis=1)

    return arrange
