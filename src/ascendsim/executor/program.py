"""Runs a built kernel as a core's scalar unit, and executes the operations that it issues."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final, final

from ascendsim.executor.fiber import Fiber, Reason
from ascendsim.executor.lookahead import Lookahead
from ascendsim.executor.module import NativeModule, load_module
from ascendsim.executor.raw_access import RawAccesses
from ascendsim.executor.records import answer, crash, execute, report_division
from ascendsim.executor.stops import Stops
from ascendsim.executor.variables import report_variable
from ascendsim.executor.vector_functions import NativeFunctions, outside_threads
from ascendsim.isa.basic.allocation import Allocations
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.polls.turns import Turn

_STEPS_PER_STALL: Final = 4096
_STALLED: Final[int] = Reason.STALLED
_MISS: Final[int] = Reason.MISS
_CALL: Final[int] = Reason.CALL
_ENDED: Final[int] = Reason.ENDED


@dataclass(frozen=True)
class NativeKernel:
    """A `Kernel.program`: for each kind of core, a device pass and its entry, by name or by offset."""

    images: Mapping[CoreKind, bytes]
    symbols: Mapping[CoreKind, str | int]

    def __call__(self, arguments: bytes) -> NativeProgram:
        return NativeProgram(self, arguments)


@final
class NativeProgram:
    def __init__(self, kernel: NativeKernel, arguments: bytes) -> None:
        self._kernel = kernel
        self._arguments = arguments
        self._fiber: Fiber
        self._lookahead: Lookahead

    def run(self, core: Core) -> None:
        module = load_module(self._kernel.images[core.kind])
        entry = module.symbol(self._kernel.symbols[core.kind])
        self._fiber = Fiber.start(module.record_address, entry, self._arguments, core.storage.base)
        functions = NativeFunctions(core, module, self._fiber)
        stops = Stops(self._fiber)
        self._lookahead = Lookahead(core, module, self._fiber, stops)
        try:
            _drive(core, module, self._fiber, stops, functions, self._lookahead)
            if functions.used:
                core.drain()  # they use this fiber's data
        finally:
            functions.close()
            self._lookahead.close()
            self._fiber.end()

    def fingerprint(self) -> int:
        return self._fiber.fingerprint()

    def turns_left(self, turn: Turn) -> int | None:
        turns = self._lookahead.turns_left(turn)
        return None if turns == 0 and turn.is_misjudged else turns


def _drive(
    core: Core, module: NativeModule, fiber: Fiber, stops: Stops, functions: NativeFunctions, lookahead: Lookahead
) -> None:
    box, call_function = fiber.mailbox, functions.call
    raw = RawAccesses(core, module, fiber, stops)
    while True:
        stop = stops.next()
        reason: int = stop.reason
        raw.settle(stop.footprints, stalled=reason == _STALLED and not stop.batch)
        lookahead.note(stop)
        result = stop.result = execute(core, module, stop.batch, call_function) if stop.batch else None
        if reason == _MISS:
            core.count_step()
            raw.grant(stop)
        elif reason == _CALL:
            if type(result) is int:  # most are, such as an event's id
                stops.answer_integer(result)
            else:
                answer(box, result)
            core.count_step()
        elif reason == _ENDED:
            return
        elif reason == Reason.FULL:
            core.count_step(_STEPS_PER_STALL)
        else:
            core.site = module.site(box.pc)
            fiber.close_windows()
            _attend(core, fiber, Reason(reason))


def _attend(core: Core, fiber: Fiber, reason: Reason) -> None:
    box = fiber.mailbox
    if reason is Reason.ARRAY:
        answer(box, core.state(Allocations).array(BufferKind(box.flags & 0xFF), box.address, box.size, box.flags >> 8))
    elif reason is Reason.STALLED:
        core.settle()
        core.polls.stalled(core.site)
        core.count_step(_STEPS_PER_STALL)
    elif reason is Reason.PREEMPTED:
        core.scheduler.mind_the_time()
    elif reason is Reason.VARIABLE:
        report_variable(core, box, fiber)
    elif reason is Reason.DIVIDED_BY_ZERO:
        report_division(core)
    elif reason is Reason.NO_THREAD:
        raise outside_threads(box)
    else:
        raise crash(box)
