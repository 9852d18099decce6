"""Instructions that fill a tensor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.forms import SET_MASK, tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import BLOCK_BYTES, Lanes, Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Number, Operand, Single, elementwise, idle, undefined_elements
from ascendsim.isa.basic.vector.type_sets import ARITHMETIC, COMPLEX, FLOAT4S, FLOAT8S, REALS, WORDS
from ascendsim.isa.cpp_types import U16, record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import Scalar, bool8, int8, int64, uint8
from ascendsim.isa.numbers.arithmetic import fill
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.steps import Steps

_ANY = (bool8, *REALS, *FLOAT8S, *FLOAT4S, *COMPLEX)


@vector_instruction(
    f"template <typename T, typename S> void Duplicate({tensors('dst')}, const S& scalar, int32_t count)",
    python="duplicate",
    types=Types(WORDS, _ANY),
)
def duplicate(core: Core, dst: LocalTensor, scalar: Scalar, count: int) -> Instruction:
    return _fill_leading(core, dst, Number(scalar, dst.dtype), count)


@vector_instruction(
    f"template <typename T> void Duplicate({tensors('dst', 'src')}, int32_t count)",
    python="duplicate",
    types=Types((), _ANY),
)
def duplicate_first(core: Core, dst: LocalTensor, src: LocalTensor, count: int) -> Instruction:
    return _fill_leading(core, dst, Single(src.viewed(uint8) if src.dtype.bits < 8 else src), count)


def _fill_leading(core: Core, dst: LocalTensor, value: Any, count: int) -> Instruction:
    if dst.dtype.bits < 8:  # the value is a pair of elements
        dst, count = dst.viewed(uint8), (count + 1) // 2
    return elementwise(core, "Duplicate", counted(core, lanes_in_repeat(dst.dtype), count), fill, Operand(dst), value)


@vector_instruction(
    f"template <typename T, {SET_MASK}, typename S> void Duplicate({tensors('dst')}, const S& scalar, MASK,"
    " uint8_t repeatTimes, uint16_t dstBlockStride, uint8_t dstRepeatStride)",
    python="duplicate",
    types=Types(WORDS),
)
def duplicate_masked(
    core: Core,
    dst: LocalTensor,
    scalar: Scalar,
    mask: Mask,
    repeat_times: int,
    dst_block_stride: int,
    dst_repeat_stride: int,
    is_set_mask: bool = True,
) -> Instruction:
    lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_times, is_set_mask)
    result = Operand(dst, dst_block_stride, dst_repeat_stride)
    return elementwise(core, "Duplicate", lanes, fill, result, Number(scalar, dst.dtype))


def _count_up(core: Core, lanes: Lanes, dst: Operand, first: Scalar) -> Instruction:
    dtype = dst.tensor.dtype
    if not lanes.total:
        return idle("CreateVecIndex", lanes)
    written = dst.region(core, lanes, write=True)
    values = (lanes.numbers() + dtype.convert(first)).astype(dtype.numpy)
    return Instruction("CreateVecIndex", (), (written,), lambda: written.store(values), PipeId.V, modes=lanes.modes)


_INDEX = f"template <typename T, typename S> void CreateVecIndex({tensors('dst')}, const S& firstValue"


@vector_instruction(
    f"{_INDEX}, uint32_t count)", python="create_vec_index", types=Types(ARITHMETIC, (int8, *ARITHMETIC, int64))
)
def create_index(core: Core, dst: LocalTensor, first_value: Scalar, count: int) -> Instruction:
    return _count_up(core, counted(core, lanes_in_repeat(dst.dtype), count), Operand(dst), first_value)


@vector_instruction(
    f"{_INDEX}, MASK, uint8_t repeatTimes, uint16_t dstBlkStride, uint8_t dstRepStride)",
    python="create_vec_index",
    types=Types(ARITHMETIC),
)
def create_index_masked(
    core: Core,
    dst: LocalTensor,
    first_value: Scalar,
    mask: Mask,
    repeat_times: int,
    dst_blk_stride: int,
    dst_rep_stride: int,
) -> Instruction:
    lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_times)
    return _count_up(core, lanes, Operand(dst, dst_blk_stride, dst_rep_stride), first_value)


@record()
@dataclass
class BrcbRepeatParams:
    dst_blk_stride: U16 = 1
    dst_rep_stride: U16 = 8


@vector_instruction(
    "template <typename T>"
    f" void Brcb({tensors('dst', 'src0')}, uint8_t repeatTimes, const BrcbRepeatParams& repeatParams)",
    python="brcb",
    types=Types(WORDS, REALS),
)
def broadcast_blocks(
    core: Core, dst: LocalTensor, src0: LocalTensor, repeat_times: int, repeat_params: BrcbRepeatParams
) -> Instruction | None:
    """Each element of the source fills a block."""
    if not repeat_times:
        return None
    size, width = dst.dtype.itemsize, lanes_in_repeat(dst.dtype)
    read = src0.elements(core, 8 * repeat_times)
    result = Operand(dst, repeat_params.dst_blk_stride, repeat_params.dst_rep_stride)
    written = result.region(core, Lanes.repeated(width, repeat_times), write=True)
    steps, values = Steps(written.space), read.load(f"u{size}")
    blocks = steps.scratch(written.size // size, values.dtype)
    steps.copy(np.broadcast_to(values[:, None], (len(values), BLOCK_BYTES // size)), blocks.reshape(len(values), -1))
    steps.store(blocks, written)
    return Instruction(
        "Brcb",
        (read,),
        (written,),
        steps,
        PipeId.V,
        lambda undefined: [np.repeat(undefined_elements(undefined[0], size), BLOCK_BYTES)],
    )
