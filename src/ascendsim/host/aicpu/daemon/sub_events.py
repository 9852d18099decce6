"""The second table: the scheduler's sub-events. And those that the standard scheduler sends the custom one."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable

from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.descriptors import ADDRESS, NUMBER, SUB_EVENT, TS_STREAM, CustomEvent, SubEvent
from ascendsim.host.aicpu.daemon.events import Event
from ascendsim.host.aicpu.daemon.layout import Fields
from ascendsim.host.aicpu.daemon.libraries import check_name
from ascendsim.host.aicpu.daemon.messages import Meaning
from ascendsim.host.aicpu.daemon.model_streams import run_stream
from ascendsim.host.aicpu.daemon.models import Model, State

_UNHANDLED = {SubEvent.LOAD_SO.value: "LOAD_SO", SubEvent.ACTIVE_MODEL.value: "ACTIVE_MODEL"}


def handle(event: Event, number: int, body: bytes) -> None:
    if number not in SUB_EVENTS:
        reason = f"sub-event {_UNHANDLED[number]} has no handler" if number in _UNHANDLED else None
        raise Refusal(Code.UNKNOWN_SUB_EVENT, reason or f"there is no sub-event {number}")
    require(len(body) == SUB_EVENT.size, f"a sub-event has {SUB_EVENT.size} bytes, not {len(body)}")
    fields = SUB_EVENT.unpack(body)
    event.trace("table", f"sub-event {SubEvent(number).name} model_id={fields['model_id']} value={fields['value']}")
    SUB_EVENTS[number](event, fields)


def _model(event: Event, fields: Fields) -> Model:
    return event.models.model(fields["model_id"])


def _active_stream(event: Event, fields: Fields) -> None:
    model = _model(event, fields)
    stream = model.stream(fields["value"])
    if model.state is not State.RUNNING:
        return
    if stream.flags & TS_STREAM:
        event.tell_ts(Meaning.ACTIVE_STREAM, stream_id=stream.id, aicpu_stamp=time.monotonic_ns())
    else:
        stream.position = 0
        run_stream(event, model, stream)


def _execute_model(event: Event, fields: Fields) -> None:
    model = _model(event, fields)
    require(model.state is State.IDLE, f"model {model.id} is {model.state.value}")
    event.models.start(event, model)


def _repeat_model(event: Event, fields: Fields) -> None:
    model = _model(event, fields)
    if model.state is not State.STOPPED:
        event.models.start(event, model)


def _recovery_stream(event: Event, fields: Fields) -> None:
    model = _model(event, fields)
    stream = model.stream(fields["value"])
    if stream.need is not None:
        run_stream(event, model, stream)


def _update_profiling_mode(event: Event, fields: Fields) -> None:
    event.scheduler.diagnostics.profiling = bool(fields["flag"])
    event.tell_custom(CustomEvent.UPDATE_PROFILING_MODE, NUMBER.pack(value=fields["flag"]))


def _end_graph(event: Event, fields: Fields) -> None:
    model = _model(event, fields)
    if model.state is State.RUNNING:
        event.models.end(event, model, fields["value"])


def _resuming(what: str, *, by_id: bool = False) -> Callable[[Event, Fields], None]:
    def resume(event: Event, fields: Fields) -> None:
        model = _model(event, fields)
        for stream in model.streams.values():
            if (
                stream.need is not None
                and stream.need.what == what
                and (not by_id or stream.need.id == fields["value"])
            ):
                run_stream(event, model, stream)

    return resume


SUB_EVENTS: dict[int, Callable[[Event, Fields], None]] = {
    SubEvent.ACTIVE_STREAM: _active_stream,
    SubEvent.EXECUTE_MODEL: _execute_model,
    SubEvent.REPEAT_MODEL: _repeat_model,
    SubEvent.RECOVERY_STREAM: _recovery_stream,
    SubEvent.UPDATE_PROFILING_MODE: _update_profiling_mode,
    SubEvent.END_GRAPH: _end_graph,
    SubEvent.PREPARE_MEM: _resuming("memory"),
    SubEvent.TABLE_UNLOCK: _resuming("table", by_id=True),
    SubEvent.SUPPLY_ENQUEUE: _resuming("queue"),
}


def handle_custom(event: Event, number: int, body: bytes) -> None:
    is_known = event.scheduler.settings.custom and number in CUSTOM_EVENTS
    require(is_known, f"{event.scheduler.settings.name} has no sub-event {number}", Code.UNKNOWN_SUB_EVENT)
    event.trace("table", f"custom sub-event {CustomEvent(number).name}")
    CUSTOM_EVENTS[number](event, body)


def load_platform(event: Event, body: bytes) -> None:
    try:
        event.scheduler.platform = dict(json.loads(body))
    except (ValueError, TypeError, RecursionError) as error:
        raise Refusal(Code.INVALID_PARAMETER, f"malformed platform information: {error}") from None
    event.tell_custom(CustomEvent.LOAD_PLATFORM, body)


def _bind(event: Event, body: bytes) -> None:
    standard = NUMBER.unpack(body)["value"]
    event.scheduler.journal.record("start", f"pid {os.getpid()} is bound to aicpu_scheduler, pid {standard}")


def _open_library(event: Event, body: bytes) -> None:
    name = body.rstrip(b"\0").decode(errors="replace")
    check_name(name)
    event.scheduler.engine.announced.add((event.pid, name))


def _set_profiling(event: Event, body: bytes) -> None:
    event.scheduler.diagnostics.profiling = bool(NUMBER.unpack(body)["value"])


def _close_monitor(event: Event, body: bytes) -> None:
    event.scheduler.monitor.closed = bool(NUMBER.unpack(body)["value"])


def _set_diagnostics(event: Event, body: bytes) -> None:
    event.scheduler.diagnostics.record_address = ADDRESS.unpack(body)["value"]


CUSTOM_EVENTS: dict[int, Callable[[Event, bytes], None]] = {
    CustomEvent.BIND_SD_PID: _bind,
    CustomEvent.OPEN_CUSTOM_SO: _open_library,
    CustomEvent.UPDATE_PROFILING_MODE: _set_profiling,
    CustomEvent.LOAD_PLATFORM: load_platform,
    CustomEvent.CLOSE_MONITOR: _close_monitor,
    CustomEvent.SET_DFX_INFO: _set_diagnostics,
}
