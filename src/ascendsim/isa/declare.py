"""Each operation is declared once: a C++ prototype on a typed Python function. Both front ends come from it.

    @instruction(
        "template <typename T> void Abs(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count)",
        python="abs", on=CoreKind.VECTOR, types=Types(dav2201=[float16, float32]),
    )
    def absolute(core: Core, dst: LocalTensor, src: LocalTensor, count: int) -> Instruction: ...

The function's parameters are the prototype's, template ones too, by their snake_case names; `dtype` is the first
type parameter. Their order and defaults are the Python API's, the prototype's are the C++ API's. One that the
function does not take is a mistake, unless it is named in `hints`. References to numbers are outputs: the function
returns them, after the result if there is one. `renames` lets the two names differ.

An `instruction` returns work for a pipe, or None for no work, and leaves issuing it to the front end, which reuses it
when the arguments repeat. So it must have no effect of its own, and read the core's state only through `core.state`,
which turns the reuse off, and `core.modes`, which limits it to the same modes. If its work is `Steps`, it is reused for
other addresses in device memory too, and for other values of a number that it got through `Steps.take_number`.
A `scalar_call` does as it likes: it may issue, wait and return numbers.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

from ascendsim.isa import dtypes
from ascendsim.isa.actions import Action
from ascendsim.isa.dtypes import DataType
from ascendsim.isa.groups import GROUPS, group_of, load_group
from ascendsim.isa.idle_operands import check_addresses
from ascendsim.isa.wire import TYPE_CODEC, Codec, codec_for, is_output
from ascendsim.machine.chips import ARCHS, Arch, CoreKind, labels
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.support.signatures import Parameter, Signature, parse_signature

_Function = TypeVar("_Function", bound=Callable[..., Any])
Refinement = Callable[[Core, Instruction, SimpleNamespace], None]
Choice = DataType | tuple[DataType, ...]


class Types:
    """The element types that each chip accepts: of the first tensor, or as tuples, of the parameters in `of`.

    `dav3510` defaults to `dav2201`. An architecture reads the list that its `type_column` names.
    A chip with no types lacks the operation.
    """

    def __init__(
        self, dav2201: Sequence[Choice] = (), dav3510: Sequence[Choice] | None = None, of: Sequence[str] = ()
    ) -> None:
        self.dav2201 = dav2201
        self.dav3510 = dav2201 if dav3510 is None else dav3510
        self.of = of

    def on(self, arch: Arch, call: str = "") -> Sequence[Choice]:
        """`call` is the basic call whose types these are, for which the architecture may list changes."""
        column: Sequence[Choice] = getattr(self, arch.type_column)
        calls = arch.calls
        if not column or not (calls.missing_types or call in calls.fewer_types or call in calls.more_types):
            return column
        fewer = [_choice(text) for text in calls.fewer_types.get(call, ())]
        kept = [each for each in column if each not in fewer and not _names(each).intersection(calls.missing_types)]
        return [*kept, *map(_choice, calls.more_types.get(call, ()))]


def _choice(text: str) -> Choice:
    named = tuple(getattr(dtypes, name) for name in text.split())
    choice: Choice = named if len(named) > 1 else named[0]
    return choice


def _names(choice: Choice) -> set[str]:
    return {dtype.name for dtype in (choice if isinstance(choice, tuple) else (choice,))}


class Argument(NamedTuple):
    name: str  # in the Python function
    cpp: Parameter
    codec: Codec


@dataclass(eq=False)
class Operation:
    prototype: str
    function: Callable[..., Any]
    is_instruction: bool
    group: str
    python: str | Sequence[str] = ()  # its names in the Python API
    on: CoreKind | None = None  # on the other kind of core it does nothing, as in the real library
    skipped: Callable[[Core, str], None] | None = None  # is told of such a core, and of the operation's name
    needs: str = ""  # the fact that an architecture must have, as named in machine/chips/facts.py
    types: Types | None = None
    hints: Collection[str] = ()  # C++ parameters with no effect on results
    renames: Mapping[str, str] = field(default_factory=dict)  # Python name to C++ name
    namespace: str = "AscendC"  # "ascendsim" for what only our own headers call
    constant: bool = False  # no arguments, and one answer for the whole life of a core
    binds: Callable[..., Action] | None = None  # of the same arguments: the same call, quicker to repeat on that core
    cpp: bool = True  # False for an overload that only Python has
    by_hand: bool = False  # a hand-written header has its C++ form, which never reaches the function

    @cached_property
    def signature(self) -> Signature:
        return parse_signature(self.prototype)

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def python_names(self) -> Sequence[str]:
        return [self.python] if isinstance(self.python, str) else self.python

    @cached_property
    def outputs(self) -> list[Parameter]:
        taken = {argument.cpp for argument in self.arguments}
        return [parameter for parameter in self.signature.parameters if parameter not in taken and is_output(parameter)]

    @cached_property
    def arguments(self) -> list[Argument]:
        """In the Python function's order."""
        signature = self.signature
        types = [parameter for parameter in signature.template if parameter.type.startswith(("typename", "class"))]
        type_names = [parameter.name for parameter in types]
        declared = {parameter.python_name: parameter for parameter in (*signature.template, *signature.parameters)}
        by_cpp_name = {parameter.name: parameter for parameter in declared.values()}
        by_name = {**({"dtype": types[0]} if types else {}), **declared}
        by_name |= {name: by_cpp_name[cpp_name] for name, cpp_name in self.renames.items()}
        arguments = []
        for name in list(inspect.signature(self.function).parameters)[1:]:
            if name not in by_name:
                raise TypeError(f"{self.name}: the prototype has no parameter for {name!r}")
            parameter = by_name[name]
            arguments.append(
                Argument(name, parameter, TYPE_CODEC if parameter in types else codec_for(parameter, type_names))
            )
        for parameter in set(declared.values()) - {argument.cpp for argument in arguments} - set(types):
            if parameter.name not in self.hints and not is_output(parameter):
                raise TypeError(f"{self.name} ignores {parameter.name}: take it, or name it in hints")
        return arguments

    @cached_property
    def key(self) -> str:
        """Its name in built programs. The order of the function's parameters is part of it."""
        return f"{self.group} {self.namespace}::{self.name}({','.join(each.codec.code for each in self.arguments)})"

    @cached_property
    def reusable(self) -> bool:
        return all(argument.codec.fixed for argument in self.arguments)

    @cached_property
    def varying(self) -> int:
        """Which argument may differ between calls that share prepared work: its one address, or else its one number."""
        codecs = [argument.codec for argument in self.arguments]
        found = [index for index, codec in enumerate(codecs) if not codec.fixed]
        found = found or [index for index, codec in enumerate(codecs) if codec.code == "e"]
        return found[0] if self.is_instruction and len(found) == 1 and codecs[found[0]].code in ("G", "P", "e") else -1

    def supported(self, arch: Arch) -> bool:
        return self.choices(arch) is not None

    def choices(self, arch: Arch) -> Sequence[Choice] | None:
        """The types that it takes: empty if it takes any, and None if the architecture lacks it."""
        if arch not in self._choices:
            in_library, calls = self.group == "library", arch.calls
            missing = calls.missing_in_library if in_library else calls.missing
            if (
                self.group in calls.missing_groups
                or self.name in missing
                or (self.needs and not getattr(arch, self.needs))
            ):
                self._choices[arch] = None
            else:
                self._choices[arch] = self.types.on(arch, "" if in_library else self.name) or None if self.types else ()
        return self._choices[arch]

    @cached_property
    def _choices(self) -> dict[Arch, Sequence[Choice] | None]:
        return {}

    def admit(self, core: Core, values: Sequence[Any]) -> bool:
        """False if this core skips the operation. Raises Fault if the chip cannot do it."""
        if self.on is not None and self.on is not core.kind and not core.coupled:
            if self.skipped is not None:
                self.skipped(core, self.name)
            return False
        allowed = self.choices(core.arch)
        if allowed is None:
            raise self._lacking(core)
        if allowed:
            chosen = tuple(getattr(values[index], "dtype", values[index]) for index in self._typed)
            if (chosen if len(chosen) > 1 else chosen[0]) not in allowed:
                raise self._wrong_type(core, chosen, allowed)
        return True

    def prepare(self, core: Core, values: Sequence[Any]) -> Instruction | None:
        """The work of an admitted instruction."""
        core.consulted = False
        core.modes.read = {}
        work: Instruction | None = self.function(core, *values)
        if work is None or not (work.reads or work.writes or work.late):
            check_addresses(core, self.name, values)
        elif self._refinements:
            names = [argument.name for argument in self.arguments]
            given = SimpleNamespace(**dict(zip(names, values, strict=True)), call=self.name)
            for refine in self._refinements:
                refine(core, work, given)
        if work is not None:
            work.site = core.site
        return work

    @cached_property
    def _refinements(self) -> list[Refinement]:
        load_group(self.group)
        return [each for names, each in _REFINEMENTS.get(self.group, ()) if not names or self.name in names]

    @cached_property
    def _typed(self) -> list[int]:
        assert self.types is not None
        names = [argument.name for argument in self.arguments]
        typed = [index for index, each in enumerate(self.arguments) if each.codec.code in ("L", "G", "P", "t")]
        return [names.index(name) for name in self.types.of] or typed[:1]

    def _lacking(self, core: Core) -> Fault:
        others = labels(arch for arch in ARCHS if self.supported(arch))
        missing = core.arch.calls.missing_in_library if self.group == "library" else core.arch.calls.missing
        what = self.name if self.name in missing else f"this form of {self.name}"
        return InvalidArgument(f"{what} exists on {others}, not on {core.chip.label}")

    def _wrong_type(self, core: Core, chosen: tuple[DataType, ...], allowed: Sequence[Choice]) -> Fault:
        return InvalidArgument(
            f"{self.name} does not take {describe_types(chosen)} on {core.chip.label}",
            help=f"it takes {', '.join(map(describe_types, allowed))}",
        )


