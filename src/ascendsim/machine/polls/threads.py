"""The order that flags in memory give between threads and whoever is outside their block.

A block's threads are one agent, the vector pipe, and hand over their accesses in batches. So this errs towards order:
a flag read anywhere in a batch comes before all of it, and one written comes after.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Sequence

from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.polls.parking import Parking, snapshot
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site

_REMEMBERED_FLAGS = 64
_SPINS_PER_NUDGE = 4
_MOST_WATCHED = 4096


class ChipFlags:
    """Flags in UB, between a core's scalar unit and its threads. The scalar unit's accesses must be volatile."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._from_threads: Stamp | None = None
        self._from_scalar: Stamp | None = None
        self._parking = Parking(core.scalar)
        self._reads: dict[Hashable, Region] = {}
        self._free_spins = 0

    def scalar_access(self, access: Instruction) -> None:
        core = self._core
        if self._from_threads is not None:
            core.scalar.wait(self._from_threads)
            self._from_threads = None
        core.access(access)
        if access.writes or core.pipes[PipeId.V].backlog:
            self._note_scalar()

    def before_scalar_access(self, access: Instruction, region: Region) -> None:
        """For a Python kernel: lets the threads run while the scalar unit polls UB, and parks it if that is endless."""
        if access.writes or len(self._reads) > _MOST_WATCHED:
            self._reads.clear()
            self._parking.restart()
        elif (access.site, region.key) not in self._reads:
            self._reads[access.site, region.key] = region
        else:
            core, regions = self._core, [region, *self._reads.values()]
            if self._is_endless(regions):
                self._park(regions, access.site, endless=True)
            else:
                core.scheduler.recheck_pollers()
                core.scheduler.pause()
            core.site = access.site

    def scalar_spins(self, regions: Sequence[Region]) -> None:
        """Native code has repeated these reads for a long time."""
        endless = self._is_endless(regions)
        if self._free_spins and not endless:
            self._free_spins -= 1
        elif not self._park(regions, self._core.site, endless=endless):
            self._free_spins = _SPINS_PER_NUDGE

    def _is_endless(self, regions: Sequence[Region]) -> bool:
        return self._parking.repeats((self._core.program.fingerprint(), snapshot(regions)))

    def _park(self, regions: Sequence[Region], site: Site, *, endless: bool) -> bool:
        changed = self._parking.park(regions, self._parking.wait_for_change(regions, site, regions[0]), endless=endless)
        if changed:
            self._parking.restart()
        return changed

    def acquire(self, pipe: Agent, *, polled: bool) -> None:
        if polled:
            self._note_scalar()  # whatever ended the poll, volatile or not
        if self._from_scalar is not None:
            pipe.wait(self._from_scalar)

    def release(self, pipe: Agent) -> None:
        self._from_threads = pipe.signal()

    def _note_scalar(self) -> None:
        self._core.fence()
        self._from_scalar = self._core.scalar.signal()


class MemoryFlags:
    """Flags in one allocation, between blocks of threads. Atomics order nothing until a fence has come before them."""

    def __init__(self) -> None:
        self._released: Stamp | None = None
        self._after_atomics: dict[object, Stamp] = {}
        self._flags: deque[Region] = deque(maxlen=_REMEMBERED_FLAGS)

    @classmethod
    def of(cls, space: Space) -> MemoryFlags:
        flags: MemoryFlags = space.notes.get(cls) or space.notes.setdefault(cls, cls())
        return flags

    @classmethod
    def holds_flag(cls, region: Region) -> bool:
        flags: MemoryFlags | None = region.space.notes.get(cls)
        return flags is not None and any(region.overlaps(flag) for flag in flags._flags)

    def acquire(self, pipe: Agent, *, only_atomics: bool) -> None:
        if self._released is not None:
            pipe.wait(self._released)
        if not only_atomics:
            for stamp in self._after_atomics.values():
                pipe.wait(stamp)
            self._after_atomics.clear()

    def release(self, pipe: Agent, written: Sequence[Region]) -> None:
        self._released = pipe.signal()
        self._flags.extend(written)

    def note_atomics(self, pipe: Agent) -> None:
        assert pipe.core is not None and pipe.task is not None
        # A stream's next kernel comes after this one, and so can take its place.
        self._after_atomics[pipe.task.queue, pipe.core.block_index] = pipe.signal()
