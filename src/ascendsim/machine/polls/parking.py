"""Parks a process that polls memory, until the bytes change or nothing else can run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Final

from ascendsim.machine.problems.deadlocks import FlagWrite, UnchangedFlag
from ascendsim.machine.regions import Region, bytes_of
from ascendsim.machine.scheduler import Condition, Wait
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent

_MOST_STATES: Final = 4096  # a longer cycle is not seen to be endless, and runs on


def snapshot(regions: Sequence[Region]) -> bytes:
    return b"".join([bytes_of(region) for region in regions])


class Parking:
    def __init__(self, agent: Agent, woken: Condition | None = None) -> None:
        """Whoever notifies `woken` makes it test again whether it should give up."""
        self._agent = agent
        self._scheduler = agent.system.scheduler
        self._woken = woken or Condition()
        self._regions: Sequence[Region] = ()
        self._seen = b""
        self._has_news: Callable[[], bool] | None = None
        self._states: set[Hashable] = set()
        self._is_parked = self._is_endless = self._has_changed = False
        self.hosts_wait = False  # at the latest nudge, so no host was about to write

    def repeats(self, state: Hashable) -> bool:
        """Whether the loop has been in this state since `restart`."""
        if state in self._states:
            return True
        if len(self._states) >= _MOST_STATES:
            self._states.clear()
        self._states.add(state)
        return False

    def restart(self) -> None:
        """What the loop reads has changed."""
        if self._states:
            self._states.clear()

    def wait_for_change(self, regions: Sequence[Region], site: Site, polled: Region, who: str = "") -> Wait:
        """The wait of a loop that polls `regions`, as a deadlock tells it."""
        value = int.from_bytes(bytes_of(polled)[:4], "little")
        reason = f"{who}for a change at byte {polled.start} of {polled.space.name}, which holds {value}"
        return self.wait(regions, site, reason)

    def wait(self, regions: Sequence[Region], site: Site, reason: str) -> Wait:
        return Wait(self._agent, site, reason, causes=lambda: [self._last_writes(regions)])

    def park(
        self,
        regions: Sequence[Region],
        wait: Wait,
        *,
        endless: bool,
        has_news: Callable[[], bool] | None = None,
        gives_up: Callable[[], bool] | None = None,
    ) -> bool:
        """Block until `regions` change or `has_news`, and return True. Unless `endless`, a nudge ends it with False."""
        self._regions, self._seen, self._has_news = regions, snapshot(regions), has_news
        self._is_parked, self._is_endless, self._has_changed = True, endless, False
        self._scheduler.pollers[self] = None
        try:
            self._scheduler.wait_until(
                self._woken, lambda: not self._is_parked or (gives_up is not None and gives_up()), wait
            )
        finally:
            self._scheduler.pollers.pop(self, None)
        return self._has_changed

    def recheck(self) -> None:
        if not self._is_parked:
            return
        if snapshot(self._regions) != self._seen or (self._has_news is not None and self._has_news()):
            self._has_changed = True
            self._wake()

    def nudge(self, hosts_wait: bool) -> bool:
        if self._is_endless:
            return False
        self.hosts_wait = hosts_wait
        self._wake()
        return True

    def _wake(self) -> None:
        self._is_parked = False
        self._woken.notify()

    def _last_writes(self, regions: Sequence[Region]) -> UnchangedFlag:
        log, observer = self._agent.system.write_log, self._agent.observer
        newest = [write for region in regions for write in log.newest(region)[:1]]
        return UnchangedFlag([FlagWrite(write.site, observer.is_in_cache(write)) for write in newest])
