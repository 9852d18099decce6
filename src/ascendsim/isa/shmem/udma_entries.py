"""The formats of UDMA's work and completion entries."""

from __future__ import annotations

import struct
from enum import Enum, IntEnum
from typing import NamedTuple

BLOCK_BYTES = 64
MOST_BYTES = 256 << 20
WANTS_COMPLETION, REDUCES = 0x20, 0x80

_HEADER = struct.Struct("<IIII16sIIQ")
_SEGMENT = struct.Struct("<IIQ")
_NOTIFY = struct.Struct("<IIQQ8x")
_COMPLETION = struct.Struct("<IIIII8x16s20x")


class Opcode(IntEnum):
    SEND = 0
    WRITE = 3
    WRITE_WITH_IMMEDIATE = 4
    WRITE_WITH_NOTIFY = 5
    READ = 6
    COMPARE_AND_SWAP = 7
    SWAP = 8
    STORE = 9
    LOAD = 10
    FETCH_AND_ADD = 11
    NO_OP = 0x11


ATOMICS = (Opcode.COMPARE_AND_SWAP, Opcode.FETCH_AND_ADD)


class Status(Enum):
    """Status and substatus."""

    SUCCESS = (0, 0)
    UNSUPPORTED = (1, 0)
    LOCAL_LENGTH = (2, 1)
    LOCAL_ACCESS = (2, 2)
    MALFORMED = (2, 3)
    REMOTE_ACCESS = (3, 2)


class Route(NamedTuple):
    """What an entry must say to reach one peer's heap."""

    transport: int
    segment: int
    endpoint: bytes
    token: int


class WorkEntry(NamedTuple):
    opcode: int
    remote: int = 0
    local: int = 0
    length: int = 0
    operands: tuple[int, int] = (0, 0)  # a notify's address and value; an atomic's value and what it compares with
    flag: int = WANTS_COMPLETION


class Posted(NamedTuple):
    """An entry as it lies in the ring."""

    entry: WorkEntry
    owner: int
    route: Route
    token_enabled: bool
    segments: int
    inline_length: int


def blocks_of(opcode: int) -> int:
    return 2 if opcode in (Opcode.WRITE_WITH_NOTIFY, *ATOMICS) else 1


def encode(entry: WorkEntry, index: int, owner: int, route: Route) -> bytes:
    first = index & 0xFFFF | entry.flag << 16 | 1 << 28 | owner << 31
    words = (first, entry.opcode << 8, route.transport | 1 << 24, route.segment, route.endpoint, route.token, 0)
    parts = [_HEADER.pack(*words, entry.remote), _SEGMENT.pack(entry.length, 0, entry.local)]
    if entry.opcode == Opcode.WRITE_WITH_NOTIFY:
        parts.insert(1, _NOTIFY.pack(route.segment, route.token, *entry.operands))
    elif entry.opcode in ATOMICS:
        parts += [operand.to_bytes(entry.length, "little") for operand in entry.operands]
    return b"".join(parts).ljust(blocks_of(entry.opcode) * BLOCK_BYTES, b"\0")


def decode(data: bytes) -> Posted:
    first, second, path, segment, endpoint, token, _, remote = _HEADER.unpack_from(data)
    opcode, at, operands = second >> 8 & 0xFF, _HEADER.size, (0, 0)
    if opcode == Opcode.WRITE_WITH_NOTIFY:
        operands, at = _NOTIFY.unpack_from(data, at)[2:], at + _NOTIFY.size
    length, _, local = _SEGMENT.unpack_from(data, at)
    if opcode in ATOMICS and length in (4, 8):
        operands = struct.unpack_from("<II" if length == 4 else "<QQ", data, at + _SEGMENT.size)
    entry = WorkEntry(opcode, remote, local, length, operands, first >> 16 & 0xFF)
    route = Route(path & 0xFF_FFFF, segment & 0xF_FFFF, endpoint, token)
    return Posted(entry, first >> 31, route, bool(first >> 28 & 1), path >> 24, second >> 22)


def completion(entry: WorkEntry, index: int, owner: int, status: Status, queue: int, route: Route) -> bytes:
    first = owner << 2 | (entry.opcode & 7) << 4 | status.value[1] << 16 | status.value[0] << 24
    moved = entry.length if status is Status.SUCCESS else 0
    return _COMPLETION.pack(first, index & 0xFFFF, queue, route.transport, moved, route.endpoint)
