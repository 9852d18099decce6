"""The limits that a host sets on the cores that tiling plans for."""

from __future__ import annotations

from dataclasses import replace

from ascendsim.machine.chips import Chip
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.streams import Stream


class CoreLimits:
    """One process's. A kind of core is "CUBE_CORE" or "VECTOR_CORE". A stream has its limits among its attributes."""

    def __init__(self, process: HostProcess) -> None:
        self.of_devices: dict[tuple[int, str], int] = {}
        self.stream_by_thread: dict[int, Stream] = {}


def limited_chip(host: HostThread) -> Chip:
    """The chip as this thread's tiling sees it. Asking opens no device."""
    chip, limits, context = host.system.chip, host.process.state(CoreLimits), host.current_context
    stream = limits.stream_by_thread.get(host.tid)
    device = stream.device if stream else context.device if context else next(iter(host.process.visible_devices), 0)

    def count(kind: str, most: int) -> int:
        of_device = limits.of_devices.get((device, kind), most)
        return int(stream.attributes.get(kind, of_device) if stream else of_device)

    cubes, vectors = count("CUBE_CORE", chip.cube_cores), count("VECTOR_CORE", chip.vector_cores)
    return replace(chip, cube_cores=cubes, vector_cores=vectors)
