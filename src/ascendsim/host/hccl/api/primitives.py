"""The Hcomm primitives. A host or an AI CPU kernel calls one, and it becomes entries in a thread's queue."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ascendsim.host.acl import notifies
from ascendsim.host.aicpu.device_calls import AicpuCaller, aicpu_call
from ascendsim.host.hccl.api.communicators import member_named
from ascendsim.host.hccl.channels import ChannelEnd
from ascendsim.host.hccl.elements import DMA_REDUCIBLE, Reduction
from ascendsim.host.hccl.groups import Member
from ascendsim.host.hccl.headers import PRIMITIVES, DataType, Engine, ReduceOp, Result, require
from ascendsim.host.hccl.threads import Await, RecordNotify, Thread, Transfer
from ascendsim.machine.findings import Fault, Note
from ascendsim.machine.problems.ranks import NotShared
from ascendsim.machine.sites import Site
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import host_call, unsupported
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sqe import Command

_Function = TypeVar("_Function", bound=Callable[..., Any])

_DEFAULT_TIMEOUT = 1836
_ON_CHANNEL = "ThreadHandle thread, ChannelHandle channel"
_BYTES = "void* dst, const void* src, uint64_t len"
_ELEMENTS = "void* dst, const void* src, uint64_t count, HcommDataType dataType, HcommReduceOp reduceOp"


class _Caller:
    """Get it with `caller.state(_Caller)`."""

    def __init__(self, caller: HostThread) -> None:
        self.batch: list[tuple[Thread, Command, str, Site]] | None = None
        self.locked: set[Member] = set()


def _primitive(name: str, parameters: str, *, on_host: bool = True) -> Callable[[_Function], _Function]:
    prototype = f"int32_t Hcomm{name}({parameters})"

    def declare(function: _Function) -> _Function:
        aicpu_call(prototype, PRIMITIVES)(function)
        return host_call(prototype, PRIMITIVES)(function) if on_host else function

    return declare


def _queue(caller: HostThread, thread: Thread, command: Command) -> None:
    batch = caller.state(_Caller).batch
    thread.member.latest_call = Note(caller.site, caller.call_name)
    if batch is not None:
        batch.append((thread, command, caller.call_name, caller.site))
    elif not thread.stream.alive:
        raise CallError(Result.E_PARA, f"{thread.stream.label} was destroyed")
    elif isinstance(caller, AicpuCaller):
        caller.submit(thread.stream, command)
    else:
        thread.stream.submit(caller, command)


@_primitive("BatchModeStart", "const char* batchTag")
def start_batch(caller: HostThread, batch_tag: int) -> None:
    state = caller.state(_Caller)
    state.batch = state.batch or []


@_primitive("BatchModeEnd", "const char* batchTag")
def end_batch(caller: HostThread, batch_tag: int) -> None:
    state = caller.state(_Caller)
    require(state.batch is not None, "no HcommBatchModeStart came before it")
    batch, state.batch, own = state.batch or [], None, (caller.call_name, caller.site)
    try:
        for thread, command, caller.call_name, caller.site in batch:
            _queue(caller, thread, command)
    finally:
        caller.call_name, caller.site = own


@_primitive("AcquireComm", "const char* commId", on_host=False)
def lock(caller: HostThread, comm_id: str) -> None:
    member, locked = member_named(caller.process, caller.device, comm_id), caller.state(_Caller).locked
    require(member not in locked, f"the kernel already holds {comm_id}")
    locked.add(member)


@_primitive("ReleaseComm", "const char* commId", on_host=False)
def unlock(caller: HostThread, comm_id: str) -> None:
    member, locked = member_named(caller.process, caller.device, comm_id), caller.state(_Caller).locked
    require(member in locked, f"the kernel does not hold {comm_id}")
    locked.remove(member)


def _sized(count: int, data_type: DataType | None, op: ReduceOp) -> tuple[int, Reduction | None]:
    if data_type is None:
        return count, None
    is_possible = data_type in DMA_REDUCIBLE and op in (ReduceOp.SUM, ReduceOp.MAX, ReduceOp.MIN)
    require(is_possible, f"a thread has no {op.name} of {data_type.name}", Result.E_NOT_SUPPORT)
    how = Reduction(data_type, op)
    return count * how.element_size, how


def _transfer(
    caller: HostThread, thread: Thread, dst: int, src: int, size: int, how: Reduction | None, *, on_channel: bool
) -> None:
    require(dst and src, "dst or src is null", Result.E_PTR)
    require(size < 2**63, f"it cannot move {size} bytes")
    if size:
        _queue(caller, thread, Transfer(thread.member, dst, src, size, how, on_channel))


def _check_channel(thread: Thread, channel: ChannelEnd) -> None:
    channel.check_owner(thread.member)
    require(channel.engine is not Engine.CCU, "only a CCU kernel can use a channel of the CCU", Result.E_NOT_SUPPORT)


def _check_remote(caller: HostThread, thread: Thread, channel: ChannelEnd, name: str, address: int, size: int) -> None:
    _check_channel(thread, channel)
    reachable = [span for _, span in channel.remote_memory(caller.site).values()]
    if address and size and not any(span.address <= address <= span.address + span.size - size for span in reachable):
        raise Fault(NotShared(caller.call_name, name, size, channel.peer, channel.created_at))


@_primitive("LocalCopyOnThread", f"ThreadHandle thread, {_BYTES}")
@_primitive("LocalReduceOnThread", f"ThreadHandle thread, {_ELEMENTS}")
def move_locally(
    caller: HostThread,
    thread: Thread,
    dst: int,
    src: int,
    len: int = 0,
    count: int = 0,
    data_type: DataType | None = None,
    reduce_op: ReduceOp = ReduceOp.SUM,
) -> None:
    _transfer(caller, thread, dst, src, *_sized(len or count, data_type, reduce_op), on_channel=False)


@_primitive("WriteOnThread", f"{_ON_CHANNEL}, {_BYTES}")
@_primitive("WriteNbiOnThread", f"{_ON_CHANNEL}, {_BYTES}")
@_primitive("WriteReduceOnThread", f"{_ON_CHANNEL}, {_ELEMENTS}")
@_primitive("WriteWithNotifyOnThread", f"{_ON_CHANNEL}, {_BYTES}, uint32_t remoteNotifyIdx")
@_primitive("WriteWithNotifyNbiOnThread", f"{_ON_CHANNEL}, {_BYTES}, uint32_t remoteNotifyIdx")
@_primitive("WriteReduceWithNotifyOnThread", f"{_ON_CHANNEL}, {_ELEMENTS}, uint32_t remoteNotifyIdx")
def write(
    caller: HostThread,
    thread: Thread,
    channel: ChannelEnd,
    dst: int,
    src: int,
    len: int = 0,
    count: int = 0,
    data_type: DataType | None = None,
    reduce_op: ReduceOp = ReduceOp.SUM,
    remote_notify_idx: int = -1,
) -> None:
    size, how = _sized(len or count, data_type, reduce_op)
    _check_remote(caller, thread, channel, "dst", dst, size)
    notify = None if remote_notify_idx < 0 else channel.far_end.notifies[remote_notify_idx]
    _transfer(caller, thread, dst, src, size, how, on_channel=True)
    if notify is not None:
        _queue(caller, thread, RecordNotify(thread.member, notify))


@_primitive("ReadOnThread", f"{_ON_CHANNEL}, {_BYTES}")
@_primitive("ReadNbiOnThread", f"{_ON_CHANNEL}, {_BYTES}")
@_primitive("ReadReduceOnThread", f"{_ON_CHANNEL}, {_ELEMENTS}")
def read(
    caller: HostThread,
    thread: Thread,
    channel: ChannelEnd,
    dst: int,
    src: int,
    len: int = 0,
    count: int = 0,
    data_type: DataType | None = None,
    reduce_op: ReduceOp = ReduceOp.SUM,
) -> None:
    size, how = _sized(len or count, data_type, reduce_op)
    _check_remote(caller, thread, channel, "src", src, size)
    _transfer(caller, thread, dst, src, size, how, on_channel=True)


@_primitive("ChannelNotifyRecordOnThread", f"{_ON_CHANNEL}, uint32_t remoteNotifyIdx")
def record_on_channel(caller: HostThread, thread: Thread, channel: ChannelEnd, remote_notify_idx: int) -> None:
    _check_channel(thread, channel)
    _queue(caller, thread, RecordNotify(thread.member, channel.far_end.notifies[remote_notify_idx]))


@_primitive("ChannelNotifyWaitOnThread", f"{_ON_CHANNEL}, uint32_t localNotifyIdx, uint32_t timeOut")
@_primitive("ChannelNotifyWaitOnThreadWithDefaultTimeout", f"{_ON_CHANNEL}, uint32_t localNotifyIdx")
def wait_on_channel(
    caller: HostThread, thread: Thread, channel: ChannelEnd, local_notify_idx: int, time_out: int = _DEFAULT_TIMEOUT
) -> None:
    _check_channel(thread, channel)
    _queue(caller, thread, Await(thread.member, channel.notifies[local_notify_idx], time_out, channel))


@_primitive("ThreadNotifyRecordOnThread", "ThreadHandle thread, ThreadHandle dstThread, uint32_t dstNotifyIdx")
def record_for_thread(caller: HostThread, thread: Thread, dst_thread: Thread, dst_notify_idx: int) -> None:
    _queue(caller, thread, RecordNotify(thread.member, dst_thread.notifies[dst_notify_idx]))


@_primitive("ThreadNotifyWaitOnThread", "ThreadHandle thread, uint32_t notifyIdx, uint32_t timeOut")
@_primitive("ThreadNotifyWaitOnThreadWithDefaultTimeout", "ThreadHandle thread, uint32_t notifyIdx")
def wait_on_thread(caller: HostThread, thread: Thread, notify_idx: int, time_out: int = _DEFAULT_TIMEOUT) -> None:
    _queue(caller, thread, Await(thread.member, thread.notifies[notify_idx], time_out, None))


def _counter(thread: Thread, number: int) -> notifies.Counter:
    for resource in thread.process.resources.values():
        counter = resource.counter if isinstance(resource, notifies.Notify) else None
        if counter is not None and (counter.number, counter.device) == (number, thread.member.device):
            return counter
    raise CallError(Result.E_PARA, f"device {thread.member.device} has no notify {number}")


@_primitive("AclrtNotifyRecordOnThread", "ThreadHandle thread, uint64_t dstNotifyId")
def record_by_id(caller: HostThread, thread: Thread, dst_notify_id: int) -> None:
    counter = _counter(thread, dst_notify_id)
    _queue(caller, thread, notifies.RecordNotify(counter.number, notifies.CountChange.SET_VALUE, 1, counter))


@_primitive("AclrtNotifyWaitOnThread", "ThreadHandle thread, uint64_t notifyId, uint32_t timeOut")
def wait_by_id(caller: HostThread, thread: Thread, notify_id: int, time_out: int) -> None:
    counter = _counter(thread, notify_id)
    _queue(caller, thread, notifies.WaitNotify(counter.number, notifies.CountTest.EQUAL, 1, True, time_out, counter))


@_primitive("FenceOnThread", "ThreadHandle thread")
@_primitive("ChannelFenceOnThread", _ON_CHANNEL)
@_primitive("ChannelDrainOnThread", _ON_CHANNEL)
def fence(caller: HostThread, thread: Thread | None, channel: ChannelEnd | None = None) -> None:
    """A thread finishes each task before it starts the next, which is all that a fence asks for."""
    if thread is not None and channel is not None:
        _check_channel(thread, channel)


# These are for the host's own network engine.
unsupported(
    PRIMITIVES,
    f"int32_t HcommWriteNbi(ChannelHandle channel, {_BYTES})",
    f"int32_t HcommReadNbi(ChannelHandle channel, {_BYTES})",
    f"int32_t HcommWriteWithNotifyNbi(ChannelHandle channel, {_BYTES}, uint32_t remoteNotifyIdx)",
    "int32_t HcommChannelNotifyRecord(ChannelHandle channel, uint32_t remoteNotifyIdx)",
    "int32_t HcommChannelNotifyWait(ChannelHandle channel, uint32_t localNotifyIdx, uint32_t timeOut)",
    "int32_t HcommChannelFence(ChannelHandle channel)",
    "int32_t HcommSetNotifyWaitTimeOut(float timeOut)",
    "int32_t HcommThreadResAcquireTimeOut(float timeOut)",
)
