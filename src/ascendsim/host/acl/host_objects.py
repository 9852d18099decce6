"""Small objects that only hold what a host puts into them: data buffers, allocators, stream settings, registrations."""

from __future__ import annotations

import ctypes
from enum import IntEnum

from ascendsim.host.acl.streams import create_stream_with_config
from ascendsim.runtime.errors import AclCode, CallError, require
from ascendsim.runtime.headers import ALLOCATOR, BASE, RT
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.streams import Stream
from ascendsim.support.mapping import PAGE

_MAPPED, _PINNED = 0x2, 0x1000_0000

BASE.enumerators("aclLogLevel", "ACL_", "DEBUG INFO WARNING ERROR")
BASE.verbatim(
    """#include <stdarg.h>
#include <stdio.h>
/* As with CANN's default log level, only errors are shown. */
static inline void aclAppLog(aclLogLevel level, const char* func, const char* file, uint32_t line, const char* fmt, ...)
{
    va_list values;
    if (level < ACL_ERROR) return;
    fprintf(stderr, "[ERROR] %s:%u %s: ", file, line, func);
    va_start(values, fmt);
    vfprintf(stderr, fmt, values);
    va_end(values);
    fputc('\\n', stderr);
}
#define ACL_APP_LOG(level, ...) aclAppLog(level, __func__, __FILE__, __LINE__, __VA_ARGS__)"""
)
BASE.handles("aclrtAllocatorDesc", "aclrtAllocator", "aclrtAllocatorBlock", "aclrtAllocatorAddr")
ALLOCATOR.callback("void* aclrtAllocatorAllocFunc(aclrtAllocator allocator, size_t size)")
ALLOCATOR.callback("void aclrtAllocatorFreeFunc(aclrtAllocator allocator, aclrtAllocatorBlock block)")
ALLOCATOR.callback(
    "void* aclrtAllocatorAllocAdviseFunc(aclrtAllocator allocator, size_t size, aclrtAllocatorAddr addr)"
)
ALLOCATOR.callback("void* aclrtAllocatorGetAddrFromBlockFunc(aclrtAllocatorBlock block)")
RT.opaque("aclrtStreamConfigHandle")
RT.enumerators("aclrtHostRegisterType", "ACL_HOST_REGISTER_", "MAPPED IOMEMORY=4 READONLY=8")
RT.constants("ACL_HOST_REG_", MAPPED=_MAPPED, IOMEMORY=4, READONLY=8, PINNED=_PINNED)


class DataBuffer(Resource):
    noun = "data buffer"
    address = size = 0


@host_call("aclDataBuffer* aclCreateDataBuffer(void* data, size_t size)", BASE)
def create_buffer(host: HostThread, data: int, size: int) -> DataBuffer:
    buffer = DataBuffer(host)
    update_buffer(host, buffer, data, size)
    return buffer


@host_call("aclError aclUpdateDataBuffer(aclDataBuffer* dataBuffer, void* data, size_t size)", BASE)
def update_buffer(host: HostThread, data_buffer: DataBuffer, data: int, size: int) -> None:
    data_buffer.address, data_buffer.size = data, size


@host_call("aclError aclDestroyDataBuffer(const aclDataBuffer* dataBuffer)", BASE)
def destroy_buffer(host: HostThread, data_buffer: DataBuffer) -> None:
    data_buffer.retire(host.site)


@host_call("void* aclGetDataBufferAddr(const aclDataBuffer* dataBuffer)", BASE)
def get_buffer_address(host: HostThread, data_buffer: DataBuffer) -> int:
    return data_buffer.address


@host_call("uint32_t aclGetDataBufferSize(const aclDataBuffer* dataBuffer)", BASE)
@host_call("size_t aclGetDataBufferSizeV2(const aclDataBuffer* dataBuffer)", BASE)
def get_buffer_size(host: HostThread, data_buffer: DataBuffer) -> int:
    return data_buffer.size


class Allocator(Resource):
    """Only the offline-model calls would use it; others may fetch it by its stream."""

    noun = "allocator description"
    owner = allocate = free = advise = get_address = 0


