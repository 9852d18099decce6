"""The ACL streams behind PyTorch's: a default one for each device, and a pool of others."""

from __future__ import annotations

import itertools
import threading
from collections import defaultdict

from ascendsim.torch_npu._machine import call
from ascendsim.torch_npu._shim import shim

_POOL_SIZE = 32  # as in the vendor's package: the 33rd `Stream()` is the first again
_DEFAULT = -1

_lock = threading.Lock()
_handles: dict[tuple[int, int], int] = {}  # by device and place in the pool
_devices: dict[int, int] = {}
_turns: defaultdict[int, itertools.count[int]] = defaultdict(itertools.count)


def default_stream(device: int) -> int:
    return _handles.get((device, _DEFAULT)) or _stream(device, _DEFAULT)


def pooled_stream(device: int) -> int:
    return _stream(device, next(_turns[device]) % _POOL_SIZE)


def current_stream(device: int) -> int:
    return shim.ShimStream(device) or default_stream(device)


def device_of(stream: int) -> int:
    return _devices[stream]


def used_devices() -> list[int]:
    return sorted(set(_devices.values()))


def _stream(device: int, place: int) -> int:
    with _lock:
        if (device, place) not in _handles:
            handle = _handles[device, place] = call("torch: create stream", device)
            _devices[handle] = device
        return _handles[device, place]
