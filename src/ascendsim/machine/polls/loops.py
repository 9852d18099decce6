"""What cores.py remembers of a scalar unit's loop: its reads, its small writes, and the polled bytes on chip."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, final

from mypy_extensions import i64

from ascendsim.machine.instructions import Instruction
from ascendsim.machine.polls.waits import Polled
from ascendsim.machine.polls.writes import FLAG_BYTES
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site
from ascendsim.support.ranges import RangeSet

LONGEST_TURN: Final = 4096  # instructions
_SIZE_BITS: Final = 10  # of a small write


class LoopRead:
    """The latest read of some bytes by one line."""

    def __init__(self, site: Site, region: Region, instruction: Instruction | None) -> None:
        self.site, self.region, self.instruction = site, region, instruction
        self.step = self.position = 0  # among the reads, and among the instructions
        self.is_made = False  # by native code, which tells only afterwards
        self.passed = False  # at once, on a value that was waited for before
        self.tested: RangeSet | None = None


class Loop:
    """A loop that is spinning."""

    def __init__(self, reads: list[LoopRead], leading: list[LoopRead], writes: bool, start_time: float) -> None:
        self.reads = dict.fromkeys(reads)
        self.leading = leading  # just before it: the first try of `v = load(); while (!v) v = load();`
        self.writes, self.start_time = writes, start_time
        self.anchor = reads[0]  # where it is compared with earlier turns, and parked
        self.on_trial: LoopRead | None = None  # the read whose turns are counted
        self.seen = b""
        self.first_seen: list[tuple[LoopRead, bytes]] = []  # by each of its reads, if it has several
        self.compared = self.in_doubt = 0
        self.is_endless = False  # with what it reads now
        self.was_endless = False  # at any time, so only the values that it reads can end it


class PolledCopy:
    """Polled bytes that are on chip."""

    def __init__(self, polled: Polled, source: Region, target: Region) -> None:
        self.polled, self.source, self.target = polled, source, target


@final
class SmallWrites:
    """The footprints of small writes that a core has made. While their addresses rise, they are only listed."""

    def __init__(self) -> None:
        self._known: set[Hashable] = set()
        self._listed: list[int] = []
        self._highest: i64 = 0

    def holds(self, region: Region) -> bool:
        if region.dense:
            return region.width <= FLAG_BYTES and self.holds_dense(region.address, region.width)
        return (region.space, region.key) in self._known

    def holds_dense(self, address: i64, size: i64) -> bool:
        if address > self._highest:
            return False
        self._known.update(self._listed)
        self._listed.clear()
        return (address << _SIZE_BITS | size) in self._known

    def add(self, region: Region) -> None:
        if region.width > FLAG_BYTES or self.holds(region):
            self.make_room()
        elif region.dense:
            self.add_dense(region.address, region.width)
        else:
            self.make_room()
            self._known.add((region.space, region.key))

    def add_dense(self, address: i64, size: i64) -> None:
        self.make_room()
        self._listed.append(address << _SIZE_BITS | size)
        self._highest = max(self._highest, address)

    def make_room(self) -> None:
        if len(self._known) + len(self._listed) > LONGEST_TURN:
            self._known.clear()
            self._listed.clear()
