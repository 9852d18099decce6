"""What one turn of a core's loop does with the bytes that it reads."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.machine.instructions import SCALAR, Instruction
from ascendsim.machine.regions import Region, bytes_of, ranges_of
from ascendsim.machine.sites import Site
from ascendsim.support.ranges import RangeSet

if TYPE_CHECKING:
    from ascendsim.machine.core import Core


class Turn(NamedTuple):
    """The latest turn of a loop, which has come back to the read of `region` at `site`."""

    site: Site
    region: Region
    regions: Sequence[Region]  # all that it reads and writes of device memory
    reads: int  # how often it has run that line
    is_misjudged: bool  # the program has said many times that this is the last turn, and the loop went on


def target_of(copy: Instruction, source: Region) -> Region | None:
    """Where on chip `copy` puts the bytes of `source`, in their order. None if it does anything else with them."""
    if copy.pipe is SCALAR or len(copy.reads) != 1 or len(copy.writes) != 1:
        return None
    target = copy.writes[0]
    return target if target.space.on_chip and target.dense and target.width == source.size else None


def add_used(used: RangeSet, source: Region, target: Region, work: Instruction) -> None:
    """Add the bytes of `source` that `work` reads from their copy at `target`."""
    if work.late is not None:
        _add_copied(used, source, 0, target.width)
    for read in work.reads:
        if read.space is target.space and read.start < target.end and target.start < read.end:
            for start, end in ranges_of(read):
                _add_copied(used, source, max(start - target.start, 0), min(end, target.end) - target.start)


def _add_copied(used: RangeSet, source: Region, first: int, end: int) -> None:
    """`first` and `end` count the bytes of `source` in their order."""
    if source.dense:
        used.add(source.start + first, source.start + end)
        return
    starts, width = source.piece_starts(), source.width
    for piece in range(first // width, -(-end // width)):
        start = int(starts[piece])
        used.add(start + max(first - piece * width, 0), start + min(end - piece * width, width))


def on_chip_state(core: Core, work: Sequence[Instruction]) -> int:
    """A hash of the on-chip bytes that `work` writes."""
    state = 0
    if any(each.late is not None for each in work):
        for buffer in core.storage.buffers.values():
            state = zlib.crc32(buffer.bytes, state)
        return state
    written = {(region.space, region.key): region for each in work for region in each.writes if region.space.on_chip}
    return hash(frozenset([(key, bytes_of(region)) for key, region in written.items()]))
