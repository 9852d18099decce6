"""Hearing of failed tasks, and recovering from them."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.host.acl.devices import register_by_name
from ascendsim.host.acl.streams import abort_streams
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.callbacks import Delivery, ServiceInbox
from ascendsim.runtime.contexts import contexts_on
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.kernels import Arguments, Binary, KernelFunction, RunKernel
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.task_runs import TaskRun

_NO_ID = 0xFFFF_FFFF
_SOFTWARE_ERROR = 1

RT.opaque("aclrtExceptionInfo")
RT.callback("void aclrtExceptionInfoCallback(aclrtExceptionInfo* exceptionInfo)")
RT.callback("void aclrtOpExceptionCallback(aclrtExceptionInfo* exceptionInfo, void* userData)")
RT.enumerators("aclrtDeviceTaskAbortStage", "ACL_RT_DEVICE_TASK_ABORT_", "PRE POST")
RT.callback(
    """int32_t aclrtDeviceTaskAbortCallback(int32_t deviceId, aclrtDeviceTaskAbortStage stage,
    uint32_t timeout, void* args)"""
)


@RT.enum("aclrtErrorType", "ACL_RT_")
class ErrorType(IntEnum):
    NO_ERROR = 0
    ERROR_MEMORY = 1
    ERROR_L2 = 2
    ERROR_AICORE = 3
    ERROR_LINK = 4
    ERROR_L3_PORT = 5
    ERROR_OTHERS = 0xFFFF


RT.constants(MAX_MEM_UCE_INFO_ARRAY_SIZE=128, UCE_INFO_RESERVED_SIZE=14, ACL_RT_MEM_UCE_INFO_MAX_NUM=20)
RT.enumerators("aclrtAicoreErrorType", "ACL_RT_AICORE_ERROR_", "UNKNOWN SW HW_LOCAL")
RT.struct("aclrtMemUceInfo", "void* addr; size_t len; size_t reserved[UCE_INFO_RESERVED_SIZE]")
RT.struct("aclrtMemUceInfoArray", "size_t arraySize; aclrtMemUceInfo memUceInfoArray[ACL_RT_MEM_UCE_INFO_MAX_NUM]")
RT.union("aclrtErrorInfoDetail", "aclrtMemUceInfoArray uceInfo; aclrtAicoreErrorType aicoreErrType")
RT.struct(
    "aclrtErrorInfo",
    "uint8_t tryRepair; uint8_t hasDetail; uint8_t reserved[2]; aclrtErrorType errorType; aclrtErrorInfoDetail detail",
)


class FailedTask(Resource):
    """Lives as long as the callbacks that hear of it run."""

    noun = "exception info"

    def __init__(self, run: TaskRun, error: CallError) -> None:
        super().__init__(HostThread(run.process, 0, run.process.service, 0))
        self.run, self.code = run, error.code
        function = run.process.resources.get(getattr(run.command, "function", 0))
        self.function = function if isinstance(function, KernelFunction) else None


class _Listeners:
    def __init__(self, process: HostProcess) -> None:
        self._process = process
        self.sole = 0
        self.registered: dict[int, None] = {}
        self.on_abort: dict[str, tuple[int, int]] = {}
        process.on_task_failure.append(self._tell)

    def _tell(self, run: TaskRun, error: CallError) -> None:
        info = FailedTask(run, error)
        calls: list[tuple[int, ...]] = [
            (function, info.handle) for function in (self.sole, *self.registered) if function
        ]
        if info.function is not None and (own := info.function.binary.exception_callback) is not None:
            calls.append((own[0], info.handle, own[1]))
        for function, *words in calls:
            delivery = Delivery(None, function, *words)
            self._process.state(ServiceInbox).put(delivery)
            _await_return(run, delivery)
        info.retire()


def _await_return(run: TaskRun, delivery: Delivery) -> None:
    """So that a host which waits for the stream finds that its callbacks have run."""
    with run.runtime.outside_work():
        run.system.scheduler.wait_until(delivery.changed, lambda: delivery.returned or not run.process.attached, None)


@host_call("aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback callback)", RT)
def set_sole_callback(host: HostThread, callback: int) -> None:
    host.process.state(_Listeners).sole = callback


@host_call("aclError aclrtExceptionInfoCallbackRegister(aclrtExceptionInfoCallback callback)", RT)
def register_callback(host: HostThread, callback: int) -> None:
    require(callback, "callback is null", AclCode.INVALID_PARAM)
    host.process.state(_Listeners).registered[callback] = None


@host_call("aclError aclrtExceptionInfoCallbackUnregister(aclrtExceptionInfoCallback callback)", RT)
def unregister_callback(host: HostThread, callback: int) -> None:
    require(callback, "callback is null", AclCode.INVALID_PARAM)
    host.process.state(_Listeners).registered.pop(callback, None)


@host_call(
    """aclError aclrtBinarySetExceptionCallback(aclrtBinHandle binHandle, aclrtOpExceptionCallback callback,
    void* userData)""",
    RT,
)
def set_binary_callback(host: HostThread, bin_handle: Binary, callback: int, user_data: int) -> None:
    require(callback, "callback is null", AclCode.INVALID_PARAM)
    host.process.state(_Listeners)
    bin_handle.exception_callback = (callback, user_data)


@host_call("uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo* info)", RT, on_error=_NO_ID)
def get_task_id(host: HostThread, info: FailedTask) -> int:
    return info.run.submission.task_id


@host_call("uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo* info)", RT, on_error=_NO_ID)
def get_stream_id(host: HostThread, info: FailedTask) -> int:
    return info.run.header.stream_id


@host_call("uint32_t aclrtGetThreadIdFromExceptionInfo(const aclrtExceptionInfo* info)", RT, on_error=_NO_ID)
def get_thread_id(host: HostThread, info: FailedTask) -> int:
    return info.run.submission.thread_id


@host_call("uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo* info)", RT, on_error=_NO_ID)
def get_device_id(host: HostThread, info: FailedTask) -> int:
    return host.process.number_of(info.run.stream.device)


@host_call("uint32_t aclrtGetErrorCodeFromExceptionInfo(const aclrtExceptionInfo* info)", RT, on_error=_NO_ID)
def get_error_code(host: HostThread, info: FailedTask) -> int:
    return int(info.code)


@host_call("aclError aclrtGetFuncHandleFromExceptionInfo(const aclrtExceptionInfo* info, aclrtFuncHandle* func)", RT)
def get_function(host: HostThread, info: FailedTask) -> KernelFunction | None:
    require(info.function, f"{info.run.task.name} has no function handle")
    return info.function


@host_call(
    "aclError aclrtGetArgsFromExceptionInfo(const aclrtExceptionInfo* info, void** devArgsPtr, uint32_t* devArgsLen)",
    RT,
)
def get_arguments(host: HostThread, info: FailedTask) -> tuple[int, int]:
    command = info.run.command
    if not isinstance(command, RunKernel) or not isinstance(command.launch.arguments, bytes):
        raise CallError(RtCode.PARAM_INVALID, f"{info.run.task.name} has no packed arguments")
    arguments = command.arguments or Arguments(command.launch.arguments)
    if arguments.address:
        return arguments.address, arguments.size
    host.system.host.wait(info.run.task.queue.finished or host.system.host.signal())
    return arguments.stage(info.run, host.system.host)[0], len(arguments.data)


@host_call("aclError aclrtGetErrorVerbose(int32_t deviceId, aclrtErrorInfo* errorInfo)", RT)
def get_error_details(host: HostThread, device_id: int) -> dict[str, object]:
    failed = [context.last_failed for context in contexts_on(host.process, host.check_device(device_id))]
    if any(isinstance(command, RunKernel) for command in failed):
        return {"errorType": int(ErrorType.ERROR_AICORE), "hasDetail": 1, "detail": {"aicoreErrType": _SOFTWARE_ERROR}}
    return {"errorType": int(ErrorType.ERROR_OTHERS if any(failed) else ErrorType.NO_ERROR), "hasDetail": 0}


@host_call("aclError aclrtRepairError(int32_t deviceId, const aclrtErrorInfo* errorInfo)", RT)
def repair(host: HostThread, device_id: int, error_info: Record) -> None:
    require(error_info.errorType in tuple(ErrorType), f"{error_info.errorType} is not an error type")
    for context in contexts_on(host.process, host.check_device(device_id)):
        context.last_failed = context.stopped_by = None
        for stream in context.streams:
            stream.error = None


@host_call(
    "aclError aclrtSetDeviceTaskAbortCallback(const char* regName, aclrtDeviceTaskAbortCallback callback, void* args)",
    RT,
)
def set_abort_callback(host: HostThread, reg_name: str, callback: int, args: int) -> None:
    register_by_name(host.process.state(_Listeners).on_abort, reg_name, callback, args)


@host_call("aclError aclrtDeviceTaskAbort(int32_t deviceId, uint32_t timeout)", RT)
def abort_device(host: HostThread, device_id: int, timeout: int) -> None:
    contexts = contexts_on(host.process, host.check_device(device_id))
    callbacks = list(host.process.state(_Listeners).on_abort.values())
    for function, argument in callbacks:
        host.call_back(function, device_id, 0, timeout, argument)
    streams = [stream for context in contexts for stream in context.streams if stream.recorder is None]
    abort_streams(host, streams, RtCode.DEVICE_TASK_ABORT)
    for context in contexts:
        context.stopped_by = None
    for function, argument in callbacks:
        host.call_back(function, device_id, 1, timeout, argument)
