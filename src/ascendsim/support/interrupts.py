"""Ctrl-C while one of ascendsim's own processes starts. A user's program that imports ascendsim is left alone."""

import signal
import sys
from types import TracebackType


def guard_start() -> None:
    """Ctrl-C ends our processes with no traceback. The `ascendsim` command also holds it back until `allow_ctrl_c`."""
    before_arguments = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
    name = before_arguments[-1].rpartition("/")[2] if before_arguments else ""  # the script, or the module after -m
    if name == "ascendsim":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    if name == "ascendsim" or (name.startswith("ascendsim.") and "-m" in before_arguments):
        sys.excepthook = _print_unless_interrupted


def allow_ctrl_c() -> None:
    """Raises KeyboardInterrupt if Ctrl-C was pressed meanwhile. Call it before starting other programs."""
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def _print_unless_interrupted(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if not isinstance(error, KeyboardInterrupt):
        sys.__excepthook__(kind, error, trace)
