"""Allocating device memory and pinned host memory."""

from __future__ import annotations

from ascendsim.machine.memory import Allocation
from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.contexts import synchronize_device
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import RT, LocationType
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.hosts import HostThread
from ascendsim.support.mapping import HUGE_PAGE, PAGE, round_up

_READ_ONLY = 0x100000
_DDR_ATTRIBUTES = (0, 2, 3, 6, 7)
_LAST_ATTRIBUTE = 17

RT.enumerators(
    "aclrtMemMallocPolicy",
    "ACL_MEM_",
    """MALLOC_HUGE_FIRST MALLOC_HUGE_ONLY MALLOC_NORMAL_ONLY MALLOC_HUGE_FIRST_P2P MALLOC_HUGE_ONLY_P2P
    MALLOC_NORMAL_ONLY_P2P MALLOC_HUGE1G_ONLY MALLOC_HUGE1G_ONLY_P2P TYPE_LOW_BAND_WIDTH=0x100
    TYPE_HIGH_BAND_WIDTH=0x1000 ACCESS_USER_SPACE_READONLY=0x100000""",
)
RT.enumerators(
    "aclrtMemAttr",
    "ACL_",
    """DDR_MEM HBM_MEM DDR_MEM_HUGE DDR_MEM_NORMAL HBM_MEM_HUGE HBM_MEM_NORMAL DDR_MEM_P2P_HUGE DDR_MEM_P2P_NORMAL
    HBM_MEM_P2P_HUGE HBM_MEM_P2P_NORMAL HBM_MEM_HUGE1G HBM_MEM_P2P_HUGE1G MEM_NORMAL MEM_HUGE MEM_HUGE1G
    MEM_P2P_NORMAL MEM_P2P_HUGE MEM_P2P_HUGE1G""",
)
RT.enumerators("aclrtMallocAttrType", "ACL_RT_MEM_ATTR_", "RSV MODULE_ID DEVICE_ID VA_FLAG")
RT.union("aclrtMallocAttrValue", "uint16_t moduleId; uint32_t deviceId; uint32_t vaFlag; uint8_t rsv[8]")
_MallocAttribute = RT.struct("aclrtMallocAttribute", "aclrtMallocAttrType attr; aclrtMallocAttrValue value")
_DEVICE_ID_ATTRIBUTE = 2
RT.struct("aclrtMallocConfig", "aclrtMallocAttribute* attrs; size_t numAttrs")
RT.struct("aclrtPtrAttributes", "aclrtMemLocation location; uint32_t pageSize; uint32_t rsv[4]")
RT.constants("ACL_RT_MEM_", ATTACH_GLOBAL=1)


def _allocate(host: HostThread, size: int, policy: int, *, slack: bool = True, device: int | None = None) -> int:
    if policy & _READ_ONLY:
        raise not_supported("ACL_MEM_ACCESS_USER_SPACE_READONLY")
    return host.process.state(Allocations).on_device(host, size, slack=slack, device=device).address


@host_call("aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy)", RT)
@host_call("aclError aclrtMallocCached(void** devPtr, size_t size, aclrtMemMallocPolicy policy)", RT)
def malloc(host: HostThread, size: int, policy: int) -> int:
    return _allocate(host, size, policy)


@host_call("aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy)", RT)
def malloc_align32(host: HostThread, size: int, policy: int) -> int:
    return _allocate(host, size, policy, slack=False)


@host_call(
    "aclError aclrtMallocWithCfg(void** devPtr, size_t size, aclrtMemMallocPolicy policy, aclrtMallocConfig* cfg)", RT
)
@host_call(
    """aclError aclrtMallocForTaskScheduler(void** devPtr, size_t size, aclrtMemMallocPolicy policy,
    aclrtMallocConfig* cfg)""",
    RT,
)
def malloc_with_config(host: HostThread, size: int, policy: int, cfg: Record | None) -> int:
    attributes = host.read_records(_MallocAttribute, cfg.attrs, cfg.numAttrs) if cfg is not None else []
    devices = [host.check_device(item.value.deviceId) for item in attributes if item.attr == _DEVICE_ID_ATTRIBUTE]
    return _allocate(host, size, policy, slack=False, device=devices[-1] if devices else None)


