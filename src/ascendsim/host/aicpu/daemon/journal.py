"""A scheduler's log: its start, its errors and its last words always, and each step when it is verbose."""

from __future__ import annotations

import os

from ascendsim.host.aicpu.daemon.settings import Settings
from ascendsim.support.log_lines import log_line

_STDERR = 2


class Journal:
    def __init__(self, settings: Settings) -> None:
        self.verbose = settings.verbose
        self.fd = os.open(settings.log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o640)
        self._device = settings.device

    def record(self, stage: str, text: str) -> None:
        line = log_line(self._device, stage, text).encode(errors="replace")
        os.write(self.fd, line)
        if self.verbose:
            os.write(_STDERR, line)

    def trace(self, stage: str, text: str) -> None:
        if self.verbose:
            self.record(stage, text)

    def last_words(self, text: str) -> None:
        os.write(self.fd, log_line(self._device, "exit", f"last words: {text}").encode(errors="replace"))
