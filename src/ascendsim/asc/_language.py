"""What pyasc adds to the Python language. Here a kernel is ordinary Python, so little of it is needed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.dtypes import DataType, Scalar

_Value = TypeVar("_Value")

static_range = range


class ConstExpr(Generic[_Value]):
    """Marks a compile-time parameter. Calling it gives the value itself."""

    def __new__(cls, value: _Value) -> _Value:  # type: ignore[misc]
        return value

    @staticmethod
    def unwrap(obj: _Value) -> _Value:
        return obj


def ceildiv(lhs: int, rhs: int) -> int:
    return -(-lhs // rhs)


def static_assert(test: object, message: str = "") -> None:
    if not test:
        raise AssertionError(message)


def number(value: Scalar, dtype: DataType) -> Scalar:
    converted: Scalar = dtype.convert(value).item()
    return converted


def array(dtype: DataType, length_or_values: int | Sequence[Scalar], /, fill_value: Scalar = 0) -> NDArray[Any]:
    if isinstance(length_or_values, int):
        return np.full(length_or_values, fill_value, dtype.numpy)
    return np.array(length_or_values, dtype.numpy)


def inline(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError("asc.inline is not supported: a Python kernel is not compiled to C++ here")
