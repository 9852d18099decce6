"""Words for problems with the bounds and lifetime of memory."""

from __future__ import annotations

from ascendsim.machine.findings import Note, Words
from ascendsim.machine.problems import memory
from ascendsim.report.wording import wording


@wording
def double_free(it: memory.DoubleFree) -> Words:
    return Words(
        f"{it.allocation.size} bytes of {it.allocation.name} are freed twice",
        Note(it.second, "freed again here"),
        Note(it.first, "freed here"),
        Note(it.allocation.site, "allocated here"),
    )


@wording
def leak(it: memory.Leak) -> Words:
    return Words(
        f"{it.allocation.size} bytes of {it.allocation.name} are never freed",
        Note(it.allocation.site, "allocated here"),
    )


@wording
def overrun(it: memory.Overrun) -> Words:
    allocation = it.allocation
    side = f"starts {-it.start} bytes before" if it.start < 0 else f"ends {it.end - allocation.size} bytes past"
    rounding = "aclrtMalloc rounds sizes up to 32 bytes, but a memory pool may not; DataCopyPad writes exact lengths"
    return Words(
        f"a {'write' if it.write else 'read'} of {it.size} bytes {side} {allocation.size} bytes of {allocation.name}",
        Note(allocation.site, "allocated here"),
        help=rounding if it.warning else "",
    )
