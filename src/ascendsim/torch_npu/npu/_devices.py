"""Choosing and describing devices."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import torch

from ascendsim.torch_npu import _requests, _streams
from ascendsim.torch_npu._machine import call
from ascendsim.torch_npu._shim import shim

DeviceLike = Any  # an index, a name such as "npu:1", a torch.device, or None for the current one


def index_of(device: DeviceLike) -> int:
    if isinstance(device, str):
        device = torch.device(device)
    if isinstance(device, torch.device):
        if device.type != "npu":
            raise ValueError(f"expected an npu device, but got {device}")
        device = device.index
    return current_device() if device is None else int(device)


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return bool(_streams.used_devices())


def init() -> None:
    set_device(current_device())


def device_count() -> int:
    return _requests.device_count()


def current_device() -> int:
    return int(shim.ShimDevice())


def set_device(device: DeviceLike) -> None:
    index = index_of(device)
    if index >= 0:
        # The thread's ACL calls go to it as well.
        call("torch: prepare launch", _streams.default_stream(index))
        shim.ShimSetDevice(index)


class device:
    """Makes a device the current one inside a `with` block."""

    def __init__(self, device: DeviceLike) -> None:
        self.idx = index_of(device)
        self.prev_idx = -1

    def __enter__(self) -> None:
        self.prev_idx = current_device()
        set_device(self.idx)

    def __exit__(self, *_: object) -> None:
        if self.prev_idx != current_device() and self.prev_idx in _streams.used_devices():
            set_device(self.prev_idx)
        shim.ShimSetDevice(self.prev_idx)


class device_of(device):
    def __init__(self, obj: Any) -> None:
        super().__init__(obj.get_device() if obj.device.type == "npu" else -1)


def synchronize(device: DeviceLike = None) -> None:
    _requests.synchronize_device(index_of(device))


def get_device_properties(device: DeviceLike = None) -> SimpleNamespace:
    return SimpleNamespace(**call("torch: describe device", index_of(device)))


def get_device_name(device: DeviceLike = None) -> str:
    return str(get_device_properties(device).name)