@host_call("aclError aclrtFree(void* devPtr)", RT)
def free(host: HostThread, dev_ptr: int) -> None:
    host.process.state(Allocations).free(host, dev_ptr, pinned=False)


@host_call("aclError aclrtFreeWithDevSync(void* devPtr)", RT)
def free_after_device(host: HostThread, dev_ptr: int) -> None:
    synchronize_device(host)
    free(host, dev_ptr)


@host_call("aclError aclrtMallocHost(void** hostPtr, size_t size)", RT)
def malloc_host(host: HostThread, size: int) -> int:
    return host.process.state(Allocations).on_host(host, size).address


@host_call("aclError aclrtMallocHostWithCfg(void** ptr, uint64_t size, aclrtMallocConfig* cfg)", RT)
def malloc_host_with_config(host: HostThread, size: int, cfg: Record | None) -> int:
    """The attributes only tag the memory, or ask for the one address space that there always is."""
    return malloc_host(host, size)


@host_call("aclError aclrtFreeHost(void* hostPtr)", RT)
def free_host(host: HostThread, host_ptr: int) -> None:
    host.process.state(Allocations).free(host, host_ptr, pinned=True)


@host_call("aclError aclrtFreeHostWithDevSync(void* hostPtr)", RT)
def free_host_after_device(host: HostThread, host_ptr: int) -> None:
    synchronize_device(host)
    free_host(host, host_ptr)


@host_call("aclError aclrtMemAllocManaged(void** ptr, uint64_t size, uint32_t flag)", RT)
def malloc_managed(host: HostThread, size: int, flag: int) -> int:
    require(flag == 1, "flag must be ACL_RT_MEM_ATTACH_GLOBAL", AclCode.INVALID_PARAM)
    allocations = host.process.state(Allocations)
    address = allocations.on_host(host, round_up(size, HUGE_PAGE), "managed memory").address
    allocations.managed.add(address)
    return address


@host_call("aclError aclrtMemFlush(void* devPtr, size_t size)", RT)
@host_call("aclError aclrtMemInvalidate(void* devPtr, size_t size)", RT)
def maintain_cache(host: HostThread, dev_ptr: int, size: int) -> None:
    """Hosts and devices are coherent, so only the range is checked."""
    require(dev_ptr and size, "the pointer is null or the size is 0", AclCode.INVALID_PARAM)
    host.system.memory.region(dev_ptr, size)


@host_call("aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total)", RT)
def get_memory_info(host: HostThread, attr: int) -> tuple[int, int]:
    require(0 <= attr <= _LAST_ATTRIBUTE, f"{attr} is not a kind of memory")
    total, used = host.system.chip.hbm_bytes, host.system.memory.used[host.device]
    return (0, 0) if attr in _DDR_ATTRIBUTES else (total - used, total)


def live_allocation(host: HostThread, address: int) -> Allocation:
    allocation = host.system.memory.find(address)
    if allocation is None:
        raise CallError(RtCode.PARAM_INVALID, f"{address:#x} is in no allocation")
    allocation.require_live()
    return allocation


@host_call("aclError aclrtPointerGetAttributes(const void* ptr, aclrtPtrAttributes* attributes)", RT)
def get_pointer_attributes(host: HostThread, ptr: int) -> dict[str, object]:
    require(ptr, "ptr is null", AclCode.INVALID_PARAM)
    allocation = host.system.memory.find(ptr)
    if allocation is None or allocation.freed_at is not None:
        return {"location": {"id": 0, "type": int(LocationType.UNREGISTERED)}, "pageSize": 0}
    if allocation.device is not None:
        location = LocationType.DEVICE
    else:
        managed = allocation.address in host.process.state(Allocations).managed
        location = LocationType.MANAGED if managed else LocationType.HOST
    page = HUGE_PAGE if allocation.device is not None and allocation.size >= HUGE_PAGE else PAGE
    visible = host.process.visible_devices
    number = visible.index(allocation.device) if allocation.device in visible else 0
    return {"location": {"id": number, "type": int(location)}, "pageSize": page}


@host_call("aclError aclrtMemGetAddressRange(void* ptr, void** pbase, size_t* psize)", RT, optional=("pbase", "psize"))
def get_address_range(host: HostThread, ptr: int) -> tuple[int, int]:
    allocation = live_allocation(host, ptr)
    return allocation.address, allocation.size
