"""Control messages between the task scheduler and aicpusd, and the first table: one adapter for each version."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, NamedTuple

from ascendsim.host.aicpu.daemon.codes import Code, Refusal, require
from ascendsim.host.aicpu.daemon.layout import Fields, Layout

MAGIC = 0x5A5A
NO_TASK = 0xFFFFFFFF
ENVELOPE = Layout("a control message", "pid:I cmd_type:B vf_id:B tid:B ts_id:B")
CHANNEL_BYTES = 40


class Meaning(Enum):
    """What a message says, whichever version carries it."""

    VERSION = auto()
    MODEL_OPERATE = auto()
    TASK_REPORT = auto()
    NOTIFY_RECORD = auto()
    DUMP_REPORT = auto()
    DEBUG_DUMP_REPORT = auto()
    FFTS_DUMP_REPORT = auto()
    DUMP_LOAD = auto()
    TIMEOUT_CONFIG = auto()
    INFO_LOAD = auto()
    ERROR_REPORT = auto()
    # To the task scheduler.
    ACTIVE_STREAM = auto()
    RECORD = auto()
    ERROR_MESSAGE = auto()
    RESPONSE = auto()


class Command(NamedTuple):
    meaning: Meaning
    layout: Layout
    reply: int | None = None  # the number of its response, which in version 1 is its own


class Message(NamedTuple):
    number: int
    pid: int
    command: Command
    fields: Fields

    def __str__(self) -> str:
        return f"{self.command.layout.name} {self.command.layout.describe(self.fields)}"


def _command(meaning: Meaning, name: str, fields: str, reply: int | None = None) -> Command:
    return Command(meaning, Layout(name, fields), reply)


_M = Meaning
_VERSION = "magic_num:H version:H"
_TIMEOUTS = "enable:I wait_timeout:I execute_timeout:I"
_ACTIVE = "stream_id:H 6x aicpu_stamp:Q"
_LOAD_V0 = "pointer:Q length:I stream_id:H task_id:H"
_LOAD_V1 = "pointer:Q length:I task_id:I stream_id:H"
_LOADED_V0 = "task_id:H result_code:H stream_id:H cmd_type:B"
_PAIRS = "model_id:H stream_id:H task_id:H stream_id1:H task_id1:H"

_ACCEPTED_V0 = {
    0: _command(_M.VERSION, "AICPU_MSG_VERSION", _VERSION, 0),
    1: _command(_M.MODEL_OPERATE, "AICPU_MODEL_OPERATE", "arg_ptr:Q sq_id:H task_id:H model_id:H operation:B", 2),
    3: _command(_M.TASK_REPORT, "AIC_TASK_REPORT", "model_id:H stream_id:H task_id:H result_code:H"),
    5: _command(_M.NOTIFY_RECORD, "AICPU_NOTIFY_RECORD", "notify_id:I ret_code:H"),
    6: _command(_M.DUMP_REPORT, "AICPU_DATADUMP_REPORT", f"{_PAIRS} stream_id2:H task_id2:H", 8),
    7: _command(_M.DUMP_LOAD, "AICPU_DATADUMP_LOADINFO", _LOAD_V0, 8),
    13: _command(_M.TIMEOUT_CONFIG, "AICPU_TIMEOUT_CONFIG", _TIMEOUTS, 14),
    17: _command(_M.FFTS_DUMP_REPORT, "AICPU_FFTS_PLUS_DATADUMP_REPORT", f"{_PAIRS} context_id:H thread_id:H", 8),
    18: _command(_M.INFO_LOAD, "AICPU_INFO_LOAD", _LOAD_V0, 19),
    20: _command(_M.ERROR_REPORT, "AIC_ERROR_REPORT", "aiv_bitmap:Q aic_bitmap:I result_code:H"),
}
_SENT_V0 = {
    2: _command(
        _M.RESPONSE,
        "AICPU_MODEL_OPERATE_RESPONSE",
        "cmd_type:B operation:B model_id:H task_id:H result_code:H sq_id:H",
    ),
    4: _command(_M.ACTIVE_STREAM, "AICPU_ACTIVE_STREAM", _ACTIVE),
    8: _command(_M.RESPONSE, "AICPU_DATADUMP_RESPONSE", _LOADED_V0),
    12: _command(_M.RECORD, "AICPU_RECORD", "record_id:I record_type:B x ret_code:H fault_task_id:H fault_stream_id:H"),
    14: _command(_M.RESPONSE, "AICPU_TIMEOUT_CONFIG_RESPONSE", "result_code:I"),
    16: _command(_M.ERROR_MESSAGE, "AICPU_ERR_MSG_REPORT", "result_code:I stream_id:H task_id:H offset:H"),
    19: _command(_M.RESPONSE, "AICPU_INFO_LOAD_RESPONSE", _LOADED_V0),
}
_ACCEPTED_V1 = {
    0: _command(_M.VERSION, "TS_AICPU_MSG_VERSION", _VERSION, 0),
    1: _command(_M.MODEL_OPERATE, "TS_AICPU_MODEL_OPERATE", "arg_ptr:Q stream_id:H model_id:H operation:B", 1),
    2: _command(_M.TASK_REPORT, "TS_AICPU_TASK_REPORT", "model_id:H stream_id:H task_id:I result_code:H"),
    5: _command(_M.DUMP_REPORT, "TS_AICPU_NORMAL_DATADUMP_REPORT", "task_id:I stream_id:H is_model:B dump_type:B", 5),
    6: _command(
        _M.DEBUG_DUMP_REPORT,
        "TS_AICPU_DEBUG_DATADUMP_REPORT",
        "task_id:I debug_task_id:I stream_id:H is_model:B dump_type:B",
        6,
    ),
    7: _command(_M.DUMP_LOAD, "TS_AICPU_DATADUMP_INFO_LOAD", _LOAD_V1, 7),
    8: _command(_M.TIMEOUT_CONFIG, "TS_AICPU_TIMEOUT_CONFIG", _TIMEOUTS, 8),
    9: _command(_M.INFO_LOAD, "TS_AICPU_INFO_LOAD", _LOAD_V1, 9),
    10: _command(_M.ERROR_REPORT, "TS_AIC_ERROR_REPORT", "result_code:H aic_bitmap_num:H aiv_bitmap_num:H bitmaps:26s"),
}
_RESPONSE_V1 = _command(_M.RESPONSE, "TS_AICPU_RESPONSE", "task_id:I stream_id:H result_code:H 4x")
_SENT_V1 = {
    **{number: _RESPONSE_V1 for number, command in _ACCEPTED_V1.items() if command.reply is not None},
    3: _command(_M.ACTIVE_STREAM, "TS_AICPU_ACTIVE_STREAM", _ACTIVE),
    4: _command(_M.RECORD, "TS_AICPU_RECORD", "record_id:I record_type:B x ret_code:H fault_task_id:I"),
}


class Adapter(NamedTuple):
    version: int
    size: int
    accepted: dict[int, Command]
    sent: dict[int, Command]

    def parse(self, data: bytes) -> Message:
        """A message to aicpusd."""
        return self._parse(data, self.accepted)

    def parse_sent(self, data: bytes) -> Message:
        """A message from aicpusd."""
        return self._parse(data, self.sent)

    def request(self, meaning: Meaning, pid: int, **fields: Any) -> bytes:
        """A message to aicpusd."""
        number = next(number for number, command in self.accepted.items() if command.meaning is meaning)
        return self._pack(number, pid, self.accepted[number].layout.pack(**fields))

    def notice(self, meaning: Meaning, pid: int, fields: Fields) -> bytes | None:
        """A message from aicpusd, with those of `fields` that this version has. None if it has no such message."""
        number = next((number for number, command in self.sent.items() if command.meaning is meaning), None)
        return None if number is None else self._build(number, pid, fields)

    def response(self, message: Message, code: int) -> bytes | None:
        if message.command.reply is None:
            return None
        fields = message.fields | {"cmd_type": message.number, "result_code": code}
        return self._build(message.command.reply, message.pid, fields)

    def _build(self, number: int, pid: int, fields: Fields) -> bytes:
        layout = self.sent[number].layout
        known = {name: fields[name] for name in layout.names if name in fields}
        if self.version == 0:
            known = {name: value & 0xFFFF if name.endswith("task_id") else value for name, value in known.items()}
        return self._pack(number, pid, layout.pack(**known))

    def _pack(self, number: int, pid: int, payload: bytes) -> bytes:
        return (ENVELOPE.pack(pid=pid, cmd_type=number) + payload).ljust(self.size, b"\0")

    def _parse(self, data: bytes, commands: dict[int, Command]) -> Message:
        envelope = ENVELOPE.unpack(data)
        number = envelope["cmd_type"]
        if number not in commands:
            raise Refusal(Code.UNKNOWN_COMMAND, f"version {self.version} accepts no control command {number}")
        command = commands[number]
        # The handshake comes in either form, whichever version is stored.
        least = ADAPTERS[0].size if command.meaning is Meaning.VERSION else self.size
        require(len(data) >= least, f"{command.layout.name} is truncated: {len(data)} of {least} bytes")
        require(len(data) <= CHANNEL_BYTES, f"{command.layout.name} has {len(data)} bytes; {CHANNEL_BYTES} is the most")
        return Message(number, envelope["pid"], command, command.layout.unpack(data, ENVELOPE.size))


ADAPTERS = {0: Adapter(0, 24, _ACCEPTED_V0, _SENT_V0), 1: Adapter(1, 40, _ACCEPTED_V1, _SENT_V1)}


def adapter_for(version: int) -> Adapter:
    if version not in ADAPTERS:
        raise Refusal(Code.UNKNOWN_VERSION, f"there is no message version {version}")
    return ADAPTERS[version]
