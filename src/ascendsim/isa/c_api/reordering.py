"""Reductions, gathers, sorting and the other calls on UB whose results do not line up with their sources."""

from typing import Annotated, cast

from ascendsim.isa.basic.vector import filling, gathering, reducing, sorting, transposing
from ascendsim.isa.basic.vector.dequantising import VdeqInfo
from ascendsim.isa.basic.vector.dequantising import set_scales as set_deq_scales
from ascendsim.isa.basic.vector.masks import FULL_MASK, MASK, MASK_MODE, MaskMode, lanes_in_repeat
from ascendsim.isa.basic.vector.reducing import ReduceOrder, ReduceType
from ascendsim.isa.c_api.declaring import UB, V220, VECTOR, Work, basic, c_call, c_instruction, declare
from ascendsim.isa.c_api.vector import FLOATS, WORDS, Operation, counting, leaving_default_mask, same
from ascendsim.isa.cpp_types import I32, I64, U8, U16, U32, Cpp
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import bfloat16, int16, uint16, uint32
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core

_UNSIGNED = Types([uint16, uint32], ())
_GATHERED = Types([*FLOATS, *WORDS, bfloat16], ())


def reduce_counted(operation: Operation, core: Core, dst: UB, src: UB, count: U32) -> Work:
    with counting(core, count):
        return leaving_default_mask(operation(core, dst, src, 1, 1, 1, 8))


def reduce_repeated(
    operation: Operation, core: Core, dst: UB, src: UB, repeat: U8,
    dst_repeat_stride: U16, src_block_stride: U16, src_repeat_stride: U16,
) -> Work:  # fmt: skip
    return operation(core, dst, src, repeat, dst_repeat_stride, src_block_stride, src_repeat_stride)


def _reduction(name: str, cpp_name: str, kind: ReduceType, **options: ReduceOrder) -> None:
    def operation(core: Core, dst: LocalTensor, src: LocalTensor, *repeats: int) -> Work:
        work: Work = basic(cpp_name, "reduce_type")(core, kind, dst, src, 0, *repeats, is_set_mask=False, **options)
        return work

    types = Types(same(*FLOATS, operands=2), (), of=["dst", "src"])
    declare(name, reduce_counted, operation, sync=True, on=VECTOR, types=types)
    declare(name, reduce_repeated, operation, on=VECTOR, types=types)


_reduction("asc_pair_reduce_sum", "ReducePairElem", ReduceType.SUM)
_reduction("asc_repeat_reduce_sum", "ReduceRepeat", ReduceType.SUM)
for _kind in ReduceType:
    _reduction(f"asc_datablock_reduce_{_kind.name.lower()}", "ReduceDataBlock", _kind)
for _kind in (ReduceType.MAX, ReduceType.MIN):
    for _order in reducing.ReduceOrder:
        _name = f"asc_repeat_reduce_{_kind.name}{_order.name.removeprefix('ORDER')}".lower()
        _reduction(_name, "ReduceRepeat", _kind, order=_order)


@c_instruction("asc_brcb", sync=True, on=VECTOR, types=_UNSIGNED)
def broadcast(core: Core, dst: UB, src: UB, dst_block_stride: U16, dst_repeat_stride: U16, repeat: U8) -> Work:
    strides = filling.BrcbRepeatParams(dst_block_stride, dst_repeat_stride)
    return cast(Work, filling.broadcast_blocks(core, dst, src, repeat, strides))


@c_instruction("asc_transpose", sync=True, on=VECTOR, types=Types([int16, uint16]))
def transpose(core: Core, dst: UB, src: UB) -> Work:
    return cast(Work, transposing.transpose(core, dst, src))


@c_instruction("asc_bitsort", sync=True, on=VECTOR, types=Types(FLOATS))
def sort(core: Core, dst: UB, src0: UB, src1: UB, repeat: I32) -> Work:
    return cast(Work, sorting.sort32(core, dst, src0, src1, repeat))


