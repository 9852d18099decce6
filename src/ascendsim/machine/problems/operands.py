"""Operands that lie outside their buffer, or are not aligned."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    pass


class PastBuffer(Problem):
    kind = Kind.OUT_OF_BOUNDS
    region: Region
    write: bool


class MissingBuffer(Problem):
    kind = Kind.OUT_OF_BOUNDS
    buffer: str
    core: str  # "cube"


class GridPastTensor(Problem):
    kind = Kind.OUT_OF_BOUNDS
    region: Region
    write: bool
    excess: int


class IndexPastTensor(Problem):
    kind = Kind.OUT_OF_BOUNDS
    index: int
    size: int


class ScalesPastBuffer(Problem):
    kind = Kind.OUT_OF_BOUNDS
    buffer: str
    end: int
    size: int


class CountPastBuffer(Problem):
    kind = Kind.OUT_OF_BOUNDS
    count: int


class PastArray(Problem):
    """An access of a SIMT kernel to UB that no array holds."""

    kind = Kind.OUT_OF_BOUNDS
    access: Region
    write: bool
    array: tuple[int, int] | None  # the bounds of the nearest, if there is any
    is_dynamic: bool = False


class BadOffset(Problem):
    """An offset of a gather or scatter."""

    kind: Kind
    call: str
    index: int
    offset: int
    limit: int  # the size of UB, or the multiple that it must be
    is_fresh: bool  # it is what memory holds before anything is written


class MisalignedBuffer(Problem):
    kind = Kind.MISALIGNED
    buffer: str
    offset: int
    multiple: int


class MisalignedLocal(Problem):
    kind = Kind.MISALIGNED
    buffer: str
    offset: int
    multiple: int


class MisalignedGlobal(Problem):
    kind = Kind.MISALIGNED
    dtype: str
    offset: int
    multiple: int


class MisalignedAccess(Problem):
    kind = Kind.MISALIGNED
    access: Region


class MisalignedAddresses(Problem):
    kind = Kind.MISALIGNED
    call: str
    multiple: int


class MisalignedWorkspace(Problem):
    kind = Kind.MISALIGNED
    owner: str
    multiple: int


class TruncatedCopy(Problem):
    kind = Kind.TRUNCATED_COPY
    warning = True
    dtype: str
    count: int
    moved: int
    size: int  # in bytes, as is `unit`
    unit: int


class MaskAsCount(Problem):
    kind = Kind.INVALID_ARGUMENT
    mask: int
    mode_set_at: Site | None
