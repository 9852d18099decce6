"""LoadData for convolutions: a feature map in L1 is unfolded into a matrix (image to column), part of which is loaded.

Each row of that matrix is one position of the filter. Its columns run over groups of channels, then the filter's
height and width, then the channels of the group.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ascendsim.isa.basic.copy.grids import UNDEFINED, Array
from ascendsim.isa.basic.copy.moves import BLOCK, rearrange, require, require_multiple
from ascendsim.isa.basic.cube.layout import FRACTAL, ROWS, as_fractals, c0_of, elements_of, load_matrix
from ascendsim.isa.basic.cube.load2d import FROM_L1, load_pipe
from ascendsim.isa.basic.cube.load_params import (
    FmatrixMode,
    IsResetLoad3dConfig,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
    LoadDataRepeatParamWithStride,
)
from ascendsim.isa.declare import instruction, scalar_call
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.support.mapping import ceil_div

_CUBE = CoreKind.CUBE
_WINDOW = (
    "(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, "
    "const AscendC::LoadData3DParamsV2<U>& params, const AscendC::IsResetLoad3dConfig& config)"
)
_FEATURE_MAPS = ("left feature map", "right feature map")
_PADDING, _BOUNDARY, _REPEAT = "padding value of LoadData", "boundary of LoadData", "repeat setting of LoadData"
_ONCE = LoadDataRepeatParamWithStride()
_SET_EVERYTHING = IsResetLoad3dConfig()


class _FeatureMap(NamedTuple):
    height: int
    width: int
    pads: Sequence[int]


class _Registers(NamedTuple):
    boundary: int
    repeat: LoadDataRepeatParamWithStride


@scalar_call(
    "void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], const FmatrixMode& fmatrixMode)",
    python="set_fmatrix",
    on=_CUBE,
)
def set_feature_map(core: Core, l1_h: int, l1_w: int, pad_list: Sequence[int], fmatrix_mode: FmatrixMode) -> None:
    core.modes.set(_FEATURE_MAPS[fmatrix_mode], _FeatureMap(l1_h, l1_w, tuple(pad_list)))


@scalar_call(
    "template <typename T> void SetLoadDataPaddingValue(const T padValue)",
    python="set_load_data_padding_value",
    on=_CUBE,
)
def set_padding(core: Core, pad_value: Scalar) -> None:
    core.modes.set(_PADDING, pad_value)


@scalar_call(
    "void SetLoadDataBoundary(uint32_t boundary)", python="set_load_data_boundary", on=_CUBE, needs="load_3d_boundary"
)
def set_boundary(core: Core, boundary: int) -> None:
    require(boundary or 1024, "a boundary other than 0", 1024, 2**32 - 1)
    core.modes.set(_BOUNDARY, boundary)


@scalar_call("void SetLoadDataRepeat(const LoadDataRepeatParam& param)", python="set_load_data_repeat", on=_CUBE)
@scalar_call(
    "void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& param)",
    python="set_load_data_repeat_with_stride",
    on=_CUBE,
    needs="load_3d_strides",
)
def set_repeat(core: Core, param: LoadDataRepeatParam | LoadDataRepeatParamWithStride) -> None:
    require(param.repeat_mode, "repeatMode", 0, 1)
    core.modes.set(_REPEAT, LoadDataRepeatParamWithStride(**vars(param)))


@instruction(
    f"template <typename T, typename U> void LoadData{_WINDOW}", python="load_data", on=_CUBE, namespace="ascendsim"
)
@instruction(
    f"template <typename T, typename U> void LoadDataWithStride{_WINDOW}",
    python="load_data_with_stride",
    on=_CUBE,
    needs="load_3d_strides",
    namespace="ascendsim",
)
def load_window(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    params: LoadData3DParamsV2,
    config: IsResetLoad3dConfig = _SET_EVERYTHING,
) -> Instruction | None:
    load_pipe(core, "LoadData", dst, src)
    registers = _Registers(core.modes.get(_BOUNDARY, 0), core.modes.get(_REPEAT, _ONCE))
    which = _FEATURE_MAPS[params.f_matrix_ctrl]
    modes: dict[str, Any] = {}
    if config.is_set_f_matrix:
        modes[which] = _FeatureMap(params.l1_h, params.l1_w, tuple(params.pad_list))
    if config.is_set_padding:
        modes[_PADDING] = params.pad_value
    image = modes.get(which) or core.modes.get(which, None)
    if image is None:
        raise InvalidArgument("LoadData has no feature map to unfold", help="call SetFmatrix first")
    params = replace(
        params,
        filter_w=params.filter_w + 256 * params.filter_size_w,
        filter_h=params.filter_h + 256 * params.filter_size_h,
        pad_value=params.pad_value if config.is_set_padding else core.modes.get(_PADDING, 0),
    )
    sizes = (params.channel_size, params.k_extension, params.m_extension, params.filter_w, params.filter_h)
    if not all((*sizes, image.height, image.width, registers.repeat.repeat_time)):
        return None
    work = _load(core, dst, src, params, image, registers)
    work.modes = modes
    return work


@instruction(
    f"template <typename T> void LoadData({FROM_L1}, const LoadData3DParamsV2Pro& params)", python="load_data", on=_CUBE
)
def load_packed_window(
    core: Core, dst: LocalTensor, src: LocalTensor, params: LoadData3DParamsV2Pro
) -> Instruction | None:
    extents = (params.ext_config >> shift & 0xFFFF for shift in range(0, 64, 16))
    filters = (params.filter_config >> shift & 0xFF for shift in range(0, 48, 8))
    names = "k_extension m_extension k_start_pt m_start_pt"
    names += " stride_w stride_h filter_w filter_h dilation_filter_w dilation_filter_h"
    fields = {name: value for name, value in vars(params).items() if not name.endswith("_config")}
    fields.update(zip(names.split(), (*extents, *filters), strict=True))
    return load_window(core, dst, src, LoadData3DParamsV2(**fields), IsResetLoad3dConfig(False, False))


def _load(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    params: LoadData3DParamsV2,
    image: _FeatureMap,
    registers: _Registers,
) -> Instruction:
    c0, repeat = c0_of(src.dtype), registers.repeat
    transpose = params.en_transpose or dst.kind is BufferKind.L0B
    if params.en_small_k:
        raise InvalidArgument(f"enSmallK does not exist on {core.arch.label}")
    if transpose and c0 > ROWS and not core.arch.load_3d_transposes_bytes:
        raise InvalidArgument(
            f"this form of LoadData cannot transpose {src.dtype} on {core.chip.label}, as it must into L0B",
            help="LoadDataWithTranspose can",
        )
    require_multiple(params.k_start_pt, "kStartPt", c0)
    require_multiple(params.channel_size, "channelSize", 4)
    rows, columns = params.m_extension, params.k_extension
    if repeat.repeat_mode:
        columns *= repeat.repeat_time
    else:
        rows *= repeat.repeat_time
    shape = (
        (ceil_div(columns, ROWS), ceil_div(rows, c0)) if transpose else (ceil_div(rows, ROWS), ceil_div(columns, c0))
    )
    if dst.kind is BufferKind.L0A and not core.arch.l0a_is_nz:
        steps = shape[1] * FRACTAL, FRACTAL
    else:
        steps = FRACTAL, (repeat.dst_stride or shape[0]) * FRACTAL
    points = image.height * image.width
    if (
        params.filter_w == params.filter_h == params.stride_w == params.stride_h == repeat.repeat_time == 1
        and not (any(image.pads) or registers.boundary or rows % ROWS or columns % c0 or params.channel_size % c0)
        and params.m_start_pt + rows <= points
        and params.k_start_pt + columns <= params.channel_size
    ):
        # The unfolded matrix is the feature map itself.
        offset = (params.k_start_pt // c0 * points + params.m_start_pt) * BLOCK
        source = rows // ROWS, columns // c0, points * BLOCK
        return load_matrix(core, "LoadData", dst, src, offset, source, steps, transpose=transpose)
    return _gather(core, dst, src, params, _sources(params, image, registers, src), shape, steps, transpose=transpose)


def _sources(params: LoadData3DParamsV2, image: _FeatureMap, registers: _Registers, src: LocalTensor) -> Array:
    """For each element of the loaded part, its index in the source, or -1 for padding."""
    c0, repeat = c0_of(src.dtype), registers.repeat
    m, k = np.arange(params.m_extension) + params.m_start_pt, np.arange(params.k_extension) + params.k_start_pt
    starts = np.arange(repeat.repeat_time)[:, None] * repeat.repeat_stride
    if repeat.repeat_mode:
        k = (starts * c0 + k).reshape(-1)
    else:
        m = (starts * ROWS + m).reshape(-1)
    left, right, top, _ = image.pads
    reach = (params.filter_w - 1) * params.dilation_filter_w + 1
    across = max(1, (image.width + left + right - reach) // max(params.stride_w, 1) + 1)
    taps = params.filter_h * params.filter_w
    group, within = np.divmod(k, taps * c0)
    # A last group of fewer than c0 channels is stored, and unfolded, without gaps.
    channels = np.clip(params.channel_size - group * c0, 1, c0)
    tap, channel = np.divmod(within, channels)
    y = (m // across * params.stride_h - top)[:, None] + tap // params.filter_w * params.dilation_filter_h
    x = (m % across * params.stride_w - left)[:, None] + tap % params.filter_w * params.dilation_filter_w
    index = group * image.height * image.width * c0 + (y * image.width + x) * channels + channel
    if registers.boundary:
        index %= (registers.boundary - src.offset % registers.boundary) * 8 // src.dtype.bits
    inside = (y >= 0) & (y < image.height) & (x >= 0) & (x < image.width) & (k < taps * params.channel_size)
    return np.where(inside, index, -1)


def _gather(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    params: LoadData3DParamsV2,
    index: Array,
    shape: tuple[int, int],
    steps: tuple[int, int],
    *,
    transpose: bool,
) -> Instruction:
    bits, inside = src.dtype.bits, index >= 0
    piece = 4 if params.channel_size % c0_of(src.dtype) else c0_of(src.dtype)
    pieces = np.unique(index[inside] // piece)
    source = src.scattered(core, pieces * piece * bits // 8, piece * bits // 8)
    target = dst.region(core, FRACTAL, (shape[0], steps[0]), (shape[1], steps[1]), write=True)
    # Padding comes from one more element, after those that are read.
    lookup = np.where(inside, np.searchsorted(pieces, index // piece) * piece + index % piece, -1)
    padding = src.dtype.to_bits(params.pad_value)

    def arrange(data: Array) -> Array:
        is_mask = data.dtype == np.bool_
        elements = elements_of(data * np.uint8(UNDEFINED) if is_mask else data, bits)
        matrix = np.append(elements, elements.dtype.type(0 if is_mask else padding))[lookup]
        fractals = as_fractals(matrix.T if transpose else matrix, bits, shape)
        return fractals != 0 if is_mask else fractals

    return rearrange("LoadData", PipeId.MTE1, target, source, arrange)
