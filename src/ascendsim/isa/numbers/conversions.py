"""Conversions between element types, in each rounding mode, with or without saturation.

Arrays hold elements as memory does (`DataType.numpy`), so a 4-bit type is packed two to a byte.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa import dtypes
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.dtypes import DataType, bfloat16, complex32, complex64, float16, float32, hifloat8
from ascendsim.isa.numbers import halves
from ascendsim.isa.numbers.formats import decode, encode
from ascendsim.isa.numbers.native import as_loops, looking_up, loop

Array = NDArray[Any]


@enumeration("uint8_t")
class RoundMode(IntEnum):
    CAST_NONE = 0  # as RINT
    CAST_RINT = 1  # to the nearest, ties to even
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4  # to the nearest, ties away from zero
    CAST_TRUNC = 5
    CAST_ODD = 6  # an inexact result ends in 1
    CAST_HYBRID = 7  # for hifloat8: as ROUND near 1, and elsewhere by a threshold from the source's last bits
    UNKNOWN = 255  # in the trait of a register cast that rounds nothing


class _Format(NamedTuple):
    fraction_bits: int
    least_exponent: int  # of a normal number
    largest: float
    overflow: float = np.inf  # what a number too large becomes


FORMATS = {
    dtypes.float64: _Format(52, -1022, float(np.finfo(np.float64).max)),
    float32: _Format(23, -126, float(np.finfo(np.float32).max)),
    float16: _Format(10, -14, 65504.0),
    bfloat16: _Format(7, -126, 2.0**128 - 2.0**120),
    dtypes.float8_e5m2: _Format(2, -14, 57344.0),
    dtypes.float8_e4m3: _Format(3, -6, 448.0, np.nan),
    dtypes.float8_e8m0: _Format(0, -127, 2.0**127, np.nan),
    hifloat8: _Format(3, -22, 32768.0),  # its fraction shrinks as the exponent grows
    dtypes.float4_e2m1: _Format(1, 0, 6.0, 6.0),
    dtypes.float4_e1m2: _Format(2, 0, 1.75, 1.75),
}
_COMPONENTS = {complex32: float16, complex64: float32}
_NEAREST_EVEN = (RoundMode.CAST_NONE, RoundMode.CAST_RINT)
_NATIVE_ROUNDINGS = {
    **dict.fromkeys(_NEAREST_EVEN, np.rint),
    RoundMode.CAST_FLOOR: np.floor,
    RoundMode.CAST_CEIL: np.ceil,
    RoundMode.CAST_TRUNC: np.trunc,
    RoundMode.CAST_ROUND: loop("round_away"),
}
_NUMPY_CASTS = {  # with the native loop that gives the same
    (float32, bfloat16): "narrow_to_bfloat",
    (bfloat16, float32): "widen_bfloat",
    (dtypes.int32, float32): "int32_to_float",
}


def round_to_integers(numbers: Array, mode: RoundMode) -> Array:
    """Whole numbers, still in the same floating type."""
    if mode in _NEAREST_EVEN:
        return np.asarray(np.rint(numbers))
    if mode in (RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL):
        return np.asarray((np.floor if mode == RoundMode.CAST_FLOOR else np.ceil)(numbers))
    whole = np.trunc(numbers)
    if mode == RoundMode.CAST_TRUNC:
        return np.asarray(whole)
    rest = np.abs(numbers - whole)
    away = (rest > 0) & (np.fmod(whole, 2) == 0) if mode == RoundMode.CAST_ODD else rest >= 0.5
    return np.where(away, whole + np.sign(numbers), whole)


def convert(
    stored: Array,
    source: DataType,
    target: DataType,
    mode: RoundMode = RoundMode.CAST_RINT,
    saturate: bool | None = None,
) -> Array:
    """A flat array of `source` elements as `target` ones.

    Saturation turns what is too large into the largest number, and NaN into 0. Without it, floats overflow to infinity
    and integers keep their low bits. By default integers saturate and floats do not.
    """
    stored = np.ascontiguousarray(stored).reshape(-1).view(source.numpy)
    result = np.empty(stored.nbytes * target.bits // source.bits // target.itemsize, target.numpy)
    with np.errstate(all="ignore"):
        converter(source, target, mode, target.is_int() if saturate is None else saturate)(stored, result)
    return result


@cache
def converter(source: DataType, target: DataType, mode: RoundMode, saturate: bool) -> Callable[[Array, Array], object]:
    """`convert` as a formula: it fills its second argument from its first."""
    if source in _COMPONENTS:
        parts = _COMPONENTS[source], _COMPONENTS[target]
        each = converter(*parts, mode, saturate)
        return lambda stored, result: each(stored.view(parts[0].numpy), result.view(parts[1].numpy))

    def exactly(stored: Array, result: Array) -> None:
        result[...] = _convert_exactly(stored, source, target, mode, saturate)

    def natively(formula: Callable[[Array, Array], object], native: object) -> Callable[[Array, Array], object]:
        return as_loops(formula, source.numpy, (native, target.numpy))

    if source is float16 and target is float32:
        return natively(lambda stored, result: np.copyto(result, halves.widen(stored)), halves.WIDEN)
    if not saturate and mode in _NEAREST_EVEN:
        if source is float32 and target is float16:
            return natively(lambda stored, result: halves.narrow(_apart(stored, result), result), halves.NARROW)
        if (source, target) in _NUMPY_CASTS:
            native = loop(_NUMPY_CASTS[source, target])
            return natively(lambda stored, result: np.copyto(result, _apart(stored, result), "unsafe"), native)
    if source is float32 and target in (float16, bfloat16) and not saturate and mode != RoundMode.CAST_HYBRID:
        return partial(_correct_nearest, target, mode)
    if source is float32 and target.is_int() and target.bits >= 8:
        formula = partial(_whole_if_in_range, mode, exactly)
        stages = (_NATIVE_ROUNDINGS.get(mode), np.float32), (loop(f"saturate_to_{target.name}"), target.numpy)
        return as_loops(formula, np.float32, *stages) if saturate else formula
    if source.bits in (8, 16) and target.bits >= 8:
        codes = np.arange(1 << source.bits).astype(f"u{source.itemsize}")
        with np.errstate(all="ignore"):
            table = _convert_exactly(codes.view(source.numpy), source, target, mode, saturate)
        return looking_up(lambda: table)
    return exactly


def saturated(numbers: Array, dtype: DataType) -> Array:
    """Floats with no infinity and no NaN, as in saturating mode."""
    largest = FORMATS[dtype].largest
    return np.where(numbers == numbers, np.clip(numbers, -largest, largest), 0)


def _apart(stored: Array, result: Array) -> Array:
    return stored.copy() if np.may_share_memory(stored, result) else stored


def _whole_if_in_range(
    mode: RoundMode, otherwise: Callable[[Array, Array], None], stored: Array, result: Array
) -> None:
    whole, limits = round_to_integers(stored, mode), np.iinfo(result.dtype)
    if limits.min <= float(whole.min(initial=0)) and float(whole.max(initial=0)) <= limits.max:
        result[...] = whole
    else:
        otherwise(stored, result)


def _correct_nearest(target: DataType, mode: RoundMode, stored: Array, result: Array) -> None:
    """Any rounding of a float32 is the nearest number or its neighbour, whose bits differ by one."""

    def magnitudes(bits: Array) -> Array:
        return np.abs(halves.widen(bits.view(np.float16)) if target is float16 else decode(bits, target))

    bits = convert(stored, float32, target).view(np.uint16)
    exact, nearest = np.abs(stored), magnitudes(bits)
    if mode == RoundMode.CAST_ROUND:
        bits += exact - nearest == magnitudes(bits + 1) - exact
    else:
        too_far = nearest > exact
        inexact = too_far | (nearest < exact)
        bits -= too_far
        if mode == RoundMode.CAST_ODD:
            bits |= inexact
        elif mode != RoundMode.CAST_TRUNC:
            bits += inexact & (stored < 0 if mode == RoundMode.CAST_FLOOR else stored > 0)
    result.view(np.uint16)[...] = bits


def _convert_exactly(stored: Array, source: DataType, target: DataType, mode: RoundMode, saturate: bool) -> Array:
    numbers = decode(stored, source)
    if target.is_int():
        whole = numbers if numbers.dtype.kind in "iub" else round_to_integers(numbers.astype(np.float64), mode)
        return encode(_to_integers(whole, target, saturate), target)
    # Long doubles hold every 64-bit integer, so nothing is rounded twice.
    numbers = numbers.astype(np.longdouble if source.is_int() and source.bits == 64 else np.float64)
    form = FORMATS[target]
    exponent = np.maximum(np.frexp(numbers)[1] - 1, form.least_exponent)
    fraction_bits = 3 - np.digitize(np.abs(exponent), [4, 8, 16]) if target is hifloat8 else form.fraction_bits
    steps = np.ldexp(numbers, fraction_bits - exponent)
    whole = round_to_integers(steps, mode)
    if mode == RoundMode.CAST_HYBRID:
        whole = np.where(np.abs(exponent) < 4, whole, _round_by_threshold(steps, stored))
    rounded = np.ldexp(whole, exponent - fraction_bits)
    if saturate:
        return encode(saturated(rounded, target), target)
    if form.overflow == form.largest:
        rounded = np.where(np.isnan(rounded), 0, rounded)
    beyond = np.where(_rounds_inward(numbers, mode), form.largest, form.overflow)
    return encode(np.where(np.abs(rounded) > form.largest, np.copysign(beyond, numbers), rounded), target)


def _rounds_inward(numbers: Array, mode: RoundMode) -> Array:
    """Where a finite number that is too large stops at the largest one."""
    directed = {RoundMode.CAST_FLOOR: numbers > 0, RoundMode.CAST_CEIL: numbers < 0}
    return np.asarray(np.isfinite(numbers) & directed.get(mode, mode in (RoundMode.CAST_TRUNC, RoundMode.CAST_ODD)))


def _round_by_threshold(steps: Array, stored: Array) -> Array:
    """The simplified stochastic rounding of the HiFloat8 white paper (arXiv 2409.16626)."""
    bits = stored.view(f"u{stored.itemsize}")
    threshold = (bits & 0x3FFF) / 0x4000 if stored.itemsize == 4 else (bits & 1) / 2 + 0.25
    whole = np.trunc(steps)
    rest = np.abs(steps - whole)
    return np.where((rest >= threshold) & (rest > 0), whole + np.sign(steps), whole)


def _to_integers(whole: Array, target: DataType, saturate: bool) -> Array:
    low = -(1 << target.bits - 1) if target.is_signed() else 0
    high = low + (1 << target.bits) - 1
    if whole.dtype.kind != "f":
        whole = whole.view(np.uint8) if whole.dtype.kind == "b" else whole
        limits = np.iinfo(whole.dtype)
        return np.clip(whole, max(low, limits.min), min(high, limits.max)) if saturate else whole
    wide = np.dtype(np.int64 if low else np.uint64)
    if saturate:
        above, below = whole >= float(high + 1), whole < low
        result = np.where(above | below | np.isnan(whole), 0, whole).astype(wide)
    else:
        above, below = whole == np.inf, whole == -np.inf
        low_bits = np.fmod(np.where(np.isfinite(whole), whole, 0), 2.0**64)
        magnitude = np.abs(low_bits).astype(np.uint64)
        result = np.where(low_bits < 0, -magnitude, magnitude).view(wide)
    result[above], result[below] = high, low
    return result
