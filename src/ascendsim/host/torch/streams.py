"""Devices, streams and events as PyTorch uses them: every call names its stream, from whatever thread."""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.host.acl import events
from ascendsim.host.torch.eras import continue_era
from ascendsim.host.torch.tensors import Release, Tensors, wait_for, within
from ascendsim.runtime import contexts
from ascendsim.runtime.events import Event, EventFlag
from ascendsim.runtime.host_calls import python_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream


@python_call("torch: create stream")
def create_stream(host: HostThread, device: int) -> int:
    context = contexts.primary_context(host.process, host.check_device(device)) or contexts.open_device(host, device)
    return context.create_stream(host).handle


@python_call("torch: prepare launch")
def prepare_launch(host: HostThread, stream: int) -> None:
    """An extension is about to use the stream through ACL, for the Python line that this call comes from."""
    queue = Stream.from_handle(host, stream)
    host.current_context, queue.queue.caller = queue.context, host.site


@python_call("torch: record event")
def record_event(host: HostThread, releases: Sequence[Release], event: int, stream: int) -> int:
    """Makes the event if it is 0."""
    host.process.state(Tensors).release(host, releases)
    with within(host, stream) as queue:
        flags = EventFlag.SYNC | EventFlag.TIME_LINE
        made = Event.from_handle(host, event) if event else events.create_event_ex_with_flag(host, flags)
        events.record_event(host, made, queue)
    return made.handle


@python_call("torch: wait for event")
def wait_event(host: HostThread, releases: Sequence[Release], event: int, stream: int) -> None:
    host.process.state(Tensors).release(host, releases)
    with within(host, stream) as queue:
        events.wait_event(host, queue, Event.from_handle(host, event))


@python_call("torch: query stream")
def query_stream(host: HostThread, stream: int) -> bool:
    queue = Stream.from_handle(host, stream)
    if is_idle := host.poll(queue, lambda: queue.is_idle):
        host.follow(queue.queue.finished)
        queue.order_hosts()
    return is_idle


@python_call("torch: synchronize stream")
def synchronize_stream(host: HostThread, releases: Sequence[Release], stream: int) -> None:
    continue_era(host)
    host.process.state(Tensors).release(host, releases)
    wait_for(host, Stream.from_handle(host, stream))


@python_call("torch: synchronize device")
def synchronize_device(host: HostThread, releases: Sequence[Release], device: int) -> None:
    continue_era(host)
    host.process.state(Tensors).release(host, releases)
    streams = [stream for stream in host.process.streams if stream.device == host.check_device(device)]
    contexts.synchronize_streams(host, streams, f"for device {device}")


@python_call("torch: describe device")
def describe_device(host: HostThread, device: int) -> dict[str, object]:
    chip, used = host.system.chip, host.system.memory.used[host.check_device(device)]
    return {
        "name": chip.name,
        "total_memory": chip.hbm_bytes,
        "free_memory": chip.hbm_bytes - used,
        "cube_core_num": chip.cube_cores,
        "vector_core_num": chip.vector_cores,
    }
