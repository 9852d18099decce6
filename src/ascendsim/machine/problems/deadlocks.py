"""Deadlocks, and the causes of the waits in them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.scheduler import Wait
from ascendsim.machine.sites import Site


class Deadlock(Problem):
    kind = Kind.DEADLOCK
    waits: Sequence[Wait]


class FlagWrite(NamedTuple):
    site: Site
    is_in_cache: bool


class UnchangedFlag(Problem):
    """The cause of a poll's wait."""

    kind = Kind.DEADLOCK
    last_writes: Sequence[FlagWrite]


class AbsentCores(Problem):
    """The cause of a wait for other cores. Cores are given by name: "block 3's vector core"."""

    kind = Kind.DEADLOCK
    site: Site  # where the others arrived
    returned: Sequence[str]
    elsewhere: Sequence[str]
    launched_at: Site
    blocks: int
    unstarted: int  # blocks that have no core
