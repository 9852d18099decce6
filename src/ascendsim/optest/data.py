"""The element types and formats of cases, and random input tensors."""

import math
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ascendsim.host.acl.numbers import NUMPY_TYPES
from ascendsim.host.ops.codegen import FORMAT_CODES
from ascendsim.optest.cases import Shape, Tensor
from ascendsim.runtime.headers import DataType

_DEFAULT_RANGE = (-2, 2)
# Two elements share a byte on the device, with the first in the low half. On the host each has a byte.
_PACKED = {"int4": (DataType.INT4, ml_dtypes.int4), "float4_e2m1": (DataType.FLOAT4_E2M1, ml_dtypes.float4_e2m1fn)}
_TYPES: dict[str, tuple[int, Any]] = {
    **{dtype.name.removesuffix("fnu"): (code, dtype) for code, dtype in NUMPY_TYPES.items()},
    **_PACKED,
}


class UnsupportedError(Exception):
    """The case needs something that ascendsim lacks, which the message names."""


def numpy_type(name: str) -> np.dtype[Any]:
    if name not in _TYPES:
        raise UnsupportedError(f"the type {name} is not supported in a case")
    dtype: np.dtype[Any] = np.dtype(_TYPES[name][1])
    return dtype


def type_code(name: str) -> int:
    return int(_TYPES[name][0])


def type_name(code: int) -> str:
    if (name := next((name for name, (own, _) in _TYPES.items() if own == code), None)) is None:
        raise UnsupportedError(f"the type with the code {code} is not supported")
    return name


def format_code(name: str) -> int:
    if (code := FORMAT_CODES.get(f"FORMAT_{name}")) is None:
        raise UnsupportedError(f"the format {name} is not supported")
    return code


def is_integer(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biu" or dtype == ml_dtypes.int4


def device_bytes(name: str, shape: Shape) -> int:
    return (math.prod(shape) + 1) // 2 if name in _PACKED else math.prod(shape) * numpy_type(name).itemsize


def to_device(values: NDArray[Any], name: str) -> NDArray[np.uint8]:
    data = values.ravel().view(np.uint8)
    if name not in _PACKED:
        return data
    halves = np.pad(data & 15, (0, data.size % 2))
    return np.asarray(halves[::2] | halves[1::2] << 4, np.uint8)


def from_device(data: NDArray[np.uint8], name: str, shape: Shape) -> NDArray[Any]:
    if name in _PACKED:
        data = np.stack([data & 15, data >> 4], axis=1).astype(np.uint8).ravel()[: math.prod(shape)]
    return data.view(numpy_type(name)).reshape(shape)


def random_array(tensor: Tensor, generator: np.random.Generator) -> NDArray[Any]:
    """Uniform within its range. An end that is not finite, and each value after the ends, is sure to appear."""
    dtype, shape = numpy_type(tensor.dtype), tensor.shape or ()
    given = (*tensor.values, None, None)[:2] if len(tensor.values) != 1 else tensor.values * 2
    ends = [default if end is None else end for end, default in zip(given, _DEFAULT_RANGE, strict=True)]
    special = [value for value in tensor.values[2:] if value is not None]
    size = math.prod(shape)
    if is_integer(dtype):
        least, most = (0, 1) if dtype.kind == "b" else (ml_dtypes.iinfo(dtype).min, ml_dtypes.iinfo(dtype).max)
        low, high = sorted(0 if math.isnan(end) else int(min(max(end, least), most)) for end in ends)
        values = generator.integers(low, high, size, np.int64 if least else np.uint64, endpoint=True).astype(dtype)
        special = [int(value) for value in special if least <= value <= most]
    elif not any(map(math.isfinite, ends)) and not ends[0] < ends[1]:
        values = generator.choice(ends, size).astype(dtype)
    else:
        largest = float(ml_dtypes.finfo(dtype).max)
        special += [end for end in ends if not math.isfinite(end)]
        numbers = [float(min(max(end, -largest), largest)) for end in ends if not math.isnan(end)]
        share = generator.random((1 + (dtype.kind == "c"), size))
        parts = numbers[0] * (1 - share) + numbers[-1] * share  # which cannot overflow
        parts = np.clip(parts, min(numbers), max(numbers))
        values = (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)
    if count := min(len(special), size):
        values[generator.choice(size, count, replace=False)] = np.array(special[:count]).astype(dtype)
    return values.reshape(shape)
