"""Half-precision arrays at the speed of the processor's own conversions. NumPy's are about thirty times slower.

Results equal NumPy's, apart from a NaN's payload. Arrays are flat.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.numbers.native import loop
from ascendsim.machine.lowering import Lowered, Lowering

Array = NDArray[Any]
WIDEN, NARROW = loop("widen_half"), loop("narrow_to_half")


def widen(halves: Array) -> Array:
    """As float32. Takes a scalar too."""
    if halves.size < 2:
        return halves.astype(np.float32)
    floats = np.empty(len(halves), np.float32)
    numkong.astype(np.ascontiguousarray(halves), "float32", out=floats)
    return floats


def narrow(floats: Array, result: Array) -> None:
    """Round float32 to the nearest half. The arrays must not overlap."""
    numkong.astype(floats, "float16", out=result)


def in_float32(formula: Callable[..., object]) -> Lowered:
    """`formula`, for halves. Float32 is wide enough that rounding twice gives the nearest half of a basic operation."""

    def compute(*arrays: Array) -> None:
        *sources, result = arrays
        floats = np.empty(len(result), np.float32)
        formula(*map(widen, sources), floats)
        narrow(floats, result)

    def expand(lowering: Lowering, *arrays: Array) -> bool:
        if WIDEN is None or any(getattr(each, "dtype", None) != np.float16 for each in arrays):
            return False
        floats = [lowering.scratch(each.size, np.float32) for each in arrays]
        for source, wide in zip(arrays[:-1], floats, strict=False):
            lowering.add_loop(WIDEN, source, wide)
        lowering.add(formula, *floats)
        return lowering.add_loop(NARROW, floats[-1], arrays[-1])

    return Lowered(compute, expand)


def _directly(fast: Callable[..., object], general: Lowered) -> Lowered:
    def compute(first: Array, second: Array, result: Array) -> None:
        if first.size == second.size > 1:
            fast(first, second, out=result)
        else:
            general(first, second, result)

    return Lowered(compute, general.expand)


add = _directly(numkong.add, in_float32(np.add))
multiply = _directly(numkong.multiply, in_float32(np.multiply))
