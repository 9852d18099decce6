"""Resumes a scalar unit's fiber, and reads and answers what it has come back for."""

from __future__ import annotations

from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr

from ascendsim.executor.fiber import FOOTPRINT_WORDS, WINDOWS, Fiber, Mailbox
from ascendsim.support import words

_BYTES_AT: Final = words.bytes_at
_WORDS_AT: Final = words.words_at
_SET_WORDS: Final = words.set_words
_CALL: Final = words.call
_GRANTED: Final[int] = Mailbox.granted.offset
_RESULTS: Final[int] = Mailbox.results.offset
_WINDOWS: Final[int] = Mailbox.windows.offset
_FOOTPRINTS: Final[int] = Mailbox.footprints.offset
_RECORDS: Final[int] = Mailbox.words.offset


@final
@mypyc_attr(acyclic=True)
class Stop:
    """One time that the fiber came back, with the head of its mailbox."""

    def __init__(self, reason: i64, head: tuple[int, int, int, int, int, int, int], batch: bytes) -> None:
        self.reason: Final[i64] = reason
        self.pc, self.address, self.size, self.flags, _, self.footprints, self.granted = head
        self.batch = batch  # its records
        self.result: Any = None  # of a call


@final
class Stops:
    """The places in the mailbox are kept as objects, which compiled code passes on as they are."""

    def __init__(self, fiber: Fiber) -> None:
        self._resume: Final[object] = fiber.resume_function
        box: int = fiber.address
        self._head: Final[object] = box
        self._granted: Final[object] = box + _GRANTED
        self._results: Final[object] = box + _RESULTS
        self._footprints: Final[object] = box + _FOOTPRINTS
        self._records: Final[object] = box + _RECORDS
        self._windows: Final[int] = box + _WINDOWS

    def next(self) -> Stop:
        reason = _CALL(self._resume, self._head)
        head: tuple[int, int, int, int, int, int, int] = _WORDS_AT(self._head, 7)
        return Stop(reason, head, _BYTES_AT(self._records, 8 * head[4]) if head[4] else b"")

    def first_footprint(self) -> bytes:
        return _BYTES_AT(self._footprints, 8 * FOOTPRINT_WORDS)

    def has_windows(self) -> bool:
        return bool(_WORDS_AT(self._granted, 1)[0])

    def open_window(self, number: int, start: object, end: object, *, write: bool) -> None:
        """Numbers go round: a later window takes the place of an earlier one."""
        _SET_WORDS(self._windows + 16 * (write * WINDOWS + number % WINDOWS), start, end)
        _SET_WORDS(self._granted, 1)

    def answer_integer(self, value: object) -> None:
        _SET_WORDS(self._results, 0, value)
