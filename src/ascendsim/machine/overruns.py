"""Lets an instruction run that overruns an allocation: it reads fresh bytes there, and writes nothing there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascendsim.machine.instructions import ByteMask, Instruction
from ascendsim.machine.memory import MARGIN_BEFORE, Surroundings
from ascendsim.machine.regions import Region


class _Clipped(NamedTuple):
    whole: Region
    inside: Region
    kept: slice | ByteMask  # which of the whole region's bytes are inside


def clipped(instruction: Instruction) -> Instruction:
    """The same work, with only the bytes inside their allocations for its regions. Call it just before the work."""
    reads, writes = [_clip(region) for region in instruction.reads], [_clip(region) for region in instruction.writes]
    inner = instruction.but(reads=[each.inside for each in reads], writes=[each.inside for each in writes])
    inner.previous = None
    if (spread := instruction.spread) is not None:

        def spread_with_margins(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
            # The overrun is the finding, so what it reads counts as defined and causes no second one.
            masks = [np.zeros(each.whole.size, np.bool_) for each in reads]
            for mask, read, known in zip(masks, reads, undefined, strict=True):
                mask[read.kept] = known
            return [mask.reshape(-1)[write.kept] for mask, write in zip(spread(masks), writes, strict=True)]

        inner.spread = spread_with_margins
    return inner


def _clip(region: Region) -> _Clipped:
    space = region.space
    if not isinstance(space, Surroundings):
        return _Clipped(region, region, slice(None))
    space.prepare(region.start, region.end)
    allocation, size = space.allocation, space.allocation.writable
    if region.dense:
        start = region.start - MARGIN_BEFORE
        low, high = (min(max(edge, 0), size) for edge in (start, start + region.width))
        return _Clipped(region, Region(allocation, low, high - low), slice(low - start, high - start))
    starts = region.piece_starts() - MARGIN_BEFORE
    unit = int(np.gcd.reduce([region.width, size, *starts.tolist()]))  # so that no piece lies across an edge
    offsets = np.add.outer(starts, np.arange(0, region.width, unit)).reshape(-1)
    inside = (offsets >= 0) & (offsets < size)
    return _Clipped(region, Region.scattered(allocation, offsets[inside], unit), np.repeat(inside, unit))
