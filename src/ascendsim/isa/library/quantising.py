"""Quantisation to int8 and back, for a whole tensor or for each channel."""

from __future__ import annotations

from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.type_sets import FLOATS
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import bfloat16, float16, float32, int8
from ascendsim.isa.library.calls import REUSE, TMP, computed, library_call, reading, size_of, whole_blocks, writing
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor as Tensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.instructions import Instruction

plain_record("DequantParams", "m n calCount", __name__)


def _rows(name: str, count: int, channels: int) -> int:
    if not channels or count % channels:
        raise Fault(Kind.INVALID_ARGUMENT, f"{name} of {count} elements, which is no multiple of {channels} channels")
    return count // channels


def quantise(
    core: Core,
    dst: Tensor,
    src: Tensor,
    scale: Any,
    offset: Any,
    count: int | None = None,
    scale_count: int | None = None,
    offset_count: int | None = None,
) -> Instruction | None:
    count = size_of(src) if count is None else count
    channels = (scale_count or size_of(scale)) if isinstance(scale, Tensor) else 1
    if offset_count not in (None, channels):
        raise Fault(Kind.INVALID_ARGUMENT, f"AscendQuant with {channels} scales and {offset_count} offsets")
    rows = _rows("AscendQuant", count, channels)
    tables = [reading(core, each, 1, channels) for each in (scale, offset) if isinstance(each, Tensor)]

    def formula(x: Array, *loaded: Array) -> list[Array]:
        factor, shift = loaded[0] if loaded else scale, loaded[1] if loaded[1:] else offset
        return [np.nan_to_num(np.clip(np.rint(x * factor + shift), -128, 127))]

    return computed(
        "AscendQuant", [reading(core, src, rows, channels), *tables], [writing(core, dst, rows, channels)], formula
    )


for _parameters in (
    "float scale, float offset<|, uint32_t count|>",
    "T@ scale, T offset<|, uint32_t scaleCount, uint32_t count|>",
    "T@ scale, T@ offset<|, uint32_t scaleCount, uint32_t offsetCount, uint32_t count|>",
):
    library_call(
        f"template <typename T, {REUSE}> void AscendQuant(int8_t@ dst, T@ src{TMP}, {_parameters})",
        "quant",
        Types(FLOATS, of=["src"]),
    )(quantise)


def dequantise(
    core: Core, dst: Tensor, src: Tensor, scale: Any, params: Any = None, count: int | None = None
) -> Instruction | None:
    """The first `calCount` of each row are scaled. Rows of the result are whole blocks."""
    if params is None:
        valid = width = count or size_of(scale)
        rows = _rows("AscendDequant", size_of(src), width)
    else:
        rows, width, valid = params.m, params.n, params.cal_count
    tables = [reading(core, scale, 1, valid)] if isinstance(scale, Tensor) else []

    def formula(x: Array, factor: Any = scale) -> list[Array]:
        # A 64-bit scale has the float in its low word.
        packed = np.asarray(factor).dtype == np.uint64
        return [x.astype(np.float32) * (factor.astype(np.uint32).view(np.float32) if packed else factor)]

    written = writing(core, dst, rows, whole_blocks(width, dst.dtype))
    return computed("AscendDequant", [reading(core, src, rows, valid, width), *tables], [written], formula)


for _parameters in (
    f"S@ scale{TMP}, DequantParams params",
    f"S@ scale{TMP}<|, uint32_t count|>",
    f"S scale{TMP}, DequantParams params",
):
    library_call(
        f"template <typename T, typename S> void AscendDequant(T@ dst, int32_t@ src, {_parameters})",
        "dequant",
        Types((float16, float32, bfloat16)),
    )(dequantise)


def antiquantise(
    core: Core, dst: Tensor, src: Tensor, offset: Any, scale: Any, k: int, is_transpose: bool = False
) -> Instruction | None:
    """Gives scale * (src + offset) for a source of `k` rows. Each row of scales serves one group of its rows."""
    if is_transpose:
        raise Fault(Kind.INVALID_ARGUMENT, "AscendAntiQuant on a transposed source is not supported")
    width = _rows("AscendAntiQuant", size_of(src), k)
    groups = _rows("AscendAntiQuant's scale", size_of(scale), width) if isinstance(scale, Tensor) else 0
    tables = [reading(core, each, groups, width) for each in (offset, scale) if groups]

    def formula(x: Array, *loaded: Array) -> list[Array]:
        shift, factor = [np.repeat(each, -(-k // groups), axis=0)[:k] for each in loaded] or (offset, scale)
        return [(x.astype(np.float32) + shift) * factor]

    return computed("AscendAntiQuant", [reading(core, src, k, width), *tables], [writing(core, dst, k, width)], formula)


for _parameters in ("T@ offset, T@ scale", "T offset, T scale"):
    library_call(
        "template <typename U, typename T, bool isTranspose> void AscendAntiQuant(T@ dst, U@ src,"
        f" {_parameters}{TMP}, uint32_t k)",
        "antiquant",
        Types([(dtype, int8) for dtype in (float16, bfloat16)], of=("dst", "src")),
    )(antiquantise)
