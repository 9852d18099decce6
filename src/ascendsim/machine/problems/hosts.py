"""Problems with how a host uses the runtime."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site


class DeadHandle(Problem):
    kind = Kind.API_MISUSE
    call: str
    noun: str  # "stream"
    used_at: Site
    destroyed_at: Site
    created_at: Site


class LostLaunch(Problem):
    kind: Kind
    kernel: str
    error: str
    site: Site
