"""Reductions over pairs, blocks and repeats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial

import numpy as np

from ascendsim.isa.basic.vector.forms import SET_MASK, tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import BLOCK_BYTES, Lanes, Mask, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Formula, Operand, idle, undefined_elements
from ascendsim.isa.basic.vector.registers import registers_beside
from ascendsim.isa.basic.vector.saturation import saturating
from ascendsim.isa.basic.vector.type_sets import FLOATS, SIGNED, UNSIGNED
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType, float16, int16, int32, uint16, uint32
from ascendsim.isa.numbers import halves
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import ByPlace, ByteMask, Instruction, PipeId
from ascendsim.machine.regions import Region
from ascendsim.machine.steps import Steps

MOST_REPEATS = 255
EXTREME = "a reduction to a maximum or minimum"


@enumeration()
class ReduceType(IntEnum):
    SUM = 0
    MAX = 1
    MIN = 2


@enumeration()
class ReduceOrder(IntEnum):
    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


_MAX = ReduceType.MAX


def neutral(kind: ReduceType, dtype: DataType) -> float:
    """What a lane that is masked off counts as."""
    if kind == ReduceType.SUM:
        return 0
    low, high = (np.iinfo(dtype.numpy).min, np.iinfo(dtype.numpy).max) if dtype.is_int() else (-np.inf, np.inf)
    return low if kind == ReduceType.MAX else high


def all_lanes(lanes: Lanes, active: Array, filler: float) -> Array:
    """Whole repeats, from the active lanes' values."""
    if lanes.total == lanes.repeats * lanes.width:
        return active
    whole = np.full(lanes.repeats * lanes.width, filler, active.dtype)
    whole[slice(lanes.total) if lanes.is_dense else lanes.numbers()] = active
    return whole


def adder(core: Core, dtype: DataType) -> Formula:
    return saturating(core, dtype, halves.in_float32(np.add) if dtype is float16 else np.add, integers=False)


