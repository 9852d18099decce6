"""Registers the npu device with PyTorch."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch

from ascendsim.torch_npu import _autocast, _blocks, _copies, _requests, npu
from ascendsim.torch_npu._fallback import run_operator
from ascendsim.torch_npu._operator_call import aten_operator

_KEY = "PrivateUse1"
_OWN = {
    "_copy_from": _copies.copy_from,
    "_copy_from_and_resize": _copies.copy_from_and_resize,
    "_local_scalar_dense": _copies.item,
    "_to_copy": _copies.to_copy,
    "empty_like": _copies.empty_like,
    "record_stream": lambda tensor, stream: _blocks.record_stream(
        tensor.untyped_storage().data_ptr(), stream.stream_id
    ),
}
# Their composite kernels ask the device for a convolution of its own.
_WHOLE = ("convolution", "convolution_backward", "_convolution")
# PyTorch drops a library's kernels with the object.
_libraries = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")


def register() -> None:
    aten, everything = _libraries
    _requests.serve()
    torch.utils.rename_privateuse1_backend("npu")
    torch._register_device_module("npu", npu)
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)
    for name, kernel in _OWN.items():
        aten.impl(name, kernel, _KEY)
    for key in ("Conjugate", "Negative"):  # or else resolving these bits would copy, and so on for ever
        aten.impl("_copy_from", torch.library.fallthrough_kernel, key)
    for name in (*_WHOLE, *_with_cpu_and_composite_kernels()):
        aten.impl(name, partial(_run_named, name), _KEY)
    everything.fallback(run_operator, _KEY)
    _autocast.register(aten, everything)


def _with_cpu_and_composite_kernels() -> list[str]:
    """Left to themselves these would take the composite one, which is several tasks and may round otherwise."""

    def having(key: str) -> set[str]:
        return set(torch._C._dispatch_get_registrations_for_dispatch_key(key))

    composite = having("CompositeExplicitAutograd") | having("CompositeExplicitAutogradNonFunctional")
    names = composite & having("CPU") - having(_KEY)
    return [name.removeprefix("aten::") for name in sorted(names) if name.startswith("aten::")]


def _run_named(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return run_operator(aten_operator(name), *args, **kwargs)
