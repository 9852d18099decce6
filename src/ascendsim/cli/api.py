"""`ascendsim api`"""

from __future__ import annotations

import difflib
import inspect
import re
import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from ascendsim import native
from ascendsim.isa.declare import Operation, all_operations, describe_types
from ascendsim.machine.chips import Arch
from ascendsim.runtime.calls import HostCall, host_calls

_NOT_SUPPORTED = 1
_TYPE = r"(?:template *<.*> *)?(?:class|struct) {name}\b[^;{{]*(?={{)"
_FUNCTION = r"(?!return|using)\w[^=;{{}}()]*(?:<.*> *[^=;{{}}()]*)?[\w>&*] {name}\([^;{{]*?\)(?=(?: const)?\s*[{{:])"


class _Item(NamedTuple):
    section: str
    name: str
    other_names: tuple[str, ...]
    supported: bool
    text: str


@click.command(short_help="Say whether a call is supported.")
@click.argument("name", required=False)
@click.pass_context
def api(context: click.Context, /, name: str | None) -> None:
    """Say whether the host call or kernel operation NAME is supported, and for which types and chips.

    NAME may be the C++ or the Python name. With no NAME, list all that are supported. The exit status is 1 if NAME
    is not.

    \b
    Examples:
      ascendsim api
      ascendsim api DataCopyPad
      ascendsim api aclrtMemcpyAsync
    """
    items = [*map(_operation, _public_operations()), *map(_host_call, _public_calls())]
    if name is None:
        _list(items)
        return
    wanted = name.removeprefix("AscendC::").removeprefix("ascendsim.")
    found = [item for item in items if wanted in (item.name, *item.other_names)] or list(_in_headers(wanted))
    if found:
        click.echo("\n\n".join(dict.fromkeys(item.text for item in found)))
    else:
        click.echo(f"{name} is not supported.")
        names = {item.name.lower(): item.name for item in items if item.supported}
        near = [*difflib.get_close_matches(wanted.lower(), names), *(key for key in names if wanted.lower() in key)]
        if near:
            click.echo(f"Similar: {', '.join(names[key] for key in list(dict.fromkeys(near))[:12])}")
    context.exit(0 if any(item.supported for item in found) else _NOT_SUPPORTED)


def _public_operations() -> list[Operation]:
    return [operation for operation in all_operations() if operation.namespace != "ascendsim"]


def _public_calls() -> list[HostCall]:
    return [call for call in host_calls() if not call.header.path.startswith("ascendsim/")]


def _operation(operation: Operation) -> _Item:
    python = tuple(f"asc.{name}" for name in operation.python_names)
    lines = [" ".join(operation.prototype.split()) + ("" if operation.cpp else "  (Python only)")]
    lines += _summary(operation.function)
    for arch in Arch:
        choices = operation.types.by_arch[arch] if operation.types else ()
        types = ", ".join(map(describe_types, choices)) or "supported"
        lines.append(f"  {arch.label}: {types if operation.supported(arch) else 'not on this chip'}")
    if operation.on is not None:
        lines.append(f"  runs on {operation.on.name.lower()} cores")
    if operation.hints:
        lines.append(f"  hints, with no effect on results: {', '.join(operation.hints)}")
    if python:
        lines.append(f"  Python: {', '.join(python)}")
    qualified = f"{operation.namespace}::{operation.name}".removeprefix("AscendC::")
    others = (qualified, *python, *operation.python_names)
    return _Item(f"Kernel: {operation.group}", operation.name, others, True, "\n".join(lines))


def _host_call(call: HostCall) -> _Item:
    lines = [call.prototype, *_summary(call.function)]
    state = "supported on every chip" if call.function else "not supported: it compiles, and refuses when called"
    lines += [f"  {state}", f"  {call.header.path}, lib{call.library.name}.so"]
    others = (call.python,) if call.python else ()
    return _Item(f"Host: {call.header.path}", call.name, others, call.function is not None, "\n".join(lines))


def _summary(function: object) -> list[str]:
    text = (inspect.getdoc(function) or "") if function else ""
    return [f"  {line}" for line in text.split("\n") if line]


def _in_headers(name: str) -> Iterator[_Item]:
    """Tensors, queues and other templates are written in C++, so no declaration lists them."""
    include, member = Path(native.__file__).with_name("include"), name.rpartition("::")[2]
    definition = re.compile(f"^ *(?:{_TYPE}|{_FUNCTION})".format(name=re.escape(member)), re.M)
    for path in sorted(include.rglob("*.h")):
        for found in definition.finditer(path.read_text(encoding="utf-8")):
            declaration = " ".join(re.sub(r"\bASCENDSIM_\w+|public:", "", found[0]).split())
            yield _Item("", member, (), True, f"{declaration}\n  supported; defined in {path.relative_to(include)}")


def _list(items: list[_Item]) -> None:
    sections = defaultdict(set)
    for item in items:
        if item.supported:
            sections[item.section].add(item.name)
    width = min(shutil.get_terminal_size().columns, 120)
    for section, names in sorted(sections.items()):
        click.echo(f"{section} ({len(names)})")
        click.echo(textwrap.fill(" ".join(sorted(names)), width, initial_indent="  ", subsequent_indent="  "))