@c_instruction("asc_mrgsort4", sync=True, on=VECTOR, types=Types(FLOATS))
def merge(
    core: Core, dst: UB, src0: UB, src1: UB, src2: UB, src3: UB, repeat: U8,
    length0: U16, length1: U16, length2: U16, length3: U16, if_exhausted_suspension: bool, valid_bit: U8,
) -> Work:  # fmt: skip
    """The header unpacks the array of four pointers."""
    params = sorting.MrgSort4Info((length0, length1, length2, length3), if_exhausted_suspension, valid_bit, repeat)
    return cast(Work, sorting.merge(core, dst, sorting.MrgSortSrcList(src0, src1, src2, src3), params))


@c_instruction("asc_gather", sync=True, on=VECTOR, types=_GATHERED)
def gather(core: Core, dst: UB, src: UB, src_offset: UB, count: U32) -> Work:
    return cast(Work, gathering.gather(core, dst, src, src_offset, 0, count))


@c_instruction("asc_gather", on=VECTOR, types=_GATHERED)
def gather_repeated(core: Core, dst: UB, src: UB, src_offset: UB, dst_repeat_stride: U16, repeat: U8) -> Work:
    register = core.modes.get(MASK, FULL_MASK)
    if register == FULL_MASK:
        mask: int | list[int] = lanes_in_repeat(dst.dtype)
    else:
        mask = [register & (1 << 64) - 1, register >> 64]
    work: Work = gathering.gather_masked(core, dst, src, src_offset, 0, mask, repeat, dst_repeat_stride)
    if work is not None:
        work.modes = None
    return work


@c_instruction("asc_gather_datablock", sync=True, on=VECTOR, types=_UNSIGNED)
def gather_blocks(
    core: Core, dst: UB, src: UB, src_offset: UB, dst_repeat_stride: U16, dst_block_stride: U8, repeat: U8
) -> Work:
    strides = gathering.GatherRepeatParams(dst_block_stride, dst_repeat_stride)
    return cast(Work, gathering.gather_blocks(core, dst, src, src_offset, repeat, strides))


@c_instruction("asc_reduce", on=VECTOR, types=_UNSIGNED)
def keep_by_pattern(
    core: Core, dst: UB, src0: UB, src1: UB, repeat: U16,
    src0_block_stride: U8, pattern_mode: U8, src0_repeat_stride: U16, src1_repeat_stride: U8,
) -> Work:  # fmt: skip
    counter = core.modes.get(MASK_MODE, MaskMode.NORMAL) == MaskMode.COUNTER
    params = gathering.GatherMaskParams(src0_block_stride, repeat, src0_repeat_stride, src1_repeat_stride)
    return _keep(core, dst, src0, pattern_mode or src1, core.modes.get(MASK, 0) if counter else None, params)


@c_instruction("asc_reduce", sync=True, on=VECTOR, types=_UNSIGNED)
def keep_counted(core: Core, dst: UB, src0: UB, src1: UB, count: U32) -> Work:
    return _keep(core, dst, src0, src1, count, gathering.GatherMaskParams(1, 1, 8, 8))


def _keep(
    core: Core, dst: UB, src: UB, pattern: LocalTensor | int, count: int | None, params: gathering.GatherMaskParams
) -> Work:
    """GatherMask issues its own work, as it must count what it keeps."""
    core.consulted = True
    mode = core.modes.get(MASK_MODE, MaskMode.NORMAL)
    gathering.gather_by_mask(core, dst, src, pattern, count is not None, count or 0, params)
    core.modes.set(MASK_MODE, mode)
    return None


@c_call("asc_get_rsvd_count", on=VECTOR, needs=V220)
def kept(core: Core) -> I64:
    return core.modes.get(gathering.KEPT, 0)


@c_instruction("asc_set_deq_scale", on=VECTOR, needs=V220)
def set_scales(core: Core, tmp: UB, info: Annotated[VdeqInfo, Cpp("const AscendC::VdeqInfo&")]) -> Work:
    """The header makes the record of three arrays."""
    core.consulted = True
    set_deq_scales(core, tmp, info)
    return None
