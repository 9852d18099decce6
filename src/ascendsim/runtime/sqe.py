"""Submission queue entries: the 64 bytes in which a task travels from a host to the task scheduler.

A kind of task is a dataclass. Its fields are packed into the entry, and what runs is decoded from there:

    @task_kind(SqeType.WRITE_VALUE, "QQ")
    @dataclass
    class WriteValue(Command):
        address: int
        value: int

        def run(self, run: TaskRun) -> None: ...

The header (bytes 0 to 7) has each chip's own layout. Bytes 8 and 9 tell apart the kinds that share a type. The
body's `struct` format starts at byte 10, and has one more code: `O` is a Python object, which stays with the
submission, as a kernel's arguments stay in memory on hardware, while the entry holds its index in 8 bytes.
"""

from __future__ import annotations

import dataclasses
import re
import struct
from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from ascendsim.machine.chips import Arch
from ascendsim.machine.tasks import Failure
from ascendsim.runtime.errors import RtCode

if TYPE_CHECKING:
    from ascendsim.runtime.task_runs import TaskRun

SQE_BYTES = 64
_BODY_OFFSET = 10
_WRITE_CQE_V1, _WRITE_CQE_V2 = 1 << 6, 1 << 3
_HEADER_V1 = struct.Struct("<BBHHHH")
_HEADER_V2 = struct.Struct("<BBHIH")


class SqeType(Enum):
    """The type field of the first task scheduler, and of the second, where events are made of notifies."""

    CUBE_KERNEL = (0, 0)
    VECTOR_KERNEL = (0, 1)
    AICPU = (1, 5)
    PLACE_HOLDER = (3, 3)
    EVENT_RECORD = (4, 6)
    EVENT_WAIT = (5, 7)
    NOTIFY_RECORD = (6, 6)
    NOTIFY_WAIT = (7, 7)
    WRITE_VALUE = (8, 8)
    SDMA = (11, 11)
    CMO = (11, 15)
    DSA = (15, 19)
    HOST_DMA = (17, 10)
    CCU = (63, 16)  # the first has no CCU
    COND = (20, 20)

    def number(self, arch: Arch) -> int:
        return self.value[arch.task_scheduler_v2]


class Command:
    """What a task does. `run` is called on the stream's greenlet: it may block, and fails by raising."""

    _kind: ClassVar[_Kind]

    @property
    def sqe_type(self) -> SqeType:
        return self._kind.sqe_type

    @property
    def block_count(self) -> int:
        return 0

    def run(self, run: TaskRun) -> None:
        raise NotImplementedError

    def abandon(self) -> None:
        """The task failed or will never run. Release whoever waits for it."""

    def failure_code(self, failure: Failure) -> int:
        """What the waiting host call returns. `run` may also raise a CallError with a code of its own."""
        return RtCode.WAIT_TIMEOUT if failure in (Failure.DEADLOCK, Failure.TIMEOUT) else RtCode.SYS_DMA


class _Kind(NamedTuple):
    opcode: int
    sqe_type: SqeType
    command_class: Callable[..., Command]
    body: struct.Struct
    fields: tuple[str, ...]
    object_positions: tuple[int, ...]


_kinds: list[_Kind] = []
_CommandClass = TypeVar("_CommandClass", bound=type[Command])


def task_kind(sqe_type: SqeType, body: str = "") -> Callable[[_CommandClass], _CommandClass]:
    def declare(command_class: _CommandClass) -> _CommandClass:
        fields = tuple(field.name for field in dataclasses.fields(command_class))  # type: ignore[arg-type]
        codes = re.findall(r"[A-Za-wyz?]", body)
        layout = struct.Struct("<" + body.replace("O", "Q"))
        if len(codes) != len(fields) or layout.size > SQE_BYTES - _BODY_OFFSET:
            raise ValueError(f"the body {body!r} does not fit {command_class.__name__}, or an entry")
        positions = tuple(index for index, code in enumerate(codes) if code == "O")
        command_class._kind = _Kind(len(_kinds), sqe_type, command_class, layout, fields, positions)
        _kinds.append(command_class._kind)
        return command_class

    return declare


class SqeHeader(NamedTuple):
    type: int
    block_count: int
    stream_id: int
    task_id: int  # its low 16 bits


def encode(command: Command, arch: Arch, stream_id: int, task_id: int) -> tuple[bytearray, list[Any]]:
    """The entry, and the objects that it refers to."""
    kind, entry, objects = command._kind, bytearray(SQE_BYTES), []
    start = (
        command.sqe_type.number(arch),
        _WRITE_CQE_V2 if arch.task_scheduler_v2 else _WRITE_CQE_V1,
        command.block_count,
    )
    if arch.task_scheduler_v2:
        _HEADER_V2.pack_into(entry, 0, *start, (task_id & 0xFFFF) << 16 | stream_id, kind.opcode)
    else:
        _HEADER_V1.pack_into(entry, 0, *start, stream_id, task_id & 0xFFFF, kind.opcode)
    values = [getattr(command, name) for name in kind.fields]
    for index, position in enumerate(kind.object_positions):
        objects.append(values[position])
        values[position] = index
    kind.body.pack_into(entry, _BODY_OFFSET, *values)
    return entry, objects


def decode_header(entry: bytes | bytearray, arch: Arch) -> SqeHeader:
    if arch.task_scheduler_v2:
        first, _, blocks, task, _ = _HEADER_V2.unpack_from(entry)
        return SqeHeader(first & 0x3F, blocks, task & 0xFFFF, task >> 16)
    first, _, blocks, stream_id, task_id, _ = _HEADER_V1.unpack_from(entry)
    return SqeHeader(first & 0x3F, blocks, stream_id, task_id)


def decode(entry: bytes | bytearray, objects: list[Any]) -> Command:
    kind = _kinds[entry[8] | entry[9] << 8]
    values = list(kind.body.unpack_from(entry, _BODY_OFFSET))
    for position in kind.object_positions:
        values[position] = objects[values[position]]
    return kind.command_class(*values)


class Ring:
    """A stream's submission queue. The host advances the tail, the task scheduler the head."""

    RESERVED_ENTRIES = 35

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.head = self.tail = 0
        self._entries = bytearray()  # grows to its depth on first use

    def __len__(self) -> int:
        return (self.tail - self.head) % self.depth

    @property
    def is_full(self) -> bool:
        return len(self) >= self.depth - self.RESERVED_ENTRIES

    def push(self, entry: bytes | bytearray) -> None:
        self._entries[self.tail * SQE_BYTES : (self.tail + 1) * SQE_BYTES] = entry
        self.tail = (self.tail + 1) % self.depth

    def at_head(self) -> bytearray:
        return self._entries[self.head * SQE_BYTES : (self.head + 1) * SQE_BYTES]

    def advance(self) -> None:
        self.head = (self.head + 1) % self.depth
