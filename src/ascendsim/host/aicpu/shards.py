"""The shards of a ParallelFor. One worker runs them in turn, and the checks take each for a worker of its own."""

from __future__ import annotations

from collections import defaultdict
from contextlib import ExitStack
from enum import IntEnum
from typing import Any

from ascendsim.machine.agents import Agent
from ascendsim.machine.tasks import Task

CALL_NAME = "ParallelFor"


class _Event(IntEnum):
    """As ascendsim/cpu_kernels/kernels.h numbers them."""

    STARTS = 0
    ALL_END = 1
    LOCKS = 2


class Shards:
    def __init__(self, task: Task, worker: Agent) -> None:
        self._task, self._worker, self._observer = task, worker, worker.observer
        self._shard: Agent | None = None
        self._running = ExitStack()
        self._ends: list[Any] = []
        self._held: set[int] = set()  # the mutexes that the running shard has taken
        self._released: defaultdict[int, list[Any]] = defaultdict(list)  # the ends of the shards that took each

    def hear(self, event: int, detail: int) -> Agent:
        """Returns who makes the accesses from now on."""
        if event == _Event.LOCKS and self._shard is not None:
            self._held.add(detail)
            for end in self._released[detail][-1:]:
                self._observer.wait(self._shard, end)
            return self._shard
        self.close()
        if event == _Event.STARTS:
            self._shard = self._running.enter_context(self._task.helper(f"AI CPU shard {detail}"))
            self._observer.wait(self._shard, self._observer.signal(self._worker))
            return self._shard
        for end in self._ends:
            self._observer.wait(self._worker, end)
        self._ends.clear()
        self._released.clear()
        return self._worker

    def close(self) -> None:
        """Ends the running shard."""
        if self._shard is not None:
            self._ends.append(end := self._observer.signal(self._shard))
            while self._held:
                self._released[self._held.pop()].append(end)
        self._shard = None
        self._running.close()
