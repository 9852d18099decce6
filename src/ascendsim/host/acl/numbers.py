"""Data types and their conversions."""

from __future__ import annotations

import math

import ml_dtypes
import numpy as np

from ascendsim.runtime.headers import BASE, DataType
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread

NUMPY_TYPES: dict[int, np.dtype[np.generic]] = {
    DataType[name]: np.dtype(numpy_type)
    for name, numpy_type in {
        **{name: name.lower() for name in ("INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64")},
        **{name: name.lower() for name in ("FLOAT16", "DOUBLE", "BOOL", "COMPLEX64", "COMPLEX128")},
        "FLOAT": "float32",
        "BF16": ml_dtypes.bfloat16,
        "FLOAT8_E5M2": ml_dtypes.float8_e5m2,
        "FLOAT8_E4M3FN": ml_dtypes.float8_e4m3fn,
        "FLOAT8_E8M0": ml_dtypes.float8_e8m0fnu,
    }.items()
}
_OTHER_SIZES: dict[int, int] = {DataType.COMPLEX32: 4, DataType.HIFLOAT8: 1}
_LARGEST_HALF = 65504.0

# Both conversions saturate, as documented: a half has no infinity and no NaN here.
_HALF_TO_FLOAT = """
    int exponent = value >> 10 & 31, fraction = value & 1023;
    float size = exponent ? (float)(1024 + fraction) * (float)(1 << (exponent - 1)) : (float)fraction;
    return (value & 0x8000 ? -size : size) / 16777216.0f;
"""
_FLOAT_TO_HALF = """
    int sign = __builtin_signbit(value) ? 0x8000 : 0, exponent = 0;
    float size = __builtin_fabsf(value);
    if (!(size < 65504.0f)) return (aclFloat16)(sign | 0x7BFF);
    for (size *= 16777216.0f; size >= 2048.0f; size /= 2) ++exponent;
    volatile float rounded = size + 8388608.0f;
    return (aclFloat16)(sign | ((exponent << 10) + (int)(rounded - 8388608.0f)));
"""


@host_call("size_t aclDataTypeSize(aclDataType dataType)", BASE)
def data_type_size(host: HostThread, data_type: int) -> int:
    return NUMPY_TYPES[data_type].itemsize if data_type in NUMPY_TYPES else _OTHER_SIZES.get(data_type, 0)


@host_call("float aclFloat16ToFloat(aclFloat16 value)", BASE, c_body=_HALF_TO_FLOAT)
def half_to_float(host: HostThread, value: int) -> float:
    exponent, fraction = value >> 10 & 31, value & 1023
    size = math.ldexp(1024 + fraction, exponent - 25) if exponent else math.ldexp(fraction, -24)
    return -size if value & 0x8000 else size


@host_call("aclFloat16 aclFloatToFloat16(float value)", BASE, c_body=_FLOAT_TO_HALF)
def float_to_half(host: HostThread, value: float) -> int:
    saturated = value if abs(value) < _LARGEST_HALF else math.copysign(_LARGEST_HALF, value)
    return int(np.float16(saturated).view(np.uint16))
