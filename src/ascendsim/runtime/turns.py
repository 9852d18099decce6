"""Answers hosts one at a time, so that races between them do not depend on which thread runs first.

Method

All hosts share one clock, since they can order themselves in ways that the machine cannot see. So a wait that has been
answered comes before every later launch, on any host. But a host cannot pass on an answer that it has not had. Hosts
whose waits are over therefore queue here. One gets its answer and runs until it parks, and only then the next gets its
own. Queued work is held meanwhile. A host that needs another's answer, at a join or a barrier, simply parks there.

Limits

- Of two hosts in a round, only the first is known to go on without the second. So the order is reversed each time that
  a line is answered again, and a seed shuffles it.
- A host that spins, as in MPI_Barrier, looks like one that computes. It counts as parked once it has used up its grace.
  After that the grace is short for all hosts that are answered at the same line.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ascendsim.machine.agents import Stamp
from ascendsim.machine.sites import UNKNOWN_SITE, Site
from ascendsim.runtime import procfs
from ascendsim.runtime.procfs import Activity

if TYPE_CHECKING:
    from ascendsim.runtime.hosts import HostThread
    from ascendsim.runtime.runtime import Runtime

# Seconds of a thread's own CPU time and sleep, so that the load of the computer does not matter.
GRACE, SHORT_GRACE = 0.5, 0.03


@dataclass(slots=True)
class Usage:
    """What a thread has spent since its latest answer."""

    site: Site = UNKNOWN_SITE  # of that answer
    spent: float = 0.0
    cpu: float | None = None  # at the latest look
    looked_at: float = 0.0
    is_over: bool = False


class Turns:
    """All methods need the runtime's lock."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._round: list[HostThread] = []
        self._next_round: list[HostThread] = []
        self._rounds: Counter[tuple[str, int]] = Counter()  # how many began at each line
        self._spinning_lines: set[tuple[str, int]] = set()

    @property
    def is_pending(self) -> bool:
        return bool(self._round or self._next_round)

    def take(self, thread: HostThread, news: Sequence[Stamp | None] | None = None) -> None:
        """Blocks until the thread may have its answer. If that tells of `news`, only if hosts do not know it yet."""
        threads, system = self._threads(), self._runtime.system
        if threads == [thread] or thread not in threads:
            return
        if news is not None and all(each is None or system.observer.follows(system.host, each[1]) for each in news):
            return
        self._next_round.append(thread)
        try:
            thread.idle(lambda: thread not in self._round and thread not in self._next_round, None)
        finally:
            for waiting in (self._round, self._next_round):
                if thread in waiting:
                    waiting.remove(thread)
        thread.usage = Usage(thread.site)

    def answer_next(self) -> bool:
        """Picks the next host, unless another is still busy."""
        # Twice: a thread may wake one that was already looked at, and then park.
        if self._runtime.arriving or self._any_busy() or self._any_busy():
            return False
        if not self._round:
            self._round, self._next_round = self._in_order(self._next_round), []
        del self._round[0]
        return True

    def _threads(self) -> list[HostThread]:
        return [thread for process in self._runtime.processes.values() for thread in process.threads.values()]

    def _in_order(self, threads: list[HostThread]) -> list[HostThread]:
        ordered = sorted(threads, key=_rank_order)
        if (random := self._runtime.system.scheduler.random) is not None:
            random.shuffle(ordered)
        elif len(ordered) > 1:
            self._rounds[line := ordered[0].site.place] += 1
            if self._rounds[line] % 2 == 0:
                ordered.reverse()
        return ordered

    def _any_busy(self) -> bool:
        return sum(self._is_busy(thread) for thread in self._threads() if thread.waiting is None) > 0

    def _is_busy(self, thread: HostThread) -> bool:
        usage, now, pid = thread.usage, time.monotonic(), thread.process.pid
        if usage.is_over:
            return False
        activity = procfs.activity(pid, thread.tid)
        if not thread.in_call and activity in (Activity.PARKED, Activity.ENDED):
            usage.cpu = None
            return False
        cpu = procfs.cpu_seconds(pid, thread.tid)
        if usage.cpu is not None:
            sleeps = activity is not Activity.RUNNING and not thread.in_call
            usage.spent += max(cpu - usage.cpu, min(now - usage.looked_at, SHORT_GRACE / 4) if sleeps else 0.0)
        usage.cpu, usage.looked_at = cpu, now
        if usage.spent < SHORT_GRACE or (usage.spent < GRACE and usage.site.place not in self._spinning_lines):
            return True
        usage.is_over = True
        if usage.site is not UNKNOWN_SITE:
            self._spinning_lines.add(usage.site.place)
        return False


def _rank_order(thread: HostThread) -> tuple[int, int]:
    return thread.current_context.device if thread.current_context else -1, thread.tid
