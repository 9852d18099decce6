"""Library calls that are a few basic instructions in a row. Each step rounds, as it does on a card.

So such a call equals, bit for bit, the same steps written out in a kernel.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ascendsim.isa.basic.vector import precision
from ascendsim.isa.basic.vector.masks import counted, lanes_in_repeat
from ascendsim.isa.basic.vector.operands import Formula, Operand, elementwise
from ascendsim.isa.basic.vector.saturation import conversion_saturates, saturating
from ascendsim.isa.dtypes import DataType, Scalar, float16, float32
from ascendsim.isa.library.matrices import size_of
from ascendsim.isa.numbers import arithmetic
from ascendsim.isa.numbers.conversions import RoundMode, converter
from ascendsim.isa.numbers.halves import Array, widen
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

_Operand: TypeAlias = "Value | Scalar"
_MINUS_LN_2 = -0.6931471805599453


class _Unit:
    """The basic instructions of one type, under a core's modes."""

    def __init__(self, core: Core, dtype: DataType) -> None:
        def step(formulas: arithmetic.Formulas, config: Any = None) -> Formula:
            formula = precision.flushing(core, config(), dtype, formulas(dtype)) if config else formulas(dtype)
            return saturating(core, dtype, formula, integers=False)

        registers = core.arch.register_vectors
        self.dtype = dtype
        self.add, self.subtract, self.multiply = map(step, (arithmetic.add, arithmetic.subtract, arithmetic.multiply))
        self.maximum, self.minimum = step(arithmetic.maximum), step(arithmetic.minimum)
        self.divide, self.sqrt = (
            step(arithmetic.divide, precision.DivConfig),
            step(arithmetic.sqrt, precision.SqrtConfig),
        )
        self.exp = step(arithmetic.nearest_exp if registers else arithmetic.exp, precision.ExpConfig)
        self.log = step(arithmetic.nearest_log if registers else arithmetic.log, precision.LnConfig)


class Value:
    """An array whose every operation rounds to its type. A number is rounded to that type first."""

    def __init__(self, unit: _Unit, array: Array) -> None:
        self._unit, self.array = unit, array

    def _step(self, formula: Formula, *operands: _Operand) -> Value:
        result, convert = np.empty_like(self.array), self._unit.dtype.convert
        formula(*(each.array if isinstance(each, Value) else convert(each) for each in operands), result)
        return Value(self._unit, result)

    def __add__(self, other: _Operand) -> Value:
        return self._step(self._unit.add, self, other)

    def __sub__(self, other: _Operand) -> Value:
        return self._step(self._unit.subtract, self, other)

    def __mul__(self, other: _Operand) -> Value:
        return self._step(self._unit.multiply, self, other)

    def __truediv__(self, other: _Operand) -> Value:
        return self._step(self._unit.divide, self, other)

    def __rtruediv__(self, other: Scalar) -> Value:
        return self._step(self._unit.divide, other, self)

    def __neg__(self) -> Value:
        return self * -1

    def __abs__(self) -> Value:
        return Value(self._unit, abs(self.array))

    def at_least(self, bound: float) -> Value:
        return self._step(self._unit.maximum, self, bound)

    def at_most(self, bound: float) -> Value:
        return self._step(self._unit.minimum, self, bound)

    def exp(self) -> Value:
        return self._step(self._unit.exp, self)

    def log(self) -> Value:
        return self._step(self._unit.log, self)

    def sqrt(self) -> Value:
        return self._step(self._unit.sqrt, self)

    def trunc(self) -> Value:
        return Value(self._unit, np.trunc(self.array))

    def with_sign_of(self, other: Value) -> Value:
        return Value(self._unit, np.copysign(self.array, other.array))


def in_steps(
    core: Core,
    name: str,
    steps: Callable[..., Value],
    count: int | None,
    dst: LocalTensor,
    *sources: LocalTensor,
    wide: bool,
) -> Instruction:
    """`steps` maps a Value for each source to the result. If `wide`, halves are float32 until the end."""
    dtype = float32 if wide else dst.dtype
    unit = _Unit(core, dtype)
    narrow = converter(float32, float16, RoundMode.CAST_RINT, conversion_saturates(core, float16))

    def compute(*arrays: Array) -> None:
        *given, result = arrays
        last = steps(*(Value(unit, each if each.dtype == dtype.numpy else widen(each)) for each in given)).array
        if dtype is dst.dtype:
            result[...] = last
        else:
            narrow(last, result)

    lanes = counted(core, lanes_in_repeat(dst.dtype, sources[0].dtype), size_of(sources[0]) if count is None else count)
    return elementwise(core, name, lanes, compute, Operand(dst), *map(Operand, sources))


def sigmoid(x: Value) -> Value:
    return 1 / ((-x).exp() + 1)


def swish(x: Value, beta: Scalar = 1, divide: Callable[[Value, Value], Value] = Value.__truediv__) -> Value:
    return divide(x, (x * -beta).exp() + 1)


def by_reciprocal(dividend: Value, divisor: Value) -> Value:
    return dividend * (1 / divisor)


def gelu(x: Value, divide: Callable[[Value, Value], Value]) -> Value:
    """The exponents are never positive, so nothing overflows."""
    y = (x * x * x * 0.044715 + x) * 1.5957691216057308
    return divide(x, (-abs(y)).exp() + 1) * y.at_most(0).exp()


def faster_gelu(x: Value, divide: Callable[[Value, Value], Value]) -> Value:
    return swish(x, 1.702, divide)


def faster_gelu_v2(x: Value, divide: Callable[[Value, Value], Value]) -> Value:
    """The error function is a clipped parabola."""
    distance, nudged = abs(x * 0.7071).at_most(1.769) - 1.769, x + 1e-12
    return x * ((distance * distance * -0.1444 + 0.5) * divide(nudged, abs(nudged)) + 0.5)


def geglu(gate: Value, x: Value) -> Value:
    return gate * (x / (((x * x + 22.363860002236) * x * -0.0713548162726).exp() + 1))


def tanh(x: Value) -> Value:
    power = (x.at_most(8.8).at_least(-8.8) * 2).exp()
    return (power - 1) / (power + 1)


def sinh(x: Value) -> Value:
    return (x + _MINUS_LN_2).exp() - (-x + _MINUS_LN_2).exp()


def sinh_by_division(x: Value) -> Value:
    half = (x + _MINUS_LN_2).exp()
    return half - 0.25 / half


def cosh(x: Value) -> Value:
    half = (x + _MINUS_LN_2).exp()
    return half + 0.25 / half


def asinh(x: Value) -> Value:
    return ((x * x + 1).sqrt() + abs(x)).log().with_sign_of(x)


def acosh(x: Value) -> Value:
    return ((x * x - 1).sqrt() + x).log()


def atanh(x: Value) -> Value:
    return ((x + 1) / (-x + 1)).log() * 0.5


def log2(x: Value) -> Value:
    return x.log() * 1.4426950408889634


def log10(x: Value) -> Value:
    return x.log() * 0.43429448190325176


def fmod(dividend: Value, divisor: Value) -> Value:
    return dividend - (dividend / divisor).trunc() * divisor
