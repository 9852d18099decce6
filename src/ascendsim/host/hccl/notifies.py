"""Notifies: single bits that one thread records and another waits for."""

from __future__ import annotations

from ascendsim.host.hccl.headers import require
from ascendsim.machine.agents import Stamp
from ascendsim.machine.scheduler import Condition
from ascendsim.machine.sites import Site


class Notify:
    def __init__(self, label: str) -> None:
        self.label = label
        self.stamp: Stamp | None = None  # while it is set
        self.recorded_at: Site | None = None
        self.changed = Condition()


class Notifies:
    """Those of a thread, or of one end of a channel."""

    def __init__(self, count: int, owner: str) -> None:
        self._count, self._owner = count, owner
        self._used: dict[int, Notify] = {}

    def grow(self, count: int) -> None:
        self._count = max(self._count, count)

    def __getitem__(self, index: int) -> Notify:
        require(index < self._count, f"there is no notify {index}: {self._owner} has {self._count}")
        if index not in self._used:
            self._used[index] = Notify(f"notify {index} of {self._owner}")
        return self._used[index]
