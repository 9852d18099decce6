"""Declares a library call in all its forms, and accounts for its temporary buffer."""

from __future__ import annotations

import inspect
import itertools
import re
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ascendsim.isa.basic.scratch import spare_tensor
from ascendsim.isa.declare import Types, instruction
from ascendsim.isa.library.needs import least_bytes
from ascendsim.isa.positions import BUFFER_OF
from ascendsim.isa.tensors import HANDED_OUT, LocalTensor
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, InvalidArgument
from ascendsim.machine.instructions import ByPlace, ByteMask, Instruction
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.regions import POISON, any_overlap
from ascendsim.support.mapping import round_up
from ascendsim.support.signatures import snake_case

TMP = "[, const LocalTensor<uint8_t>& tempBuffer]"
REUSE = "bool isReuseSource = false"
BEHIND_A_TEMPLATE = "AscendC::detail_"  # the namespace of a call whose public form is in library.h
# These choose between ways to the same result.
_HINTS = {"reuseSource", "isBasicBlock", "basicBlock", "isReuseMask", "algorithm", "reduceDim"}
_HINTS |= {"highPrecision", "highPerformance", "taylorExpandLevel", "unusedTiling", "unusedShape"}
_HINTS |= {"reservedNz", "reservedConfig", "reservedOffset"}  # the reference gives these no meaning yet
_OPTIONAL = re.compile(r"\[(,.*?)\]")
_LOWER_CASE_WORD = re.compile(r"\b[a-z]\w*")
_Function = Callable[..., Instruction | None]
_FOR_THE_BUFFER = {"temp_buffer": None, "is_reuse_source": False}  # parameters that the function need not take


def library_call(
    prototype: str,
    python: str | tuple[()],
    types: Types,
    *,
    apart: bool = False,
    namespace: str = "AscendC",
) -> Callable[[_Function], _Function]:
    """The prototype is plain C++, except that `[, parameters]` are optional: C++ has a form with and without them.

    Python has the one form that the function has. needs.py says how much temporary buffer the call needs, and
    `apart` forbids those bytes to overlap an operand.
    """

    def declare(function: _Function) -> _Function:
        options: dict[str, Any] = {"group": "library", "on": CoreKind.VECTOR, "types": types, "namespace": namespace}
        for index, form in enumerate(_forms(prototype)):
            call = _call(form, function, apart)
            instruction(form, python=() if index else python, hints=_hints(form), **options)(call)
        return function

    return declare


def _forms(prototype: str) -> list[str]:
    """The longest comes first."""
    parts = _OPTIONAL.split(prototype)
    return [
        "".join(part for index, part in enumerate(parts) if index % 2 == 0 or kept[index // 2])
        for kept in itertools.product((True, False), repeat=len(parts) // 2)
    ]


def _names(form: str) -> set[str]:
    """Those of its parameters, among other words. Parsing every prototype would slow each start."""
    return set(map(snake_case, _LOWER_CASE_WORD.findall(form)))


def _hints(form: str) -> list[str]:
    return [word for word in _LOWER_CASE_WORD.findall(form) if word in _HINTS]


def _call(form: str, function: _Function, apart: bool) -> _Function:
    core, *own = inspect.signature(function).parameters.values()
    defaults, present = {each.name: each.default for each in own}, _names(form)
    own += [
        inspect.Parameter(name, core.kind, default=value)
        for name, value in _FOR_THE_BUFFER.items()
        if name not in defaults
    ]
    name = re.findall(r"void (\w+)\(", form)[0]
    parameters = [each for each in own if each.name in present]

    def call(core: Core, *values: Any) -> Instruction | None:
        named = {each.name: value for each, value in zip(parameters, values, strict=True)}
        temporary, reuses = named.pop("temp_buffer", None), bool(named.pop("is_reuse_source", False))
        work = function(core, **named)
        if work is None:
            return None
        needed = least_bytes(name, core.arch, SimpleNamespace(**(defaults | named), is_reuse_source=reuses))
        if temporary is None:
            _require_spare(core, work.name, needed)
            return _clobbering(core, work, spare_tensor(core), needed) if needed else work
        _require_room(core, work, temporary, needed, apart)
        return _clobbering(core, work, temporary, needed)

    call.__signature__ = inspect.Signature([core, *parameters])  # type: ignore[attr-defined]
    return call


def _require_spare(core: Core, name: str, needed: int) -> None:
    """With no buffer of its own, a call takes what the TPipe has left of UB."""
    if not needed:
        return
    core.consulted = True
    ub = core.buffer(BufferKind.UB)
    spare = ub.size - ub.notes.get(HANDED_OUT, 0)
    if spare < needed:
        core.report(
            BadArgument(
                f"{name} needs at least {needed} bytes of temporary buffer, and the TPipe has left {spare} of UB",
                help="leave free what its size call answers",
            )
        )


def _require_room(core: Core, work: Instruction, temporary: LocalTensor, needed: int, apart: bool) -> None:
    if not needed:
        return
    if temporary.capacity is not None and round_up(temporary.capacity, BLOCK) < needed:
        core.report(
            BadArgument(
                f"{work.name} needs at least {needed} bytes of temporary buffer, and has {max(temporary.capacity, 0)}",
                help="give it what its size call answers",
            )
        )
    elif apart and any_overlap([temporary.region(core, needed, write=True)], [*work.reads, *work.writes]):
        raise InvalidArgument(f"{work.name}'s temporary buffer overlaps one of its operands")


def _clobbering(core: Core, work: Instruction, temporary: LocalTensor, most: int) -> Instruction:
    """The call also leaves the start of its temporary buffer undefined."""
    size = min(temporary.capacity or 0, most) if temporary.position in BUFFER_OF else 0
    if size <= 0:
        return work
    region, run, spread = temporary.region(core, size, write=True), work.run, work.spread
    if run is None or any_overlap([region], [*work.reads, *work.writes]):
        return work

    def spoil(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        others = spread(undefined) if spread else [np.zeros(each.size, np.bool_) for each in work.writes]
        return [*others, np.ones(size, np.bool_)]

    def run_and_spoil() -> None:
        run()
        region.load().fill(POISON)

    whole = ByPlace(spoil) if spread is None or isinstance(spread, ByPlace) else spoil
    return work.but(writes=[*work.writes, region], run=run_and_spoil, spread=whole, leaves_undefined=True)
