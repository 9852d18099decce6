"""Element types, and PyTorch's rules for mixing them, which aclnn follows."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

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
_CODES = {dtype: int(code) for code, dtype in NUMPY_TYPES.items()}


def from_code(code: int) -> DType:
    if code not in NUMPY_TYPES:
        known = (
            f"ACL_{DataType(code).name} is not supported in an aclTensor or aclScalar" if code in set(DataType) else ""
        )
        raise CallError(Status.PARAM_INVALID, known or f"{code} is not a data type")
    return NUMPY_TYPES[code]


def code_of(dtype: DTypeLike) -> int:
    require(np.dtype(dtype) in _CODES, f"aclnn has no data type for {np.dtype(dtype)}")
    return _CODES[np.dtype(dtype)]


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
