"""The server's side of a host process and of its threads: turns their messages into calls of the runtime."""

from __future__ import annotations

import os
import pickle
import sys
import threading
import traceback
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ascendsim.executor.sites import NativeSite, ReturnAddress
from ascendsim.host.libraries import find_call
from ascendsim.machine.findings import Kind as FindingKind
from ascendsim.machine.findings import Severity
from ascendsim.machine.problems.memory import HostTouch
from ascendsim.machine.sites import Site
from ascendsim.remote.assembly import Assembly
from ascendsim.remote.remote_memory import RemoteMemory, ServiceMemory
from ascendsim.remote.wire import Disconnected, Message, MessageKind, MessageSocket, ProtocolError, expect
from ascendsim.runtime.allocations import touch_pinned
from ascendsim.runtime.host_calls import HostCall
from ascendsim.runtime.host_memory import BadHostAddress

_SYSTEM_LIBRARIES = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/")
_MOST_SITES = 1 << 14


class _Module(NamedTuple):
    start: int
    end: int
    bias: int
    path: str


class ConnectedProcess:
    """A host process."""

    def __init__(self, machine: Assembly, pid: int, environment: dict[str, str], errors_file: int | None) -> None:
        self.machine, self.pid, self.errors_file = machine, pid, errors_file
        self.environment = environment  # as it was at the first call
        self.languages: set[int] = set()  # of its client libraries that have joined
        self._errors_before = self._error_hits()
        self.service = ServiceMemory()
        self._unprinted: deque[tuple[int, str]] = deque()
        self._printing = threading.Lock()
        self._modules: list[_Module] = []
        self._sites: dict[tuple[int, ...], Site] = {}
        self.process = machine.runtime.attach(pid, self._keep_output, self.service)
        self.process.environment = environment

    @property
    def has_met_errors(self) -> bool:
        """Whether the machine hit any in this process's time."""
        return self._error_hits() > self._errors_before

    @property
    def is_busy(self) -> bool:
        """Whether it has work queued or running. Takes no lock."""
        return any(stream.process is self.process for stream in list(self.machine.runtime.busy_streams))

    @property
    def has_output(self) -> bool:
        return bool(self._unprinted)

    def deliver_output(self, memory: RemoteMemory) -> None:
        """Have the host print what its kernels did. If another of its threads is at it, wait for that one."""
        with self._printing, suppress(BadHostAddress):
            while self._unprinted:
                descriptor, pieces = self._unprinted[0][0], []
                while self._unprinted and self._unprinted[0][0] == descriptor:
                    pieces.append(self._unprinted.popleft()[1])
                memory.print(descriptor, "".join(pieces))

    def undelivered_output(self) -> str:
        return "".join(text for _, text in list(self._unprinted))

    def set_modules(self, message: Message) -> None:
        if len(message.words) != 3 * len(message.blobs):
            raise ProtocolError("a host's list of modules is malformed")
        places = zip(message.words[1::3], message.words[2::3], message.words[::3], message.blobs, strict=True)
        modules = sorted(_Module(start, end, bias, os.fsdecode(path)) for start, end, bias, path in places)
        modules = [module for module in modules if not module.path.startswith(_SYSTEM_LIBRARIES)]
        if modules != self._modules:
            self._modules, self._sites = modules, {}

    def site(self, addresses: Sequence[int]) -> Site:
        key = tuple(addresses)
        if (site := self._sites.get(key)) is None:
            if len(self._sites) > _MOST_SITES:
                self._sites = {}
            site = self._sites[key] = NativeSite(filter(None, map(self._locate, addresses)))
        return site

    def _error_hits(self) -> int:
        return sum(each.count for each in list(self.machine.system.findings) if each.severity is Severity.ERROR)

    def _locate(self, address: int) -> ReturnAddress | None:
        modules = self._modules
        index = bisect_right(modules, address, key=lambda module: module.start) - 1
        if index < 0 or address > modules[index].end:
            return None
        return ReturnAddress(modules[index].path, address - modules[index].bias)

    def _keep_output(self, text: str, *, error: bool = False) -> None:
        self._unprinted.append((2 if error else 1, text))


