"""Problems with how a host uses CPU debug mode."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.memory import Allocation
from ascendsim.machine.sites import Site


class HostOverrun(Problem):
    kind = Kind.OUT_OF_BOUNDS
    buffer: Allocation
    bytes_past: int
    noticed_at: Site


class ForeignPointer(Problem):
    kind = Kind.INVALID_ARGUMENT
    address: int
    site: Site


class NoKernelRun(Problem):
    kind = Kind.API_MISUSE
    site: Site


class UnseenFailure(Problem):
    """A kernel failed with no finding of its own, and ICPU_RUN_KF gives the program no status."""

    kind = Kind.API_MISUSE
    cause: str
    site: Site
