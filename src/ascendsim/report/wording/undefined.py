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


@wording
def unset_scale(it: undefined.UnsetScale) -> Words:
    return Words("this conversion scales by a register that was never set", help="call SetDeqScale")


@wording
def unset_result(it: undefined.UnsetResult) -> Words:
    return Words(f"a read of the result of {it.call}, which this kernel has not called")


@wording
def undefined_read(it: undefined.UndefinedRead) -> Words:
    origin = it.origin
    if origin.zeros:
        text = "allocated here; nothing has written these bytes. They are zeros in CPU debug mode, but not on a card"
    elif not origin.name:
        text = "allocated here; nothing has written these bytes"
    elif origin.unwritten is None:
        text = f"{origin.name} leaves them unspecified"
    else:
        text = f"{origin.name} reads bytes of {origin.unwritten} that nothing has written"
    return Words(
        f"{it.name} {'hands the host' if it.to_host else 'reads'} {it.count} undefined bytes of {it.space.name}, "
        f"the first at byte {it.first}",
        Note(it.site, f"reads, on {it.agent}"),
        *([] if origin.site is it.site else [Note(origin.site, text)]),
        help="memory starts with arbitrary bytes: write them first, or leave the padding out. "
        "To run a program that relies on zeros there, use --fresh-memory zero",
    )
