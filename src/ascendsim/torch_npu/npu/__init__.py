"""`torch.npu`: devices, streams, events, memory and seeds."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, NoReturn

import torch

from ascendsim.torch_npu._refusals import refusal
from ascendsim.torch_npu.npu import amp, memory, random
from ascendsim.torch_npu.npu._devices import (
    current_device,
    device,
    device_count,
    device_of,
    get_device_name,
    get_device_properties,
    init,
    is_available,
    is_initialized,
    set_device,
    synchronize,
)
from ascendsim.torch_npu.npu.memory import (
    empty_cache,
    max_memory_allocated,
    max_memory_reserved,
    mem_get_info,
    memory_allocated,
    memory_reserved,
    memory_stats,
    reset_max_memory_allocated,
    reset_peak_memory_stats,
)
from ascendsim.torch_npu.npu.random import get_rng_state, initial_seed, manual_seed, manual_seed_all, set_rng_state
from ascendsim.torch_npu.npu.streams import Event, Stream, current_stream, default_stream, set_stream, stream

__all__ = [
    "Event", "Stream", "amp", "config", "current_device", "current_stream", "default_stream", "device", "device_count",
    "device_of", "empty_cache", "get_amp_supported_dtype", "get_device_name", "get_device_properties", "get_rng_state",
    "init", "initial_seed", "is_available", "is_bf16_supported", "is_current_stream_capturing", "is_initialized",
    "manual_seed", "manual_seed_all", "max_memory_allocated", "max_memory_reserved", "mem_get_info", "memory",
    "memory_allocated", "memory_reserved", "memory_stats", "random", "reset_max_memory_allocated",
    "reset_peak_memory_stats", "set_compile_mode", "set_device", "set_rng_state", "set_stream", "stream", "synchronize",
]  # fmt: skip

# Ignored: tensors never have a private format here, whether or not one is allowed.
config = SimpleNamespace(allow_internal_format=False)


def set_compile_mode(jit_compile: bool = False) -> None:
    """Ignored: it chooses between two ways to the same results."""


def is_bf16_supported() -> bool:
    return True


def get_amp_supported_dtype() -> list[Any]:
    return [torch.float16, torch.bfloat16]


def is_current_stream_capturing() -> bool:
    return False


def _is_in_bad_fork() -> bool:
    return False


def __getattr__(name: str) -> NoReturn:
    raise refusal("torch.npu", name)
