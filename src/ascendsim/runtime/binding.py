"""Turns a caller's arguments into those of a declared function, and its results back."""

from __future__ import annotations

import ctypes
import operator
import os
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from ascendsim.runtime.c_types import Layout, Library, Record, build, is_record, layout_of, plain_type, pointee_of
from ascendsim.runtime.errors import CallError
from ascendsim.support.signatures import Parameter

if TYPE_CHECKING:
    from ascendsim.runtime.hosts import HostThread

WORD_MASK = 2**64 - 1
_LONGEST_ARRAY_BYTES = 2**31
_SIGNED = (ctypes.c_int8, ctypes.c_int16, ctypes.c_int32, ctypes.c_int64)

Decoder = Callable[["HostThread", Any, Sequence[Any]], Any]


@dataclass(frozen=True)
class Slot:
    """A C parameter, and how the declared function takes it."""

    parameter: Parameter
    role: str  # "value", "string", "record" (by pointer or by value), "array", "count" (of an array) or "output"
    count_index: int | None = None  # the parameter that holds an array's or an output's length
    element_size: int = 0  # bytes of a record, or of one element of an array or output

    @property
    def c_type(self) -> str:
        return self.parameter.type + ("*" if self.parameter.array else "")


def role_of(annotation: object) -> str:
    kinds = _alternatives(annotation) - {type(None)}
    if kinds == {str}:
        return "string"
    if kinds and kinds <= set(typing.get_args(Record)):
        return "record"
    if kinds == {bytes} or any(typing.get_origin(kind) is list for kind in kinds):
        return "array"
    return "value"


def element_layout(c_type: str) -> Layout:
    if not plain_type(c_type).endswith(("*", "&")):
        return layout_of(c_type)
    return pointee_of(c_type) or ctypes.c_uint8


def decoder(slot: Slot, annotation: object, library: Library) -> Decoder:
    """`decode(host, given, all_given)`. An integer is a C word; anything else is a Python host's own value."""
    if slot.role == "value":
        return _value_decoder(slot, annotation, library)
    nullable = type(None) in _alternatives(annotation)
    (kind, *_) = _alternatives(annotation) - {type(None)}
    name, layout = slot.parameter.name, element_layout(slot.c_type)
    readers: dict[str, Callable[..., Any]] = {"string": _read_string, "record": _read_record, "array": _read_array}
    read = readers[slot.role]

    def decode(host: HostThread, given: Any, all_given: Sequence[Any]) -> Any:
        count = None if slot.count_index is None else all_given[slot.count_index]
        if given is None or (type(given) is int and given == 0):
            if count == 0 and not nullable:
                return kind()
            if not nullable:
                raise CallError(library.null_pointer, f"{name} is null")
            return None
        if count is not None and not 0 <= count * slot.element_size <= _LONGEST_ARRAY_BYTES:
            raise CallError(library.invalid_parameter, f"{name} cannot have {count} elements")
        return read(host, given, layout, kind, count)

    return decode


def _read_string(host: HostThread, given: Any, *_: object) -> str:
    if isinstance(given, str | os.PathLike):
        return os.fsdecode(given)
    return host.memory.read_string(operator.index(given))


def _read_record(host: HostThread, given: Any, layout: Layout, *_: object) -> Any:
    if isinstance(given, int):
        given = host.memory.read(given, ctypes.sizeof(layout))
    return layout.from_buffer_copy(given) if isinstance(given, bytes) else build(layout, given)


def _read_array(host: HostThread, given: Any, layout: Layout, kind: Any, count: int | None) -> Any:
    if isinstance(given, int):
        if count is None:
            raise TypeError("an address needs its length")
        given = host.memory.read(given, count * ctypes.sizeof(layout)) if count else b""
        if kind is not bytes:
            given = (layout * count).from_buffer_copy(given)
    elif count is not None and count > len(given):
        raise TypeError(f"expected {count} elements, not {len(given)}")
    if kind is bytes:
        return bytes(given)
    items = [build(layout, item) if is_record(layout) else item for item in given[:count]]
    (item_kind,) = typing.get_args(kind)
    if item_kind is str:
        return [_read_string(host, item) for item in items]
    return [item_kind.from_handle(host, item) for item in items] if hasattr(item_kind, "from_handle") else items


def _value_decoder(slot: Slot, annotation: object, library: Library) -> Decoder:
    layout, name = layout_of(slot.c_type), slot.parameter.name
    nullable = type(None) in _alternatives(annotation)
    (kind, *_) = _alternatives(annotation) - {type(None)}
    if layout in (ctypes.c_float, ctypes.c_double):
        return lambda host, given, _: float(given)
    bits = 8 * ctypes.sizeof(layout)
    mask, bias = 2**bits - 1, 2 ** (bits - 1) if layout in _SIGNED else 0

    def integer(host: HostThread, given: Any, _: object) -> int:
        try:
            return 0 if given is None else ((operator.index(given) + bias) & mask) - bias
        except TypeError:
            wanted = "an address" if slot.c_type.endswith("*") else "an integer"
            raise TypeError(f"{name} must be {wanted}, not {type(given).__name__}") from None

    def resource(host: HostThread, given: Any, _: object) -> Any:
        handle = 0 if given is None else operator.index(given)
        return None if nullable and not handle else kind.from_handle(host, handle)

    def member(host: HostThread, given: Any, _: object) -> Any:
        number = integer(host, given, None)
        try:
            return kind(number)
        except ValueError:
            raise CallError(library.invalid_parameter, f"{number} is not a valid {name}") from None

    if hasattr(kind, "from_handle"):
        return resource
    if isinstance(kind, type) and issubclass(kind, IntEnum):
        return member
    return (lambda host, given, _: bool(integer(host, given, None))) if kind is bool else integer


def _alternatives(annotation: object) -> set[Any]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return set(typing.get_args(annotation)) if is_union else {annotation}


def number_from_word(layout: Layout, word: int) -> Any:
    return layout.from_buffer_copy(word.to_bytes(8, "little")).value


def output_bytes(slot: Slot, value: object) -> bytes:
    layout = element_layout(slot.c_type)
    if isinstance(value, str):
        return os.fsencode(value) + b"\0"
    if isinstance(value, bytes):
        return value
    items = value if isinstance(value, list) else [value]
    return b"".join(bytes(build(layout, item)) for item in items)


def result_word(c_type: str, value: Any) -> int | bytes | None:
    """A `const char*` result is its bytes or None, a struct its bytes, anything else a 64-bit word."""
    if plain_type(c_type) == "char*":
        return os.fsencode(value) if value else (b"" if value == "" else None)
    if c_type == "void":
        return 0
    layout = layout_of(c_type)
    if is_record(layout):
        return bytes(build(layout, value or {}))
    if layout in (ctypes.c_float, ctypes.c_double):
        return int.from_bytes(bytes(layout(value or 0)), "little")
    return int(getattr(value, "handle", value) or 0) & WORD_MASK
