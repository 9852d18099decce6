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
