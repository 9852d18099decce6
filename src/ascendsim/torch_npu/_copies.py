"""Copies to, from and between devices. They wait where the vendor's do."""

from __future__ import annotations

import sys
import warnings
from typing import Any

import torch

from ascendsim.machine.sites import is_users
from ascendsim.torch_npu import _blocks, _requests, _streams
from ascendsim.torch_npu._fallback import run_operator
from ascendsim.torch_npu._machine import call
from ascendsim.torch_npu._operands import Tensor

_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2
_aten = torch.ops.aten
_CPU_KERNEL = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)


def copy_from(source: Any, target: Tensor, non_blocking: bool = False) -> Tensor:
    if not target.numel():
        return target
    if not isinstance(source, torch.Tensor):
        return target.fill_(source)
    if source.device == target.device:
        run_operator(_aten.copy_.default, target, source)
    elif non_blocking and _can_be_queued(source, target):
        _queue(source, target)
    elif target.is_cpu:
        target.copy_(_on_cpu(source))
    else:
        run_operator(_aten.copy_.default, target, source if source.is_cpu else _on_cpu(source))
        if not non_blocking:
            _requests.synchronize_stream(_streams.current_stream(target.get_device()))
    return target


def _can_be_queued(source: Tensor, target: Tensor) -> bool:
    """As the bytes that they are, to or from pinned memory."""
    on_host = source if source.is_cpu else target
    return bool(
        _blocks.is_pinned(on_host.untyped_storage().data_ptr())
        and (source.dtype, source.shape) == (target.dtype, target.shape)
        and all(each.is_contiguous() and not each.is_conj() and not each.is_neg() for each in (source, target))
    )


def _queue(source: Tensor, target: Tensor) -> None:
    on_host, on_device, kind = (source, target, _HOST_TO_DEVICE) if source.is_cpu else (target, source, _DEVICE_TO_HOST)
    stream = _streams.current_stream(on_device.get_device())
    _requests.copy_async(target.data_ptr(), source.data_ptr(), source.nbytes, kind, stream)
    _blocks.record_stream(on_host.untyped_storage().data_ptr(), stream)


def _on_cpu(source: Tensor) -> Tensor:
    dense = source.resolve_conj().resolve_neg().contiguous()
    copy = torch.empty(dense.shape, dtype=dense.dtype, device="cpu")
    stream = _streams.current_stream(dense.get_device())
    call("torch: copy to the CPU", _blocks.releases(), copy.data_ptr(), dense.data_ptr(), dense.nbytes, stream)
    return copy


def copy_from_and_resize(source: Tensor, target: Tensor) -> Tensor:
    return copy_from(source, target.resize_(source.shape))


def item(tensor: Tensor) -> Any:
    return _on_cpu(tensor).item()


def to_copy(source: Tensor, **options: Any) -> Tensor:
    """The chip has no doubles, so the vendor's package answers a cast to them with floats."""
    is_on_device = (options.get("device") or source.device).type == "npu"
    if is_on_device and options.get("dtype") is torch.float64 and source.dtype is not torch.float64:
        if is_users(sys._getframe(1).f_code):  # PyTorch itself casts a tensor to print it
            warnings.warn("the npu device has no float64, so the result is float32", stacklevel=2)
        options["dtype"] = torch.float32
    return _aten._to_copy.default.redispatch(_CPU_KERNEL, source, **options)


def empty_like(model: Tensor, **options: Any) -> Tensor:
    """On the device it is contiguous, whatever the model's strides."""
    is_on_device = (options.get("device") or model.device).type == "npu"
    if is_on_device and options.get("memory_format") in (None, torch.preserve_format):
        options["memory_format"] = torch.contiguous_format
    return _aten.empty_like.default.redispatch(_CPU_KERNEL, model, **options)
