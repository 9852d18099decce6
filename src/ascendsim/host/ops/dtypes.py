"""Element types, and PyTorch's rules for mixing them, which aclnn follows."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ascendsim.host.acl.numbers import NUMPY_TYPES
from ascendsim.host.ops.headers import Status, require
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.headers import DataType

DType = np.dtype[Any]
Number = bool | int | float | complex

BOOL, INT64, HALF, FLOAT = (np.dtype(name) for name in ("bool", "int64", "float16", "float32"))
BFLOAT = np.dtype(ml_dtypes.bfloat16)
CUBE_FLOATS = (HALF, BFLOAT, FLOAT)
FLOATS = (*CUBE_FLOATS, np.dtype(np.float64))
INTEGERS = tuple(map(np.dtype, ("int8", "uint8", "int16", "int32", "int64")))
REALS = (BOOL, *INTEGERS, *FLOATS)
NUMBERS = (*REALS, np.dtype(np.complex64), np.dtype(np.complex128))
_DEFAULTS = (BOOL, INT64, FLOAT, np.dtype(np.complex64))  # by category
# Kernels take these, and NumPy steps only move them. Those of under a byte are packed in device memory.
_UNCOMPUTED_BITS = {
    DataType.UINT1: 1,
    DataType.INT4: 4,
    DataType.FLOAT4_E2M1: 4,
    DataType.FLOAT4_E1M2: 4,
    DataType.FLOAT6_E3M2: 6,
    DataType.FLOAT6_E2M3: 6,
    DataType.HIFLOAT8: 8,
    DataType.COMPLEX32: 32,
}
ELEMENT_TYPES: dict[int, DType] = NUMPY_TYPES | {
    code: np.dtype([(code.name.lower(), f"u{-(-bits // 8)}")]) for code, bits in _UNCOMPUTED_BITS.items()
}
_CODES = {dtype: int(code) for code, dtype in ELEMENT_TYPES.items()}
_PACKED_BITS = {ELEMENT_TYPES[code]: bits for code, bits in _UNCOMPUTED_BITS.items() if bits < 8}


def from_code(code: int) -> DType:
    if code not in ELEMENT_TYPES:
        known = (
            f"ACL_{DataType(code).name} is not supported in an aclTensor or aclScalar" if code in set(DataType) else ""
        )
        raise CallError(Status.PARAM_INVALID, known or f"{code} is not a data type")
    return ELEMENT_TYPES[code]


def code_of(dtype: DTypeLike) -> int:
    require(np.dtype(dtype) in _CODES, f"aclnn has no data type for {np.dtype(dtype)}")
    return _CODES[np.dtype(dtype)]


def name_of(dtype: DType) -> str:
    return dtype.names[0] if dtype.names else str(dtype)


def bits_of(dtype: DType) -> int:
    return _PACKED_BITS.get(dtype, 8 * dtype.itemsize)


def bytes_of(dtype: DType, count: int) -> int:
    return -(-count * bits_of(dtype) // 8)


def category(dtype: DType) -> int:
    """Boolean, integer, floating or complex, from 0."""
    return {"b": 0, "i": 1, "u": 1, "c": 3}.get(dtype.kind, 2)


def category_of_number(number: Number) -> int:
    return next(index for index, kind in enumerate((bool, int, float, complex)) if isinstance(number, kind))


def promote(first: DType, second: DType) -> DType:
    lower, higher = sorted((first, second), key=category)
    if first == second or category(lower) < min(category(higher), 2):
        return higher
    return np.promote_types(widened(first), widened(second))


def promote_with_number(dtype: DType, number: Number) -> DType:
    """A scalar changes the type only if it is of a higher category."""
    wanted = category_of_number(number)
    return dtype if wanted <= category(dtype) else promote(dtype, _DEFAULTS[wanted])


def widened(dtype: DType) -> DType:
    """The type in which arithmetic on `dtype` is done."""
    return FLOAT if category(dtype) == 2 and dtype.itemsize < 4 else dtype


def wide(x: NDArray[Any]) -> NDArray[Any]:
    return x.astype(widened(x.dtype), copy=False)


def converted(x: NDArray[Any], dtype: DType) -> NDArray[Any]:
    drops_imaginary = x.dtype.kind == "c" and dtype.kind not in "cb"
    values = x.real if drops_imaginary else wide(x)
    if values.dtype.kind == "f" and dtype.kind in "iu":
        values = np.where(np.isnan(values), 0, values)
    with np.errstate(all="ignore"):
        return values.astype(dtype)