def _allocators(process: HostProcess) -> dict[int, tuple[int, ...]]:
    return {}


_DESCRIPTION = "aclrtAllocatorDesc allocatorDesc"


@host_call("aclrtAllocatorDesc aclrtAllocatorCreateDesc()", ALLOCATOR)
def create_allocator(host: HostThread) -> Allocator:
    return Allocator(host)


@host_call(f"aclError aclrtAllocatorDestroyDesc({_DESCRIPTION})", ALLOCATOR)
def destroy_allocator(host: HostThread, allocator_desc: Allocator) -> None:
    allocator_desc.retire(host.site)


@host_call(f"aclError aclrtAllocatorSetObjToDesc({_DESCRIPTION}, aclrtAllocator owner)", ALLOCATOR)
@host_call(f"aclError aclrtAllocatorSetAllocFuncToDesc({_DESCRIPTION}, aclrtAllocatorAllocFunc allocate)", ALLOCATOR)
@host_call(f"aclError aclrtAllocatorSetFreeFuncToDesc({_DESCRIPTION}, aclrtAllocatorFreeFunc free)", ALLOCATOR)
@host_call(
    f"aclError aclrtAllocatorSetAllocAdviseFuncToDesc({_DESCRIPTION}, aclrtAllocatorAllocAdviseFunc advise)", ALLOCATOR
)
@host_call(
    f"""aclError aclrtAllocatorSetGetAddrFromBlockFuncToDesc({_DESCRIPTION},
    aclrtAllocatorGetAddrFromBlockFunc getAddress)""",
    ALLOCATOR,
)
def describe_allocator(
    host: HostThread,
    allocator_desc: Allocator,
    owner: int = 0,
    allocate: int = 0,
    free: int = 0,
    advise: int = 0,
    get_address: int = 0,
) -> None:
    require(owner or allocate or free or advise or get_address, "the value is null", AclCode.INVALID_PARAM)
    known = allocator_desc
    known.owner, known.allocate, known.free = owner or known.owner, allocate or known.allocate, free or known.free
    known.advise, known.get_address = advise or known.advise, get_address or known.get_address


@host_call(f"aclError aclrtAllocatorRegister(aclrtStream stream, {_DESCRIPTION})", ALLOCATOR)
def register_allocator(host: HostThread, stream: int, allocator_desc: Allocator) -> None:
    known = allocator_desc
    complete = stream and known.owner and known.allocate and known.free and known.get_address
    require(complete, "the stream is null, or the description is incomplete", AclCode.INVALID_PARAM)
    parts = (known.handle, known.owner, known.allocate, known.free, known.advise, known.get_address)
    host.process.state(_allocators)[Stream.from_handle(host, stream).handle] = parts


@host_call(
    """aclError aclrtAllocatorGetByStream(aclrtStream stream, aclrtAllocatorDesc* allocatorDesc,
    aclrtAllocator* allocator, aclrtAllocatorAllocFunc* allocFunc, aclrtAllocatorFreeFunc* freeFunc,
    aclrtAllocatorAllocAdviseFunc* allocAdviseFunc, aclrtAllocatorGetAddrFromBlockFunc* getAddrFromBlockFunc)""",
    ALLOCATOR,
    optional=("allocator", "allocFunc", "freeFunc", "allocAdviseFunc", "getAddrFromBlockFunc"),
)
def get_allocator(host: HostThread, stream: int) -> tuple[int, ...]:
    require(stream in host.process.state(_allocators), "the stream has no allocator", AclCode.INVALID_PARAM)
    return host.process.state(_allocators)[stream]


@host_call("aclError aclrtAllocatorUnregister(aclrtStream stream)", ALLOCATOR)
def unregister_allocator(host: HostThread, stream: int) -> None:
    host.process.state(_allocators).pop(stream, None)


@RT.enum("aclrtStreamConfigAttr", "ACL_RT_STREAM_")
class StreamSetting(IntEnum):
    WORK_ADDR_PTR = 0
    WORK_SIZE = 1
    FLAG = 2
    PRIORITY = 3


