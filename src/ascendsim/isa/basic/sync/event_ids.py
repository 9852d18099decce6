"""Who has each of an event's eight ids.

A program may name an id itself, or ask the TPipe for one. Queues and some calls ask too, and get the lowest free id.
The TPipe does not know about ids that a program names, so the two can meet on one flag.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ascendsim.machine.core import Core
from ascendsim.machine.instructions import PIPE_NAMES, PipeId
from ascendsim.machine.problems.inner import IdSetByCall, IdSetByKernel, NoFreeId
from ascendsim.machine.sites import UNKNOWN_SITE, Site

EVENT_IDS: Final = 8
_ALL: Final = (1 << EVENT_IDS) - 1


@final
class IdPool:
    """The ids of one event. Each set of ids is a number, with a bit for each id."""

    def __init__(self, source: PipeId, target: PipeId) -> None:
        self.name = f"{PIPE_NAMES[source]}_{PIPE_NAMES[target]}"
        self.taken: i64 = 0  # handed out by the TPipe
        self.queued: i64 = 0  # those of them that queues hold
        self.raised: i64 = 0  # set by the program, and not yet waited for
        self._queued_at = [UNKNOWN_SITE] * EVENT_IDS
        self._raised_at = [UNKNOWN_SITE] * EVENT_IDS

    def lowest_free(self, core: Core) -> i64:
        """Its bit. If there is none, that is reported, and the result is 0."""
        bit = ~self.taken & (self.taken + 1) & _ALL
        if not bit:
            holders = dict.fromkeys([site for id, site in enumerate(self._queued_at) if self.queued >> id & 1])
            core.report(NoFreeId(self.name, EVENT_IDS, list(holders)))
        return bit

    def borrow(self, core: Core) -> i64:
        """The bit of the id that the call at the core's site sets."""
        bit = self.lowest_free(core)
        if bit & self.raised:
            id = _id_of(bit)
            core.report(IdSetByCall(self.name, id, self._raised_at[id]))
        return bit

    def hold(self, core: Core) -> i64:
        """Borrow an id for a queue, until `release`."""
        bit = self.borrow(core)
        if bit:
            self.taken |= bit
            self.queued |= bit
            self._queued_at[_id_of(bit)] = core.site
        return bit

    def release(self, bits: i64) -> None:
        self.taken &= ~bits
        self.queued &= ~bits

    def set_by_program(self, core: Core, id: i64) -> None:
        if self.queued >> id & 1:
            core.report(IdSetByKernel(self.name, id, self._queued_at[id]))
        self.raised |= 1 << id
        self._raised_at[id] = core.site

    def site_of(self, bit: int) -> Site:
        return self._queued_at[_id_of(bit)]


def _id_of(bits: i64) -> i64:
    """The highest of these ids."""
    id: i64 = 0
    while bits >> id > 1:
        id += 1
    return id


@final
class EventIds:
    def __init__(self, core: Core) -> None:
        self._pools: dict[int, IdPool] = {}

    def of(self, source: PipeId, target: PipeId) -> IdPool:
        key = 8 * source + target
        pool = self._pools.get(key)
        if pool is None:
            pool = self._pools[key] = IdPool(source, target)
        return pool

    def release_all(self) -> None:
        for pool in self._pools.values():
            pool.release(_ALL)
