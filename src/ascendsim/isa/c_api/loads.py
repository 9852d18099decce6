"""The cube core's copies and loads, from device memory through L1 to L0A, L0B and the side buffers."""

from collections.abc import Callable
from typing import Any

from ascendsim.isa.basic.copy import blocks, fractals, on_chip, padded
from ascendsim.isa.basic.copy.moves import BLOCK, move, require, require_multiple
from ascendsim.isa.basic.copy.params import DataCopyExtParams, DataCopyPadExtParams, DataCopyParams, PaddingMode
from ascendsim.isa.basic.cube import load2d, load3d
from ascendsim.isa.basic.cube import load_params as records
from ascendsim.isa.basic.intrinsics import fill_packed
from ascendsim.isa.c_api import channel_padding
from ascendsim.isa.c_api.declaring import (
    C310,
    CUBE,
    FB,
    GM,
    L0A,
    L0B,
    L0C,
    L1,
    UB,
    V220,
    Bits,
    Hint,
    Packed,
    Work,
    at_address,
    c_call,
    c_instruction,
    declare,
    fields,
    unsupported,
)
from ascendsim.isa.cpp_types import I16, U8, U16, U32, U64
from ascendsim.isa.dtypes import float16, float32, uint8, void
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import PipeId
from ascendsim.support.mapping import round_up

_NZ, _WINDOW_PADDING = "MTE2_NZ_PARA register", "3D padding bits"
_SCALE_UNIT = 16  # the scales' store has a byte for every 16 of its buffer


@c_instruction("asc_copy_gm2l1", sync=True, on=CUBE)
def copy_in(core: Core, dst: L1, src: GM, size: U32) -> Work:
    return blocks.copy_in(core, dst.viewed(uint8), src.viewed(uint8), size)


@c_instruction("asc_copy_gm2l1", sync=True, on=CUBE, needs=V220)
def bursts_or_fractals_in(core: Core, dst: L1, src: GM, first: U16, second: U16, src_gap: U16, dst_gap: U16) -> Work:
    """Pointers to void take a number and a length of bursts; typed ones a first fractal and a number of them."""
    if void in (dst.dtype, src.dtype):
        shape = DataCopyParams(first, second, src_gap, dst_gap)
        return blocks.copy_blocks_in(core, dst.viewed(uint8), src.viewed(uint8), shape)
    return load2d.load_fractals(core, dst, src, records.LoadData2DParams(first, second, src_gap, 0, dst_gap))


@c_instruction("asc_copy_gm2l1", sync=True, on=CUBE, needs=C310)
def bursts_in(
    core: Core, dst: L1, src: GM, n_burst: U32, len_burst: U32, pad_func_mode: U8, src_stride: U64, dst_stride: U32
) -> Work:
    if n_burst > 1 and src_stride + dst_stride:
        raise unsupported(
            "strides in this form of asc_copy_gm2l1, whose unit is not published: use asc_copy_gm2l1_align"
        )
    if pad_func_mode:
        return channel_padding.copy_bursts(pad_func_mode, core, dst, src, n_burst, len_burst, 0, 0)
    return copy_in(core, dst, src, n_burst * len_burst * BLOCK)


@c_instruction("asc_copy_gm2l1_align", sync=True, on=CUBE, needs=C310)
def padded_in(
    core: Core, dst: L1, src: GM, n_burst: U32, len_burst: U32, left_padding_count: U8, right_padding_count: U8,
    data_select_bit: bool, l2_cache_ctl: Hint, burst_src_stride: U64, burst_dst_stride: U32,
) -> Work:  # fmt: skip
    """With `data_select_bit`, the rest of each burst's last block gets the value of asc_set_gm2l1_pad."""
    width = round_up(len_burst + (left_padding_count + right_padding_count) * dst.dtype.itemsize, BLOCK)
    gaps = 0, 0
    if n_burst > 1 and burst_dst_stride == len_burst != width:
        shape = DataCopyExtParams(n_burst, len_burst, burst_src_stride - len_burst, 0)
        return padded.copy_padded_in(core, dst, src, shape, DataCopyPadExtParams(), PaddingMode.Compact)
    if data_select_bit and not left_padding_count and not right_padding_count:
        right_padding_count = (width - len_burst) // dst.dtype.itemsize
    if n_burst > 1:
        require_multiple(burst_dst_stride, "burst_dst_stride", BLOCK)
        gaps = burst_src_stride - len_burst, (burst_dst_stride - width) // BLOCK
    padding = DataCopyPadExtParams(False, left_padding_count, right_padding_count, 0)
    return padded.copy_padded_in(core, dst, src, DataCopyExtParams(n_burst, len_burst, *gaps), padding)