def tree_sums(values: Array, group: int, add: Formula) -> Array:
    """Each `group` values summed as the chip does: neighbours first, rounding at every level."""
    while group > 1:
        sums = np.empty(len(values) // 2, values.dtype)
        add(values[0::2], values[1::2], sums)
        values, group = sums, group // 2
    return values


def add_as_tree(steps: Steps, values: Array, group: int, add: Formula) -> Array:
    """`tree_sums`, as steps."""
    while group > 1:
        sums = steps.scratch(len(values) // 2, values.dtype)
        steps.add(add, values[0::2], values[1::2], sums)
        values, group = sums, group // 2
    return values


def load_repeats(steps: Steps, lanes: Lanes, read: Region, dtype: DataType, filler: float) -> Array:
    """`all_lanes`, as steps."""
    active = steps.load(read, dtype.numpy)
    if lanes.total == lanes.repeats * lanes.width:
        return active
    whole = steps.scratch(lanes.repeats * lanes.width, active.dtype)
    if lanes.is_dense:
        steps.copy(active, whole[: lanes.total])
        steps.copy(np.full((), filler, active.dtype), whole[lanes.total :])
    elif lanes.is_prefix and lanes.is_uniform:
        rows = whole.reshape(lanes.repeats, lanes.width)
        steps.copy(active.reshape(lanes.repeats, -1), rows[:, : lanes.per_repeat])
        steps.copy(np.full((), filler, active.dtype), rows[:, lanes.per_repeat :])
    else:
        steps.add(lambda: np.copyto(whole, all_lanes(lanes, active, filler)))
    return whole


def extreme_indices(kind: ReduceType, values: Array, group: int) -> Array:
    """Within each `group` values, the first place of the largest or smallest."""
    rows = (halves.widen(values) if values.dtype.char == "e" else values).reshape(-1, group)
    indices: Array = rows.argmax(1) if kind == _MAX else rows.argmin(1)
    return indices


def with_indices(values: Array, indices: Array, order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX) -> Array:
    """An index is stored as an integer of the value's size, unless it stands alone."""
    if order == ReduceOrder.ORDER_ONLY_VALUE:
        return values
    if order == ReduceOrder.ORDER_ONLY_INDEX:
        return indices.astype(np.uint32)
    word = f"u{values.itemsize}"
    pair = [values.view(word), indices.astype(word)]
    return np.stack(pair if order == ReduceOrder.ORDER_VALUE_INDEX else pair[::-1], axis=1)


def reduce_groups(
    core: Core,
    name: str,
    kind: ReduceType,
    lanes: Lanes,
    group: int,
    dst: LocalTensor,
    dst_rep_stride: int,
    src: Operand,
    order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE,
) -> Instruction:
    """One result for each `group` lanes. The destination's stride counts in whole repeats' results."""
    if not lanes.total:
        return idle(name, lanes)
    dtype = src.tensor.dtype
    order = ReduceOrder.ORDER_ONLY_VALUE if kind == ReduceType.SUM else order
    size = {ReduceOrder.ORDER_ONLY_VALUE: dst.dtype.itemsize, ReduceOrder.ORDER_ONLY_INDEX: 4}.get(
        order, 2 * dtype.itemsize
    )
    per_repeat = lanes.width // group
    pitch = dst_rep_stride * per_repeat * size
    read, align = src.region(core, lanes), min(per_repeat * size, BLOCK_BYTES)
    kept: Array | slice = slice(None)
    skips_masked = lanes.by_count or not core.arch.writes_masked_groups
    if lanes.total < lanes.repeats * lanes.width and per_repeat > 1 and skips_masked:
        kept = np.unique(lanes.numbers() // group)
        offsets = kept // per_repeat * pitch + kept % per_repeat * size
        written = dst.scattered(core, offsets, size, write=True, align=align)
    else:
        written = dst.region(core, per_repeat * size, (lanes.repeats, pitch), write=True, align=align)
    steps = Steps(read.space)
    values = load_repeats(steps, lanes, read, dtype, neutral(kind, dtype))

    def keep_extremes() -> None:
        indices = extreme_indices(kind, values, group)
        places = indices + np.arange(0, len(values), group)
        best = values[places]
        if per_repeat == 1:
            registers_beside(read.space).results[EXTREME] = partial(_overall, kind, best, places)
        written.store(with_indices(best, indices, order)[kept])

    if kind != ReduceType.SUM:
        steps.add(keep_extremes)
    else:
        if dst.dtype is not dtype:
            narrow, values = values, steps.scratch(len(values), dst.dtype.numpy)
            steps.copy(narrow, values)
        sums = add_as_tree(steps, values, group, adder(core, dst.dtype))
        if isinstance(kept, slice):
            steps.store(sums, written)
        else:
            steps.add(lambda: written.store(sums[kept]))

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        by_lane = all_lanes(lanes, undefined_elements(undefined[0], dtype.itemsize), False)
        return [np.repeat(np.asarray(by_lane.reshape(-1, group).any(axis=1))[kept], size)]

    return Instruction(name, (read,), (written,), steps, PipeId.V, ByPlace(spread), modes=lanes.modes)


def _overall(kind: ReduceType, best: Array, places: Array) -> tuple[Array, int]:
    repeat = extreme_indices(kind, best, len(best))[0]
    return best[repeat], int(places[repeat])


def _lanes(core: Core, src: LocalTensor, mask: Mask, repeats: int, is_set_mask: bool, *strides: int) -> Lanes:
    if not all(0 <= stride <= 0xFFFF for stride in strides):
        raise InvalidArgument(f"strides of {', '.join(map(str, strides))}; the range is 0 to 65535")
    lanes = masked(core, lanes_in_repeat(src.dtype), mask, repeats, is_set_mask)
    if lanes.repeats > MOST_REPEATS and not lanes.by_count:
        raise InvalidArgument(f"a repeat count of {repeats}; the range is 0 to {MOST_REPEATS}")
    return lanes


def _pair(dtype: DataType) -> int:
    return 2


def _block(dtype: DataType) -> int:
    return BLOCK_BYTES // dtype.itemsize


_STRIDES = "int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride"
_ORDER = ", ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX"
_FLOAT_PAIRS = [(dtype, dtype) for dtype in FLOATS]
_REPEAT_PAIRS = [*((dtype, dtype) for dtype in (*FLOATS, *SIGNED, *UNSIGNED)), (int32, int16), (uint32, uint16)]
_REPEAT_TYPES = Types(_FLOAT_PAIRS, _REPEAT_PAIRS, of=("dst", "src"))
_GROUP_TYPES = Types(_FLOAT_PAIRS, of=("dst", "src"))


def _reduce(
    name: str,
    group: Callable[[DataType], int],
    core: Core,
    kind: ReduceType,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeats: int,
    strides: tuple[int, int, int],
    is_set_mask: bool,
    order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE,
) -> Instruction:
    if kind != ReduceType.SUM and (group is _pair or dst.dtype is not src.dtype):
        raise InvalidArgument(f"{name} from {src.dtype} to {dst.dtype} only sums")
    lanes = _lanes(core, src, mask, repeats, is_set_mask, *strides)
    return reduce_groups(core, name, kind, lanes, group(src.dtype), dst, strides[0], Operand(src, *strides[1:]), order)


def _declare(name: str, python: str, function: Callable[..., Instruction], parameters: str, types: Types) -> None:
    kind = "ReduceType reduceType, " * name.startswith("Reduce")
    # The older names are called with one type, or with the type and isSetMask.
    template = f"{kind}typename T, typename U, {SET_MASK}" if kind else f"typename T, {SET_MASK}, typename U"
    vector_instruction(
        f"template <{template}> void {name}({tensors('dst')}, {tensors('src', of='U')}, {parameters})",
        length="int32_t",
        python=python,
        types=types,
    )(function)


def _declare_by_group(name: str, python: str, group: Callable[[DataType], int]) -> None:
    def reduce(
        core: Core,
        reduce_type: ReduceType,
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_time: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        is_set_mask: bool = True,
    ) -> Instruction:
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        return _reduce(name, group, core, reduce_type, dst, src, mask, repeat_time, strides, is_set_mask)

    _declare(name, python, reduce, f"MASK, int32_t repeatTime, {_STRIDES}", _GROUP_TYPES)


def reduce_repeat(
    core: Core,
    reduce_type: ReduceType,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: int,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
    is_set_mask: bool = True,
) -> Instruction:
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    return _reduce(
        "ReduceRepeat", lanes_in_repeat, core, reduce_type, dst, src, mask, repeat_time, strides, is_set_mask, order
    )


def _declare_older_names(kind: ReduceType) -> None:
    whole_name, block_name = (f"{scope}Reduce{kind.name.title()}" for scope in ("Whole", "Block"))

    def whole(
        core: Core,
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_time: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
        is_set_mask: bool = True,
    ) -> Instruction:
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        return _reduce(
            whole_name, lanes_in_repeat, core, kind, dst, src, mask, repeat_time, strides, is_set_mask, order
        )

    def block(
        core: Core,
        dst: LocalTensor,
        src: LocalTensor,
        repeat: int,
        mask: Mask,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        is_set_mask: bool = True,
    ) -> Instruction:
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        return _reduce(block_name, _block, core, kind, dst, src, mask, repeat, strides, is_set_mask)

    suffix = f"reduce_{kind.name.lower()}"
    _declare(block_name, f"block_{suffix}", block, f"int32_t repeat, MASK, {_STRIDES}", _GROUP_TYPES)
    if kind != ReduceType.SUM:
        _declare(whole_name, f"whole_{suffix}", whole, f"MASK, int32_t repeatTime, {_STRIDES}{_ORDER}", _REPEAT_TYPES)


def whole_reduce_sum(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: int,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> Instruction:
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    return _reduce(
        "WholeReduceSum", lanes_in_repeat, core, ReduceType.SUM, dst, src, mask, repeat_time, strides, is_set_mask
    )


def pair_reduce_sum(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    repeat_time: int,
    mask: Mask,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> Instruction:
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    return _reduce("PairReduceSum", _pair, core, ReduceType.SUM, dst, src, mask, repeat_time, strides, is_set_mask)


def repeat_reduce_sum(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    repeat_time: int,
    mask: int,
    dst_blk_stride: int,
    src_blk_stride: int,
    dst_rep_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> Instruction:
    """A repeat has one result, so the reference gives `dst_blk_stride` no effect."""
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    return _reduce(
        "RepeatReduceSum", lanes_in_repeat, core, ReduceType.SUM, dst, src, mask, repeat_time, strides, is_set_mask
    )


_declare_by_group("ReducePairElem", "reduce_pair_elem", _pair)
_declare_by_group("ReduceDataBlock", "reduce_data_block", _block)
_declare("ReduceRepeat", "reduce_repeat", reduce_repeat, f"MASK, int32_t repeatTime, {_STRIDES}{_ORDER}", _REPEAT_TYPES)
for _kind in ReduceType:
    _declare_older_names(_kind)
_declare("WholeReduceSum", "whole_reduce_sum", whole_reduce_sum, f"MASK, int32_t repeatTime, {_STRIDES}", _REPEAT_TYPES)
_declare("PairReduceSum", "pair_reduce_sum", pair_reduce_sum, f"int32_t repeatTime, MASK, {_STRIDES}", _GROUP_TYPES)
_declare(
    "RepeatReduceSum",
    "repeat_reduce_sum",
    repeat_reduce_sum,
    "int32_t repeatTime, int32_t mask, int32_t dstBlkStride, int32_t srcBlkStride, int32_t dstRepStride,"
    " int32_t srcRepStride",
    _REPEAT_TYPES,
)
