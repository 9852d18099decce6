"""Instructions that do two steps at once. Most round after each; registers fuse a product with its sum."""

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
from ascendsim.isa.basic.vector.saturation import conversion_saturates, saturating
from ascendsim.isa.basic.vector.type_sets import FLOATS, LONGS
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType, Scalar, bfloat16, float16, float32, int8, int16, int32, int64, uint8, uint32
from ascendsim.isa.numbers import arithmetic, halves
from ascendsim.isa.numbers.conversions import Array, RoundMode, converter
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId


def _widened(values: Array) -> Array:
    """In a type that holds the product of two exactly."""
    if values.dtype == np.float16:
        return halves.widen(values)
    if values.dtype == bfloat16.numpy:
        return values.astype(np.float32)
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


def _then(first: arithmetic.Formulas, rest: Callable[..., Formula]) -> Callable[..., Formula]:
    """`first` of two sources, rounded to their type. Then `rest` of that and any further source."""

    def formula_for(core: Core, target: DataType, source: DataType | None = None) -> Formula:
        own = source or target
        step, finish = saturating(core, own, first(own), integers=False), rest(target, own)

        def compute(one: Array, other: Array, *arrays: Array) -> None:
            middle = np.empty(len(arrays[-1]), own.numpy)
            step(one, other, middle)
            finish(middle, *arrays)

        return compute

    return formula_for


def _with_core(formula_for: Callable[..., Formula]) -> Callable[..., Formula]:
    return lambda core, *dtypes: formula_for(*dtypes)


def _floats_in_steps(first: arithmetic.Formulas, rest: Callable[..., Array], whole: Callable[..., Array]) -> Any:
    """Integers are exact until the end, so they take `whole` in one step."""
    stepwise, exact = _then(first, _fused(rest)), _fused(whole)
    return lambda core, *dtypes: exact(*dtypes) if dtypes[-1].is_int() else stepwise(core, *dtypes)


_product_then_sum = _then(arithmetic.multiply, lambda target, source: arithmetic.add(target))
_product_then_relu = _then(arithmetic.multiply, _fused(lambda product, b: _relu(product + b)))


def _add_product(core: Core, target: DataType, source: DataType) -> Formula:
    """The product is rounded to the destination's type, in which one of halves may be exact."""
    return _product_then_sum(core, target) if source is target else _multiply_onto(target, source)


def _scaling_destination(formula_for: Callable[..., Formula]) -> Callable[..., Formula]:
    """For the calls in which the destination is a factor, and the second source is added."""

    def reordered(core: Core, target: DataType) -> Formula:
        formula = formula_for(core, target)
        return lambda a, b, dst, result: formula(a, dst, b, result)

    return reordered


_add_relu = _floats_in_steps(arithmetic.add, _relu, lambda a, b: _relu(a + b))
_sub_relu = _floats_in_steps(arithmetic.subtract, _relu, lambda a, b: _relu(a - b))
_multiply = _floats_in_steps(arithmetic.multiply, lambda product: product, np.multiply)
_multiply_onto = _fused(lambda a, b, dst: a * b + dst)
_RELU = (int16, *FLOATS)
_ACCUMULATED = [(float16, float16), (float32, float32), (float32, float16)]
_ACCUMULATED_3510 = [*_ACCUMULATED, *((dtype, dtype) for dtype in (bfloat16, *LONGS))]
_NARROWED_LONGS = [(float32, int64), (int32, int64)]
_RELU_CAST = [(int8, float16), (int8, int16), (float16, float32)]
_MUL_CAST = [(int8, float16), (uint8, float16)]

for _name, _python in (("MulAddRelu", "mul_add_relu"), ("FusedMulAddRelu", "fused_mul_add_relu")):
    declare_binary(
        Family(
            _name,
            _python,
            _scaling_destination(_product_then_relu),
            FLOATS,
            (*FLOATS, *LONGS),
            accumulates=True,
            in_registers=_with_core(_fused(lambda a, b, dst: _relu(a * dst + b))),
            of_core=True,
        )
    )

for _prefix, _python in (("", ""), ("Fused", "fused_")):
    _formula = _fused(lambda a, b: abs(a - b))
    declare_binary(Family(f"{_prefix}AbsSub", f"{_python}abs_sub", _formula, (), FLOATS, count_only=True))
    _formula = _fused(lambda a, b: np.exp(a - b))
    declare_binary(
        Family(f"{_prefix}ExpSub", f"{_python}exp_sub", _formula, (), _ACCUMULATED, mixed=True, count_only=True)
    )

for _family in (
    Family("AddRelu", "add_relu", _add_relu, _RELU, (*_RELU, *LONGS), of_core=True),
    Family("SubRelu", "sub_relu", _sub_relu, _RELU, (*_RELU, *LONGS), of_core=True),
    *(
        Family(name, python, formula, pairs, pairs + _NARROWED_LONGS, mixed=True, of_core=True)
        for name, python, formula, pairs in (
            ("AddReluCast", "add_relu_cast", _add_relu, _RELU_CAST),
            ("SubReluCast", "sub_relu_cast", _sub_relu, _RELU_CAST),
            ("MulCast", "mul_cast", _multiply, _MUL_CAST),
        )
    ),
    Family(
        "MulAddDst",
        "mul_add_dst",
        _add_product,
        _ACCUMULATED,
        _ACCUMULATED_3510,
        mixed=True,
        accumulates=True,
        in_registers=_with_core(_multiply_onto),
        of_core=True,
    ),
    Family(
        "FusedMulAdd",
        "fused_mul_add",
        _scaling_destination(_product_then_sum),
        FLOATS,
        (*FLOATS, bfloat16, *LONGS),
        accumulates=True,
        in_registers=_with_core(_fused(lambda a, b, dst: a * dst + b)),
        of_core=True,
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
    Family("Axpy", "axpy", _add_product, _ACCUMULATED, _ACCUMULATED_3510, mixed=True, accumulates=True, of_core=True)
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
