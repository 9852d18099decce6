"""Calls as both front ends keep them, so that one which repeats costs little.

Most calls repeat exactly. Many others differ only in one address in device memory, or in one number: the instruction
that was prepared for the first is then moved to the new address, or given the new number.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Final

from ascendsim.isa.declare import Operation
from ascendsim.isa.tensors import GlobalTensor, Pointer, past_declared_size
from ascendsim.machine.core import Core, scalar_unit
from ascendsim.machine.instructions import Instruction, Movable, WithNumber
from ascendsim.machine.memory import Allocation
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site

_MOST_KEPT: Final = 8192
_MOST_FORMS: Final = 4


class Call:
    """One that does nothing: it is for the other kind of core."""

    def __init__(self, site: Site) -> None:
        self.site = site

    def run(self, core: Any) -> Any:
        """`core` may be a thread that stands in for one."""
        return 0


class ScalarCall(Call):
    def __init__(self, site: Site, function: Callable[..., Any], values: Sequence[Any]) -> None:
        self.site = site
        self._function, self._values = function, tuple(values)

    def run(self, core: Any) -> Any:
        values = self._values
        if len(values) == 3:  # as for every queue; spreading the arguments would double its cost
            return self._function(core, values[0], values[1], values[2])
        return self._function(core, *values)


class _Form:
    """The work of a call under one setting of the modes that it depends on."""

    def __init__(self, core: Core, work: Instruction | None, argument: object) -> None:
        self.work = work
        self._setting = [(name, default, core.modes.peek(name, default)) for name, default in core.modes.read.items()]
        self._alignment = core.located
        self._start = 0  # of the argument, in its allocation
        if self._alignment:
            address = _address_of(argument)
            self._start = address - core.system.memory.locate(address).address

    def suits(self, core: Core) -> bool:
        for name, default, value in self._setting:  # noqa: SIM110
            if core.modes.peek(name, default) != value:
                return False
        return True

    def with_argument(self, core: Core, argument: object) -> Instruction | None:
        """None if the checks of a fresh preparation might have something to say."""
        work = self.work
        assert work is not None
        run = work.run
        if isinstance(run, WithNumber):
            changed = work.copy()
            changed.run = run.given(argument)
            return changed
        assert isinstance(run, Movable)
        address = _address_of(argument)
        allocation = core.system.memory.find(address)
        if allocation is None or allocation.freed_at is not None or address % self._alignment:
            return None
        distance = address - allocation.address - self._start
        reads, writes = _moved(work.reads, allocation, distance), _moved(work.writes, allocation, distance)
        if reads is None or writes is None:
            return None
        if isinstance(argument, GlobalTensor) and argument.limit:
            for region in writes:
                if region.space is allocation and allocation.address + region.end > argument.limit:
                    past_declared_size(core, allocation.address + region.end - argument.limit)
        changed = work.copy()
        changed.reads, changed.writes, changed.run = reads, writes, Movable(run.work, reads, writes)
        return changed


class InstructionCall(Call):
    def __init__(self, site: Site, operation: Operation, values: Sequence[Any], *, varies: bool = False) -> None:
        self.site = site
        self._operation, self._values = operation, list(values)
        self._varying: int = operation.varying if varies else -1
        self._forms: list[_Form] = []

    def run(self, core: Any) -> None:
        own = scalar_unit(core)
        for form in self._forms:
            if form.suits(own):
                _issue(own, form.work)
                return
        _issue(own, self.prepare(own))

    def run_with(self, core: Any, argument: object) -> None:
        """As `run`, with another value for the operation's varying argument."""
        own = scalar_unit(core)
        for form in self._forms:
            if form.suits(own):
                work = form.with_argument(own, argument)
                if work is not None:
                    own.issue(work)
                    return
        self._values[self._varying] = argument
        _issue(own, self.prepare(own))

    def prepare(self, core: Core) -> Instruction | None:
        work = self._operation.prepare(core, self._values)
        self.keep(core, work)
        return work

    def keep(self, core: Core, work: Instruction | None) -> bool:
        """Call it just after preparing `work`. False if that cannot be used again."""
        argument = self._values[self._varying] if self._varying >= 0 else None
        if core.consulted or not (_can_vary(core, work, argument) if self._varying >= 0 else not core.located):
            return False
        others = [form for form in self._forms if not form.suits(core)]
        self._forms = [_Form(core, work, argument), *others[: _MOST_FORMS - 1]]
        return True


def run_first(core: Any, operation: Operation, values: list[Any], exact: Hashable, pattern: Hashable) -> Any:
    """Run an admitted call, and keep it: under `exact`, and under `pattern` for other values of its varying argument.

    Either key may be None. `values` must stay as they are.
    """
    if not operation.is_instruction:
        call = ScalarCall(core.site, operation.function, values)
        keep(core, exact, call)
        return call.run(core)
    own = scalar_unit(core)
    same = InstructionCall(own.site, operation, values)
    work = same.prepare(own)
    keep(own, exact, same)
    if pattern is not None:
        alike = InstructionCall(own.site, operation, values, varies=True)
        # Even where the work must be prepared anew, an address is all that has to be read.
        if alike.keep(own, work) or exact is None:
            keep(own, pattern, alike)
    _issue(own, work)
    return None


def keep(core: Any, key: Hashable, call: Call) -> None:
    if key is not None:
        calls: dict[Hashable, Call] = core.storage.prepared
        if len(calls) > _MOST_KEPT:
            calls.clear()
        calls[key] = call


def _issue(core: Core, work: Instruction | None) -> None:
    if work is not None:
        core.issue(work)


def _address_of(argument: object) -> int:
    assert isinstance(argument, (GlobalTensor, Pointer))
    return argument.address


def _can_vary(core: Core, work: Instruction | None, argument: object) -> bool:
    if work is None or bool(core.located) != isinstance(argument, (GlobalTensor, Pointer)):
        return False
    if not core.located:
        return isinstance(work.run, WithNumber)
    outside = [region for region in (*work.reads, *work.writes) if not region.space.on_chip]
    return isinstance(work.run, Movable) and all(region.offsets is None for region in outside)


def _moved(regions: tuple[Region, ...], allocation: Allocation, distance: int) -> tuple[Region, ...] | None:
    """None if one would leave the allocation."""
    moved = []
    for region in regions:
        if not region.space.on_chip:
            region = region.moved(allocation, distance)
            if region.start < 0 or region.end > allocation.size:
                return None
        moved.append(region)
    return tuple(moved)
