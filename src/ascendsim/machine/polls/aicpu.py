"""The polls of an AI CPU kernel. The kernel's own process sees its reads repeat, and then asks here."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from ascendsim.machine.agents import Agent
from ascendsim.machine.polls.parking import Parking, snapshot
from ascendsim.machine.polls.waits import Read, Waits, key_of, whole
from ascendsim.machine.polls.write_history import Write
from ascendsim.machine.regions import Region
from ascendsim.machine.scheduler import Condition
from ascendsim.machine.sites import Site

# A fingerprint misses some state, such as an iterator or a clock. Before a deadlock, the loop runs on for this long.
_LAST_CHANCE_SECONDS = 0.5


class AicpuPolls:
    def __init__(self, agent: Agent, process_changed: Condition, has_ended: Callable[[], bool]) -> None:
        self._agent, self._has_ended = agent, has_ended
        self._log, self._scheduler = agent.system.write_log, agent.system.scheduler
        self._parking = Parking(agent, process_changed)
        self._waits = Waits(agent)
        self._reads: list[Read] = []  # of the loop that is spinning
        self._before: list[Read] = []  # the latest other reads: one may be the loop's first try
        self._shown: Write | None = None
        self._reads_of_shown = 0
        self._seen = b""
        self._was_endless = False
        self._free_until: float | None = None

    def spin(self, reads: Sequence[tuple[Region, Site]], fingerprint: int, *, may_leave: bool, declared: bool) -> bool:
        """The kernel has repeated `reads` in vain. True if it will now see something new.

        It `may_leave` unless its source shows that no value ends the loop. Atomic loads are `declared` to be polls.
        """
        self._reads = [whole(site, region) for region, site in reads]
        regions = [region for region, _ in reads]
        self._log.watch(self, regions)
        is_endless = bool(reads and fingerprint) and self._parking.repeats(fingerprint)
        self._was_endless |= is_endless or declared
        seen, self._seen = self._seen, snapshot(regions)
        if self._show_next(may_leave):
            return True
        if seen != self._seen:
            self._restart()
            self._parking.repeats(fingerprint)
            self._scheduler.pause()
            return True
        if not is_endless or time.monotonic() < (self._free_until or 0):
            self._scheduler.pause()
            self._scheduler.recheck_pollers()  # the machine does that only at rest, and this loop keeps it busy
            self._scheduler.mind_the_time()
            return False
        wait = self._parking.wait_for_change(regions, reads[-1][1], regions[-1])
        if self._parking.park(
            regions,
            wait,
            endless=self._free_until is not None,
            has_news=lambda: self._next_write() is not None,
            gives_up=self._has_ended,
        ):
            self._show_next(may_leave)
            self._restart()
        else:
            self._free_until = time.monotonic() + _LAST_CHANCE_SECONDS
        return True

    def before_read(self, region: Region, site: Site, *, repeated: bool = False) -> None:
        """Called before the checks see a read of the kernel's."""
        if not any(read.site is site and _share(read.region, region) for read in self._reads):
            self.progress()
            self._before = [*self._before[-1:], whole(site, region)] if region.dense else []
            self._waits.passes_at_once(site, region)
        elif self._shown is not None and _share(self._shown.region, region):
            self._reads_of_shown += 1 + repeated
            if self._reads_of_shown > 1:
                self._shown = None
                self._waits.go_on()

    def progress(self) -> None:
        if self._reads:
            self._waits.end()
            self._log.unwatch(self)
            self._restart()
            self._reads, self._shown, self._seen, self._was_endless = [], None, b"", False

    def stop(self) -> None:
        """The kernel is stopped from outside, or has ended."""
        self._waits.cut_short(self._reads)
        self._log.unwatch(self)

    def _next_write(self) -> Write | None:
        writes = [write for read in self._reads if (write := self._waits.next_write(read)) is not None]
        return min(writes, key=lambda write: write.number, default=None)

    def _show_next(self, may_leave: bool) -> bool:
        write = self._next_write()
        if write is None:
            return False
        reads = [read for read in (*self._reads, *self._before) if _share(read.region, write.region)]
        is_known = self._was_endless or self._waits.has_awaited(reads[0].site, write)
        loop = [key_of(read.site, read.region) for read in self._reads]
        self._waits.show(write, reads, None if is_known else int(may_leave), loop)
        self._shown, self._reads_of_shown = write, 0
        self._restart()
        self._scheduler.mind_the_time()
        return True

    def _restart(self) -> None:
        self._parking.restart()
        self._free_until = None


def _share(one: Region, other: Region) -> bool:
    return one.space is other.space and one.overlaps(other)
