"""Compiler intrinsics that programs call directly, with no header. Most are calls of the C++ API by other names."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.isa.basic.cube.load2d import fill
from ascendsim.isa.basic.cube.load_params import InitConstValueParams
from ascendsim.isa.basic.scalar.bits import count_bits, count_leading_zeros
from ascendsim.isa.basic.sync.cross_core import cross_core_set_flag, cross_core_wait_flag
from ascendsim.isa.basic.sync.pipes import MemDsbT, PipeID, data_sync_barrier
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import instruction, scalar_call
from ascendsim.isa.dtypes import uint32
from ascendsim.isa.tensors import LocalTensor, Pointer
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction

_WITHIN_BLOCK = 4  # the mode of flags between a cube core and one of its vector cores


@enumeration(name="cache_line_t", scoped=False, namespace="")
class CacheLines(IntEnum):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


@enumeration(name="dcci_dst_t", scoped=False, namespace="")
class CachedMemory(IntEnum):
    CACHELINE_ALL = 0
    CACHELINE_UB = 1
    CACHELINE_OUT = 2
    CACHELINE_ATOMIC = 3


@enumeration(name="mem_dsb_t", scoped=False, namespace="")
class BarrierScope(IntEnum):
    DSB_ALL = 0
    DSB_DDR = 1
    DSB_UB = 2
    DSB_SEQ = 3


@enumeration(name="QuantMode_post", scoped=False, namespace="")
class LaterQuantisation(IntEnum):
    NoConv = 0


@scalar_call("void dsb(mem_dsb_t scope)", namespace="")
def data_barrier(core: Core, scope: BarrierScope) -> None:
    data_sync_barrier(core, MemDsbT(scope))


def fill_packed(core: Core, dst: LocalTensor, config: int, value: int) -> Instruction | None:
    """`config` holds the repeats, the blocks of each and the gap, 16 bits apart."""
    repeats, blocks, gap = (config >> shift & 0x7FFF for shift in (0, 16, 32))
    return fill(core, dst, InitConstValueParams(repeats, blocks, gap, value))


@instruction(
    "template <typename T> void create_cbuf_matrix(T* dst, int64_t config, uint32_t value)",
    namespace="",
    on=CoreKind.CUBE,
)
def fill_l1(core: Core, dst: Pointer, config: int, value: int) -> Instruction | None:
    target = dst.tensor(core)
    if not isinstance(target, LocalTensor):
        raise InvalidArgument("create_cbuf_matrix needs a pointer into L1")
    work = fill_packed(core, target.viewed(uint32), config, value)
    if work is not None:
        work.name, work.tensors = "create_cbuf_matrix", False
    return work


@scalar_call("int64_t bcnt1(uint64_t value)", namespace="")
def count_ones(core: Core, value: int) -> int:
    return count_bits(core, value, 1)


@scalar_call("int64_t bcnt0(uint64_t value)", namespace="")
def count_zeros(core: Core, value: int) -> int:
    return count_bits(core, value, 0)


@scalar_call("int64_t clz(uint64_t value)", namespace="")
def leading_zeros(core: Core, value: int) -> int:
    return count_leading_zeros(core, value)


@scalar_call("void ffts_cross_core_sync(pipe_t pipe, uint64_t config)", namespace="")
def signal_cores(core: Core, pipe: PipeID, config: int) -> None:
    cross_core_set_flag(core, config >> 8 & 0xF, config >> 4 & 0x3, pipe)


@scalar_call("void wait_flag_dev(int64_t flagId)", namespace="", needs="cross_core_waits_on_scalar")
def await_cores(core: Core, flag_id: int) -> None:
    cross_core_wait_flag(core, flag_id)


@scalar_call("void wait_flag_dev(pipe_t pipe, int64_t flagId)", namespace="", needs="cross_core_waits_on_pipes")
def await_cores_on(core: Core, pipe: PipeID, flag_id: int) -> None:
    cross_core_wait_flag(core, flag_id, pipe=pipe)


@scalar_call("void set_intra_block(pipe_t pipe, uint64_t syncId)", namespace="", needs="intra_block_flags")
def signal_in_block(core: Core, pipe: PipeID, sync_id: int) -> None:
    cross_core_set_flag(core, sync_id, _WITHIN_BLOCK, pipe)


@scalar_call("void wait_intra_block(pipe_t pipe, uint64_t syncId)", namespace="", needs="intra_block_flags")
def await_in_block(core: Core, pipe: PipeID, sync_id: int) -> None:
    cross_core_wait_flag(core, sync_id, _WITHIN_BLOCK, pipe)


class _Ffts:
    """Flags between cores need no memory here, so the address is only kept."""

    def __init__(self, core: Core) -> None:
        self.address = 0


@scalar_call("void set_ffts_base_addr(uint64_t address)", namespace="")
def set_ffts_base(core: Core, address: int) -> None:
    core.state(_Ffts).address = address


@scalar_call("uint64_t get_ffts_base_addr()", namespace="")
def get_ffts_base(core: Core) -> int:
    return core.state(_Ffts).address
