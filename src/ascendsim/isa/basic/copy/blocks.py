"""DataCopy to and from device memory, in whole 32-byte blocks."""

from __future__ import annotations

from ascendsim.isa.basic.copy.atomics import to_device_memory
from ascendsim.isa.basic.copy.grids import Grid
from ascendsim.isa.basic.copy.loops import NO_LOOPS, loops
from ascendsim.isa.basic.copy.moves import BLOCK, Dims, comes_in, goes_out, move, require
from ascendsim.isa.basic.copy.params import DataCopyMVType, DataCopyParams
from ascendsim.isa.declare import instruction
from ascendsim.isa.dtypes import DataType
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Tensor
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.problems.operands import TruncatedCopy
from ascendsim.machine.regions import Region

INWARD = "const LocalTensor<T>& dst, const GlobalTensor<T>& src"
OUTWARD = "const GlobalTensor<T>& dst, const LocalTensor<T>& src"
_MTE2, _MTE3 = PipeId.MTE2, PipeId.MTE3


@instruction(f"template <typename T> void DataCopy({INWARD}, const uint32_t count)", python="data_copy")
def copy_in(core: Core, dst: LocalTensor, src: GlobalTensor, count: int) -> Instruction | None:
    owner = comes_in(core, "DataCopy", dst, src)
    if owner is None:
        return None
    size = count * dst.dtype.bits >> 3
    if size & 31:
        size = whole_blocks(core, dst.dtype, count)
    if not size:
        return None
    if owner is not core or (core.arch.copy_loops and loops(core, DataCopyMVType.OUT_TO_UB) is not NO_LOOPS):
        return copy_blocks_in(core, dst, src, DataCopyParams(1, size // BLOCK))
    return move("DataCopy", _MTE2, dst.region(core, size, write=True), src.region(core, size))


@instruction(f"template <typename T> void DataCopy({OUTWARD}, const uint32_t count)", python="data_copy")
def copy_out(core: Core, dst: GlobalTensor, src: LocalTensor, count: int) -> Instruction | None:
    if not goes_out(core, "DataCopy", dst, src):
        return None
    size = count * src.dtype.bits >> 3
    if size & 31:
        size = whole_blocks(core, src.dtype, count)
    if not size:
        return None
    if core.arch.copy_loops and loops(core, DataCopyMVType.UB_TO_OUT) is not NO_LOOPS:
        return copy_blocks_out(core, dst, src, DataCopyParams(1, size // BLOCK))
    return to_device_memory(core, move("DataCopy", _MTE3, dst.region(core, size, write=True), src.region(core, size)))


@instruction(f"template <typename T> void DataCopy({INWARD}, const DataCopyParams& repeatParams)", python="data_copy")
def copy_blocks_in(
    core: Core, dst: LocalTensor, src: GlobalTensor, repeat_params: DataCopyParams
) -> Instruction | None:
    owner = comes_in(core, "DataCopy", dst, src)
    if owner is None:
        return None
    if is_empty(repeat_params):
        return None
    if owner is not core:
        count, width = repeat_params.block_count, repeat_params.block_len * BLOCK
        target = Grid(core, dst, width, (count, width + repeat_params.dst_stride * BLOCK), write=True, owner=owner)
        source = src.region(core, width, (count, width + repeat_params.src_stride * BLOCK))
        return move("DataCopy", _MTE3, target.region, source)
    outer = loops(core, DataCopyMVType.OUT_TO_UB) if core.kind is CoreKind.VECTOR else NO_LOOPS
    return move("DataCopy", _MTE2, *block_regions(core, dst, src, repeat_params, outer))


@instruction(f"template <typename T> void DataCopy({OUTWARD}, const DataCopyParams& repeatParams)", python="data_copy")
def copy_blocks_out(
    core: Core, dst: GlobalTensor, src: LocalTensor, repeat_params: DataCopyParams
) -> Instruction | None:
    if not goes_out(core, "DataCopy", dst, src) or is_empty(repeat_params):
        return None
    regions = block_regions(core, dst, src, repeat_params, loops(core, DataCopyMVType.UB_TO_OUT))
    return to_device_memory(core, move("DataCopy", _MTE3, *regions))


def whole_blocks(core: Core, dtype: DataType, count: int, unit: int = BLOCK) -> int:
    """The bytes that a copy of `count` elements moves."""
    size = dtype.bytes_of(count)
    kept = size - size % unit
    if kept != size:
        core.report(TruncatedCopy(str(dtype), count, kept * 8 // dtype.bits, size, unit))
    return kept


def is_empty(params: DataCopyParams) -> bool:
    require(params.block_count, "blockCount", 0, 4095)
    return not params.block_count or not params.block_len


def block_regions(
    core: Core, dst: Tensor, src: Tensor, params: DataCopyParams, outer: tuple[Dims, Dims] = NO_LOOPS
) -> tuple[Region, Region]:
    """The target and the source."""
    count, width = params.block_count, params.block_len * BLOCK
    return (
        dst.region(core, width, *outer[0], (count, width + params.dst_stride * BLOCK), write=True),
        src.region(core, width, *outer[1], (count, width + params.src_stride * BLOCK)),
    )
