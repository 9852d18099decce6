"""Lists of kernel arguments that a host assembles one by one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from ascendsim.machine.memory import BLOCK, Allocation
from ascendsim.runtime.allocations import Orphans
from ascendsim.runtime.errors import AclCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.kernels import Arguments, KernelFunction
from ascendsim.runtime.resources import Resource
from ascendsim.support.mapping import round_up

_HANDLE_BYTES = 4096
_MOST_BYTES = 65536
_POINTER = bytes(8)


def pack(values: Sequence[bytes], function: KernelFunction) -> tuple[bytearray, list[int]]:
    """The values where the kernel expects them, and the offset of each."""
    known = function.parameters or ()
    matches = len(known) >= len(values) and all(
        size == len(value) for (_, size), value in zip(known, values, strict=False)
    )
    data, offsets = bytearray(), []
    for index, value in enumerate(values):
        offsets.append(known[index][0] if matches else round_up(len(data), 4 if len(value) % 8 else 8))
        data += bytes(offsets[-1] - len(data)) + value
    return data, offsets


class Parameter(Resource):
    noun = "kernel parameter"

    def __init__(self, host: HostThread, value: bytes, *, is_placeholder: bool) -> None:
        super().__init__(host)
        self.value, self.is_placeholder = value, is_placeholder
        self.buffer: tuple[int, int] | None = None  # a placeholder's offset and size in the list's host memory


class ArgumentList(Resource):
    noun = "argument list"

    def __init__(self, host: HostThread) -> None:
        super().__init__(host)
        self.parameters: list[Parameter] = []
        self.finished = False
        self._buffers: Allocation | None = None
        self._buffer_bytes = 0

    @classmethod
    def from_handle(cls, host: HostThread, handle: int) -> Self:
        in_user_memory = host.process.state(_lists).get(handle)
        return super().from_handle(host, in_user_memory.handle if in_user_memory else handle)

    def clear(self) -> None:
        while self.parameters:
            self.parameters.pop().retire()
        self.finished, self._buffer_bytes = False, 0

    def append(self, host: HostThread, value: bytes, *, is_placeholder: bool = False) -> Parameter:
        require(not self.finished, "the list is already finalised")
        self.parameters.append(Parameter(host, value, is_placeholder=is_placeholder))
        return self.parameters[-1]

    def reserve(self, host: HostThread, parameter: Parameter, size: int) -> int:
        require(0 < size <= _MOST_BYTES - self._buffer_bytes, f"there is no room for {size} bytes of placeholder data")
        if self._buffers is None:
            self._buffers = buffers = host.system.memory.allocate(_MOST_BYTES, None, host.site)
            host.memory.map_pinned(buffers.address, _MOST_BYTES)
            host.process.on_detach.append(lambda: host.runtime.state(Orphans).adopt([buffers]))
        parameter.buffer = (self._buffer_bytes, size)
        self._buffer_bytes += round_up(size, BLOCK)
        return self._buffers.address + parameter.buffer[0]

    def packed(self, function: KernelFunction) -> Arguments:
        require(self.finished, "call aclrtKernelArgsFinalize before the launch")
        data, offsets = pack([parameter.value for parameter in self.parameters], function)
        placeholders = []
        for parameter, offset in zip(self.parameters, offsets, strict=True):
            if parameter.buffer is not None and self._buffers is not None:
                start, size = parameter.buffer
                data += bytes(-len(data) % BLOCK)
                placeholders.append((offset, len(data)))
                data += self._buffers.array[start : start + round_up(size, BLOCK)].tobytes()
        return Arguments(bytes(data), tuple(placeholders))


def _lists(process: HostProcess) -> dict[object, ArgumentList]:
    """No call destroys a list, so each is reused: by its address if the user owns it, else by thread and function."""
    return {}


def _fresh_list(host: HostThread, key: object) -> ArgumentList:
    lists = host.process.state(_lists)
    if key not in lists:
        lists[key] = ArgumentList(host)
    lists[key].clear()
    return lists[key]


@host_call("aclError aclrtKernelArgsInit(aclrtFuncHandle funcHandle, aclrtArgsHandle* argsHandle)", RT)
def init(host: HostThread, func_handle: KernelFunction) -> ArgumentList:
    return _fresh_list(host, (host.tid, func_handle.handle))


@host_call(
    """aclError aclrtKernelArgsInitByUserMem(aclrtFuncHandle funcHandle, aclrtArgsHandle argsHandle, void* userHostMem,
    size_t actualArgsSize)""",
    RT,
)
def init_in_user_memory(
    host: HostThread, func_handle: KernelFunction, args_handle: int, user_host_mem: int, actual_args_size: int
) -> None:
    require(args_handle and user_host_mem and actual_args_size, "the memory is null or empty", AclCode.INVALID_PARAM)
    _fresh_list(host, args_handle)


@host_call("aclError aclrtKernelArgsGetHandleMemSize(aclrtFuncHandle funcHandle, size_t* memSize)", RT)
def get_handle_size(host: HostThread, func_handle: KernelFunction) -> int:
    return _HANDLE_BYTES


@host_call(
    "aclError aclrtKernelArgsGetMemSize(aclrtFuncHandle funcHandle, size_t userArgsSize, size_t* actualArgsSize)", RT
)
def get_memory_size(host: HostThread, func_handle: KernelFunction, user_args_size: int) -> int:
    return round_up(max(user_args_size, 1), 8)


@host_call(
    """aclError aclrtKernelArgsAppend(aclrtArgsHandle argsHandle, void* param, size_t paramSize,
    aclrtParamHandle* paramHandle)""",
    RT,
    counts={"param": "paramSize"},
)
def append(host: HostThread, args_handle: ArgumentList, param: bytes) -> Parameter:
    require(param, "paramSize is 0", AclCode.INVALID_PARAM)
    return args_handle.append(host, param)


@host_call("aclError aclrtKernelArgsAppendPlaceHolder(aclrtArgsHandle argsHandle, aclrtParamHandle* paramHandle)", RT)
def append_placeholder(host: HostThread, args_handle: ArgumentList) -> Parameter:
    return args_handle.append(host, _POINTER, is_placeholder=True)


@host_call(
    """aclError aclrtKernelArgsGetPlaceHolderBuffer(aclrtArgsHandle argsHandle, aclrtParamHandle paramHandle,
    size_t dataSize, void** bufferAddr)""",
    RT,
)
def get_placeholder_buffer(host: HostThread, args_handle: ArgumentList, param_handle: Parameter, data_size: int) -> int:
    require(param_handle in args_handle.parameters and param_handle.is_placeholder, "it is no placeholder of this list")
    return args_handle.reserve(host, param_handle, data_size)


@host_call(
    """aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle argsHandle, aclrtParamHandle paramHandle, void* param,
    size_t paramSize)""",
    RT,
    counts={"param": "paramSize"},
)
def update(host: HostThread, args_handle: ArgumentList, param_handle: Parameter, param: bytes) -> None:
    require(param_handle in args_handle.parameters and not param_handle.is_placeholder, "it is no value of this list")
    require(
        len(param) == len(param_handle.value), f"the parameter has {len(param_handle.value)} bytes, not {len(param)}"
    )
    param_handle.value = param


@host_call("aclError aclrtKernelArgsFinalize(aclrtArgsHandle argsHandle)", RT)
def finalize(host: HostThread, args_handle: ArgumentList) -> None:
    args_handle.finished = True
