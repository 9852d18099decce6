"""Calls as both front ends keep them, so that one which repeats costs little.

An instruction is prepared once, as a plan. If its work is `Steps`, the plan also serves calls that differ in the
address of their one tensor in device memory, or in their one number.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Final, final

from mypy_extensions import i64

from ascendsim.isa.actions import Action
from ascendsim.isa.declare import Operation
from ascendsim.isa.tensors import GlobalTensor, Pointer, past_declared_size
from ascendsim.machine.buffers import Bound
from ascendsim.machine.core import Core, scalar_unit
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.lowering import lower
from ascendsim.machine.plans import NO_WORK, Plan
from ascendsim.machine.sites import Site
from ascendsim.machine.steps import Steps

MOST_CALLS: Final = 8192  # that a front end keeps for one set of buffers
_MOST_PLANS: Final = 8  # of one call, each for other modes
_MOST_NUMBERS: Final = 256  # of one call whose work has its number built in


class Call(Bound):
    """One that does nothing: it is for the other kind of core."""

    def __init__(self, site: Site) -> None:
        self.site: Final = site

    def run(self, core: object) -> object:
        """`core` may be a thread that stands in for one."""
        return 0


@final
class ScalarCall(Call):
    def __init__(self, site: Site, function: Callable[..., Any], values: Sequence[Any]) -> None:
        super().__init__(site)
        self._function, self._values = function, tuple(values)

    def run(self, core: object) -> object:
        return self._function(core, *self._values)


@final
class ActionCall(Call):
    def __init__(self, site: Site, bind: Callable[..., Action], values: Sequence[Any]) -> None:
        super().__init__(site)
        self._bind, self._values = bind, tuple(values)
        self._action: Action | None = None

    def run(self, core: object) -> object:
        own, action = scalar_unit(core), self._action
        if action is None:
            action = self._action = self._bind(own, *self._values)
            own.storage.bound.append(self)
        return action.run(own)

    def unbind(self) -> None:
        self._action = None


class InstructionCall(Call):
    def __init__(self, site: Site, operation: Operation, values: Sequence[Any]) -> None:
        super().__init__(site)
        self._operation, self._values = operation, list(values)
        self._plans: list[Plan] = []
        self._latest: Plan | None = None  # one of them

    def run(self, core: object) -> object:
        own = scalar_unit(core)
        plan = self._plan_for(own)
        if plan is not None:
            own.replay(plan)
        else:
            self._adopt(own, self._prepare(own))
        return None

    def _plan_for(self, core: Core) -> Plan | None:
        plan = self._latest
        if plan is not None and plan.suits(core.modes):
            return plan
        for plan in self._plans:
            if plan.suits(core.modes):
                self._latest = plan
                return plan
        return None

    def _prepare(self, core: Core) -> Instruction:
        work: Instruction | None = self._operation.prepare(core, self._values)
        return NO_WORK if work is None else work

    def _adopt(self, core: Core, work: Instruction) -> None:
        """Issue work that was just prepared, and keep it if it serves again."""
        if core.consulted or _regions_outside(work):
            _issue(core, work)
        else:
            core.replay(self._keep(core, work, 0))

    def _keep(self, core: Core, work: Instruction, address: int) -> Plan:
        if isinstance(work.run, Steps) and core.system.replays:
            lower(work.run)
        plan = self._latest = Plan(work, core.modes, address)
        self._plans = [plan, *[other for other in self._plans if not other.suits(core.modes)][: _MOST_PLANS - 1]]
        return plan


@final
class AddressCall(InstructionCall):
    """Its operation's varying argument is a global tensor or a pointer."""

    def run_at(self, core: object, address: int, limit: int) -> None:
        """`limit` is the tensor's declared end, or 0."""
        own = scalar_unit(core)
        plan = self._plan_for(own)
        if plan is None or address >= _NO_ADDRESS or not plan.move_to(address, own.system.memory):
            self._prepare_at(own, address, limit)
            return
        if limit and plan.writes_outside and plan.end_address > limit:
            _check_limit(own, plan, limit)
        own.replay(plan)

    def _prepare_at(self, core: Core, address: int, limit: int) -> None:
        index = self._operation.varying
        argument = self._values[index]
        is_tensor = isinstance(argument, GlobalTensor)
        self._values[index] = (
            GlobalTensor.at(argument.dtype, address, limit) if is_tensor else Pointer(argument.dtype, address)
        )
        work = self._prepare(core)
        if not core.consulted and _is_movable(core, work, address):
            plan = self._keep(core, work, address)
            if plan.move_to(address, core.system.memory):
                core.replay(plan)
                return
        _issue(core, work)


