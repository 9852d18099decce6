"""An AI CPU kernel that polls device memory: it gives way, and is parked once its loop is seen to be endless."""

from __future__ import annotations

import time

from ascendsim.host.aicpu.processes import SchedulerProcess
from ascendsim.machine.agents import Agent
from ascendsim.machine.findings import Note
from ascendsim.machine.regions import Region
from ascendsim.machine.scheduler import Wait
from ascendsim.machine.sites import Site

# A fingerprint misses some state, such as an iterator or a clock. Before a deadlock, the loop runs on for this long.
_LAST_CHANCE_SECONDS = 0.5


class Poll:
    def __init__(self, agent: Agent, process: SchedulerProcess) -> None:
        self._agent, self._process = agent, process
        self._regions: list[Region] = []
        self._sites: list[Site] = []
        self._seen = b""
        self._fingerprints: set[int] = set()
        self._parked = False
        self._free_until: float | None = None

    def spin(self, reads: list[tuple[Region, Site]], fingerprint: int) -> bool:
        """The kernel has repeated `reads` in vain. True if it will now see something new."""
        scheduler = self._agent.system.scheduler
        self._regions, self._sites = [region for region, _ in reads], [site for _, site in reads]
        seen, self._seen = self._seen, self._snapshot()
        if self._reveal() or seen != self._seen:
            self._restart()
            scheduler.pause()
            return True
        is_endless = reads and fingerprint and fingerprint in self._fingerprints
        if not is_endless or time.monotonic() < (self._free_until or 0):
            self._fingerprints.add(fingerprint)
            scheduler.pause()
            scheduler.recheck_pollers()  # the machine does that only at rest, and this loop keeps it busy
            scheduler.mind_the_time()
            return False
        self._parked = True
        scheduler.pollers[self] = None
        try:
            scheduler.wait_until(self._process.changed, lambda: not self._parked or self._process.ended, self._wait())
        finally:
            del scheduler.pollers[self]
        return True

    def recheck(self) -> None:
        if self._parked and (self._reveal() or self._snapshot() != self._seen):
            self._restart()
            self._wake()

    def nudge(self) -> bool:
        if self._free_until is not None:
            return False
        self._free_until = time.monotonic() + _LAST_CHANCE_SECONDS
        self._wake()
        return True

    def _wake(self) -> None:
        self._parked = False
        self._process.changed.notify()

    def _restart(self) -> None:
        self._fingerprints.clear()
        self._free_until = None

    def _reveal(self) -> bool:
        return bool(self._regions) and self._agent.observer.spin(self._agent, self._regions, self._sites)

    def _snapshot(self) -> bytes:
        return b"".join(region.load().tobytes() for region in self._regions)

    def _wait(self) -> Wait:
        region = self._regions[-1]
        value = int.from_bytes(region.load()[:4].tobytes(), "little")
        reason = f"for a change at byte {region.start} of {region.space.name}, which holds {value}"
        return Wait(self._agent, self._sites[-1], reason, givers=self._writers)

    def _writers(self) -> list[Note]:
        return list(self._agent.observer.last_writers(self._regions))
