"""dav-3510's choices of precision. All give NumPy's result here; what a choice decides is whether subnormal numbers
are kept."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.vector.operands import Formula
from ascendsim.isa.cpp_types import enumeration, record
from ascendsim.isa.dtypes import DataType, float16, float32
from ascendsim.isa.numbers.native import loop
from ascendsim.machine.core import Core
from ascendsim.machine.lowering import Lowered, Lowering

_BASIC = ("INTRINSIC", "PRECISION_1ULP_FTZ_TRUE", "PRECISION_1ULP_FTZ_FALSE")
_ROOTS = ("INTRINSIC", "FAST_INVERSE", "PRECISION_1ULP_FTZ_TRUE", "PRECISION_0ULP_FTZ_FALSE", _BASIC[2])
_DIVISION = ("INTRINSIC", "DIFF_COMPENSATION", _BASIC[1], "PRECISION_0ULP_FTZ_TRUE", *_ROOTS[3:])


def _config(operation: str, algorithms: tuple[str, ...]) -> type:
    """Declare the enumeration XAlgo and the record XConfig."""
    algo: Any = IntEnum(f"{operation}Algo", algorithms, start=0, module=__name__)  # type: ignore[misc]
    enumeration()(algo)
    name = f"{operation}Config"
    config = type(name, (), {"__annotations__": {"algo": algo}, "algo": algo(0), "__module__": __name__})
    members = f"template <typename C = {name}> static constexpr C kDefault{{}};"
    return record(constructors=None, members=members)(dataclass(frozen=True)(config))


ExpConfig = _config("Exp", _BASIC)
LnConfig = _config("Ln", _BASIC)
ReciprocalConfig = _config("Reciprocal", _BASIC)
SqrtConfig = _config("Sqrt", _ROOTS)
RsqrtConfig = _config("Rsqrt", _ROOTS)
DivConfig = _config("Div", _DIVISION)


def flushing(core: Core, config: Any, dtype: DataType, formula: Formula) -> Formula:
    """`formula`, with subnormal sources and results taken as zero if the chip does so under `config`."""
    keeps = config.algo.name == "FAST_INVERSE" or config.algo.name.endswith("FTZ_FALSE")
    if not core.arch.flushes_subnormals or keeps or dtype not in (float16, float32):
        return formula
    word = np.dtype(f"u{dtype.itemsize}")
    sign = word.type(1 << dtype.bits - 1)
    largest_subnormal = word.type((1 << np.finfo(dtype.numpy).nmant) - 1)

    def flushed(values: NDArray[Any]) -> NDArray[Any]:
        bits = values.view(word)
        below = (bits & ~sign) - word.type(1)  # a zero wraps to the top
        if below.item(below.argmin()) >= largest_subnormal:
            return values
        return np.where(below < largest_subnormal, bits & sign, bits).view(values.dtype)

    def compute(*arrays: NDArray[Any]) -> None:
        *sources, result = arrays
        formula(*map(flushed, sources), result)
        if (cleaned := flushed(result)) is not result:
            result[...] = cleaned

    def expand(lowering: Lowering, *arrays: NDArray[Any]) -> bool:
        flush, (*sources, result) = loop("flush_half" if dtype is float16 else "flush_float"), arrays
        cleaned = [lowering.scratch(source.size, source.dtype) for source in sources]
        for source, clean in zip(sources, cleaned, strict=True):
            lowering.add_loop(flush, source, clean)
        lowering.add(formula, *cleaned, result)
        return lowering.add_loop(flush, result, result)

    return Lowered(compute, expand)
