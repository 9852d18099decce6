"""The one call behind the `opdev/` headers and the l0op functions."""

from __future__ import annotations

from ascendsim.host.ops.headers import INTERNAL
from ascendsim.host.ops.host_log import HostLog
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.support.packages import import_modules


@host_call(
    "aclnnStatus ascendsimCallOpdev(const void* request, size_t size, void* answer, size_t capacity, size_t* needed)",
    INTERNAL,
    counts={"request": "size"},
)
def call(host: HostThread, request: bytes, answer: int, capacity: int) -> int:
    """Writes the answer if it fits, and gives its size."""
    from ascendsim.host.ops.opdev import wire

    import_modules("ascendsim.host.ops.opdev")
    host.call_name = wire.name_of_request(request)
    try:
        data = wire.answer(host, request)
    except CallError as error:
        host.state(HostLog).add(f"{host.call_name}: {error.message}")
        raise
    if len(data) <= capacity:
        host.memory.write(answer, data)
    return len(data)
