"""Kernels that are Python functions. Their library is a pickle, and each access is a request to the machine."""

from __future__ import annotations

import marshal
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

from ascendsim.host.aicpu.daemon import link
from ascendsim.host.aicpu.daemon.codes import Code, Refusal
from ascendsim.host.aicpu.daemon.descriptors import NUMBER, PYTHON_LIBRARY_MAGIC
from ascendsim.host.aicpu.daemon.link import FrameKind
from ascendsim.host.aicpu.daemon.monitor import Watch
from ascendsim.support.loop_exits import turns_left

if TYPE_CHECKING:
    from ascendsim.host.aicpu.daemon.engine import Call

_PACKAGE = f"{Path(__file__).parents[3]}/"
_REPEATS_IN_A_POLL, _MOST_WATCHED = 3, 4096
_PLAIN = (int, float, str, bytes, type(None))
_thread = threading.local()


class KernelStopped(BaseException):
    """The machine refused an access. It is no Exception, so that a kernel's own handlers let it pass."""


def pack_library(functions: bytes) -> bytes:
    """`functions` is a pickled dict. The search path goes first, as unpickling may import the host's modules."""
    return PYTHON_LIBRARY_MAGIC + pickle.dumps(([str(Path(entry).absolute()) for entry in sys.path], functions))


def pack_arguments(arguments: bytes) -> bytes:
    return NUMBER.pack(value=len(arguments)) + arguments


class PythonLibrary:
    def __init__(self, name: str, content: bytes) -> None:
        try:
            search_path, functions = pickle.loads(content[len(PYTHON_LIBRARY_MAGIC) :])
            _extend_search_path(search_path)
            self._functions: dict[str, Callable[..., object]] = dict(pickle.loads(functions))
        except Exception as error:
            raise Refusal(Code.OPEN_FAILED, f"can't open the library {name}: {error!r}") from None

    def find(self, symbol: str) -> Callable[[Call], int] | None:
        function = self._functions.get(symbol)
        return None if function is None else lambda call: RunningKernel(call).run(function)


class RunningKernel:
    def __init__(self, call: Call) -> None:
        self.call = call
        self._reads: dict[bytes, int] = {}  # how often each was made since the last sign of progress

    @staticmethod
    def current() -> RunningKernel:
        kernel: RunningKernel | None = getattr(_thread, "kernel", None)
        if kernel is None:
            raise RuntimeError("this works only inside an AI CPU kernel")
        return kernel

    def run(self, function: Callable[..., object]) -> int:
        event, address = self.call.event, self.call.parameters
        self.call.watch.stop = self._stop
        _thread.kernel = self
        try:
            size = int.from_bytes(event.read(address, NUMBER.size), "little")
            arguments, keywords = pickle.loads(event.read(address + NUMBER.size, size))
            returned = function(*arguments, **keywords)
            return 0 if returned is None else int(returned) & 0xFFFFFFFF  # type: ignore[call-overload]
        except KernelStopped as stopped:
            raise Refusal(Code.TASK_FAILED, str(stopped)) from None
        except (Exception, SystemExit) as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
            story = "".join(traceback.format_list(frames))
            raise Refusal(Code.TASK_FAILED, f"the kernel raised {error!r}\n{story}".rstrip()) from None
        finally:
            _thread.kernel = None

    def read(self, address: int, size: int) -> bytes:
        request = link.RANGE.pack(address=address, size=size) + _site(sys._getframe())
        repeats = self._reads.get(request, 0)
        if repeats >= _REPEATS_IN_A_POLL:
            self._poll()
            repeats = 0
        elif not repeats and (len(self._reads) > _MOST_WATCHED or max(self._reads.values(), default=0) > 1):
            self._reads.clear()  # a loop that also reads something new each time is no poll
        self._reads[request] = repeats + 1
        return self._ask(FrameKind.READ, request)

    def write(self, address: int, data: bytes) -> None:
        self._reads.clear()
        self._ask(FrameKind.WRITE, link.RANGE.pack(address=address, size=len(data)) + data + _site(sys._getframe()))

    def barrier(self) -> None:
        self._ask(FrameKind.BARRIER, _site(sys._getframe()))

    def call_machine(self, name: str, words: tuple[int, ...]) -> int:
        packed = b"".join((word % (1 << 64)).to_bytes(8, "little") for word in words)
        request = link.CALL.pack(name=name.encode(), count=len(words)) + packed + _site(sys._getframe())
        return int.from_bytes(self._ask(FrameKind.CALL, request, waits=True), "little")

    def _poll(self) -> None:
        for request in self._reads:
            self.call.event.link.send(FrameKind.POLLED, request)
        reads = len(self._reads)
        self._reads.clear()
        frames = _users_frames(sys._getframe())
        poll = link.POLL.pack(fingerprint=_fingerprint(frames), may_leave=turns_left(frames, 1, reads) != 0)
        self._ask(FrameKind.POLL, poll, waits=True)

    def _ask(self, kind: FrameKind, payload: bytes, *, waits: bool = False) -> bytes:
        self.call.watch.waiting.value = waits
        try:
            return self.call.event.ask(kind, payload)
        except Refusal as refusal:
            raise KernelStopped(refusal.reason) from None
        finally:
            self.call.watch.waiting.value = False

    def _stop(self, watch: Watch) -> None:
        site = _site(sys._current_frames().get(watch.thread))
        self.call.event.link.send(FrameKind.CRASH, link.CRASH.pack(signal=signal.SIGXCPU) + site)
        os._exit(1)


def _extend_search_path(entries: list[str]) -> None:
    if sys.flags.no_site and not hasattr(sys, "ascendsim_ran_site"):
        import site

        site.main()  # left out at the start, to save time; editable installs need it
        sys.ascendsim_ran_site = True  # type: ignore[attr-defined]
    sys.path[:0] = [entry for entry in entries if entry not in sys.path]


def _is_users(file: str) -> bool:
    return not file.startswith((_PACKAGE, "<frozen")) and "/numpy/" not in file


def _site(frame: FrameType | None) -> bytes:
    while frame is not None and not _is_users(frame.f_code.co_filename):
        frame = frame.f_back
    if frame is None:
        return b""
    return link.PYTHON_SITE + os.fsencode(f"{frame.f_lineno}:{frame.f_code.co_name}:{frame.f_code.co_filename}")


def _users_frames(frame: FrameType | None) -> list[FrameType]:
    """Innermost first."""
    frames = []
    while frame is not None and frame.f_code is not RunningKernel.run.__code__:
        if _is_users(frame.f_code.co_filename):
            frames.append(frame)
        frame = frame.f_back
    return frames


def _fingerprint(frames: list[FrameType]) -> int:
    """A hash of the kernel's variables. A loop in which they repeat will never end by itself."""
    state: list[Any] = [each for frame in frames for each in (frame.f_lasti, *map(_state_of, frame.f_locals.values()))]
    return hash(marshal.dumps(state, 2)) % (1 << 64) or 1


def _state_of(value: object) -> object:
    if type(value) in _PLAIN:
        return value
    try:
        return pickle.dumps(value)
    except Exception:
        return id(value)
