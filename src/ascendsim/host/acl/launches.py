"""Launching kernels: by `<<<>>>`, from Python, and through function handles."""

from __future__ import annotations

import struct
from enum import IntEnum
from math import prod

from ascendsim.host.acl.kernel_arguments import ArgumentList, pack
from ascendsim.machine.findings import Kind
from ascendsim.machine.launch import Launch
from ascendsim.machine.problems.hosts import LostLaunch
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import LAUNCH_CALLS, RT
from ascendsim.runtime.host_calls import host_call, not_supported, python_call
from ascendsim.runtime.hosts import DEFAULT_KERNEL_TIMEOUT, HostProcess, HostThread
from ascendsim.runtime.kernel_symbols import function_at
from ascendsim.runtime.kernels import Arguments, CoreBinary, KernelFunction, LaunchOptions, submit_kernel
from ascendsim.runtime.streams import Stream

_BINARY_HEADER_BYTES = 36  # they end with a checksum of the rest
_SIMT_SHAPE = struct.Struct("<6I")
_TIMEOUT_STEPS = 254
_TIMEOUT_STEP = 2**32 // 1000  # microseconds


@RT.enum("aclrtLaunchKernelAttrId", "ACL_RT_LAUNCH_KERNEL_ATTR_")
class LaunchAttribute(IntEnum):
    SCHEM_MODE = 1
    DYN_UBUF_SIZE = 2
    LOCAL_MEMORY_SIZE = 2
    ENGINE_TYPE = 3
    BLOCKDIM_OFFSET = 4
    BLOCK_TASK_PREFETCH = 5
    DATA_DUMP = 6
    TIMEOUT = 7
    TIMEOUT_US = 8
    ENABLE_PROFILING = 9


RT.enumerators("aclrtEngineType", "ACL_RT_ENGINE_TYPE_", "AIC AIV")
RT.struct("aclrtTimeoutUs", "uint32_t timeoutLow; uint32_t timeoutHigh")
RT.union(
    "aclrtLaunchKernelAttrValue",
    """uint8_t schemMode; uint32_t localMemorySize; uint32_t dynUBufSize; aclrtEngineType engineType;
    uint32_t blockDimOffset; uint8_t isBlockTaskPrefetch; uint8_t isDataDump; uint16_t timeout;
    aclrtTimeoutUs timeoutUs; uint8_t enableProfiling; uint32_t rsv[4]""",
)
_Attribute = RT.struct("aclrtLaunchKernelAttr", "aclrtLaunchKernelAttrId id; aclrtLaunchKernelAttrValue value")
RT.struct("aclrtLaunchKernelCfg", "aclrtLaunchKernelAttr* attrs; size_t numAttrs")
RT.struct("aclrtPlaceHolderInfo", "uint32_t addrOffset; uint32_t dataOffset")
RT.verbatim("#ifndef __BISHENG_CCEC__")
RT.struct(
    "dim3",
    "uint32_t x; uint32_t y; uint32_t z",
    cxx="constexpr dim3(uint32_t wide = 1, uint32_t high = 1, uint32_t deep = 1) : x(wide), y(high), z(deep) {}",
)
RT.verbatim("#endif")


@python_call("launch")
def launch_python_kernel(host: HostThread, launch: Launch, stream: int) -> None:
    submit_kernel(host, Stream.from_handle(host, stream), launch)


def _embedded_binaries(process: HostProcess) -> dict[tuple[int, bytes], CoreBinary]:
    return {}


@host_call("aclError ascendsimRegisterBinary(const void* data, size_t size, uint64_t* handle)", LAUNCH_CALLS)
def register_binary(host: HostThread, data: int, size: int) -> CoreBinary:
    known = host.process.state(_embedded_binaries)
    key = (size, host.memory.read(data, min(size, _BINARY_HEADER_BYTES)))
    if key not in known:
        try:
            known[key] = CoreBinary(host, host.memory.read(data, size))
        except CallError as error:
            host.say(error.message)
            raise
    return known[key]


