"""`ascendsim api`"""

from __future__ import annotations

import difflib
import inspect
import pkgutil
import re
import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import click

from ascendsim.acl._calls import python_name
from ascendsim.host.libraries import host_calls
from ascendsim.host.tiling.declaring import TilingCall, calls
from ascendsim.isa.declare import Operation, all_operations, describe_types
from ascendsim.isa.reg.codegen import RegisterFunction, functions
from ascendsim.machine.chips import ARCHS
from ascendsim.runtime.host_calls import HostCall
from ascendsim.support.compilers import BuildError
from ascendsim.support.signatures import snake_case
from ascendsim.toolchain.header_index import header_index

_MODULES = {"simt": "asc.simt", "shmem": "shmem.device", "library": "asc.adv", "matmul": "asc.adv"}
_PYTHON_ONLY = "  (Python only)"
_NOT_SUPPORTED = 1
_PYTHON_MODULES = ("acl", "asc", "aclnn", "aicpu", "hccl", "shmem")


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
    items = [
        *map(_operation, _public_operations()),
        *map(_register_function, functions()),
        *map(_host_call, _public_calls()),
        *(_tiling_call(form) for forms in calls().values() for form in forms),
    ]
    if name is None:
        with suppress(BuildError):  # with no compiler, only Python's names matter
            items += _only_in_headers({item.name for item in items})
        _list(items)
        return
    wanted = name.removeprefix("AscendC::").removeprefix("ascendsim.")
    found = [item for item in items if wanted in (item.name, *item.other_names)]
    if not found or any(_PYTHON_ONLY in item.text for item in found):
        found += _in_python(wanted) if "." in wanted and not found else _in_headers(wanted)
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
    module = _MODULES.get(operation.group, "asc")
    python = tuple(f"{module}.{name}" for name in operation.python_names)
    in_cpp = operation.cpp and not operation.namespace.endswith("detail_")  # a header wraps those in another form
    lines = [" ".join(operation.prototype.split()) + ("" if in_cpp else _PYTHON_ONLY)]
    lines += _summary(operation.function)
    for arch in ARCHS:
        choices = operation.choices(arch) or ()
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


def _register_function(function: RegisterFunction) -> _Item:
    types = function.types or "supported"
    name = f"Reg::{function.name}"
    text = function.prototype.replace(f" {function.name}(", f" {name}(")
    text += "".join(f"\n  {arch.label}: {types if arch.register_vectors else 'not on this chip'}" for arch in ARCHS)
    return _Item("Kernel: registers", name, (function.name, f"MicroAPI::{function.name}"), True, text)


def _host_call(call: HostCall) -> _Item:
    lines = [call.prototype, *_summary(call.function)]
    state = "supported on every chip" if call.function else "not supported: it compiles, and refuses when called"
    lines += [f"  {state}", f"  {call.header.path}, lib{call.library.name}.so"]
    others = (python,) if (python := python_name(call)) else ()
    lines += [f"  Python: {name}" for name in others]
    return _Item(f"Host: {call.header.path}", call.name, others, call.function is not None, "\n".join(lines))


def _tiling_call(call: TilingCall) -> _Item:
    name, python = call.signature.name, f"asc.lib.host.{snake_case(call.signature.name)}"
    lines = [call.prototype, "  supported on every chip", "  tiling/tiling_api.h", f"  Python: {python}"]
    lines += [f"  with no effect on the answer: {', '.join(call.no_effect)}"] if call.no_effect else []
    return _Item("Host: tiling/tiling_api.h", name, (python, snake_case(name)), True, "\n".join(lines))


def _summary(function: object) -> list[str]:
    text = (inspect.getdoc(function) or "") if function else ""
    return [f"  {line}" for line in text.split("\n") if line]


def _in_headers(name: str) -> Iterator[_Item]:
    """Tensors, queues, constants, SIMT functions and other templates live in C++, so no declaration lists them."""
    member = name.rpartition("::")[2]
    try:
        declarations = header_index().get(member, [])
    except BuildError as error:
        raise click.ClickException(f"can't look for {name} in the C++ headers: {error}") from None
    for each in declarations:
        state = f"builds for {', '.join(each.archs)}" if each.supported else "not supported: using it stops the build"
        yield _Item("", member, (), each.supported, f"{each.text}\n  {state}; defined in {each.header}")


def _only_in_headers(listed: set[str]) -> Iterator[_Item]:
    """The functions and types, without members and constants."""
    for name, declarations in header_index().items():
        first = declarations[0]
        is_listed = name in listed or f"Reg::{name}" in listed
        if not is_listed and not first.is_member and re.search(rf"(class|struct) {name}\b|\b{name}\(", first.text):
            yield _Item("C++: other functions and types", name, (), first.supported, "")


def _in_python(name: str) -> Iterator[_Item]:
    """A dotted name that only the Python API has, such as `asc.adv.Matmul`."""
    if "." not in name or name.partition(".")[0] not in _PYTHON_MODULES or "._" in name:
        return
    with suppress(ImportError, AttributeError, ValueError, NotImplementedError):
        summary = _summary(pkgutil.resolve_name(f"ascendsim.{name}"))
        yield _Item("", name, (), True, "\n".join([name, *summary, "  supported in Python"]))


def _list(items: list[_Item]) -> None:
    sections = defaultdict(set)
    for item in items:
        if item.supported:
            sections[item.section].add(item.name)
    width = min(shutil.get_terminal_size().columns, 120)
    for section, names in sorted(sections.items()):
        click.echo(f"{section} ({len(names)})")
        click.echo(textwrap.fill(" ".join(sorted(names)), width, initial_indent="  ", subsequent_indent="  "))
