"""The `rt` calls that lie below ACL, as far as the vendor's pyasc and hand-made launchers use them."""

from __future__ import annotations

from dataclasses import replace
from enum import IntEnum

from ascendsim.host.acl import copies, device_info, devices, memory, streams
from ascendsim.runtime.c_types import Header, Record
from ascendsim.runtime.errors import ACL, require
from ascendsim.runtime.host_calls import host_call, not_supported, unsupported
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.kernels import Arguments, Binary, CoreBinary, KernelFunction, LaunchOptions
from ascendsim.runtime.streams import Stream

_LIBRARY = replace(ACL, status_type="rtError_t")
_RT = Header("runtime/rt.h", _LIBRARY, ("runtime/rt_ffts.h",))
for _name in ("context", "kernel", "base", "runtime/context", "runtime/base"):
    Header(f"runtime/{_name}.h", _LIBRARY, (_RT.path,))
# By a relative path, or it would find itself when its folder is on the search path.
Header("experiment/runtime/runtime/rt.h", _LIBRARY, (f"../../../{_RT.path}",))
_MAGICS = {"": 0x43554245, "_AIVEC": 0x41415246, "_AICUBE": 0x41494343}
_CORE_COUNT = 3  # the driver's INFO_TYPE_CORE_NUM

_RT.verbatim('#define RTS_API __attribute__((visibility("default")))')
_RT.typedef("char", "char_t")
_RT.typedef("uint32_t", "rtMemType_t")
_RT.handles("rtStream_t")
_RT.opaque("rtSmDesc_t")
_RT.constants("RT_DEV_BINARY_MAGIC_ELF", **_MAGICS)
_RT.constants("RT_MEMORY_", DEFAULT=0, HBM=2, DDR=4)
_RT.constants("RT_MEMORY_POLICY_", NONE=0, HUGE_PAGE_FIRST=0x400, HUGE_PAGE_ONLY=0x800, DEFAULT_PAGE_ONLY=0x1000)
_RT.struct("rtDevBinary_t", "uint32_t magic; uint32_t version; const void* data; uint64_t length")
_RT.struct(
    "rtCommandHandleParams_t",
    "uint32_t pathLen; uint32_t storageLimit; uint32_t profDataLen; char path[1024]; char profData[4096]",
)
_RT.struct(
    "rtProfCommandHandle",
    """uint64_t profSwitch; uint64_t profSwitchHi; uint32_t devNums; uint32_t devIdList[64]; uint32_t modelId;
    uint32_t type; uint32_t cacheFlag; rtCommandHandleParams_t commandHandleParams""",
)
_RT.verbatim("typedef rtProfCommandHandle rtProfCommandHandle_t;")


@_RT.enum("rtMemcpyKind_t", "RT_MEMCPY_")
class CopyKind(IntEnum):
    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    DEFAULT = 8


@_RT.enum("rtDeviceModuleType_t", "RT_MODULE_TYPE_")
class Module(IntEnum):
    AICPU = 1
    AICORE = 4
    VECTOR_CORE = 7


@host_call("rtError_t rtGetSocVersion(char* ver, const uint32_t maxLen)", _RT, counts={"ver": "maxLen"})
def get_soc_version(host: HostThread) -> str:
    return devices.get_soc_name(host)


@host_call("rtError_t rtGetDeviceCount(int32_t* cnt)", _RT)
def get_device_count(host: HostThread) -> int:
    return devices.get_device_count(host)


@host_call("rtError_t rtGetDeviceInfo(uint32_t deviceId, int32_t moduleType, int32_t infoType, int64_t* val)", _RT)
def get_device_info(host: HostThread, device_id: int, module_type: int, info_type: int) -> int:
    if module_type not in tuple(Module) or info_type != _CORE_COUNT:
        raise not_supported(f"information {info_type} about module {module_type}")
    name = f"{Module(module_type).name.removesuffix('_CORE')}_CORE_NUM"
    return device_info.get_device_info(host, device_id, device_info.DeviceAttribute[name])


@host_call("rtError_t rtSetDevice(int32_t devId)", _RT)
def set_device(host: HostThread, dev_id: int) -> None:
    devices.set_device(host, dev_id)


@host_call("rtError_t rtDeviceReset(int32_t devId)", _RT)
def reset_device(host: HostThread, dev_id: int) -> None:
    devices.reset_device(host, dev_id)


