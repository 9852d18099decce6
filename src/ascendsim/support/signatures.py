"""Reads the C and C++ prototypes that operations and host calls are declared with."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

_DECLARATOR = re.compile(r"(?P<type>.*?[\s*&.])(?P<name>\w+)\s*(?P<array>\[\w*\])?", re.S)
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Parameter:
    """A function parameter, a template parameter or a field."""

    type: str
    name: str
    default: str | None = None
    array: str = ""  # "[2]" in `uint64_t mask[2]`

    @property
    def python_name(self) -> str:
        return snake_case(self.name)

    @property
    def declaration(self) -> str:
        default = "" if self.default is None else f" = {self.default}"
        return f"{self.type} {self.name}{self.array}{default}"


@dataclass(frozen=True)
class Signature:
    result: str
    name: str
    parameters: tuple[Parameter, ...]
    template: tuple[Parameter, ...] = ()


@cache
def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


@cache
def parse_signature(text: str) -> Signature:
    """Parse `template <...> result Name(parameters)`. Function pointers need a typedef."""
    text = " ".join(text.split())
    template: tuple[Parameter, ...] = ()
    if text.startswith("template"):
        opening = text.index("<")
        closing = _matching(text, opening)
        template = parse_parameters(text[opening + 1 : closing])
        text = text[closing + 1 :].strip()
    opening = text.index("(")
    head = _parse_parameter(text[:opening])
    return Signature(head.type, head.name, parse_parameters(text[opening + 1 : _matching(text, opening)]), template)


def parse_parameters(text: str) -> tuple[Parameter, ...]:
    if text.strip() in ("", "void"):
        return ()
    return tuple(_parse_parameter(part) for part in _split_at_commas(text))


def _parse_parameter(text: str) -> Parameter:
    declarator, equals, default = text.partition("=")
    found = _DECLARATOR.fullmatch(declarator.strip())
    if found is None:
        raise ValueError(f"expected a type and a name in {text!r}")
    type_name = re.sub(r"\s+(?=[*&])", "", found["type"].strip())
    return Parameter(type_name, found["name"], default.strip() if equals else None, found["array"] or "")


def _matching(text: str, opening: int) -> int:
    depth = 0
    for index in range(opening, len(text)):
        depth += (text[index] in "<({") - (text[index] in ">)}")
        if depth == 0:
            return index
    raise ValueError(f"unbalanced brackets in {text!r}")


def _split_at_commas(text: str) -> list[str]:
    parts, start, index = [], 0, 0
    while index < len(text):
        if text[index] in "<({":
            index = _matching(text, index)
        elif text[index] == ",":
            parts.append(text[start:index])
            start = index + 1
        index += 1
    return [*parts, text[start:]]
