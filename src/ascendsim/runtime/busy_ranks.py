"""Holds work for ranks that meet in memory, where the machine sees only kernels that poll."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence

from ascendsim.runtime.hosts import HostProcess
from ascendsim.runtime.parking import BusyThread

Rank = tuple[HostProcess, int]  # with its device

_GRACE = 2.0  # seconds for which work is held for a busy rank


class BusyRanks:
    """A grace that lets every rank queue its kernel before any runs: else hosts' waits would hide their races."""

    def __init__(self, ranks: Callable[[], Iterable[Rank]]) -> None:
        self._ranks = ranks
        self._since: dict[Rank, tuple[int, float]] = {}  # how much it had submitted, and when that was seen

    def __call__(self, busy: Sequence[BusyThread]) -> float:
        contexts = [each.thread.current_context for each in busy if each.thread is not None]
        places, now = {(context.process, context.device) for context in contexts if context}, time.monotonic()
        earlier, self._since = self._since, {}
        for rank in places.intersection(self._ranks()):
            submitted = sum(stream.submitted for stream in rank[0].streams if stream.device == rank[1])
            seen = earlier.get(rank)
            self._since[rank] = seen if seen is not None and seen[0] == submitted else (submitted, now)
        return _GRACE if any(now < since + _GRACE for _, since in self._since.values()) else 0.0

    def restart(self) -> None:
        self._since.clear()
