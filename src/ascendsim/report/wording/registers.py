"""Words for problems inside a register-level vector function."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import registers
from ascendsim.machine.sites import Site
from ascendsim.report.wording import wording

_LAST_ROUND = "give the last round a mask from UpdateMask, and check the number of rounds and the buffer's size"


def _notes(site: Site | None, text: str) -> list[Note]:
    return [] if site is None else [Note(site, text)]


@wording
def register_hazard(it: registers.RegisterHazard) -> Words:
    types = ("VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD")
    accesses = ("register store", "register load", "scalar store", "scalar load")
    return Words(
        f"a {accesses[it.later]} at byte {it.offset} of UB may overtake an earlier {accesses[it.earlier]} "
        "of the same function",
        Note(it.earlier_at, "reads" if it.earlier % 2 else "writes"),
        Note(it.later_at, "reads" if it.later % 2 else "writes"),
        help=f"between them put LocalMemBar<MemType::{types[it.earlier]}, MemType::{types[it.later]}>()",
    )


@wording
def store_past_buffer(it: registers.StorePastBuffer) -> Words:
    return Words(
        f"a register store of {it.size} bytes at byte {it.offset} of UB ends {it.excess} bytes past its buffer",
        *_notes(it.loaded_at, "its data was loaded from past a buffer too"),
        help=_LAST_ROUND,
    )


@wording
def load_past_buffer(it: registers.LoadPastBuffer) -> Words:
    message = f"a register load at byte {it.offset} of UB ends {it.excess} bytes past its buffer"
    if it.used_at is not None:
        message = "a register load goes past its buffer, and those lanes are used"
    return Words(message, *_notes(it.used_at, "used here"), help=_LAST_ROUND)


@wording
def lost_tail(it: registers.LostTail) -> Words:
    return Words(
        "the last bytes of an unaligned store are never written",
        *_notes(it.held_at, "they are held back here"),
        help="call StoreUnAlignPost after the last StoreUnAlign, and before storing somewhere else",
    )


@wording
def misaligned_register(it: registers.MisalignedRegister) -> Words:
    return Words(
        f"a register access at byte {it.offset} of UB, where it needs a multiple of {it.multiple}",
        help="Load, Store, LoadUnAlign and StoreUnAlign take any element",
    )


@wording
def register_outside_ub(it: registers.RegisterOutsideUb) -> Words:
    is_near = abs(it.offset) < 1 << 24
    place = f"byte {it.offset} of UB, which has {it.ub_size}" if is_near else "an address that is not in UB"
    return Words(f"a register access to {it.size} bytes at {place}")


@wording
def function_outside_ub(it: registers.FunctionOutsideUb) -> Words:
    return Words(f"a register-level function accesses {it.space.name}, and reaches only UB")
