"""Accesses that are not ordered, or are ordered without the cache upkeep that they need."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.memory import Allocation
    from ascendsim.machine.tasks import Task


class Side(NamedTuple):
    """One of two accesses."""

    name: str  # of its instruction
    site: Site
    region: Region
    write: bool
    agent: str  # "MTE2", "the host"
    pipe: PipeId | None
    core: str  # empty if it is no core's
    task: Task | None
    owner: object  # the same for the accesses of one core, or of one other agent


class Race(Problem):
    kind = Kind.RACE
    earlier: Side
    later: Side
    events: list[tuple[PipeId, PipeId]]  # within a core: from which pipe to which an event or a barrier is missing
    is_overtaken: bool  # the read has waited for an earlier round of the write
    stale_poll: Site | None = None  # a poll of either side that passed on an earlier round's value
    dump: Site | None = None  # a DumpTensor between them
    warning: bool = False


class MissableFlag(Problem):
    kind = Kind.RACE
    polled_at: Site
    raised_at: Site
    lowered_at: Site


class FreedInUse(Problem):
    kind = Kind.USE_AFTER_FREE
    allocation: Allocation
    access: Side
    freed_at: Site


class Staleness(Enum):
    NOT_WRITTEN_BACK = auto()
    NOT_FENCED = auto()
    NOT_INVALIDATED = auto()
    DROPPED = auto()  # by a kernel that does not flush its cache
    NO_BARRIER_AT_END = auto()  # of an AI CPU kernel
    NO_BARRIER_BEFORE_FLAG = auto()  # likewise


class StaleRead(Problem):
    kind = Kind.STALE_READ
    write: Side
    read: Side
    why: Staleness
    warning: bool = False


class LostWrite(Problem):
    kind = Kind.LOST_WRITE
    cached: Side
    other: Side
    line_bytes: int
    warning: bool = False  # no other agent ever read the bytes
