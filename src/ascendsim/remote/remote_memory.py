"""A host's memory and functions, as the machine reaches them over one connection."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable
from typing import TypeVar

from ascendsim.machine.memory import Memory
from ascendsim.remote.wire import Disconnected, Language, Message, MessageKind, MessageSocket, ProtocolError, expect
from ascendsim.runtime.host_memory import FIRST_PYTHON_FUNCTION, BadHostAddress

_PIECE = 1 << 22
_Result = TypeVar("_Result")


class RemoteMemory:
    """A `HostMemory`. A host that has gone looks like one whose every address is bad."""

    def __init__(self, memory: Memory, channel: MessageSocket, serve: Callable[[Message], None]) -> None:
        """`serve` handles the calls that the host makes from inside a callback."""
        self._memory, self._channel, self._serve = memory, channel, serve
        self.sent_ahead: dict[int, bytes] = {}

    def read(self, address: int, size: int) -> bytes:
        known = self.sent_ahead.get(address, b"")
        if size > len(known) and self._is_pinned(address, size):
            return ctypes.string_at(address, size)
        if size <= len(known):
            return known[:size]
        pieces = ((start, min(_PIECE, address + size - start)) for start in range(address, address + size, _PIECE))
        return b"".join(self._ask(Message(MessageKind.READ, piece), address).blobs[0] for piece in pieces)

    def write(self, address: int, data: bytes) -> None:
        self.sent_ahead = {}
        if self._is_pinned(address, len(data)):
            ctypes.memmove(address, data, len(data))
            return
        for start in range(0, len(data), _PIECE):
            self._channel.post(Message(MessageKind.WRITE, [address + start], [data[start : start + _PIECE]]))

    def read_string(self, address: int) -> str:
        text = self.sent_ahead.get(address, b"")
        if b"\0" not in text:
            text = self._ask(Message(MessageKind.READ_STRING, [address]), address).blobs[0]
        return os.fsdecode(text.partition(b"\0")[0])

    def copy_to_machine(self, machine_address: int, host_address: int, size: int) -> None:
        if self._memory.contains(machine_address):
            self._ask(Message(MessageKind.COPY_TO_MACHINE, [host_address, machine_address, size]), host_address)
        else:
            ctypes.memmove(machine_address, self.read(host_address, size), size)

    def copy_from_machine(self, host_address: int, machine_address: int, size: int) -> None:
        if self._memory.contains(machine_address):
            self._ask(Message(MessageKind.COPY_FROM_MACHINE, [host_address, machine_address, size]), host_address)
        else:
            self.write(host_address, ctypes.string_at(machine_address, size))

    def map_pinned(self, address: int, size: int) -> None:
        self._channel.post(Message(MessageKind.MAP, [address, size, True]))

    def unmap_pinned(self, address: int, size: int) -> None:
        self._channel.post(Message(MessageKind.MAP, [address, size, False]))

    def protect_pinned(self, address: int, size: int, access: int) -> None:
        self._channel.post(Message(MessageKind.PROTECT, [address, size, access]))

    def call(self, function: int, *words: int) -> int:
        self.sent_ahead = {}
        return self._ask(Message(MessageKind.CALLBACK, [function, *words]), function).words[1]

    def print(self, descriptor: int, text: str) -> None:
        self._ask(Message(MessageKind.PRINT, [descriptor], [text.encode(errors="surrogateescape")]), 0)

    def settle(self) -> None:
        """Return once the host has done what needs no answer. In a call, its return sees to that."""
        if self._channel.has_posted:
            self._ask(Message(MessageKind.READ, [0, 0]), 0)

    def _is_pinned(self, address: int, size: int) -> bool:
        """The machine has such bytes itself, and the host's pages may be protected."""
        found = self._memory.find(address)
        is_live = found is not None and found.device is None and found.freed_at is None
        return is_live and self._memory.find(address + size - 1) is found

    def _ask(self, request: Message, address: int) -> Message:
        try:
            self._channel.send(request)
            while (answer := self._channel.receive()).kind is not MessageKind.ANSWER:
                self._serve(answer)
            expect(answer, MessageKind.ANSWER)
        except (Disconnected, ProtocolError) as error:
            raise BadHostAddress("the host has gone") from error
        if not answer.words[0]:
            raise BadHostAddress(f"the host's memory at {address:#x} is not mapped, or too short")
        return answer


class ServiceMemory:
    """The `HostMemory` for use between calls, from any thread. The host's service thread answers it."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._lock = threading.RLock()
        self._memories: dict[int, RemoteMemory | None] = {}  # by language; None once that client has left

    def connect(self, language: int, memory: RemoteMemory) -> None:
        with self._changed:
            self._memories.setdefault(language, memory)
            self._changed.notify_all()

    def disconnect(self, language: int) -> None:
        with self._changed:
            self._memories[language] = None
            self._changed.notify_all()

    def read(self, address: int, size: int) -> bytes:
        return self._use(lambda memory: memory.read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._use(lambda memory: memory.write(address, data))

    def read_string(self, address: int) -> str:
        return self._use(lambda memory: memory.read_string(address))

    def copy_to_machine(self, machine_address: int, host_address: int, size: int) -> None:
        self._use(lambda memory: memory.copy_to_machine(machine_address, host_address, size))

    def copy_from_machine(self, host_address: int, machine_address: int, size: int) -> None:
        self._use(lambda memory: memory.copy_from_machine(host_address, machine_address, size))

    def map_pinned(self, address: int, size: int) -> None:
        self._use(lambda memory: memory.map_pinned(address, size))

    def unmap_pinned(self, address: int, size: int) -> None:
        self._use(lambda memory: memory.unmap_pinned(address, size))

    def protect_pinned(self, address: int, size: int, access: int) -> None:
        self._use(lambda memory: memory.protect_pinned(address, size, access))

    def call(self, function: int, *words: int) -> int:
        language = Language.PYTHON if function >= FIRST_PYTHON_FUNCTION else Language.C
        return self._use(lambda memory: memory.call(function, *words), language)

    def if_idle(self, action: Callable[[RemoteMemory], None]) -> None:
        """Does nothing while a callback runs, since that may itself be waiting for what `action` holds."""
        if (memory := self._memory_for(None)) is not None and self._lock.acquire(blocking=False):
            try:
                action(memory)
            finally:
                self._lock.release()

    def _memory_for(self, language: Language | None) -> RemoteMemory | None:
        with self._changed:
            self._changed.wait_for(lambda: self._memories)
            return self._memories.get(language or 0) or next(filter(None, self._memories.values()), None)

    def _use(self, action: Callable[[RemoteMemory], _Result], language: Language | None = None) -> _Result:
        if (memory := self._memory_for(language)) is None:
            raise BadHostAddress("the host has gone")
        with self._lock:
            result = action(memory)
            memory.settle()
            return result
