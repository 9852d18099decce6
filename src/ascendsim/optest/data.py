"""Random input tensors for a case."""

import math
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ascendsim.host.acl.numbers import NUMPY_TYPES
from ascendsim.optest.cases import Tensor

_DEFAULT_RANGE = (-2, 2)
_TYPES = {dtype.name.removesuffix("fnu"): dtype for dtype in NUMPY_TYPES.values()}


class UnsupportedError(Exception):
    """The case needs something that ascendsim lacks, which the message names."""


def numpy_type(name: str) -> np.dtype[Any]:
    if name not in _TYPES:
        raise UnsupportedError(f"the type {name} is not supported in a case")
    return _TYPES[name]


def random_array(tensor: Tensor, generator: np.random.Generator) -> NDArray[Any]:
    """Uniform within its range. An end that is not finite, and each value after the ends, is sure to appear."""
    dtype, shape = numpy_type(tensor.dtype), tensor.shape or ()
    given = (*tensor.values, None, None)[:2] if len(tensor.values) != 1 else tensor.values * 2
    ends = [default if end is None else end for end, default in zip(given, _DEFAULT_RANGE, strict=True)]
    special = [value for value in tensor.values[2:] if value is not None]
    size = math.prod(shape)
    if dtype.kind in "biu":
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        low, high = sorted(0 if math.isnan(end) else int(min(max(end, least), most)) for end in ends)
        values = generator.integers(low, high, size, dtype, endpoint=True)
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
