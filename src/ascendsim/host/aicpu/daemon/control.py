"""What each control command does."""

from __future__ import annotations

from collections.abc import Callable

from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.descriptors import ModelOperation, SubEvent
from ascendsim.host.aicpu.daemon.diagnostics import AICORE_ERROR
from ascendsim.host.aicpu.daemon.events import Event
from ascendsim.host.aicpu.daemon.layout import Fields
from ascendsim.host.aicpu.daemon.messages import ADAPTERS, MAGIC, NO_TASK, Meaning, Message, adapter_for
from ascendsim.host.aicpu.daemon.models import Need, State
from ascendsim.host.aicpu.daemon.monitor import DEFAULT_TIMEOUT_SECONDS
from ascendsim.host.aicpu.daemon.sub_events import load_platform

WAIT_TIMEOUT, EXECUTE_TIMEOUT = 1, 2
_NO_STREAM = 0xFFFF


def handle(event: Event, data: bytes) -> None:
    adapter = adapter_for(event.scheduler.version)
    message = adapter.parse(data)
    event.pid = message.pid
    event.trace("table", f"version {adapter.version} adapter, command {message.number}: {message.command.layout.name}")
    if message.command.meaning is Meaning.VERSION:
        _shake_hands(event, message)
        return
    code: int = Code.SUCCESS
    try:
        COMMANDS[message.command.meaning](event, message.fields)
    except Refusal as refusal:
        code = refusal.code
        raise
    finally:
        if response := adapter.response(message, code):
            event.send_message(adapter.version, response, code)


def _shake_hands(event: Event, message: Message) -> None:
    magic, version = message.fields["magic_num"], message.fields["version"]
    require(magic == MAGIC, f"the handshake's magic is {magic:#06x}, not {MAGIC:#06x}", Code.BAD_MAGIC)
    require(version in ADAPTERS, f"the handshake asks for version {version}; there are 0 and 1", Code.INTERNAL)
    event.scheduler.version = version
    response = ADAPTERS[1].response(message._replace(fields={"task_id": NO_TASK}), Code.SUCCESS)
    assert response is not None
    event.send_message(1, response, Code.SUCCESS)


def _operate_model(event: Event, fields: Fields) -> None:
    operation, models = fields["operation"], event.models
    require(operation in tuple(ModelOperation), f"there is no model operation {operation}")
    if operation == ModelOperation.LOAD:
        models.load(event, fields["model_id"], fields["arg_ptr"])
        return
    model = models.model(fields["model_id"])
    if operation == ModelOperation.EXECUTE:
        require(model.state is State.IDLE, f"model {model.id} is {model.state.value}")
        event.post(SubEvent.EXECUTE_MODEL, model.id)
        return
    if model.state is State.RUNNING:
        models.end(event, model, Code.ABORT)
    if operation == ModelOperation.DESTROY:
        del models.loaded[model.id]


def _task_report(event: Event, fields: Fields) -> None:
    model, code = event.models.model(fields["model_id"]), fields["result_code"]
    if code:
        event.stream_id, event.task_id = fields["stream_id"], fields["task_id"]
        failure = Refusal(code, f"task {event.task_id} of stream {event.stream_id} failed")
        event.scheduler.diagnostics.report_error(event, AICORE_ERROR, "AI Core", failure, model.id)
        if model.state is State.RUNNING:
            event.models.end(event, model, code, event.stream_id, event.task_id)


def _notify_record(event: Event, fields: Fields) -> None:
    if not fields["ret_code"]:
        event.models.signal(event, fields["notify_id"])
        return
    for model, stream in event.models.waiting_for(Need("notify", fields["notify_id"])):
        if model.state is State.RUNNING:
            event.models.end(event, model, fields["ret_code"], stream.id, stream.position)


def _dump_report(event: Event, fields: Fields, suffix: str = "") -> None:
    """Version 0 may name a second task, with a stream id other than 0 or 0xFFFF; its third pair is the report's own."""
    event.scheduler.dumps.report(event, fields["stream_id"], fields["task_id"], suffix)
    if fields.get("stream_id1", 0) not in (0, _NO_STREAM):
        event.scheduler.dumps.report(event, fields["stream_id1"], fields["task_id1"], suffix)


def _debug_dump_report(event: Event, fields: Fields) -> None:
    _dump_report(event, fields, f".debug{fields['debug_task_id']}")


def _ffts_dump_report(event: Event, fields: Fields) -> None:
    _dump_report(event, fields, f".context{fields['context_id']}.thread{fields['thread_id']}")


def _load_dump(event: Event, fields: Fields) -> None:
    event.scheduler.dumps.load(event, event.read(fields["pointer"], fields["length"], "the dump description"))


def _configure_timeouts(event: Event, fields: Fields) -> None:
    """The task scheduler times waits; only the other timeout is the monitor's."""
    require(fields["enable"] <= WAIT_TIMEOUT | EXECUTE_TIMEOUT, f"unknown timeout bits in {fields['enable']:#x}")
    if fields["enable"] & EXECUTE_TIMEOUT:
        event.scheduler.monitor.execute_timeout = fields["execute_timeout"] or DEFAULT_TIMEOUT_SECONDS


def _load_info(event: Event, fields: Fields) -> None:
    load_platform(event, event.read(fields["pointer"], fields["length"], "the platform information"))


def _error_report(event: Event, fields: Fields) -> None:
    """AI Cores have failed, so whatever waits for them waits in vain."""
    if "bitmaps" in fields:
        bitmaps, cube_bytes = fields["bitmaps"], fields["aic_bitmap_num"]
        end = cube_bytes + fields["aiv_bitmap_num"]
        require(end <= len(bitmaps), f"bitmaps of {end} bytes, in a message that holds {len(bitmaps)}")
        cubes, vectors = (int.from_bytes(part, "little") for part in (bitmaps[:cube_bytes], bitmaps[cube_bytes:end]))
    else:
        cubes, vectors = fields["aic_bitmap"], fields["aiv_bitmap"]
    failure = Refusal(fields["result_code"], f"cube cores {_bits(cubes)} and vector cores {_bits(vectors)} failed")
    event.scheduler.diagnostics.report_error(event, AICORE_ERROR, "AI Core", failure)
    for model in event.models.loaded.values():
        if model.state is State.RUNNING:
            event.models.end(event, model, failure.code)


def _bits(bitmap: int) -> list[int]:
    return [index for index in range(bitmap.bit_length()) if bitmap >> index & 1]


COMMANDS: dict[Meaning, Callable[[Event, Fields], None]] = {
    Meaning.MODEL_OPERATE: _operate_model,
    Meaning.TASK_REPORT: _task_report,
    Meaning.NOTIFY_RECORD: _notify_record,
    Meaning.DUMP_REPORT: _dump_report,
    Meaning.DEBUG_DUMP_REPORT: _debug_dump_report,
    Meaning.FFTS_DUMP_REPORT: _ffts_dump_report,
    Meaning.DUMP_LOAD: _load_dump,
    Meaning.TIMEOUT_CONFIG: _configure_timeouts,
    Meaning.INFO_LOAD: _load_info,
    Meaning.ERROR_REPORT: _error_report,
}
