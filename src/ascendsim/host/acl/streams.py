"""Streams."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.host.acl.devices import register_by_name
from ascendsim.runtime.c_types import Record
from ascendsim.runtime.contexts import StateCallbacks, StreamState
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread, seconds_of
from ascendsim.runtime.streams import MOST_STREAMS, Stream, StreamFlag, StreamIds

_LEAST_PRIORITY = 7

RT.constants("ACL_STREAM_", **{name: int(flag) for name, flag in StreamFlag.__members__.items()})
RT.constants("ACL_", CONTINUE_ON_FAILURE=0, STOP_ON_FAILURE=1)
RT.enum("aclrtStreamState", "ACL_RT_STREAM_STATE_")(StreamState)
RT.callback("void aclrtStreamStateCallback(aclrtStream stm, aclrtStreamState state, void* args)")
RT.union(
    "aclrtStreamAttrValue",
    """uint64_t failureMode; uint32_t overflowSwitch; uint32_t userCustomTag; uint32_t cacheOpInfoSwitch;
    uint32_t streamPriority; uint32_t reserve[4]""",
)


@RT.enum("aclrtStreamStatus", "ACL_STREAM_STATUS_")
class StreamStatus(IntEnum):
    COMPLETE = 0
    NOT_READY = 1
    RESERVED = 0xFFFF


@RT.enum("aclrtStreamAttr", "ACL_STREAM_ATTR_")
class StreamAttribute(IntEnum):
    FAILURE_MODE = 1
    FLOAT_OVERFLOW_CHECK = 2
    USER_CUSTOM_TAG = 3
    CACHE_OP_INFO = 4
    PRIORITY = 5


@host_call("aclError aclrtCreateStream(aclrtStream* stream)", RT)
def create_stream(host: HostThread) -> Stream:
    return host.context.create_stream(host)


@host_call("aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag)", RT)
def create_stream_with_config(host: HostThread, priority: int, flag: int) -> Stream:
    return host.context.create_stream(host, min(priority, _LEAST_PRIORITY), flag)


def _explicit(host: HostThread, handle: int) -> Stream:
    require(handle, "the stream is null", AclCode.INVALID_PARAM)
    stream = Stream.from_handle(host, handle)
    require(stream is not stream.context.default_stream, "a default stream ends with its context")
    return stream


@host_call("aclError aclrtDestroyStream(aclrtStream stream)", RT)
def destroy_stream(host: HostThread, stream: int) -> None:
    doomed = _explicit(host, stream)
    doomed.drain(host)
    doomed.context.destroy_stream(host, doomed, host.site)


@host_call("aclError aclrtDestroyStreamForce(aclrtStream stream)", RT)
def destroy_stream_force(host: HostThread, stream: int) -> None:
    doomed = _explicit(host, stream)
    if not doomed.is_idle:
        host.settle()  # hardware would have begun the work that is held here, and programs count on that
    doomed.abort()
    if not doomed.is_idle:
        host.runtime.driver.release()
        host.idle(lambda: doomed.is_idle, None)
    doomed.order_hosts()
    doomed.context.destroy_stream(host, doomed, host.site)


@host_call("aclError aclrtSynchronizeStream(aclrtStream stream)", RT)
def synchronize_stream(host: HostThread, stream: Stream) -> None:
    host.require_context()
    stream.synchronize(host)


@host_call("aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)", RT)
def synchronize_stream_with_timeout(host: HostThread, stream: Stream, timeout: int) -> None:
    host.require_context()
    stream.synchronize(host, seconds_of(timeout))


@host_call("aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status)", RT)
def query_stream(host: HostThread, stream: Stream) -> StreamStatus:
    host.require_context()
    if not host.poll(stream, lambda: stream.is_idle):
        return StreamStatus.NOT_READY
    stream.drain(host)
    return StreamStatus.COMPLETE


def abort_streams(host: HostThread, streams: list[Stream], code: int) -> None:
    for stream in streams:
        stream.abort()
        if not stream.is_idle:
            stream.error = CallError(code, f"{stream.label} was aborted at {host.site}")
    host.runtime.driver.release()
    for stream in streams:
        stream.drain(host)


@host_call("aclError aclrtStreamAbort(aclrtStream stream)", RT)
def abort_stream(host: HostThread, stream: Stream) -> None:
    require(stream.recorder is None, "a stream of a model cannot be aborted", RtCode.STREAM_MODEL)
    abort_streams(host, [stream], RtCode.STREAM_ABORT)


@host_call("aclError aclrtStreamStop(aclrtStream stream)", RT)
def stop_stream(host: HostThread, stream: int) -> None:
    stopped = _explicit(host, stream)
    require(stopped.recorder is None, "a stream of a model cannot be stopped", RtCode.STREAM_MODEL)
    stopped.stop_head()
    host.runtime.driver.release()


@host_call("aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode)", RT)
def set_failure_mode(host: HostThread, stream: Stream, mode: int) -> None:
    require(mode in (0, 1), f"{mode} is not a failure mode")
    require(
        mode or not stream.context.stops_on_failure, "stopping on failure cannot be undone", RtCode.FEATURE_NOT_SUPPORT
    )
    stream.context.stops_on_failure = bool(mode)


@host_call("aclError aclrtSetStreamOverflowSwitch(aclrtStream stream, uint32_t flag)", RT)
def set_overflow_switch(host: HostThread, stream: Stream, flag: int) -> None:
    require(flag in (0, 1), f"the switch is 0 or 1, not {flag}", AclCode.INVALID_PARAM)
    stream.detects_overflow = bool(flag)


@host_call("aclError aclrtGetStreamOverflowSwitch(aclrtStream stream, uint32_t* flag)", RT)
def get_overflow_switch(host: HostThread, stream: Stream) -> int:
    return int(stream.detects_overflow)


@host_call(
    "aclError aclrtSetStreamAttribute(aclrtStream stream, aclrtStreamAttr stmAttrType, aclrtStreamAttrValue* value)", RT
)
def set_attribute(host: HostThread, stream: Stream, stm_attr_type: StreamAttribute, value: Record) -> None:
    if stm_attr_type is StreamAttribute.FAILURE_MODE:
        set_failure_mode(host, stream, value.failureMode)
    elif stm_attr_type is StreamAttribute.FLOAT_OVERFLOW_CHECK:
        set_overflow_switch(host, stream, value.overflowSwitch)
    elif stm_attr_type is StreamAttribute.PRIORITY:
        stream.priority = min(value.streamPriority, _LEAST_PRIORITY)
    else:
        stream.attributes[stm_attr_type] = value.userCustomTag


@host_call(
    "aclError aclrtGetStreamAttribute(aclrtStream stream, aclrtStreamAttr stmAttrType, aclrtStreamAttrValue* value)", RT
)
def get_attribute(host: HostThread, stream: Stream, stm_attr_type: StreamAttribute) -> dict[str, int]:
    return {
        StreamAttribute.FAILURE_MODE: {"failureMode": int(stream.context.stops_on_failure)},
        StreamAttribute.FLOAT_OVERFLOW_CHECK: {"overflowSwitch": get_overflow_switch(host, stream)},
        StreamAttribute.USER_CUSTOM_TAG: {"userCustomTag": stream.attributes.get(stm_attr_type, 0)},
        StreamAttribute.CACHE_OP_INFO: {"cacheOpInfoSwitch": stream.attributes.get(stm_attr_type, 0)},
        StreamAttribute.PRIORITY: {"streamPriority": stream.priority},
    }[stm_attr_type]


@host_call("aclError aclrtStreamGetId(aclrtStream stream, int32_t* streamId)", RT)
def get_id(host: HostThread, stream: Stream) -> int:
    return stream.id


@host_call("aclError aclrtStreamGetPriority(aclrtStream stream, uint32_t* priority)", RT)
def get_priority(host: HostThread, stream: Stream) -> int:
    return stream.priority


@host_call("aclError aclrtStreamGetFlags(aclrtStream stream, uint32_t* flags)", RT)
def get_flags(host: HostThread, stream: Stream) -> int:
    return stream.flags


@host_call("aclError aclrtDeviceGetStreamPriorityRange(int32_t* leastPriority, int32_t* greatestPriority)", RT)
def get_priority_range(host: HostThread) -> tuple[int, int]:
    return _LEAST_PRIORITY, 0


@host_call("aclError aclrtGetStreamAvailableNum(uint32_t* streamCount)", RT)
def get_available_streams(host: HostThread) -> int:
    return MOST_STREAMS - len(host.runtime.state(StreamIds).taken[host.device])


@host_call("aclError aclrtGetThreadLastTaskId(uint32_t* taskId)", RT)
def get_last_task_id(host: HostThread) -> int:
    return host.last_task_id or 0


@host_call(
    "aclError aclrtRegStreamStateCallback(const char* regName, aclrtStreamStateCallback callback, void* args)", RT
)
def register_state_callback(host: HostThread, reg_name: str, callback: int, args: int) -> None:
    register_by_name(host.process.state(StateCallbacks).streams, reg_name, callback, args)
