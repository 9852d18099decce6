"""Tells whether the hosts are parked: waiting in the machine, ended, or in a wait with no timeout."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.runtime import procfs
from ascendsim.runtime.procfs import Activity

if TYPE_CHECKING:
    from ascendsim.runtime.hosts import HostProcess, HostThread

GRACE = 0.05  # seconds for which work is held while a host thread is busy
POLLER_PATIENCE = 1.0  # seconds until a thread that never called the machine and waits with a timeout is parked
_FRESH_FOR = 0.05


class BusyThread(NamedTuple):
    pid: int
    tid: int
    thread: HostThread | None  # None if it has never called the machine


class Parking:
    def __init__(self, processes: dict[int, HostProcess]) -> None:
        self._processes = processes
        self.expected: Callable[[], Iterable[int]] = tuple  # processes of the job, attached or not
        self.own_threads: set[int] = set()  # the machine's, never a host's
        # Each says for how many seconds to hold work for these threads; the longest wins.
        self.graces: list[Callable[[Sequence[BusyThread]], float]] = []
        self._overdue: set[int] = set()  # threads that outlasted a grace, and have submitted nothing since
        self._quiet: dict[int, tuple[int, float]] = {}  # by pid: a thread count whose strangers were parked, and when
        self._expected_at = 0.0
        self._expected_pids: list[int] = []

    def submitted(self, thread: HostThread) -> None:
        self._overdue.discard(thread.tid)

    def should_hold(self, held_for: float) -> bool:
        busy = list(self._busy_threads())
        if not busy:
            return False
        if held_for < GRACE and any(thread.tid not in self._overdue for thread in busy):
            return True
        if any(held_for < grace(busy) for grace in self.graces):
            return True
        self._overdue = {thread.tid for thread in busy}
        return False

    def looks_parked(self) -> bool:
        return next(self._busy_threads(), None) is None

    def snapshot(self, *, stuck_for: float) -> dict[int, bytes] | None:
        """None if a host could still act. Two equal snapshots prove that none did between them."""
        switches = {}
        hosts = {*self._processes, *self.expected()}
        for pid in {*hosts, os.getpid()}:
            callers = self._processes[pid].threads if pid in self._processes else {}
            for tid in procfs.thread_ids(pid):
                thread = callers.get(tid)
                if tid in self.own_threads or (thread is not None and thread.waiting is not None):
                    continue
                activity = procfs.activity(pid, tid)
                if activity is Activity.RUNNING or (thread is not None and thread.in_call):
                    return None
                if pid not in hosts:
                    # A server's thread may be carrying a request or a reply, while its client looks parked.
                    if activity is not Activity.SLEEPING:
                        switches[tid] = procfs.context_switches(pid, tid)
                elif activity is Activity.SLEEPING:
                    return None
                elif activity is not Activity.POLLING:
                    switches[tid] = procfs.context_switches(pid, tid)
                elif thread is not None or stuck_for < POLLER_PATIENCE:
                    return None
        return switches

    def _busy_threads(self) -> Iterator[BusyThread]:
        now = time.monotonic()
        for pid, process in self._processes.items():
            for tid, thread in process.threads.items():
                if thread.waiting is None and (
                    thread.in_call or procfs.activity(pid, tid) not in (Activity.PARKED, Activity.ENDED)
                ):
                    yield BusyThread(pid, tid, thread)
            yield from self._busy_strangers(pid, process.threads, now)
        if now > self._expected_at + _FRESH_FOR:
            self._expected_at, self._expected_pids = now, list(self.expected())
        for pid in self._expected_pids:
            if pid not in self._processes:
                yield from self._busy_strangers(pid, {}, now)

    def _busy_strangers(self, pid: int, callers: dict[int, HostThread], now: float) -> list[BusyThread]:
        count = procfs.thread_count(pid)
        known_count, known_at = self._quiet.get(pid, (0, 0.0))
        if count == known_count and now < known_at + _FRESH_FOR:
            return []
        busy = [
            BusyThread(pid, tid, None)
            for tid in procfs.thread_ids(pid)
            if tid not in callers
            and tid not in self.own_threads
            and procfs.activity(pid, tid) in (Activity.RUNNING, Activity.SLEEPING, Activity.POLLING)
        ]
        if all(thread.tid in self._overdue for thread in busy) and not (busy and self.graces):
            self._quiet[pid] = (count, now)
        return busy
