"""The timeout monitor: a kernel that runs too long ends its scheduler."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable

from ascendsim.host.aicpu.daemon.journal import Journal

DEFAULT_TIMEOUT_SECONDS = 28
TICK_SECONDS = 0.05


class Watch:
    """One running kernel."""

    __slots__ = ("limit", "name", "on_tick", "seconds", "stop", "thread", "waiting")

    def __init__(self, name: str, limit: float) -> None:
        self.name = name
        self.limit = limit
        self.thread = threading.get_ident()
        self.seconds = 0.0
        self.waiting = ctypes.c_uint32()  # set while the machine runs other work, which is not the kernel's time
        self.stop: Callable[[Watch], None] | None = None  # tells the machine where it is, and ends the process
        self.on_tick: Callable[[], None] | None = None


class Monitor:
    def __init__(self, journal: Journal) -> None:
        self.closed = False
        self.execute_timeout = DEFAULT_TIMEOUT_SECONDS
        self.watches: dict[int, Watch] = {}  # by worker
        self._journal = journal

    def watch(self, worker: int, name: str, timeout_ms: int) -> Watch:
        watch = self.watches[worker] = Watch(name, timeout_ms / 1000 or self.execute_timeout)
        return watch

    def tick(self) -> None:
        """Counts ticks and not the clock, so that a stopped or starved process is not blamed."""
        for watch in list(self.watches.values()):
            if watch.waiting.value:
                continue
            watch.seconds += TICK_SECONDS
            if watch.seconds > watch.limit and not self.closed and watch.stop is not None:
                self._journal.last_words(f"{watch.name} still ran after its timeout of {watch.limit:g} s")
                stop, watch.stop = watch.stop, None
                stop(watch)
            elif watch.on_tick is not None:
                watch.on_tick()
