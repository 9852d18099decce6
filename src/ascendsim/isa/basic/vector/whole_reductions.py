"""ReduceSum, ReduceMax and ReduceMin, which reduce all their input to one result."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ascendsim.isa.basic.sync.inner import flag, with_steps, with_wait_inside
from ascendsim.isa.basic.vector.forms import SET_MASK, tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import Lanes, Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Operand, idle
from ascendsim.isa.basic.vector.reducing import (
    EXTREME,
    ReduceType,
    add_as_tree,
    adder,
    all_lanes,
    extreme_indices,
    load_repeats,
    neutral,
)
from ascendsim.isa.basic.vector.registers import registers_beside, result_of
from ascendsim.isa.basic.vector.type_sets import FLOATS, LONGS, SIGNED, UNSIGNED
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import DataType, Scalar, int32, uint32
from ascendsim.isa.numbers.arithmetic import running_sum
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.spreading import everywhere
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.steps import Steps
from ascendsim.support.mapping import round_up

_SUM = "ReduceSum with a count"
_OPERANDS = tensors("dst", "src", "sharedTmpBuffer")
_REPEATS = "MASK, int32_t repeatTime, int32_t srcRepStride"
_SCALAR_READS = [flag(PipeId.V, PipeId.S)]
_SCALAR_WRITES = [*_SCALAR_READS, flag(PipeId.S, PipeId.V), flag(PipeId.S, PipeId.MTE3)]


def _finished_by_scalar(core: Core, work: Instruction) -> Instruction:
    """Without registers, the scalar unit waits for the result, stores it, and signals V and MTE3."""
    return work if core.arch.register_vectors or not work.writes else with_steps(work, after=_SCALAR_WRITES)


def _is_whole(lanes: Lanes, read: Region) -> bool:
    return read.dense and lanes.total == lanes.repeats * lanes.width


def _lane_loader(lanes: Lanes, read: Region, dtype: DataType, filler: float) -> Callable[[], Array]:
    """Gives whole repeats: a live view, where they lie in one piece."""
    if _is_whole(lanes, read):
        view = read.load(dtype.numpy)
        return lambda: view
    return lambda: all_lanes(lanes, read.load(dtype.numpy), filler)


def _keep_sum(ub: Space, result: Array) -> None:
    registers_beside(ub).results[_SUM] = result.tobytes()


def sum_lanes(core: Core, lanes: Lanes, dst: LocalTensor, src: Operand, work: LocalTensor | None) -> Instruction:
    """Repeats' sums are added as a tree through `work`, or with none, in turn by the accumulator."""
    if not lanes.total:
        return idle("ReduceSum", lanes)
    dtype = dst.dtype
    read, add = src.region(core, lanes), adder(core, dtype)
    written = dst.elements(core, 1, write=True, align=dtype.itemsize)
    in_registers = core.arch.register_vectors and lanes.repeats == 1
    partials = [] if work is None or in_registers else [work.elements(core, lanes.repeats, write=True)]
    steps, result = Steps(read.space), written.load(dtype.numpy)
    sums = add_as_tree(steps, load_repeats(steps, lanes, read, dtype, 0), lanes.width, add)
    if partials:
        padded = steps.scratch(1 << (lanes.repeats - 1).bit_length(), sums.dtype)
        steps.copy(sums, padded[: len(sums)])
        if len(padded) > len(sums):
            steps.copy(np.zeros((), sums.dtype), padded[len(sums) :])
        steps.store(sums, partials[0])
        steps.copy(add_as_tree(steps, padded, len(padded), add), result)
    else:
        steps.add(running_sum, sums, result)
    steps.add(_keep_sum, read.space, result)
    writes = [*partials, written]
    spread = everywhere(*(region.size for region in writes))
    return Instruction("ReduceSum", (read,), writes, steps, PipeId.V, spread, modes=lanes.modes)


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
    work = sum_lanes(core, lanes, dst, Operand(src), shared_tmp_buffer if uses_work else None)
    if core.arch.register_vectors and src.dtype in FLOATS:  # it keeps the sum for GetAccVal
        return with_steps(work, after=_SCALAR_READS)
    return _finished_by_scalar(core, work)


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
    work = sum_lanes(core, lanes, dst, Operand(src, 1, src_rep_stride), shared_tmp_buffer)
    # A third round, over the sums of the repeats' sums, writes the result itself.
    return _finished_by_scalar(core, work) if lanes.repeats <= lanes.width else with_wait_inside(work, PipeId.V)


def extreme_of_lanes(
    core: Core, kind: ReduceType, lanes: Lanes, dst: LocalTensor, src: Operand, work: LocalTensor, with_index: bool
) -> Instruction:
    name = f"Reduce{kind.name.title()}"
    if not lanes.total:
        return idle(name, lanes)
    dtype = dst.dtype
    read, filler = src.region(core, lanes), neutral(kind, dtype)
    if with_index and dtype.bits == 16 and lanes.extent > 1 << 16:
        raise InvalidArgument(f"{name} of {dtype} gives an index up to 65535, and {lanes.extent} lanes need more")
    written = dst.elements(core, 1 + with_index, write=True, align=dtype.itemsize)
    direct = with_index and lanes.repeats == 1  # one instruction gives both the value and the index
    uses_work = core.arch.extreme_uses_work and not direct
    partials = [work.elements(core, _work_elements(lanes, with_index), write=True)] if uses_work else []
    starts = np.arange(lanes.repeats) * lanes.width
    pitch = lanes.width if src.repeat_stride is None else src.repeat_stride * lanes.width // 8

    load, word = _lane_loader(lanes, read, dtype, filler), f"u{dtype.itemsize}"
    result, result_words = written.load(dtype.numpy), written.load(word)
    first_round = min(2 * lanes.repeats, partials[0].size // dtype.itemsize) if partials else 0
    pairs = [(each.load(dtype.numpy)[0:first_round:2], each.load(word)[1:first_round:2]) for each in partials]

    def run() -> None:
        values = load()
        indices = extreme_indices(kind, values, lanes.width)
        bests = values.take(starts + indices)
        repeat = int(extreme_indices(kind, bests, len(bests))[0])
        best, place = bests[repeat], repeat * pitch + int(indices[repeat])
        for partial_bests, partial_indices in pairs:
            partial_bests[...], partial_indices[...] = bests[: first_round // 2], indices[: first_round // 2]
        result[0] = best
        if with_index:
            result_words[1] = place & (1 << dtype.bits) - 1
        registers_beside(read.space).results[EXTREME] = lambda: (best, place)

    writes = [*partials, written]
    spread = everywhere(*(region.size for region in writes))
    instruction = Instruction(name, (read,), writes, run, PipeId.V, spread, modes=lanes.modes)
    return instruction if direct else _finished_by_scalar(core, instruction)


def _work_elements(lanes: Lanes, with_index: bool) -> int:
    """Each round leaves a value and an index for each repeat. To trace an index back, all rounds are kept."""
    repeats = max(lanes.total // lanes.width, 1) if lanes.by_count else lanes.repeats
    total, latest = 0, 2 * repeats
    while with_index and latest > 2:
        total, latest = total + round_up(latest, lanes.width // 8), 2 * -(-latest // lanes.width)
    return total + latest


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
    return dtype.from_bits(int.from_bytes(result_of(core, _SUM), "little"))


@scalar_call("int64_t GetAccVal()", on=CoreKind.VECTOR)
@scalar_call("int64_t GetReduceRepeatSumSpr()", on=CoreKind.VECTOR)
def last_sum_bits(core: Core) -> int:
    return int.from_bytes(result_of(core, _SUM), "little") & 0xFFFFFFFF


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
