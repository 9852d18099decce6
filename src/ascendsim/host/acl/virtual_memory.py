"""Reserved addresses, physical memory, and mappings between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import cast

from ascendsim.machine.findings import Fault
from ascendsim.machine.memory import Allocation, Memory
from ascendsim.machine.problems.memory import UnmappedAccess
from ascendsim.machine.sites import Site
from ascendsim.runtime.c_types import Record, plain_data
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import RT, LocationType
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.sharing import Exports
from ascendsim.support.mapping import HUGE_PAGE, map_at, round_up, unmap

_NO_ACCESS, _READ, _READ_WRITE = 0, 1, 3
_POISONED_BYTES = 64 << 20  # of each physical block; the rest stays sparse
_FABRIC = 2

RT.enumerators("aclrtMemGranularityOptions", "ACL_RT_MEM_ALLOC_GRANULARITY_", "MINIMUM RECOMMENDED UNDEF=0xFFFF")
RT.enumerators("aclrtMemAccessFlags", "ACL_RT_MEM_ACCESS_FLAGS_", "NONE READ READWRITE=3")
RT.enumerators("aclrtMemSharedHandleType", "ACL_MEM_SHARE_HANDLE_TYPE_", "DEFAULT=1 FABRIC=2")
RT.constants("ACL_RT_VMM_EXPORT_FLAG_", DEFAULT=0, DISABLE_PID_VALIDATION=1)
RT.struct("aclrtMemFabricHandle", "uint8_t data[128]")
RT.struct("aclrtMemAccessDesc", "aclrtMemAccessFlags flags; aclrtMemLocation location; uint8_t rsv[12]")
RT.struct(
    "aclrtPhysicalMemProp",
    """aclrtMemHandleType handleType; aclrtMemAllocationType allocationType; aclrtMemAttr memAttr;
    aclrtMemLocation location; uint64_t reserve""",
)


@dataclass(eq=False)
class _Pages:
    """Physical memory. It lasts while a handle or a mapping holds it."""

    allocation: Allocation
    properties: object
    holders: int = 0

    def release(self, memory: Memory, site: Site) -> None:
        self.holders -= 1
        if not self.holders:
            memory.free(self.allocation, site)


class PhysicalMemory(Resource):
    noun = "physical memory handle"

    def __init__(self, host: HostThread, pages: _Pages) -> None:
        super().__init__(host)
        self.pages = pages
        pages.holders += 1


@dataclass(eq=False)
class _Mapping:
    start: int  # within its reservation
    end: int
    pages: _Pages
    access: dict[int, int] = field(default_factory=dict)  # flags, by device


class Reservation(Allocation):
    """Addresses that only fault, except where physical memory is mapped."""

    __slots__ = ()

    @property
    def mappings(self) -> list[_Mapping]:
        found: list[_Mapping] = self.notes.setdefault(Reservation, [])
        return found

    def prepare(self, start: int, end: int, *, overwritten: bool = False) -> None:
        self.require_live()
        for mapping in self.mappings:
            if mapping.start <= start < mapping.end and any(mapping.access.values()):
                start = mapping.end
        if start < min(end, self.size):
            raise Fault(UnmappedAccess(self, start))


class _PageExports(Exports[_Pages]):
    pass


def _reservations(process: HostProcess) -> dict[int, Reservation]:
    return {}


def _reservation_at(host: HostThread, address: int) -> Reservation:
    allocation = host.system.memory.find(address)
    if allocation is None or allocation.address not in host.process.state(_reservations):
        raise CallError(RtCode.PARAM_INVALID, f"{address:#x} is not reserved by aclrtReserveMemAddress")
    return cast(Reservation, allocation)


def _mapping_at(host: HostThread, address: int) -> tuple[Reservation, _Mapping]:
    reservation = _reservation_at(host, address)
    for mapping in reservation.mappings:
        if reservation.address + mapping.start == address:
            return reservation, mapping
    raise CallError(RtCode.PARAM_INVALID, f"no mapping starts at {address:#x}")


def _show(memory: Memory, address: int, size: int, source: int) -> None:
    """Make `address` show the pages that belong to `source`."""
    unmap(address, size)
    if not map_at(address, size, memory.fd, source - memory.base):
        raise CallError(RtCode.MEMORY_ALLOCATION, "Linux refuses another mapping")


@host_call(
    "aclError aclrtReserveMemAddress(void** virPtr, size_t size, size_t alignment, void* expectPtr, uint64_t flags)", RT
)
def reserve(host: HostThread, size: int, alignment: int, expect_ptr: int, flags: int) -> int:
    require(size and flags in (0, 1), "size is 0, or flags is neither 0 nor 1", AclCode.INVALID_PARAM)
    require(not alignment & (alignment - 1), f"the alignment {alignment} is not a power of two")
    if expect_ptr:
        raise not_supported("reserving at a chosen address")
    memory, device, size = host.system.memory, host.device, round_up(size, HUGE_PAGE)
    used = memory.used[device]
    memory.used[device] = -size  # addresses take no memory
    try:
        alignment = max(alignment, HUGE_PAGE)
        allocation = memory.allocate(
            size,
            device,
            host.site,
            name="reserved addresses",
            slack=False,
            zeroed=True,
            alignment=alignment,
            kind=Reservation,
        )
    finally:
        memory.used[device] = used
    allocation.ready = False
    host.process.state(_reservations)[allocation.address] = cast(Reservation, allocation)
    return allocation.address


@host_call("aclError aclrtReleaseMemAddress(void* virPtr)", RT)
def release(host: HostThread, vir_ptr: int) -> None:
    reservation = _reservation_at(host, vir_ptr)
    require(reservation.address == vir_ptr, f"{vir_ptr:#x} is not the start of its reservation")
    require(not reservation.mappings, "memory is still mapped there: call aclrtUnmapMem first")
    del host.process.state(_reservations)[vir_ptr]
    host.system.memory.used[reservation.device or 0] += reservation.capacity
    host.system.memory.free(reservation, host.site)


def _device_of(host: HostThread, location: Record) -> int:
    if location.type != LocationType.DEVICE:
        raise not_supported("physical memory on the host")
    return host.check_device(location.id)


@host_call(
    """aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp* prop, aclrtMemGranularityOptions option,
    size_t* granularity)""",
    RT,
)
def get_granularity(host: HostThread, prop: Record, option: int) -> int:
    require(option in (0, 1), f"{option} is not a granularity option")
    _device_of(host, prop.location)
    return HUGE_PAGE


@host_call(
    """aclError aclrtMallocPhysical(aclrtDrvMemHandle* handle, size_t size, const aclrtPhysicalMemProp* prop,
    uint64_t flags)""",
    RT,
)
def malloc_physical(host: HostThread, size: int, prop: Record, flags: int) -> PhysicalMemory:
    require(
        size and not flags and not prop.allocationType, "size is 0, or a reserved value is not", AclCode.INVALID_PARAM
    )
    device, size = _device_of(host, prop.location), round_up(size, HUGE_PAGE)
    allocation = host.system.memory.allocate(size, device, host.site, name="physical memory", slack=False)
    allocation.prepare(0, min(size, _POISONED_BYTES))
    return PhysicalMemory(host, _Pages(allocation, plain_data(prop)))


@host_call("aclError aclrtFreePhysical(aclrtDrvMemHandle handle)", RT)
def free_physical(host: HostThread, handle: PhysicalMemory) -> None:
    handle.retire(host.site)
    handle.pages.release(host.system.memory, host.site)


_MAP = "void* virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle, uint64_t flags"


@host_call(f"aclError aclrtMemMapNoAccess({_MAP})", RT)
def map_without_access(
    host: HostThread, vir_ptr: int, size: int, offset: int, handle: PhysicalMemory, flags: int
) -> None:
    require(not offset and not flags, "offset and flags are reserved, and must be 0", AclCode.INVALID_PARAM)
    reservation, pages = _reservation_at(host, vir_ptr), handle.pages
    start = vir_ptr - reservation.address
    require(size == pages.allocation.size, f"size must be the physical memory's, {pages.allocation.size}, not {size}")
    require(start % HUGE_PAGE == 0, f"{vir_ptr:#x} is not aligned to the granularity", RtCode.ADDR_UNALIGNED)
    require(start + size <= reservation.size, "the mapping would end past its reservation")
    require(not any(start < other.end and other.start < start + size for other in reservation.mappings), "it is mapped")
    _show(host.system.memory, vir_ptr, size, pages.allocation.address)
    pages.holders += 1
    reservation.mappings.append(_Mapping(start, start + size, pages))
    reservation.mappings.sort(key=lambda mapping: mapping.start)


@host_call(f"aclError aclrtMapMem({_MAP})", RT)
def map_memory(host: HostThread, vir_ptr: int, size: int, offset: int, handle: PhysicalMemory, flags: int) -> None:
    device = host.device
    map_without_access(host, vir_ptr, size, offset, handle, flags)
    _mapping_at(host, vir_ptr)[1].access[device] = _READ_WRITE


@host_call("aclError aclrtUnmapMem(void* virPtr)", RT)
def unmap_memory(host: HostThread, vir_ptr: int) -> None:
    host.expose_races()
    reservation, mapping = _mapping_at(host, vir_ptr)
    reservation.mappings.remove(mapping)
    _show(host.system.memory, vir_ptr, mapping.end - mapping.start, vir_ptr)
    mapping.pages.release(host.system.memory, host.site)


@host_call(
    "aclError aclrtMemSetAccess(void* virPtr, size_t size, aclrtMemAccessDesc* desc, size_t count)",
    RT,
    counts={"desc": "count"},
)
def set_access(host: HostThread, vir_ptr: int, size: int, desc: list[Record]) -> None:
    reservation, first = _mapping_at(host, vir_ptr)
    covered = [mapping for mapping in reservation.mappings if first.start <= mapping.start < first.start + size]
    require(desc and sum(mapping.end - mapping.start for mapping in covered) == size, "size must cover whole mappings")
    for item in desc:
        require(item.flags in (_NO_ACCESS, _READ, _READ_WRITE), f"{item.flags} is not an access flag")
        for mapping in covered:
            mapping.access[_device_of(host, item.location)] = item.flags


@host_call("aclError aclrtMemGetAccess(void* virPtr, aclrtMemLocation* location, uint64_t* flag)", RT)
def get_access(host: HostThread, vir_ptr: int, location: Record) -> int:
    access = _mapping_at(host, vir_ptr)[1].access
    return access.get(_device_of(host, location), _NO_ACCESS) if location.type == LocationType.DEVICE else _NO_ACCESS


@host_call("aclError aclrtMemRetainAllocationHandle(void* virPtr, aclrtDrvMemHandle* handle)", RT)
def retain_handle(host: HostThread, vir_ptr: int) -> PhysicalMemory:
    return PhysicalMemory(host, _mapping_at(host, vir_ptr)[1].pages)


@host_call(
    "aclError aclrtMemGetAllocationPropertiesFromHandle(aclrtDrvMemHandle handle, aclrtPhysicalMemProp* prop)", RT
)
def get_properties(host: HostThread, handle: PhysicalMemory) -> object:
    return handle.pages.properties


@host_call(
    """aclError aclrtMemExportToShareableHandle(aclrtDrvMemHandle handle, aclrtMemHandleType handleType, uint64_t flags,
    uint64_t* shareableHandle)""",
    RT,
)
def export(host: HostThread, handle: PhysicalMemory, handle_type: int, flags: int) -> int:
    require(handle_type == 0 and flags in (0, 1), "handleType or flags is not valid")
    host.catch_up(handle.pages.allocation.address)
    exports = host.runtime.state(_PageExports)
    require(exports.of(handle.pages) is None, "the memory is already exported")
    return exports.add(host, handle.pages, checks_pids=not flags).number


@host_call(
    "aclError aclrtMemSetPidToShareableHandle(uint64_t shareableHandle, int32_t* pid, size_t pidNum)",
    RT,
    counts={"pid": "pidNum"},
)
def allow_importers(host: HostThread, shareable_handle: int, pid: list[int]) -> None:
    host.runtime.state(_PageExports).allow(host, shareable_handle, pid)


@host_call(
    "aclError aclrtMemImportFromShareableHandle(uint64_t shareableHandle, int32_t deviceId, aclrtDrvMemHandle* handle)",
    RT,
)
def import_memory(host: HostThread, shareable_handle: int, device_id: int) -> PhysicalMemory:
    host.check_device(device_id)
    pages = host.runtime.state(_PageExports).open(host, shareable_handle).item
    host.catch_up(pages.allocation.address)
    pages.allocation.require_live()
    return PhysicalMemory(host, pages)


def _handle_bytes(share_type: int) -> int:
    require(share_type in (1, _FABRIC), f"{share_type} is not a share type")
    return 128 if share_type == _FABRIC else 8


def _read_handle(host: HostThread, address: int, share_type: int) -> int:
    require(address, "shareableHandle is null", AclCode.INVALID_PARAM)
    return int.from_bytes(host.memory.read(address, _handle_bytes(share_type)), "little")


@host_call(
    """aclError aclrtMemExportToShareableHandleV2(aclrtDrvMemHandle handle, uint64_t flags,
    aclrtMemSharedHandleType shareType, void* shareableHandle)""",
    RT,
)
def export_typed(host: HostThread, handle: PhysicalMemory, flags: int, share_type: int) -> bytes:
    size = _handle_bytes(share_type)
    return export(host, handle, 0, flags).to_bytes(size, "little")


@host_call(
    """aclError aclrtMemSetPidToShareableHandleV2(void* shareableHandle, aclrtMemSharedHandleType shareType,
    int32_t* pid, size_t pidNum)""",
    RT,
    counts={"pid": "pidNum"},
)
def allow_importers_typed(host: HostThread, shareable_handle: int, share_type: int, pid: list[int]) -> None:
    allow_importers(host, _read_handle(host, shareable_handle, share_type), pid)


@host_call(
    """aclError aclrtMemImportFromShareableHandleV2(void* shareableHandle, aclrtMemSharedHandleType shareType,
    uint64_t flags, aclrtDrvMemHandle* handle)""",
    RT,
)
def import_typed(host: HostThread, shareable_handle: int, share_type: int, flags: int) -> PhysicalMemory:
    require(flags == 0, "flags is reserved, and must be 0")
    return import_memory(host, _read_handle(host, shareable_handle, share_type), host.device)
