"""Cast and Truncate."""

from __future__ import annotations

import numpy as np

from ascendsim.isa import dtypes as t
from ascendsim.isa.basic.vector.dequantising import dequantise, half_scale
from ascendsim.isa.basic.vector.forms import SET_MASK, repeat_parameters, tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import Lanes, Mask, counted, lanes_in_repeat, masked
from ascendsim.isa.basic.vector.operands import Formula, Operand, UnaryRepeatParams, elementwise
from ascendsim.isa.basic.vector.saturation import KEEP_NAN, control_bit, conversion_saturates, noting_overflows
from ascendsim.isa.basic.vector.type_sets import BYTES, COMPLEX, FLOAT4S, FLOATS
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType
from ascendsim.isa.numbers.conversions import Array, RoundMode, converter, round_to_integers
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction

_NONE = (RoundMode.CAST_NONE,)
_FIVE = tuple(RoundMode(value) for value in range(RoundMode.CAST_RINT, RoundMode.CAST_ODD))
_SIX = (*_NONE, *_FIVE)
_SEVEN = (*_SIX, RoundMode.CAST_ODD)
_Rows = list[tuple[tuple[DataType, ...], tuple[DataType, ...], tuple[RoundMode, ...]]]

# Sources, targets, and the modes that each of those pairs takes.
_ON_2201: _Rows = [
    ((t.int4, *BYTES), (t.float16,), _NONE),
    ((t.int16,), (t.float16,), _SIX),
    ((t.int16, t.float16, t.bfloat16), (t.float32,), _NONE),
    ((t.float16,), (t.int4, *BYTES), _SIX),
    ((t.float16,), (t.int16, t.int32), _FIVE),
    ((t.bfloat16,), (t.int32,), _FIVE),
    ((t.int32,), (t.int16, t.int64), _NONE),
    ((t.int32,), (t.float16,), tuple(RoundMode)),
    ((t.int32,), (t.float32,), _SIX),
    ((t.float32,), (t.int16, t.bfloat16, t.int32, t.float32, t.int64), _FIVE),
    ((t.float32,), (t.float16,), _SEVEN),
    ((t.int64,), (t.int32,), _NONE),
    ((t.int64,), (t.float32,), _FIVE),
]
_MORE_ON_3510: _Rows = [
    ((t.int4,), (t.int16, t.bfloat16), _NONE),
    ((t.int8,), (t.int16, t.int32), _NONE),
    ((t.uint8,), (t.uint16, t.uint32), _NONE),
    (FLOAT4S, (t.bfloat16,), _NONE),
    ((t.hifloat8,), FLOATS, _NONE),
    ((t.float8_e5m2, t.float8_e4m3), (t.float32,), _NONE),
    ((t.int16,), (t.int4, t.uint8, t.int32, t.uint32), _NONE),
    ((t.uint16,), (t.uint8, t.uint32), _NONE),
    (FLOATS, (t.hifloat8,), (RoundMode.CAST_ROUND, RoundMode.CAST_HYBRID)),
    ((t.float16,), (t.bfloat16,), _FIVE),
    ((t.bfloat16,), (*FLOAT4S, t.float16), _FIVE),
    ((t.int32, t.uint32), (t.uint8, t.int16, t.uint16), _NONE),
    ((t.float32,), (t.float8_e5m2, t.float8_e4m3), (RoundMode.CAST_RINT,)),
    ((t.complex32,), (t.complex64,), _NONE),
    ((t.int64,), (t.float64,), _FIVE),
    ((t.float64,), (t.bfloat16, t.float32), _FIVE),
    ((t.float64,), (t.int32, t.int64), (RoundMode.CAST_TRUNC,)),
    ((t.complex64,), (t.complex32,), _SEVEN),
    ((t.complex64,), (t.complex64,), _FIVE),
]
_MODES = {
    (target, source): modes
    for sources, targets, modes in _ON_2201 + _MORE_ON_3510
    for source in sources
    for target in targets
}
_PAIRS = [(target, source) for sources, targets, _ in _ON_2201 for source in sources for target in targets], [*_MODES]
_MASKED_PAIRS = [pair for pair in _PAIRS[1] if not {t.float64, *COMPLEX} & {*pair}]
_CAST = f"void Cast({tensors('dst')}, {tensors('src', of='U')}, RoundMode roundMode"


