"""Declares the C headers of host libraries: their enums, structs, typedefs and constants.

A declaration yields both the header's text and the ctypes layout that decodes the type.
"""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import Any, TypeVar

from ascendsim.support.signatures import parse_signature

Record = ctypes.Structure | ctypes.Union
"""A decoded struct or union. Fields keep their C names, and pointers in it are integers."""

Layout = Any  # a ctypes class
_Enum = TypeVar("_Enum", bound=IntEnum)

_layouts: dict[str, Layout] = {
    **{f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("size_t", "uintptr_t", "unsigned long", "unsigned long long"), ctypes.c_uint64),
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t", "long", "long long"), ctypes.c_int64),
    **dict.fromkeys(("unsigned", "unsigned int"), ctypes.c_uint32),
    "int": ctypes.c_int32,
    "short": ctypes.c_int16,
    "unsigned short": ctypes.c_uint16,
    "char": ctypes.c_char,
    "signed char": ctypes.c_int8,
    "unsigned char": ctypes.c_uint8,
    "bool": ctypes.c_bool,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}
_callback_types: set[str] = set()
_constants: dict[str, int] = {}
_headers: dict[str, Header] = {}


@dataclass(frozen=True)
class Library:
    """A host library, and how its calls say that they failed."""

    name: str  # "ascendcl" for libascendcl.so
    status_type: str
    invalid_parameter: int
    null_pointer: int
    unsupported: int
    runtime_failure: int | None = None  # replaces an ACL code raised beneath one of this library's calls


@dataclass(eq=False)
class Header:
    """A header to generate: `includes`, then `declarations` in order, then the prototypes of its calls."""

    path: str
    library: Library
    includes: tuple[str, ...] = ()  # "acl/acl_base.h" or "<stdio.h>"; stdint, stddef and stdbool are implied
    declarations: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        _headers[self.path] = self

    def verbatim(self, text: str) -> None:
        self.declarations.append(text)

    def constants(self, prefix: str = "", /, **values: int) -> None:
        for name, value in values.items():
            _constants[prefix + name] = value
            self.verbatim(f"#define {prefix}{name} {value if value >= 0 else f'({value})'}")

    def constants_of(self, prefix: str) -> Callable[[type[_Enum]], type[_Enum]]:
        """Decorates an IntEnum whose members are plain constants in C."""

        def declare(members: type[_Enum]) -> type[_Enum]:
            self.constants(prefix, **{name: int(value) for name, value in members.__members__.items()})
            return members

        return declare

    def typedef(self, existing: str, *names: str) -> None:
        for name in names:
            _layouts[name] = layout_of(existing)
            self.verbatim(f"typedef {existing} {name};")

    def handles(self, *names: str) -> None:
        self.typedef("void*", *names)

    def opaque(self, *names: str) -> None:
        """Structs that programs only ever point at."""
        self.declarations.extend(f"typedef struct {name} {name};" for name in names)

    def callback(self, prototype: str) -> None:
        """A function pointer type, written as a prototype: `void aclrtCallback(void* userData)`."""
        signature = parse_signature(prototype)
        parameters = ", ".join(parameter.declaration for parameter in signature.parameters) or "void"
        _layouts[signature.name] = ctypes.c_uint64
        _callback_types.add(signature.name)
        self.verbatim(f"typedef {signature.result} (*{signature.name})({parameters});")

    def enum(self, name: str, prefix: str = "", suffix: str = "") -> Callable[[type[_Enum]], type[_Enum]]:
        """Decorates an IntEnum; its members are `prefix + member + suffix` in C."""

        def declare(members: type[_Enum]) -> type[_Enum]:
            self._enum(name, {prefix + key + suffix: int(value) for key, value in members.__members__.items()})
            return members

        return declare

    def enumerators(self, name: str, prefix: str, members: str) -> None:
        """An enum that Python code has no use for, counted as in C: `"LOW HIGH RESERVED=0xFFFF"`."""
        values, following = {}, 0
        for member in members.split():
            key, _, given = member.partition("=")
            values[prefix + key] = int(given, 0) if given else following
            following = values[prefix + key] + 1
        self._enum(name, values)

    def _enum(self, name: str, values: dict[str, int]) -> None:
        _constants.update(values)
        _layouts[name] = ctypes.c_int32 if max(values.values()) < 2**31 else ctypes.c_uint32
        body = ",\n".join(f"    {key} = {value}" for key, value in values.items())
        self.verbatim(f"typedef enum {name} {{\n{body}\n}} {name};")

    def struct(self, name: str, fields: str, *, cxx: str = "") -> type[ctypes.Structure]:
        """`fields` is C: `"uint32_t id; char name[32]; union { int a; float b; } value"`. `cxx` adds C++ members."""
        layout: type[ctypes.Structure] = self._record("struct", name, fields, cxx)
        return layout

    def union(self, name: str, fields: str) -> type[ctypes.Union]:
        layout: type[ctypes.Union] = self._record("union", name, fields, "")
        return layout

    def _record(self, kind: str, name: str, fields: str, cxx: str) -> Layout:
        _layouts[name] = _record_layout(kind, name, fields)
        body = "".join(f"    {member};\n" for member in _members(fields))
        extra = f"#ifdef __cplusplus\n    {cxx}\n#endif\n" if cxx else ""
        self.verbatim(f"typedef {kind} {name} {{\n{body}{extra}}} {name};")
        return _layouts[name]


