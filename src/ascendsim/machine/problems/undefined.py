"""Uses of bytes and modes that nothing has set."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site


class LeftoverMode(Problem):
    kind = Kind.UNINITIALIZED
    mode: str
    set_at: Site


class FillOnCubeCore(Problem):
    kind = Kind.UNINITIALIZED
    warning = True
    call: str
