"""dav-3510's buffer locks: a lock holds its pipe until the unlocks issued before it are done."""

from __future__ import annotations

from dataclasses import dataclass, field

from ascendsim.isa.basic.sync.pipes import PipeID, single_pipe
from ascendsim.isa.declare import scalar_call
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.pipes import Semaphore
from ascendsim.machine.problems.flags import BadLockId, LockedTwice, LockLeftHeld, NotLocked, UnmatchedUnlock
from ascendsim.machine.problems.inner import NoFreeLock
from ascendsim.machine.sites import Site

USER_IDS, ALL_IDS = 28, 32


@dataclass
class _Lock:
    held: tuple[PipeId, bool, Site] | None = None
    unlocks: dict[PipeId, Semaphore] = field(default_factory=dict)  # that no lock has waited for yet


class _Locks:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._locks: dict[int, _Lock] = {}
        self.allocated: set[int] = set()
        core.at_exit.append(self._report_held)

    def __getitem__(self, lock_id: int) -> _Lock:
        if lock_id not in self._locks:
            if not 0 <= lock_id < USER_IDS:
                self._core.report(BadLockId(lock_id, USER_IDS, ALL_IDS))
            self._locks[lock_id] = _Lock()
        return self._locks[lock_id]

    def _report_held(self) -> None:
        for lock_id, state in self._locks.items():
            if state.held is not None:
                self._core.system.findings.report(LockLeftHeld(lock_id, state.held[2]), agent=self._core.scalar)


@scalar_call(
    "void get_buf(pipe_t pipe, uint8_t id, bool nonBlocking = false)",
    namespace="",
    python="lock",
    needs="buffer_locks",
)
def lock(core: Core, pipe: PipeID, id: int, non_blocking: bool = False) -> None:
    state, own = core.state(_Locks)[id], single_pipe(pipe)
    if state.held is not None:
        core.report(LockedTwice(id, state.held[2]))
    state.held = (own, non_blocking, core.site)
    if not non_blocking:
        unlocks, state.unlocks = state.unlocks, {}
        for unlocker, done in unlocks.items():
            if unlocker is not own:  # a lock never orders a pipe against itself
                core.take(own, done)


@scalar_call(
    "void rls_buf(pipe_t pipe, uint8_t id, bool nonBlocking = false)",
    namespace="",
    python="unlock",
    needs="buffer_locks",
)
def unlock(core: Core, pipe: PipeID, id: int, non_blocking: bool = False) -> None:
    state, own = core.state(_Locks)[id], single_pipe(pipe)
    if state.held is None:
        core.report(NotLocked(id))
    elif state.held[:2] != (own, non_blocking):
        core.report(UnmatchedUnlock(id, own, state.held[0], state.held[2]))
    state.held = None
    state.unlocks[own] = Semaphore(f"{own.name} to unlock lock {id}")
    core.give(own, state.unlocks[own])


@scalar_call("uint8_t AllocMutexID()", python="alloc_mutex_id", needs="buffer_locks")
def alloc_mutex_id(core: Core) -> int:
    allocated = core.state(_Locks).allocated
    for id in range(USER_IDS):
        if id not in allocated:
            allocated.add(id)
            return id
    core.report(NoFreeLock(USER_IDS))
    return USER_IDS - 1


@scalar_call("void ReleaseMutexID(uint8_t id)", python="release_mutex_id", needs="buffer_locks")
def release_mutex_id(core: Core, id: int) -> None:
    core.state(_Locks).allocated.discard(id)


def release_all(core: Core) -> None:
    core.state(_Locks).allocated.clear()
