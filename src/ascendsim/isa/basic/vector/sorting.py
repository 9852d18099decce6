"""Sorting and merging, in descending order. Results are 8-byte records: a score, then at byte 4 its index.

The 310P sorts region proposals instead: see proposals.py.
"""

from __future__ import annotations

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.vector import proposals
from ascendsim.isa.basic.vector.forms import tensors, vector_instruction
from ascendsim.isa.basic.vector.overlaps import require_apart
from ascendsim.isa.basic.vector.proposals import descending
from ascendsim.isa.basic.vector.rearranging import rearrangement
from ascendsim.isa.basic.vector.registers import registers_beside, result_of
from ascendsim.isa.basic.vector.type_sets import FLOATS
from ascendsim.isa.cpp_types import U8, U16, Cpp, record
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import DataType, float32
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import Region

RECORD_BYTES = 8
_RUN = 32  # records that one repeat sorts
_LONGEST_LIST = 4095
_MERGE = "MrgSort"
_LISTS_OF_VALID_BIT = {0b0011: 2, 0b0111: 3, 0b1111: 4}
_Source = Annotated[LocalTensor, Cpp("LocalTensor<T>")]


@record(template="typename T", constructors=[["src1", "src2", "src3", "src4"]])
@dataclass
class MrgSortSrcList:
    src1: _Source
    src2: _Source
    src3: _Source
    src4: _Source


@record()
@dataclass
class MrgSort4Info:
    element_lengths: Annotated[Sequence[int], Cpp("uint16_t", length=4)] = (0, 0, 0, 0)
    if_exhausted_suspension: bool = False
    valid_bit: U16 = 0
    repeat_times: U8 = 1


def _record_bytes(core: Core, dtype: DataType) -> int:
    return proposals.FIELDS * dtype.itemsize if core.arch.sorts_proposals else RECORD_BYTES


def _records_in(repeats: int) -> int:
    if not 0 <= repeats <= 255:
        raise InvalidArgument(f"a repeat count of {repeats}; the range is 0 to 255")
    return repeats * _RUN


def _sort(
    core: Core,
    name: str,
    dst: LocalTensor,
    scores: LocalTensor,
    indices: LocalTensor,
    count: int,
    run: int,
    work: Region | None = None,
) -> Instruction:
    reads = scores.elements(core, count), indices.elements(core, count)
    written, size = dst.region(core, count * RECORD_BYTES, write=True), scores.dtype.itemsize

    def late() -> Instruction:
        order = descending(reads[0].load(scores.dtype.numpy), run)

        def arrange(score_bytes: NDArray[Any], index_bytes: NDArray[Any]) -> Sequence[NDArray[Any]]:
            records = np.zeros((count, RECORD_BYTES), np.uint8)
            records[:, :size], records[:, 4:] = score_bytes.reshape(-1, size), index_bytes.reshape(-1, 4)
            return [records[order]]

        return rearrangement(name, reads, (written,), 1, arrange, work=work)

    return Instruction(name, pipe=PipeId.V, late=late)


@vector_instruction(
    "template <typename T>"
    f" void Sort32({tensors('dst', 'src0')}, {tensors('src1', of='uint32_t')}, int32_t repeatTime)",
    python="sort32",
    needs="sorts_pairs",
    types=Types(FLOATS),
)
def sort32(core: Core, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_time: int) -> Instruction | None:
    return _sort(core, "Sort32", dst, src0, src1, _records_in(repeat_time), _RUN) if repeat_time else None


@vector_instruction(
    f"template <typename T, bool isFullSort> void Sort({tensors('dst', 'concat')}, {tensors('index', of='uint32_t')},"
    f" {tensors('tmp')}, int32_t repeatTime)",
    python="sort",
    types=Types(FLOATS),
)
def sort(
    core: Core,
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: int,
    is_full_sort: bool = True,
) -> Instruction | None:
    if core.arch.sorts_proposals:
        work = tmp if is_full_sort and repeat_time > 1 else None
        return proposals.sort(core, "Sort", dst, concat, repeat_time, index, work)
    count = _records_in(repeat_time)
    if not is_full_sort or repeat_time <= 1:
        return _sort(core, "Sort", dst, concat, index, count, _RUN) if count else None
    return _sort(core, "Sort", dst, concat, index, count, count, tmp.region(core, count * RECORD_BYTES, write=True))


@vector_instruction(
    f"template <typename T> void Extract({tensors('dstValue')}, {tensors('dstIndex', of='uint32_t')}, {tensors('src')},"
    " int32_t repeatTime)",
    python="extract",
    types=Types(FLOATS),
)
def extract(
    core: Core, dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: int
) -> Instruction | None:
    if core.arch.sorts_proposals:
        return proposals.split(core, dst_value, dst_index, src, repeat_time)
    count, size = _records_in(repeat_time), src.dtype.itemsize
    writes = dst_value.elements(core, count, write=True), dst_index.elements(core, count, write=True)

    def arrange(records: NDArray[Any]) -> Sequence[NDArray[Any]]:
        return records.reshape(count, RECORD_BYTES)[:, :size], records.reshape(count, RECORD_BYTES)[:, 4:]

    return rearrangement("Extract", (src.region(core, count * RECORD_BYTES),), writes, 1, arrange) if count else None


