"""The tiling calls of the vector library.

A softmax tiling is filled as CANN fills it. The others hold the shape, since our kernels need nothing else of them.
Each call holds its stack buffer to the least that the size call answers.
"""

from __future__ import annotations

import math
from typing import Any

from ascendsim.host.tiling.declaring import ORIGINAL, PLATFORM, REUSE, SHAPE, TYPE_SIZE, tiling_call
from ascendsim.isa.tiling import library as records
from ascendsim.isa.tiling.library import TopKMode
from ascendsim.isa.tiling.sizes import axes, layout, normalising, softmax
from ascendsim.isa.tiling.sizes.common import FLOAT, Shape, Sizes, leading
from ascendsim.isa.tiling.sizes.softmax import LANES, TILE
from ascendsim.machine.chips import Arch
from ascendsim.machine.memory import BLOCK

_STACK = "uint32_t stackBufferSize"
_SIZED = f"{_STACK}, {TYPE_SIZE}"


def _require_stack(stack_buffer_size: int, sizes: Sizes) -> None:
    if stack_buffer_size < sizes.least:
        raise ValueError(f"a stackBufferSize of {stack_buffer_size}, where the call needs {sizes.least} bytes")


@tiling_call(
    f"bool TopKTilingFunc({PLATFORM}, int32_t inner, int32_t outter, int32_t k, {TYPE_SIZE}, bool isInitIndex,"
    " TopKMode mode, bool isLargest, tiling::TopkTiling& tiling)"
)
def _top_k(
    arch: Arch, inner: int, outter: int, k: int, type_size: int, is_init_index: bool, mode: TopKMode, is_largest: bool
) -> Any:
    if not 1 <= k <= inner:
        raise ValueError(f"a k of {k}; the range is 1 to {inner}")
    size = axes.top_k(arch, inner, outter, is_init_index, mode, is_largest, type_size).least
    return records.TopkTiling(size // type_size, inner * outter, inner)


def _in_tiles(at_a_time: int, rows: int, tile: int = TILE) -> int:
    return rows if at_a_time >= rows else at_a_time // tile * tile if at_a_time > tile else at_a_time


def _in_basic_blocks(at_a_time: int, rows: int, width: int) -> int:
    """Where the shape allows, a number of rows that leaves no tail."""
    if at_a_time <= TILE or rows % TILE or width % LANES:
        return at_a_time
    return softmax.fitting(max(each for each in range(TILE, at_a_time + 1, TILE) if rows % each == 0), width)


def _softmax_tiling(rows: int, width: int, at_a_time: int, sum_type_size: int) -> Any:
    block = BLOCK // sum_type_size
    rounds, tail = divmod(rows, at_a_time) if at_a_time else (0, 0)
    matrices = (rows, width), (rows, block), (at_a_time, width), (at_a_time, block)
    fields = [number for m, k in matrices for number in (m, k, m * k)]
    return records.SoftMaxTiling(*fields, rounds, tail, tail * width, tail * block)


def _by_rows(src_shape: Shape, type_size: int, stack_buffer_size: int, row: int) -> Any:
    rows, width = softmax.matrix(src_shape)
    at_a_time = _in_basic_blocks(_in_tiles(stack_buffer_size // FLOAT // row, rows), rows, width)
    return _softmax_tiling(rows, width, at_a_time, type_size)


_SOFTMAX = f"{_STACK}, tiling::SoftMaxTiling& tiling"
_FLASH = f"{SHAPE}, {TYPE_SIZE}, uint32_t sumTypeSize, {_SOFTMAX}, bool isUpdate, bool isBasicBlock = false"


@tiling_call(f"void SoftMaxTilingFunc({SHAPE}, {TYPE_SIZE}, {_SOFTMAX})")
@tiling_call(f"void SoftMaxFlashTilingFunc({SHAPE}, {TYPE_SIZE}, {_SOFTMAX}, bool isUpdate = false)")
def _softmax(src_shape: Shape, type_size: int, stack_buffer_size: int, is_update: bool = False) -> Any:
    row = softmax.flash_row(softmax.matrix(src_shape)[1], type_size, is_update)
    return _by_rows(src_shape, type_size, stack_buffer_size, row)


@tiling_call(f"void LogSoftMaxTilingFunc({SHAPE}, {TYPE_SIZE}, {_STACK}, tiling::LogSoftMaxTiling& tiling)")
def _log_softmax(src_shape: Shape, type_size: int, stack_buffer_size: int) -> Any:
    return records.LogSoftMaxTiling(**vars(_softmax(src_shape, type_size, stack_buffer_size)))


@tiling_call(f"void SoftMaxGradTilingFunc({SHAPE}, {TYPE_SIZE}, {_SOFTMAX}, bool isFront = false)")
def _softmax_gradient(src_shape: Shape, type_size: int, stack_buffer_size: int, is_front: bool) -> Any:
    row = softmax.gradient_row(softmax.matrix(src_shape)[1], type_size, is_front)
    return _by_rows(src_shape, type_size, stack_buffer_size, row)


@tiling_call(f"void SoftMaxFlashV2TilingFunc({_FLASH}, bool isFlashOutputBrc = false)", "isUpdate")
def _flash_v2(
    src_shape: Shape,
    type_size: int,
    sum_type_size: int,
    stack_buffer_size: int,
    is_basic_block: bool,
    is_flash_output_brc: bool,
) -> Any:
    rows, width = softmax.matrix(src_shape)
    basic = is_basic_block and width % LANES == rows % TILE == 0
    at_a_time = min(
        stack_buffer_size // FLOAT // softmax.flash_v2_row(width, type_size, sum_type_size, basic=basic), rows
    )
    at_a_time = _in_basic_blocks(at_a_time, rows, width) if basic else at_a_time
    tile = 2 * TILE if is_flash_output_brc and type_size == 2 else TILE
    return _softmax_tiling(rows, width, _in_tiles(at_a_time, rows, tile), sum_type_size)


@tiling_call(f"void SoftMaxFlashV3TilingFunc({_FLASH})", "typeSize isUpdate isBasicBlock")
def _flash_v3(src_shape: Shape, sum_type_size: int, stack_buffer_size: int) -> Any:
    rows, width = softmax.matrix(src_shape)
    at_a_time = stack_buffer_size // FLOAT // softmax.flash_v3_row(width, sum_type_size)
    return _softmax_tiling(rows, width, _in_tiles(at_a_time, rows), sum_type_size)


def _rows(record: Any, shape: Shape, original: Shape) -> Any:
    """From [B, S, H]; `original` may give H before its padding."""
    batch, length, width = leading(shape, 3)
    return record(b_length=batch, s_length=length, h_length=width, original_h_length=sum(original[:1]))


_NORM = f"{SHAPE}, {_SIZED}, {REUSE}"


@tiling_call(f"void GetLayerNormNDTilingInfo({_NORM}, tiling::LayerNormTiling& tiling)")
@tiling_call(f"void GetLayerNormNDTillingInfo({_NORM}, tiling::LayerNormTiling& tiling)")  # its older spelling
def _layer_norm(arch: Arch, src_shape: Shape, stack_buffer_size: int, type_size: int, is_reuse_source: bool) -> Any:
    if not arch.register_vectors:
        _require_stack(stack_buffer_size, normalising.layer_norm(src_shape, type_size, is_reuse_source))
    return _rows(records.LayerNormTiling, src_shape, src_shape[3:])


@tiling_call(f"void GetLayerNormGradNDTilingInfo({_NORM}, tiling::LayerNormGradTiling& tiling)")
def _gradient(arch: Arch, src_shape: Shape, stack_buffer_size: int, type_size: int, is_reuse_source: bool) -> Any:
    row = 1, 1, leading(src_shape, 3)[2]  # the size call's least is for many more rows than the call needs
    _require_stack(stack_buffer_size, normalising.layer_norm_gradient(arch, row, type_size, is_reuse_source))
    return _rows(records.LayerNormGradTiling, src_shape, src_shape[3:])


@tiling_call(
    f"void GetLayerNormGradBetaNDTilingInfo({_NORM}, tiling::LayerNormGradBetaTiling& tiling)", "isReuseSource"
)
def _beta_gradient(arch: Arch, src_shape: Shape, stack_buffer_size: int, type_size: int) -> Any:
    if not arch.register_vectors:
        _require_stack(stack_buffer_size, normalising.beta_gradient(src_shape, type_size))
    return _rows(records.LayerNormGradBetaTiling, src_shape, src_shape[3:])


@tiling_call(
    f"void GetLayerNormNDTilingInfo({_NORM}, bool isComputeRstd, tiling::LayerNormSeparateTiling& tiling)",
    "isReuseSource",
)
def _separate_layer_norm(
    arch: Arch, src_shape: Shape, stack_buffer_size: int, type_size: int, is_compute_rstd: bool
) -> Any:
    if not arch.register_vectors:
        _require_stack(stack_buffer_size, normalising.separate_layer_norm(arch, src_shape, type_size, is_compute_rstd))
    return records.LayerNormSeparateTiling(*leading(src_shape, 2))


@tiling_call(
    f"bool GetDeepNormTilingInfo({SHAPE}, {ORIGINAL}, {_SIZED}, {REUSE}, bool isBasicBlock,"
    " tiling::DeepNormTiling& tiling)"
)
def _deep_norm(
    src_shape: Shape,
    original_shape: Shape,
    stack_buffer_size: int,
    type_size: int,
    is_reuse_source: bool,
    is_basic_block: bool,
) -> Any:
    _require_stack(stack_buffer_size, normalising.deep_norm(src_shape, type_size, is_reuse_source, is_basic_block))
    return _rows(records.DeepNormTiling, src_shape, original_shape[2:])


@tiling_call(
    f"bool GetRmsNormTilingInfo({SHAPE}, {ORIGINAL}, {_SIZED}, tiling::RmsNormTiling& tiling,"
    " bool isBasicBlock = false)"
)
def _rms_norm(
    src_shape: Shape, original_shape: Shape, stack_buffer_size: int, type_size: int, is_basic_block: bool
) -> Any:
    _require_stack(stack_buffer_size, normalising.rms_norm(src_shape, type_size, is_basic_block))
    return _rows(records.RmsNormTiling, src_shape, original_shape[2:])


@tiling_call(
    f"bool GetBatchNormNDTilingInfo({SHAPE}, {ORIGINAL}, {_SIZED}, {REUSE}, tiling::BatchNormTiling& tiling,"
    " bool isBasicBlock = false)",
    "isReuseSource",
)
def _batch_norm(
    src_shape: Shape, original_shape: Shape, stack_buffer_size: int, type_size: int, is_basic_block: bool
) -> Any:
    _require_stack(stack_buffer_size, normalising.batch_norm(src_shape, original_shape, type_size, is_basic_block))
    return records.BatchNormTiling(original_shape[0], math.prod(src_shape[1:3]))


@tiling_call(f"void GetGroupNormNDTilingInfo({_NORM}, uint32_t groupNum, tiling::GroupNormTiling& tiling)")
def _group_norm(
    arch: Arch, src_shape: Shape, stack_buffer_size: int, type_size: int, is_reuse_source: bool, group_num: int
) -> Any:
    sizes = normalising.group_norm(src_shape, type_size, is_reuse_source, group_num)
    if not arch.register_vectors:
        _require_stack(stack_buffer_size, sizes)
    batch, channels, height, width = src_shape[:4]
    return records.GroupNormTiling(batch, channels, height * width, group_num, channels // group_num)


@tiling_call(
    f"void PadTilingFunc({SHAPE}, {ORIGINAL}, {_SIZED}, tiling::PadTiling& tiling)", "stackBufferSize typeSize"
)
def _pad(src_shape: Shape, original_shape: Shape) -> Any:
    return records.PadTiling(*leading(src_shape, 2), leading(original_shape, 2)[1])


@tiling_call(f"void UnPadTilingFunc({SHAPE}, {_SIZED}, tiling::UnPadTiling& tiling)", "typeSize")
def _unpad(arch: Arch, src_shape: Shape, stack_buffer_size: int) -> Any:
    _require_stack(stack_buffer_size, layout.unpad(arch, src_shape))
    return records.UnPadTiling(*leading(src_shape, 2))


_TRANSPOSE, _SIZES = "tiling::ConfusionTransposeTiling& tiling", "stackBufferSize typeSize"
_TYPED = f"{SHAPE}, {_SIZED}, uint32_t transposeType, {_TRANSPOSE}"


@tiling_call(f"void GetTransposeTilingInfo({_TYPED})", f"{_SIZES} transposeType")
@tiling_call(f"void GetConfusionTransposeTilingInfo({_TYPED})", f"{_SIZES} transposeType")
@tiling_call(f"void GetConfusionTransposeOnlyTilingInfo({SHAPE}, {_SIZED}, {_TRANSPOSE})", _SIZES)
def _transpose(src_shape: Shape) -> Any:
    if not 2 <= len(src_shape) <= 4:
        raise ValueError(f"a shape of {list(src_shape)}; Transpose takes 2 to 4 dimensions")
    return records.ConfusionTransposeTiling(len(src_shape), *src_shape)
