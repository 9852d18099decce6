"""Contexts: a process's hold on a device, with its streams."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.machine.sites import Site
from ascendsim.runtime.errors import CallError, RtCode
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.sqe import Command
from ascendsim.runtime.streams import Stream


class StreamState(IntEnum):
    CREATE_POST = 1
    DESTROY_PRE = 2


class DeviceState(IntEnum):
    SET_PRE = 0
    SET_POST = 1
    RESET_PRE = 2
    RESET_POST = 3


class StateCallbacks:
    """Host functions, each with its argument, by the name they were registered under."""

    def __init__(self, process: HostProcess) -> None:
        self.streams: dict[str, tuple[int, int]] = {}
        self.devices: dict[str, tuple[int, int]] = {}


def _announce(host: HostThread, subject: int, state: StreamState | DeviceState) -> None:
    callbacks = host.process.state(StateCallbacks)
    for function, argument in list(
        (callbacks.streams if isinstance(state, StreamState) else callbacks.devices).values()
    ):
        host.call_back(function, subject, int(state), argument)


class Context(Resource):
    noun = "context"
    invalid_code = RtCode.CONTEXT_NULL

    def __init__(self, host: HostThread, device: int, *, primary: bool) -> None:
        super().__init__(host)
        self.device = device
        self.primary = primary  # made by aclrtSetDevice, which counts its references
        self.references = 1
        self.streams: list[Stream] = []
        self.stops_on_failure = False
        self.stopped_by: CallError | None = None
        self.last_failed: Command | None = None
        self.options: dict[int, int] = {}
        self.default_stream = Stream(host, self)
        host.process.contexts.append(self)
        _announce(host, self.default_stream.handle, StreamState.CREATE_POST)

    def create_stream(self, host: HostThread, priority: int = 0, flags: int = 0) -> Stream:
        stream = Stream(host, self, priority, flags)
        _announce(host, stream.handle, StreamState.CREATE_POST)
        return stream

    def destroy_stream(self, host: HostThread, stream: Stream, site: Site | None = None) -> None:
        _announce(host, stream.handle, StreamState.DESTROY_PRE)
        if stream.alive:
            stream.close(site)

    def destroy(self, host: HostThread, site: Site | None = None) -> None:
        """Waits for its work. The process's last context on a device takes the device's memory with it."""
        for stream in list(self.streams):
            if stream.recorder is None:
                stream.drain(host)
        for stream in list(self.streams):
            self.destroy_stream(host, stream)
        if not self.alive:
            return
        self.retire(site)
        self.process.contexts.remove(self)
        if not contexts_on(self.process, self.device):
            self.process.peers -= {pair for pair in self.process.peers if pair[0] == self.device}
            for release in self.process.on_device_release:
                release(host, self.device)


def contexts_on(process: HostProcess, device: int) -> list[Context]:
    return [context for context in process.contexts if context.device == device]


def primary_context(process: HostProcess, device: int) -> Context | None:
    return next((context for context in contexts_on(process, device) if context.primary), None)


def open_device(host: HostThread, number: int) -> Context:
    """Take a reference to the device's primary context, and make it the thread's."""
    device = host.check_device(number)
    _announce(host, number, DeviceState.SET_PRE)
    context = primary_context(host.process, device)
    if context is None:
        context = Context(host, device, primary=True)
    else:
        context.references += 1
    host.current_context = context
    _announce(host, number, DeviceState.SET_POST)
    return context


def close_device(host: HostThread, context: Context) -> None:
    _announce(host, host.process.number_of(context.device), DeviceState.RESET_PRE)
    context.destroy(host)
    _announce(host, host.process.number_of(context.device), DeviceState.RESET_POST)


def open_default_device(host: HostThread) -> Context:
    """For a thread that has no context."""
    device = host.process.default_device
    if device is None:
        message = "this thread has no context: call aclrtSetDevice or aclrtSetCurrentContext on it first"
        raise CallError(RtCode.CONTEXT_NULL, message)
    return primary_context(host.process, device) or open_device(host, host.process.number_of(device))


def synchronize_device(host: HostThread, timeout: float | None = None) -> None:
    device = host.device
    streams = [stream for stream in host.process.streams if stream.device == device]
    for stream in streams:
        if stream.recorder is not None:
            stream.recorder.refuse_wait(host)
    synchronize_streams(host, streams, f"for device {device}", timeout)


def synchronize_streams(host: HostThread, streams: list[Stream], reason: str, timeout: float | None = None) -> None:
    targets = [(stream, stream.submitted) for stream in streams if not stream.is_idle]
    host.wait(
        lambda: all(stream.finished >= target for stream, target in targets),
        reason,
        timeout=timeout,
        code=RtCode.STREAM_SYNC_TIMEOUT,
        derived=True,
    )
    host.follow(*(stream.queue.finished for stream in streams))
    errors = []
    for stream in streams:
        stream.order_hosts()
        try:
            stream.raise_error()
        except CallError as error:
            errors.append(error)
    if errors:
        raise errors[0]
