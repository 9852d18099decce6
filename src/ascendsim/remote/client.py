"""A Python host's connection to its job's machine: what libascendcl.so is to a C++ host."""

from __future__ import annotations

import ctypes
import mmap
import os
import pickle
import sys
import threading
import traceback
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ascendsim.machine.sites import Site
from ascendsim.remote import job_folders, jobs
from ascendsim.remote.job_folders import JobError
from ascendsim.remote.wire import Disconnected, Language, Message, MessageKind, MessageSocket
from ascendsim.runtime.host_calls import HostCall, PythonCall, Reply
from ascendsim.runtime.host_memory import BadHostAddress, LocalMemory
from ascendsim.support.mapping import map_at
from ascendsim.support.pickling import pickle_with_code

_JOIN_ATTEMPTS = 4
_MACHINE_LOST = 1
_PR_SET_PTRACER = 0x59616D61

_libc = ctypes.CDLL(None, use_errno=True)
_libc.pread.restype = _libc.pwrite.restype = ctypes.c_ssize_t
_libc.pread.argtypes = _libc.pwrite.argtypes = [ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64]


class ClientSession:
    def __init__(self, suits: str = "", *, forked: bool = False) -> None:
        """`suits` is a chip or an architecture. A `forked` process gives up its copy of its parent's machine."""
        self._folder, self._lifeline, welcome, self._file = _join(suits)
        self._number, self._base, size, machine, is_mapped = welcome.words
        if not is_mapped and not map_at(self._base, size, faults=True, over=forked):
            self._lifeline.close()
            os.close(self._file)
            raise JobError("this process has a machine of its own, so it can't also use its job's; close that first")
        _libc.prctl(_PR_SET_PTRACER, ctypes.c_ulong(machine), 0, 0, 0)  # so that it can see which threads are parked
        self._local = LocalMemory()
        self._threads = threading.local()
        self._channels = weakref.WeakSet([self._lifeline])
        self._left = False
        self._losing = threading.Lock()
        threading.Thread(target=self._serve, name="ascendsim-service", daemon=True).start()

    def call(self, call: HostCall | PythonCall, arguments: Sequence[Any], site: Site) -> Reply:
        if self._left:
            raise JobError("this process has left its machine")
        # Only a call with no C form can carry a kernel, whose modules the machine must be able to import.
        import_path = self._new_import_path() if isinstance(call, PythonCall) else []
        blobs = [call.name.encode(), pickle_with_code(arguments), pickle.dumps((site.frames, import_path))]
        try:
            channel = getattr(self._threads, "channel", None) or self._open(MessageKind.THREAD)
            channel.send(Message(MessageKind.PYTHON_CALL, [], blobs))
            outcome: Reply | Exception = pickle.loads(self._answer_requests(channel).blobs[0])
        except Disconnected:
            self._lose_machine()
        except BaseException:
            self._threads.channel = None  # its call is unfinished
            raise
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def private_view(self, address: int, size: int) -> mmap.mmap:
        """Whole pages of the machine's memory, unseen by the checks. Writes to them stay in this process."""
        return mmap.mmap(self._file, size, access=mmap.ACCESS_COPY, offset=address - self._base)

    def peek(self, address: int, size: int) -> bytes:
        """A copy of some of the machine's memory, unseen by the checks."""
        return os.pread(self._file, size, address - self._base)

    def leave(self, *, interrupted: bool) -> int:
        """Returns the exit status that the process should have in place of its own, or 0."""
        self._left = True
        try:
            self._lifeline.send(Message(MessageKind.LEAVE, [interrupted]))
            return self._answer_requests(self._lifeline).words[0]
        except Disconnected:
            self._left = False
            self._lose_machine()

    def abandon(self) -> None:
        """In a forked child, which must not keep its parent's connections open."""
        for channel in list(self._channels):
            channel.close()
        os.close(self._file)

    def _new_import_path(self) -> list[str]:
        """Empty if this thread has already sent it."""
        state = [os.getcwd(), *sys.path]  # noqa: PTH109 (every call comes here)
        if getattr(self._threads, "import_path", None) == state:
            return []
        self._threads.import_path = state
        return [str(Path(folder).absolute()) for folder in sys.path]

    def _open(self, kind: MessageKind) -> MessageSocket:
        connection = job_folders.connect(self._folder)
        if connection is None:
            raise Disconnected
        channel = self._threads.channel = MessageSocket(connection)
        weakref.finalize(channel, connection.close).atexit = False
        self._channels.add(channel)
        channel.send(Message(kind, [self._number, threading.get_native_id(), threading.get_ident(), Language.PYTHON]))
        return channel

    def _serve(self) -> None:
        with suppress(Disconnected):
            self._answer_requests(self._open(MessageKind.SERVICE))
        if not self._left:
            self._lose_machine()

    def _answer_requests(self, channel: MessageSocket) -> Message:
        while (request := channel.receive()).kind is not MessageKind.RETURN:
            if request.kind is MessageKind.REFUSED:
                raise JobError(request.blobs[0].decode())
            if request.kind is MessageKind.WRITE:
                self._local.write(request.words[0], request.blobs[0])
            elif request.kind is MessageKind.MAP:
                address, size, accessible = request.words
                map_at(address, size, self._file, address - self._base, faults=not accessible, over=True)
            elif request.kind is MessageKind.PROTECT:
                address, size, access = request.words
                if access & mmap.PROT_WRITE:  # it cannot report a fault, but compiled code here may have closed them
                    map_at(address, size, self._file, address - self._base, over=True)
            else:
                try:
                    result = self._answer(request)
                    value, data = (0, result) if isinstance(result, bytes) else (result, b"")
                    channel.send(Message(MessageKind.ANSWER, [True, value], [data]))
                except BadHostAddress:
                    channel.send(Message(MessageKind.ANSWER, [False, 0], [b""]))
        return request

    def _answer(self, request: Message) -> int | bytes:
        kind, words, blobs = request
        if kind is MessageKind.READ:
            return self._local.read(*words)
        if kind is MessageKind.READ_STRING:
            return os.fsencode(self._local.read_string(words[0])) + b"\0"
        if kind is MessageKind.CALLBACK:
            return self._run_callback(words)
        if kind is MessageKind.PRINT:
            with suppress(OSError, ValueError):
                stream = sys.stderr if words[0] == 2 else sys.stdout
                print(blobs[0].decode(errors="replace"), end="", file=stream, flush=True)
            return 0
        host, machine, size = words
        move = _libc.pwrite if kind is MessageKind.COPY_TO_MACHINE else _libc.pread
        while size:
            if (moved := move(self._file, host, size, machine - self._base)) <= 0:
                raise BadHostAddress
            host, machine, size = host + moved, machine + moved, size - moved
        return 0

    def _run_callback(self, words: Sequence[int]) -> int:
        try:
            return self._local.call(*words)
        except (BadHostAddress, Disconnected):
            raise
        except Exception:  # it has no caller of the program's to be raised in
            traceback.print_exc()
            return 0

    def _lose_machine(self) -> NoReturn:
        if self._left:  # a daemon thread's call, while the process is ending
            raise SystemExit
        self._losing.acquire()  # a second thread stays here, while the first ends the process
        with suppress(OSError, ValueError, JobError):
            sys.stdout.flush()
            print(
                f"ascendsim: the machine has ended, so process {os.getpid()} can't go on", file=sys.stderr, flush=True
            )
            with job_folders.exclusively(self._folder):
                job_folders.sweep(self._folder.parent)
        os._exit(_MACHINE_LOST)


def _join(suits: str) -> tuple[Path, MessageSocket, Message, int]:
    environment = b"".join(b"%s=%s\0" % pair for pair in os.environb.items())
    for _ in range(_JOIN_ATTEMPTS):  # a machine ends when its last host leaves, which may be just now
        folder = jobs.find_machine(os.getpid())
        if (connection := job_folders.connect(folder)) is None:
            continue
        channel = MessageSocket(connection)
        with suppress(Disconnected):
            channel.send(
                Message(MessageKind.JOIN, [os.getpid(), Language.PYTHON], [suits.encode(), environment]),
                2 if sys.__stderr__ else None,
            )
            welcome, file = channel.receive_with_file()
            if file is None:
                channel.close()
                raise JobError(welcome.blobs[0].decode())
            return folder, channel, welcome, file
        channel.close()
    raise JobError("the machine did not start; `ascendsim doctor` may say why")
