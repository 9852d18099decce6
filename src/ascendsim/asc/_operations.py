"""Turns declared operations into the functions that Python kernels call."""

from __future__ import annotations

import copy
import dataclasses
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from ascendsim.asc._dispatch import Dispatcher
from ascendsim.isa import tensors
from ascendsim.isa.cpp_types import TYPES, Record, declaration_of
from ascendsim.isa.declare import Argument, Operation, operations
from ascendsim.isa.wire import codec_for, element_type
from ascendsim.machine.core import RUNNING_CORE, Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.python_sites import python_site

_UNSET = inspect.Parameter.empty


def running_core() -> Core:
    """The calling kernel's core, standing at the line that called our caller."""
    core = RUNNING_CORE.get()
    if core is None:
        raise RuntimeError("this call works only inside a kernel: mark the function @asc.jit and launch it")
    core.site = python_site(sys._getframe(2))
    return core


def names(group: str) -> list[str]:
    return [*overloads_of(group), *_types(group)]


def lookup(group: str, name: str, module: str) -> Any:
    """A function, enumeration or record of a group, for a module's `__getattr__`."""
    if name in overloads_of(group):
        return _function(name, overloads_of(group)[name], module)
    if name in _types(group):
        return _types(group)[name]
    raise AttributeError(f"{module}.{name} is not supported; `ascendsim api` lists what is")


@cache
def overloads_of(group: str) -> dict[str, list[Operation]]:
    by_name = defaultdict(list)
    for operation in operations(group):
        for name in operation.python_names:
            by_name[name].append(operation)
    return dict(by_name)


@cache
def _types(group: str) -> dict[str, type]:
    operations(group)
    public = (each for each in TYPES.values() if each.group == group and each.namespace != "ascendsim")
    return {each.python.__name__: each.python for each in public}


class _Binding:
    """How calls with one pattern of argument types reach one overload."""

    def __init__(self, operation: Operation, sources: Sequence[tuple[int | str | slice | None, Any]]) -> None:
        self.operation = operation
        self._sources = sources  # for each parameter: a position, a keyword, the rest, or None and its default
        self.reusable = operation.reusable and not any(map(_is_filled, operation.arguments))
        self.varying = sources[operation.varying][0] if operation.varying >= 0 else None
        self._converters = [
            (index, convert)
            for index, each in enumerate(operation.arguments)
            if (convert := _converter(operation, each))
        ]
        alike = defaultdict(list)
        for index, argument in enumerate(operation.arguments):
            alike[element_type(argument.cpp)].append(index)
        self._alike = [indices for name, indices in alike.items() if name is not None and len(indices) > 1]

    def values(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        values: list[Any] = [
            default if source is None else kwargs[source] if isinstance(source, str) else args[source]
            for source, default in self._sources
        ]
        for index, convert in self._converters:
            if values[index] is not None:
                values[index] = convert(values[index])
        for first, *others in self._alike:
            for other in others:
                if isinstance(values[other], tensors.Tensor) and values[other].dtype is not values[first].dtype:
                    one, two = (f"{self.operation.arguments[i].name} is {values[i].dtype}" for i in (first, other))
                    raise InvalidArgument(f"{self.operation.name} needs one type, but {one} and {two}")
        return values


def _converter(operation: Operation, argument: Argument) -> Callable[[Any], Any] | None:
    """Calls are kept, and a kernel may change its objects later: so those are copied."""
    codec = argument.codec
    if codec.enum is not None:
        return codec.enum
    if codec.bounds is not None:
        low, high = codec.bounds
        return lambda value: _within(int(value), low, high, f"{operation.name}'s {argument.name}")
    if codec.code == "e":
        return plain
    if dataclasses.is_dataclass(codec.accepts[0]):
        return _checked_record
    if codec.code in ("L", "G"):
        return copy.copy
    return plain if codec.code == "b" or (codec.code.endswith("]") and not _is_filled(argument)) else None


def _is_filled(argument: Argument) -> bool:
    """An array that the operation writes to."""
    return bool(argument.cpp.array) and not argument.cpp.type.startswith("const")


def plain(value: Any) -> Any:
    """With Python's own numbers: NumPy's would wrap in the arithmetic on sizes."""
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(plain, value))
    if hasattr(type(value), "__dataclass_fields__"):
        record = copy.copy(value)
        vars(record).update({name: plain(field) for name, field in vars(value).items()})
        return record
    if isinstance(value, tensors.Tensor):
        return copy.copy(value)
    return value.item() if isinstance(value, np.generic) else value


