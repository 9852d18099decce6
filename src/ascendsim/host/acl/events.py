"""Events."""

from __future__ import annotations

import heapq
from enum import IntEnum

from ascendsim.runtime import capture
from ascendsim.runtime.errors import AclCode, CallError, RtCode, require
from ascendsim.runtime.events import Event, EventFlag, EventState, Milestone, RecordEvent, ResetEvent, WaitEvent
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread, seconds_of
from ascendsim.runtime.runtime import Runtime
from ascendsim.runtime.streams import Stream

MOST_EVENTS = 65536  # on a device
_WAITABLE = EventFlag.SYNC | EventFlag.EXTERNAL | EventFlag.IPC

RT.constants_of("ACL_EVENT_")(EventFlag)
RT.constants("ACL_EVENT_", RECORD_DEFAULT=0, RECORD_EXTERNAL=1, WAIT_DEFAULT=0, WAIT_EXTERNAL=1)
RT.enumerators("aclrtEventStatus", "ACL_EVENT_STATUS_", "COMPLETE NOT_READY RESERVED")
RT.enumerators("aclrtEventWaitStatus", "ACL_EVENT_WAIT_STATUS_", "COMPLETE NOT_READY RESERVED=0xFFFF")


@RT.enum("aclrtEventRecordedStatus", "ACL_EVENT_RECORDED_STATUS_")
class RecordedStatus(IntEnum):
    NOT_READY = 0
    COMPLETE = 1


