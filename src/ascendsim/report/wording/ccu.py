"""Words for problems in the programs of the CCU engine."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import ccu
from ascendsim.report.wording import wording


@wording
def recorded_too_early(it: ccu.RecordedTooEarly) -> Words:
    return Words(
        f"bit {it.bit} of {it.event} may be set twice before one wait, which then ends on whichever comes first",
        Note(it.first, "sets it"),
        Note(it.second, "sets it again"),
        help="give each transfer and each copy of a loop a bit of its own, or wait before setting the bit again. "
        "A transfer sets its bits itself, and needs no EventRecord",
    )


@wording
def beyond_array(it: ccu.BeyondArray) -> Words:
    return Words(
        f"{it.noun} {it.index} is used, and there {'is only 1' if it.size == 1 else f'are only {it.size}'}",
        Note(it.made_at, "made here"),
        help=f"make one Array<{it.noun}> that is large enough for the length, and for every copy of a loop",
    )


@wording
def unset_register(it: ccu.UnsetRegister) -> Words:
    return Words(
        f"{it.purpose} has no value",
        Note(it.made_at, "made here; it was never assigned, or was assigned a register that had no value"),
    )


@wording
def endless_loop(it: ccu.EndlessLoop) -> Words:
    return Words("this CCU_WHILE never ends: a turn changes no register, and waits for nothing")
