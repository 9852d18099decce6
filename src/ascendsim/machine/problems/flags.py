"""Misuses of events, buffer locks and cross-core flags."""

from __future__ import annotations

from ascendsim.machine.findings import Kind, Problem
from ascendsim.machine.instructions import PipeId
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


class EventSetTwice(Problem):
    kind = Kind.FLAG_MISUSE
    event: str
    set_at: Site


class EventLeftSet(Problem):
    kind = Kind.FLAG_MISUSE
    event: str
    set_at: Site


class BadEventId(Problem):
    kind = Kind.FLAG_MISUSE
    event: str
    ids: int
    warning: bool = False


class BadLockId(Problem):
    kind = Kind.FLAG_MISUSE
    lock: int
    user_ids: int
    all_ids: int


class LockedTwice(Problem):
    kind = Kind.FLAG_MISUSE
    lock: int
    locked_at: Site


class LockLeftHeld(Problem):
    kind = Kind.FLAG_MISUSE
    lock: int
    locked_at: Site


class NotLocked(Problem):
    kind = Kind.FLAG_MISUSE
    lock: int


class UnmatchedUnlock(Problem):
    kind = Kind.FLAG_MISUSE
    lock: int
    pipe: PipeId
    locked_on: PipeId
    locked_at: Site


class NoFreeBuffer(Problem):
    kind = Kind.DEADLOCK
    queue: str
    buffers: int


class EmptyQueue(Problem):
    kind = Kind.FLAG_MISUSE
    queue: str