@final
class NumberCall(InstructionCall):
    """Its operation's varying argument is a number."""

    def __init__(self, site: Site, operation: Operation, values: Sequence[Any]) -> None:
        super().__init__(site, operation, values)
        self._by_number: dict[Hashable, InstructionCall] = {}  # where the work has its number built in

    def run_bits(self, core: object, type_code: int, bits: int) -> bool:
        """With a number as a record has it. False, with nothing done, if it must be decoded."""
        own = scalar_unit(core)
        plan = self._plan_for(own)
        if plan is None:
            call = self._by_number.get(bits)
            if call is not None:
                call.run(own)
            return call is not None
        if type_code == plan.number_code:
            plan.number, plan.number_key = bits, None
        elif plan.number_key != bits:
            return False
        own.replay(plan)
        return True

    def run_with(self, core: object, number: object, key: Hashable) -> None:
        """`key` is equal for equal numbers."""
        own = scalar_unit(core)
        plan = self._plan_for(own)
        if plan is not None:
            if plan.number_key != key:
                assert plan.steps is not None and plan.steps.number_type is not None
                plan.number, plan.number_key = plan.steps.number_type.to_bits(number), key
            own.replay(plan)
        elif key in self._by_number:
            self._by_number[key].run(own)
        else:
            self._prepare_with(own, number, key)

    def _prepare_with(self, core: Core, number: object, key: Hashable) -> None:
        self._values[self._operation.varying] = number
        work = self._prepare(core)
        if isinstance(work.run, Steps) and work.run.number_type is not None:
            self._adopt(core, work)
            return
        if len(self._by_number) == _MOST_NUMBERS:
            self._by_number.clear()
        call = self._by_number[key] = InstructionCall(self.site, self._operation, self._values)
        call._adopt(core, work)


_NO_ADDRESS: Final[i64] = 1 << 61


def call_of(core: Any, operation: Operation, values: list[Any]) -> Call:
    """An admitted call that is yet to run. It is an AddressCall or a NumberCall if it has such an argument."""
    site: Site = core.site
    if not operation.is_instruction:
        bind = operation.binds
        return ScalarCall(site, operation.function, values) if bind is None else ActionCall(site, bind, values)
    if operation.varying < 0:
        return InstructionCall(site, operation, values)
    if operation.arguments[operation.varying].codec.fixed:
        return NumberCall(site, operation, values)
    return AddressCall(site, operation, values)


def run_once(core: Any, operation: Operation, values: list[Any]) -> object:
    """An admitted call that is not kept."""
    if not operation.is_instruction:
        return operation.function(core, *values)
    own = scalar_unit(core)
    _issue(own, operation.prepare(own, values) or NO_WORK)
    return None


def _issue(core: Core, work: Instruction) -> None:
    if work is not NO_WORK:
        core.issue(work)


def _regions_outside(work: Instruction) -> bool:
    return any(not region.space.on_chip for region in work.reads + work.writes)


def _is_movable(core: Core, work: Instruction, address: int) -> bool:
    if not isinstance(work.run, Steps) or not work.run.is_movable:
        return False
    space = core.system.memory.find(address)
    outside = [region for region in work.reads + work.writes if not region.space.on_chip]
    return bool(outside) and all(each.space is space and each.alignment and each.offsets is None for each in outside)


def _check_limit(core: Core, plan: Plan, limit: int) -> None:
    for region in plan.instruction.writes:
        if not region.space.on_chip and (excess := region.space.address + region.end + plan.shift - limit) > 0:
            past_declared_size(core, excess)