class Numbers:
    """Hands out the lowest free id."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._next = 0
        self._returned: list[int] = []

    @property
    def available(self) -> int:
        return self.limit - self._next + len(self._returned)

    def take(self, what: str, code: int) -> int:
        require(self.available, f"the device already has {self.limit} {what}", code)
        if self._returned:
            return heapq.heappop(self._returned)
        self._next += 1
        return self._next - 1

    def give_back(self, number: int) -> None:
        heapq.heappush(self._returned, number)


def _event_numbers(runtime: Runtime) -> list[Numbers]:
    return [Numbers(MOST_EVENTS) for _ in runtime.system.devices]


def new_event(host: HostThread, flags: int, *, extended: bool, flagged: bool, state: EventState | None = None) -> Event:
    number = host.runtime.state(_event_numbers)[host.device].take("events", RtCode.NO_EVENT_RESOURCE)
    return Event(host, number, flags, state or EventState(), extended=extended, flagged=flagged)


def _check_flags(flags: int, alone: EventFlag, refused: EventFlag) -> None:
    require(flags and not flags & ~sum(EventFlag) and not flags & refused, f"{flags:#x} is not a valid event flag")
    require(flags == alone or not flags & alone, f"ACL_EVENT_{alone.name} combines with no other flag")


@host_call("aclError aclrtCreateEvent(aclrtEvent* event)", RT)
def create_event(host: HostThread) -> Event:
    return new_event(host, EventFlag.SYNC | EventFlag.TIME_LINE, extended=False, flagged=False)


@host_call("aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag)", RT)
def create_event_with_flag(host: HostThread, flag: int) -> Event:
    _check_flags(flag, alone=EventFlag.EXTERNAL, refused=EventFlag.IPC)
    return new_event(host, flag, extended=False, flagged=bool(flag & _WAITABLE))


@host_call("aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag)", RT)
def create_event_ex_with_flag(host: HostThread, flag: int) -> Event:
    _check_flags(flag, alone=EventFlag.IPC, refused=EventFlag.EXTERNAL)
    return new_event(host, flag, extended=True, flagged=False)


@host_call("aclError aclrtDestroyEvent(aclrtEvent event)", RT)
def destroy_event(host: HostThread, event: Event) -> None:
    event.retire(host.site)
    host.runtime.state(_event_numbers)[event.device].give_back(event.number)


@host_call("aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)", RT)
def record_event(host: HostThread, event: Event, stream: Stream) -> None:
    record_event_with_flag(host, event, stream, 0)


def _check_external(event: Event, stream: Stream, flag: int) -> bool:
    require(flag in (0, 1), f"{flag} is not a valid flag")
    if flag:
        require(
            event.extended and event.flags == EventFlag.SYNC, "only an Ex event with ACL_EVENT_SYNC can be external"
        )
        require(capture.is_capturing(stream), f"{stream.label} is not being captured", RtCode.STREAM_NOT_CAPTURED)
    return bool(flag)


@host_call("aclError aclrtRecordEventWithFlag(aclrtEvent event, aclrtStream stream, uint32_t flag)", RT)
def record_event_with_flag(host: HostThread, event: Event, stream: Stream, flag: int) -> None:
    external = _check_external(event, stream, flag)
    milestone = Milestone(stream, host.site)
    stream.submit(host, RecordEvent(event.number, event.state, milestone))
    if stream.recorder is None:
        event.state.latest = milestone
    else:
        capture.note_record(stream, event, milestone, external=external)


@host_call("aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)", RT)
def reset_event(host: HostThread, event: Event, stream: Stream) -> None:
    resettable = not event.extended and event.flags & _WAITABLE
    require(
        resettable,
        "only an event of aclrtCreateEventWithFlag with ACL_EVENT_SYNC can be reset",
        RtCode.FEATURE_NOT_SUPPORT,
    )
    stream.submit(host, ResetEvent(event.number, event.state))
    if event.holds_a_flag:
        event.state.latest = None


def _wait(host: HostThread, stream: Stream, event: Event, seconds: int, *, external: bool = False) -> None:
    require(event.flags & _WAITABLE, "the event was created without ACL_EVENT_SYNC", RtCode.FEATURE_NOT_SUPPORT)
    stream.check_usable(host)
    milestone = capture.milestone_to_wait_for(host, stream, event, external=external)
    if milestone is not None or event.holds_a_flag:
        stream.submit(host, WaitEvent(event.number, seconds, event.state, milestone))
        event.state.queued_waits += stream.recorder is None


@host_call("aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)", RT)
def wait_event(host: HostThread, stream: Stream, event: Event) -> None:
    _wait(host, stream, event, host.process.event_timeout)


@host_call("aclError aclrtStreamWaitEventWithTimeout(aclrtStream stream, aclrtEvent event, int32_t timeout)", RT)
def wait_event_with_timeout(host: HostThread, stream: Stream, event: Event, timeout: int) -> None:
    require(timeout >= 0, f"the timeout is {timeout}")
    _wait(host, stream, event, timeout)


@host_call(
    "aclError aclrtStreamWaitEventWithFlag(aclrtStream stream, aclrtEvent event, uint32_t timeout, uint32_t flag)", RT
)
def wait_event_with_flag(host: HostThread, stream: Stream, event: Event, timeout: int, flag: int) -> None:
    require(not (flag and timeout), "an external wait has no timeout")
    _wait(host, stream, event, timeout, external=_check_external(event, stream, flag))


@host_call("aclError aclrtSetOpWaitTimeout(uint32_t timeout)", RT)
def set_wait_timeout(host: HostThread, timeout: int) -> None:
    host.process.event_timeout = timeout


def _latest(event: Event) -> Milestone | None:
    milestone = event.state.latest
    captured = milestone is not None and capture.is_captured(milestone)
    require(not captured, "the event was last recorded into a model", RtCode.EVENT_CAPTURED)
    return milestone


@host_call("aclError aclrtSynchronizeEvent(aclrtEvent event)", RT)
def synchronize_event(host: HostThread, event: Event) -> None:
    synchronize_event_with_timeout(host, event, -1)


@host_call("aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout)", RT)
def synchronize_event_with_timeout(host: HostThread, event: Event, timeout: int) -> None:
    seconds, milestone = seconds_of(timeout), _latest(event)
    if milestone is not None:
        reason = f"for event {event.number}"
        host.wait(lambda: milestone.reached, reason, timeout=seconds, code=RtCode.EVENT_SYNC_TIMEOUT, derived=True)
        host.follow(milestone.stamp)
        if milestone.error is not None:
            raise CallError(milestone.error.code, milestone.error.message)


@host_call("aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status)", RT)
def query_event_status(host: HostThread, event: Event) -> RecordedStatus:
    milestone = _latest(event)
    if milestone is None:
        return RecordedStatus.COMPLETE if event.extended else RecordedStatus.NOT_READY
    if not host.poll(milestone, lambda: milestone.reached):
        return RecordedStatus.NOT_READY
    host.follow(milestone.stamp)
    return RecordedStatus.COMPLETE


def _require_plain(event: Event) -> None:
    require(
        not event.extended,
        "for an event of aclrtCreateEventExWithFlag use aclrtQueryEventStatus",
        RtCode.FEATURE_NOT_SUPPORT,
    )


@host_call("aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status)", RT)
def query_event(host: HostThread, event: Event) -> int:
    _require_plain(event)
    return int(query_event_status(host, event) is RecordedStatus.NOT_READY)


@host_call("aclError aclrtQueryEventWaitStatus(aclrtEvent event, aclrtEventWaitStatus* status)", RT)
def query_wait_status(host: HostThread, event: Event) -> int:
    _require_plain(event)
    if not host.poll(event, lambda: not event.state.queued_waits):
        return 1
    host.follow(event.state.last_waited)
    return 0


def _nanoseconds(event: Event) -> float:
    milestone = _latest(event)
    if not event.flags & EventFlag.TIME_LINE:
        raise CallError(RtCode.EVENT_TIMESTAMP_INVALID, "the event was created without ACL_EVENT_TIME_LINE")
    if milestone is None:
        raise CallError(AclCode.INVALID_PARAM, "the event was never recorded")
    if milestone.stamp is None:
        raise CallError(RtCode.EVENT_TIMESTAMP_INVALID, "the event is not complete: synchronise it first")
    return milestone.stamp[0]


@host_call("aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent)", RT)
def elapsed_time(host: HostThread, start_event: Event, end_event: Event) -> float:
    return (_nanoseconds(end_event) - _nanoseconds(start_event)) / 1e6


@host_call("aclError aclrtEventGetTimestamp(aclrtEvent event, uint64_t* timestamp)", RT)
def get_timestamp(host: HostThread, event: Event) -> int:
    return round(_nanoseconds(event) / 1000)


@host_call("aclError aclrtGetEventId(aclrtEvent event, uint32_t* eventId)", RT)
def get_event_id(host: HostThread, event: Event) -> int:
    return event.number


@host_call("aclError aclrtGetEventAvailNum(uint32_t* eventCount)", RT)
def get_available_events(host: HostThread) -> int:
    return host.runtime.state(_event_numbers)[host.device].available
