"""Matrix products, and the copies that take their results out of L0C."""

from collections.abc import Callable
from typing import Any

from ascendsim.isa.basic.cube import fixpipe, mmad
from ascendsim.isa.basic.cube.fixpipe import CO2Layout, Nz2NdParams
from ascendsim.isa.basic.cube.quantise import QuantModes
from ascendsim.isa.c_api.declaring import (
    C310,
    CUBE,
    GM,
    L0A,
    L0B,
    L0C,
    L1,
    UB,
    V220,
    Hint,
    ResultsWithBias,
    Work,
    at_address,
    c_call,
    c_instruction,
    declare,
    unsupported,
)
from ascendsim.isa.cpp_types import U8, U16, U32, U64
from ascendsim.isa.dtypes import float8_e4m3, float8_e5m2, float32, hifloat8, uint64
from ascendsim.isa.tensors import LocalTensor, Tensor
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument

_FACTOR_UNIT = 128  # bytes in which the address of the quantisation factors is counted
_CHANNEL, _CONFIG, _HIFLOAT = "CHANNEL_PARA register", "FPC register", "HiF8 mode"
_Registers = fixpipe._Registers
_WITH_BIAS: dict[Callable[..., Work], Callable[..., Work]] = {
    mmad.mmad: mmad.mmad_with_bias,
    mmad.mmad_mx: mmad.mmad_mx_with_bias,
}


def multiply(
    function: Callable[..., Work], core: Core, c_matrix: L0C, a_matrix: L0A, b_matrix: L0B, m: U16, k: U16, n: U16,
    unit_flag: U8, toggle: bool, c_matrix_source: bool, c_matrix_init_val: bool,
) -> Work:  # fmt: skip
    """`toggle` is k_direction_align on dav-2201, and disable_gemv on dav-3510."""
    params = mmad.MmadParams(m, n, k, unit_flag=unit_flag, cmatrix_source=c_matrix_source)
    params.cmatrix_init_val = c_matrix_init_val
    setattr(params, "k_direction_align" if core.arch.c_api_v220 else "disable_gemv", toggle)
    if core.arch.c_api_c310 and function is mmad.mmad and core.modes.get(_HIFLOAT, False):
        if a_matrix.dtype in (float8_e4m3, float8_e5m2):
            raise unsupported("fp8 operands in the HiF8 mode: call asc_enable_fp8 first")
        if a_matrix.dtype.bits == 8 and c_matrix.dtype is float32:
            a_matrix, b_matrix = a_matrix.viewed(hifloat8), b_matrix.viewed(hifloat8)
    if isinstance(c_matrix, ResultsWithBias) and c_matrix_source and function in _WITH_BIAS:
        bias = at_address(core, BufferKind.BT, c_matrix.bias_offset, c_matrix.dtype)
        return _WITH_BIAS[function](core, c_matrix, a_matrix, b_matrix, bias, params)
    return function(core, c_matrix, a_matrix, b_matrix, params)


declare("asc_mmad", multiply, mmad.mmad, sync=True, on=CUBE)
declare("asc_mmad_s4", multiply, mmad.mmad, sync=True, on=CUBE, needs=V220)
declare("asc_mmad_mx", multiply, mmad.mmad_mx, sync=True, on=CUBE, needs=C310)


@c_instruction("asc_mmad", sync=True, on=CUBE, needs=V220)
@c_instruction("asc_mmad_s4", sync=True, on=CUBE, needs=V220)
def multiply_with_offsets(
    core: Core, c_matrix: L0C, a_matrix: L0A, b_matrix: L0B, m: U16, k: U16, n: U16, feat_offset: U8, smask_offset: U8,
    unit_flag: U8, k_direction_align: bool, is_weight_offset: bool, c_matrix_source: bool, c_matrix_init_val: bool,
) -> Work:  # fmt: skip
    if feat_offset or smask_offset or is_weight_offset:
        raise unsupported("feature and weight offsets in asc_mmad")
    options = unit_flag, k_direction_align, c_matrix_source, c_matrix_init_val
    return multiply(mmad.mmad, core, c_matrix, a_matrix, b_matrix, m, k, n, *options)


