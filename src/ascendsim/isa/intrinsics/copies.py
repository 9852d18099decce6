"""Copies and loads on raw pointers, and the inner forms of the C++ API that take such pointers."""

from collections.abc import Callable
from typing import Annotated, Any, cast

from ascendsim.isa.basic.copy import blocks, padded
from ascendsim.isa.basic.copy.params import DataCopyExtParams, DataCopyPadExtParams, DataCopyPadParams, DataCopyParams
from ascendsim.isa.basic.cube import load2d
from ascendsim.isa.basic.cube.load_params import LoadData2DParamsV2
from ascendsim.isa.c_api import copies, loads, vector
from ascendsim.isa.c_api.declaring import C310, CUBE, GM, L0A, L0B, L1, UB, V220, VECTOR, Hint, Work, declare
from ascendsim.isa.cpp_types import I16, U8, U16, U32, Cpp
from ascendsim.isa.dtypes import DataType, int4, uint8, uint16, uint32
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core

_VECTOR: dict[str, Any] = {"on": VECTOR, "group": "intrinsics"}
_CUBE: dict[str, Any] = {"on": CUBE, "group": "intrinsics"}
_Blocks = Annotated[DataCopyParams, Cpp("const AscendC::DataCopyParams&")]
_Bytes = Annotated[DataCopyExtParams, Cpp("const AscendC::DataCopyExtParams&")]
_Padding = Annotated[DataCopyPadParams, Cpp("const AscendC::DataCopyPadParams&")]
_TypedPadding = Annotated[DataCopyPadExtParams, Cpp("const AscendC::DataCopyPadExtParams<DstType>&")]


def within_ub(
    core: Core, dst: UB, src: UB, sid: Hint, n_burst: U16, len_burst: U16, src_gap: U16, dst_gap: U16
) -> Work:
    return copies.bursts_within_ub(core, dst, src, n_burst, len_burst, src_gap, dst_gap)


def padded_in(
    dtype: DataType, core: Core, dst: UB, src: GM, sid: Hint, n_burst: U16, len_burst: U32,
    left_padding: U8, right_padding: U8, src_gap: U32, dst_gap: U32,
) -> Work:  # fmt: skip
    shape = n_burst, len_burst, left_padding, right_padding, src_gap, dst_gap
    return copies.padded_in(core, dst.viewed(dtype), src.viewed(dtype), *shape)


def padded_out(
    dtype: DataType, core: Core, dst: GM, src: UB, sid: Hint, n_burst: U16, len_burst: U32,
    left_padding: U8, right_padding: U8, src_gap: U32, dst_gap: U32,
) -> Work:  # fmt: skip
    shape = n_burst, len_burst, left_padding, right_padding, src_gap, dst_gap
    return copies.padded_out(core, dst.viewed(dtype), src.viewed(dtype), *shape)


declare("copy_ubuf_to_ubuf", within_ub, **_VECTOR)
for _dtype in (uint8, uint16, uint32):
    declare(f"copy_gm_to_ubuf_align_b{_dtype.bits}", padded_in, _dtype, needs=V220, **_VECTOR)
    declare(f"copy_ubuf_to_gm_align_b{_dtype.bits}", padded_out, _dtype, needs=V220, **_VECTOR)


def _loader_of_nibbles(target: Any) -> Callable[..., Work]:
    def load(
        core: Core, dst: target, src: L1, m_start_position: U16, k_start_position: U16, m_step: U8, k_step: U8,
        src_stride: I16, dst_stride: U16, transpose: bool,
    ) -> Work:  # fmt: skip
        shape = m_start_position, k_start_position, m_step, k_step, src_stride, dst_stride
        return load2d.load_rectangle(core, dst.viewed(int4), src.viewed(int4), LoadData2DParamsV2(*shape, transpose))

    return load


for _name, _target, _kind in (("ca", L0A, BufferKind.L0A), ("cb", L0B, BufferKind.L0B)):
    declare(f"load_cbuf_to_{_name}_s4", _loader_of_nibbles(_target), needs=C310, **_CUBE)
    declare(f"load_cbuf_to_{_name}_mx", loads.load_scales, _kind, needs=C310, **_CUBE)


def blocks_in(core: Core, dst: UB, src: GM, params: _Blocks) -> Work:
    return blocks.copy_blocks_in(core, dst, src, params)


def blocks_out(core: Core, dst: GM, src: UB, params: _Blocks) -> Work:
    return blocks.copy_blocks_out(core, dst, src, params)


def bytes_in(core: Core, dst: UB, src: GM, params: _Bytes, padding: _TypedPadding) -> Work:
    return padded.copy_padded_in(core, dst, src, params, padding)


def few_bytes_in(core: Core, dst: UB, src: GM, params: _Blocks, padding: _Padding) -> Work:
    return padded.copy_padded_in(core, dst, src, params, padding)


def bytes_out(core: Core, dst: GM, src: UB, params: _Bytes) -> Work:
    return padded.copy_padded_out(core, dst, src, params)


def few_bytes_out(core: Core, dst: GM, src: UB, params: _Blocks) -> Work:
    return padded.copy_padded_out(core, dst, src, params)


for _name, _function in (
    ("DataCopyGM2UBImpl", blocks_in),
    ("DataCopyUB2GMImpl", blocks_out),
    ("DataCopyPadGm2UBImpl", bytes_in),
    ("DataCopyPadGm2UBImpl", few_bytes_in),
    ("DataCopyPadUB2GMImpl", bytes_out),
    ("DataCopyPadUB2GMImpl", few_bytes_out),
    ("DuplicateImpl", vector.duplicate),
):
    declare(_name, cast(Callable[..., Work], _function), namespace="AscendC", **_VECTOR)
