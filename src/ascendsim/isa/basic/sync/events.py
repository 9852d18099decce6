"""Events: one-bit flags from one pipe of a core to another."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import partial

from ascendsim.isa.actions import Action
from ascendsim.isa.basic.sync.flags import SetFlag, WaitFlag
from ascendsim.isa.basic.sync.pipes import PipeID, single_pipe
from ascendsim.isa.cpp_types import enumeration
from ascendsim.isa.declare import scalar_call
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import PipeId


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
_OF_MTE3 = frozenset(HardEvent[name] for name in ("MTE2_MTE3", "MTE3_MTE2", "MTE3_S", "S_MTE3"))


def pipes_of(event: HardEvent) -> tuple[PipeId, ...]:
    if event not in PIPES_OF:
        raise InvalidArgument(f"{event} is not a HardEvent")
    return PIPES_OF[event]


def _of_event(action: Callable[..., Action], core: Core, event: HardEvent, event_id: int) -> Action:
    source, target = pipes_of(event)
    return Action() if _is_ignored(core, event) else action(core, source, target, int(event_id))


def _is_ignored(core: Core, event: HardEvent) -> bool:
    if core.is_vector:
        return event in _OF_CUBE and not core.coupled
    return event in _OF_VECTOR or (event in _OF_MTE3 and core.arch.cube_ignores_mte3_events)


def _of_pipes(action: Callable[..., Action], core: Core, source: PipeID, target: PipeID, event_id: int) -> Action:
    return action(core, single_pipe(source), single_pipe(target), int(event_id))


@scalar_call(
    "template <HardEvent event> void SetFlag(int32_t eventID)", binds=partial(_of_event, SetFlag), python="set_flag"
)
def set_flag(core: Core, event: HardEvent, event_id: int = 0) -> None:
    _of_event(SetFlag, core, event, event_id).run(core)


@scalar_call(
    "template <HardEvent event> void WaitFlag(int32_t eventID)", binds=partial(_of_event, WaitFlag), python="wait_flag"
)
def wait_flag(core: Core, event: HardEvent, event_id: int = 0) -> None:
    _of_event(WaitFlag, core, event, event_id).run(core)


@scalar_call(
    "void set_flag(pipe_t source, pipe_t target, int32_t eventId)", binds=partial(_of_pipes, SetFlag), namespace=""
)
def set_flag_intrinsic(core: Core, source: PipeID, target: PipeID, event_id: int) -> None:
    _of_pipes(SetFlag, core, source, target, event_id).run(core)


@scalar_call(
    "void wait_flag(pipe_t source, pipe_t target, int32_t eventId)", binds=partial(_of_pipes, WaitFlag), namespace=""
)
def wait_flag_intrinsic(core: Core, source: PipeID, target: PipeID, event_id: int) -> None:
    _of_pipes(WaitFlag, core, source, target, event_id).run(core)
