"""Number formats by their definitions, in exact fractions, and edge values. It shares no code with the product."""

import math
import struct
from bisect import bisect_left
from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np

_NUMPY = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float8_e4m3": ml_dtypes.float8_e4m3fn,
    "float8_e5m2": ml_dtypes.float8_e5m2,
    "float8_e8m0": ml_dtypes.float8_e8m0fnu,
    "float4_e2m1": ml_dtypes.float4_e2m1fn,
}
# HiFloat8: a prefix says how many of the seven bits after the sign are the exponent's (arXiv 2409.16626).
_HIFLOAT_PREFIXES = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}


def edges(dtype):
    """Zeros of both signs, NaN, infinities, subnormals and the extremes, with a few plain numbers."""
    if np.dtype(dtype).kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([0, 1, 3, low, low + 1, high - 1, high, -1 if low else high // 2 + 1], dtype)
    facts = ml_dtypes.finfo(dtype)
    sizes = [0, np.inf, facts.max, facts.smallest_subnormal, facts.smallest_normal / 2, facts.smallest_normal, 1.5]
    return np.array([np.nan, *(sign * float(size) for size in sizes for sign in (1, -1))]).astype(dtype)


def _bits(name):
    return 8 if name == "hifloat8" else int(name.partition("_")[0].lstrip("uintbfloa"))


def _hifloat(code):
    if code & 0x7F in (0, 0x6F):
        return {0: 0.0, 0x80: math.nan, 0x6F: math.inf, 0xEF: -math.inf}[code]
    text, sign = f"{code & 0x7F:07b}", -1 if code & 0x80 else 1
    prefix = next((each for each in _HIFLOAT_PREFIXES if text.startswith(each)), None)
    if prefix is None:
        return sign * 2.0 ** ((code & 7) - 23)
    digits, fraction = text[len(prefix) :][: _HIFLOAT_PREFIXES[prefix]], text[len(prefix) + _HIFLOAT_PREFIXES[prefix] :]
    exponent = int(f"1{digits[1:]}", 2) * (-1 if digits[0] == "1" else 1) if digits else 0
    return sign * int(f"1{fraction}", 2) * 2.0 ** (exponent - len(fraction))


def value_of(code, name):
    if "int" in name:
        return code - (code >> _bits(name) - 1 << _bits(name)) * (name[0] == "i")
    if name == "float32":
        return struct.unpack("f", struct.pack("I", code))[0]
    if name == "hifloat8":
        return _hifloat(code)
    if name == "float4_e1m2":
        return (code & 7) / (-4 if code & 8 else 4)
    return float(np.array(code, f"u{max(_bits(name) // 8, 1)}").view(_NUMPY[name]))


@cache
def _ladder(name):
    """The codes of the finite numbers from 0 up, in order."""
    if _bits(name) > 8:
        return range({"float16": 0x7C00, "bfloat16": 0x7F80, "float32": 0x7F800000}[name])
    finite = [code for code in range(1 << _bits(name) - 1) if math.isfinite(value_of(code, name))]
    return sorted(finite, key=lambda code: value_of(code, name))


def _goes_up(rest, below_is_odd, negative, mode):
    """Whether a magnitude that lies `rest` of the way to the next number becomes that number."""
    return (
        rest > 0
        and {
            "RINT": rest > 0.5 or (rest == 0.5 and below_is_odd),
            "ROUND": rest >= 0.5,
            "FLOOR": negative,
            "CEIL": not negative,
            "TRUNC": False,
            "ODD": not below_is_odd,
        }[mode]
    )


def _to_integer(number, name, mode, saturates):
    low = -(1 << _bits(name) - 1) * (name[0] == "i")
    high = low + (1 << _bits(name)) - 1
    if not math.isfinite(number):
        return 0 if math.isnan(number) else high if number > 0 else low
    whole, rest = divmod(abs(Fraction(number)), 1)
    whole = (whole + _goes_up(rest, whole % 2, number < 0, mode)) * (-1 if number < 0 else 1)
    return min(max(whole, low), high) if saturates else whole


def _to_float(number, name, mode, saturates, threshold):
    ladder, negative, sign_bit = _ladder(name), math.copysign(1, number) < 0, 1 << _bits(name) - 1
    if math.isnan(number):
        return 0 if saturates or _bits(name) == 4 else 0x80 if name == "hifloat8" else sign_bit - 1
    top = ladder[-1]
    past = top if saturates or _bits(name) == 4 else top + 1  # infinity, or the NaN of a format that has none
    if math.isinf(number):
        return past | sign_bit * negative
    size = abs(Fraction(number))
    index = max(bisect_left(ladder, size, key=lambda code: value_of(code, name)) - 1, 0)
    index += index + 1 < len(ladder) and value_of(ladder[index + 1], name) == size
    below = Fraction(value_of(ladder[index], name))
    if index + 1 < len(ladder):
        above, gap = ladder[index + 1], Fraction(value_of(ladder[index + 1], name)) - below
    else:
        above, gap = past, below / 2 if name == "hifloat8" else below - Fraction(value_of(ladder[-2], name))
    rest = (size - below) / gap
    if mode == "HYBRID":
        up = rest > 0 and rest >= (0.5 if 2**-3 <= size < 2**4 else threshold)
    else:
        up = _goes_up(rest, ladder[index] % 2, negative, mode) or (rest >= 1 and mode == "RINT")
    code = above if up else ladder[index]
    return code | sign_bit * (negative and (code != 0 or name != "hifloat8"))


def convert(code, source, target, mode="RINT", saturates=False):
    """From the bits of one type to those of another. Types and modes go by name."""
    number = value_of(code, source)
    if target == "float8_e8m0":  # the exponent of a bfloat16
        return 255 if math.isnan(number) else min(code >> 7 & 255, 254)
    if "int" in target:
        return _to_integer(number, target, mode, saturates) % (1 << _bits(target))
    threshold = Fraction(code & 0x3FFF, 0x4000) if source == "float32" else (code & 1) / 2 + 0.25
    return _to_float(number, target, mode, saturates, threshold)
