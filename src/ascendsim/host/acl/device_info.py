"""What a host may ask about devices, and the limits and options that it may set."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from enum import IntEnum

from ascendsim.machine.chips import CHIPS, BufferKind, Chip
from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.c_types import Header
from ascendsim.runtime.core_limits import CoreLimits
from ascendsim.runtime.errors import ACL, AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import BASE, RT
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.streams import Stream

_HCCS = 1
_SYNC_AREA_BYTES = 4096

_FFTS = Header("runtime/rt_ffts.h", replace(ACL, status_type="rtError_t"))
_FFTS.typedef("int32_t", "rtError_t")
_FFTS.verbatim("#ifndef RT_ERROR_NONE\n#define RT_ERROR_NONE 0\n#endif")


@RT.enum("aclrtDevAttr", "ACL_DEV_ATTR_")
class DeviceAttribute(IntEnum):
    AICPU_CORE_NUM = 1
    AICORE_CORE_NUM = 101
    CUBE_CORE_NUM = 102
    VECTOR_CORE_NUM = 201
    WARP_SIZE = 202
    MAX_THREAD_PER_VECTOR_CORE = 203
    UBUF_PER_VECTOR_CORE = 204
    LOCAL_MEM_PER_VECTOR_CORE = 204
    MAX_GRID_DIM_X = 205
    MAX_GRID_DIM_Y = 206
    MAX_GRID_DIM_Z = 207
    MAX_BLOCK_PER_GRID = 208
    MAX_THREADS_PER_BLOCK = 209
    MAX_BLOCK_DIM_X = 210
    MAX_BLOCK_DIM_Y = 211
    MAX_BLOCK_DIM_Z = 212
    TOTAL_GLOBAL_MEM_SIZE = 301
    L2_CACHE_SIZE = 302
    SMP_ID = 401
    PHY_CHIP_ID = 402
    SUPER_POD_DEVICE_ID = 403
    SUPER_POD_DEVIDE_ID = 403
    SUPER_POD_SERVER_ID = 404
    SUPER_POD_ID = 405
    CUST_OP_PRIVILEGE = 406
    MAINBOARD_ID = 407
    HD_CONNECT_TYPE = 408
    DEVICE_FORM_FACTOR = 409
    IS_VIRTUAL = 501
    NPU_ARCH = 601


@RT.enum("aclrtDevResLimitType", "ACL_RT_DEV_RES_")
class CoreLimit(IntEnum):
    CUBE_CORE = 0
    VECTOR_CORE = 1


@RT.enum("aclrtDeviceLimit", "ACL_RT_DEV_LIMIT_")
class SizeLimit(IntEnum):
    SIMT_STACK_SIZE = 0
    SIMT_DVG_WARP_STACK_SIZE = 1
    SIMD_STACK_SIZE = 2
    SIMD_PRINTF_FIFO_SIZE_PER_CORE = 3
    SIMT_PRINTF_FIFO_SIZE = 4


_DEFAULT_SIZES = dict(zip(SizeLimit, (1152, 1024, 32 << 10, 32 << 10, 2 << 20), strict=True))


@BASE.enum("aclSysParamOpt", "ACL_OPT_")
class SystemOption(IntEnum):
    DETERMINISTIC = 0
    ENABLE_DEBUG_KERNEL = 1
    STRONG_CONSISTENCY = 2
    ENABLE_KERNEL_EARLY_START = 3


BASE.enumerators("aclCannAttr", "ACL_CANN_ATTR_", "UNDEFINED=-1 INF_NAN BF16 JIT_COMPILE")
BASE.enumerators("aclDeviceInfo", "ACL_DEVICE_INFO_", "UNDEFINED=-1 AI_CORE_NUM VECTOR_CORE_NUM L2_SIZE")
RT.enumerators("aclrtDeviceStatus", "ACL_RT_DEVICE_STATUS_", "NORMAL ABNORMAL END=0xFFFF")
RT.enumerators(
    "aclrtDevFeatureType", "ACL_FEATURE_", "TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV=1 SYSTEM_MEMQ_EVENT_CROSS_DEV=21"
)
RT.constants("ACL_DEV_FEATURE_", NOT_SUPPORT=0, SUPPORT=1)
RT.constants("ACL_HOST_DEVICE_CONNECT_TYPE_", PCIE=0, HCCS=1, UB=2)
RT.constants("ACL_DEVICE_FORM_FACTOR_", POD=0, A_K=1, A_X=2, PCIE_CARD=3)
RT.constants("ACL_RT_DEVS_TOPOLOGY_", HCCS=_HCCS, PIX=2, PIB=4, PHB=8, SYS=16, SIO=32, HCCS_SW=64)
RT.struct("aclrtUuid", "char bytes[16]")
RT.opaque("aclrtUtilizationExtendInfo")
RT.struct(
    "aclrtUtilizationInfo",
    """int32_t cubeUtilization; int32_t vectorUtilization; int32_t aicpuUtilization; int32_t memoryUtilization;
    aclrtUtilizationExtendInfo* utilizationExtend""",
)


def _attributes(chip: Chip, device: int) -> dict[str, int]:
    simt = int(chip.arch.simt)
    grid = ("MAX_GRID_DIM_X", "MAX_GRID_DIM_Y", "MAX_GRID_DIM_Z", "MAX_BLOCK_PER_GRID")
    block = (
        "MAX_THREAD_PER_VECTOR_CORE",
        "MAX_THREADS_PER_BLOCK",
        "MAX_BLOCK_DIM_X",
        "MAX_BLOCK_DIM_Y",
        "MAX_BLOCK_DIM_Z",
    )
    return {
        "AICPU_CORE_NUM": chip.aicpu_cores,
        "AICORE_CORE_NUM": chip.cube_cores,
        "CUBE_CORE_NUM": chip.cube_cores,
        "VECTOR_CORE_NUM": chip.extra_vector_cores or chip.vector_cores,
        "WARP_SIZE": 32 * simt,
        **dict.fromkeys(grid, 65535 * simt),
        **dict.fromkeys(block, 2048 * simt),
        "UBUF_PER_VECTOR_CORE": chip.buffer_bytes[BufferKind.UB] - 40 * 1024 * simt,
        "TOTAL_GLOBAL_MEM_SIZE": chip.hbm_bytes,
        "L2_CACHE_SIZE": chip.l2_bytes,
        **dict.fromkeys(("PHY_CHIP_ID", "SUPER_POD_DEVICE_ID"), device),
        **dict.fromkeys(("SMP_ID", "SUPER_POD_SERVER_ID", "SUPER_POD_ID", "HD_CONNECT_TYPE", "IS_VIRTUAL"), 0),
        "NPU_ARCH": chip.arch.number,
    }


@host_call("aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t* value)", RT)
def get_device_info(host: HostThread, device_id: int, attr: DeviceAttribute) -> int:
    attributes = _attributes(host.system.chip, host.check_device(device_id))
    if attr.name not in attributes:
        raise not_supported(f"ACL_DEV_ATTR_{attr.name}")
    return attributes[attr.name]


@host_call("aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t* value)", BASE)
def get_basic_info(host: HostThread, device_id: int, device_info: int) -> int:
    attributes = (DeviceAttribute.AICORE_CORE_NUM, DeviceAttribute.VECTOR_CORE_NUM, DeviceAttribute.L2_CACHE_SIZE)
    require(0 <= device_info < len(attributes), f"{device_info} is not a valid deviceInfo", AclCode.INVALID_PARAM)
    return get_device_info(host, device_id, attributes[device_info])


@host_call(
    "aclError aclrtGetDeviceCapability(int32_t deviceId, aclrtDevFeatureType devFeatureType, int32_t* value)", RT
)
def get_capability(host: HostThread, device_id: int, dev_feature_type: int) -> int:
    """The calls that these two features announce are not supported."""
    host.check_device(device_id)
    require(dev_feature_type in (1, 21), f"{dev_feature_type} is not a feature")
    return 0


_LIST_FEATURES = """
    static const aclCannAttr features[] = {ACL_CANN_ATTR_INF_NAN, ACL_CANN_ATTR_BF16};
    int32_t has[2] = {};
    if (cannAttrList == nullptr || num == nullptr) return ACL_ERROR_INVALID_PARAM;
    for (int i = 0; i < 2; ++i) aclGetCannAttribute(features[i], &has[i]);
    *cannAttrList = features + !has[0];
    *num = has[0] + has[1];
    return ACL_SUCCESS;
