"""Problems with the bounds and lifetime of memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.memory import Allocation


class DoubleFree(Problem):
    kind = Kind.USE_AFTER_FREE
    allocation: Allocation
    first: Site
    second: Site


class Leak(Problem):
    kind = Kind.LEAK
    warning = True
    allocation: Allocation


class Overrun(Problem):
    kind = Kind.OUT_OF_BOUNDS
    allocation: Allocation
    start: int
    end: int
    size: int
    write: bool
    warning: bool = False  # it only fills up the allocation's last block


class UseAfterFree(Problem):
    kind = Kind.USE_AFTER_FREE
    allocation: Allocation
    freed_at: Site


class WildAddress(Problem):
    kind = Kind.OUT_OF_BOUNDS
    address: int
    is_null: bool
    is_device: bool  # it lies in the addresses of device memory


class ForbiddenAddress(Problem):
    """A native kernel has crashed on this address."""

    kind = Kind.OUT_OF_BOUNDS
    address: int


class StackOverflow(Problem):
    kind = Kind.OUT_OF_BOUNDS


class AicpuWildAddress(Problem):
    kind = Kind.OUT_OF_BOUNDS
    address: int


class UnmappedAccess(Problem):
    kind = Kind.OUT_OF_BOUNDS
    reservation: Allocation
    offset: int


class HostTouch(Problem):
    """A host has followed a pointer into the machine's memory."""

    kind: Kind
    address: int
    allocation: Allocation | None
    site: Site