host_call("rtError_t rtDeviceSynchronize()", _RT)(devices.synchronize_device)
host_call("rtError_t rtFree(void* devPtr)", _RT)(memory.free)
host_call("rtError_t rtStreamDestroy(rtStream_t stream)", _RT)(streams.destroy_stream)
host_call("rtError_t rtStreamSynchronize(rtStream_t stream)", _RT)(streams.synchronize_stream)
host_call("rtError_t rtStreamSynchronizeWithTimeout(rtStream_t stream, int32_t timeout)", _RT)(
    streams.synchronize_stream_with_timeout
)


@host_call("rtError_t rtStreamCreate(rtStream_t* stream, int32_t priority)", _RT)
def create_stream(host: HostThread, priority: int) -> Stream:
    return streams.create_stream_with_config(host, max(priority, 0), 0)


@host_call(
    "rtError_t rtMalloc(void** devPtr, uint64_t size, rtMemType_t type, const uint16_t moduleId)",
    _RT,
)
def malloc(host: HostThread, size: int, type: int, module_id: int) -> int:
    """There is one kind of memory here, and the module only labels the allocation."""
    return memory.malloc(host, size, 0)


@host_call("rtError_t rtMemcpy(void* dst, uint64_t destMax, const void* src, uint64_t cnt, rtMemcpyKind_t kind)", _RT)
def memcpy(host: HostThread, dst: int, dest_max: int, src: int, cnt: int, kind: CopyKind) -> None:
    copies.memcpy(host, dst, dest_max, src, cnt, copies.CopyKind[kind.name])


@host_call("rtError_t rtDevBinaryRegister(const rtDevBinary_t* bin, void** hdl)", _RT)
def register_binary(host: HostThread, bin: Record) -> Binary:
    require(bin.magic in _MAGICS.values(), f"{bin.magic:#x} is not the magic number of an AI Core binary")
    require(bin.data and bin.length, "the binary is empty")
    return CoreBinary(host, host.memory.read(bin.data, bin.length))


@host_call("rtError_t rtDevBinaryUnRegister(void* hdl)", _RT)
def unregister_binary(host: HostThread, hdl: Binary) -> None:
    stubs = host.process.state(_functions_by_stub)
    for stub in [stub for stub, function in stubs.items() if function.binary is hdl]:
        del stubs[stub]
    hdl.unload(host)


def _functions_by_stub(process: HostProcess) -> dict[int, KernelFunction]:
    return {}


@host_call(
    """rtError_t rtFunctionRegister(void* binHandle, const void* stubFunc, const char* stubName,
    const void* kernelInfoExt, uint32_t funcMode)""",
    _RT,
)
def register_function(
    host: HostThread, bin_handle: Binary, stub_func: int, stub_name: int, kernel_info_ext: str, func_mode: int
) -> None:
    """The stub is any address, by which launches then name the kernel. Its own name is only a label."""
    if func_mode:
        raise not_supported(f"funcMode {func_mode}")
    require(stub_func, "stubFunc is null")
    host.process.state(_functions_by_stub)[stub_func] = bin_handle.function(host, kernel_info_ext)


@host_call(
    """rtError_t rtKernelLaunch(const void* stubFunc, uint32_t numBlocks, const void* args, uint32_t argsSize,
    rtSmDesc_t* smDesc, rtStream_t stream)""",
    _RT,
    counts={"args": "argsSize"},
)
def launch(host: HostThread, stub_func: int, num_blocks: int, args: bytes | None, sm_desc: int, stream: Stream) -> None:
    if sm_desc:
        raise not_supported("an smDesc")
    stubs = host.process.state(_functions_by_stub)
    require(stub_func in stubs, f"no kernel is registered for the stub {stub_func:#x}")
    stubs[stub_func].launch(host, stream, num_blocks, Arguments(args or b""), LaunchOptions())


_RT.enumerators("rtSysParamOpt", "SYS_OPT_", "DETERMINISTIC ENABLE_DEBUG_KERNEL STRONG_CONSISTENCY")
host_call("rtError_t rtCtxGetSysParamOpt(rtSysParamOpt opt, int64_t* value)", _RT)(device_info.get_context_option)
unsupported(_RT, "rtError_t rtProfSetProSwitch(void* data, uint32_t len)")