class StreamSettings(Resource):
    noun = "stream configuration"
    flags = priority = 0


@host_call("aclrtStreamConfigHandle* aclrtCreateStreamConfigHandle()", RT)
def create_settings(host: HostThread) -> StreamSettings:
    return StreamSettings(host)


@host_call("aclError aclrtDestroyStreamConfigHandle(aclrtStreamConfigHandle* handle)", RT)
def destroy_settings(host: HostThread, handle: StreamSettings) -> None:
    handle.retire(host.site)


@host_call(
    """aclError aclrtSetStreamConfigOpt(aclrtStreamConfigHandle* handle, aclrtStreamConfigAttr attr,
    const void* attrValue, size_t valueSize)""",
    RT,
    counts={"attrValue": "valueSize"},
)
def set_setting(host: HostThread, handle: StreamSettings, attr: StreamSetting, attr_value: bytes) -> None:
    require(len(attr_value) in (4, 8), f"a value has 4 or 8 bytes, not {len(attr_value)}", AclCode.INVALID_PARAM)
    value = ctypes.c_uint32.from_buffer_copy(attr_value).value
    if attr is StreamSetting.FLAG:
        handle.flags = value
    elif attr is StreamSetting.PRIORITY:
        handle.priority = value
    else:
        raise not_supported(f"ACL_RT_STREAM_{attr.name}")


@host_call("aclError aclrtCreateStreamV2(aclrtStream* stream, const aclrtStreamConfigHandle* handle)", RT)
def create_stream_from_settings(host: HostThread, handle: StreamSettings | None) -> Stream:
    return create_stream_with_config(host, *((handle.priority, handle.flags) if handle else (0, 0)))


def _registrations(process: HostProcess) -> dict[int, tuple[int, int]]:
    """Size and flags, by address."""
    return {}


@host_call("aclError aclrtHostRegisterV2(void* ptr, uint64_t size, uint32_t flag)", RT)
def register_host_memory(host: HostThread, ptr: int, size: int, flag: int) -> None:
    require(ptr and size and flag, "ptr is null, or size or flag is 0", AclCode.INVALID_PARAM)
    require(ptr % PAGE == 0, f"{ptr:#x} is not aligned to a page")
    registrations, is_pinned = host.process.state(_registrations), host.system.memory.contains(ptr)
    overlaps = any(start < ptr + size and ptr < start + length for start, (length, _) in registrations.items())
    require(not overlaps, "the memory is already registered", AclCode.HOST_MEMORY_ALREADY_REGISTERED)
    if flag & ~(_MAPPED | _PINNED):
        raise not_supported(f"the registration flag {flag:#x}")
    if flag & _MAPPED and not is_pinned:
        raise not_supported("mapping host memory that is not from aclrtMallocHost")
    if is_pinned:
        require(not flag & _PINNED, "the memory is already pinned")
        host.system.memory.region(ptr, size)
    registrations[ptr] = (size, flag)


@host_call("aclError aclrtHostRegister(void* ptr, uint64_t size, aclrtHostRegisterType type, void** devPtr)", RT)
def map_host_memory(host: HostThread, ptr: int, size: int, type: int) -> int:
    register_host_memory(host, ptr, size, type or _MAPPED)
    return ptr


@host_call("aclError aclrtHostGetDevicePointer(void* pHost, void** pDevice, uint32_t flag)", RT)
def get_device_pointer(host: HostThread, p_host: int, flag: int) -> int:
    require(flag == 0, "flag is reserved, and must be 0", AclCode.INVALID_PARAM)
    for start, (size, flags) in host.process.state(_registrations).items():
        if start <= p_host < start + size and flags & _MAPPED:
            return p_host
    raise CallError(AclCode.HOST_MEMORY_NOT_REGISTERED, f"{p_host:#x} is not registered as mapped")


@host_call("aclError aclrtHostUnregister(void* ptr)", RT)
def unregister_host_memory(host: HostThread, ptr: int) -> None:
    known = host.process.state(_registrations).pop(ptr, None)
    require(known, f"{ptr:#x} is not registered", AclCode.HOST_MEMORY_NOT_REGISTERED)
