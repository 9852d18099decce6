"""What a register-level function is told as it starts, and the findings that the lane library comes back with."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Sequence
from enum import IntEnum
from functools import cache

from ascendsim.executor.fiber import CallFiber, Mailbox
from ascendsim.executor.module import NativeModule
from ascendsim.isa.basic.vector.masks import FULL_MASK, MASK
from ascendsim.isa.basic.vector.saturation import control_register
from ascendsim.isa.functions.function_call import Footprint
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind, Note
from ascendsim.machine.sites import Site
from ascendsim.support.mapping import array_at

_SETTINGS = struct.Struct("<3Q16s2Q")  # the start of RegisterCall, in lanes/register_link.h
_EDGES = struct.Struct("<2Q")  # what follows there
_MEM_TYPES = ("VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD")
_ACCESSES = ("register store", "register load", "scalar store", "scalar load")
_LAST_ROUND = "give the last round a mask from UpdateMask, and check the number of rounds and the buffer's size"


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
    ub, mask = core.buffer(BufferKind.UB), core.modes.peek(MASK, FULL_MASK)
    mask_bytes = (mask if isinstance(mask, int) else FULL_MASK).to_bytes(16, "little")
    return _SETTINGS.pack(ub.address, ub.size, control_register(core), mask_bytes, *_entry_points())


@cache
def _entry_points() -> tuple[int, ...]:
    from ascendsim.isa.reg.lane_library import entry_points

    return entry_points()


class UndefinedLanes:
    """Which bytes of UB are undefined: told to a function as it starts, and read back for its stores."""

    def __init__(self, core: Core, fiber: CallFiber, settings: bytes) -> None:
        self._ub, self._fiber = core.buffer(BufferKind.UB), fiber
        self._edges = array("Q", core.observer.undefined_edges(self._ub))  # read at the function's first operation
        fiber.use_registers(settings + _EDGES.pack(*self._edges.buffer_info()))

    def mark(self, footprints: Sequence[Footprint]) -> None:
        if address := self._fiber.undefined_bytes():
            shadow = array_at(address, self._ub.size)
            for each in footprints:
                if each.write and (undefined := each.region.pick(shadow) != 0).any():
                    each.undefined = undefined


def outside_functions() -> Fault:
    return Fault(
        Kind.INVALID_ARGUMENT,
        "a register operation is used outside a register-level vector function",
        help="put it in a __simd_vf__ function or a __VEC_SCOPE__ block",
    )


def report_problem(core: Core, module: NativeModule, box: Mailbox) -> None:
    """At `core.site`. What the function cannot go on from is raised."""
    problem, size, (other_pc, detail) = _Problem(box.flags), box.size, box.results[:2]
    ub = core.buffer(BufferKind.UB)
    start, other = box.address - ub.address, module.site(other_pc) if other_pc else None

    def notes(text: str) -> list[Note]:
        return [] if other is None else [Note(other, text)]

    if problem == _Problem.HAZARD:
        assert other is not None
        _report_hazard(core, other, detail, size, start)
    elif problem == _Problem.STORE_PAST_BUFFER:
        message = f"a register store of {size} bytes at byte {start} of UB ends {detail} bytes past its buffer"
        core.report(Kind.OUT_OF_BOUNDS, message, *notes("its data was loaded from past a buffer too"), help=_LAST_ROUND)
    elif problem == _Problem.LOAD_PAST_BUFFER:
        message = f"a register load at byte {start} of UB ends {detail} bytes past its buffer"
        message = message if other is None else "a register load goes past its buffer, and those lanes are used"
        core.report(Kind.OUT_OF_BOUNDS, message, *notes("used here"), help=_LAST_ROUND)
    elif problem == _Problem.TAIL_LOST:
        message = "the last bytes of an unaligned store are never written"
        advice = "call StoreUnAlignPost after the last StoreUnAlign, and before storing somewhere else"
        core.report(Kind.INVALID_ARGUMENT, message, *notes("they are held back here"), help=advice)
    elif problem == _Problem.NOT_PRIMED:
        message = "LoadUnAlign uses an unaligned register that nothing has filled"
        core.report(Kind.INVALID_ARGUMENT, message, help="call LoadUnAlignPre before the first LoadUnAlign")
    elif problem == _Problem.MISALIGNED:
        message = f"a register access at byte {start} of UB, where it needs a multiple of {detail}"
        raise Fault(Kind.MISALIGNED, message, help="Load, Store, LoadUnAlign and StoreUnAlign take any element")
    elif problem == _Problem.OUTSIDE_UB:
        place = f"byte {start} of UB, which has {ub.size}" if abs(start) < 1 << 24 else "an address that is not in UB"
        raise Fault(Kind.OUT_OF_BOUNDS, f"a register access to {size} bytes at {place}")
    elif problem == _Problem.TOO_MANY:
        raise Fault(Kind.INVALID_ARGUMENT, f"a store of {size} bytes from a register, which has {detail}")
    else:
        raise Fault(Kind.INVALID_ARGUMENT, "this distribution does not go with this number of registers")


def _report_hazard(core: Core, earlier_site: Site, earlier: int, later: int, start: int) -> None:
    core.system.findings.report(
        Kind.RACE,
        f"a {_ACCESSES[later]} at byte {start} of UB may overtake an earlier {_ACCESSES[earlier]} of the same function",
        Note(earlier_site, "reads" if earlier % 2 else "writes"),
        Note(core.site, "reads" if later % 2 else "writes"),
        help=f"between them put LocalMemBar<MemType::{_MEM_TYPES[earlier]}, MemType::{_MEM_TYPES[later]}>()",
        agent=core.scalar,
    )
