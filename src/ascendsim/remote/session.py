"""The machine that a Python program's calls go to: its own if it is lone, else its job's."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from ascendsim.machine.chips import UnknownChipError
from ascendsim.remote import job_folders, jobs, processes
from ascendsim.report import document, terminal
from ascendsim.support.options import OptionError, Options

if TYPE_CHECKING:
    from ascendsim.machine.sites import Site
    from ascendsim.remote.client import ClientSession
    from ascendsim.remote.embedded import EmbeddedSession
    from ascendsim.runtime.host_calls import HostCall, PythonCall, Reply

_USAGE_ERROR = 2
_AFTER_OTHER_FINALIZERS = -1000


class Session(Protocol):
    def call(self, call: HostCall | PythonCall, arguments: Sequence[Any], site: Site) -> Reply: ...


class _State:
    def __init__(self, *, forked: bool) -> None:
        self.forked = forked
        self.lock = threading.Lock()
        self.suits = ""
        self.chosen: list[Session] = []  # by `using`
        self.embedded: EmbeddedSession | None = None
        self.client: ClientSession | None = None


_state = _State(forked=False)


def current() -> Session:
    """The innermost machine in `using`, else the program's, which the first call starts."""
    if _state.chosen:
        return _state.chosen[-1]
    return _state.embedded or _state.client or _start()


def existing() -> Session | None:
    """What `current` would return without starting a machine."""
    return _state.chosen[-1] if _state.chosen else self_started()


def self_started() -> Session | None:
    """The program's machine, if a call has started it."""
    return _state.embedded or _state.client


def prefer(chip_or_architecture: str) -> None:
    """What the program's machine should be if it has not started, and no option names a chip."""
    _state.suits = chip_or_architecture


@contextmanager
def using(session: Session) -> Iterator[None]:
    """Send every thread's calls to this machine."""
    chosen = _state.chosen
    chosen.append(session)
    try:
        yield
    finally:
        del chosen[max(index for index, other in enumerate(chosen) if other is session)]


def _start() -> Session:
    with _state.lock:
        try:
            return _state.embedded or _state.client or _open(Options.from_environment())
        except (OptionError, UnknownChipError, job_folders.JobError) as error:
            # The cause is in the environment, so the program's traceback would only hide it.
            print(f"ascendsim: {error}", file=sys.stderr)
            raise SystemExit(_USAGE_ERROR) from None


def _open(options: Options) -> Session:
    if _is_lone(options):
        from ascendsim.remote.assembly import job_report
        from ascendsim.remote.embedded import EmbeddedSession

        _state.embedded = EmbeddedSession(replace(options, report=job_report(options)), _state.suits)
        return _state.embedded
    from ascendsim.remote.client import ClientSession

    _state.client = ClientSession(_state.suits, forked=_state.forked)
    if _is_worker():
        from multiprocessing.util import Finalize

        Finalize(None, _finish_worker, exitpriority=_AFTER_OTHER_FINALIZERS)
    return _state.client


def _is_lone(options: Options) -> bool:
    is_debugged = options.gdb and jobs.run_folder() is not None
    has_compiled_part = processes.has_loaded(os.getpid(), "libascendcl.so")  # which must see the same machine
    is_rank = "RANK" in os.environ or jobs.is_launched() or _state.forked or _is_worker()
    return not (is_rank or is_debugged or has_compiled_part)


def _is_worker() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is not None and multiprocessing.parent_process() is not None


def _finish_worker() -> None:
    """multiprocessing ends its workers without running exit handlers."""
    client, _state.client = _state.client, None
    if client is not None and (status := client.leave(interrupted=False)):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def _finish() -> None:
    with suppress(KeyboardInterrupt):  # a second Ctrl-C means now
        _end_session()


def _end_session() -> None:
    status, interrupted = 0, isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    if _state.client is not None:
        status = _state.client.leave(interrupted=interrupted)
    elif _state.embedded is not None:
        from ascendsim.remote.running_work import describe_running_work

        reporter = _state.embedded.reporter
        if interrupted:
            reporter.update()
            reporter.say(describe_running_work(_state.embedded.runtime))
        entries = _state.embedded.close()
        if jobs.run_folder() is None:
            reporter.say(terminal.summary(entries))
            status = document.ERRORS_FOUND if document.count_errors(entries) else 0
    if status:
        _exit_last_with(status)


def _exit_last_with(status: int) -> None:
    """Replace the exit status only after Python has run its other exit handlers and closed its files."""
    libc = ctypes.CDLL(None)
    at_exit = libc["__cxa_atexit"]
    at_exit(libc["_exit"], ctypes.c_void_p(status), None)
    at_exit(libc["fflush"], None, None)


def _forget_parent() -> None:
    global _state
    if _state.client is not None:
        _state.client.abandon()
    suits, _state = _state.suits, _State(forked=True)
    _state.suits = suits


# On import, so that it runs after the handlers that the program registers, which may still make calls.
atexit.register(_finish)
os.register_at_fork(after_in_child=_forget_parent)