@host_call(
    """aclError ascendsimLaunch(uint64_t binary, const char* kernel, uint32_t blocks, uint32_t dynamicUbBytes,
    aclrtStream stream, const void* args, size_t size)""",
    LAUNCH_CALLS,
    counts={"args": "size"},
)
def launch_embedded(
    host: HostThread, binary: CoreBinary, kernel: str, blocks: int, dynamic_ub_bytes: int, stream: int, args: bytes
) -> None:
    try:
        function, options = binary.function(host, kernel), LaunchOptions(dynamic_ub_bytes=dynamic_ub_bytes)
    except CallError as error:
        report_lost_launch(host, kernel, error)
        raise
    if function.info.is_simt and len(args) == function.info.argument_bytes + _SIMT_SHAPE.size:
        args, shape = args[: -_SIMT_SHAPE.size], _SIMT_SHAPE.unpack(args[-_SIMT_SHAPE.size :])
        options.grid, options.threads = shape[:3], shape[3:]
    queue, hits = None, sum(finding.count for finding in host.system.findings)
    try:
        queue = Stream.from_handle(host, stream)
        function.launch(host, queue, blocks, Arguments(args), options)
    except CallError as error:
        is_told = sum(finding.count for finding in host.system.findings) != hits
        if not is_told and (queue is None or queue.context.stopped_by is None):
            report_lost_launch(host, function.name, error)
        raise


def report_lost_launch(host: HostThread, name: str, error: CallError) -> None:
    """Programs cannot see the status of `<<<>>>`."""
    kind = Kind.INVALID_ARGUMENT if error.code == RtCode.PARAM_INVALID else Kind.API_MISUSE
    host.system.findings.report(LostLaunch(kind, name, error.message, host.site))


def _options(host: HostThread, cfg: Record | None) -> LaunchOptions:
    options = LaunchOptions()
    for attribute in host.read_records(_Attribute, cfg.attrs, cfg.numAttrs) if cfg is not None else ():
        require(attribute.id in tuple(LaunchAttribute), f"{attribute.id} is not a launch attribute")
        value = attribute.value
        if attribute.id == LaunchAttribute.SCHEM_MODE:
            options.batch_mode = bool(value.schemMode)
        elif attribute.id == LaunchAttribute.DYN_UBUF_SIZE:
            options.dynamic_ub_bytes = value.dynUBufSize
        elif attribute.id == LaunchAttribute.TIMEOUT:
            options.timeout = value.timeout
        elif attribute.id == LaunchAttribute.TIMEOUT_US:
            options.timeout = (value.timeoutUs.timeoutHigh << 32 | value.timeoutUs.timeoutLow) / 1e6
        elif attribute.id == LaunchAttribute.BLOCKDIM_OFFSET and value.blockDimOffset:
            raise not_supported("ACL_RT_LAUNCH_KERNEL_ATTR_BLOCKDIM_OFFSET")
    return options


_BY_HANDLE = "aclrtFuncHandle funcHandle, uint32_t numBlocks"


@host_call(f"aclError aclrtLaunchKernel({_BY_HANDLE}, const void* argsData, size_t argsSize, aclrtStream stream)", RT)
@host_call(
    f"""aclError aclrtLaunchKernelV2({_BY_HANDLE}, const void* argsData, size_t argsSize, aclrtLaunchKernelCfg* cfg,
    aclrtStream stream)""",
    RT,
)
def launch_with_device_arguments(
    host: HostThread,
    func_handle: KernelFunction,
    num_blocks: int,
    args_data: int,
    args_size: int,
    stream: Stream,
    cfg: Record | None = None,
) -> None:
    require(args_data and args_size, "there are no arguments", AclCode.INVALID_PARAM)
    host.system.memory.region(args_data, args_size)
    func_handle.launch(host, stream, num_blocks, Arguments(address=args_data, size=args_size), _options(host, cfg))


@host_call(
    f"""aclError aclrtLaunchKernelWithConfig({_BY_HANDLE}, aclrtStream stream, aclrtLaunchKernelCfg* cfg,
    aclrtArgsHandle argsHandle, void* reserve)""",
    RT,
)
def launch_with_config(
    host: HostThread,
    func_handle: KernelFunction,
    num_blocks: int,
    stream: Stream,
    cfg: Record | None,
    args_handle: ArgumentList,
    reserve: int,
) -> None:
    require(not reserve, "reserve must be null", AclCode.INVALID_PARAM)
    func_handle.launch(host, stream, num_blocks, args_handle.packed(func_handle), _options(host, cfg))


_HOST_ARGS = "void* hostArgs, size_t argsSize, aclrtPlaceHolderInfo* placeHolderArray, size_t placeHolderNum"
_HOST_ARGS_COUNTS = {"hostArgs": "argsSize", "placeHolderArray": "placeHolderNum"}


