"""Events: one-bit flags from one pipe of a core to another."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.isa.basic.sync.event_ids import EVENT_IDS, EventIds, IdPool
from ascendsim.isa.basic.sync.pipes import PipeID, single_pipe
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import scalar_call
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument, Note
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.pipes import Semaphore
from ascendsim.machine.problems.flags import BadEventId, EventLeftSet, EventSetTwice
from ascendsim.machine.sites import Site


@enumeration("uint8_t")
class HardEvent(IntEnum):
    MTE2_MTE1 = 0
    MTE1_MTE2 = 1
    MTE1_M = 2
    M_MTE1 = 3
    MTE2_V = 4
    V_MTE2 = 5
    MTE3_V = 6
    V_MTE3 = 7
    M_V = 8
    V_M = 9
    V_V = 10
    MTE3_MTE1 = 11
    MTE1_MTE3 = 12
    MTE1_V = 13
    MTE2_M = 14
    M_MTE2 = 15
    V_MTE1 = 16
    M_FIX = 17
    FIX_M = 18
    MTE3_MTE2 = 19
    MTE2_MTE3 = 20
    S_V = 21
    V_S = 22
    S_MTE2 = 23
    MTE2_S = 24
    S_MTE3 = 25
    MTE3_S = 26
    MTE2_FIX = 27
    FIX_MTE2 = 28
    FIX_S = 29
    M_S = 30
    FIX_MTE3 = 31
    MTE1_FIX = 32
    FIX_MTE1 = 33
    FIX_FIX = 34


@enumeration(name="event_t", scoped=False, namespace="")
class EventID(IntEnum):
    EVENT_ID0 = 0
    EVENT_ID1 = 1
    EVENT_ID2 = 2
    EVENT_ID3 = 3
    EVENT_ID4 = 4
    EVENT_ID5 = 5
    EVENT_ID6 = 6
    EVENT_ID7 = 7


PIPES_OF = {event: tuple(PipeId[name] for name in event.name.split("_")) for event in HardEvent}
# SetFlag and WaitFlag of these do nothing on the other kind of core.
_OF_CUBE = frozenset(HardEvent[name] for name in ("MTE2_MTE1", "MTE1_MTE2", "MTE1_M", "M_MTE1", "M_FIX", "FIX_M"))
_OF_VECTOR = frozenset(HardEvent[name] for name in ("MTE2_V", "V_MTE2", "MTE3_V", "V_MTE3", "V_V", "S_V", "V_S"))
_VECTOR = CoreKind.VECTOR


class _Flag(Semaphore):
    __slots__ = ("misused", "pending", "pool", "set_at")

    def __init__(self, name: str, pool: IdPool | None) -> None:
        super().__init__(name, help="each WaitFlag needs a SetFlag of the same event and id")
        self.pending = 0  # sets issued less waits issued
        self.set_at: Site | None = None
        self.misused = False
        self.pool = pool  # None for an id that is out of range


class _Flags:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.flags: dict[tuple[PipeId, PipeId, int], _Flag] = {}
        core.at_exit.append(self._report_leftovers)

    def first_use(self, source: PipeId, target: PipeId, event_id: int) -> _Flag:
        name = f"flag {source.name}_{target.name} {int(event_id)}"
        if not 0 <= event_id < EVENT_IDS:
            uncertain = event_id == EVENT_IDS and self._core.arch.ninth_event_id
            self._core.report(BadEventId(name, EVENT_IDS, uncertain))
        pool = self._core.state(EventIds).of(source, target) if 0 <= event_id < EVENT_IDS else None
        flag = self.flags[source, target, event_id] = _Flag(name, pool)
        flag.givers = lambda: self._near_misses(source, target, event_id)
        return flag

    def _near_misses(self, source: PipeId, target: PipeId, event_id: int) -> list[Note]:
        notes = []
        for key, flag in self.flags.items():
            if flag.set_at is None:
                continue
            if key == (source, target, event_id):
                notes.append(Note(flag.set_at, f"the last to set {flag.name}"))
            elif flag.pending > 0 and {source, target} == set(key[:2]):
                notes.append(Note(flag.set_at, f"sets {flag.name} instead, which nothing waits for"))
        return notes

    def _report_leftovers(self) -> None:
        for flag in self.flags.values():
            if flag.pending > 0 and flag.set_at is not None and not flag.misused:
                self._core.system.findings.report(EventLeftSet(flag.name, flag.set_at), agent=self._core.scalar)


def set_between(core: Core, source: PipeId, target: PipeId, event_id: int) -> None:
    flags = core.state(_Flags)
    flag = flags.flags.get((source, target, event_id)) or flags.first_use(source, target, event_id)
    if flag.pending > 0 and flag.set_at is not None:
        flag.misused = True
        core.report(EventSetTwice(flag.name, flag.set_at))
    if flag.pool is not None and flag.pending >= 0:
        flag.pool.set_by_program(core, int(event_id))
    flag.pending += 1
    flag.set_at = core.site
    core.give(source, flag)


def wait_between(core: Core, source: PipeId, target: PipeId, event_id: int) -> None:
    flags = core.state(_Flags)
    flag = flags.flags.get((source, target, event_id)) or flags.first_use(source, target, event_id)
    flag.pending -= 1
    if flag.pool is not None:
        flag.pool.raised &= ~(1 << int(event_id))
    core.take(target, flag)


def pipes_of(event: HardEvent) -> tuple[PipeId, ...]:
    if event not in PIPES_OF:
        raise InvalidArgument(f"{event} is not a HardEvent")
    return PIPES_OF[event]


@scalar_call("template <HardEvent event> void SetFlag(int32_t eventID)", orders_only=True, python="set_flag")
def set_flag(core: Core, event: HardEvent, event_id: int = 0) -> None:
    source, target = PIPES_OF.get(event) or pipes_of(event)
    if event not in (_OF_CUBE if core.kind is _VECTOR else _OF_VECTOR) or core.coupled:
        set_between(core, source, target, event_id)


@scalar_call("template <HardEvent event> void WaitFlag(int32_t eventID)", orders_only=True, python="wait_flag")
def wait_flag(core: Core, event: HardEvent, event_id: int = 0) -> None:
    source, target = PIPES_OF.get(event) or pipes_of(event)
    if event not in (_OF_CUBE if core.kind is _VECTOR else _OF_VECTOR) or core.coupled:
        wait_between(core, source, target, event_id)


@scalar_call("void set_flag(pipe_t source, pipe_t target, int32_t eventId)", orders_only=True, namespace="")
def set_flag_intrinsic(core: Core, source: PipeID, target: PipeID, event_id: int) -> None:
    set_between(core, single_pipe(source), single_pipe(target), event_id)


@scalar_call("void wait_flag(pipe_t source, pipe_t target, int32_t eventId)", orders_only=True, namespace="")
def wait_flag_intrinsic(core: Core, source: PipeID, target: PipeID, event_id: int) -> None:
    wait_between(core, single_pipe(source), single_pipe(target), event_id)
