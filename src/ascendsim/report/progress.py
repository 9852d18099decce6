"""One line on a terminal that shows a long run is alive."""

from __future__ import annotations

import time

from ascendsim.machine.system import System
from ascendsim.report.reporter import Show

_QUIET_SECONDS = 3.0  # of simulating, before the first line
_SECONDS_BETWEEN = 0.25
_ERASE = "\x1b[K"
_WIDTH = 78


class Progress:
    def __init__(self, system: System, show: Show) -> None:
        self._system, self._show = system, show
        self._worked = 0.0
        self._due = 0.0
        self._is_shown = False

    def after_slice(self, seconds: float, *, unfinished: bool) -> None:
        self._worked += seconds
        if not unfinished:
            # Before any host wakes and prints.
            if self._is_shown:
                self._write("")
        elif self._worked >= _QUIET_SECONDS and time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN
            self._write(f"ascendsim: {self._worked:.0f} s, {self._work()}"[:_WIDTH])

    def _work(self) -> str:
        runs = [run for device in self._system.devices for run in device.running]
        if not runs:
            return "running queued tasks"
        run = runs[0]
        done = run.launch.blocks - run.unstarted - len(run.blocks)
        return f"{run.task.name}: {done} of {run.launch.blocks} blocks done" + f", and {len(runs) - 1} more" * (
            len(runs) > 1
        )

    def _write(self, text: str) -> None:
        self._is_shown = bool(text)
        self._show(lambda is_terminal: f"{_ERASE}{text}\r" if is_terminal else "")
