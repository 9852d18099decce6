"""The evidence that an agent has waited for a write, and what follows from it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ascendsim.machine.polls.write_history import Write
from ascendsim.machine.regions import Region, Space, bytes_of, ranges_of
from ascendsim.machine.sites import Site
from ascendsim.support.ranges import RangeSet

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent


class Polled:
    """What one line of one agent has polled in one allocation. The race check reads it once the agent has ended."""

    def __init__(self, site: Site, space: Space) -> None:
        self.site, self.space = site, space
        self.awaited = RangeSet()  # the bytes that it has waited for
        self.loaded = RangeSet()  # all that those reads loaded, as a copy takes other flags along
        self.tested = RangeSet()  # of those, what the loop has used
        self.used = RangeSet()  # of those, what anything has used
        self.stale_passes = 0  # how often it passed at once, on a value that an earlier wait had ended on


class Flags:
    """The bytes of one allocation that anyone has waited for."""

    def __init__(self) -> None:
        self.awaited = RangeSet()
        # By the line and footprint of a read, then by the footprint of a write: the values that were waited for.
        self.values: dict[tuple[Site, Hashable], dict[Hashable, tuple[Region, set[bytes]]]] = {}


class Read(NamedTuple):
    site: Site
    region: Region
    tested: RangeSet  # the bytes of it that the loop uses


class _Shown(NamedTuple):
    write: Write
    reads: Sequence[Read]


def flags_in(space: Space) -> Flags | None:
    flags: Flags | None = space.notes.get(Flags) if space.has_flags else None
    return flags


def key_of(site: Site, region: Region) -> Hashable:
    return site, region.space, region.key


def whole(site: Site, region: Region) -> Read:
    tested = RangeSet()
    for start, end in ranges_of(region):
        tested.add(start, end)
    return Read(site, region, tested)


class Waits:
    """One agent's waits. A write that it is shown orders it at once, and no longer does if the evidence fails."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._observer, self._log = agent, agent.observer, agent.system.write_log
        self.polled: dict[tuple[Site, Space], Polled] = {}
        self._on_trial: list[_Shown] = []
        self._failed: dict[Hashable, list[_Shown]] = {}  # by read: its loop may be waiting for these and for more
        self._passed: dict[Hashable, int] = {}  # by read: how many flags it was last marked for
        self._latest: _Shown | None = None
        self._turns = 0  # that the loop would make with the old value

    def of(self, site: Site, space: Space) -> Polled:
        polled = self.polled.get((site, space))
        if polled is None:
            polled = self.polled[site, space] = Polled(site, space)
            self._observer.poll_start(self._agent, polled)
        return polled

    def next_write(self, read: Read) -> Write | None:
        return self._log.next_unseen(self._agent, read.region, lambda: read.tested)

    def has_awaited(self, site: Site, write: Write) -> bool:
        """Whether this line has waited for these bytes before."""
        polled = self.polled.get((site, write.region.space))
        return polled is not None and any(polled.awaited.intersects(low, high) for low, high in ranges_of(write.region))

    def show(self, write: Write, reads: Sequence[Read], turns: int | None, loop: Collection[Hashable] = ()) -> None:
        """Let the loop that makes `reads` see `write`.

        `turns` is how many more it would make with the old value: 0 if none, None if it would never end. `loop` is
        its other reads, as `key_of` gives them.
        """
        if turns == 0:
            self._log.show(self._agent, write)
            return
        again: list[_Shown] = []
        if self._failed:
            for key in (*(key_of(read.site, read.region) for read in reads), *loop):
                again += self._failed.pop(key, [])
        self._latest = _Shown(write, [read for read in reads if read.region.space is write.region.space])
        for shown in (*again, self._latest):
            self._observer.poll_sees(self._agent, shown.write)
            self._on_trial.append(shown)
        self._turns = turns or 0
        if turns is None:
            self._confirm()

    def accept(self, read: Read) -> None:
        """`read` is known to be a poll, which gets the newest bytes."""
        self.declare(read)
        for write in self._log.all_unseen(self._agent, read.region):
            self.show(write, [read], None)
        self._latest = None

    def declare(self, read: Read) -> None:
        """`read` is known to be a poll."""
        self._mark(read, read.region)

    def go_on(self) -> None:
        """The loop makes another turn."""
        if self._turns:
            self._turns -= 1
            if not self._turns:
                for shown in self._on_trial:
                    self._log.show(self._agent, shown.write)
                    self._failed.setdefault(key_of(shown.reads[0].site, shown.reads[0].region), []).append(shown)
                self._observer.poll_goes_on(self._agent, [shown.write for shown in self._on_trial])
                self._on_trial, self._latest = [], None

    def end(self) -> bool:
        """The loop has ended. True if it was shown a write that it has waited for."""
        latest, self._latest = self._latest, None
        if latest is None:
            return False
        self._confirm()
        self._observer.poll_end(self._agent, latest.reads[0].site, latest.write)
        return True

    def cut_short(self, reads: Sequence[Read]) -> None:
        """The agent is stopped inside the loop. That is the finding, and the loop's reads add no race to it."""
        for read in reads:
            self.declare(read)

    def passes_at_once(self, site: Site, region: Region) -> bool:
        """Note a first read that sees a value which this line has waited for before, on any core."""
        flags = flags_in(region.space)
        known = None if flags is None else flags.values.get((site, region.key))
        if known is None:
            return False
        held_back = self._log.hold_back(self._agent, region, counts=False)
        passes = any(bytes_of(written) in values for written, values in known.values())
        if held_back is not None:
            held_back.restore()
        if passes:
            if self._passed.get(key_of(site, region)) != len(known):
                self._passed[key_of(site, region)] = len(known)
                for written, _ in known.values():
                    self._mark(whole(site, region), written)
            self.of(site, region.space).stale_passes += 1
        return passes

    def _confirm(self) -> None:
        for write, reads in self._on_trial:
            for read in reads:
                if read.region.overlaps(write.region):
                    by_write = self._mark(read, write.region).values.setdefault((read.site, read.region.key), {})
                    by_write.setdefault(write.region.key, (write.region, set()))[1].add(write.value)
                    self._observer.poll_waited(self._agent, read.site, write)
        self._on_trial, self._turns = [], 0

    def _mark(self, read: Read, awaited: Region) -> Flags:
        space = read.region.space
        polled, flags = self.of(read.site, space), flags_in(space)
        if flags is None:
            flags = space.notes[Flags] = Flags()
            space.has_flags = True
        for start, end in ranges_of(read.region):
            polled.loaded.add(start, end)
        for start, end in read.tested.within(read.region.start, read.region.end):
            polled.tested.add(start, end)
            polled.used.add(start, end)
        for start, end in ranges_of(awaited):
            for low, high in read.tested.within(start, end):
                polled.awaited.add(low, high)
                flags.awaited.add(low, high)
        return flags
