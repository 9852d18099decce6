"""Copies into and out of UB. Several have the same parameters on both chips, and count them differently."""

from dataclasses import replace

from ascendsim.isa.basic.copy import blocks, intrinsics, on_chip, padded, slices
from ascendsim.isa.basic.copy.loops import INTO_L1, as_dimensions, set_loop_mode
from ascendsim.isa.basic.copy.params import (
    DataCopyExtParams,
    DataCopyMVType,
    DataCopyPadExtParams,
    DataCopyParams,
    LoopModeParams,
)
from ascendsim.isa.c_api.channel_padding import FILLER
from ascendsim.isa.c_api.declaring import (
    C310,
    GM,
    L1,
    UB,
    V220,
    VECTOR,
    BitPattern,
    Bits,
    GmPointer,
    Hint,
    Packed,
    UbPointer,
    Work,
    c_call,
    c_instruction,
    fields,
    unsupported,
)
from ascendsim.isa.cpp_types import U8, U16, U32, U64
from ascendsim.isa.dtypes import uint8
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.core import Core

_DIMENSIONS = 5
_NDIM_PADS, _NDIM_VALUE = "ndim pad counts", "ndim pad value"


def _bytes(pointer: Pointer) -> Pointer:
    return Pointer(uint8, pointer.address)


@c_instruction("asc_copy_gm2ub", sync=True, on=VECTOR)
def copy_in(core: Core, dst: UB, src: GM, size: U32) -> Work:
    copy = blocks.copy_in if core.arch.c_api_v220 else exact_in
    return copy(core, dst.viewed(uint8), src.viewed(uint8), size)


@c_instruction("asc_copy_ub2gm", sync=True, on=VECTOR)
def copy_out(core: Core, dst: GM, src: UB, size: U32) -> Work:
    copy = blocks.copy_out if core.arch.c_api_v220 else exact_out
    return copy(core, dst.viewed(uint8), src.viewed(uint8), size)


@c_instruction("asc_copy_gm2ub", on=VECTOR)
def bursts_in(
    core: Core, dst: UbPointer, src: GmPointer, n_burst: U16, len_burst: U16, src_stride: U16, dst_stride: U16
) -> Work:
    """On dav-2201, blocks and the gaps between them. On dav-3510, bytes from start to start."""
    if core.arch.c_api_v220:
        return intrinsics.blocks_in(core, dst, src, n_burst, len_burst, src_stride, dst_stride)
    return intrinsics.bytes_in(core, _bytes(dst), _bytes(src), n_burst, len_burst, 0, 0, False, src_stride, dst_stride)


@c_instruction("asc_copy_ub2gm", on=VECTOR)
def bursts_out(
    core: Core, dst: GmPointer, src: UbPointer, n_burst: U16, len_burst: U16, first: U16, second: U16
) -> Work:
    """The source's gap comes first on dav-2201, and the target's stride on dav-3510."""
    copy = intrinsics.blocks_out if core.arch.c_api_v220 else intrinsics.bytes_out
    return copy(core, dst, src, n_burst, len_burst, first, second)


@c_instruction("asc_copy_gm2ub_align", sync=True, on=VECTOR)
def exact_in(core: Core, dst: UB, src: GM, size: U32) -> Work:
    return padded.copy_padded_in(core, dst, src, DataCopyExtParams(1, size, 0, 0), DataCopyPadExtParams())


@c_instruction("asc_copy_ub2gm_align", sync=True, on=VECTOR)
def exact_out(core: Core, dst: GM, src: UB, size: U32) -> Work:
    return padded.copy_padded_out(core, dst, src, DataCopyExtParams(1, size, 0, 0))


@c_instruction("asc_copy_gm2ub_align", on=VECTOR, needs=V220)
def padded_in(
    core: Core, dst: UB, src: GM, n_burst: U16, len_burst: U32,
    left_padding_num: U8, right_padding_num: U8, src_gap: U32, dst_gap: U32,
) -> Work:  # fmt: skip
    padding = DataCopyPadExtParams(False, left_padding_num, right_padding_num, 0)
    return padded.copy_padded_in(core, dst, src, DataCopyExtParams(n_burst, len_burst, src_gap, dst_gap), padding)


@c_instruction("asc_copy_ub2gm_align", on=VECTOR, needs=V220)
def padded_out(
    core: Core, dst: GM, src: UB, n_burst: U16, len_burst: U32,
    left_padding_num: U8, right_padding_num: U8, src_gap: U32, dst_gap: U32,
) -> Work:  # fmt: skip
    if left_padding_num or right_padding_num:
        raise unsupported("padding in asc_copy_ub2gm_align")
    return padded.copy_padded_out(core, dst, src, DataCopyExtParams(n_burst, len_burst, src_gap, dst_gap))


@c_instruction("asc_copy_gm2ub_align", on=VECTOR, needs=C310)
def strided_in(
    core: Core, dst: UbPointer, src: GmPointer, n_burst: U16, len_burst: U32, left_padding_num: U8,
    right_padding_num: U8, enable_constant_pad: bool, l2_cache_mode: Hint, src_stride: U64, dst_stride: U32,
) -> Work:  # fmt: skip
    padding = left_padding_num, right_padding_num, enable_constant_pad
    return intrinsics.bytes_in(core, dst, src, n_burst, len_burst, *padding, src_stride, dst_stride)


@c_instruction("asc_copy_ub2gm_align", on=VECTOR, needs=C310)
def strided_out(
    core: Core, dst: GmPointer, src: UbPointer, n_burst: U16, len_burst: U32,
    l2_cache_mode: Hint, dst_stride: U64, src_stride: U32,
) -> Work:  # fmt: skip
    return intrinsics.bytes_out(core, dst, src, n_burst, len_burst, dst_stride, src_stride)


