"""What a register-level function is told as it starts, and the findings that the lane library comes back with."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import Final

from ascendsim.executor.fiber import CallFiber, Mailbox
from ascendsim.executor.module import NativeModule
from ascendsim.isa.basic.vector.masks import FULL_MASK, MASK
from ascendsim.isa.basic.vector.saturation import control_register
from ascendsim.isa.functions.function_call import Footprint
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, Fault, InvalidArgument
from ascendsim.machine.problems.registers import (
    LoadPastBuffer,
    LostTail,
    MisalignedRegister,
    RegisterHazard,
    RegisterOutsideUb,
    StorePastBuffer,
)
from ascendsim.support.mapping import array_at

_UB: Final = BufferKind.UB
_SETTINGS = struct.Struct("<3Q16s3Q")  # the start of RegisterCall, in lanes/register_link.h
_EDGES = struct.Struct("<2Q")  # what follows there


class _Problem(IntEnum):
    """As lanes/lanes.h numbers them."""

    OUTSIDE_UB = 0
    MISALIGNED = 1
    STORE_PAST_BUFFER = 2
    LOAD_PAST_BUFFER = 3
    HAZARD = 4
    TAIL_LOST = 5
    NOT_PRIMED = 6
    BAD_DISTRIBUTION = 7
    TOO_MANY = 8


def settings(core: Core) -> bytes:
    """The modes are those at the call, however much later the vector pipe gets there."""
    ub, mask = core.buffer(_UB), core.modes.peek(MASK, FULL_MASK)
    mask_bytes = (mask if isinstance(mask, int) else FULL_MASK).to_bytes(16, "little")
    return _SETTINGS.pack(
        ub.address, ub.size, control_register(core), mask_bytes, core.system.replays, *_entry_points()
    )


@cache
def _entry_points() -> tuple[int, ...]:
    from ascendsim.isa.reg.lane_library import entry_points

    return entry_points()


class UndefinedLanes:
    """Which bytes of UB are undefined: told to a function as it starts, and read back for its stores."""

    def __init__(self, core: Core, fiber: CallFiber, settings: bytes) -> None:
        self._ub, self._fiber = core.buffer(_UB), fiber
        self._edges = array("Q", core.observer.undefined_edges(self._ub))  # read at the function's first operation
        fiber.use_registers(settings + _EDGES.pack(*self._edges.buffer_info()))

    def mark(self, footprints: Sequence[Footprint]) -> None:
        if address := self._fiber.undefined_bytes():
            shadow = array_at(address, self._ub.size)
            for each in footprints:
                if each.write and (undefined := each.region.pick(shadow) != 0).any():
                    each.undefined = undefined


def outside_functions() -> Fault:
    return InvalidArgument(
        "a register operation is used outside a register-level vector function",
        help="put it in a __simd_vf__ function or a __VEC_SCOPE__ block",
    )


def report_problem(core: Core, module: NativeModule, box: Mailbox) -> None:
    """At `core.site`. What the function cannot go on from is raised."""
    problem, size, (other_pc, detail) = _Problem(box.flags), box.size, box.results[:2]
    ub = core.buffer(BufferKind.UB)
    start, other = box.address - ub.address, module.site(other_pc) if other_pc else None

    if problem == _Problem.HAZARD:
        assert other is not None
        core.system.findings.report(RegisterHazard(start, detail, other, size, core.site), agent=core.scalar)
    elif problem == _Problem.STORE_PAST_BUFFER:
        core.report(StorePastBuffer(start, size, detail, other))
    elif problem == _Problem.LOAD_PAST_BUFFER:
        core.report(LoadPastBuffer(start, detail, other))
    elif problem == _Problem.TAIL_LOST:
        core.report(LostTail(other))
    elif problem == _Problem.NOT_PRIMED:
        message = "LoadUnAlign uses an unaligned register that nothing has filled"
        core.report(BadArgument(message, help="call LoadUnAlignPre before the first LoadUnAlign"))
    elif problem == _Problem.MISALIGNED:
        raise Fault(MisalignedRegister(start, detail))
    elif problem == _Problem.OUTSIDE_UB:
        raise Fault(RegisterOutsideUb(start, size, ub.size))
    elif problem == _Problem.TOO_MANY:
        raise InvalidArgument(f"a store of {size} bytes from a register, which has {detail}")
    else:
        raise InvalidArgument("this distribution does not go with this number of registers")