def _merged_order(scores: NDArray[Any], lengths: Sequence[int]) -> NDArray[np.intp]:
    """A merge only ever compares the lists' heads, so in an unsorted list a record waits for the least before it."""
    lists = np.split(scores.astype(np.float32), np.cumsum(lengths)[:-1])
    return descending(np.concatenate([np.minimum.accumulate(each) for each in lists]), len(scores))


@vector_instruction(
    "template <typename T>"
    f" void MrgSort({tensors('dst')}, const MrgSortSrcList<T>& sortList, const MrgSort4Info& params)",
    python="mrg_sort",
    types=Types(FLOATS),
    needs="sorts_pairs",
)
@vector_instruction(
    "template <typename T>"
    f" void MrgSort4({tensors('dst')}, const MrgSortSrcList<T>& sortList, const MrgSort4Info& params)",
    python="mrg_sort4",
    types=Types(FLOATS),
    needs="sorts_proposals",
)
def merge(core: Core, dst: LocalTensor, sort_list: MrgSortSrcList, params: MrgSort4Info) -> Instruction | None:
    size, score = _record_bytes(core, dst.dtype), proposals.SCORE * core.arch.sorts_proposals
    if params.valid_bit not in _LISTS_OF_VALID_BIT:
        raise InvalidArgument(f"MrgSort takes a validBit of 3, 7 or 15, not {params.valid_bit}")
    lengths = [int(length) for length in params.element_lengths[: _LISTS_OF_VALID_BIT[params.valid_bit]]]
    if max(lengths) > _LONGEST_LIST:
        raise InvalidArgument(f"a list of {max(lengths)} records; MrgSort takes up to {_LONGEST_LIST}")
    total, repeats = sum(lengths), params.repeat_times
    if repeats > 1 and (params.if_exhausted_suspension or lengths != lengths[:1] * 4):
        raise InvalidArgument("MrgSort repeats only over four lists of one length, without suspension")
    if not total or not repeats:
        return None
    sources = sort_list.src1, sort_list.src2, sort_list.src3, sort_list.src4
    reads = [
        source.region(core, length * size, (repeats, total * size), align=size)
        for source, length in zip(sources, lengths, strict=False)
    ]
    # A merge that stops early writes less, and programs size the destination for what they know it will write.
    stops, origin = params.if_exhausted_suspension, dst.region(core, 0)
    whole = None if stops else dst.region(core, repeats * total * size, write=True)
    ub = core.buffer(dst.kind)
    require_apart(core, _MERGE, [whole or Region(ub, origin.start, RECORD_BYTES)], reads)
    ends = np.cumsum(lengths)

    def joined(*lists: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([each.reshape(repeats, -1, size // 8) for each in lists], axis=1)

    def late() -> Instruction:
        records = joined(*(read.load(np.uint64) for read in reads))
        scores = records.view(dst.dtype.numpy)[:, :, score]
        order = np.stack([_merged_order(row, lengths) for row in scores])
        if stops:
            order = order[:, : int(np.isin(order[0], ends - 1).argmax()) + 1]
        taken = np.bincount(np.searchsorted(ends, order[0], "right"), minlength=4)
        registers_beside(ub).results[_MERGE] = tuple(map(int, taken))
        written = whole or ub.checked(Region(ub, origin.start, order.size * size), write=True)
        return rearrangement(
            _MERGE, reads, (written,), 8, lambda *lists: [np.take_along_axis(joined(*lists), order[:, :, None], 1)]
        )

    return Instruction(_MERGE, pipe=PipeId.V, late=late)


@scalar_call(
    "void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3, uint16_t& list4)",
    python="get_mrg_sort_result",
    on=CoreKind.VECTOR,
)
def merged_counts(core: Core) -> tuple[int, int, int, int]:
    counts: tuple[int, int, int, int] = result_of(core, _MERGE)
    return counts


@scalar_call(
    f"template <typename T, bool isExhaustedSuspension = false> void MrgSort({tensors('dst')},"
    " const MrgSortSrcList<T>& sortList, const uint16_t elementCountList[4], uint32_t sortedNum[4], uint16_t validBit,"
    " int32_t repeatTime)",
    python="mrg_sort",
    on=CoreKind.VECTOR,
    types=Types(FLOATS),
    cpp=False,  # an array cannot come back over the wire: vector.h has this form
)
def merge_and_count(
    core: Core,
    dst: LocalTensor,
    sort_list: MrgSortSrcList,
    element_count_list: Sequence[int],
    sorted_num: MutableSequence[int],
    valid_bit: int,
    repeat_time: int,
    is_exhausted_suspension: bool = False,
) -> None:
    work = merge(
        core, dst, sort_list, MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time)
    )
    if work is not None:
        core.issue(work.but(site=core.site))
        if is_exhausted_suspension:
            sorted_num[:] = merged_counts(core)


@scalar_call("template <typename T> uint32_t GetSortLen(uint32_t elemCount)", python="get_sort_len", cpp=False)
def sorted_length(core: Core, elem_count: int, dtype: DataType = float32) -> int:
    return elem_count * _record_bytes(core, dtype) // dtype.itemsize


@scalar_call("template <typename T> uint32_t GetSortOffset(uint32_t elemOffset)", python="get_sort_offset", cpp=False)
def sorted_offset(core: Core, elem_offset: int, dtype: DataType = float32) -> int:
    return sorted_length(core, elem_offset, dtype)
