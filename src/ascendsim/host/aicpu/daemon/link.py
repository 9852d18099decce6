"""The driver's part: frames on a socket between the machine and one thread of a scheduler.

The two sides take turns. The machine sends an event; the worker may make requests, each of which is answered, and
ends with an ACK (a kernel) or a DONE (anything else). host/aicpu/hooks/link.h speaks the same frames.
"""

from __future__ import annotations

import os
import struct
from enum import IntEnum
from typing import NamedTuple

from ascendsim.host.aicpu.daemon.layout import Layout

VERSION = 1
_USUAL_BYTES = 448  # small enough for Python's quick allocator
HEADER = struct.Struct("<BBHII")  # version, kind, detail, host pid, payload bytes


class FrameKind(IntEnum):
    # Events, from the machine.
    CONTROL = 1  # EVENT_TS_CTRL_MSG
    KERNEL = 2  # EVENT_TS_HWTS_KERNEL
    SUB_EVENT = 3  # the detail is its id
    CUSTOM_EVENT = 4  # between the two schedulers, in either direction; the detail is its id
    ENQUEUE = 5
    DEQUEUE = 6
    SHUT_DOWN = 7
    # What a worker tells, with no answer.
    MESSAGE = 16  # to the task scheduler; the detail is its version
    ACK = 17
    QUEUE_RESPONSE = 18
    DONE = 19
    ACCESSES = 20
    MODULE = 21
    CRASH = 22
    QOS = 23
    READY = 24
    POLLED = 25  # a RANGE and its site, before a POLL
    # What a worker asks. Its site, if it has one, follows the fixed fields.
    READ = 32
    WRITE = 33
    OPEN = 34
    BARRIER = 35
    POLL = 36
    CALL = 37
    YIELD = 38
    SETTLE = 39
    SUPPORT = 40
    # The machine's side of a request.
    ANSWER = 48
    REFUSAL = 49
    PEEK = 50  # the worker answers with its own memory
    POKE = 51


QUEUE_ITEM = Layout("a queue item", "queue_id:I size:I address:Q transaction:Q")
ACK = Layout("an acknowledgement", "result:I mailbox_id:I serial_no:Q status:I 4x")  # then the reason
DONE = Layout("a result", "code:I")  # then the reason, or what was dequeued
QUEUE_RESPONSE = Layout("a queue response", "path:I result:I")
MODULE = Layout("a loaded library", "base:Q size:Q")  # then its path
CRASH = Layout("a crash", "signal:I 4x address:Q")
RANGE = Layout("a range", "address:Q size:Q")  # READ, PEEK; WRITE and POKE go on with the bytes
OPEN = Layout("an access", "address:Q size:Q flags:Q")
WINDOW = Layout("a window", "start:Q read_end:Q write_end:Q")
# The fingerprint is 0 if the kernel's state is unknown, and may_leave is 0 if no value could end its loop.
POLL = Layout("a poll", "fingerprint:Q may_leave:Q")
CALL = Layout("a call", "name:64s count:Q")  # then that many words
ACCESS = Layout("recorded accesses", "address:Q width:I count:I stride:I flags:I site:48s")
WRITES, ATOMIC, BULK, REPEATED, UNSEEN, UPDATES = 1, 2, 4, 8, 16, 32  # the flags of OPEN and ACCESS

PYTHON_SITE = b"\xff" * 8  # then "line:function:file"; any other site is return addresses, innermost first


class ReplyPath(IntEnum):
    MESSAGE_V0 = 0
    MESSAGE_V1 = 1
    KERNEL_ACK = 2


class Frame(NamedTuple):
    kind: int
    detail: int
    pid: int
    payload: bytes


class LinkClosed(Exception):
    pass


class Link:
    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._received = bytearray()

    @property
    def has_more(self) -> bool:
        """Whether a frame has already begun to arrive, so that waiting for the socket would be wrong."""
        return bool(self._received)

    def send(self, kind: int, payload: bytes = b"", detail: int = 0, pid: int = 0) -> None:
        data = HEADER.pack(VERSION, kind, detail, pid, len(payload)) + payload
        try:
            sent = os.write(self.fd, data)
            while sent < len(data):
                sent += os.write(self.fd, memoryview(data)[sent:])
        except ConnectionError:
            raise LinkClosed from None

    def receive(self) -> Frame:
        self._fill(HEADER.size)
        version, kind, detail, pid, size = HEADER.unpack_from(self._received)
        if version != VERSION:
            raise LinkClosed(f"a frame of version {version}, where {VERSION} is spoken")
        end = HEADER.size + size
        if len(self._received) < end:
            self._fill(end)
        payload = bytes(self._received[HEADER.size : end])
        del self._received[:end]
        return Frame(kind, detail, pid, payload)

    def _fill(self, size: int) -> None:
        while len(self._received) < size:
            try:
                data = os.read(self.fd, max(size - len(self._received), _USUAL_BYTES))
            except ConnectionError:
                data = b""
            if not data:
                raise LinkClosed
            self._received += data
