"""The state of a core's event flags, and the actions on them and on their ids."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ascendsim.isa.actions import Action
from ascendsim.isa.basic.sync.event_ids import EVENT_IDS, EventIds, IdPool
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Note
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.pipes import Semaphore
from ascendsim.machine.problems.flags import BadEventId, EventLeftSet, EventSetTwice
from ascendsim.machine.sites import Site


@final
class _Flag(Semaphore):
    __slots__ = ("id", "misused", "pending", "pool", "set_at")

    def __init__(self, name: str, pool: IdPool | None, id: int) -> None:
        super().__init__(name, help="each WaitFlag needs a SetFlag of the same event and id")
        self.pending: i64 = 0  # sets issued less waits issued
        self.set_at: Site | None = None
        self.misused = False
        self.pool, self.id = pool, id  # no pool for an id that is out of range


@final
class _Flags:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._flags: dict[tuple[PipeId, PipeId, int], _Flag] = {}
        core.at_exit.append(self._report_leftovers)

    def get(self, source: PipeId, target: PipeId, event_id: int) -> _Flag:
        return self._flags.get((source, target, event_id)) or self._first_use(source, target, event_id)

    def _first_use(self, source: PipeId, target: PipeId, event_id: int) -> _Flag:
        name = f"flag {source.name}_{target.name} {event_id}"
        if not 0 <= event_id < EVENT_IDS:
            uncertain = event_id == EVENT_IDS and self._core.arch.ninth_event_id
            self._core.report(BadEventId(name, EVENT_IDS, uncertain))
        pool = self._core.state(EventIds).of(source, target) if 0 <= event_id < EVENT_IDS else None
        flag = self._flags[source, target, event_id] = _Flag(name, pool, event_id)
        flag.givers = lambda: self._near_misses(source, target, event_id)
        return flag

    def _near_misses(self, source: PipeId, target: PipeId, event_id: int) -> list[Note]:
        notes = []
        for key, flag in self._flags.items():
            if flag.set_at is None:
                continue
            if key == (source, target, event_id):
                notes.append(Note(flag.set_at, f"the last to set {flag.name}"))
            elif flag.pending > 0 and {source, target} == set(key[:2]):
                notes.append(Note(flag.set_at, f"sets {flag.name} instead, which nothing waits for"))
        return notes

    def _report_leftovers(self) -> None:
        for flag in self._flags.values():
            if flag.pending > 0 and flag.set_at is not None and not flag.misused:
                self._core.system.findings.report(EventLeftSet(flag.name, flag.set_at), agent=self._core.scalar)


@final
class SetFlag(Action):
    def __init__(self, core: Core, source: PipeId, target: PipeId, event_id: int) -> None:
        self._flag: Final = core.state(_Flags).get(source, target, event_id)
        self._pipe: Final = core.pipes[source]

    def run(self, core: Core) -> object:
        flag = self._flag
        if flag.pending > 0 and flag.set_at is not None:
            flag.misused = True
            core.report(EventSetTwice(flag.name, flag.set_at))
        if flag.pool is not None and flag.pending >= 0:
            flag.pool.set_by_program(core, flag.id)
        flag.pending += 1
        flag.set_at = core.site
        core.give_on(self._pipe, flag)
        return None


@final
class WaitFlag(Action):
    def __init__(self, core: Core, source: PipeId, target: PipeId, event_id: int) -> None:
        self._flag: Final = core.state(_Flags).get(source, target, event_id)
        self._pipe: Final = core.pipes[target]

    def run(self, core: Core) -> object:
        flag = self._flag
        flag.pending -= 1
        if flag.pool is not None:
            flag.pool.raised &= ~(1 << flag.id)
        core.take_on(self._pipe, flag)
        return None


@final
class Barrier(Action):
    def __init__(self, core: Core, pipe: PipeId | None) -> None:
        """None stands for all the pipes."""
        self._pipe: Final = None if pipe is None else core.pipes[pipe]

    def run(self, core: Core) -> object:
        if self._pipe is None:
            core.drain()
            core.fence()
        else:
            core.barrier_on(self._pipe)
        return None


@final
class PickId(Action):
    """The lowest free id of an event. With `keep` it is taken."""

    def __init__(self, ids: IdPool, keep: bool) -> None:
        self._ids, self._keep = ids, keep

    def run(self, core: Core) -> int:
        bit: int = self._ids.lowest_free(core)
        if self._keep:
            self._ids.taken |= bit
        return bit.bit_length() - 1 if bit else EVENT_IDS - 1
