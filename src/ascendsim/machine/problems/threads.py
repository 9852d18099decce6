"""Problems among the threads of a SIMT block. Threads and blocks are given by name: "thread 3"."""

from __future__ import annotations

from typing import NamedTuple

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.regions import Space
from ascendsim.machine.sites import Site


class ThreadSide(NamedTuple):
    """One of the two accesses of a race."""

    thread: str
    site: Site
    write: bool
    atomic: bool


class ThreadRace(Problem):
    kind = Kind.RACE
    earlier: ThreadSide
    later: ThreadSide
    space: Space
    offset: int


class DivergentBarrier(Problem):
    kind = Kind.DIVERGENT_BARRIER
    block: str
    threads: int
    arrived: int
    waiter: str
    site: Site
    stray: str
    stray_site: Site | None  # of the other barrier; None if the thread has ended


class OverLaunchBound(Problem):
    kind = Kind.INVALID_ARGUMENT
    threads: int
    bound: int
    started_at: Site


class InThread(Problem):
    """Any other problem, with the thread that met it."""

    kind: Kind
    problem: Problem
    thread: str