def declared_headers() -> dict[str, Header]:
    return _headers


def declared_constants() -> Mapping[str, int]:
    """Every constant and enumerator, by its C name."""
    return _constants


@cache
def plain_type(c_type: str) -> str:
    """The type without its qualifiers."""
    return " ".join(re.sub(r"\b(const|volatile|struct|enum|union)\b", "", c_type).split()).replace(" *", "*")


def layout_of(c_type: str) -> Layout:
    name = plain_type(c_type)
    if name.endswith(("*", "&")):
        return ctypes.c_uint64
    if name not in _layouts:
        raise TypeError(f"the C type {name} is not declared")
    return _layouts[name]


def pointee_of(c_type: str) -> Layout | None:
    """The layout behind a pointer or reference; None for void, opaque types and non-pointers."""
    name = plain_type(c_type)
    if not name.endswith(("*", "&")):
        return None
    return ctypes.c_uint64 if name[:-1].endswith("*") else _layouts.get(name[:-1].strip())


def is_callback(c_type: str) -> bool:
    return plain_type(c_type) in _callback_types


def is_record(layout: Layout) -> bool:
    return layout is not None and issubclass(layout, ctypes.Structure | ctypes.Union)


def build(layout: Layout, value: object) -> Any:
    """A ctypes value from plain data: dicts for records, sequences for arrays."""
    if isinstance(value, layout):
        return value
    if is_record(layout):
        if not isinstance(value, Mapping):
            raise TypeError(f"expected a dict for {layout.__name__}, not {type(value).__name__}")
        record, layouts = layout(), _field_layouts(layout)
        for key, item in value.items():
            if key not in layouts:
                raise TypeError(f"{layout.__name__} has no field {key!r}")
            built = build(layouts[key], item)
            ctypes.memmove(ctypes.addressof(record) + getattr(layout, key).offset, bytes(built), ctypes.sizeof(built))
        return record
    if issubclass(layout, ctypes.Array):
        if isinstance(value, str | bytes):
            data = os.fsencode(value) if isinstance(value, str) else value
            return layout.from_buffer_copy(data.ljust(ctypes.sizeof(layout), b"\0"))
        if not isinstance(value, list | tuple):
            raise TypeError(f"expected a list, not {type(value).__name__}")
        return layout(*(build(layout._type_, item) for item in value))
    return layout(getattr(value, "handle", value))


def plain_data(value: object) -> object:
    """The inverse of `build`, for Python hosts."""
    if isinstance(value, ctypes.Structure | ctypes.Union):
        fields = {}
        for name, layout in _field_layouts(type(value)).items():
            offset = getattr(type(value), name).offset
            is_text = getattr(layout, "_type_", None) is ctypes.c_char
            raw = bytes(value)[offset : offset + ctypes.sizeof(layout)]
            fields[name] = raw.rstrip(b"\0") if is_text else plain_data(getattr(value, name))
        return fields
    if isinstance(value, ctypes.Array | list):
        return [plain_data(item) for item in value]
    return int(value) if isinstance(value, IntEnum) else getattr(value, "handle", value)


@cache
def _field_layouts(layout: Layout) -> dict[str, Layout]:
    found: dict[str, Layout] = {}
    for name, member, *_ in layout._fields_:
        found |= _field_layouts(member) if name in layout._anonymous_ else {name: member}
    return found


def _members(fields: str) -> Iterator[str]:
    depth = start = 0
    for index, character in enumerate(fields + ";"):
        depth += (character == "{") - (character == "}")
        if character == ";" and depth == 0:
            if member := " ".join(fields[start:index].split()):
                yield member
            start = index + 1


def _record_layout(kind: str, name: str, fields: str) -> Layout:
    members: list[tuple[str, Layout]] = []
    anonymous = []
    for member in _members(fields):
        if nested := re.fullmatch(r"(struct|union) ?\{(.*)\} ?(\w*)", member):
            member_name = nested[3] or f"_anonymous{len(members)}"
            members.append((member_name, _record_layout(nested[1], member_name, nested[2])))
            if not nested[3]:
                anonymous.append(member_name)
            continue
        found = re.fullmatch(r"(.*?[ *])(\w+) ?((?:\[\w+\])*)", member.partition("=")[0].strip())
        if found is None:
            raise ValueError(f"cannot read the field {member!r} of {name}")
        layout = layout_of(found[1])
        for length in reversed(re.findall(r"\w+", found[3])):
            layout *= _constants[length] if length in _constants else int(length, 0)
        members.append((found[2], layout))
    base = ctypes.Structure if kind == "struct" else ctypes.Union
    return type(name, (base,), {"_anonymous_": anonymous, "_fields_": members})
