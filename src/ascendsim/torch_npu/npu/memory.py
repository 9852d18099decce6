"""Memory queries. Nothing is cached or rounded up here, so reserved memory equals allocated memory."""

from __future__ import annotations

from ascendsim.torch_npu import _blocks
from ascendsim.torch_npu.npu._devices import DeviceLike, get_device_properties, index_of, is_initialized, synchronize


def memory_allocated(device: DeviceLike = None) -> int:
    return _blocks.used[index_of(device)]


def max_memory_allocated(device: DeviceLike = None) -> int:
    return _blocks.peak[index_of(device)]


def reset_peak_memory_stats(device: DeviceLike = None) -> None:
    _blocks.peak[index_of(device)] = memory_allocated(device)


memory_reserved, max_memory_reserved = memory_allocated, max_memory_allocated
reset_max_memory_allocated = reset_peak_memory_stats


def memory_stats(device: DeviceLike = None) -> dict[str, int]:
    figures = {"current": memory_allocated(device), "peak": max_memory_allocated(device)}
    kinds = ("allocated_bytes", "reserved_bytes", "active_bytes")
    return {f"{kind}.all.{name}": value for kind in kinds for name, value in figures.items()}


def mem_get_info(device: DeviceLike = None) -> tuple[int, int]:
    properties = get_device_properties(device)
    return properties.free_memory, properties.total_memory


def empty_cache() -> None:
    """It waits for the device, as the vendor's does before it frees."""
    if is_initialized():
        synchronize()
