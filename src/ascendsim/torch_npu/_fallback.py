"""Runs any aten operator as a task on the current stream. host/torch/operators.py explains the two ways."""

from __future__ import annotations

import itertools
from typing import Any

import torch

from ascendsim.host.torch.operators import Effects
from ascendsim.runtime.host_memory import function_number
from ascendsim.torch_npu import _blocks, _indexing, _requests, _streams
from ascendsim.torch_npu._machine import call
from ascendsim.torch_npu._operands import Operand, Tensor
from ascendsim.torch_npu._operator_call import OperatorCall, Outcome, each_item
from ascendsim.torch_npu._shim import shim

# The host needs their result, or its shape, so a card waits for them too.
_WAITING = frozenset(
    f"aten::{name}"
    for name in "equal allclose nonzero masked_select bincount unique_consecutive unique_dim _unique _unique2".split()  # noqa: SIM905
)
_TAKE_CPU_TENSORS = frozenset(
    {*_indexing.GATHERS, *_indexing.SCATTERS, "aten::copy_", "aten::_ctc_loss", "aten::_ctc_loss_backward"}
) - {"aten::gather", "aten::index_select"}

_tickets = itertools.count(1)
_deferred: dict[int, tuple[OperatorCall, list[Operand]]] = {}


def run_operator(operator: Any, *args: Any, **kwargs: Any) -> Any:
    pending = OperatorCall(operator, args, kwargs)
    name = pending.facts.name
    if not name.startswith("aten::"):
        raise NotImplementedError(f"{name} has no kernel for the npu device (the dispatch key PrivateUse1)")
    device = shim.ShimDevice() if pending.device is None else pending.device
    if name not in _TAKE_CPU_TENSORS and any(tensor.dim() for tensor in pending.cpu_tensors):
        raise RuntimeError(f"Expected all tensors to be on the same device, but {name} got npu:{device} and cpu")
    stream, waits = _streams.current_stream(device), name in _WAITING
    undefined = call("torch: look at inputs", _blocks.releases(), stream, pending.spans, waits)
    if undefined is None:
        try:
            shapes = pending.infer()
        except (NotImplementedError, RuntimeError):  # only the data can tell, or the CPU kernel words the mistake
            undefined = call("torch: look at inputs", (), stream, pending.spans, True)
        else:
            return _defer(pending, shapes, device, stream)
    outcome = pending.compute()
    targets = [*_resized(pending, outcome), *map(_layout_for, outcome.new)]
    effects = pending.effects(outcome, targets, undefined)
    sizes = [target.storage_bytes for target in targets[len(outcome.written) :]]
    addresses = iter(call("torch: queue operator", name, stream, effects, [size for size in sizes if size]))
    new = []
    for target in targets[len(outcome.written) :]:
        if target.storage_bytes:
            _blocks.adopt(address := next(addresses), target.storage_bytes, stream)
            shim.ShimPrepare(address)
        new.append(_device_tensor(target, device))
    if waits:
        _requests.synchronize_stream(stream)
    return _result(pending, outcome, new)


def _layout_for(result: Tensor) -> Operand:
    """That of a new device tensor: dense, and with the result's own strides if those are."""
    strides = result.stride() if result.is_contiguous() else torch.empty_like(result, device="meta").stride()
    return Operand(0, result.nbytes, 0, tuple(result.shape), strides, result.dtype, False, False)


def _device_tensor(layout: Operand, device: int) -> Tensor:
    return torch.empty_strided(layout.shape, layout.strides, dtype=layout.dtype, device=torch.device("npu", device))


def _resized(pending: OperatorCall, outcome: Outcome) -> list[Operand]:
    """An `out` argument takes the shape that the kernel gave its mirror."""
    targets = []
    for operand, tensor, mirror in zip(pending.written, pending.written_tensors, outcome.written, strict=True):
        if mirror.shape != operand.shape:
            tensor.resize_(mirror.shape).as_strided_(mirror.shape, _layout_for(mirror).strides)
            operand = Operand.of(tensor)
        targets.append(operand)
    return targets


def _result(pending: OperatorCall, outcome: Outcome, new: list[Tensor]) -> Any:
    pairs = zip([*outcome.written, *outcome.new], [*pending.written_tensors, *new], strict=True)
    on_device = {id(mirror): tensor for mirror, tensor in pairs}
    return each_item(outcome.result, lambda item: on_device.get(id(item), item))


def _defer(pending: OperatorCall, shapes: Outcome, device: int, stream: int) -> Any:
    new = [_device_tensor(_layout_for(each), device) for each in shapes.new]
    targets, result = [*_resized(pending, shapes), *map(Operand.of, new)], _result(pending, shapes, new)
    pending.keep_for_later()
    _deferred[ticket := next(_tickets)] = pending, targets
    call("torch: defer operator", pending.facts.name, stream, function_number(_compute_deferred), ticket)
    return result


def _compute_deferred(ticket: int) -> None:
    """The machine calls this, on a thread of its own, when the task's turn has come."""
    pending, targets = _deferred.pop(ticket)
    outcome: Effects | str
    try:
        undefined = call("torch: look at inputs", (), 0, pending.spans, False)
        outcome = pending.effects(pending.compute(), targets, undefined)
    except Exception as error:  # as on a card, it fails the stream
        outcome = str(error)
    call("torch: finish operator", ticket, outcome)
