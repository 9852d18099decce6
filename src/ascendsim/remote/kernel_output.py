"""Sends what a Python kernel prints in the server to the host that launched it."""

from __future__ import annotations

import sys
from typing import Any, TextIO

from ascendsim.machine.core import RUNNING_CORE


class _KernelStream:
    def __init__(self, own: TextIO, *, error: bool) -> None:
        self._own, self._error = own, error

    def write(self, text: str) -> int:
        core = RUNNING_CORE.get()
        if core is None:
            return self._own.write(text)
        core.task.queue.output(text, error=self._error)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)


def redirect_kernel_output() -> None:
    sys.stdout = _KernelStream(sys.stdout, error=False)
    sys.stderr = _KernelStream(sys.stderr, error=True)
    sys.breakpointhook = _refuse_breakpoint


def _refuse_breakpoint(*_: object, **__: object) -> None:
    raise NotImplementedError("breakpoint() works in the kernels of a lone program, not in those of a rank")
