"""What all forms of quantisation share: a matrix, scales and offsets that each serve a part of it, and a rounding."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ascendsim.isa.basic.vector.type_sets import FLOAT4S
from ascendsim.isa.dtypes import DataType, float8_e4m3, float8_e5m2, float32, hifloat8, int8, uint64
from ascendsim.isa.library.matrices import computed, reading, require, writing
from ascendsim.isa.numbers.conversions import RoundMode, convert
from ascendsim.isa.numbers.formats import decode
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

Formula = Callable[[Array, Any, Any], Array]  # of the source, the scales and the offsets
QUANTISED = (int8, float8_e4m3, float8_e5m2, hifloat8)
_DIRECTED = (RoundMode.CAST_RINT, RoundMode.CAST_ROUND, RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL, RoundMode.CAST_TRUNC)
# A mode that a type lacks falls back to its first.
_MODES = {
    **dict.fromkeys((int8, *FLOAT4S), _DIRECTED),
    **dict.fromkeys((float8_e4m3, float8_e5m2), _DIRECTED[:1]),
    hifloat8: (RoundMode.CAST_ROUND, RoundMode.CAST_HYBRID),
}


class Parts(NamedTuple):
    """A matrix, and the size of the part of it that one scale serves."""

    rows: int
    columns: int
    part_rows: int
    part_columns: int


def quantising(x: Array, scale: Any, offset: Any) -> Array:
    return np.asarray(x * scale + offset)


def restoring(x: Array, scale: Any, offset: Any) -> Array:
    return np.asarray((x + offset) * scale)


def in_halves(formula: Formula) -> Formula:
    """Rounds the operands and every step to half."""
    return lambda *operands: formula(*(np.asarray(each).astype(np.float16) for each in operands)).astype(np.float32)


def rescaled(
    core: Core,
    name: str,
    dst: LocalTensor,
    src: LocalTensor,
    scale: Any,
    offset: Any,
    parts: Parts,
    formula: Formula,
    mode: RoundMode = RoundMode.CAST_RINT,
) -> Instruction | None:
    """`scale` and `offset` are each a number, or a tensor with one element for each part."""
    rows, columns, *spans = parts
    if not rows or not columns:
        return None
    require(columns * min(src.dtype.bits, dst.dtype.bits) % 8 == 0, f"{name} on {columns} elements of 4 bits in a row")
    table = -(-rows // spans[0]), -(-columns // spans[1])
    tables = [reading(core, each, *table) for each in (scale, offset) if isinstance(each, LocalTensor)]

    def expanded(given: Any, loaded: list[Array]) -> Any:
        if not isinstance(given, LocalTensor):
            return np.float32(given)
        values = as_floats(loaded.pop(0), given.dtype)
        for axis, span in enumerate(spans):
            values = values if 1 in (table[axis], span) else np.repeat(values, span, axis)
        return values[:rows, :columns]

    def compute(x: Array, *stored: Array) -> list[Array]:
        loaded = list(stored)
        result = formula(as_floats(x, src.dtype), expanded(scale, loaded), expanded(offset, loaded))
        if dst.dtype not in _MODES:
            return [result]
        modes = _MODES[dst.dtype]
        return [convert(result, float32, dst.dtype, mode if mode in modes else modes[0], saturate=True)]

    read = reading(core, src, rows, _stored(columns, src.dtype))
    return computed(name, [read, *tables], [writing(core, dst, rows, _stored(columns, dst.dtype))], compute)


def as_floats(loaded: Array, dtype: DataType) -> Array:
    """A 64-bit scale has the float in its low word."""
    if dtype is uint64:
        return loaded.astype(np.uint32).view(np.float32)
    return (decode(loaded, dtype) if dtype.itemsize == 1 else loaded).astype(np.float32, copy=False)


def _stored(count: int, dtype: DataType) -> int:
    return dtype.bytes_of(count) // dtype.itemsize
