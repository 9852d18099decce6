"""Words for accesses beyond what a kernel was given or has declared."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.memory import BLOCK
from ascendsim.machine.problems import extents
from ascendsim.report.wording import wording

_ROUNDING = "DataCopy writes whole 32-byte blocks; DataCopyPad writes exact lengths"
_ONE_STRUCTURE = "the host and the kernel must use the same structure, and the host must pass all of it"


@wording
def past_extent(it: extents.PastExtent) -> Words:
    extent = it.extent
    launch = [Note(it.launched_at, "launched here")] if it.launched_at.frames else []  # a CSV case has no such line
    if extent.is_argument and not it.write:
        message = f"the kernel reads as far as {it.end} bytes into {extent.name}, which has {extent.size} bytes"
        return Words(message, *launch, help=_ONE_STRUCTURE)
    side = f"starts {-it.start} bytes before" if it.start < 0 else f"ends {it.end - extent.size} bytes past"
    access = f"a {'write' if it.write else 'read'} of {it.size} bytes"
    message = f"{access} {side} {extent.name}, which has {extent.size} bytes"
    advice = "" if extent.parameter else "the tiling function must ask for all the workspace that the kernel uses"
    return Words(message, *launch, help=_ROUNDING if it.warning else advice)


@wording
def past_declared_size(it: extents.PastDeclaredSize) -> Words:
    return Words(
        f"a write ends {it.excess} bytes past its global tensor, in whatever follows that in the allocation",
        help=_ROUNDING if it.excess < BLOCK else "correct the offset, or the number of elements in SetGlobalBuffer",
    )


@wording
def short_structure(it: extents.ShortStructure) -> Words:
    return Words(
        f"the kernel copies a structure of {it.size} bytes from device memory, where only {it.written} were written",
        Note(it.allocated_at, "allocated here"),
        help=_ONE_STRUCTURE,
    )


@wording
def past_local_tensor(it: extents.PastLocalTensor) -> Words:
    access = f"a {'write' if it.write else 'read'} of {it.region.size} bytes of {it.region.space.name}"
    return Words(f"{access} ends {it.excess} bytes past its tensor, which has {it.left} left")
