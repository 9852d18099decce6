"""The errors that operators' host code logs. They are kept until it is known whether its call fails."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from ascendsim.runtime.hosts import HostThread

_MOST_ERRORS = 20
# Of the fields before opbase's messages, only the file's name and the line help.
_PREFIX = re.compile(r"\[(?:[^]]*/)?([^]/]+:\d+)\](?:\[[^]]*\]\[.*?\]\[\d+\] (?:OpName:\[[^]]*\])?)? *")


class HostLog:
    """One thread's."""

    def __init__(self, host: HostThread) -> None:
        self._host = host
        self._errors: deque[str] = deque(maxlen=_MOST_ERRORS)
        self.depth = 0  # of the calls that will ask for the errors

    def add(self, text: str) -> None:
        found = _PREFIX.match(text)
        self._errors.append((f"{found[1]}: {text[found.end() :]}" if found else text).strip())
        if not self.depth:
            self.show("an operator's host code logged an error")

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Within it, `take` gives only what is logged from now on."""
        earlier, self._errors = self._errors, deque(maxlen=_MOST_ERRORS)
        self.depth += 1
        try:
            yield
        finally:
            self._errors, self.depth = earlier, self.depth - 1

    def take(self) -> str:
        """The errors, each on a new line."""
        lines = "".join(f"\n  {error}" for error in self._errors)
        self._errors.clear()
        return lines

    def show(self, heading: str) -> None:
        """On standard error, and in aclGetRecentErrMsg."""
        if self._errors:
            self._host.error_messages.appendleft(message := heading + self.take())
            self._host.say(message)
