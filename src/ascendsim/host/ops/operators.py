"""Phase 1, for every kind of operator: bind the arguments, find or make the plan, and hand out an executor."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from ascendsim.host.ops.executors import (
    CacheWrapper,
    Composite,
    Executor,
    Executors,
    Individual,
    Operands,
    check_tensor,
)
from ascendsim.host.ops.headers import Status
from ascendsim.host.ops.l0 import L0
from ascendsim.host.ops.objects import Tensor, TensorList
from ascendsim.host.ops.plans import FIRST_TENSOR, Buffer, View
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostThread


class Role(Enum):
    INPUT = "input"
    OUTPUT = "output"
    IN_PLACE = "input and output"
    ATTRIBUTE = "attribute"


class Parameter(NamedTuple):
    name: str
    role: Role
    is_list: bool = False
    is_optional: bool = False


@dataclass(frozen=True)
class Definition:
    """`build(host, l0, *arguments)` gets a View for each tensor, a list of them for each list, and plain values."""

    name: str
    parameters: tuple[Parameter, ...]
    build: Callable[..., object]
    identity: Hashable
    is_individual: bool = False


def plan_call(host: HostThread, definition: Definition, arguments: Sequence[Any]) -> Executor:
    """`arguments` are a Tensor, a TensorList or None for each tensor parameter, and hashable attributes."""
    operands, described = Operands(), list[Any]()
    for parameter, argument in zip(definition.parameters, arguments, strict=True):
        if argument is None and not parameter.is_optional:
            raise CallError(Status.PARAM_NULLPTR, f"{parameter.name} is null")
        described.append(
            argument if parameter.role is Role.ATTRIBUTE else bind_operand(host, operands, parameter, argument)
        )

    state = host.process.state(Executors)
    key = (definition.identity, *map(_key, described))
    plan = cached = state.find(key)
    if plan is None:
        l0 = L0(f"aclnn{definition.name}", host.system.chip.arch)
        definition.build(host, l0, *described)
        plan = l0._finish(is_individual=definition.is_individual)
    kind = Individual if plan.is_individual else CacheWrapper if cached else Composite
    return kind(host, f"aclnn{definition.name}", plan, key, operands)


def bind_operand(
    host: HostThread, operands: Operands, parameter: Parameter, argument: Tensor | TensorList | None
) -> Any:
    tensors: list[Tensor | None] = [argument] if not isinstance(argument, TensorList) else list(argument.members)
    first, views = len(operands.tensors), []
    for index, tensor in enumerate(tensors):
        operands.tensors.append(tensor)
        operands.names.append(f"{parameter.name}[{index}]" if parameter.is_list else parameter.name)
        if tensor is None:
            continue
        if tensor.destroyed_at is not None:
            Tensor.from_handle(host, tensor.handle)
        # Any other address may yet be replaced, before phase 2.
        if (allocation := host.system.memory.find(tensor.address)) and allocation.freed_at is None:
            check_tensor(host, operands.names[-1], tensor, tensor.address, tensor.layout.described_bytes)
        views.append(View(Buffer(FIRST_TENSOR + first + index), tensor.layout))
    slots = range(first, len(operands.tensors))
    if parameter.role is not Role.OUTPUT:
        operands.inputs.append(slots)
    if parameter.role is not Role.INPUT:
        operands.outputs.append(slots)
    return None if argument is None else views if parameter.is_list else views[0]


def _key(argument: Any) -> Hashable:
    """By text, since 1, 1.0 and True are equal and plan differently, as do 0.0 and -0.0."""
    if isinstance(argument, list):
        return tuple(map(_key, argument))
    return argument._layout if isinstance(argument, View) else repr(argument)
