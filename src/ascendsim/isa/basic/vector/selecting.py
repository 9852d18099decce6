"""Select, which takes each element from one of two sources as a bit says."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.forms import (
    SET_MASK,
    BinaryConfig,
    config_parameter,
    one_as_scalar,
    repeat_parameters,
    tensors,
    vector_instruction,
)
from ascendsim.isa.basic.vector.masks import Lanes, Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import BinaryRepeatParams, Operand, Single, idle, loader, undefined_elements
from ascendsim.isa.basic.vector.registers import registers_beside
from ascendsim.isa.basic.vector.type_sets import COMPLEX, FLOATS, REALS, WORDS
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.buffers import Buffer
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import ByteMask, Instruction, PipeId
from ascendsim.machine.regions import Region


@enumeration("uint8_t", name="SELMODE")
class SelMode(IntEnum):
    VSEL_CMPMASK_SPR = 0  # every repeat uses the first repeat's bits
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


def _bit_numbers(lanes: Lanes, mode: SelMode) -> Array:
    return lanes.numbers() % lanes.width if mode == SelMode.VSEL_CMPMASK_SPR else lanes.numbers()


def _bytes_of_bits(lanes: Lanes, mode: SelMode) -> int:
    return int(_bit_numbers(lanes, mode).max()) // 8 + 1


def _selection(
    core: Core, lanes: Lanes, mode: SelMode, dst: Operand, sources: Sequence[Any]
) -> Callable[[Region | Array, Any], Instruction]:
    """Gives the instruction, once told where its bits are and, if a register holds it, what its scalar is."""
    size = dst.tensor.dtype.itemsize
    written = dst.region(core, lanes, write=True)
    regions = [source.region(core, lanes) if isinstance(source, Operand | Single) else None for source in sources]
    numbers: Array | slice = _bit_numbers(lanes, mode)
    if lanes.is_dense and (mode != SelMode.VSEL_CMPMASK_SPR or lanes.repeats == 1):
        numbers = slice(lanes.total)

    def instruction(bits: Region | Array, scalar: Any) -> Instruction:
        loads = [
            loader(scalar if each is None else each, region) for each, region in zip(sources, regions, strict=True)
        ]

        def flags() -> Array:
            return np.unpackbits(bits.load() if isinstance(bits, Region) else bits, bitorder="little")[numbers]

        def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
            masks = iter(undefined)
            first, second = (undefined_elements(next(masks), size) if region else False for region in regions)
            chosen = np.where(flags(), first, second)
            return [
                np.repeat(chosen | np.repeat(next(masks), 8)[numbers] if isinstance(bits, Region) else chosen, size)
            ]

        def run() -> None:
            written.store(np.where(flags(), *(load().view(f"u{size}") for load in loads)))

        reads = [region for region in (*regions, bits) if isinstance(region, Region)]
        return Instruction("Select", reads, (written,), run, PipeId.V, spread, modes=lanes.modes)

    return instruction


def select_lanes(
    core: Core, lanes: Lanes, mode: SelMode, dst: Operand, bits: LocalTensor, *sources: Any
) -> Instruction:
    if not lanes.total:
        return idle("Select", lanes)
    return _selection(core, lanes, mode, dst, sources)(bits.region(core, _bytes_of_bits(lanes, mode)), None)


def _two_tensors(core: Core, mode: SelMode, config: BinaryConfig | None, first: Operand, second: Operand) -> Any:
    if mode != SelMode.VSEL_TENSOR_SCALAR_MODE:
        return first, second
    if not core.arch.scalars_in_tensors:
        raise InvalidArgument("Select with VSEL_TENSOR_SCALAR_MODE needs a scalar as src1, not a tensor")
    return one_as_scalar(config or BinaryConfig(), first, second)


def _scalar(mode: SelMode, dst: LocalTensor, value: Scalar) -> Any:
    if mode != SelMode.VSEL_TENSOR_SCALAR_MODE:
        raise InvalidArgument("Select between a tensor and a scalar needs VSEL_TENSOR_SCALAR_MODE")
    return dst.dtype.convert(value)


def _sources(core: Core, mode: SelMode, config: BinaryConfig | None, dst: LocalTensor, *operands: Operand) -> Any:
    """An operand may hold a number in place of its tensor."""
    if all(isinstance(each.tensor, LocalTensor) for each in operands):
        return _two_tensors(core, mode, config, *operands)
    return [each if isinstance(each.tensor, LocalTensor) else _scalar(mode, dst, each.tensor) for each in operands]


def select(
    core: Core,
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: Any,
    src1: Any,
    sel_mode: SelMode,
    count: int,
    config: BinaryConfig | None = None,
) -> Instruction:
    sources = _sources(core, sel_mode, config, dst, Operand(src0), Operand(src1))
    return select_lanes(
        core, counted(core, lanes_in_repeat(dst.dtype), count), sel_mode, Operand(dst), sel_mask, *sources
    )


def select_masked(
    core: Core,
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: Any,
    src1: Any,
    sel_mode: SelMode,
    mask: Mask,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
    config: BinaryConfig | None = None,
) -> Instruction:
    lanes = masked(core, lanes_in_repeat(dst.dtype), mask, repeat_times, is_set_mask)
    result, *operands = repeat_params.operands(dst, src0, src1)
    return select_lanes(core, lanes, sel_mode, result, sel_mask, *_sources(core, sel_mode, config, dst, *operands))


for _pair, _on_2201 in (
    (tensors("src0", "src1"), FLOATS),
    (f"{tensors('src0')}, const S& src1", FLOATS),
    (f"const S& src0, {tensors('src1')}", ()),
):
    _call = (
        f"{config_parameter(BinaryConfig)}, typename T, typename U{', typename S' * ('S&' in _pair)}>"
        f" void Select({tensors('dst')}, {tensors('selMask', of='U')}, {_pair}, SELMODE selMode"
    )
    vector_instruction(
        f"template <typename T0 = void, typename T1 = void, {_call}, uint32_t count)",
        python="select",
        types=Types(_on_2201, (*REALS, *COMPLEX)),
    )(select)
    vector_instruction(
        f"template <typename T0 = void, typename T1 = void, {SET_MASK}, {_call}, {repeat_parameters('Binary')})",
        python="select",
        types=Types(_on_2201, WORDS),
    )(select_masked)


def _register(ub: Buffer) -> Array:
    return registers_beside(ub).compare_mask


@vector_instruction(
    f"template <typename T, SELMODE selMode> void Select({tensors('dst', 'src0', 'src1')}, uint8_t repeatTimes,"
    " const BinaryRepeatParams& repeatParams)",
    python="select",
    types=Types(FLOATS, WORDS),
)
def select_by_register(
    core: Core,
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
    sel_mode: SelMode,
) -> Instruction:
    """The compare register holds the bits, or in tensor-tensor mode their address."""
    lanes = masked(core, lanes_in_repeat(dst.dtype), 0, repeat_times, is_set_mask=False)
    if not lanes.total:
        return idle("Select", lanes)
    result, *operands = repeat_params.operands(dst, src0, src1)
    if sel_mode == SelMode.VSEL_TENSOR_SCALAR_MODE:
        raise InvalidArgument("this form of Select takes two tensors, so not VSEL_TENSOR_SCALAR_MODE")
    instruction, ub = _selection(core, lanes, sel_mode, result, operands), core.buffer(BufferKind.UB)

    def late() -> Instruction:
        if sel_mode == SelMode.VSEL_CMPMASK_SPR:
            return instruction(_register(ub), None)
        address = int(_register(ub).view(np.uint32)[0])
        return instruction(ub.checked(Region(ub, address, _bytes_of_bits(lanes, sel_mode))), None)

    return Instruction("Select", pipe=PipeId.V, late=late)


@vector_instruction(
    f"template <typename T, typename U> void Select({tensors('dst')}, {tensors('selMask', of='U')}, {tensors('src0')},"
    " uint8_t repeatTimes, const BinaryRepeatParams& repeatParams)",
    python="select",
    types=Types(FLOATS, WORDS),
)
def select_register_scalar(
    core: Core,
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
) -> Instruction:
    """The compare register holds the scalar."""
    lanes = masked(core, lanes_in_repeat(dst.dtype), 0, repeat_times, is_set_mask=False)
    if not lanes.total:
        return idle("Select", lanes)
    mode = SelMode.VSEL_TENSOR_SCALAR_MODE
    result, source, _ = repeat_params.operands(dst, src0, src0)
    instruction, ub = _selection(core, lanes, mode, result, [source, None]), core.buffer(BufferKind.UB)
    bits = sel_mask.region(core, _bytes_of_bits(lanes, mode))
    return Instruction("Select", pipe=PipeId.V, late=lambda: instruction(bits, _register(ub).view(dst.dtype.numpy)[0]))
