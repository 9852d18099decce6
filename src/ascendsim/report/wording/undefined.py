"""Words for uses of bytes and modes that nothing has set."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import undefined
from ascendsim.report.wording import wording


@wording
def leftover_mode(it: undefined.LeftoverMode) -> Words:
    return Words(
        f"the {it.mode} in use here was left behind by an earlier kernel on this core",
        Note(it.set_at, "set here, and not reset"),
        help="start the kernel with InitSocState() or a TPipe, or reset the mode before the earlier one ends",
    )
