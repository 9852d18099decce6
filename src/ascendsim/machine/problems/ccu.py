"""Problems in the programs of the CCU engine."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site


class RecordedTooEarly(Problem):
    kind = Kind.FLAG_MISUSE
    warning = True
    event: str
    bit: int
    first: Site
    second: Site


class BeyondArray(Problem):
    kind = Kind.OUT_OF_BOUNDS
    noun: str
    index: int
    size: int
    made_at: Site


class UnsetRegister(Problem):
    kind = Kind.UNINITIALIZED
    purpose: str  # "the length of ccu::Write"
    made_at: Site


class EndlessLoop(Problem):
    kind = Kind.DEADLOCK
