"""A host's own use of pinned memory while a queued task may be using it."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site


class EarlyHostAccess(Problem):
    kind = Kind.RACE
    task: str  # "aclrtMemcpyAsync"
    fills: bool  # or else the task reads the bytes
    size: int
    memory: str  # "pinned host memory"
    stream: str
    queued_at: Site
    replayed_at: Site | None
    touched_at: Site | None  # None if only the changed bytes tell of it
