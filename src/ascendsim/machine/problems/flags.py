"""Misuses of events, buffer locks and cross-core flags."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site


class CounterOverflow(Problem):
    """A cross-core flag can be set more often ahead of its waiter than its counter holds."""

    kind = Kind.FLAG_MISUSE
    flag_id: int
    limit: int
    set_at: Site
    waited_at: Site | None


class ReservedFlag(Problem):
    kind = Kind.FLAG_MISUSE
    used_at: Site
    sync_all_at: Site


class LeftoverSets(Problem):
    """How long a counter outlives its kernel is not documented, so this is a warning."""

    kind = Kind.FLAG_MISUSE
    warning = True
    set_at: Site


class FlagIdCut(Problem):
    kind = Kind.FLAG_MISUSE
    flag_id: int
    ids: int


class OneKindOfCore(Problem):
    """A barrier of cube and vector cores, in a kernel that has only one kind."""

    kind = Kind.DEADLOCK
