"""Memory pools, whose blocks are allocated and freed in stream order.

Each block is an allocation of its own, so a use after the free is found. A pool only keeps the accounts.
"""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from enum import IntEnum

from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.regions import Region
from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.c_types import Header, Record
from ascendsim.runtime.errors import ACL, AclCode, RtCode, require
from ascendsim.runtime.headers import RT, LocationType
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun
from ascendsim.support.mapping import HUGE_PAGE, round_up

POOLS = Header("acl/acl_rt_memory_soma.h", ACL, (RT.path,))
POOLS.handles("aclrtMemPool")
POOLS.struct(
    "aclrtMemPoolProps",
    """aclrtMemAllocationType allocType; aclrtMemHandleType handleType; aclrtMemLocation location; size_t maxSize;
    unsigned char reserved[32]""",
)


@POOLS.enum("aclrtMemPoolAttr", "ACL_RT_MEM_POOL_")
class PoolAttribute(IntEnum):
    REUSE_FOLLOW_EVENT_DEPENDENCIES = 1
    REUSE_ALLOW_OPPORTUNISTIC = 2
    REUSE_ALLOW_INTERNAL_DEPENDENCIES = 3
    ATTR_RELEASE_THRESHOLD = 4
    ATTR_RESERVED_MEM_CURRENT = 5
    ATTR_RESERVED_MEM_HIGH = 6
    ATTR_USED_MEM_CURRENT = 7
    ATTR_USED_MEM_HIGH = 8

    @property
    def layout(self) -> type[ctypes.c_uint32 | ctypes.c_uint64]:
        return ctypes.c_uint32 if self.name.startswith("REUSE") else ctypes.c_uint64


_RESERVED, _RESERVED_HIGH = PoolAttribute.ATTR_RESERVED_MEM_CURRENT, PoolAttribute.ATTR_RESERVED_MEM_HIGH
_USED, _USED_HIGH = PoolAttribute.ATTR_USED_MEM_CURRENT, PoolAttribute.ATTR_USED_MEM_HIGH


class Pool(Resource):
    noun = "memory pool"

    def __init__(self, host: HostThread, device: int, limit: int) -> None:
        super().__init__(host)
        self.device, self.limit = device, limit
        self.values = {attribute: int(attribute.name.startswith("REUSE")) for attribute in PoolAttribute}

    def account(self, change: int) -> None:
        values = self.values
        values[_USED] += change
        values[_RESERVED] = max(values[_RESERVED], round_up(values[_USED], HUGE_PAGE))
        values[_USED_HIGH] = max(values[_USED_HIGH], values[_USED])
        values[_RESERVED_HIGH] = max(values[_RESERVED_HIGH], values[_RESERVED])

    def trim(self, kept: int) -> None:
        self.values[_RESERVED] = min(self.values[_RESERVED], round_up(max(kept, self.values[_USED]), HUGE_PAGE))


def _pools_by_block(process: HostProcess) -> dict[int, Pool]:
    return {}


@task_kind(SqeType.AICPU, "OO")
@dataclass
class FreeBlock(Command):
    block: Allocation
    pool: Pool

    def run(self, run: TaskRun) -> None:
        block = self.block
        run.agent.perform(Instruction(run.task.name, (), [Region(block, 0, block.size)], lambda: None, site=run.site))
        block.freed_at, block.ready = run.site, False
        # The checks take a free as the host's, so the pages go only once the host has waited for this task.
        run.stream.when_waited_for.append(lambda: self._release(run))

    def _release(self, run: TaskRun) -> None:
        run.system.memory.free(self.block, run.site)
        self.pool.trim(self.pool.values[PoolAttribute.ATTR_RELEASE_THRESHOLD])


@host_call("aclError aclrtMemPoolCreate(aclrtMemPool* memPool, const aclrtMemPoolProps* poolProps)", POOLS)
def create_pool(host: HostThread, pool_props: Record) -> Pool:
    require(
        pool_props.location.type == LocationType.DEVICE and not pool_props.allocType, "a pool is pinned, on a device"
    )
    return Pool(host, host.check_device(pool_props.location.id), pool_props.maxSize or host.system.chip.hbm_bytes)


@host_call("aclError aclrtMemPoolDestroy(const aclrtMemPool memPool)", POOLS)
def destroy_pool(host: HostThread, mem_pool: Pool) -> None:
    mem_pool.retire(host.site)


@host_call("aclError aclrtMemPoolSetAttr(aclrtMemPool memPool, aclrtMemPoolAttr attr, void* value)", POOLS)
def set_attribute(host: HostThread, mem_pool: Pool, attr: PoolAttribute, value: int) -> None:
    (number,) = host.read_records(attr.layout, value, 1)
    require(attr not in (_USED, _RESERVED), f"{attr.name} cannot be set")
    require(attr not in (_USED_HIGH, _RESERVED_HIGH) or not number, f"{attr.name} can only be reset, with 0")
    mem_pool.values[attr] = number
    mem_pool.account(0)


@host_call("aclError aclrtMemPoolGetAttr(aclrtMemPool memPool, aclrtMemPoolAttr attr, void* value)", POOLS)
def get_attribute(host: HostThread, mem_pool: Pool, attr: PoolAttribute) -> bytes:
    return bytes(attr.layout(mem_pool.values[attr]))


@host_call("aclError aclrtMemPoolTrimTo(aclrtMemPool memPool, size_t minBytesToKeep)", POOLS)
def trim(host: HostThread, mem_pool: Pool, min_bytes_to_keep: int) -> None:
    mem_pool.trim(min_bytes_to_keep)


def _check_stream(host: HostThread, stream: Stream) -> None:
    stream.check_usable(host)
    if stream.recorder is not None:
        raise not_supported("a memory pool within a model")


@host_call("aclError aclrtMemPoolMallocAsync(void** ptr, size_t size, aclrtMemPool memPool, aclrtStream stream)", POOLS)
def malloc_async(host: HostThread, size: int, mem_pool: Pool, stream: Stream) -> int:
    _check_stream(host, stream)
    free = mem_pool.limit - mem_pool.values[_USED]
    require(size <= free, f"{size} bytes were asked for, and the pool has {free} left", RtCode.MEMORY_ALLOCATION)
    block = host.process.state(Allocations).on_device(host, size, device=mem_pool.device)
    host.process.state(_pools_by_block)[block.address] = mem_pool
    mem_pool.account(block.size)
    return block.address


@host_call("aclError aclrtMemPoolFreeAsync(void* ptr, aclrtStream stream)", POOLS)
def free_async(host: HostThread, ptr: int, stream: Stream) -> None:
    _check_stream(host, stream)
    require(ptr, "ptr is null", AclCode.INVALID_PARAM)
    pools, live = host.process.state(_pools_by_block), host.process.state(Allocations).live
    require(ptr in pools and ptr in live, f"{ptr:#x} is no live block of a pool")
    stream.submit(host, FreeBlock(live[ptr], pools[ptr]))
    pools.pop(ptr).account(-live.pop(ptr).size)
