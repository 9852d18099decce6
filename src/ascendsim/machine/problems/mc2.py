"""Problems in a kernel's use of `Hccl<>`."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Note, Problem
from ascendsim.machine.sites import Site


class BrokenRule(Problem):
    """A call breaks a rule of the API reference, because of an earlier call."""

    kind = Kind.API_MISUSE
    rule: str
    earlier: Note


class TwoSubmitters(Problem):
    kind = Kind.API_MISUSE
    first_core: str
    second_core: str
    first_at: Site


class WaitBeforeCommit(Problem):
    kind = Kind.API_MISUSE
    task: str
    waited_at: Site
    prepared_at: Site


class EarlyFinalize(Problem):
    kind = Kind.RACE
    finalized_at: Site
    waited_at: Site


class NotFinalized(Problem):
    kind = Kind.API_MISUSE
    task: str
    prepared_at: Site