@c_instruction("asc_copy_ub2ub", sync=True, on=VECTOR)
def within_ub(core: Core, dst: UB, src: UB, size: U32) -> Work:
    return on_chip.copy_on_chip(core, dst.viewed(uint8), src.viewed(uint8), size)


@c_instruction("asc_copy_ub2ub", on=VECTOR)
def bursts_within_ub(core: Core, dst: UB, src: UB, n_burst: U16, len_burst: U16, src_gap: U16, dst_gap: U16) -> Work:
    shape = DataCopyParams(n_burst, len_burst, src_gap, dst_gap)
    return on_chip.copy_blocks_on_chip(core, dst.viewed(uint8), src.viewed(uint8), shape)


@c_instruction("asc_copy_ub2l1", sync=True, on=VECTOR, needs=C310)
def to_l1(core: Core, dst: L1, src: UB, size: U32) -> Work:
    return within_ub(core, dst, src, size)


@c_instruction("asc_copy_ub2l1", on=VECTOR, needs=C310)
def bursts_to_l1(core: Core, dst: L1, src: UB, n_burst: U16, len_burst: U16, src_gap: U16, dst_gap: U16) -> Work:
    return bursts_within_ub(core, dst, src, n_burst, len_burst, src_gap, dst_gap)


@c_call("asc_set_copy_pad_val")
def set_padding(core: Core, pad_value: Bits) -> None:
    padded.set_pad_value(core, pad_value.dtype, pad_value.bits, TPosition.MAX)


@c_call("asc_set_gm2ub_pad", needs=C310)
def set_padding_word(core: Core, pad_val: U32) -> None:
    set_padding(core, BitPattern(pad_val, 4))


@c_call("asc_set_gm2l1_pad", needs=C310)
def set_l1_padding(core: Core, pad_val: U32) -> None:
    set_padding_word(core, pad_val)
    core.modes.set(FILLER, pad_val.to_bytes(4, "little"))


def _declare_loops(path: str, direction: DataCopyMVType | None) -> None:
    def change(core: Core, **given: int) -> None:
        params = replace(core.modes.get(f"{path} loops", LoopModeParams(1, 1, 0, 0, 0, 0)), **given)
        core.modes.set(f"{path} loops", params)
        if direction is None:
            core.modes.set(INTO_L1, as_dimensions(params, inward=True))
        else:
            set_loop_mode(core, params, direction)

    @c_call(f"asc_set_{path}_loop_size", needs=C310)
    def set_sizes(core: Core, loop1_size: U64, loop2_size: U64) -> None:
        change(core, loop1_size=loop1_size, loop2_size=loop2_size)

    @c_call(f"asc_set_{path}_loop1_stride", needs=C310)
    def set_inner(core: Core, src_stride: U64, dst_stride: U64) -> None:
        change(core, loop1_src_stride=src_stride, loop1_dst_stride=dst_stride)

    @c_call(f"asc_set_{path}_loop2_stride", needs=C310)
    def set_outer(core: Core, src_stride: U64, dst_stride: U64) -> None:
        change(core, loop2_src_stride=src_stride, loop2_dst_stride=dst_stride)


def _declare_dimension(index: int) -> None:
    @c_call(f"asc_set_ndim_loop{index}_stride", needs=C310)
    def set_strides(core: Core, dst_stride: U64, src_stride: U64) -> None:
        core.modes.set(f"ndim loop {index}", (dst_stride, src_stride))


_declare_loops("gm2ub", DataCopyMVType.OUT_TO_UB)
_declare_loops("gm2l1", None)
_declare_loops("ub2gm", DataCopyMVType.UB_TO_OUT)
for _index in range(_DIMENSIONS):
    _declare_dimension(_index)


@c_call("asc_set_ndim_pad_count", needs=C310)
def set_pad_counts(core: Core, config: Packed) -> None:
    core.modes.set(_NDIM_PADS, config.word)


@c_call("asc_set_ndim_pad_value", needs=C310)
def set_pad_constant(core: Core, pad_value: Bits) -> None:
    core.modes.set(_NDIM_VALUE, pad_value.bits)


@c_instruction("asc_ndim_copy_gm2ub", on=VECTOR, needs=C310)
def dimensions_in(
    core: Core, dst: UB, src: GM, loop0_size: U32, loop1_size: U32, loop2_size: U32, loop3_size: U32, loop4_size: U32,
    loop0_lp_count: U8, loop0_rp_count: U8, padding_mode: bool, cache_mode: Hint,
) -> Work:  # fmt: skip
    strides = [core.modes.get(f"ndim loop {index}", (0, 0)) for index in range(_DIMENSIONS)]
    dst_strides, src_strides = zip(*strides, strict=True)
    pads = [loop0_lp_count, loop0_rp_count, *fields(core.modes.get(_NDIM_PADS, 0), *[8] * 8)]
    sizes = loop0_size, loop1_size, loop2_size, loop3_size, loop4_size
    loops = slices.NdDmaLoopInfo(src_strides, dst_strides, sizes, pads[::2], pads[1::2])
    constant = BitPattern(core.modes.get(_NDIM_VALUE, 0), dst.dtype.itemsize)
    params, config = slices.NdDmaParams(loops, constant.bits), slices.NdDmaConfig(not padding_mode)
    return slices.copy_dimensions(core, dst.viewed(constant.dtype), src.viewed(constant.dtype), params, config)
