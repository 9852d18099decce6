"""Loading kernel binaries, and what a host may ask about their functions."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.runtime.c_types import Record
from ascendsim.runtime.errors import AclCode, RtCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call, not_supported
from ascendsim.runtime.host_files import host_path, read_file
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.kernel_symbols import function_at
from ascendsim.runtime.kernels import Binary, CoreBinary, CoreFunction, KernelFunction
from ascendsim.runtime.resources import Resource


@RT.enum("aclrtBinaryLoadOptionType", "ACL_RT_BINARY_LOAD_OPT_")
class LoadOption(IntEnum):
    LAZY_LOAD = 1
    MAGIC = 2
    LAZY_MAGIC = 2
    CPU_KERNEL_MODE = 3


@RT.enum("aclrtFuncAttribute", "ACL_FUNC_ATTR_")
class FunctionAttribute(IntEnum):
    KERNEL_TYPE = 1
    KERNEL_RATIO = 2
    KERNEL_SCHED_MODE = 3


@RT.enum("aclrtKernelType", "ACL_KERNEL_TYPE_")
class KernelType(IntEnum):
    AICORE = 0
    CUBE = 1
    VECTOR = 2
    MIX = 3
    AICPU = 100


RT.constants("ACL_RT_BINARY_MAGIC_ELF_", AICORE=0x43554245, VECTOR_CORE=0x41415246, CUBE_CORE=0x41494343)
RT.union("aclrtBinaryLoadOptionValue", "uint32_t isLazyLoad; uint32_t magic; int32_t cpuKernelMode; uint32_t rsv[4]")
_Option = RT.struct("aclrtBinaryLoadOption", "aclrtBinaryLoadOptionType type; aclrtBinaryLoadOptionValue value")
RT.struct("aclrtBinaryLoadOptions", "aclrtBinaryLoadOption* options; size_t numOpt")


def _cpu_kernel_mode(host: HostThread, options: Record | None) -> int | None:
    mode = None
    for option in host.read_records(_Option, options.options, options.numOpt) if options is not None else ():
        require(option.type in tuple(LoadOption), f"{option.type} is not a load option")
        if option.type == LoadOption.CPU_KERNEL_MODE:
            mode = int(option.value.cpuKernelMode)
    return mode


@host_call(
    "aclError aclrtBinaryLoadFromFile(const char* binPath, aclrtBinaryLoadOptions* options, aclrtBinHandle* binHandle)",
    RT,
)
def load_from_file(host: HostThread, bin_path: str, options: Record | None) -> Binary:
    path, mode = host_path(host, bin_path), _cpu_kernel_mode(host, options)
    if mode is not None or path.suffix == ".json":
        from ascendsim.host.aicpu.binaries import load_descriptor

        return load_descriptor(host, path, mode)
    return CoreBinary(host, read_file(path, RtCode.FILE_OPEN), path)


@host_call(
    """aclError aclrtBinaryLoadFromData(const void* data, size_t length, const aclrtBinaryLoadOptions* options,
    aclrtBinHandle* binHandle)""",
    RT,
    counts={"data": "length"},
)
def load_from_data(host: HostThread, data: bytes, options: Record | None) -> Binary:
    require(data, "length is 0", AclCode.INVALID_PARAM)
    if (mode := _cpu_kernel_mode(host, options)) is not None:
        from ascendsim.host.aicpu.binaries import load_data

        return load_data(host, data, mode)
    return CoreBinary(host, data)


class BinaryData(Resource):
    noun = "aclrtBinary"

    def __init__(self, host: HostThread, address: int, size: int) -> None:
        super().__init__(host)
        self.address, self.size = address, size


@host_call("aclrtBinary aclrtCreateBinary(const void* data, size_t dataLen)", RT)
def create_binary(host: HostThread, data: int, data_len: int) -> BinaryData:
    require(data and data_len, "there is no data", AclCode.INVALID_PARAM)
    return BinaryData(host, data, data_len)


@host_call("aclError aclrtDestroyBinary(aclrtBinary binary)", RT)
def destroy_binary(host: HostThread, binary: BinaryData) -> None:
    binary.retire(host.site)


@host_call("aclError aclrtBinaryLoad(const aclrtBinary binary, aclrtBinHandle* binHandle)", RT)
def load(host: HostThread, binary: BinaryData) -> Binary:
    return CoreBinary(host, host.memory.read(binary.address, binary.size))


@host_call("aclError aclrtBinaryUnLoad(aclrtBinHandle binHandle)", RT, python="acl.rt.binary_unload")
def unload(host: HostThread, bin_handle: Binary) -> None:
    bin_handle.unload(host)


@host_call(
    """aclError aclrtBinaryGetFunction(const aclrtBinHandle binHandle, const char* kernelName,
    aclrtFuncHandle* funcHandle)""",
    RT,
)
def get_function(host: HostThread, bin_handle: Binary, kernel_name: str) -> KernelFunction:
    return bin_handle.function(host, kernel_name)


@host_call("aclError aclrtGetFuncBySymbol(const void* symbol, aclrtFuncHandle* funcHandle)", RT)
def get_function_by_symbol(host: HostThread, symbol: int) -> KernelFunction:
    return function_at(host, symbol)


@host_call("aclError aclrtFunctionGetBinary(const aclrtFuncHandle funcHandle, aclrtBinHandle* binHandle)", RT)
def get_binary(host: HostThread, func_handle: KernelFunction) -> Binary:
    return func_handle.binary


@host_call(
    "aclError aclrtGetFunctionName(aclrtFuncHandle funcHandle, uint32_t maxLen, char* name)",
    RT,
    counts={"name": "maxLen"},
)
def get_name(host: HostThread, func_handle: KernelFunction) -> str:
    return func_handle.name


@host_call(
    "aclError aclrtGetFunctionAttribute(aclrtFuncHandle funcHandle, aclrtFuncAttribute attrType, int64_t* attrValue)",
    RT,
)
def get_attribute(host: HostThread, func_handle: KernelFunction, attr_type: FunctionAttribute) -> int:
    if not isinstance(func_handle, CoreFunction):
        require(attr_type is FunctionAttribute.KERNEL_TYPE, f"an AI CPU kernel has no {attr_type.name}")
        return KernelType.AICPU
    kernel = func_handle.kernel
    if attr_type is FunctionAttribute.KERNEL_TYPE:
        return KernelType.MIX if kernel.mixed else KernelType.CUBE if kernel.cubes else KernelType.VECTOR
    return kernel.cubes << 16 | kernel.vectors if attr_type is FunctionAttribute.KERNEL_RATIO else int(kernel.batch)


def _parameters(host: HostThread, func: int) -> tuple[tuple[int, int], ...]:
    parameters = function_at(host, func).parameters
    if parameters is None:
        raise not_supported("asking for the parameters of an AI CPU kernel")
    return parameters


@host_call("aclError aclrtFunctionGetParamCount(const void* func, size_t* paramCount)", RT)
def get_parameter_count(host: HostThread, func: int) -> int:
    return len(_parameters(host, func))


@host_call(
    "aclError aclrtFunctionGetParamInfo(const void* func, size_t paramIndex, size_t* paramOffset, size_t* paramSize)",
    RT,
    optional=("paramOffset", "paramSize"),
)
def get_parameter(host: HostThread, func: int, param_index: int) -> tuple[int, int]:
    parameters = _parameters(host, func)
    require(param_index < len(parameters), f"the kernel has {len(parameters)} parameters")
    return parameters[param_index]
