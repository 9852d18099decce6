"""Host callbacks."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.runtime.callbacks import CallHost, Inbox, ServiceInbox
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostProcess, HostThread, seconds_of
from ascendsim.runtime.streams import Stream

# A thread often asks before it is subscribed, in a loop; it would keep the machine's work held.
_UNSUBSCRIBED_PAUSE = 0.01

RT.callback("void aclrtHostFunc(void* args)")


@RT.enum("aclrtCallbackBlockType", "ACL_CALLBACK_")
class Blocking(IntEnum):
    NO_BLOCK = 0
    BLOCK = 1


class _Subscriptions:
    processing_call = ""

    def __init__(self, process: HostProcess) -> None:
        self.threads: dict[Stream, int] = {}  # as pthread_self names them
        self.inboxes: dict[int, Inbox] = {}

    def subscribe(self, thread: int, stream: Stream) -> None:
        require(
            stream not in self.threads, f"a thread is already subscribed to {stream.label}", RtCode.STREAM_SUBSCRIBE
        )
        devices = {other.device for other, known in self.threads.items() if known == thread and other.alive}
        require(devices <= {stream.device}, "the thread already serves another device", RtCode.THREAD_SUBSCRIBE)
        self.threads[stream] = thread
        self.inboxes.setdefault(thread, Inbox(f"for its subscribed thread to call {self.processing_call}"))

    def unsubscribe(self, thread: int, stream: Stream) -> None:
        require(
            self.threads.get(stream) == thread,
            f"the thread is not subscribed to {stream.label}",
            RtCode.STREAM_SUBSCRIBE,
        )
        del self.threads[stream]

    def inbox_of(self, stream: Stream) -> Inbox | None:
        return self.inboxes[self.threads[stream]] if stream in self.threads else None

    def process_one(self, host: HostThread, timeout: int) -> None:
        seconds, inbox = seconds_of(timeout), self.inboxes.get(host.pthread)

        def is_subscribed() -> bool:
            return host.pthread in self.threads.values()

        if not (inbox and inbox.deliveries) and not host.idle(is_subscribed, _UNSUBSCRIBED_PAUSE):
            raise CallError(RtCode.THREAD_SUBSCRIBE, "the thread is subscribed to no stream")
        deliveries = self.inboxes[host.pthread].deliveries
        host.idle(lambda: deliveries or not is_subscribed(), seconds)
        require(deliveries, "no callback came", RtCode.REPORT_TIMEOUT)
        delivery = deliveries.popleft()
        delivery.begin(host.runtime)
        host.update_protection()
        try:
            host.call_back(delivery.function, *delivery.words)
        finally:
            delivery.end(host.runtime)


class _Reports(_Subscriptions):
    processing_call = "aclrtProcessReport"


class _HostFunctions(_Subscriptions):
    processing_call = "aclrtProcessHostFunc"


@host_call("aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream)", RT)
def subscribe_report(host: HostThread, thread_id: int, stream: Stream) -> None:
    host.process.state(_Reports).subscribe(thread_id, stream)


@host_call(
    "aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream)", RT, python="acl.rt.unsubscribe_report"
)
def unsubscribe_report(host: HostThread, thread_id: int, stream: Stream) -> None:
    host.process.state(_Reports).unsubscribe(thread_id, stream)


@host_call("aclError aclrtProcessReport(int32_t timeout)", RT)
def process_report(host: HostThread, timeout: int) -> None:
    host.process.state(_Reports).process_one(host, timeout)


@host_call(
    """aclError aclrtLaunchCallback(aclrtCallback fn, void* userData, aclrtCallbackBlockType blockType,
    aclrtStream stream)""",
    RT,
)
def launch_callback(host: HostThread, fn: int, user_data: int, block_type: Blocking, stream: Stream) -> None:
    require(fn, "fn is null", AclCode.INVALID_PARAM)
    inbox = host.process.state(_Reports).inbox_of(stream)
    if inbox is None:
        raise CallError(RtCode.STREAM_NO_CB_REG, f"call aclrtSubscribeReport for {stream.label} first")
    stream.submit(host, CallHost(fn, user_data, block_type is Blocking.BLOCK, inbox))


@host_call("aclError aclrtSubscribeHostFunc(uint64_t hostFuncThreadId, aclrtStream exeStream)", RT)
def subscribe_host_functions(host: HostThread, host_func_thread_id: int, exe_stream: Stream) -> None:
    host.process.state(_HostFunctions).subscribe(host_func_thread_id, exe_stream)


@host_call(
    "aclError aclrtUnSubscribeHostFunc(uint64_t hostFuncThreadId, aclrtStream exeStream)",
    RT,
    python="acl.rt.unsubscribe_host_func",
)
def unsubscribe_host_functions(host: HostThread, host_func_thread_id: int, exe_stream: Stream) -> None:
    host.process.state(_HostFunctions).unsubscribe(host_func_thread_id, exe_stream)


@host_call("aclError aclrtProcessHostFunc(int32_t timeout)", RT)
def process_host_function(host: HostThread, timeout: int) -> None:
    host.process.state(_HostFunctions).process_one(host, timeout)


@host_call("aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc fn, void* args)", RT)
def launch_host_function(host: HostThread, stream: Stream, fn: int, args: int) -> None:
    require(fn, "fn is null", AclCode.INVALID_PARAM)
    inbox = host.process.state(_HostFunctions).inbox_of(stream) or host.process.state(ServiceInbox)
    stream.submit(host, CallHost(fn, args, True, inbox))
