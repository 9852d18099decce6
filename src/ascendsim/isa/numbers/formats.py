"""The bit patterns of the formats that NumPy lacks: 4-bit pairs, hifloat8 and complex32."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.dtypes import DataType, complex32, float4_e1m2, float4_e2m1, hifloat8, int4

Array = NDArray[Any]

_MAGNITUDES = {float4_e2m1: [0, 0.5, 1, 1.5, 2, 3, 4, 6], float4_e1m2: [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75]}
_HIFLOAT8_NAN, _HIFLOAT8_INFINITY = 0x80, 0x6F
# After the sign comes a prefix that says how many of the other bits are exponent: (prefix, its length, exponent bits).
_HIFLOAT8_FIELDS = ((0b11, 2, 4), (0b10, 2, 3), (0b01, 2, 2), (0b001, 3, 1), (0b0001, 4, 0))


def unpack_nibbles(pairs: Array) -> Array:
    """The low half of each byte comes first."""
    pairs = pairs.view(np.uint8)
    return np.stack([pairs & 15, pairs >> 4], axis=-1).reshape(*pairs.shape[:-1], -1)


def pack_nibbles(nibbles: Array) -> Array:
    nibbles = nibbles.astype(np.uint8) & 15
    return np.asarray(nibbles[..., 0::2] | nibbles[..., 1::2] << 4)


def decode(stored: Array, dtype: DataType) -> Array:
    """Elements as numbers that NumPy can compute with. A 4-bit type gives two for each byte."""
    if dtype is int4:
        return np.asarray((unpack_nibbles(stored) << 4).view(np.int8) >> 4)
    if dtype.bits == 4:
        return np.asarray(_values(dtype)[unpack_nibbles(stored)])
    if dtype is hifloat8:
        return np.asarray(_values(dtype)[stored.view(np.uint8)])
    if dtype is complex32:
        return np.atleast_1d(stored).view(np.float16).astype(np.float32).view(np.complex64)
    values = stored.view(dtype.numpy)
    return values if dtype.numpy.isbuiltin == 1 else values.astype(np.float32)


def encode(numbers: Array, dtype: DataType) -> Array:
    """The opposite of `decode`, for numbers that the type holds exactly."""
    if dtype is int4:
        return pack_nibbles(numbers.astype(np.int8))
    if dtype.bits == 4:
        return pack_nibbles(np.searchsorted(_MAGNITUDES[dtype], np.abs(numbers)) | np.signbit(numbers) << 3)
    if dtype is hifloat8:
        codes = np.argsort(_values(dtype))
        return np.asarray(codes[np.searchsorted(_values(dtype)[codes], numbers)].astype(np.uint8))
    if dtype is complex32:
        return numbers.astype(np.complex64).view(np.float32).astype(np.float16).view(np.uint32)
    return numbers.astype(dtype.numpy)


@cache
def _values(dtype: DataType) -> Array:
    magnitudes = np.array(_MAGNITUDES.get(dtype) or list(map(_hifloat8_magnitude, range(128))), np.float32)
    values = np.concatenate([magnitudes, -magnitudes])
    if dtype is hifloat8:
        values[_HIFLOAT8_NAN] = np.nan
    return values


def _hifloat8_magnitude(code: int) -> float:
    if code == _HIFLOAT8_INFINITY:
        return np.inf
    for prefix, length, exponent_bits in _HIFLOAT8_FIELDS:
        if code >> 7 - length == prefix:
            fraction_bits = 7 - length - exponent_bits
            field, fraction = divmod(code % (1 << 7 - length), 1 << fraction_bits)
            # The exponent is a sign and a magnitude whose leading 1 is left out.
            leading = 1 << exponent_bits >> 1
            exponent = -field if field >= leading else field + leading
            return 2.0**exponent * (1 + fraction / (1 << fraction_bits))
    return 2.0 ** (code - 23) if code else 0.0
