"""Reports operands that overlap where the reference forbids it.

Many such calls still work on a card, since the chip reads a repeat before it writes it. So this is a warning, unless
the call is known to overwrite what it has yet to read.
"""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.problems.inner import Overlap, OverlapLosesData, Overlapping
from ascendsim.machine.regions import Region, any_overlap


def require_apart(
    core: Core, name: str, writes: Sequence[Region], reads: Sequence[Region], *, fails: bool = False
) -> None:
    if any_overlap(writes, reads):
        core.report(OverlapLosesData(name) if fails else Overlap(name, Overlapping.DESTINATION))


def require_other_start(core: Core, name: str, dst: LocalTensor, *sources: LocalTensor) -> None:
    """For a call whose data decides how far it reads."""
    if any(source.offset == dst.offset for source in sources):
        core.report(Overlap(name, Overlapping.DESTINATION))
