"""The parameter records of LoadData and Fill."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated

from ascendsim.isa.cpp_types import EVERY_FIELD, I32, U8, U16, U32, U64, Cpp, Element, enumeration, record

_SQUARES = ["start_index", "repeat_times", "src_stride", "dst_gap", "dst_frac_gap"]
_WINDOW = (
    "pad_list l1_h l1_w channel_size k_extension m_extension k_start_pt m_start_pt stride_w stride_h filter_w filter_h "
    "dilation_filter_w dilation_filter_h en_transpose en_small_k pad_value"
)


@record(constructors=EVERY_FIELD)
@dataclass
class LoadData2DParams:
    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    sid: U8 = 0
    dst_gap: U16 = 0
    if_transpose: bool = False
    addr_mode: U8 = 0


@record(constructors=EVERY_FIELD)
@dataclass
class LoadData2DParamsV2:
    m_start_position: U32 = 0
    k_start_position: U32 = 0
    m_step: U16 = 0
    k_step: U16 = 0
    src_stride: I32 = 0
    dst_stride: U16 = 0
    if_transpose: bool = False
    sid: U8 = 0


@record(constructors=EVERY_FIELD)
@dataclass
class LoadData2DMxParams:
    x_start_position: U16 = 0
    y_start_position: U16 = 0
    x_step: U8 = 0
    y_step: U8 = 0
    src_stride: U16 = 0
    dst_stride: U16 = 0


@record(constructors=[*EVERY_FIELD, _SQUARES])
@dataclass
class LoadData2dTransposeParams:
    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    addr_mode: U8 = 0


@record(constructors=[*EVERY_FIELD, [*_SQUARES, "src_frac_gap"]])
@dataclass
class LoadData2dTransposeParamsV2:
    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    src_frac_gap: U16 = 0
    addr_mode: U8 = 0


@record(
    template="typename T",
    constructors=[_WINDOW.split(), f"{_WINDOW} filter_size_w filter_size_h f_matrix_ctrl".split()],
)
@dataclass
class LoadData3DParamsV2:
    pad_list: Annotated[Sequence[int], Cpp("uint8_t", length=4)] = (0, 0, 0, 0)  # left, right, top, bottom
    l1_h: U16 = 0
    l1_w: U16 = 0
    channel_size: U16 = 0
    k_extension: U16 = 0
    m_extension: U16 = 0
    k_start_pt: U16 = 0
    m_start_pt: U16 = 0
    stride_w: U8 = 1
    stride_h: U8 = 1
    filter_w: U8 = 1
    filter_h: U8 = 1
    dilation_filter_w: U8 = 1
    dilation_filter_h: U8 = 1
    en_transpose: bool = False
    pad_value: Element = 0
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False
    en_small_k: bool = False


@record(constructors=EVERY_FIELD)
@dataclass
class LoadData3DParamsV2Pro:
    channel_size: U16 = 0
    en_transpose: bool = False
    en_small_k: bool = False
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False
    ext_config: U64 = 0
    filter_config: U64 = 0x01_01_01_01_01_01


@record(constructors=None)
@dataclass
class IsResetLoad3dConfig:
    is_set_f_matrix: bool = True
    is_set_padding: bool = True


@enumeration("uint8_t")
class FmatrixMode(IntEnum):
    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


@record(constructors=[["repeat_stride", "repeat_time", "repeat_mode"]])
@dataclass
class LoadDataRepeatParam:
    repeat_time: U8 = 1
    repeat_stride: U16 = 0
    repeat_mode: U8 = 0


@record(constructors=EVERY_FIELD)
@dataclass
class LoadDataRepeatParamWithStride:
    repeat_stride: U16 = 0
    repeat_time: U8 = 1
    repeat_mode: U8 = 0
    dst_stride: U16 = 0


@record(
    template="typename T",
    constructors=[["repeat_times", "block_num", "dst_gap", "init_value"], ["repeat_times", "init_value"]],
)
@dataclass
class InitConstValueParams:
    repeat_times: U16 = 0
    block_num: U16 = 0
    dst_gap: U16 = 0
    init_value: Element = 0
