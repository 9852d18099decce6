"""The form that every generated function has."""

from __future__ import annotations

SIMT = "::ascendsim::simt::"


def function(result: str, name: str, parameters: str, value: str, template: str = "") -> str:
    """`value` is an expression, in which `$` stands for the namespace of our helpers."""
    head = f"template <{template}> " * bool(template)
    return f"{head}ASCENDSIM_INLINE {result} {name}({parameters}) {{ return {value}; }}".replace("$", SIMT)


def typed(type_name: str, names: str) -> str:
    """Parameters of one type, with one letter each."""
    return ", ".join(f"{type_name} {name}" for name in names)


def in_class_namespace(lines: list[str]) -> list[str]:
    return ["namespace AscendC::Simt {", *lines, "}"]
