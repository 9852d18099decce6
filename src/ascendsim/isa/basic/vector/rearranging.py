"""Instructions that move elements without changing them: Copy, Interleave and DeInterleave."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.vector.forms import SET_MASK, tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import Lanes, Mask, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Operand, idle
from ascendsim.isa.basic.vector.type_sets import FLOAT4S, FLOAT8S, REALS, WORDS
from ascendsim.isa.cpp_types import U16, record
from ascendsim.isa.declare import Types
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import ByteMask, Instruction, PipeId
from ascendsim.machine.regions import POISON, Region

_LONGEST_REPEAT_STRIDE = 4095
_COPIED = (*REALS, *FLOAT8S, *FLOAT4S)


def rearrangement(
    name: str,
    reads: Sequence[Region],
    writes: Sequence[Region],
    itemsize: int,
    arrange: Callable[..., Sequence[NDArray[Any]]],
    modes: dict[str, object] | None = None,
    work: Region | None = None,
) -> Instruction:
    """`arrange` gives each write's elements from each read's. Undefined bytes move just as the data does.

    `work` is a temporary buffer, which is left undefined.
    """
    word = f"u{itemsize}"

    def run() -> None:
        results = [np.array(result) for result in arrange(*(read.load(word) for read in reads))]
        if work is not None:
            work.load().fill(POISON)
        for write, result in zip(writes, results, strict=True):
            write.store(result)

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        results = arrange(*(np.ascontiguousarray(mask).view(word) for mask in undefined))
        moved = [np.ascontiguousarray(result).reshape(-1).view(np.uint8) != 0 for result in results]
        return moved if work is None else [np.ones(work.size, np.bool_), *moved]

    everything = writes if work is None else (work, *writes)
    return Instruction(name, reads, everything, run, PipeId.V, spread, modes=modes, leaves_undefined=work is not None)


@record()
@dataclass
class CopyRepeatParams:
    dst_stride: U16 = 0
    src_stride: U16 = 0
    dst_repeat_size: U16 = 8
    src_repeat_size: U16 = 8


def copy_lanes(core: Core, lanes: Lanes, dst: Operand, src: Operand) -> Instruction:
    if not lanes.total:
        return idle("Copy", lanes)
    read, written = src.region(core, lanes), dst.region(core, lanes, write=True)
    return rearrangement("Copy", (read,), (written,), 1, lambda source: [source], lanes.modes)


# Programs for chips that lack this form define their own. With U, theirs is the more specialised, and is chosen.
@vector_instruction(
    f"template <typename T, {SET_MASK}, typename U = T>"
    " void Copy(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count)",
    python="copy",
    hints=["isSetMask"],
    types=Types((), _COPIED),
)
def copy(core: Core, dst: LocalTensor, src: LocalTensor, count: int) -> Instruction:
    if src.dtype is not dst.dtype:
        raise InvalidArgument(f"Copy takes two tensors of one type, not {dst.dtype.name} and {src.dtype.name}")
    return copy_lanes(core, Lanes.leading(lanes_in_repeat(dst.dtype), count), Operand(dst), Operand(src))


@vector_instruction(
    f"template <typename T, {SET_MASK}> void Copy({tensors('dst', 'src')}, MASK, uint8_t repeatTime,"
    " const CopyRepeatParams& repeatParams)",
    python="copy",
    types=Types(WORDS, _COPIED),
)
def copy_masked(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: int,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> Instruction:
    """In counter mode, unlike other calls, the mask is the length of each repeat."""
    longest = max(repeat_params.dst_repeat_size, repeat_params.src_repeat_size)
    if longest > _LONGEST_REPEAT_STRIDE:
        raise InvalidArgument(f"a repeat stride of {longest}; the range is 0 to {_LONGEST_REPEAT_STRIDE}")
    lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_time, is_set_mask)
    if lanes.by_count:
        lanes = Lanes.long_repeats(lanes.total, repeat_time, lanes.modes)
    return copy_lanes(
        core,
        lanes,
        Operand(dst, repeat_params.dst_stride, repeat_params.dst_repeat_size),
        Operand(src, repeat_params.src_stride, repeat_params.src_repeat_size),
    )


def _shuffle(
    core: Core,
    name: str,
    results: Sequence[LocalTensor],
    sources: Sequence[LocalTensor],
    count: int,
    arrange: Callable[..., Sequence[NDArray[Any]]],
) -> Instruction | None:
    if count % 2:
        raise InvalidArgument(f"{name} needs an even count, not {count}")
    reads = [source.elements(core, count) for source in sources]
    writes = [result.elements(core, count * len(sources) // 2, write=True) for result in results]
    return rearrangement(name, reads, writes, sources[0].dtype.itemsize, arrange) if count else None


def _alternate(*sources: NDArray[Any]) -> Sequence[NDArray[Any]]:
    joined = np.concatenate(sources)
    return joined[0::2], joined[1::2]


_FOUR = tensors("dst0", "dst1", "src0", "src1")


@vector_instruction(
    f"template <typename T> void Interleave({_FOUR}, int32_t count)", python="interleave", types=Types((), REALS)
)
def interleave(
    core: Core, dst0: LocalTensor, dst1: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int
) -> Instruction | None:
    return _shuffle(core, "Interleave", (dst0, dst1), (src0, src1), count, lambda *pair: np.split(np.stack(pair, 1), 2))


@vector_instruction(
    f"template <typename T> void DeInterleave({_FOUR}, int32_t count)", python="de_interleave", types=Types((), REALS)
)
def deinterleave(
    core: Core, dst0: LocalTensor, dst1: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int
) -> Instruction | None:
    return _shuffle(core, "DeInterleave", (dst0, dst1), (src0, src1), count, _alternate)


@vector_instruction(
    f"template <typename T> void DeInterleave({tensors('dst0', 'dst1', 'src')}, int32_t srcCount)",
    python="de_interleave",
    types=Types((), REALS),
)
def deinterleave_one(
    core: Core, dst0: LocalTensor, dst1: LocalTensor, src: LocalTensor, src_count: int
) -> Instruction | None:
    return _shuffle(core, "DeInterleave", (dst0, dst1), (src,), src_count, _alternate)
