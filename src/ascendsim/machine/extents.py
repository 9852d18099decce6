"""The ranges of device memory that a launch is known to be given: its tensors, its workspace and its tiling data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ascendsim.machine.memory import BLOCK
from ascendsim.machine.regions import Region, Space
from ascendsim.support.mapping import round_up


class Extent(NamedTuple):
    address: int
    size: int
    name: str  # "the tensor x"
    parameter: str = ""  # the same for all members of a list
    is_argument: bool = False  # it lies among the launch's arguments, as tiling data does
    may_hold_addresses: bool = False

    @property
    def end(self) -> int:
        return self.address + self.size

    def limit(self, write: bool) -> int:
        """How far an access may go. Frameworks leave the same slack after a tensor as aclrtMalloc does."""
        if self.is_argument:
            return self.address + max(self.size, 1)  # an empty structure has one byte
        return self.address + round_up(self.size, BLOCK) + (0 if write else BLOCK)


def extents_in(space: Space, extents: Sequence[Extent]) -> list[Extent]:
    return sorted(extent for extent in extents if 0 <= extent.address - space.address <= space.size - extent.size)


def meant_by(region: Region, extents: Sequence[Extent]) -> Extent | None:
    """The extent that an access most likely meant: one that it starts in, else the nearest."""
    start, end = region.space.address + region.start, region.space.address + region.end

    def remoteness(extent: Extent) -> tuple[int, int]:
        holds_start = extent.address <= start < max(extent.end, extent.address + 1)
        return -1 if holds_start else max(start - extent.end, extent.address - end, 0), -extent.end

    return min(extents_in(region.space, extents), key=remoteness, default=None)
