"""Uses of bytes and modes that nothing has set."""

from __future__ import annotations

from typing import NamedTuple

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.regions import Space
from ascendsim.machine.sites import Site


class Origin(NamedTuple):
    """Where undefined bytes come from: an instruction, or else their allocation."""

    site: Site
    name: str = ""  # of the instruction
    unwritten: str | None = None  # the space whose unwritten bytes it reads; None if it leaves bytes unspecified
    zeros: bool = False  # the allocation promises zeros here, though not on a card


class LeftoverMode(Problem):
    kind = Kind.UNINITIALIZED
    mode: str
    set_at: Site


class FillOnCubeCore(Problem):
    kind = Kind.UNINITIALIZED
    warning = True
    call: str


class UnsetScale(Problem):
    kind = Kind.UNINITIALIZED


class UnsetResult(Problem):
    kind = Kind.UNINITIALIZED
    call: str


class UndefinedRead(Problem):
    kind = Kind.UNINITIALIZED
    name: str  # of the instruction
    site: Site
    agent: str
    space: Space
    count: int
    first: int
    origin: Origin
    to_host: bool
    warning: bool = False
