"""Parks a process that polls memory until the bytes change."""

from __future__ import annotations

from collections.abc import Sequence

from ascendsim.machine.agents import Agent
from ascendsim.machine.regions import Region
from ascendsim.machine.scheduler import Process, Wait
from ascendsim.machine.sites import Site

# A poll may be bounded. When nothing else can run it gets this many more goes before it counts as endless.
_NUDGES = 8


class Parking:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._scheduler = agent.system.scheduler
        self._regions: Sequence[Region] = ()
        self._seen = b""
        self._nudges = 0
        self._process: Process | None = None

    def progress(self) -> None:
        self._nudges = 0

    def wait(self, regions: Sequence[Region], site: Site, polled: Region, who: str = "") -> bool:
        """Block until `regions` change, and return True; or until a nudge. A deadlock report names `polled`."""
        self._regions = regions
        self._seen = self._snapshot()
        value = int.from_bytes(polled.load()[:4].tobytes(), "little")
        reason = f"{who}for a change at byte {polled.start} of {polled.space.name}, which holds {value}"
        wait = Wait(self._agent, site, reason, givers=lambda: self._agent.observer.last_writers([polled]))
        self._process = self._scheduler.current
        self._scheduler.pollers[self] = None
        try:
            while self._process is not None:
                self._scheduler.block(wait)
        finally:
            self._scheduler.pollers.pop(self, None)
        return not self._nudges

    def recheck(self) -> None:
        if self._snapshot() != self._seen:
            self.progress()
            self._wake()

    def nudge(self) -> bool:
        if self._nudges == _NUDGES:
            return False
        self._nudges += 1
        self._wake()
        return True

    def _wake(self) -> None:
        if self._process is not None:
            self._process.wake()
            self._process = None

    def _snapshot(self) -> bytes:
        return b"".join(region.load().tobytes() for region in self._regions)
