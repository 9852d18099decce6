"""Device memory and events that processes share. An address is the same in every process of a job."""

from __future__ import annotations

from ascendsim.host.acl.events import new_event
from ascendsim.host.acl.memory import live_allocation
from ascendsim.machine.memory import Allocation
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.errors import AclCode, require
from ascendsim.runtime.events import Event, EventFlag, EventState
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sharing import Exports

RT.constants("ACL_RT_IPC_MEM_EXPORT_FLAG_", DEFAULT=0, DISABLE_PID_VALIDATION=1)
RT.constants("ACL_RT_IPC_MEM_IMPORT_FLAG_", DEFAULT=0, ENABLE_PEER_ACCESS=1)
RT.constants(ACL_IPC_EVENT_HANDLE_SIZE=64)
RT.struct("aclrtIpcEventHandle", "char reserved[ACL_IPC_EVENT_HANDLE_SIZE]")


class _SharedMemory:
    def __init__(self, allocation: Allocation, address: int) -> None:
        self.allocation, self.address = allocation, address
        self.users: set[int] = set()  # processes that have yet to close it


class _MemoryExports(Exports[_SharedMemory]):
    pass


class _EventExports(Exports[EventState]):
    pass


@host_call(
    "aclError aclrtIpcMemGetExportKey(void* devPtr, size_t size, char* key, size_t len, uint64_t flags)",
    RT,
    counts={"key": "len"},
)
def export_memory(host: HostThread, dev_ptr: int, size: int, flags: int) -> str:
    require(dev_ptr and size, "devPtr is null or size is 0", AclCode.INVALID_PARAM)
    require(flags in (0, 1), f"{flags} is not an export flag")
    host.catch_up(dev_ptr)
    shared = _SharedMemory(live_allocation(host, dev_ptr), dev_ptr)
    require(shared.allocation.device is not None, "only device memory can be exported")
    host.system.memory.region(dev_ptr, size)
    host.system.write_log.show_to_all(shared.allocation)  # on a card they land long before a peer has the key
    shared.users.add(host.process.pid)
    return host.runtime.state(_MemoryExports).add(host, shared, checks_pids=not flags).key


@host_call("aclError aclrtIpcMemSetImportPid(const char* key, int32_t* pid, size_t num)", RT, counts={"pid": "num"})
def allow_importers(host: HostThread, key: str, pid: list[int]) -> None:
    host.runtime.state(_MemoryExports).allow(host, key, pid)


@host_call("aclError aclrtIpcMemImportByKey(void** devPtr, const char* key, uint64_t flags)", RT)
def import_memory(host: HostThread, key: str, flags: int) -> int:
    require(flags in (0, 1), f"{flags} is not an import flag")
    shared = host.runtime.state(_MemoryExports).open(host, key, enable_peer=bool(flags)).item
    host.catch_up(shared.address)
    shared.allocation.require_live()
    shared.users.add(host.process.pid)
    return shared.address


@host_call("aclError aclrtIpcMemClose(const char* key)", RT)
def close_memory(host: HostThread, key: str) -> None:
    exports = host.runtime.state(_MemoryExports)
    export = exports.find(key)
    require(host.process.pid in export.item.users, "this process does not have it open")
    export.item.users.remove(host.process.pid)
    if not export.item.users:
        exports.remove(export)


@host_call("aclError aclrtIpcGetEventHandle(aclrtEvent event, aclrtIpcEventHandle* handle)", RT)
def export_event(host: HostThread, event: Event) -> dict[str, str]:
    require(event.flags == EventFlag.IPC, "the event was not created with ACL_EVENT_IPC")
    exports = host.runtime.state(_EventExports)
    return {"reserved": (exports.of(event.state) or exports.add(host, event.state, checks_pids=False)).key}


@host_call("aclError aclrtIpcOpenEventHandle(aclrtIpcEventHandle handle, aclrtEvent* event)", RT)
def import_event(host: HostThread, handle: Record) -> Event:
    state = host.runtime.state(_EventExports).open(host, handle.reserved.decode(errors="replace")).item
    return new_event(host, EventFlag.IPC, extended=True, flagged=False, state=state)
