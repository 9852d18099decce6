"""AscendQuant, AscendDequant and AscendAntiQuant, for a whole tensor or for each channel."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from ascendsim.isa.basic.vector.type_sets import FLOAT4S, FLOATS
from ascendsim.isa.cpp_types import I32, U32, enumeration, record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import bfloat16, float16, float32, int4, int8
from ascendsim.isa.library.declaring import REUSE, TMP, library_call
from ascendsim.isa.library.matrices import computed, per_block, reading, require, size_of, whole_blocks, writing
from ascendsim.isa.library.scaling import QUANTISED, Parts, as_floats, in_halves, quantising, rescaled, restoring
from ascendsim.isa.numbers.conversions import RoundMode
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor as Tensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

plain_record("DequantParams", "m n calCount", __name__)
plain_record("AntiQuantShapeInfo", "offsetHeight offsetWidth scaleHeight scaleWidth", __name__)
_COUNTS, _POLICY = (
    ["calc_count", "offset_count", "scale_count", "work_local_size"],
    ["has_offset", "k_dim", "round_mode"],
)
_MX_GROUP = 32


@record(
    constructors=[_COUNTS, _COUNTS + _POLICY, _POLICY, _POLICY[:2]],
    members="constexpr AscendQuantConfig(bool hasOffsetIn) { hasOffset = hasOffsetIn; }",
)
@dataclass(frozen=True)
class AscendQuantConfig:
    calc_count: U32 = 0
    offset_count: U32 = 0
    scale_count: U32 = 0
    work_local_size: U32 = 0
    has_offset: bool = False
    k_dim: I32 = 1
    round_mode: RoundMode = RoundMode.CAST_RINT


@enumeration()
class DeQuantMode(IntEnum):
    DEQUANT_WITH_SINGLE_ROW = 0
    DEQUANT_WITH_MULTI_ROW = 1


def _rows(name: str, count: int, channels: int) -> int:
    require(
        channels and count % channels == 0, f"{name} of {count} elements, which is no multiple of {channels} channels"
    )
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
    config: AscendQuantConfig | None = None,
) -> Instruction | None:
    """To int8, the steps are in half precision. A config that is whole takes the place of the counts."""
    if config and config.calc_count and config.work_local_size and (config.scale_count or scale_count is None):
        count, scale_count = config.calc_count, config.scale_count or None
        offset_count = config.offset_count or None
    count = size_of(src) if count is None else count
    channels = (scale_count or size_of(scale)) if isinstance(scale, Tensor) else 1
    require(offset_count in (None, channels), f"AscendQuant with {channels} scales and {offset_count} offsets")
    rows = _rows("AscendQuant", count, channels)
    formula = in_halves(quantising) if dst.dtype is int8 and src.dtype in FLOATS else quantising
    return rescaled(core, "AscendQuant", dst, src, scale, offset, Parts(rows, channels, rows, 1), formula)


_TO_BYTES = [(int8, each) for each in FLOATS]
_TO_ANY = [(to, each) for to in QUANTISED for each in (*FLOATS, bfloat16)]
for _parameters in (
    "float scale, float offset[, uint32_t count]",
    "const LocalTensor<T>& scale, T offset[, uint32_t scaleCount, uint32_t count]",
    "const LocalTensor<T>& scale, const LocalTensor<T>& offset[, uint32_t scaleCount, uint32_t offsetCount,"
    " uint32_t count]",
):
    library_call(
        f"template <typename U, typename T, {REUSE}> void AscendQuant(const LocalTensor<U>& dst,"
        f" const LocalTensor<T>& src{TMP}, {_parameters})",
        "quant",
        Types(_TO_BYTES, _TO_ANY, of=("dst", "src")),
    )(quantise)
    library_call(
        f"template <typename T, {REUSE}, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>"
        f" void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src{TMP}, {_parameters})",
        (),
        Types(_TO_BYTES, _TO_ANY, of=("dst", "src")),
    )(quantise)


def dequantise(
    core: Core,
    dst: Tensor,
    src: Tensor,
    scale: Any,
    params: Any = None,
    count: int | None = None,
    temp_buffer: None = None,
    mode: DeQuantMode = DeQuantMode.DEQUANT_WITH_SINGLE_ROW,
) -> Instruction | None:
    """The first `calCount` of each row are scaled. Rows of the result are whole blocks."""
    if params is None:
        valid = width = count or size_of(scale)
        rows = _rows("AscendDequant", size_of(src), width)
    else:
        rows, width, valid = params.m, params.n, params.cal_count
        folds = mode == DeQuantMode.DEQUANT_WITH_SINGLE_ROW and rows == 1 and 0 < valid < width
        if folds and valid % per_block(dst.dtype) == width % valid == 0:
            rows, width = width // valid, valid
    tables = [reading(core, scale, 1, valid)] if isinstance(scale, Tensor) else []

    def formula(x: Array, *loaded: Array) -> list[Array]:
        return [as_floats(x, src.dtype) * (as_floats(loaded[0], scale.dtype) if loaded else scale)]

    written = writing(core, dst, rows, whole_blocks(width, dst.dtype))
    return computed("AscendDequant", [reading(core, src, rows, valid, width), *tables], [written], formula)


for _parameters in (
    f"const LocalTensor<S>& scale{TMP}, DequantParams params",
    f"const LocalTensor<S>& scale{TMP}[, uint32_t count]",
    f"S scale{TMP}, DequantParams params",
):
    library_call(
        "template <typename T, typename S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>"
        f" void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, {_parameters})",
        "dequant",
        Types((float16, float32, bfloat16)),
    )(dequantise)


def antiquantise(
    core: Core,
    dst: Tensor,
    src: Tensor,
    offset: Any,
    scale: Any,
    k: int,
    is_transpose: bool = False,
    temp_buffer: None = None,
    shape_info: Any = None,
) -> Instruction | None:
    """Gives scale * (src + offset) for a source of K x N, or transposed, N x K. Scales serve groups along K.

    With no shape for the scales, their tensor's size gives the number of groups.
    """
    n, group = _rows("AscendAntiQuant", size_of(src) * 8 * src.dtype.itemsize // src.dtype.bits, k), k
    if src.dtype in FLOAT4S:
        group = _MX_GROUP
    elif isinstance(scale, Tensor) and n:
        known = shape_info and (shape_info.scale_width if is_transpose else shape_info.scale_height)
        group = -(-k // (known or _rows("AscendAntiQuant's scale", size_of(scale), n) or 1))
    parts = Parts(n, k, 1, group) if is_transpose else Parts(k, n, group, 1)
    formula = in_halves(restoring) if dst.dtype is float16 and src.dtype.is_int() else restoring
    return rescaled(core, "AscendAntiQuant", dst, src, scale, offset, parts, formula)


def antiquantise_without_offset(
    core: Core, dst: Tensor, src: Tensor, scale: Any, k: int, is_transpose: bool = False, shape_info: Any = None
) -> Instruction | None:
    return antiquantise(core, dst, src, 0, scale, k, is_transpose, shape_info=shape_info)


def _restored_from(*sources: Any) -> list[Any]:
    return [(to, each) for to in (float16, bfloat16) for each in sources]


# Where C++ leaves out the shape of a tensor of scales, library.h takes it from the tensor.
_HEAD = (
    "template <typename U, typename T, bool isTranspose> void AscendAntiQuant(const LocalTensor<T>& dst,"
    " const LocalTensor<U>& src"
)
_SHAPE, _OF = "const AntiQuantShapeInfo& shapeInfo", ("dst", "src")
_RESTORED = Types(_restored_from(int8, int4), _restored_from(*QUANTISED), of=_OF)
library_call(
    f"{_HEAD}, const LocalTensor<T>& offset, const LocalTensor<T>& scale{TMP}, uint32_t k, {_SHAPE})",
    "antiquant",
    _RESTORED,
)(antiquantise)
library_call(f"{_HEAD}, T offset, T scale{TMP}, uint32_t k, {_SHAPE} = {{}})", "antiquant", _RESTORED)(antiquantise)
for _parameters, _types in (
    (f"const LocalTensor<T>& scale, const LocalTensor<uint8_t>& tempBuffer, uint32_t k, {_SHAPE}", _RESTORED),
    (f"T scale, const LocalTensor<uint8_t>& tempBuffer, uint32_t k, {_SHAPE} = {{}}", _RESTORED),
):
    library_call(f"{_HEAD}, {_parameters})", "antiquant", _types)(antiquantise_without_offset)


@library_call(
    f"{_HEAD}, const LocalTensor<fp8_e8m0_t>& exponents{TMP}, uint32_t k,"
    f" const AntiQuantShapeInfo& unusedShape = {{}})",
    "antiquant_mx",
    Types((), _restored_from(*FLOAT4S), of=_OF),
)
def antiquantise_by_exponents(
    core: Core, dst: Tensor, src: Tensor, exponents: Tensor, k: int, is_transpose: bool = False
) -> Instruction | None:
    return antiquantise(core, dst, src, 0, exponents, k, is_transpose)
