"""Tells a poll from other loops, and parks the core that spins.

A spin is an iteration that returns to the same small reads of device memory, has written none, and has let the
scalar unit look at something. Vector work may come between: real polls sum or compare a row of flags.

Two kinds of loop look less like polls, and count as one only after many turns: a loop that never invalidates its cached
read, and one that keeps writing the same bytes, such as its own flag. They are parked only if provably endless.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Final, NamedTuple

from ascendsim.machine.findings import Note
from ascendsim.machine.instructions import SCALAR, Instruction
from ascendsim.machine.regions import Region
from ascendsim.machine.scheduler import Wait
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.core import Core

FLAG_BYTES: Final = 512  # the largest write that may be a flag
POLL_BYTES: Final = 16384  # the largest read that may poll some
_MOST_WATCHED: Final = 4096
_CACHED_READS_PER_LOOK: Final = 64
_LOOKS_AT_CACHED_LOOP, _TURNS_OF_WRITING_LOOP = 256, 64
# A poll that counts its tries may be bounded. With nothing else left to run, the cores that poll share this many.
_PATIENCE, _LEAST_PATIENCE, _TRIES_PER_NUDGE = 60_000, 1000, 250


class _Read(NamedTuple):
    step: int
    region: Region
    site: Site


class PollWatch:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._reads: dict[Hashable, _Read] = {}  # since the last sign of progress, oldest first
        self._step = 0
        self._new_at = self._looked_at = self._invalidated_at = 0
        self._cached_repeats = self._doubtful_turns = self._wrote_at = 0
        self._writes: set[Hashable] = set()
        self._polled: list[_Read] = []
        self._seen = b""
        self._parked = False
        self._fingerprints: set[int] = set()
        self._endless = False
        self._state_on_chip = False  # the loop keeps state that a fingerprint does not cover
        self._tries = self._free_tries = 0

    def issued(self, instruction: Instruction) -> None:
        """Called before an instruction is issued. Blocks if it starts another iteration of a poll."""
        for region in instruction.writes:
            if not region.space.on_chip and not (instruction.atomic and instruction.pipe is SCALAR):
                if self._reads:
                    self._wrote(region)
                return
        for region in instruction.reads:
            if not region.space.on_chip:
                if region.width > POLL_BYTES and not self._reads:
                    continue
                scalar, made = instruction.pipe is SCALAR, instruction.run is None and instruction.late is None
                self.read(region, instruction.site, scalar=scalar, cached=instruction.cached, made=made)
            elif self._reads:
                self.used_chip(looked=instruction.pipe is SCALAR)
        if self._reads and instruction.pipe is SCALAR and instruction.writes:
            self._state_on_chip |= instruction.writes[0].space.on_chip

    def used_chip(self, *, looked: bool) -> None:
        if looked:
            self._looked_at = self._step
        else:
            self._state_on_chip = True

    def invalidated(self) -> None:
        self._invalidated_at = self._step

    def progress(self) -> None:
        if self._reads:
            self._reads.clear()
            self._doubtful_turns = 0
            self._restart()

    def _wrote(self, region: Region) -> None:
        key = (region.space, region.key)
        if key in self._writes:
            self._wrote_at = self._step
            return
        if len(self._writes) > _MOST_WATCHED:
            self._writes.clear()
        if region.width <= FLAG_BYTES:
            self._writes.add(key)
        self.progress()

    def read(self, region: Region, site: Site, *, scalar: bool, cached: bool, made: bool = False) -> None:
        """A read of device memory. One that native code has already `made` is only remembered."""
        if region.size > POLL_BYTES or len(self._reads) > _MOST_WATCHED:
            self.progress()
            return
        key = (site, region.space, region.key)
        last = self._reads.get(key)
        if last is None:
            self._new_at, self._doubtful_turns = self._step + 1, 0
            if self._fingerprints or self._tries:
                self._restart()
        elif made:
            return
        elif last.step >= self._new_at and self._looked_at >= last.step:
            if cached and self._invalidated_at < last.step:
                self._cached_repeats += 1
                if self._cached_repeats % _CACHED_READS_PER_LOOK == 0:
                    self.stalled(site)
            elif self._wrote_at >= last.step:
                self._doubt(last.step, site, _TURNS_OF_WRITING_LOOP)
            else:
                self._spin(last.step, site)
        self._step += 1
        self._reads.pop(key, None)
        self._reads[key] = _Read(self._step, region, site)
        if scalar:
            self._looked_at = self._step

    def stalled(self, site: Site) -> None:
        """Cached reads have repeated for a long time."""
        if self._reads:
            since = max((read.step for read in self._reads.values() if read.site is site), default=0)
            self._doubt(since, site, _LOOKS_AT_CACHED_LOOP)

    def _doubt(self, since: int, site: Site, turns: int) -> None:
        self._doubtful_turns += 1
        if self._state_repeats():
            self._spin(since, site)
        elif self._doubtful_turns >= turns:
            self._polled = [read for read in self._reads.values() if read.step >= since]
            self._reveal()
            self._core.scheduler.recheck_pollers()
            self._core.scheduler.pause()

    def recheck(self) -> None:
        if self._reveal() or self._snapshot() != self._seen:
            self._restart()
            self._wake()

    def nudge(self) -> bool:
        patience = max(_LEAST_PATIENCE, _PATIENCE // len(self._core.scheduler.pollers))
        if self._endless or self._tries >= patience:
            return False
        self._free_tries = _TRIES_PER_NUDGE
        self._wake()
        return True

    def _spin(self, since: int, site: Site) -> None:
        core = self._core
        self._polled = [read for read in self._reads.values() if read.step >= since]
        seen, self._seen = self._seen, self._snapshot()
        if self._reveal() or seen != self._seen:
            self._restart()
            core.scheduler.pause()
            return
        self._tries += 1
        self._endless = self._endless or (self._tries < _TRIES_PER_NUDGE and self._state_repeats())
        if self._free_tries and not self._endless:
            self._free_tries -= 1
            return
        self._parked = True
        core.scheduler.pollers[self] = None
        try:
            while self._parked:
                core.scheduler.block(self._wait(site))
        finally:
            core.scheduler.pollers.pop(self, None)

    def _wait(self, site: Site) -> Wait:
        region = self._polled[0].region
        first = region.load()[:4].tobytes()
        reason = (
            f"for a change at byte {region.start} of {region.space.name}, which holds {int.from_bytes(first, 'little')}"
        )
        return Wait(self._core.scalar, site, reason, givers=self._writers)

    def _writers(self) -> Sequence[Note]:
        return self._core.observer.last_writers([read.region for read in self._polled])

    def _state_repeats(self) -> bool:
        if self._state_on_chip:
            self._state_on_chip = False
            self._fingerprints.clear()
            return False
        count = len(self._fingerprints)
        if count > _MOST_WATCHED:
            self._fingerprints.clear()
        self._fingerprints.add(self._core.program.fingerprint())
        return len(self._fingerprints) == count

    def _reveal(self) -> bool:
        regions, sites = [read.region for read in self._polled], [read.site for read in self._polled]
        revealed = self._core.observer.spin(self._core.scalar, regions, sites, self._new_at)
        self._core.scalar_moved()
        return revealed

    def _snapshot(self) -> bytes:
        return b"".join(read.region.load().tobytes() for read in self._polled)

    def _restart(self) -> None:
        self._fingerprints.clear()
        self._endless = False
        self._tries = self._free_tries = 0

    def _wake(self) -> None:
        self._parked = False
        assert self._core.process is not None
        self._core.process.wake()
