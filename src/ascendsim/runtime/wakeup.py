"""Wakes one sleeping thread."""

from __future__ import annotations

import ctypes
import time

_libc = ctypes.CDLL(None)
_post, _wait, _timed_wait = _libc.sem_post, _libc.sem_wait, _libc.sem_timedwait


class Wakeup:
    """A C semaphore: waking drops Python's own lock, so that the woken thread does not at once sleep on that.

    With a `threading.Lock` a wait for the machine cost six context switches; with this it costs two.
    """

    __slots__ = ("_deadline", "_is_woken", "_semaphore")

    def __init__(self) -> None:
        self._semaphore = (ctypes.c_uint64 * 4)()
        self._deadline = (ctypes.c_int64 * 2)()
        self._is_woken = False
        _libc.sem_init(self._semaphore, 0, 0)

    def wake(self) -> None:
        if not self._is_woken:
            self._is_woken = True
            _post(self._semaphore)

    def listen(self, seconds: float | None) -> None:
        """May also return for no reason. Look at what is waited for afterwards."""
        try:
            if seconds is None:
                _wait(self._semaphore)
            else:
                self._deadline[0], self._deadline[1] = divmod(time.time_ns() + int(seconds * 1e9), 10**9)
                _timed_wait(self._semaphore, self._deadline)
        finally:
            self._is_woken = False