"""


def _features(chip: Chip) -> list[int]:
    has = not chip.arch.always_saturates, "bfloat16" not in chip.arch.calls.missing_types
    return [feature for feature, present in enumerate(has) if present]


@host_call(
    "aclError aclGetCannAttributeList(const aclCannAttr** cannAttrList, size_t* num)", BASE, c_body=_LIST_FEATURES
)
def list_features(host: HostThread) -> tuple[list[int], int]:
    features = _features(host.system.chip)
    return features, len(features)


@host_call("aclError aclGetCannAttribute(aclCannAttr cannAttr, int32_t* value)", BASE)
def get_feature(host: HostThread, cann_attr: int) -> int:
    require(0 <= cann_attr <= 2, f"{cann_attr} is not a valid cannAttr", AclCode.INVALID_PARAM)
    return int(cann_attr in _features(host.system.chip))


@host_call("aclError aclrtCheckArchCompatibility(const char* socVersion, int32_t* canCompatible)", RT)
def check_compatibility(host: HostThread, soc_version: str) -> int:
    require(soc_version in CHIPS, f"{soc_version} is not a known SoC", RtCode.SOC_VERSION)
    return int(CHIPS[soc_version].arch is host.system.chip.arch)


@host_call("aclError aclrtQueryDeviceStatus(int32_t deviceId, aclrtDeviceStatus* deviceStatus)", RT)
def query_status(host: HostThread, device_id: int) -> int:
    """A virtual device has no hardware faults."""
    host.check_device(device_id)
    return 0


@host_call("aclError aclrtGetDeviceUtilizationRate(int32_t deviceId, aclrtUtilizationInfo* utilizationInfo)", RT)
def get_utilization(host: HostThread, device_id: int) -> dict[str, int]:
    """The share of cores that hold a block at this moment."""
    device = host.system.devices[host.check_device(device_id)]
    cube, vector = (100 * sum(core.busy for core in cores) // len(cores) for cores in (device.cubes, device.vectors))
    return {"cubeUtilization": cube, "vectorUtilization": vector, "aicpuUtilization": -1, "memoryUtilization": -1}


@host_call("aclError aclrtDeviceGetUuid(int32_t deviceId, aclrtUuid* uuid)", RT)
def get_uuid(host: HostThread, device_id: int) -> dict[str, bytes]:
    name = f"ascendsim {host.system.chip.name} {host.check_device(device_id)}"
    return {"bytes": hashlib.sha256(name.encode()).digest()[:16]}


@host_call("aclError aclrtGetDevicesTopo(uint32_t deviceId, uint32_t otherDeviceId, uint64_t* value)", RT)
def get_topology(host: HostThread, device_id: int, other_device_id: int) -> int:
    require(host.check_device(device_id) != host.check_device(other_device_id), "the two devices are the same")
    return _HCCS


@host_call("aclError aclrtGetLogicDevIdByUserDevId(const int32_t userDevId, int32_t* logicDevId)", RT)
@host_call("aclError aclrtGetPhyDevIdByUserDevId(const int32_t userDevId, int32_t* phyDevId)", RT)
def get_machine_id(host: HostThread, user_dev_id: int) -> int:
    return host.check_device(user_dev_id)


@host_call("aclError aclrtGetUserDevIdByLogicDevId(const int32_t deviceId, int32_t* userDevId)", RT)
@host_call("aclError aclrtGetUserDevIdByPhyDevId(const int32_t deviceId, int32_t* userDevId)", RT)
def get_user_id(host: HostThread, device_id: int) -> int:
    return host.process.number_of(device_id)


@host_call("aclError aclrtGetLogicDevIdByPhyDevId(const int32_t deviceId, int32_t* logicDevId)", RT)
@host_call("aclError aclrtGetPhyDevIdByLogicDevId(const int32_t deviceId, int32_t* phyDevId)", RT)
def translate_id(host: HostThread, device_id: int) -> int:
    """Logical and physical ids are the same here."""
    require(0 <= device_id < len(host.system.devices), f"there is no device {device_id}", RtCode.INVALID_DEVICEID)
    return device_id


def _sync_areas(process: HostProcess) -> dict[int, int]:
    return {}


@host_call("aclError aclrtGetHardwareSyncAddr(void** addr)", RT)
def get_sync_address(host: HostThread) -> int:
    """Kernels pass it to SetSyncBaseAddr; the flags between cores are not kept in it here."""
    areas, allocations = host.process.state(_sync_areas), host.process.state(Allocations)
    if areas.get(host.device) not in allocations.live:
        areas[host.device] = allocations.on_device(host, _SYNC_AREA_BYTES).address
        allocations.machine_owned.add(areas[host.device])
    return areas[host.device]


@host_call("rtError_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len)", _FFTS)
def get_sync_area(host: HostThread) -> tuple[int, int]:
    return get_sync_address(host), _SYNC_AREA_BYTES


class _Settings:
    def __init__(self, process: HostProcess) -> None:
        self.options: dict[SystemOption, int] = {}
        self.sizes = dict(_DEFAULT_SIZES)


def _cores(host: HostThread, kind: CoreLimit) -> int:
    return host.system.chip.vector_cores if kind is CoreLimit.VECTOR_CORE else host.system.chip.cube_cores


def _check_limit(host: HostThread, kind: CoreLimit, value: int) -> int:
    require(value <= _cores(host, kind), f"the chip has {_cores(host, kind)} such cores, not {value}")
    return value


@host_call("aclError aclrtGetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t* value)", RT)
def get_device_limit(host: HostThread, device_id: int, type: CoreLimit) -> int:
    return host.process.state(CoreLimits).of_devices.get((host.check_device(device_id), type.name), _cores(host, type))


@host_call("aclError aclrtSetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t value)", RT)
def set_device_limit(host: HostThread, device_id: int, type: CoreLimit, value: int) -> None:
    host.process.state(CoreLimits).of_devices[host.check_device(device_id), type.name] = _check_limit(host, type, value)


@host_call("aclError aclrtResetDeviceResLimit(int32_t deviceId)", RT)
def reset_device_limit(host: HostThread, device_id: int) -> None:
    for kind in CoreLimit:
        host.process.state(CoreLimits).of_devices.pop((host.check_device(device_id), kind.name), None)


@host_call("aclError aclrtGetStreamResLimit(aclrtStream stream, aclrtDevResLimitType type, uint32_t* value)", RT)
def get_stream_limit(host: HostThread, stream: Stream, type: CoreLimit) -> int:
    return stream.attributes.get(type.name, get_device_limit(host, host.process.number_of(stream.device), type))


@host_call("aclError aclrtSetStreamResLimit(aclrtStream stream, aclrtDevResLimitType type, uint32_t value)", RT)
def set_stream_limit(host: HostThread, stream: Stream, type: CoreLimit, value: int) -> None:
    stream.attributes[type.name] = _check_limit(host, type, value)


@host_call("aclError aclrtResetStreamResLimit(aclrtStream stream)", RT)
def reset_stream_limit(host: HostThread, stream: Stream) -> None:
    for kind in CoreLimit:
        stream.attributes.pop(kind.name, None)


@host_call("aclError aclrtUseStreamResInCurrentThread(aclrtStream stream)", RT)
def use_stream_limit(host: HostThread, stream: Stream) -> None:
    host.process.state(CoreLimits).stream_by_thread[host.tid] = stream


@host_call("aclError aclrtUnuseStreamResInCurrentThread(aclrtStream stream)", RT)
def unuse_stream_limit(host: HostThread, stream: Stream) -> None:
    streams = host.process.state(CoreLimits).stream_by_thread
    if streams.get(host.tid) is stream:
        del streams[host.tid]


@host_call("aclError aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t* value)", RT)
def get_thread_limit(host: HostThread, type: CoreLimit) -> int:
    """How many cores tiling code should plan for."""
    if (stream := host.process.state(CoreLimits).stream_by_thread.get(host.tid)) is not None:
        return get_stream_limit(host, stream, type)
    return get_device_limit(host, host.process.number_of(host.device), type)


def _check_size_limit(host: HostThread, limit: SizeLimit) -> SizeLimit:
    exists = host.system.chip.arch.simt or not limit.name.startswith("SIMT")
    require(exists, f"{host.system.chip.name} has no SIMT", RtCode.FEATURE_NOT_SUPPORT)
    return limit


@host_call("aclError aclrtDeviceSetLimit(aclrtDeviceLimit limit, size_t value)", RT)
def set_size_limit(host: HostThread, limit: SizeLimit, value: int) -> None:
    host.process.state(_Settings).sizes[_check_size_limit(host, limit)] = value
    if limit is SizeLimit.SIMD_STACK_SIZE:
        host.process.stacks = host.process.stacks.resized(core=value)
    elif limit is SizeLimit.SIMT_STACK_SIZE:
        host.process.stacks = host.process.stacks.resized(thread=value)


@host_call("aclError aclrtDeviceGetLimit(aclrtDeviceLimit limit, size_t* value)", RT)
def get_size_limit(host: HostThread, limit: SizeLimit) -> int:
    return host.process.state(_Settings).sizes[_check_size_limit(host, limit)]


@host_call("aclError aclrtSetSysParamOpt(aclSysParamOpt opt, int64_t value)", RT)
def set_process_option(host: HostThread, opt: SystemOption, value: int) -> None:
    require(value >= 0, f"{value} is not a value of {opt.name}")
    host.process.state(_Settings).options[opt] = value


@host_call("aclError aclrtGetSysParamOpt(aclSysParamOpt opt, int64_t* value)", RT)
def get_process_option(host: HostThread, opt: SystemOption) -> int:
    return host.process.state(_Settings).options.get(opt, 0)


@host_call("aclError aclrtCtxSetSysParamOpt(aclSysParamOpt opt, int64_t value)", RT)
def set_context_option(host: HostThread, opt: SystemOption, value: int) -> None:
    require(value >= 0, f"{value} is not a value of {opt.name}")
    host.context.options[opt] = value


@host_call("aclError aclrtCtxGetSysParamOpt(aclSysParamOpt opt, int64_t* value)", RT)
def get_context_option(host: HostThread, opt: SystemOption) -> int:
    if opt not in host.context.options:
        raise CallError(RtCode.SYSPARAMOPT_NOT_SET, f"{opt.name} was never set on this context")
    return host.context.options[opt]