@vector_instruction(
    f"template <typename T, typename U> {_CAST}, uint32_t count)",
    python="cast",
    types=Types(_PAIRS[0], _PAIRS[1], of=("dst", "src")),
)
def cast(core: Core, dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, count: int) -> Instruction:
    lanes = counted(core, lanes_in_repeat(dst.dtype, src.dtype), count)
    return cast_lanes(core, lanes, Operand(dst), Operand(src), round_mode)


@vector_instruction(
    f"template <typename T, typename U, {SET_MASK}> {_CAST}, {repeat_parameters('Unary')})",
    python="cast",
    types=Types(_PAIRS[0], _MASKED_PAIRS, of=("dst", "src")),
)
def cast_masked(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    round_mode: RoundMode,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
) -> Instruction:
    lanes = masked(core, lanes_in_repeat(dst.dtype, src.dtype), mask, repeat_times, is_set_mask)
    return cast_lanes(core, lanes, *repeat_params.operands(dst, src), round_mode)


def cast_lanes(core: Core, lanes: Lanes, dst: Operand, src: Operand, mode: RoundMode) -> Instruction:
    target, source = dst.tensor.dtype, src.tensor.dtype
    fewer = core.arch.calls.cast_modes.get(f"{target.name} {source.name}")
    allowed = tuple(RoundMode[f"CAST_{name}"] for name in fewer) if fewer else _MODES[target, source]
    _require_mode(f"Cast from {source} to {target} on {core.chip.label}", mode, allowed)
    if source is t.int32 and target is t.float16:
        return elementwise(core, "Cast", lanes, dequantise, dst, src, half_scale(core))
    formula = _whole(core, target, mode) if source is target else _conversion(core, source, target, mode)
    return elementwise(core, "Cast", lanes, formula, dst, src)


@vector_instruction(
    f"template <typename T, RoundMode roundMode> void Truncate({tensors('dst', 'src')}, uint32_t count)",
    python="truncate",
    types=Types((), (*FLOATS, t.bfloat16)),
)
def truncate(core: Core, dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, count: int) -> Instruction:
    _require_mode("Truncate", round_mode, _FIVE)
    lanes = counted(core, lanes_in_repeat(dst.dtype), count)
    return elementwise(core, "Truncate", lanes, _whole(core, dst.dtype, round_mode), Operand(dst), Operand(src))


def _conversion(core: Core, source: DataType, target: DataType, mode: RoundMode) -> Formula:
    saturates = conversion_saturates(core, target) and target not in COMPLEX
    formula = converter(source, target, RoundMode(mode), saturates)
    if not (saturates and target in (t.float8_e5m2, t.float8_e4m3) and control_bit(core, KEEP_NAN)):
        return noting_overflows(core, source, target, formula) if saturates else formula

    def keeping_nan(stored: Array, result: Array) -> None:
        invalid = np.isnan(stored)
        formula(stored, result)
        result[invalid] = np.nan

    return keeping_nan


def _whole(core: Core, dtype: DataType, mode: RoundMode) -> Formula:
    """A float converted to its own type is rounded to a whole number. Without registers, -0 becomes +0."""
    part = np.dtype(np.float32) if dtype is t.complex64 else dtype.numpy
    keeps_sign = core.arch.register_vectors

    def formula(stored: Array, result: Array) -> None:
        values = stored.view(part).astype(np.float32, copy=False)
        result.view(part)[...] = round_to_integers(values if keeps_sign else values + 0, mode)

    return formula


def _require_mode(call: str, mode: RoundMode, allowed: tuple[RoundMode, ...]) -> None:
    if mode not in allowed:
        raise InvalidArgument(
            f"{call} does not take {getattr(mode, 'name', f'rounding mode {mode}')}",
            help=f"it takes {', '.join(each.name for each in allowed)}",
        )