class ThreadConnection:
    """A thread of a host process, on its own connection."""

    def __init__(self, client: ConnectedProcess, channel: MessageSocket, tid: int, pthread: int) -> None:
        self._client, self._channel = client, channel
        self._runtime = client.machine.runtime
        self.memory = RemoteMemory(client.machine.system.memory, channel, self._serve)
        shared = client.process.threads.get(tid) if len(client.languages) > 1 else None
        self._thread = shared or client.process.thread(tid, self.memory, pthread)
        self._is_service = False

    def become_service(self, language: int) -> None:
        """Only the machine gives this thread work, so between its callbacks' calls it is not one to wait for."""
        self._is_service = True
        self._runtime.end_thread(self._thread)
        self._client.service.connect(language, self.memory)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        threads = self._client.process.threads
        if not self._is_service or self._thread.tid in threads:
            yield
            return
        with self._runtime.entered():
            threads[self._thread.tid] = self._thread
        try:
            yield
        finally:
            self._runtime.end_thread(self._thread)

    def serve_until_it_ends(self) -> None:
        try:
            while True:
                self._serve(self._channel.receive())
        finally:
            self._runtime.end_thread(self._thread)

    def _serve(self, message: Message) -> None:
        handlers = {
            MessageKind.CALL: self._call,
            MessageKind.PYTHON_CALL: self._python_call,
            MessageKind.FAULT: self._fault,
            MessageKind.FILE_ACCESS: self._file_access,
        }
        expect(message, *handlers, MessageKind.MODULES)
        if message.kind is MessageKind.MODULES:
            self._client.set_modules(message)
            return
        outer, self._thread.memory = self._thread.memory, self.memory  # the thread may call in both languages
        try:
            with self._counted():
                reply = handlers[message.kind](message)
        except (Disconnected, ProtocolError):
            raise
        except Exception:
            reply = refusal(internal_error())
        self._thread.memory, self.memory.sent_ahead = outer, {}
        self._client.deliver_output(self.memory)
        self._channel.send(reply)

    def _call(self, message: Message) -> Message:
        (count, *words), (name, *blobs) = message.words, message.blobs
        call = find_call(name.decode(errors="replace"))
        if not isinstance(call, HostCall) or not len(call.signature.parameters) == count <= len(words):
            return refusal(f"{name.decode(errors='replace')} is not supported by this release of ascendsim")
        self.memory.sent_ahead = dict(zip(words[count:], blobs, strict=False))
        result = self._runtime.call_c(self._thread, call, words[:count], self._client.site(words[count + len(blobs) :]))
        return (
            Message(MessageKind.RETURN, [0], [result])
            if isinstance(result, bytes)
            else Message(MessageKind.RETURN, [result or 0])
        )

    def _python_call(self, message: Message) -> Message:
        name, pickled_arguments, pickled_context = message.blobs[:3]
        outcome: object
        try:
            frames, import_path = pickle.loads(pickled_context)
            sys.path += [folder for folder in import_path if folder not in sys.path]  # a kernel's modules are there
            arguments = pickle.loads(pickled_arguments)
            call = find_call(name.decode())
            if call is None:
                raise NotImplementedError(f"{name.decode()} is not supported by the job's machine")
            outcome = self._runtime.call(self._thread, call, arguments, Site(*frames))
        except Exception as error:
            outcome = error
        return Message(MessageKind.RETURN, [0], [_pickle_outcome(outcome)])

    def _file_access(self, message: Message) -> Message:
        address, size, write, *stack = message.words
        with self._runtime.entered():
            touch_pinned(self._thread, address, size, self._client.site(stack), write=bool(write))
        return Message(MessageKind.RETURN, [0])

    def _fault(self, message: Message) -> Message:
        address, *stack = message.words
        with self._runtime.entered():
            if touch_pinned(self._thread, address, 1, self._client.site(stack), write=True):
                return Message(MessageKind.RETURN, [1])
        system = self._client.machine.system
        with self._runtime.entered():
            allocation = system.memory.find(address)
            if allocation is None:
                kind = FindingKind.OUT_OF_BOUNDS
            else:
                kind = FindingKind.API_MISUSE if allocation.freed_at is None else FindingKind.USE_AFTER_FREE
            system.findings.report(HostTouch(kind, address, allocation, self._client.site(stack)))
            system.findings.flush()
        return Message(MessageKind.RETURN, [0])


def refusal(why: str) -> Message:
    return Message(MessageKind.REFUSED, [], [why.encode(errors="replace")])


def internal_error() -> str:
    return f"internal error, please report it:\n{traceback.format_exc()}"


def _pickle_outcome(outcome: object) -> bytes:
    try:
        data = pickle.dumps(outcome)
        if isinstance(outcome, Exception):
            pickle.loads(data)  # an exception with its own constructor may not come back
    except Exception:
        return pickle.dumps(RuntimeError(f"{type(outcome).__name__}: {outcome}"))
    return data