@c_instruction("asc_copy_gm2l1_nd2nz", sync=True, on=CUBE, needs=V220)
def matrices_in(
    core: Core, dst: L1, src: GM, nd_num: U16, n_value: U16, d_value: U16, src_nd_matrix_stride: U16, src_d_value: U16,
    dst_nz_c0_stride: U16, dst_nz_n_stride: U16, dst_nz_matrix_stride: U16,
) -> Work:  # fmt: skip
    target = dst_nz_c0_stride, dst_nz_n_stride, dst_nz_matrix_stride
    params = fractals.Nd2NzParams(nd_num, n_value, d_value, src_nd_matrix_stride, src_d_value, *target)
    return fractals.copy_in_as_fractals(core, dst, src, params)


@c_call("asc_set_gm2l1_nz_para", needs=C310)
def set_fractal_layout(core: Core, config: U64) -> None:
    core.modes.set(_NZ, config)


def matrices_by_register(
    record: Callable[..., Any], core: Core, dst: L1, src: GM, loop1_src_stride: U64, l2_cache_ctl: Hint,
    n_value: U16, d_value: U32, loop4_src_stride: U64, smallc0_en: bool,
) -> Work:  # fmt: skip
    if (register := core.modes.get(_NZ, -1)) < 0:
        raise InvalidArgument("this copy takes its layout from asc_set_gm2l1_nz_para, which was not called")
    count, n_stride, c0_stride, matrix_stride = fields(register, 16, 16, 16, 16)
    size = src.dtype.itemsize
    require_multiple(loop1_src_stride, "loop1_src_stride", size)
    source = loop4_src_stride // size, loop1_src_stride // size
    params = record(count, n_value, d_value, *source, c0_stride, n_stride, matrix_stride * BLOCK // size)
    return fractals.copy_in_as_fractals(core, dst, src, params, smallc0_en)


declare("asc_copy_gm2l1_nd2nz", matrices_by_register, fractals.Nd2NzParams, sync=True, on=CUBE, needs=C310)
declare("asc_copy_gm2l1_dn2nz", matrices_by_register, fractals.Dn2NzParams, sync=True, on=CUBE, needs=C310)


@c_instruction("asc_copy_l12gm", sync=True, on=CUBE, needs=V220)
def copy_out(core: Core, dst: GM, src: L1, n_burst: U16, len_burst: U16, src_gap: U16, dst_gap: U16) -> Work:
    shape = DataCopyParams(n_burst, len_burst, src_gap, dst_gap)
    return blocks.copy_blocks_out(core, dst.viewed(uint8), src.viewed(uint8), shape)


@c_instruction("asc_copy_l12ub", sync=True, on=CUBE, needs=C310)
def to_ub(
    core: Core, dst: UB, src: L1, sub_blockid: bool, n_burst: U16, len_burst: U16, src_gap: U16, dst_gap: U16
) -> Work:
    shape = DataCopyParams(n_burst, len_burst, src_gap, dst_gap)
    return on_chip.copy_blocks_to_sub_block(core, dst.viewed(uint8), src.viewed(uint8), shape, sub_blockid)


@c_instruction("asc_copy_l12l0c", sync=True, on=CUBE, needs=V220)
def to_results(core: Core, dst: L0C, src: L1, n_burst: U16, len_burst: U16, src_gap: U16, dst_gap: U16) -> Work:
    if dst.dtype is not src.dtype:
        raise unsupported("converting in asc_copy_l12l0c, whose lengths for that are not published")
    require(n_burst, "n_burst", 1, 4095)
    require(len_burst, "len_burst", 1, 65535)
    width = len_burst * BLOCK
    target = dst.region(core, width, (n_burst, width + dst_gap * BLOCK), write=True)
    return move("", PipeId.MTE1, target, src.region(core, width, (n_burst, width + src_gap * BLOCK)))


@c_instruction("asc_copy_l12fb", sync=True, on=CUBE)
def to_factors(core: Core, dst: FB, src: L1, size: U32) -> Work:
    return on_chip.copy_on_chip(core, dst.viewed(uint8), src.viewed(uint8), size)


@c_instruction("asc_copy_l12fb", on=CUBE)
def bursts_to_factors(core: Core, dst: FB, src: L1, n_burst: U16, len_burst: U16, src_gap: U16, dst_gap: U16) -> Work:
    shape = DataCopyParams(n_burst, len_burst, src_gap, dst_gap)
    return on_chip.copy_blocks_on_chip(core, dst.viewed(uint8), src.viewed(uint8), shape)


@c_instruction("asc_copy_l12bt", sync=True, on=CUBE)
def to_bias(core: Core, dst: U64, src: L1, size: U32) -> Work:
    return on_chip.copy_on_chip(core, at_address(core, BufferKind.BT, dst, uint8), src.viewed(uint8), size)


@c_instruction("asc_copy_l12bt", on=CUBE)
def bursts_to_bias(
    core: Core, dst: U64, src: L1, conv_control: U16, n_burst: U16, len_burst: U16, source_gap: U16, dst_gap: U16
) -> Work:
    if conv_control and src.dtype is void:
        src = src.viewed(float16)
    target = at_address(core, BufferKind.BT, dst, float32 if conv_control else src.dtype)
    return on_chip.copy_blocks_on_chip(core, target, src, DataCopyParams(n_burst, len_burst, source_gap, dst_gap))


@c_instruction("asc_fill_l1", sync=True, on=CUBE)
def fill_l1(core: Core, dst: L1, value: Bits, config: Packed) -> Work:
    return fill_packed(core, dst.viewed(value.dtype), config.word, value.bits)


@c_instruction("asc_copy_l12l0b_sparse", sync=True, on=CUBE, needs=V220)
def load_sparse(core: Core, dst: L0B, src: L1, index: L1, start_index: U16, repeat: U8) -> Work:
    return load2d.load_with_indices(core, dst, src, index, records.LoadData2DParams(start_index, repeat))


def load_scales(
    kind: BufferKind, core: Core, dst: U64, src: L1, x_start_pos: U16, y_start_pos: U16, x_step: U8, y_step: U8,
    src_stride: U16, dst_stride: U16,
) -> Work:  # fmt: skip
    scales = records.LoadData2DMxParams(x_start_pos, y_start_pos, x_step, y_step, src_stride, dst_stride)
    matrix, no_elements = at_address(core, kind, dst * _SCALE_UNIT, uint8), records.LoadData2DParamsV2(0, 0, 0, 0)
    return load2d.load_with_scales(core, matrix, src, src, no_elements, scales)


def _declare_loads(name: str, target: Any, kind: BufferKind) -> None:
    """The loads that L0A and L0B both have."""

    @c_instruction(f"asc_fill_{name}", sync=True, on=CUBE, needs=V220)
    def fill(core: Core, dst: target, value: Bits, config: Packed) -> Work:
        return fill_l1(core, dst, value, config)

    @c_instruction(f"asc_copy_gm2{name}", sync=True, on=CUBE, needs=V220)
    def load_directly(core: Core, dst: target, src: GM, start: U16, repeat: U8, src_stride: U16, dst_gap: U16) -> Work:
        return load2d.load_fractals(core, dst, src, records.LoadData2DParams(start, repeat, src_stride, 0, dst_gap))

    @c_instruction(f"asc_copy_l12{name}", sync=True, on=CUBE, needs=V220)
    def load(core: Core, dst: target, src: L1, start: U16, repeat: U8, src_stride: U16, dst_gap: U16) -> Work:
        return load2d.load_fractals(core, dst, src, records.LoadData2DParams(start, repeat, src_stride, 0, dst_gap))

    def load_rectangle(
        transpose: bool, core: Core, dst: target, src: L1, m_start_position: U16, k_start_position: U16,
        m_step: U8, k_step: U8, src_stride: I16, dst_stride: U16,
    ) -> Work:  # fmt: skip
        shape = m_start_position, k_start_position, m_step, k_step, src_stride, dst_stride
        return load2d.load_rectangle(core, dst, src, records.LoadData2DParamsV2(*shape, transpose))

    declare(f"asc_copy_l12{name}", load_rectangle, False, sync=True, on=CUBE, needs=C310)
    declare(f"asc_copy_l12{name}_transpose", load_rectangle, True, sync=True, on=CUBE, needs=C310)

    @c_instruction(f"asc_copy_l12{name}_trans", sync=True, on=CUBE)
    def load_squares(
        core: Core, dst: target, src: L1, index_id: U16, repeat: U8, src_stride: U16, dst_gap: U16,
        seventh: U16, eighth: U16,
    ) -> Work:  # fmt: skip
        """It ends with enable_addr_decrement and dst_frac_gap, or on dav-3510 with dst_frac_gap and src_frac_gap."""
        common = index_id, repeat, src_stride, dst_gap
        if core.arch.c_api_v220:
            return load2d.load_squares(core, dst, src, records.LoadData2dTransposeParams(*common, eighth, seventh))
        return load2d.load_squares(core, dst, src, records.LoadData2dTransposeParamsV2(*common, seventh, eighth))

    declare(f"asc_copy_l12{name}_mx", load_scales, kind, sync=True, on=CUBE, needs=C310)

    @c_instruction(f"asc_copy_l12{name}", sync=True, on=CUBE)
    def load_window(
        core: Core, dst: target, src: L1, k_extension: U16, m_extension: U16, k_start_pt: U16, m_start_pt: U16,
        stride_w: U8, stride_h: U8, filter_w: U8, filter_h: U8, dilation_filter_w: U8, dilation_filter_h: U8,
        filter_size_w: bool, filter_size_h: bool, transpose: bool, f_matrix_ctrl: bool, channel_size: U16,
    ) -> Work:  # fmt: skip
        window = k_extension, m_extension, k_start_pt, m_start_pt, stride_w, stride_h, filter_w, filter_h
        padding = src.dtype.from_bits(core.modes.get(_WINDOW_PADDING, 0))
        params = records.LoadData3DParamsV2(
            (0, 0, 0, 0), 0, 0, channel_size, *window, dilation_filter_w, dilation_filter_h,
            transpose, padding, filter_size_w, filter_size_h, f_matrix_ctrl,
        )  # fmt: skip
        return load3d.load_window(core, dst, src, params, records.IsResetLoad3dConfig(False, True))


_declare_loads("l0a", L0A, BufferKind.L0A)
_declare_loads("l0b", L0B, BufferKind.L0B)


@c_call("asc_set_l12l0_padding_val", on=CUBE, needs=C310)
@c_call("asc_set_l13d_padding", on=CUBE)
def set_window_padding(core: Core, config: Bits) -> None:
    core.modes.set(_WINDOW_PADDING, config.bits)
    if core.arch.c_api_v220:
        core.modes.set(channel_padding.FILLER, (config.bits & 0xFFFF).to_bytes(2, "little"))


def _set_feature_map(core: Core, word: int, side: records.FmatrixMode) -> None:
    height, width, *pads = fields(word, 16, 16, 8, 8, 8, 8)
    load3d.set_feature_map(core, height, width, pads, side)


@c_call("asc_set_l13d_fmatrix", on=CUBE)
def set_left_map(core: Core, config: Packed) -> None:
    _set_feature_map(core, config.word, records.FmatrixMode.FMATRIX_LEFT)


@c_call("asc_set_l13d_fmatrix_b", on=CUBE)
def set_right_map(core: Core, config: Packed) -> None:
    _set_feature_map(core, config.word, records.FmatrixMode.FMATRIX_RIGHT)


@c_call("asc_set_l13d_rpt", on=CUBE)
def set_window_repeats(core: Core, config: Packed) -> None:
    stride, times, mode = fields(config.word, 16, 8, 1)
    load3d.set_repeat(core, records.LoadDataRepeatParam(times, stride, mode))


@c_call("asc_set_l13d_size", on=CUBE, needs=V220)
def set_boundary(core: Core, value: U64) -> None:
    load3d.set_boundary(core, value)
