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