@c_instruction("asc_mmad_sparse", sync=True, on=CUBE, needs=V220)
def multiply_sparse(
    core: Core, c: L0C, a: L0A, b: L0B, m: U16, k: U16, n: U16, unit_flag: U8, c_matrix_source: bool, init: bool
) -> Work:
    return multiply(mmad.mmad_with_sparse, core, c, a, b, m, k, n, unit_flag, False, c_matrix_source, init)


@c_call("asc_enable_hif8", needs=C310)
def read_bytes_as_hifloat(core: Core) -> None:
    core.modes.set(_HIFLOAT, True)


@c_call("asc_enable_fp8", needs=C310)
def read_bytes_by_type(core: Core) -> None:
    core.modes.set(_HIFLOAT, False)


@c_call("asc_set_l0c2gm_config", on=CUBE)
def set_factors(core: Core, relu_pre: U64, quant_pre: U64, enable_unit_flag: bool) -> None:
    core.modes.set(_CONFIG, (relu_pre, quant_pre, enable_unit_flag))
    fixpipe.set_factors(core, at_address(core, BufferKind.FB, quant_pre * _FACTOR_UNIT, uint64), enable_unit_flag)


def _declare_reader(index: int, name: str) -> None:
    @c_call(f"asc_get_l0c2gm_{name}", on=CUBE)
    def read(core: Core) -> U64:
        return int(core.modes.get(_CONFIG, (0, 0, 0))[index])


for _index, _name in enumerate(("relu", "prequant", "unitflag")):
    _declare_reader(_index, _name)


@c_call("asc_set_l0c_copy_params", on=CUBE)
@c_call("asc_set_l0c2gm_nz2nd", on=CUBE)
def set_matrices(core: Core, nd_num: U64, src_nd_stride: U64, dst_nd_stride: U64) -> None:
    fixpipe.set_matrices(core, nd_num, src_nd_stride, dst_nd_stride)


@c_call("asc_set_l0c_copy_prequant", on=CUBE)
def set_factor(core: Core, config: U64) -> None:
    """`config` is one factor, or from bit 8 on the address of a tensor of them."""
    fixpipe.set_factor(core, config)
    address = (config >> 8) * _FACTOR_UNIT
    if core.buffer_at(address) is core.buffer(BufferKind.FB):
        fixpipe.set_factors(core, at_address(core, BufferKind.FB, address, uint64))


@c_call("asc_set_l0c2gm_channel_para", on=CUBE, needs=C310)
def set_channel_stride(core: Core, config: U64) -> None:
    core.modes.set(_CHANNEL, config >> 48)


def _quantisation(mode: int) -> QuantModes:
    if mode not in list(QuantModes):
        raise InvalidArgument(f"quant_pre is {mode}, which is no QuantMode_t")
    return QuantModes(mode)


def _results_3510(
    core: Core, dst: Tensor, src: LocalTensor, params: fixpipe.FixpipeParamsArch3510, rows: bool, columns: bool
) -> Work:
    registers = core.state(_Registers)
    layout = CO2Layout.COLUMN_MAJOR if columns else CO2Layout.ROW_MAJOR if rows else CO2Layout.NZ
    if layout is not CO2Layout.NZ:
        if (matrices := registers.matrices) is None:
            raise InvalidArgument("nz2nd_en or nz2dn_en is set, but asc_set_l0c2gm_nz2nd was not called")
        strides = matrices.src_nd_stride, matrices.dst_nd_stride, core.modes.get(_CHANNEL, 0)
        params.params = Nz2NdParams(matrices.nd_num, *strides)
    params.deq_scalar = registers.factor
    to_ub = isinstance(dst, LocalTensor) and dst.kind is BufferKind.UB
    return fixpipe.fixpipe(core, dst, src, params, fixpipe.FixpipeConfig(layout, to_ub))


def _refuse_later_stages(relu_pre: int, *switches: int) -> None:
    if relu_pre > 1 or any(switches):
        raise unsupported("clipping, leaky ReLU, a second stage, element-wise work or padding in a copy out of L0C")


