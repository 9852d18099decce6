"""Arithmetic on arrays of each element type. A formula is called with its sources, then the array to fill."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.dtypes import DataType, complex32, float16
from ascendsim.isa.numbers import halves
from ascendsim.isa.numbers.formats import decode, encode
from ascendsim.isa.numbers.native import as_loops, looking_up, loop
from ascendsim.machine.lowering import Lowered, Lowering
from ascendsim.machine.steps import copy_items

Array = NDArray[Any]
Formula = Callable[..., object]
_SIGNED = {2: np.int16, 4: np.int32, 8: np.int64}
Formulas = Callable[[DataType], Formula]  # the formula for each type


def binary(function: Formula, on_halves: Formula | None = None) -> Formulas:
    """`function` is a NumPy ufunc, or is called like one."""

    def on_complex32(first: Array, second: Array, result: Array) -> None:
        exact = np.empty(len(result), np.complex64)
        function(decode(first, complex32), decode(second, complex32), exact)
        result[...] = encode(exact, complex32)

    special = {complex32: on_complex32, float16: on_halves or halves.in_float32(function)}
    return lambda dtype: special.get(dtype, function)


def unary(function: Formula) -> Formulas:
    """`function` fills an array of floats. There are few enough halves to look each one up."""

    @cache
    def table() -> Array:
        exact = np.empty(1 << 16, np.float64)
        with np.errstate(all="ignore"):
            function(np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float64), exact)
            return exact.astype(np.float16)

    look_up = looking_up(table)
    return lambda dtype: look_up if dtype is float16 else function


def bitwise(function: Formula) -> Formulas:
    """`function` works on the bits, whatever the type."""

    def on_bits(*arrays: Array) -> None:
        function(*(array.view(f"u{array.itemsize}") for array in arrays))

    def expand(lowering: Lowering, *arrays: Array) -> bool:
        return lowering.add_loop(function, *(array.view(f"u{array.itemsize}") for array in arrays))

    lowered = Lowered(on_bits, expand)
    return lambda dtype: function if dtype.is_int() else lowered


def _extreme(choose: np.ufunc, join_signs: np.ufunc, join_zeros: object) -> Formula:
    """+0 is above -0, but NumPy gives either. Equal numbers differ at most in the sign, so their bits are joined."""

    def compute(first: Array, second: Array, result: Array) -> None:
        if result.dtype.kind in "iu" or not _may_be_opposite_zeros(first, second):
            choose(first, second, out=result)
            return
        word = f"u{result.itemsize}"
        equal, joined = first == second, join_signs(first.view(word), second.view(word))
        choose(first, second, out=result)
        np.copyto(result.view(word), joined, where=equal)

    def expand(lowering: Lowering, first: Array, second: Array, result: Array) -> bool:
        if result.dtype != np.float32:
            return result.dtype.kind in "iu" and lowering.add_loop(choose, first, second, result)
        chosen = lowering.scratch(result.size, np.float32)
        return (
            lowering.add_loop(choose, first, second, chosen)
            and lowering.add_loop(join_zeros, chosen, first, chosen)
            and lowering.add_loop(join_zeros, chosen, second, result)
        )

    return Lowered(compute, expand)


def _may_be_opposite_zeros(first: Array, second: Array) -> bool:
    if second.size == 1:
        number = second.item()
        return not number and (math.copysign(1, number) < 0 or _has_negative_zero(first))
    return _has_negative_zero(first) or _has_negative_zero(second)


def _has_negative_zero(values: Array) -> bool:
    """As an integer it is the least of all, and looking for the least is quick."""
    words = values.view(_SIGNED[values.itemsize])
    return bool(words.item(words.argmin()) == -1 << 8 * values.itemsize - 1)


def _divide_integers(dividend: Array, divisor: Array, result: Array) -> None:
    """Toward zero, as in C. Division by zero sets every bit."""
    quotient = (dividend - np.fmod(dividend, divisor)) // divisor
    result[...] = np.where(divisor == 0, ~result.dtype.type(0), quotient)


def _rsqrt(source: Array, result: Array) -> None:
    result[...] = 1 / np.sqrt(source, dtype=np.float64)


def _relu(source: Array, result: Array) -> None:
    np.maximum(source, source.dtype.type(0), out=result)


def _expand_relu(lowering: Lowering, source: Array, result: Array) -> bool:
    return lowering.add_loop(np.maximum, source, source.dtype.type(0), result)


def _nearest(function: np.ufunc) -> Formula:
    """NumPy's float32 forms may miss the nearest result, which registers give."""
    stages = (loop("widen_float"), np.float64), (function, np.float64), (loop("narrow_to_float"), np.float32)
    return as_loops(lambda source, result: function(source, result, dtype=np.float64), np.float32, *stages)


def _running_sum(values: Array, result: Array) -> None:
    """One value after another, as an accumulator adds. It keeps halves as float32."""
    result[...] = np.add.accumulate(values, 0, np.float32 if values.dtype == np.float16 else values.dtype)[-1:]


def _leaky_relu(source: Array, slope: Array, result: Array) -> None:
    result[...] = np.where(np.signbit(source), source * slope, source)


def _prelu(source: Array, slope: Array, result: Array) -> None:
    """As registers have it: +0 is multiplied too."""
    result[...] = np.where(source > 0, source, source * slope)


def _shift_left(source: Array, distance: Array, result: Array) -> None:
    """The sign bit is shifted out like any other: see docs/vector.md."""
    result[...] = np.where(distance < 8 * source.itemsize, source << distance.astype(source.dtype), 0)


def _shift_right(source: Array, distance: Array, result: Array) -> None:
    np.right_shift(source, distance.astype(source.dtype), result)


def shift_right_rounding(source: Array, distance: Array, result: Array) -> None:
    """Adds the last bit shifted out."""
    result[...] = (source >> distance) + (source >> distance - 1 & 1 if distance else 0)


def divide(dtype: DataType) -> Formula:
    return _divide_integers if dtype.is_int() else _float_divide(dtype)


def reciprocal(dtype: DataType) -> Formula:
    if dtype.is_int():
        return lambda source, result: _divide_integers(source.dtype.type(1), source, result)
    return _float_reciprocal(dtype)


fill = copy_items
running_sum = as_loops(_running_sum, np.float32, (loop("running_sum"), np.float32))
add = binary(np.add, halves.add)
subtract = binary(np.subtract)
multiply = binary(np.multiply, halves.multiply)
maximum = binary(_extreme(np.maximum, np.bitwise_and, loop("larger_zero")))
minimum = binary(_extreme(np.minimum, np.bitwise_or, loop("smaller_zero")))
leaky_relu = binary(_leaky_relu)
prelu = binary(_prelu)
shift_left = binary(_shift_left)
shift_right = binary(_shift_right)
bitwise_and = bitwise(np.bitwise_and)
bitwise_or = bitwise(np.bitwise_or)
bitwise_not = bitwise(np.invert)
absolute = unary(np.absolute)
negative = unary(np.negative)
relu = unary(Lowered(_relu, _expand_relu))
exp = unary(np.exp)
log = unary(np.log)
nearest_exp = unary(_nearest(np.exp))
nearest_log = unary(_nearest(np.log))
sqrt = unary(np.sqrt)
rsqrt = unary(as_loops(_rsqrt, np.float32, (loop("reciprocal_root"), np.float32)))
_float_reciprocal = unary(np.reciprocal)
_float_divide = binary(np.divide)
