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


@wording
def fill_on_cube_core(it: undefined.FillOnCubeCore) -> Words:
    return Words(
        f"{it.call} writes nothing on a cube core, and no vector core of this kernel fills the memory",
        help="call it on a vector core of a mixed kernel, or clear the memory from the host with aclrtMemsetAsync",
    )
