"""Which core this is, and what time it is."""

from __future__ import annotations

from ascendsim.isa.declare import scalar_call
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core


@scalar_call("int64_t GetBlockIdx()", python="get_block_idx", constant=True)
def get_block_idx(core: Core) -> int:
    return core.block_index


@scalar_call("int64_t get_block_idx()", namespace="", constant=True)
def hardware_block_idx(core: Core) -> int:
    return core.block.index


@scalar_call("int64_t GetBlockNum()", python="get_block_num", constant=True)
@scalar_call("int64_t get_block_num()", namespace="", constant=True)
def get_block_num(core: Core) -> int:
    return core.launch.blocks


@scalar_call("int64_t GetSubBlockIdx()", python="get_sub_block_idx", constant=True)
@scalar_call("int64_t get_subblockid()", namespace="", constant=True)
def get_sub_block_idx(core: Core) -> int:
    return core.sub_block


@scalar_call("int64_t GetSubBlockNum()", python="get_sub_block_num", by_hand=True)
@scalar_call("int64_t GetTaskRatio()", python="get_task_ratio", constant=True)
@scalar_call("int64_t GetTaskRation()", constant=True)
@scalar_call("int64_t get_subblockdim()", namespace="", constant=True)
def get_sub_block_num(core: Core) -> int:
    return core.sub_blocks


@scalar_call("bool IsCube()", python="ascend_is_aic", cpp=False)
def is_cube(core: Core) -> bool:
    return core.kind is CoreKind.CUBE


@scalar_call("bool IsVector()", python="ascend_is_aiv", cpp=False)
def is_vector(core: Core) -> bool:
    return core.kind is CoreKind.VECTOR and not core.arch.coupled_cores


@scalar_call("void GetArchVersion(uint32_t& coreVersion)", python="get_arch_version")
def get_arch_version(core: Core) -> int:
    return core.arch.core_version


@scalar_call("int64_t GetSystemCycle()", python="get_system_cycle")
@scalar_call("int64_t get_sys_cnt()", namespace="")
def get_system_cycle(core: Core) -> int:
    # A loop that waits for the clock must see it move, and soon.
    core.scalar.time += core.polls.read_clock()
    return int(core.scalar.time * core.arch.system_cycles_per_nanosecond)


@scalar_call("uint32_t GetRuntimeUBSize()", python="get_runtime_ub_size", constant=True)
def runtime_ub_size(core: Core) -> int:
    """A launch that names its dynamic UB leaves the rest to the SIMT cache."""
    return core.launch.dynamic_ub_bytes or core.chip.arch.reported_ub_bytes
