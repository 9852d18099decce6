"""Instructions that fill a tensor."""

from __future__ import annotations

from typing import Any

from ascendsim.isa.basic.vector.forms import SET_MASK, tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Operand, Single, elementwise
from ascendsim.isa.basic.vector.type_sets import COMPLEX, FLOAT4S, FLOAT8S, REALS, WORDS
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import Scalar, bool8, uint8
from ascendsim.isa.numbers.arithmetic import fill
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

_ANY = (bool8, *REALS, *FLOAT8S, *FLOAT4S, *COMPLEX)


@vector_instruction(
    f"template <typename T, typename S> void Duplicate({tensors('dst')}, const S& scalar, int32_t count)",
    python="duplicate",
    types=Types(WORDS, _ANY),
)
def duplicate(core: Core, dst: LocalTensor, scalar: Scalar, count: int) -> Instruction:
    return _fill_leading(core, dst, dst.dtype.convert(scalar), count)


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
    return elementwise(core, "Duplicate", lanes, fill, result, dst.dtype.convert(scalar))
