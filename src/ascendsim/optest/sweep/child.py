"""Runs `Trials` in a forked process, so that a crash or a lost device costs no new import of the golden's libraries."""

import importlib
import os
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Concatenate, NoReturn, ParamSpec, TypeVar

from ascendsim.optest.sweep.trials import Trials
from ascendsim.support.signals import signal_name

_SLOW_IMPORTS = ("torch", "scipy")  # which a golden may import only when it is called
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Crash(Exception):
    """The child has ended. The message says how."""


class Child:
    """The parent never calls the operator itself, since tiling keeps the core count that it first saw."""

    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._running: tuple[int, Connection] | None = None
        self._imported: list[str] = []

    def ask(
        self,
        method: Callable[Concatenate[Trials, _Arguments], _Result],
        *arguments: _Arguments.args,
        **named: _Arguments.kwargs,
    ) -> _Result:
        _, connection = self._running = self._running or self._start()
        try:
            connection.send((method, arguments, named))
            result: _Result
            result, self._imported = connection.recv()
        except (EOFError, OSError):
            status = self.end()
            how = f"was killed by {signal_name(-status)}" if status < 0 else f"ended with status {status}"
            raise Crash(how) from None
        return result

    def end(self) -> int:
        """Gives its exit status. The next question starts another child."""
        if self._running is None:
            return 0
        (pid, connection), self._running = self._running, None
        connection.close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _start(self) -> tuple[int, Connection]:
        """Not with multiprocessing.Process, whose frames a finding would show as the user's."""
        for name in self._imported:
            importlib.import_module(name)
        ours, theirs = Pipe()
        if pid := os.fork():
            theirs.close()
            return pid, ours
        ours.close()
        try:
            _serve(self._trials, theirs)
        except EOFError:
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)


def _serve(trials: Trials, connection: Connection) -> NoReturn:
    while True:
        method, arguments, named = connection.recv()
        connection.send((method(trials, *arguments, **named), [name for name in _SLOW_IMPORTS if name in sys.modules]))
