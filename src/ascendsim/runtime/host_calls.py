"""Declares host calls: each once, as a typed Python function under its C prototype.

    @host_call("aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy)", RT)
    def malloc(host: HostThread, size: int, policy: int) -> int: ...

Parameters bind by snake_case name, and the annotation says how each arrives:

    int, float, bool          the number; for a pointer, its address (see `host.memory`)
    an IntEnum                its member; any other value is an invalid parameter
    a class with from_handle  the object behind the handle (`Stream`, `Event`, any `Resource`)
    str                       the C string
    Record                    the struct or union, passed by pointer or by value
    bytes, list[...]          the array; `counts={"pids": "num"}` names its length, which the function may omit

A null pointer is an error unless the annotation has `| None`. Pointer parameters that the function lacks are
outputs, filled in order from what it returns (a tuple for several): numbers, resources, records or dicts, strings,
bytes or lists. A result that is not the library's status comes first. Failure is `raise CallError(code, message)`.
"""

from __future__ import annotations

import ctypes
import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ascendsim.runtime import binding
from ascendsim.runtime.binding import Slot
from ascendsim.runtime.c_types import Header, Library, layout_of, plain_data
from ascendsim.runtime.errors import ACL, AclCode, CallError, RtCode
from ascendsim.support.signatures import Signature, parse_signature

if TYPE_CHECKING:
    from ascendsim.runtime.hosts import HostThread

_Function = TypeVar("_Function", bound=Callable[..., Any])
_calls: dict[str, HostCall | PythonCall] = {}


class Reply(NamedTuple):
    """A call's outcome for a Python host, as plain data. `values` are the result, if no status, then the outputs."""

    status: int
    values: tuple[Any, ...]
    message: str = ""


@dataclass(eq=False)
class HostCall:
    signature: Signature
    header: Header
    function: Callable[..., Any] | None  # None if the call is not supported
    python: str | None = None
    counts: Mapping[str, str] = field(default_factory=dict)
    optional: tuple[str, ...] = ()
    returns_value: bool = False
    on_error: object = 0
    c_body: str | None = None
    empty: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def library(self) -> Library:
        return self.header.library

    @property
    def prototype(self) -> str:
        parameters = ", ".join(parameter.declaration for parameter in self.signature.parameters)
        return f"{self.signature.result} {self.name}({parameters or 'void'})"

    @cached_property
    def returns_status(self) -> bool:
        return self.signature.result == self.library.status_type and not self.returns_value

    @cached_property
    def has_result(self) -> bool:
        return not self.returns_status and self.signature.result != "void"

    @cached_property
    def _annotations(self) -> dict[str, Any]:
        if self.function is None:
            return {parameter.python_name: int for parameter in self.signature.parameters}
        in_c = {parameter.python_name for parameter in self.signature.parameters}
        _, *parameters = inspect.signature(self.function).parameters.values()
        names = [each.name for each in parameters if each.name in in_c or each.default is each.empty]
        holder = type("Holder", (), {"__annotations__": {name: self.function.__annotations__[name] for name in names}})
        return typing.get_type_hints(holder, self.function.__globals__)

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        """One for each C parameter. A client can tell from them what to send ahead."""
        names = [parameter.name for parameter in self.signature.parameters]
        slots = []
        for parameter in self.signature.parameters:
            c_type = Slot(parameter, "").c_type
            if parameter.python_name in self._annotations:
                role = binding.role_of(self._annotations[parameter.python_name])
            elif parameter.name in self.counts.values():
                role = "count"
            elif c_type.removesuffix(" const").removesuffix("const").endswith(("*", "&")):
                role = "output"
            else:
                raise TypeError(f"the function of {self.name} ignores {parameter.name}")
            count_index = names.index(self.counts[parameter.name]) if parameter.name in self.counts else None
            size = ctypes.sizeof(binding.element_layout(c_type)) if role in ("record", "array", "output") else 0
            slots.append(Slot(parameter, role, count_index, size))
        if strangers := set(self._annotations) - {parameter.python_name for parameter in self.signature.parameters}:
            raise TypeError(f"{self.name} has no parameter {strangers.pop()}")
        return tuple(slots)

    @cached_property
    def _decoders(self) -> tuple[tuple[str, int, binding.Decoder], ...]:
        return tuple(
            (name, index, binding.decoder(slot, self._annotations[name], self.library))
            for index, slot in enumerate(self.slots)
            if (name := slot.parameter.python_name) in self._annotations
        )

    def _indices(self, *roles: str) -> tuple[int, ...]:
        return tuple(index for index, slot in enumerate(self.slots) if slot.role in roles)

    @cached_property
    def _outputs(self) -> tuple[int, ...]:
        return self._indices("output")

    @cached_property
    def python_forms(self) -> dict[int, tuple[int, ...]]:
        """The slots that a Python host fills, by how many arguments it gives: array lengths may be left out."""
        inputs = ("value", "string", "record", "array")
        return {len(form): form for form in (self._indices(*inputs, "count"), self._indices(*inputs))}

    @cached_property
    def _narrow_words(self) -> tuple[tuple[int, Any], ...]:
        """The parameters whose word must be reinterpreted before use: floats, and lengths of arrays."""
        lengths = {slot.count_index for slot in self.slots}
        return tuple(
            (index, layout_of(slot.c_type))
            for index, slot in enumerate(self.slots)
            if index in lengths
            or (slot.role == "value" and layout_of(slot.c_type) in (ctypes.c_float, ctypes.c_double))
        )

    @cached_property
    def _counts_of_work(self) -> tuple[int, ...]:
        return tuple(index for index, slot in enumerate(self.slots) if slot.parameter.name in self.empty)

    def _run(self, host: HostThread, given: Sequence[Any]) -> tuple[Any, ...]:
        if self.function is None:
            raise not_supported(self.name, self.library)
        if self.empty and not any(given[index] for index in self._counts_of_work):
            return ()
        returned = self.function(host, **{name: decode(host, given[at], given) for name, at, decode in self._decoders})
        expected = len(self._outputs) + self.has_result
        return () if expected == 0 else (returned,) if expected == 1 else tuple(returned)

    def run_for_python(self, host: HostThread, arguments: Sequence[Any]) -> tuple[Any, ...]:
        if self.function is None:
            raise not_supported(self.name, self.library)
        form = self.python_forms.get(len(arguments))
        if form is None:
            raise TypeError(f"{self.name} takes {min(self.python_forms)} arguments, not {len(arguments)}")
        given: list[Any] = [None] * len(self.slots)
        for index, argument in zip(form, arguments, strict=True):
            given[index] = argument
        return tuple(plain_data(value) for value in self._run(host, given))

    def run_for_c(self, host: HostThread, words: Sequence[int]) -> int | bytes | None:
        """Each parameter is one word: a float its own bits, a struct passed by value its address."""
        given: list[Any] = list(words)
        for index, layout in self._narrow_words:
            given[index] = binding.number_from_word(layout, words[index])
        for index in self._outputs:
            if not words[index] and (name := self.slots[index].parameter.name) not in self.optional:
                raise CallError(self.library.null_pointer, f"{name} is null")
        values = self._run(host, given)
        for index, value in zip(self._outputs, values[self.has_result :], strict=True):
            slot = self.slots[index]
            if words[index] and value is not None:
                data = binding.output_bytes(slot, value)
                if slot.count_index is not None and len(data) > given[slot.count_index] * slot.element_size:
                    raise CallError(self.library.invalid_parameter, f"{slot.parameter.name} needs {len(data)} bytes")
                host.memory.write(words[index], data)
        return binding.result_word(self.signature.result, values[0]) if self.has_result else 0

    def failure_for_c(self, status: int) -> int | bytes | None:
        return binding.result_word(self.signature.result, status if self.returns_status else self.on_error)

    def failure_for_python(self) -> tuple[Any, ...]:
        return (self.on_error,) * self.has_result + (0,) * len(self._outputs)

    def python_result(self, reply: Reply) -> Any:
        """pyACL's convention: outputs first and the status last, in a tuple only if there are several."""
        values = (*reply.values, reply.status) if self.returns_status else reply.values
        return values if len(values) > 1 else values[0] if values else None


