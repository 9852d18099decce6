"""Transpose and TransDataTo5HD."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.basic.vector.forms import tensors, vector_instruction
from ascendsim.isa.basic.vector.masks import BLOCK_BYTES
from ascendsim.isa.basic.vector.rearranging import rearrangement
from ascendsim.isa.basic.vector.type_sets import BYTES, FLOAT4S, FLOAT8S, FLOATS, HALFWORDS, SIGNED, UNSIGNED
from ascendsim.isa.cpp_types import U8, U16, enumeration, record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType, bfloat16, complex32, float16
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.buffers import Buffer
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.problems.operands import MisalignedAddresses
from ascendsim.machine.regions import Region

_SIDE = 16
_LONGEST_AXIS = 4095
_TRANSPOSED = (*BYTES, *SIGNED, *UNSIGNED, *FLOATS)


@enumeration("uint8_t")
class TransposeType(IntEnum):
    TRANSPOSE_TYPE_NONE = 0
    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND_UB_GM = 8
    TRANSPOSE_GRAD_ND_UB_GM = 9
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12
    TRANSPOSE_ND2ND_021 = 13
    TRANSPOSE_ND2ND_102 = 14
    TRANSPOSE_ND2ND_210 = 15
    TRANSPOSE_ND2NZ_WITH_INTLV = 16


@record()
@dataclass
class TransposeParamsExt:
    n_size: U16 = 0
    c_size: U16 = 0
    h_size: U16 = 0
    w_size: U16 = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@record()
@dataclass
class TransDataTo5HDParams:
    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: U8 = 1
    dst_rep_stride: U16 = 0
    src_rep_stride: U16 = 0


@vector_instruction(
    f"template <typename T> void Transpose({tensors('dst', 'src')})",
    python="transpose",
    types=Types((*HALFWORDS, float16)),
)
def transpose(core: Core, dst: LocalTensor, src: LocalTensor) -> Instruction:
    read, written = src.elements(core, _SIDE * _SIDE), dst.elements(core, _SIDE * _SIDE, write=True)
    return rearrangement("Transpose", (read,), (written,), 2, lambda square: [square.reshape(_SIDE, _SIDE).T])


@vector_instruction(
    f"template <typename T> void Transpose({tensors('dst', 'src')}, {tensors('sharedTmpBuffer', of='uint8_t')},"
    " const TransposeParamsExt& params)",
    python="transpose",
    types=Types(_TRANSPOSED, (*_TRANSPOSED, bfloat16, complex32, *FLOAT8S, *FLOAT4S)),
)
def transpose_channels(
    core: Core, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, params: TransposeParamsExt
) -> Instruction | None:
    kind, size = params.transpose_type, dst.dtype.itemsize
    if kind == TransposeType.TRANSPOSE_TYPE_NONE:
        return None
    if kind == TransposeType.TRANSPOSE_ND2ND_B16:
        if size != 2:
            raise InvalidArgument(f"TRANSPOSE_ND2ND_B16 takes 16-bit elements, not {dst.dtype}")
        square: Instruction = transpose(core, dst, src)
        return square
    if kind not in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        raise InvalidArgument(f"this form of Transpose does not take {getattr(kind, 'name', kind)}")
    channels, plane = params.c_size, params.h_size * params.w_size
    if not params.n_size * channels * plane:
        return None
    if max(channels, plane) > _LONGEST_AXIS or plane * size % BLOCK_BYTES:
        raise InvalidArgument(
            f"Transpose of {channels} channels of {plane} elements: each may be up to {_LONGEST_AXIS}, "
            f"and a channel must be a multiple of {BLOCK_BYTES} bytes"
        )
    to_nhwc = kind == TransposeType.TRANSPOSE_NCHW2NHWC
    shape = (-1, channels, plane) if to_nhwc else (-1, plane, channels)
    work_bytes = (channels + 2 if to_nhwc else 2 * channels + 1) * (32 if size == 1 else 16) * BLOCK_BYTES
    total = params.n_size * channels * plane * size
    read, written = src.region(core, total), dst.region(core, total, write=True)
    work = shared_tmp_buffer.region(core, work_bytes, write=True)
    return rearrangement("Transpose", (read,), (written,), size, lambda x: [x.reshape(shape).swapaxes(1, 2)], work=work)


def _blocks(
    ub: Buffer, addresses: Any, repeats: int, stride: int, high_half: bool, size: int, *, write: bool
) -> Region:
    """A single repeat starts one stride in. 8-bit elements use half of each block."""
    starts = np.asarray(addresses, np.uint64).astype(np.uint32).astype(np.int64)
    if len(starts) != _SIDE:
        raise InvalidArgument(f"TransDataTo5HD takes lists of {_SIDE} blocks, not {len(starts)}")
    if (starts % BLOCK_BYTES).any():
        raise Fault(MisalignedAddresses("TransDataTo5HD", BLOCK_BYTES))
    places = np.add.outer((np.arange(repeats) + (repeats == 1)) * stride * BLOCK_BYTES, starts)
    width = _SIDE if size == 1 else BLOCK_BYTES
    return ub.checked(Region.scattered(ub, places + (_SIDE if size == 1 and high_half else 0), width), write=write)


def _transpose_blocks(
    ub: Buffer, size: int, targets: Any, sources: Any, params: TransDataTo5HDParams, tables: Sequence[Region] = ()
) -> Instruction:
    repeats = params.repeat_times
    read = _blocks(ub, sources, repeats, params.src_rep_stride, params.src_high_half, size, write=False)
    written = _blocks(ub, targets, repeats, params.dst_rep_stride, params.dst_high_half, size, write=True)

    def arrange(elements: NDArray[Any], *tables: NDArray[Any]) -> Sequence[NDArray[Any]]:
        return [elements.reshape(repeats, _SIDE, -1).swapaxes(1, 2)]

    return rearrangement("TransDataTo5HD", (read, *tables), (written,), size, arrange)


_LISTS = (
    "template <typename T> void TransDataTo5HD({0} dstList[16], {0} srcList[16], const TransDataTo5HDParams& params)"
)
_LIST_TYPES = _TRANSPOSED, (*_TRANSPOSED, bfloat16)


@vector_instruction(
    _LISTS.format("const LocalTensor<T>"), python="trans_data_to_5hd", types=Types(*_LIST_TYPES, of=["dtype"])
)
@vector_instruction(
    _LISTS.format("const uint64_t"), python="trans_data_to_5hd", types=Types(*_LIST_TYPES, of=["dtype"])
)
def transpose_lists(
    core: Core,
    dst_list: Sequence[Any],
    src_list: Sequence[Any],
    params: TransDataTo5HDParams,
    dtype: DataType = float16,
) -> Instruction | None:
    """The lists hold tensors, which know their type, or addresses."""
    if not params.repeat_times:
        return None
    size = (dst_list[0].dtype if _are_tensors(dst_list) else dtype).itemsize
    targets, sources = ([each.offset for each in both] if _are_tensors(both) else both for both in (dst_list, src_list))
    return _transpose_blocks(core.buffer(BufferKind.UB), size, targets, sources, params)


def _are_tensors(items: Sequence[Any]) -> bool:
    return bool(len(items)) and isinstance(items[0], LocalTensor)


@vector_instruction(
    "template <typename T>"
    f" void TransDataTo5HD({tensors('dst', 'src', of='uint64_t')}, const TransDataTo5HDParams& params)",
    python="trans_data_to_5hd",
    types=Types(*_LIST_TYPES, of=["dtype"]),
)
def transpose_by_tables(
    core: Core, dst: LocalTensor, src: LocalTensor, params: TransDataTo5HDParams, dtype: DataType = float16
) -> Instruction | None:
    """The tensors hold the lists of addresses."""
    if not params.repeat_times:
        return None
    ub, tables = core.buffer(BufferKind.UB), (dst.region(core, 8 * _SIDE), src.region(core, 8 * _SIDE))

    def late() -> Instruction:
        return _transpose_blocks(
            ub, dtype.itemsize, tables[0].load(np.uint64), tables[1].load(np.uint64), params, tables
        )

    return Instruction("TransDataTo5HD", pipe=PipeId.V, late=late)
