"""Problems with what calls use inside: event ids, locks, spare and reserved UB, and their operands' places."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto

from ascendsim.machine.chips import BufferKind
from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site


class NoFreeId(Problem):
    kind = Kind.FLAG_MISUSE
    event: str
    ids: int
    queued_at: Sequence[Site]


class NoFreeLock(Problem):
    kind = Kind.FLAG_MISUSE
    ids: int


class IdSetByCall(Problem):
    """A queue or another call takes an id that the kernel has set by number."""

    kind = Kind.FLAG_MISUSE
    warning = True
    event: str
    id: int
    set_at: Site


class IdSetByKernel(Problem):
    """The kernel sets an id that a queue holds."""

    kind = Kind.FLAG_MISUSE
    warning = True
    event: str
    id: int
    queued_at: Site


class NeverDequeued(Problem):
    kind = Kind.FLAG_MISUSE
    warning = True
    event: str
    queued_at: Site


class NoSpareUb(Problem):
    kind = Kind.INVALID_ARGUMENT
    call: str


class ReserveInUse(Problem):
    kind = Kind.INVALID_ARGUMENT
    warning = True
    call: str
    start: int
    buffers_end: int
    size: int


class ReserveDisabled(Problem):
    kind = Kind.INVALID_ARGUMENT
    call: str


class BuffersInReserve(Problem):
    kind = Kind.INVALID_ARGUMENT
    warning = True
    end: int
    usable: int


class Overlapping(Enum):
    DESTINATION = auto()
    WITHIN_REPEAT = auto()
    SOURCES = auto()
    TEMPORARY = auto()


class Overlap(Problem):
    kind = Kind.INVALID_ARGUMENT
    warning = True
    call: str
    what: Overlapping


class OverlapLosesData(Problem):
    kind = Kind.INVALID_ARGUMENT
    call: str


class IdleOutsideBuffer(Problem):
    kind = Kind.OUT_OF_BOUNDS
    warning = True
    call: str
    buffer: BufferKind
    offset: int
    size: int


class IdleOutsideMemory(Problem):
    kind = Kind.OUT_OF_BOUNDS
    warning = True
    call: str


class MatmulFlagUsed(Problem):
    kind = Kind.FLAG_MISUSE
    warning = True
    id: int
    objects: int
    made_at: Site
