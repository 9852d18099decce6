"""The calls behind the Pythonic layer. They name their device, where ACL's calls take the thread's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ascendsim.host.acl.events import create_event, destroy_event, record_event, wait_event
from ascendsim.report import document
from ascendsim.report.sources import Sources
from ascendsim.runtime import contexts
from ascendsim.runtime.allocations import Allocations, touch_pinned
from ascendsim.runtime.contexts import Context
from ascendsim.runtime.host_calls import python_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.transfers import Rows, copy_now


def _context_of(host: HostThread, device: int) -> Context:
    return contexts.primary_context(host.process, host.check_device(device)) or contexts.open_device(host, device)


@contextmanager
def _within(host: HostThread, context: Context) -> Iterator[None]:
    previous, host.current_context = host.current_context, context
    try:
        yield
    finally:
        host.current_context = previous


@python_call("allocate array")
def allocate_array(host: HostThread, device: int, size: int) -> int:
    allocations = host.process.state(Allocations)
    address = allocations.on_device(host, max(size, 1), device=host.check_device(device)).address
    allocations.machine_owned.add(address)
    return address


@python_call("lend array")
def lend_array(host: HostThread, device: int, source: int, size: int) -> int:
    """A new array with a copy of the host's bytes."""
    address = allocate_array(host, device, size)
    copy_array(host, address, source, size)
    return address


@python_call("write array")
@python_call("read array")
def copy_array(host: HostThread, destination: int, source: int, size: int) -> None:
    if size:
        copy_now(host, Rows(destination, size), Rows(source, size))


@python_call("read pinned memory")
def read_pinned(host: HostThread, address: int, size: int) -> None:
    touch_pinned(host, address, size, host.site, write=False)


@python_call("create stream")
def create_stream(host: HostThread, device: int) -> int:
    host.current_context = _context_of(host, device)
    return host.current_context.create_stream(host).handle


@python_call("order streams")
def order_streams(host: HostThread, first: int, second: int) -> None:
    earlier, later = Stream.from_handle(host, first), Stream.from_handle(host, second)
    with _within(host, earlier.context):
        event = create_event(host)
        record_event(host, event, earlier)
    with _within(host, later.context):
        wait_event(host, later, event)
    destroy_event(host, event)


@python_call("synchronize process")
def synchronize_process(host: HostThread, device: int | None = None) -> None:
    chosen = None if device is None else host.check_device(device)
    streams = [stream for stream in host.process.streams if chosen in (None, stream.device)]
    contexts.synchronize_streams(host, streams, "for all queued work")


@python_call("list findings")
def list_findings(host: HostThread) -> list[document.Entry]:
    sources = Sources()
    return [document.describe(finding, sources) for finding in list(host.system.findings)]
