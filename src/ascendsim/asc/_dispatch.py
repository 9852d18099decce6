"""The way of a Python kernel's call to its operation, by what earlier calls have left prepared."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol

import numpy as np

from ascendsim.isa.declare import Operation
from ascendsim.isa.prepared import MOST_CALLS, AddressCall, Call, InstructionCall, NumberCall, call_of, run_once
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Pointer


class Binding(Protocol):
    operation: Operation
    reusable: bool
    varying: int | str | slice | None  # the position or keyword of the operation's varying argument

    def values(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]: ...


class Dispatcher:
    """For one Python name, with all its overloads."""

    def __init__(self, resolve: Callable[[Sequence[Any], dict[str, Any]], Binding]) -> None:
        self._resolve = resolve
        self._bindings: dict[tuple[object, ...], Binding] = {}

    def call(self, core: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        given = [*args, *kwargs.values()]
        types = (core.arch, *[type(value) for value in given], *kwargs)
        binding = self._bindings.get(types)
        if binding is None:
            binding = self._bindings[types] = self._resolve(args, kwargs)
        result = _run(core, binding, given, args, kwargs)
        core.count_step()
        return result


def _run(core: Any, binding: Binding, given: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    operation, varying = binding.operation, binding.varying
    if not binding.reusable and varying is None:
        values = binding.values(args, kwargs)
        return run_once(core, operation, values) if operation.admit(core, values) else None
    parts = [*[_identity(value) for value in given], binding, core.site]
    argument: Any = None
    if varying is not None:
        index = varying if isinstance(varying, int) else len(args) + list(kwargs).index(str(varying))
        argument = given[index]
        parts[index] = argument.dtype if isinstance(argument, (GlobalTensor, Pointer)) else None
    key = tuple(parts)
    calls: dict[Hashable, Call] = core.storage.prepared
    call = calls.get(key)
    if call is None:
        values = binding.values(args, kwargs)
        if not operation.admit(core, values):
            return None
        if varying is None and operation.varying >= 0:  # that argument has its default
            call = InstructionCall(core.site, operation, values)
        else:
            call = call_of(core, operation, values)
        if len(calls) > MOST_CALLS:
            calls.clear()
        calls[key] = call
    if isinstance(call, AddressCall):
        call.run_at(core, argument.address, argument.limit if isinstance(argument, GlobalTensor) else 0)
    elif isinstance(call, NumberCall):
        number = argument.item() if isinstance(argument, np.generic) else argument
        call.run_with(core, number, _identity(number))
    else:
        return call.run(core)
    return None


def _identity(value: object) -> Hashable:
    """What an argument of a reusable call is known by."""
    if isinstance(value, LocalTensor):
        return value.dtype, value.position, value.offset, value.limit
    if isinstance(value, (int, GlobalTensor)):
        return value
    if isinstance(value, Pointer):
        return value.dtype, value.address
    if isinstance(value, (list, tuple, np.ndarray)):
        return tuple([_identity(each) for each in value])
    if dataclasses.is_dataclass(value):
        return tuple([_identity(each) for each in vars(value).values()])
    return value if value else repr(value)  # tells -0.0 from 0.0
