"""Streams and events. PyTorch's own classes do the work, through the shim's device guard."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import torch

from ascendsim.torch_npu import _streams
from ascendsim.torch_npu._shim import shim
from ascendsim.torch_npu.npu import _devices
from ascendsim.torch_npu.npu._devices import DeviceLike, index_of

_DEVICE_TYPE = int(torch._C._autograd.DeviceType.PrivateUse1.value)


class Stream(torch.Stream):  # type: ignore[misc]
    def __new__(cls, device: DeviceLike = None, priority: int = 0, *, stream_id: int = 0) -> Self:
        """The priority is ignored: no correct program depends on it."""
        index = index_of(device)
        handle = stream_id or _streams.pooled_stream(index)
        made: Self = super().__new__(cls, stream_id=handle, device_index=index, device_type=_DEVICE_TYPE)
        return made

    @property
    def npu_stream(self) -> int:
        """Its ACL handle."""
        return int(self.stream_id)

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.stream_id)


class _EventType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch.Event) and instance.device.type == "npu"


class Event(metaclass=_EventType):
    """Makes a torch.Event for the device. It is no subclass, since PyTorch's methods refuse those."""

    def __new__(cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> Any:
        if interprocess:
            raise NotImplementedError("ascendsim does not support torch.npu.Event(interprocess=True)")
        return torch.Event("npu", enable_timing=enable_timing, blocking=blocking)


def current_stream(device: DeviceLike = None) -> Stream:
    return Stream(device, stream_id=_streams.current_stream(index_of(device)))


def default_stream(device: DeviceLike = None) -> Stream:
    return Stream(device, stream_id=_streams.default_stream(index_of(device)))


def set_stream(stream: Any) -> None:
    if stream is not None:
        shim.ShimSetDevice(stream.device_index)
        shim.ShimSetStream(stream.device_index, stream.stream_id)


@contextmanager
def stream(stream: Any) -> Iterator[None]:
    """Makes a stream the current one inside a `with` block."""
    device, previous = _devices.current_device(), stream and current_stream(stream.device)
    set_stream(stream)
    try:
        yield
    finally:
        set_stream(previous)
        shim.ShimSetDevice(device)
