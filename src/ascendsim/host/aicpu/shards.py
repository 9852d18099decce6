"""The shards of a ParallelFor. One worker runs them in turn, and the checks take each for a worker of its own."""

from __future__ import annotations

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
    UNLOCKS = 3


class Shards:
    def __init__(self, task: Task, worker: Agent) -> None:
        self._task, self._worker, self._observer = task, worker, worker.observer
        self._shard: Agent | None = None
        self._running = ExitStack()
        self._ends: list[Any] = []
        self._released: dict[int, Any] = {}  # the signal of each mutex's latest unlock

    def hear(self, event: int, detail: int) -> Agent:
        """Returns who makes the accesses from now on."""
        if event == _Event.LOCKS and self._shard is not None:
            if detail in self._released:
                self._observer.wait(self._shard, self._released[detail])
            return self._shard
        if event == _Event.UNLOCKS and self._shard is not None:
            self._released[detail] = self._observer.signal(self._shard)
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
            self._ends.append(self._observer.signal(self._shard))
        self._shard = None
        self._running.close()
