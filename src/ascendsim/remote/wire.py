"""The messages between a host and its machine. `remote/libascendcl/wire.h` is the other end.

A message is a header, then its words, the size of each blob, and the blobs. Calls travel by name.
The machine refuses a client of another build format as it joins.
"""

from __future__ import annotations

import os
import socket
import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

VERSION = 1
LARGEST_MESSAGE = 1 << 30

_HEADER = struct.Struct("<HHIII")  # version, kind, words, blobs, bytes that follow
_WORD_MASK = (1 << 64) - 1
_RECEIVE_SIZE = 1 << 16


class MessageKind(IntEnum):
    """What a message says. Comments give its words; then its blobs."""

    # From a host, first on each connection.
    JOIN = 1  # pid, language, build format; a chip or architecture, environment; carries standard error. Stays open
    THREAD = 2  # process number, thread id, pthread, language. A connection for one thread's calls. Not answered
    SERVICE = 3  # the same, from the one thread that answers requests between calls, such as callbacks
    STOP = 4  # interrupted. From `ascendsim run`: the job is over. The machine ends without an answer

    # From a host, later.
    CALL = 10  # argument count, arguments, the address of each blob sent ahead, return addresses; name, those blobs
    PYTHON_CALL = 11  # ; name, pickled arguments, pickled site and import path
    MODULES = 12  # (load bias, start, end) of each; the path of each. Not answered
    ANSWER = 13  # succeeded, value; data
    LEAVE = 14  # interrupted. The process is ending. RETURN gives an exit status to use in place of its own, or 0
    FAULT = 15  # address, return addresses. The host touched a page that is closed to it. RETURN says if it may go on
    FILE_ACCESS = 16  # address, size, written, return addresses. Of pages that may be protected. Answered by RETURN

    # From the machine, ending an exchange.
    WELCOME = 20  # process number, memory base, size, the machine's pid, already mapped; carries the memory's file
    REFUSED = 21  # ; why
    RETURN = 22  # result; a string or struct result, or a pickled reply

    # From the machine, not answered.
    WRITE = 30  # address; data
    MAP = 31  # address, size, accessible. Pinned memory
    PROTECT = 32  # address, size, access as for mprotect. Pinned memory that queued work uses

    # From the machine, each answered by ANSWER.
    READ = 40  # address, size
    READ_STRING = 41  # address
    COPY_TO_MACHINE = 42  # host address, machine address, size. The bytes go through the memory's file
    COPY_FROM_MACHINE = 43  # the same
    CALLBACK = 44  # function, arguments. The host may make calls before it answers
    PRINT = 45  # 1 for standard output or 2 for standard error; text


class Language(IntEnum):
    C = 1
    PYTHON = 2


class Message(NamedTuple):
    kind: MessageKind
    words: Sequence[int] = ()
    blobs: Sequence[bytes] = ()


class ProtocolError(Exception):
    """The other end sent what isn't a message of this version, or not the one that was due."""


class Disconnected(Exception):
    """The other end has gone."""


# The fewest words and blobs in what a host sends.
_LEAST_PARTS = {
    MessageKind.JOIN: (2, 2),
    MessageKind.THREAD: (4, 0),
    MessageKind.SERVICE: (4, 0),
    MessageKind.STOP: (1, 0),
    MessageKind.CALL: (1, 1),
    MessageKind.PYTHON_CALL: (0, 3),
    MessageKind.MODULES: (0, 0),
    MessageKind.ANSWER: (2, 1),
    MessageKind.FAULT: (1, 0),
    MessageKind.FILE_ACCESS: (3, 0),
}


def expect(message: Message, *kinds: MessageKind) -> None:
    """That a host's message is one of these, with all its parts."""
    if message.kind not in kinds:
        raise ProtocolError(f"a host sent {message.kind.name} in place of {' or '.join(kind.name for kind in kinds)}")
    words, blobs = _LEAST_PARTS[message.kind]
    if len(message.words) < words or len(message.blobs) < blobs:
        raise ProtocolError(f"a host's {message.kind.name} lacks some of its parts")


def encode(message: Message) -> bytes:
    kind, words, blobs = message
    sizes = [len(blob) for blob in blobs]
    numbers = struct.pack(f"<{len(words) + len(sizes)}Q", *[word & _WORD_MASK for word in words], *sizes)
    return b"".join([_HEADER.pack(VERSION, kind, len(words), len(sizes), len(numbers) + sum(sizes)), numbers, *blobs])


class MessageSocket:
    """One connection. Not for use by two threads at once."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._received = bytearray()
        self._posted: list[bytes] = []

    @property
    def has_posted(self) -> bool:
        return bool(self._posted)

    def post(self, message: Message) -> None:
        """Send with the next `send`, to save the other end a wake-up."""
        self._posted.append(encode(message))

    def send(self, message: Message, file: int | None = None) -> None:
        self.post(message)
        data = b"".join(self._posted)
        self._posted.clear()
        try:
            if file is not None:
                data = data[socket.send_fds(self.socket, [data], [file]) :]
            if data:
                self.socket.sendall(data, socket.MSG_NOSIGNAL)
        except OSError as error:
            raise Disconnected from error

    def receive(self) -> Message:
        self._fill(_HEADER.size)
        version, kind, word_count, blob_count, size = _HEADER.unpack_from(self._received)
        if version != VERSION:
            raise ProtocolError(f"the other end speaks version {version} of the protocol, and this one {VERSION}")
        start, end = _HEADER.size + 8 * (word_count + blob_count), _HEADER.size + size
        if kind not in _KINDS or size > LARGEST_MESSAGE or start > end:
            raise ProtocolError("a message has a malformed header")
        self._fill(end)
        numbers = struct.unpack_from(f"<{word_count + blob_count}Q", self._received, _HEADER.size)
        if start + sum(numbers[word_count:]) != end:
            raise ProtocolError("a message's parts don't add up to its size")
        blobs = []
        for blob_size in numbers[word_count:]:
            blobs.append(bytes(self._received[start : start + blob_size]))
            start += blob_size
        del self._received[:end]
        return Message(_KINDS[kind], numbers[:word_count], blobs)

    def receive_with_file(self) -> tuple[Message, int | None]:
        """The first message of a connection, and the open file that came with it."""
        try:
            data, files, _, _ = socket.recv_fds(self.socket, _RECEIVE_SIZE, 1)
        except OSError as error:
            raise Disconnected from error
        self._received += data
        file = files[0] if files else None
        try:
            if file is not None:
                os.set_inheritable(file, False)
            return self.receive(), file
        except BaseException:
            if file is not None:
                os.close(file)
            raise

    def close(self) -> None:
        self.socket.close()

    def _fill(self, size: int) -> None:
        while len(self._received) < size:
            try:
                data = self.socket.recv(_RECEIVE_SIZE)
            except OSError as error:
                raise Disconnected from error
            if not data:
                raise Disconnected
            self._received += data


_KINDS = {kind.value: kind for kind in MessageKind}