def _host_arguments(data: bytes, placeholders: list[Record]) -> Arguments:
    offsets = tuple((item.addrOffset, item.dataOffset) for item in placeholders)
    inside = all(pointer + 8 <= len(data) and target <= len(data) for pointer, target in offsets)
    require(inside, f"a placeholder lies outside the {len(data)} bytes of arguments")
    return Arguments(data, offsets)


@host_call(
    f"""aclError aclrtLaunchKernelWithHostArgs({_BY_HANDLE}, aclrtStream stream, aclrtLaunchKernelCfg* cfg,
    {_HOST_ARGS})""",
    RT,
    counts=_HOST_ARGS_COUNTS,
)
def launch_with_host_arguments(
    host: HostThread,
    func_handle: KernelFunction,
    num_blocks: int,
    stream: Stream,
    cfg: Record | None,
    host_args: bytes,
    place_holder_array: list[Record],
) -> None:
    func_handle.launch(host, stream, num_blocks, _host_arguments(host_args, place_holder_array), _options(host, cfg))


def _gather_arguments(host: HostThread, function: KernelFunction, array: int) -> Arguments:
    if function.parameters is None:
        raise not_supported(f"an array of arguments for {function.name}, whose parameters are unknown,")
    sizes = [size for _, size in function.parameters]
    require(array or not sizes, "args is null", AclCode.INVALID_PARAM)
    pointers = struct.unpack(f"<{len(sizes)}Q", host.memory.read(array, 8 * len(sizes))) if sizes else ()
    values = [host.memory.read(pointer, size) for pointer, size in zip(pointers, sizes, strict=True)]
    return Arguments(bytes(pack(values, function)[0]))


@host_call(
    """aclError aclrtLaunchKernelWithArgsArray(void* func, uint32_t numBlocks, aclrtStream stream,
    aclrtLaunchKernelCfg* cfg, void** args)""",
    RT,
)
def launch_with_array(
    host: HostThread, func: int, num_blocks: int, stream: Stream, cfg: Record | None, args: int
) -> None:
    function = function_at(host, func)
    function.launch(host, stream, num_blocks, _gather_arguments(host, function, args), _options(host, cfg))


_SIMT = "void* func, dim3 gridDim, dim3 blockDim, size_t dynUbufSize, aclrtStream stream, aclrtLaunchKernelCfg* cfg"


@host_call(f"aclError aclrtLaunchSIMTKernelWithArgsArray({_SIMT}, void** args)", RT)
@host_call(f"aclError aclrtLaunchSIMTKernelWithHostArgs({_SIMT}, {_HOST_ARGS})", RT, counts=_HOST_ARGS_COUNTS)
def launch_simt(
    host: HostThread,
    func: int,
    grid_dim: Record,
    block_dim: Record,
    dyn_ubuf_size: int,
    stream: Stream,
    cfg: Record | None,
    args: int = 0,
    host_args: bytes | None = None,
    place_holder_array: list[Record] | None = None,
) -> None:
    function, options = function_at(host, func), _options(host, cfg)
    options.grid, options.threads = (grid_dim.x, grid_dim.y, grid_dim.z), (block_dim.x, block_dim.y, block_dim.z)
    options.dynamic_ub_bytes = dyn_ubuf_size
    if host_args is None:
        arguments = _gather_arguments(host, function, args)
    else:
        arguments = _host_arguments(host_args, place_holder_array or [])
    function.launch(host, stream, prod(options.grid), arguments, options)


@host_call("aclError aclrtGetOpTimeOutInterval(uint64_t* interval)", RT)
def get_timeout_step(host: HostThread) -> int:
    return _TIMEOUT_STEP


@host_call("aclError aclrtSetOpExecuteTimeOutV2(uint64_t timeout, uint64_t* actualTimeout)", RT)
def set_kernel_timeout(host: HostThread, timeout: int) -> int:
    steps = min(-(-timeout // _TIMEOUT_STEP), _TIMEOUT_STEPS) or _TIMEOUT_STEPS
    host.process.kernel_timeout = steps * _TIMEOUT_STEP / 1e6
    return steps * _TIMEOUT_STEP


@host_call("aclError aclrtSetOpExecuteTimeOut(uint32_t timeout)", RT)
def set_kernel_timeout_in_seconds(host: HostThread, timeout: int) -> None:
    set_kernel_timeout(host, timeout * 1_000_000)


@host_call("aclError aclrtGetOpExecuteTimeout(uint32_t* timeoutMs)", RT)
def get_kernel_timeout(host: HostThread) -> int:
    return round(1000 * (host.process.kernel_timeout or DEFAULT_KERNEL_TIMEOUT))
