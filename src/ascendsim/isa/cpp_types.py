"""Enumerations and parameter records, declared once for both languages.

    @enumeration("uint8_t")                 @record()
    class RoundMode(IntEnum):               @dataclass
        CAST_NONE = 0                       class DataCopyParams:
                                                block_count: U16 = 1        # blockCount in C++

A field's annotation is an alias from here, `bool`, a declared enumeration or record, or `Annotated[..., Cpp(...)]`.
"""

from __future__ import annotations

import dataclasses
import typing
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Annotated, Any, NamedTuple, TypeVar

from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.groups import group_of
from ascendsim.support.signatures import Parameter

_Enum = TypeVar("_Enum", bound=type[IntEnum])
_Class = TypeVar("_Class", bound=type)


class Cpp(NamedTuple):
    type: str
    name: str = ""  # if it is not the Python name in camel case
    length: int = 0  # of an array
    aliases: tuple[str, ...] = ()  # other C++ names of the same field


U8 = Annotated[int, Cpp("uint8_t")]
U16 = Annotated[int, Cpp("uint16_t")]
U32 = Annotated[int, Cpp("uint32_t")]
U64 = Annotated[int, Cpp("uint64_t")]
I8 = Annotated[int, Cpp("int8_t")]
I16 = Annotated[int, Cpp("int16_t")]
I32 = Annotated[int, Cpp("int32_t")]
I64 = Annotated[int, Cpp("int64_t")]
F32 = Annotated[float, Cpp("float")]
Element = Annotated[Scalar, Cpp("T")]  # in a record with template="typename T"


@dataclasses.dataclass
class Enumeration:
    python: type[IntEnum]
    name: str
    base: str
    scoped: bool
    namespace: str
    group: str


class Field(NamedTuple):
    python_name: str
    cpp: Parameter
    default: Any  # dataclasses.MISSING if it has none
    aliases: tuple[str, ...]


@dataclasses.dataclass
class Record:
    python: type
    name: str
    template: str
    constructors: Sequence[Sequence[str]] | None
    members: str
    namespace: str
    group: str

    @cached_property
    def fields(self) -> list[Field]:
        hints = typing.get_type_hints(self.python, include_extras=True)
        return [_field(field, hints[field.name]) for field in dataclasses.fields(self.python)]


# For `constructors`: all the fields, none optional, so that a braced list fits only one overload of a call.
EVERY_FIELD: Sequence[Sequence[str]] = ((),)

# By C++ name, in the order of declaration.
TYPES: dict[str, Enumeration | Record] = {}


def enumeration(
    base: str = "int32_t", *, name: str = "", scoped: bool = True, namespace: str = "AscendC"
) -> Callable[[_Enum], _Enum]:
    def declare(python: _Enum) -> _Enum:
        _add(Enumeration(python, name or python.__name__, base, scoped, namespace, group_of(python.__module__)))
        return python

    return declare


def record(
    *,
    name: str = "",
    template: str = "",
    constructors: Sequence[Sequence[str]] | None = (),
    members: str = "",
    namespace: str = "AscendC",
) -> Callable[[_Class], _Class]:
    """Declare a dataclass as a C++ struct.

    It gets a constructor that takes its fields in order, or those in `constructors`, each a list of field names.
    With `constructors=None` it is an aggregate. `members` is further C++ for its body, such as setters.
    """

    def declare(python: _Class) -> _Class:
        group = group_of(python.__module__)
        _add(Record(python, name or python.__name__, template, constructors, members, namespace, group))
        return python

    return declare


def declaration_of(python: type) -> Enumeration | Record:
    return next(declared for declared in TYPES.values() if declared.python is python)


def _add(declared: Enumeration | Record) -> None:
    if declared.name in TYPES:
        raise TypeError(f"{declared.name} is declared twice")
    TYPES[declared.name] = declared


def _field(field: dataclasses.Field[Any], hint: Any) -> Field:
    if typing.get_origin(hint) is Annotated:
        cpp = hint.__metadata__[-1]
    elif hint is bool:
        cpp = Cpp("bool")
    else:
        declared = declaration_of(hint)
        cpp = Cpp(f"{declared.namespace}::{declared.name}")
    first, *rest = field.name.split("_")
    name = cpp.name or first + "".join(word.capitalize() for word in rest)
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    return Field(
        field.name, Parameter(cpp.type, name, array=f"[{cpp.length}]" * bool(cpp.length)), default, cpp.aliases
    )