def _within(value: int, low: int, high: int, what: str) -> int:
    if high == (1 << 64) - 1:
        return value & high  # masks are often written as -1
    if not low <= value <= high:
        raise InvalidArgument(f"{what} is {value}; its type holds {low} to {high}")
    return value


def _checked_record(given: Any) -> Any:
    value = plain(given)
    for name, (low, high) in _field_bounds(value.__class__):
        _within(int(getattr(value, name)), low, high, f"{type(value).__name__}.{name}")
    return value


@cache
def _field_bounds(python: type) -> list[tuple[str, tuple[int, int]]]:
    record = declaration_of(next(base for base in python.__mro__ if "__dataclass_fields__" in vars(base)))
    assert isinstance(record, Record)
    codecs = {field.python_name: codec_for(field.cpp, ["T", "U"]) for field in record.fields}
    return [(name, codec.bounds) for name, codec in codecs.items() if codec.bounds is not None]


def _bind(operation: Operation, args: Sequence[Any], kwargs: dict[str, Any], *, surplus: bool) -> _Binding | None:
    parameters = list(inspect.signature(operation.function).parameters.values())[1:]
    unused, taken = set(kwargs), 0
    sources: list[tuple[int | str | slice | None, Any]] = []
    for parameter, argument in zip(parameters, operation.arguments, strict=True):
        if argument.codec.code == "...":
            sources.append((slice(taken, None), None))
            taken = len(args)
            continue
        source: int | str | None
        if taken < len(args):
            source, value, taken = taken, args[taken], taken + 1
        elif parameter.name in unused:
            source, value = parameter.name, kwargs[parameter.name]
            unused.remove(parameter.name)
        elif parameter.default is not _UNSET:
            source, value = None, parameter.default
        else:
            return None
        is_default = source is None or (value is None and parameter.default is None)
        if not is_default and not _fits(value, argument):
            return None
        sources.append((source, parameter.default))
    hints = [each.python_name for each in operation.signature.parameters if each.name in operation.hints]
    hints += [each.python_name for each in operation.signature.template if each.name in operation.hints]
    if len(args) - taken > len(hints) * surplus or unused - set(hints):
        return None
    return _Binding(operation, sources)


def _fits(value: Any, argument: Argument) -> bool:
    wanted = argument.codec.enum
    if wanted is not None and type(value) is not int:
        return isinstance(value, wanted)
    return isinstance(value, argument.codec.accepts)


def _resolve(name: str, overloads: Sequence[Operation], args: Sequence[Any], kwargs: dict[str, Any]) -> _Binding:
    core = RUNNING_CORE.get()
    assert core is not None
    # A form that uses every argument comes before one that would take the last ones for hints.
    for surplus in (False, True):
        for operation in sorted(overloads, key=lambda each: not each.supported(core.arch)):
            if binding := _bind(operation, args, kwargs, surplus=surplus):
                return binding
    given = [type(arg).__name__ for arg in args] + [f"{key}={type(value).__name__}" for key, value in kwargs.items()]
    forms = "; ".join(dict.fromkeys(f"({', '.join(each.name for each in op.arguments)})" for op in overloads))
    raise TypeError(f"no form of {name} takes ({', '.join(given)}). Its forms: {forms}")


def _function(name: str, overloads: Sequence[Operation], module: str) -> Callable[..., Any]:
    dispatch = Dispatcher(partial(_resolve, name, overloads)).call

    def call(*args: Any, **kwargs: Any) -> Any:
        result = dispatch(running_core(), args, kwargs)
        if type(result) is tensors.Pointer:
            from ascendsim.asc._tensors import GlobalAddress

            return GlobalAddress(result.address, result.dtype)
        return result

    call.__name__ = call.__qualname__ = name
    call.__module__ = module
    call.__doc__ = "\n".join(operation.prototype for operation in overloads)
    return call
