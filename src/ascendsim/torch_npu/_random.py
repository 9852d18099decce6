"""Each device's own stream of random numbers. It is PyTorch's CPU algorithm, not the chip's."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

_lock = threading.RLock()
_generators: dict[int, Any] = {}
_seed = torch.initial_seed()


def generator(device: int) -> Any:
    if device not in _generators:
        _generators[device] = torch.Generator().manual_seed(_seed)
    return _generators[device]


def seed_all(seed: int) -> None:
    global _seed
    _seed = int(seed)
    _generators.clear()


@contextmanager
def generator_of(device: int) -> Iterator[None]:
    """CPU kernels draw from the device's generator for a while. Many take no generator as an argument."""
    with _lock:
        own, cpus = generator(device), torch.default_generator.get_state()
        torch.default_generator.set_state(own.get_state())
        try:
            yield
        finally:
            own.set_state(torch.default_generator.get_state())
            torch.default_generator.set_state(cpus)
