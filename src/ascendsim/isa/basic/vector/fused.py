"""Instructions that do two steps at once. Each rounds only its final result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.dequantising import half_scale
from ascendsim.isa.basic.vector.forms import (
    BinaryConfig,
    Family,
    config_parameter,
    declare_binary,
    declare_with_scalar,
    one_as_scalar,
    tensors,
    vector_instruction,
)
from ascendsim.isa.basic.vector.masks import counted, lanes_in_repeat
from ascendsim.isa.basic.vector.operands import Formula, Operand, elementwise, idle, lane_spread
from ascendsim.isa.basic.vector.saturation import conversion_saturates
from ascendsim.isa.basic.vector.type_sets import FLOATS, LONGS
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType, Scalar, bfloat16, float16, float32, int8, int16, int32, int64, uint8, uint32
from ascendsim.isa.numbers import halves
from ascendsim.isa.numbers.conversions import Array, RoundMode, converter
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId


def _widened(values: Array) -> Array:
    """In a type that holds the product of two exactly."""
    if values.dtype == np.float16:
        return halves.widen(values)
    if values.dtype.kind in "iu":
        return values if values.itemsize == 8 else values.astype(np.int64)
    return values.astype(np.float64)


def _fused(expression: Callable[..., Array]) -> Callable[..., Formula]:
    def formula_for(target: DataType, source: DataType | None = None) -> Formula:
        def compute(*arrays: Array) -> None:
            *sources, result = arrays
            exact = expression(*map(_widened, sources))
            if target is float16 and exact.dtype == np.float32:
                halves.narrow(exact, result)
            elif target.is_int() and source not in (None, target):
                limits = np.iinfo(result.dtype)
                whole = np.nan_to_num(np.rint(exact)) if exact.dtype.kind == "f" else exact
                result[...] = np.clip(whole, limits.min, limits.max)
            else:
                result[...] = exact

        return compute

    return formula_for


def _relu(values: Array) -> Array:
    return np.asarray(np.maximum(values, 0))


_add_relu = _fused(lambda a, b: _relu(a + b))
_sub_relu = _fused(lambda a, b: _relu(a - b))
_multiply_onto = _fused(lambda a, b, dst: a * b + dst)
_RELU = (int16, *FLOATS)
_ACCUMULATED = [(float16, float16), (float32, float32), (float32, float16)]
_ACCUMULATED_3510 = [*_ACCUMULATED, *((dtype, dtype) for dtype in (bfloat16, *LONGS))]
_NARROWED_LONGS = [(float32, int64), (int32, int64)]
_RELU_CAST = [(int8, float16), (int8, int16), (float16, float32)]
_MUL_CAST = [(int8, float16), (uint8, float16)]

for _name, _python in (("MulAddRelu", "mul_add_relu"), ("FusedMulAddRelu", "fused_mul_add_relu")):
    _formula = _fused(lambda a, b, dst: _relu(a * dst + b))
    declare_binary(Family(_name, _python, _formula, FLOATS, (*FLOATS, *LONGS), accumulates=True))

for _prefix, _python in (("", ""), ("Fused", "fused_")):
    _formula = _fused(lambda a, b: abs(a - b))
    declare_binary(Family(f"{_prefix}AbsSub", f"{_python}abs_sub", _formula, (), FLOATS, count_only=True))
    _formula = _fused(lambda a, b: np.exp(a - b))
    declare_binary(
        Family(f"{_prefix}ExpSub", f"{_python}exp_sub", _formula, (), _ACCUMULATED, mixed=True, count_only=True)
    )

for _family in (
    Family("AddRelu", "add_relu", _add_relu, _RELU, (*_RELU, *LONGS)),
    Family("SubRelu", "sub_relu", _sub_relu, _RELU, (*_RELU, *LONGS)),
    Family("AddReluCast", "add_relu_cast", _add_relu, _RELU_CAST, _RELU_CAST + _NARROWED_LONGS, mixed=True),
    Family("SubReluCast", "sub_relu_cast", _sub_relu, _RELU_CAST, _RELU_CAST + _NARROWED_LONGS, mixed=True),
    Family("MulCast", "mul_cast", _fused(np.multiply), _MUL_CAST, _MUL_CAST + _NARROWED_LONGS, mixed=True),
    Family("MulAddDst", "mul_add_dst", _multiply_onto, _ACCUMULATED, _ACCUMULATED_3510, mixed=True, accumulates=True),
    Family(
        "FusedMulAdd",
        "fused_mul_add",
        _fused(lambda a, b, dst: a * dst + b),
        FLOATS,
        (*FLOATS, bfloat16, *LONGS),
        accumulates=True,
    ),
    Family(
        "AddDeqRelu",
        "add_deq_relu",
        _fused(lambda a, b, scale: _relu((a + b) * scale)),
        [(float16, int32)],
        mixed=True,
        setting=half_scale,
    ),
):
    declare_binary(_family)

declare_with_scalar(
    Family("Axpy", "axpy", _multiply_onto, _ACCUMULATED, _ACCUMULATED_3510, mixed=True, accumulates=True)
)


@vector_instruction(
    f"template <typename T> void Mull({tensors('dst0', 'dst1', 'src0', 'src1')}, uint32_t count)",
    python="mull",
    types=Types((), [int32, uint32]),
)
def multiply_long(
    core: Core, dst0: LocalTensor, dst1: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int
) -> Instruction:
    """The low words go to `dst0`, the high ones to `dst1`."""
    if not count:
        return idle("Mull", counted(core, 1, 0))
    first, second = src0.elements(core, count), src1.elements(core, count)
    low, high = dst0.elements(core, count, write=True), dst1.elements(core, count, write=True)

    def run() -> None:
        wide = np.int64 if src0.dtype is int32 else np.uint64
        words = np.multiply(first.load(src0.dtype.numpy), second.load(src0.dtype.numpy), dtype=wide).view(np.uint32)
        low.store(words[0::2])
        high.store(words[1::2])

    spread = lane_spread(low.size, count, [Operand(src0), Operand(src1)])
    return Instruction("Mull", (first, second), (low, high), run, PipeId.V, lambda undefined: [*spread(undefined)] * 2)


def _scale_to_half(core: Core, dst: LocalTensor, count: int, *sources: Any) -> Instruction:
    narrow = converter(float32, float16, RoundMode.CAST_ROUND, conversion_saturates(core, float16))
    lanes = counted(core, lanes_in_repeat(float32), count)
    return elementwise(core, "MulsCast", lanes, lambda a, b, result: narrow(a * b, result), Operand(dst), *sources)


def muls_cast(core: Core, dst: LocalTensor, src: LocalTensor, scalar: Scalar, count: int) -> Instruction:
    return _scale_to_half(core, dst, count, Operand(src), np.float32(scalar))


def muls_cast_scalar_first(core: Core, dst: LocalTensor, scalar: Scalar, src: LocalTensor, count: int) -> Instruction:
    return muls_cast(core, dst, src, scalar, count)


def muls_cast_by_tensor(
    core: Core, dst: LocalTensor, src: LocalTensor, src1: LocalTensor, count: int, config: BinaryConfig | None = None
) -> Instruction:
    return _scale_to_half(core, dst, count, *one_as_scalar(config or BinaryConfig(), Operand(src), Operand(src1)))


for _name, _python in (("MulsCast", "muls_cast"), ("FusedMulsCast", "fused_muls_cast")):
    for _function, _sources in (
        (muls_cast, f"{tensors('src', of='U')}, const S& scalar"),
        (muls_cast_scalar_first, f"const S& scalar, {tensors('src', of='U')}"),
        (muls_cast_by_tensor, tensors("src", "src1", of="U")),
    ):
        _has_scalar = "S&" in _sources
        vector_instruction(
            f"template <typename T0 = void, typename T1 = void, {config_parameter(BinaryConfig)}, typename T,"
            f" typename U{', typename S' * _has_scalar}> void {_name}({tensors('dst')}, {_sources}, uint32_t count)",
            python=_python,
            hints=["config"] * _has_scalar,
            types=Types((), [(float16, float32)], of=("dst", "src")),
        )(_function)