@dataclass(eq=False)
class PythonCall:
    """A call with no C form. Its arguments and its one result must be picklable."""

    name: str
    function: Callable[..., Any]
    library: Library

    def run_for_python(self, host: HostThread, arguments: Sequence[Any]) -> tuple[Any, ...]:
        return (self.function(host, *arguments),)

    def failure_for_python(self) -> tuple[Any, ...]:
        return (None,)


class NotSupported(CallError):
    """Something that hardware does and ascendsim does not. The runtime also says so on standard error."""


def not_supported(what: str, library: Library = ACL) -> NotSupported:
    return NotSupported(library.unsupported, f"{what} is not supported by ascendsim")


def status_of(error: CallError, library: Library) -> int:
    if library.runtime_failure is not None and isinstance(error.code, AclCode | RtCode):
        return library.runtime_failure
    return int(error.code)


def host_call(
    prototype: str,
    header: Header,
    *,
    python: str | None = None,
    counts: Mapping[str, str] | None = None,
    optional: tuple[str, ...] = (),
    returns_value: bool = False,
    on_error: object = 0,
    c_body: str | None = None,
    empty: tuple[str, ...] = (),
) -> Callable[[_Function], _Function]:
    """Declare a host call. Stack several to give a function several forms, which may lack parameters with defaults.

    python: its Python name, where that doesn't follow from the C name.
    counts: for each array or bounded output, the parameter that holds its length in elements.
    optional: outputs that may be null.
    returns_value: the result has the status's C type, but is a value.
    on_error: what a call that returns a value returns when it fails.
    c_body: C++ statements that answer the call in the client, for pure functions that programs call in loops.
    empty: parameters that count its work. If all are 0, it succeeds before any other argument is looked at.
    """

    def declare(function: _Function) -> _Function:
        options = (python, counts or {}, optional, returns_value, on_error, c_body, empty)
        _register(HostCall(parse_signature(prototype), header, function, *options))
        return function

    return declare


def unsupported(header: Header, *prototypes: str) -> None:
    """Calls that compile and link, and refuse by name. A later `host_call` of the same name replaces one."""
    for prototype in prototypes:
        call = HostCall(parse_signature(prototype), header, None)
        _calls.setdefault(call.name, call)


def python_call(name: str, library: Library = ACL) -> Callable[[_Function], _Function]:
    def declare(function: _Function) -> _Function:
        _register(PythonCall(name, function, library))
        return function

    return declare


def _register(call: HostCall | PythonCall) -> None:
    if call.name in _calls and _calls[call.name].function is not None:
        raise ValueError(f"{call.name} is declared twice")
    _calls[call.name] = call


def declared_call(name: str) -> HostCall | PythonCall | None:
    """The call of this name among the libraries imported so far. `host/libraries.py` imports them on demand."""
    return _calls.get(name)


def declared_calls() -> list[HostCall]:
    """The calls with a C form among the libraries imported so far, by name."""
    return sorted((call for call in _calls.values() if isinstance(call, HostCall)), key=lambda call: call.name)
