"""ReduceSum, ReduceMax and ReduceMin, which reduce all their input to one result."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ascendsim.isa.basic.vector.forms import SET_MASK, tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import Lanes, Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Operand, idle
from ascendsim.isa.basic.vector.reducing import (
    EXTREME,
    ReduceType,
    adder,
    all_lanes,
    extreme_indices,
    neutral,
    tree_adder,
    tree_sums,
)
from ascendsim.isa.basic.vector.registers import registers_beside, result_of
from ascendsim.isa.basic.vector.type_sets import FLOATS, LONGS, SIGNED, UNSIGNED
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import DataType, Scalar, float16, int32, uint32
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.spreading import everywhere
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import Region

_SUM = "ReduceSum with a count"
_OPERANDS = tensors("dst", "src", "sharedTmpBuffer")
_REPEATS = "MASK, int32_t repeatTime, int32_t srcRepStride"


def _is_whole(lanes: Lanes, read: Region) -> bool:
    return read.dense and lanes.total == lanes.repeats * lanes.width


def _lane_loader(lanes: Lanes, read: Region, dtype: DataType, filler: float) -> Callable[[], Array]:
    """Gives whole repeats: a live view, where they lie in one piece."""
    if _is_whole(lanes, read):
        view = read.load(dtype.numpy)
        return lambda: view
    return lambda: all_lanes(lanes, read.load(dtype.numpy), filler)


def sum_lanes(core: Core, lanes: Lanes, dst: LocalTensor, src: Operand, work: LocalTensor | None) -> Instruction:
    """Repeats' sums are added as a tree through `work`, or with none, in turn by the accumulator."""
    if not lanes.total:
        return idle("ReduceSum", lanes)
    dtype = dst.dtype
    read, add = src.region(core, lanes), adder(core, dtype)
    written = dst.elements(core, 1, write=True, align=dtype.itemsize)
    partials = [] if work is None or lanes.repeats == 1 else [work.elements(core, lanes.repeats, write=True)]
    padded = 1 << (lanes.repeats - 1).bit_length()
    load, result = _lane_loader(lanes, read, dtype, 0), written.load(dtype.numpy)
    sums_of_repeats = tree_adder(load, lanes.width, add, live=_is_whole(lanes, read))
    running = np.empty(lanes.repeats, np.float32 if dtype is float16 else dtype.numpy)

    def run() -> None:
        sums = sums_of_repeats()
        if partials:
            partials[0].store(sums)
            total = tree_sums(np.concatenate([sums, np.zeros(padded - len(sums), sums.dtype)]), padded, add)
        else:
            total = np.add.accumulate(sums, 0, running.dtype, running)[-1:].astype(sums.dtype)
        result[...] = total
        registers_beside(read.space).results[_SUM] = total

    writes = [*partials, written]
    spread = everywhere(*(region.size for region in writes))
    return Instruction("ReduceSum", (read,), writes, run, PipeId.V, spread, modes=lanes.modes)


@vector_instruction(
    f"template <typename T, {SET_MASK}> void ReduceSum({_OPERANDS}, int32_t count)",
    python="reduce_sum",
    types=Types(FLOATS, (*FLOATS, int32, uint32, *LONGS)),
)
def reduce_sum(
    core: Core, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, count: int, is_set_mask: bool = True
) -> Instruction:
    lanes = counted(core, lanes_in_repeat(src.dtype), count, is_set_mask)
    uses_work = core.arch.sum_uses_work and src.dtype not in LONGS and lanes.repeats > 4
    return sum_lanes(core, lanes, dst, Operand(src), shared_tmp_buffer if uses_work else None)


@vector_instruction(
    f"template <typename T> void ReduceSum({_OPERANDS}, {_REPEATS})",
    length="int32_t",
    python="reduce_sum",
    types=Types(FLOATS, (*FLOATS, int32, uint32)),
)
def reduce_sum_masked(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor,
    mask: Mask,
    repeat_time: int,
    src_rep_stride: int,
) -> Instruction:
    lanes = masked(core, lanes_in_repeat(src.dtype), mask, repeat_time)
    return sum_lanes(core, lanes, dst, Operand(src, 1, src_rep_stride), shared_tmp_buffer)


