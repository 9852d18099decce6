"""The one deterministic scheduler. Streams and scalar units are greenlets; pipes with a backlog take turns too."""

from __future__ import annotations

import gc
import random
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, Protocol

import numpy as np
from greenlet import GreenletExit, getcurrent, greenlet
from mypy_extensions import mypyc_attr

from ascendsim.machine.findings import Note, Problem
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent

_MOST_IDLE_GREENLETS: Final = 128


@dataclass(slots=True)
class Wait:
    """Why something is blocked, as a deadlock report would tell it."""

    agent: Agent
    site: Site
    reason: str  # completes "waits ...": "for flag MTE2_V 0"
    internal: bool = False  # only its own task could end it, never a host or another task
    # Who could have ended it; asked only when a deadlock is reported.
    givers: Callable[[], Sequence[Note]] | None = None
    help: str = ""
    causes: Callable[[], Sequence[Problem]] | None = None  # why nobody has; asked likewise


class Runnable(Protocol):
    def resume(self) -> None: ...


class Wakeable(Protocol):
    def wake(self) -> None: ...


class Poller(Protocol):
    def recheck(self) -> None:
        """Wake if what is polled has changed."""

    def nudge(self, hosts_wait: bool) -> bool:
        """Wake although nothing has changed, unless that is known to be in vain."""


class Process:
    def __init__(self, scheduler: Scheduler, body: Callable[[], None]) -> None:
        self._scheduler = scheduler
        self._body = body
        self._greenlet: greenlet | None = None  # taken on first resume: it belongs to the thread that makes it
        self._interruption: BaseException | None = None
        self.queued = False
        self.ended = False

    def wake(self) -> None:
        """Make it ready. It may be woken for no reason, so it must test what it waits for in a loop."""
        if not self.queued and not self.ended:
            self.queued = True
            self._scheduler.waits.pop(self, None)
            self._scheduler.ready.append(self)

    def interrupt(self, error: BaseException) -> None:
        """Raise `error` where it is blocked. One that has not started never does."""
        self._interruption = error
        self.wake()
        self._scheduler.end_turn()

    def resume(self) -> None:
        self.queued = False
        error, self._interruption = self._interruption, None
        if self._greenlet is None:
            if error is not None:
                self._end()
                return
            self._greenlet = self._scheduler.take_greenlet()
        if self.ended:
            return
        self._scheduler.current = self
        try:
            self._greenlet.switch() if error is None else self._greenlet.throw(error)
        finally:
            self._scheduler.current = None

    def main(self) -> None:
        try:
            copy_context().run(self._body)
        finally:
            self._end()

    def _end(self) -> None:
        self.ended = True
        self._scheduler.waits.pop(self, None)
        self._scheduler.processes.pop(self, None)


@mypyc_attr(allow_interpreted_subclasses=True)
class Condition:
    """Something that processes wait for with `Scheduler.wait_until`."""

    __slots__ = ("waiters",)

    def __init__(self) -> None:
        self.waiters: list[Wakeable] = []

    def notify(self) -> None:
        waiters, self.waiters = self.waiters, []
        for waiter in waiters:
            waiter.wake()


@contextmanager
def _collecting_afterwards() -> Iterator[None]:
    """The checks keep many small objects, and the cycle collector would go over them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Scheduler:
    def __init__(self, seed: int | None) -> None:
        self.random = None if seed is None else random.Random(seed)
        self.ready: deque[Runnable] = deque()
        self.waits: dict[object, Wait] = {}  # by whoever is blocked
        self.pollers: dict[Poller, None] = {}
        self.processes: dict[Process, None] = {}
        self.current: Process | None = None
        self.after_run: Callable[..., None] | None = None  # (seconds, unfinished=), for showing progress
        self.turns = 0  # given so far
        self._idle: list[greenlet] = []
        self._deadline = 0.0
        self._interrupted: Process | None = None

    def spawn(self, body: Callable[[], None]) -> Process:
        process = Process(self, body)
        self.processes[process] = None
        process.wake()
        return process

    def take_greenlet(self) -> greenlet:
        """One that runs the current process. A new one costs more than a small block, as Python maps memory for it."""
        return self._idle.pop() if self._idle else greenlet(self._serve)

    def _serve(self) -> None:
        # Overflow and NaN are results on the chip. Each greenlet has its own NumPy error state.
        with np.errstate(all="ignore"):
            self._current().main()
            while len(self._idle) < _MOST_IDLE_GREENLETS:
                self._idle.append(getcurrent())
                self._leave()
                self._current().main()

    def run(self, seconds: float = float("inf")) -> bool:
        """Advance until nothing can, or for about `seconds`. True if there is more to do.

        Always call it on the same thread. Where it stops for time has no effect on the order of work.
        """
        started = time.monotonic()
        self._deadline = started + seconds
        with np.errstate(all="ignore"), _collecting_afterwards():
            unfinished = self._take_turns()
        if self.after_run is not None:
            self.after_run(time.monotonic() - started, unfinished=unfinished)
        return unfinished

    def _take_turns(self) -> bool:
        while True:
            if not self.ready and self._interrupted is None:
                self.recheck_pollers()
                if not self.ready:
                    return False
            self.turns += 1
            self._next().resume()
            if time.monotonic() > self._deadline:
                return True

    def recheck_pollers(self) -> None:
        for poller in list(self.pollers):
            poller.recheck()

    def nudge(self, hosts_wait: bool) -> bool:
        """Let polls that may be bounded run on. Call it when nothing else can happen; False if there are none."""
        woken = [poller.nudge(hosts_wait) for poller in list(self.pollers)]
        return any(woken)

    def block(self, wait: Wait | None) -> None:
        """Park the current process until it is woken. Without `wait` it has no part in a deadlock report."""
        process = self._current()
        if wait is not None and not process.queued:
            self.waits[process] = wait
        self._leave()

    def wait_until(self, condition: Condition, holds: Callable[[], object], wait: Wait | None) -> None:
        while not holds():
            condition.waiters.append(self._current())
            self.block(wait)

    def pause(self) -> None:
        """Let everything else that is ready have a turn."""
        self._current().wake()
        self._leave()

    def mind_the_time(self) -> None:
        """If `run`'s time is up, let it return; the current process is then the first to go on."""
        if time.monotonic() > self._deadline:
            self._interrupted = self._current()
            self._leave()

    def end_turn(self) -> None:
        """A process that stopped only for time goes to the back: it might never make way by itself."""
        process, self._interrupted = self._interrupted, None
        if process is not None:
            process.wake()

    def close(self) -> None:
        """Unwind every process. Call it on the thread that calls `run`."""
        while self.processes:
            process = next(iter(self.processes))
            process.interrupt(GreenletExit())
            process.resume()
        self.ready.clear()
        while self._idle:
            self._idle.pop().throw()

    def _next(self) -> Runnable:
        if self._interrupted is not None:
            process, self._interrupted = self._interrupted, None
            if process.queued:
                self.ready.remove(process)
            return process
        if self.random is not None:
            self.ready.rotate(self.random.randrange(len(self.ready)))
        return self.ready.popleft()

    def _current(self) -> Process:
        assert self.current is not None, "only a process can block"
        return self.current

    @staticmethod
    def _leave() -> None:
        parent = getcurrent().parent
        assert parent is not None
        parent.switch()
