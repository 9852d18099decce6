"""Runs any aten operator as a task on the current stream. host/torch/operators.py explains the two ways."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import torch

from ascendsim.host.torch.operators import Effects, Span
from ascendsim.runtime.host_memory import function_number
from ascendsim.torch_npu import _blocks, _indexing, _requests, _streams
from ascendsim.torch_npu._contents import contents, is_worth_keeping
from ascendsim.torch_npu._machine import call
from ascendsim.torch_npu._operands import Operand, Tensor, as_sent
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
    queued = _queue_from_known_bytes(pending, device, stream) or _queue_after_a_look(pending, device, stream, waits)
    if waits:
        _requests.synchronize_stream(stream)
    return queued.result


class _Queued(NamedTuple):
    result: Any


def _queue_from_known_bytes(pending: OperatorCall, device: int, stream: int) -> _Queued | None:
    """The usual way for small tensors: one call, and no wait for the stream. None if the machine must be asked."""
    if not pending.reads:
        return _queue(pending, pending.compute(), [], device, stream, None)
    if pending.facts.is_random or (known := contents.of(pending.reads)) is None:
        return None
    pending.known = known
    try:
        outcome = pending.compute()
    except Exception:  # the bytes may be outdated, so the error may not be the program's
        return None
    if any(mirror.shape != operand.shape for mirror, operand in zip(outcome.written, pending.written, strict=True)):
        return None
    return _queue(pending, outcome, [], device, stream, contents.era)


def _queue_after_a_look(pending: OperatorCall, device: int, stream: int, waits: bool) -> _Queued:
    undefined = _look(pending, stream, waits)
    if undefined is None:
        try:
            shapes = pending.infer()
        except (NotImplementedError, RuntimeError):  # only the data can tell, or the CPU kernel words the mistake
            undefined = _look(pending, stream, True)
        else:
            return _Queued(_defer(pending, shapes, device, stream))
    queued = _queue(pending, pending.compute(), undefined or [], device, stream, None)
    assert queued is not None
    return queued


def _look(pending: OperatorCall, stream: int, insists: bool) -> list[Span] | None:
    """Gives the undefined parts of the inputs, or None if the stream must wait for something first."""
    spans = pending.spans
    widened = [
        (each.storage, each.storage + each.storage_bytes) if is_worth_keeping(each) else span
        for each, span in zip(pending.reads, spans, strict=True)
    ]
    undefined, era = call("torch: look at inputs", _blocks.releases(), stream, widened, insists)
    contents.note_look(era, pending.reads, undefined or ())
    pending.known = contents.of(pending.reads) or {}
    if undefined is None:
        return None
    return [
        (max(start, low), min(end, high))
        for start, end in undefined
        for low, high in spans
        if start < high and low < end
    ]


def _queue(
    pending: OperatorCall, outcome: Outcome, undefined: list[Span], device: int, stream: int, era: int | None
) -> _Queued | None:
    """None if the outcome was computed from the bytes of `era`, and that is over."""
    targets, layouts = _resized(pending, outcome), [_layout_for(each) for each in outcome.new]
    effects = pending.effects(outcome, targets + layouts, undefined)
    sizes = [layout.storage_bytes for layout in layouts if layout.storage_bytes]
    sent = effects.reads, effects.writes, as_sent(effects.values), effects.undefined
    addresses = call("torch: queue operator", _blocks.releases(), pending.facts.name, stream, sent, sizes, era)
    if addresses is None:
        return None
    new = []
    for layout in layouts:
        address = addresses.pop(0) if layout.storage_bytes else 0
        if address:
            _blocks.adopt(address, layout.storage_bytes, stream)
            shim.ShimPrepare(address)
        new.append(_device_tensor(layout, device))
        targets.append(Operand(address, *layout[1:]))
    contents.note_writes(targets, effects)
    return _Queued(_result(pending, outcome, new))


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
        undefined, _ = call("torch: look at inputs", (), 0, pending.spans, False)
        effects = pending.effects(pending.compute(), targets, undefined)
        outcome = effects._replace(values=as_sent(effects.values))
    except Exception as error:  # as on a card, it fails the stream
        outcome = str(error)
    call("torch: finish operator", ticket, outcome)
