"""Compare and Compares, which give a bit for each element."""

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
from ascendsim.isa.basic.vector.operands import (
    BinaryRepeatParams,
    Operand,
    Single,
    UnaryRepeatParams,
    idle,
    lane_spread,
    loader,
)
from ascendsim.isa.basic.vector.registers import COMPARE_MASK_BYTES, registers_beside
from ascendsim.isa.basic.vector.type_sets import FLOATS, REALS, WORDS
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType, Scalar, float16, float64, int32
from ascendsim.isa.numbers.halves import Array, widen
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, InvalidArgument
from ascendsim.machine.instructions import ByteMask, Instruction, PipeId
from ascendsim.machine.regions import Region


@enumeration("uint8_t")
class CMPMODE(IntEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


_RELATIONS = dict(
    zip(CMPMODE, (np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal), strict=True)
)


def _counted(core: Core, dtype: DataType, count: int) -> Lanes:
    width = lanes_in_repeat(dtype)
    if not core.arch.compares_whole_repeats:
        return counted(core, width, count)
    if count % width:
        core.report(
            BadArgument(
                f"a comparison of {count} elements leaves out the last {count % width}: it works in repeats of {width}",
                warning=True,
                help=f"round the count up to a multiple of {width}",
            )
        )
    return Lanes.leading(width, count - count % width)


def _masked(core: Core, dtype: DataType, mask: Mask, repeats: int, is_set_mask: bool) -> Lanes:
    lanes = masked(core, lanes_in_repeat(dtype), mask, repeats, is_set_mask)
    return Lanes.repeated(lanes.width, lanes.repeats, modes=lanes.modes) if core.arch.compares_whole_repeats else lanes


def _comparison(
    core: Core, lanes: Lanes, mode: CMPMODE, sources: Sequence[Any]
) -> tuple[list[Region], Callable[[], Array]]:
    """What it reads, and the function that gives its bits. A lane that is masked off gives 0."""
    dtype = next(source.tensor.dtype for source in sources if isinstance(source, Operand))
    if mode not in _RELATIONS:
        raise InvalidArgument(f"{mode} is no CMPMODE")
    if dtype is int32 and not core.arch.orders_int32 and mode != CMPMODE.EQ:
        raise InvalidArgument(f"{core.arch.label} compares int32 only with CMPMODE::EQ, not {CMPMODE(mode).name}")
    regions = [source.region(core, lanes) if isinstance(source, Operand | Single) else None for source in sources]
    loads = [loader(source, region) for source, region in zip(sources, regions, strict=True)]
    relation = _differ if mode == CMPMODE.NE and not core.arch.register_vectors else _RELATIONS[mode]

    def bits() -> Array:
        holds = relation(*(widen(load()) if dtype is float16 else load() for load in loads))
        return np.packbits(_in_place(lanes, holds), bitorder="little")

    return [region for region in regions if region is not None], bits


def _differ(first: Array, second: Array) -> Array:
    """Unlike IEEE's, it is false for a NaN."""
    return np.asarray((first < second) | (first > second))


def _in_place(lanes: Lanes, flags: Array) -> Array:
    """From a flag for each active lane to a flag for each lane."""
    if lanes.total == lanes.extent:
        return flags
    placed = np.zeros(lanes.repeats * lanes.width, np.bool_)
    placed[lanes.numbers()] = flags
    return placed


def compare_lanes(core: Core, name: str, lanes: Lanes, mode: CMPMODE, dst: LocalTensor, *sources: Any) -> Instruction:
    """The bits of one repeat follow those of the last, whatever the destination's strides."""
    if not lanes.total:
        return idle(name, lanes)
    reads, bits = _comparison(core, lanes, mode, sources)
    written = dst.region(core, -(-lanes.extent // 8), write=True)
    by_lane = lane_spread(lanes.total, lanes.total, [each for each in sources if isinstance(each, Operand | Single)])

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        # A byte that is partly padding must not taint the lanes that it later selects.
        defined = np.packbits(_in_place(lanes, ~by_lane(undefined)[0]), bitorder="little")
        active = np.packbits(_in_place(lanes, np.ones(lanes.total, np.bool_)), bitorder="little")
        return [(defined == 0) & (active != 0)]

    return Instruction(name, reads, (written,), lambda: written.store(bits()), PipeId.V, spread, modes=lanes.modes)


_COUNT_TYPES, _MASK_TYPES = ((*FLOATS, int32), (*REALS, float64)), ((*FLOATS, int32), WORDS)
_COMPARE = f"void Compare({tensors('dst', of='U')}, {tensors('src0', 'src1')}, CMPMODE cmpMode"


@vector_instruction(
    f"template <typename T, typename U> {_COMPARE}, uint32_t count)",
    python="compare",
    types=Types(*_COUNT_TYPES, of=["src0"]),
)
def compare(
    core: Core, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CMPMODE, count: int
) -> Instruction:
    return compare_lanes(
        core, "Compare", _counted(core, src0.dtype, count), cmp_mode, dst, Operand(src0), Operand(src1)
    )


@vector_instruction(
    f"template <typename T, typename U, {SET_MASK}> {_COMPARE}, {repeat_parameters('Binary')})",
    python="compare",
    types=Types(*_MASK_TYPES, of=["src0"]),
)
def compare_masked(
    core: Core,
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> Instruction:
    lanes = _masked(core, src0.dtype, mask, repeat_times, is_set_mask)
    return compare_lanes(core, "Compare", lanes, cmp_mode, dst, *repeat_params.operands(dst, src0, src1)[1:])


@vector_instruction(
    f"template <typename T, {SET_MASK}> void Compare({tensors('src0', 'src1')}, CMPMODE cmpMode, MASK,"
    " const BinaryRepeatParams& repeatParams)",
    python="compare",
    types=Types(FLOATS),
)
def compare_to_register(
    core: Core,
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> Instruction:
    chosen = masked(core, lanes_in_repeat(src0.dtype), mask, 1, is_set_mask)
    lanes = Lanes.repeated(chosen.width, 1, chosen.bits, chosen.modes)
    if not lanes.total:
        return idle("Compare", lanes)
    reads, bits = _comparison(core, lanes, cmp_mode, repeat_params.operands(src0, src0, src1)[1:])

    def run() -> None:
        registers_beside(reads[0].space).compare_mask = np.pad(bits(), (0, COMPARE_MASK_BYTES - lanes.width // 8))

    return Instruction("Compare", reads, (), run, PipeId.V, modes=lanes.modes)


@vector_instruction(f"template <typename T> void GetCmpMask({tensors('dst')})", python="get_cmp_mask")
def get_compare_mask(core: Core, dst: LocalTensor) -> Instruction:
    written = dst.region(core, COMPARE_MASK_BYTES, write=True, align=COMPARE_MASK_BYTES)
    return Instruction(
        "GetCmpMask", (), (written,), lambda: written.store(registers_beside(written.space).compare_mask), PipeId.V
    )


@vector_instruction(f"template <typename T> void SetCmpMask({tensors('src')})", python="set_cmp_mask")
def set_compare_mask(core: Core, src: LocalTensor) -> Instruction:
    read = src.region(core, COMPARE_MASK_BYTES, align=COMPARE_MASK_BYTES)

    def run() -> None:
        registers_beside(read.space).compare_mask = read.load().copy()

    return Instruction("SetCmpMask", (read,), (), run, PipeId.V)


def _against_scalar(
    core: Core,
    lanes: Lanes,
    mode: CMPMODE,
    dst: LocalTensor,
    src: Operand,
    scalar: Scalar,
    *,
    scalar_first: bool = False,
) -> Instruction:
    sources = (src, src.tensor.dtype.convert(scalar))
    return compare_lanes(core, "Compares", lanes, mode, dst, *(sources[::-1] if scalar_first else sources))


def compares(
    core: Core, dst: LocalTensor, src0: LocalTensor, src1_scalar: Scalar, cmp_mode: CMPMODE, count: int
) -> Instruction:
    return _against_scalar(core, _counted(core, src0.dtype, count), cmp_mode, dst, Operand(src0), src1_scalar)


def compares_scalar_first(
    core: Core, dst: LocalTensor, scalar: Scalar, src0: LocalTensor, cmp_mode: CMPMODE, count: int
) -> Instruction:
    lanes = _counted(core, src0.dtype, count)
    return _against_scalar(core, lanes, cmp_mode, dst, Operand(src0), scalar, scalar_first=True)


def compares_by_tensor(
    core: Core,
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    count: int,
    config: BinaryConfig | None = None,
) -> Instruction:
    sources = one_as_scalar(config or BinaryConfig(), Operand(src0), Operand(src1))
    return compare_lanes(core, "Compares", _counted(core, src0.dtype, count), cmp_mode, dst, *sources)


def compares_masked(
    core: Core,
    dst: LocalTensor,
    src0: LocalTensor,
    src1_scalar: Scalar,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
) -> Instruction:
    lanes = _masked(core, src0.dtype, mask, repeat_times, is_set_mask)
    return _against_scalar(core, lanes, cmp_mode, dst, repeat_params.operands(dst, src0)[1], src1_scalar)


def compares_masked_scalar_first(
    core: Core,
    dst: LocalTensor,
    scalar: Scalar,
    src0: LocalTensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
) -> Instruction:
    lanes = _masked(core, src0.dtype, mask, repeat_times, is_set_mask)
    return _against_scalar(core, lanes, cmp_mode, dst, repeat_params.operands(dst, src0)[1], scalar, scalar_first=True)


def compares_masked_by_tensor(
    core: Core,
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
    config: BinaryConfig | None = None,
) -> Instruction:
    first = repeat_params.operands(dst, src0)[1]
    sources = one_as_scalar(config or BinaryConfig(), first, first._replace(tensor=src1))
    lanes = _masked(core, src0.dtype, mask, repeat_times, is_set_mask)
    return compare_lanes(core, "Compares", lanes, cmp_mode, dst, *sources)


_SCALAR_FORMS: list[tuple[str, Callable[..., Instruction], Callable[..., Instruction]]] = [
    (f"{tensors('src0')}, const S& src1Scalar", compares, compares_masked),
    (f"const S& scalar, {tensors('src0')}", compares_scalar_first, compares_masked_scalar_first),
    (tensors("src0", "src1"), compares_by_tensor, compares_masked_by_tensor),
]
for _name, _python in (("Compares", "compares"), ("CompareScalar", "compare_scalar")):
    for _sources, _by_count, _by_mask in _SCALAR_FORMS:
        _has_scalar = "S&" in _sources
        _head = (
            f"template <typename T0 = void, typename T1 = void, {SET_MASK}, {config_parameter(BinaryConfig)},"
            f" typename T, typename U{', typename S' * _has_scalar}>"
            f" void {_name}({tensors('dst', of='U')}, {_sources}, CMPMODE cmpMode"
        )
        # Only dav-3510 has isSetMask in the count form, where it has no effect.
        for _function, _extent, _types, _hints in (
            (_by_count, "uint32_t count", _COUNT_TYPES, ["isSetMask"]),
            (_by_mask, repeat_parameters("Unary"), _MASK_TYPES, []),
        ):
            vector_instruction(
                f"{_head}, {_extent})",
                python=_python,
                hints=_hints + ["config"] * _has_scalar,
                types=Types(_types[0] if _by_count is compares else (), _types[1], of=["src0"]),
            )(_function)
