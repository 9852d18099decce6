"""One call of an aten operator: runs its CPU kernel on mirrors of the tensors, and says what that does to memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ascendsim.host.torch.operators import Effects, Span
from ascendsim.torch_npu import _indexing, _random
from ascendsim.torch_npu._operands import Mirrors, Operand, Tensor, Values, bytes_of, in_memory_order

# They replace all of their first argument, without reading it.
_OVERWRITING = """copy_ fill_ zero_ normal_ uniform_ random_ bernoulli_ exponential_ cauchy_ log_normal_ geometric_"""
# As numbers of any type these are zero, large, and negative.
_OTHER_FILLS = (0x00, 0x77, 0xF7)
_CPU = torch.device("cpu")
# They update these arguments, though their schemas don't say so. native_batch_norm does only while training.
_STATISTICS = {"native_batch_norm": (3, 4), "batch_norm_update_stats": (1, 2)}
_TRAINING = 5


class Facts(NamedTuple):
    name: str
    positions: dict[str, int]  # of the arguments
    written: frozenset[int]
    unread: frozenset[int]
    tensors: frozenset[int]  # where only a tensor will do, though PyTorch hands us a Python number
    is_random: bool
    statistics: frozenset[int]


@cache
def aten_operator(name: str) -> Any:
    """By a name such as "sum.dim_IntList"."""
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


@cache
def facts_of(operator: Any) -> Facts:
    schema = operator._schema
    arguments, short = list(enumerate(schema.arguments)), schema.name.partition("::")[2]
    written = frozenset(at for at, each in arguments if each.alias_info and each.alias_info.is_write)
    unread = {at for at, each in arguments if each.is_out} | ({0} if short in _OVERWRITING.split() else set())
    takes_numbers = torch._C._should_allow_numbers_as_tensors(short)
    tensors = frozenset(at for at, each in arguments if str(each.type) == "Tensor" and not takes_numbers)
    positions = {each.name: at for at, each in arguments}
    is_random = torch.Tag.nondeterministic_seeded in operator.tags
    return Facts(
        schema.name, positions, written, frozenset(unread), tensors, is_random, frozenset(_STATISTICS.get(short, ()))
    )


def each_item(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)([each_item(item, change) for item in value])
    return change(value)


def tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


class Outcome(NamedTuple):
    arguments: list[Any]  # as the CPU kernel got them
    result: Any
    written: list[Tensor]  # the mirrors of `OperatorCall.written`
    new: list[Tensor]  # the other tensors in the result


class OperatorCall:
    def __init__(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        self.operator, self.facts = operator, facts_of(operator)
        if self.facts.statistics and (len(args) <= _TRAINING or args[_TRAINING]):
            self.facts = self.facts._replace(written=self.facts.written | self.facts.statistics)
        self.device: int | None = None
        self.known: dict[int, bytes] = {}  # the bytes of storages that need not be mapped, by address
        self.reads: list[Operand] = []
        self.written: list[Operand] = []
        self.written_tensors: list[Tensor] = []  # a call that is kept for later must drop these
        self.cpu_tensors: list[Tensor] = []
        self._keywords = list(kwargs)
        self._places = [*range(len(args)), *(self.facts.positions[name] for name in kwargs)]
        self._values = [
            self._note(value, at) for at, value in zip(self._places, (*args, *kwargs.values()), strict=True)
        ]

    def _note(self, value: Any, at: int) -> Any:
        if type(value) in (list, tuple):
            return [self._note(item, at) for item in value]
        if isinstance(value, torch.device) and value.type == "npu":
            self._use_device(value.index if value.index is not None else torch.npu.current_device())
            return _CPU
        if not isinstance(value, torch.Tensor):
            return value
        if value.is_cpu:
            self.cpu_tensors.append(value)
            return value
        if value.layout is not torch.strided:
            raise NotImplementedError(f"ascendsim does not support {value.layout} tensors on the npu device")
        self._use_device(value.get_device())
        operand = Operand.of(value)
        if at in self.facts.written:
            self.written.append(operand)
            self.written_tensors.append(value)
        if at not in self.facts.unread and not operand.is_empty:
            self.reads.append(operand)
        return operand

    def _use_device(self, device: int) -> None:
        if self.device not in (None, device):
            raise RuntimeError(
                f"Expected all tensors to be on the same device, but found npu:{self.device} and npu:{device}"
            )
        self.device = device

    def keep_for_later(self) -> None:
        """The program may change its CPU tensors, and drop its device tensors, before the call is computed."""
        self._values = each_item(self._values, lambda item: item.clone() if isinstance(item, torch.Tensor) else item)
        self.written_tensors, self.cpu_tensors = [], []

    @property
    def spans(self) -> list[Span]:
        return [operand.span for operand in self.reads]

    def compute(self, undefined: Sequence[Span] = (), fill: int = 0) -> Outcome:
        """With `fill` in place of the undefined bytes, if those are given."""
        mirrors, read = Mirrors(self.known), {operand.storage for operand in self.reads}

        def mirror(operand: Operand) -> Tensor:
            if operand.storage in read:
                return mirrors.of(operand)
            # An output of its own, which the kernel may resize.
            return torch.empty_strided(operand.shape, operand.strides, dtype=operand.dtype, device=_CPU)

        arguments, written = self._arguments(mirror)
        mirrors.fill(undefined, fill)
        with _random.generator_of(self.device or 0) if self.facts.is_random else nullcontext():
            return self._run(arguments, written)

    def infer(self) -> Outcome:
        """Only shapes and types, from the operator's meta kernel. Raises NotImplementedError if it has none."""
        arguments, written = self._arguments(
            lambda operand: torch.empty_strided(operand.shape, operand.strides, dtype=operand.dtype, device="meta")
        )

        def on_meta(item: Any) -> Any:
            if isinstance(item, torch.Tensor) and item.is_cpu and item.dim() and item.dtype is not torch.bool:
                return item.to("meta")
            return torch.device("meta") if item is _CPU else item

        return self._run(each_item(arguments, on_meta), written)

    def _arguments(self, stand_in: Callable[[Operand], Tensor]) -> tuple[list[Any], list[Tensor]]:
        def convert(item: Any) -> Any:
            return stand_in(item) if type(item) is Operand else item

        arguments = [each_item(value, convert) for value in self._values]
        written = [
            tensor
            for at, argument in zip(self._places, arguments, strict=True)
            if at in self.facts.written
            for tensor in tensors_in(argument)
            if not any(tensor is given for given in self.cpu_tensors)
        ]
        for index, at in enumerate(self._places):
            if at in self.facts.tensors and isinstance(number := arguments[index], int | float | complex):
                dtype = torch.result_type(tensors_in(arguments)[0], number)
                arguments[index] = torch.tensor(number, dtype=dtype, device=_CPU)
        return arguments, written

    def _run(self, arguments: list[Any], written: list[Tensor]) -> Outcome:
        count = len(arguments) - len(self._keywords)
        with torch._C._DisableAutocast():
            result = self.operator(*arguments[:count], **dict(zip(self._keywords, arguments[count:], strict=True)))
        new = [tensor for tensor in tensors_in(result) if not any(tensor is mirror for mirror in written)]
        if any(tensor.layout is not torch.strided for tensor in new):
            raise NotImplementedError(
                f"ascendsim does not support sparse results of {self.facts.name} on the npu device"
            )
        return Outcome(arguments, result, written, new)

    def effects(self, outcome: Outcome, targets: Sequence[Operand], undefined: Sequence[Span]) -> Effects:
        """`targets` are where the written and the new tensors go."""
        name, reads = self.facts.name, [operand.footprint for operand in self.reads]
        first, others = self._values[0], outcome.arguments[1 : len(self._values) - len(self._keywords)]
        is_indexed = bool(self.reads) and self.reads[0] is first
        chosen = None
        if is_indexed and name in _indexing.GATHERS:
            reads[:1] = _indexing.gathered(name, first, others).footprints()
        elif is_indexed and name in _indexing.SCATTERS:
            chosen = _indexing.scattered(name, first, others)
            del reads[0]  # its write of the same elements races with all that its read would

        def stored(run: Outcome) -> list[Values]:
            if chosen is not None:
                return chosen.values_in(run.written[0])
            pairs = zip([*run.written, *run.new], targets, strict=True)
            return [_stored(tensor, target) for tensor, target in pairs if not target.is_empty]

        writes = (
            [target.footprint for target in targets if not target.is_empty] if chosen is None else chosen.footprints()
        )
        values = stored(outcome)
        if not undefined or self.facts.is_random:
            return Effects(reads, writes, values, None)
        sizes = [target.dtype.itemsize for target in targets if not target.is_empty][: len(values)]
        return Effects(reads, writes, values, self._undefined(values, sizes, undefined, stored))

    def _undefined(
        self, values: list[Values], sizes: list[int], spans: Sequence[Span], stored: Callable[[Outcome], list[Values]]
    ) -> list[NDArray[np.bool_]] | None:
        """An element of a result is undefined if it changes when other bytes stand in for the undefined ones."""
        masks = [np.zeros(len(each), np.bool_) for each in values]
        for fill in _OTHER_FILLS:
            try:
                for mask, first, other in zip(masks, values, stored(self.compute(spans, fill)), strict=True):
                    mask |= np.frombuffer(first, np.uint8) != np.frombuffer(other, np.uint8)
            except (RuntimeError, IndexError, ValueError):  # they serve as indices or sizes
                return [np.ones_like(mask) for mask in masks]
        masks = [mask.reshape(-1, size).any(axis=1).repeat(size) for mask, size in zip(masks, sizes, strict=True)]
        return masks if any(mask.any() for mask in masks) else None


def _stored(values: Tensor, target: Operand) -> Values:
    """The bytes that the target's footprint gets."""
    if values.dtype is not target.dtype or values.shape != target.shape:  # a meta kernel said otherwise
        values = (
            values.to(target.dtype).reshape(target.shape)
            if values.numel()
            else values.new_zeros(target.shape, dtype=target.dtype)
        )
    if values.is_conj() != target.is_conj or values.is_neg() != target.is_neg or target.is_conj or target.is_neg:
        values = values.conj() if target.is_conj else values
        values = (-values if target.is_neg else values).resolve_conj().resolve_neg()
    return bytes_of(in_memory_order(values, target.strides))