_OPERATIONS: dict[str, list[Operation]] = {}
_REFINEMENTS: dict[str, list[tuple[Sequence[str], Refinement]]] = {}


def instruction(prototype: str, **options: Any) -> Callable[[_Function], _Function]:
    """`options` are the fields of Operation. Stack decorators for overloads that share a function."""
    return _declaration(prototype, True, options)


def scalar_call(prototype: str, **options: Any) -> Callable[[_Function], _Function]:
    return _declaration(prototype, False, options)


def refines(*names: str) -> Callable[[Refinement], Refinement]:
    """The function adds to the work of every form of these instructions, or with no names, of all in its group.

    It gets the call's arguments by their Python names, and the call's name as `call`.
    """

    def register(function: Refinement) -> Refinement:
        _REFINEMENTS.setdefault(group_of(function.__module__), []).append((names, function))
        return function

    return register


def operations(group: str) -> list[Operation]:
    load_group(group)
    return _OPERATIONS.get(group, [])


def all_operations() -> list[Operation]:
    return [operation for group in GROUPS for operation in operations(group)]


@cache
def operation_for(key: str) -> Operation | None:
    group, _, rest = key.partition(" ")
    name = rest.partition("(")[0].rpartition("::")[2]
    # Parsing every prototype would slow each start.
    named = (each for each in (operations(group) if group in GROUPS else ()) if f"{name}(" in each.prototype)
    return next((operation for operation in named if operation.cpp and operation.key == key), None)


def describe_types(choice: Choice) -> str:
    if isinstance(choice, DataType):
        return choice.name
    return choice[0].name if len(choice) == 1 else f"({', '.join(dtype.name for dtype in choice)})"


def _declaration(prototype: str, is_instruction: bool, options: dict[str, Any]) -> Callable[[_Function], _Function]:
    def declare(function: _Function) -> _Function:
        group = options.pop("group", None) or group_of(function.__module__)
        _OPERATIONS.setdefault(group, []).append(Operation(prototype, function, is_instruction, group, **options))
        return function

    return declare
