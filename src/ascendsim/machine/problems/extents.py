"""Accesses beyond what a kernel was given or has declared, although they may stay within an allocation."""

from __future__ import annotations

from ascendsim.machine.extents import Extent
from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site


class PastExtent(Problem):
    kind = Kind.OUT_OF_BOUNDS
    extent: Extent
    start: int  # of the access, from the extent's start
    end: int
    size: int
    write: bool
    launched_at: Site
    warning: bool = False  # it only fills up the extent's last block

    @classmethod
    def of(cls, extent: Extent, region: Region, write: bool, launched_at: Site) -> PastExtent:
        start, end = (region.space.address + edge - extent.address for edge in (region.start, region.end))
        is_rounding = write and start >= 0 and extent.address + end <= extent.limit(write)
        return cls(extent, start, end, region.size, write, launched_at, is_rounding)


class PastDeclaredSize(Problem):
    """The chip ignores the size that SetGlobalBuffer is given, and correct programs often get it wrong."""

    kind = Kind.OUT_OF_BOUNDS
    warning = True
    excess: int


class ShortStructure(Problem):
    """A kernel copies a structure from the start of an allocation, whose front alone has been written."""

    kind = Kind.UNINITIALIZED
    size: int
    written: int
    allocated_at: Site
    warning: bool = False  # the allocation has room for all of it


class PastLocalTensor(Problem):
    kind = Kind.OUT_OF_BOUNDS
    region: Region
    write: bool
    excess: int
    left: int  # bytes from the access's tensor to its declared end