def extreme_of_lanes(
    core: Core, kind: ReduceType, lanes: Lanes, dst: LocalTensor, src: Operand, work: LocalTensor, with_index: bool
) -> Instruction:
    name = f"Reduce{kind.name.title()}"
    if not lanes.total:
        return idle(name, lanes)
    dtype = dst.dtype
    read, filler = src.region(core, lanes), neutral(kind, dtype)
    if with_index and dtype.bits == 16 and lanes.extent > 1 << 16:
        raise Fault(
            Kind.INVALID_ARGUMENT, f"{name} of {dtype} gives an index up to 65535, and {lanes.extent} lanes need more"
        )
    written = dst.elements(core, 1 + with_index, write=True, align=dtype.itemsize)
    uses_work = core.arch.extreme_uses_work and lanes.repeats > 1
    partials = [work.elements(core, 2 * lanes.repeats, write=True)] if uses_work else []
    starts = np.arange(lanes.repeats) * lanes.width
    pitch = lanes.width if src.repeat_stride is None else src.repeat_stride * lanes.width // 8

    load, word = _lane_loader(lanes, read, dtype, filler), f"u{dtype.itemsize}"
    result, result_words = written.load(dtype.numpy), written.load(word)
    pairs = [(each.load(dtype.numpy)[0::2], each.load(word)[1::2]) for each in partials]

    def run() -> None:
        values = load()
        indices = extreme_indices(kind, values, lanes.width)
        bests = values.take(starts + indices)
        repeat = int(extreme_indices(kind, bests, len(bests))[0])
        best, place = bests[repeat], repeat * pitch + int(indices[repeat])
        for partial_bests, partial_indices in pairs:
            partial_bests[...], partial_indices[...] = bests, indices
        result[0] = best
        if with_index:
            result_words[1] = place & (1 << dtype.bits) - 1
        registers_beside(read.space).results[EXTREME] = lambda: (best, place)

    writes = [*partials, written]
    spread = everywhere(*(region.size for region in writes))
    return Instruction(name, (read,), writes, run, PipeId.V, spread, modes=lanes.modes)


def _declare_extreme(kind: ReduceType) -> None:
    head = f"template <typename T> void Reduce{kind.name.title()}({_OPERANDS}"
    declare = partial(vector_instruction, length="int32_t", python=f"reduce_{kind.name.lower()}")
    words = (*FLOATS, *SIGNED, *UNSIGNED)

    @declare(f"{head}, int32_t count, bool calIndex = false)", types=Types(FLOATS, (*words, *LONGS)))
    def by_count(
        core: Core,
        dst: LocalTensor,
        src: LocalTensor,
        shared_tmp_buffer: LocalTensor,
        count: int,
        cal_index: bool = False,
    ) -> Instruction:
        lanes = counted(core, lanes_in_repeat(src.dtype), count)
        return extreme_of_lanes(core, kind, lanes, dst, Operand(src), shared_tmp_buffer, cal_index)

    @declare(f"{head}, {_REPEATS}, bool calIndex = false)", types=Types(FLOATS, words))
    def by_mask(
        core: Core,
        dst: LocalTensor,
        src: LocalTensor,
        shared_tmp_buffer: LocalTensor,
        mask: Mask,
        repeat_time: int,
        src_rep_stride: int,
        cal_index: bool = False,
    ) -> Instruction:
        lanes = masked(core, lanes_in_repeat(src.dtype), mask, repeat_time)
        return extreme_of_lanes(core, kind, lanes, dst, Operand(src, 1, src_rep_stride), shared_tmp_buffer, cal_index)


_declare_extreme(ReduceType.MAX)
_declare_extreme(ReduceType.MIN)


@scalar_call("template <typename T> T GetAccVal()", python="get_acc_val", on=CoreKind.VECTOR)
@scalar_call("template <typename T> T GetReduceRepeatSumSpr()", python="get_reduce_repeat_sum_spr", on=CoreKind.VECTOR)
def last_sum(core: Core, dtype: DataType) -> Scalar:
    return dtype.from_bits(int.from_bytes(result_of(core, _SUM).tobytes(), "little"))


def last_extreme(core: Core, dtype: DataType) -> tuple[Scalar, Scalar]:
    """The index comes as the bits of a `dtype`."""
    value, index = result_of(core, EXTREME)()
    return dtype.from_bits(int.from_bytes(value.tobytes(), "little")), dtype.from_bits(index)


for _name, _python in (
    ("GetReduceRepeatMaxMinSpr", "get_reduce_repeat_max_min_spr"),
    ("GetReduceMaxMinCount", "get_reduce_max_min_count"),
):
    _declare = partial(scalar_call, on=CoreKind.VECTOR, types=Types(FLOATS, ()))
    _declare(f"template <typename T> void {_name}(T& value, T& index)", python=_python)(last_extreme)
