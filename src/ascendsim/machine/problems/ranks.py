"""Problems between the ranks of a communicator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.memory import Allocation

Account = tuple[int, Site, str]  # a rank, where it stands, and what it does there


class DestroyedWhileBusy(Problem):
    kind = Kind.API_MISUSE
    warning = True
    destroyed_at: Site
    call: str
    queued_at: Site


class NotShared(Problem):
    kind = Kind.INVALID_ARGUMENT
    call: str
    argument: str
    size: int
    peer: int
    acquired_at: Site


class OutOfReach(Problem):
    kind = Kind.OUT_OF_BOUNDS
    access: str
    device: int
    allocation: Allocation
    write: bool
    has_pods: bool


class NotifyRecordedTwice(Problem):
    kind = Kind.FLAG_MISUSE
    warning = True
    notify: str
    first: Site
    second: Site


class MisalignedReduction(Problem):
    kind = Kind.MISALIGNED
    task: str
    data_type: str
    address: int
    multiple: int


class CollectivesDiffer(Problem):
    kind = Kind.API_MISUSE
    subject: str  # "the count of HcclAllReduce"
    calls: Sequence[Account]


class MessagesDiffer(Problem):
    kind = Kind.API_MISUSE
    argument: str
    calls: Sequence[Account]


class RequestsConflict(Problem):
    """Ranks ask to join a communicator in ways that do not fit together."""

    kind = Kind.API_MISUSE
    conflict: str
    requests: Sequence[Account]


class RanksTimedOut(Problem):
    kind = Kind.DEADLOCK
    task: str
    site: Site
    waiting: str
    missing: Sequence[Account]


class RanksLeft(Problem):
    kind = Kind.DEADLOCK
    communicator: str
    site: Site
    waiting: str
    lost: Sequence[Account]