def _declare_copies(name: str, target: Any) -> None:
    @c_instruction(f"asc_copy_l0c2{name}", sync=True, on=CUBE, needs=V220)
    def results(
        core: Core, dst: target, src: L0C, n_size: U16, m_size: U16, dst_stride: U32, src_stride: U16,
        unit_flag_mode: U8, quant_pre: U64, relu_pre: U8, channel_split: bool, nz2nd_en: bool,
    ) -> Work:  # fmt: skip
        options = _quantisation(quant_pre), relu_pre, channel_split, nz2nd_en, unit_flag_mode
        params = fixpipe.DataCopyCO12DstParams(n_size, m_size, dst_stride, src_stride, *options)
        return fixpipe.copy_results(core, dst, src, params)

    @c_instruction(f"asc_copy_l0c2{name}", sync=True, on=CUBE, needs=C310)
    def results_3510(
        core: Core, dst: target, src: L0C, n_size: U16, m_size: U16, dst_stride: U32, src_stride: U16,
        l2_cache_ctl: Hint, clip_relu_pre: U8, unit_flag_ctl: U8, quant_pre: U64, relu_pre: U8, split_en: bool,
        nz2nd_en: bool, quant_post: U64, relu_post: U8, clip_relu_post: bool, eltwise_op: U8, eltwise_antq_en: bool,
        c0_pad_en: bool, broadcast_en: bool, nz2dn_en: bool,
    ) -> Work:  # fmt: skip
        later = quant_post, relu_post, clip_relu_post, eltwise_op, eltwise_antq_en, c0_pad_en, broadcast_en
        _refuse_later_stages(relu_pre, clip_relu_pre, *later)
        shape = n_size, m_size, src_stride, dst_stride, _quantisation(quant_pre)
        params = fixpipe.FixpipeParamsArch3510(*shape, 0, bool(relu_pre), unit_flag_ctl, is_channel_split=split_en)
        return _results_3510(core, dst, src, params, nz2nd_en, nz2dn_en)


_declare_copies("gm", GM)
_declare_copies("l1", L1)


@c_instruction("asc_copy_l0c2l1", on=CUBE, needs=C310)
def results_to_l1(
    core: Core, dst: L1, src: L0C, n_size: U16, m_size: U16, dst_stride: U32, src_stride: U16, clip_relu_pre: U8,
    unit_flag_mode: U8, quant_pre: U64, relu_pre: U8, channel_split: bool, nz2nd_en: bool, quant_post: U64,
    relu_post: U8, clip_relu_post: bool, eltwise_op: U8, eltwise_antq_en: U8, c0_pad_en: bool,
) -> Work:  # fmt: skip
    later = quant_post, relu_post, clip_relu_post, eltwise_op, eltwise_antq_en, c0_pad_en
    _refuse_later_stages(relu_pre, clip_relu_pre, *later)
    shape = n_size, m_size, src_stride, dst_stride, _quantisation(quant_pre)
    params = fixpipe.FixpipeParamsArch3510(*shape, 0, bool(relu_pre), unit_flag_mode, is_channel_split=channel_split)
    return _results_3510(core, dst, src, params, nz2nd_en, False)


@c_instruction("asc_copy_l0c2ub", sync=True, on=CUBE, needs=C310)
def results_to_ub(
    core: Core, dst: UB, src: L0C, n_size: U16, m_size: U16, dst_stride: U32, src_stride: U16, dual_dst_ctl: U8,
    sub_blockid: bool, clip_relu_pre: U8, unit_flag_ctl: U8, quant_pre: U64, relu_pre: U8, split_en: bool,
    nz2nd_en: bool, quant_post: U64, relu_post: U8, clip_relu_post: bool, eltwise_op: U8, eltwise_antq_en: bool,
    c0_pad_en: bool, broadcast_en: bool, nz2dn_en: bool,
) -> Work:  # fmt: skip
    later = quant_post, relu_post, clip_relu_post, eltwise_op, eltwise_antq_en, c0_pad_en, broadcast_en
    _refuse_later_stages(relu_pre, clip_relu_pre, *later)
    shape = n_size, m_size, src_stride, dst_stride, _quantisation(quant_pre)
    options = bool(relu_pre), unit_flag_ctl, dual_dst_ctl, sub_blockid
    params = fixpipe.FixpipeParamsArch3510(*shape, 0, *options, is_channel_split=split_en)
    return _results_3510(core, dst, src, params, nz2nd_en, nz2dn_en)
