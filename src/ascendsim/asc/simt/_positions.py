"""How far a thread has come in its program, so that the lanes that are behind can go first."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType
from typing import Any

from ascendsim.machine.sites import is_users

# From the outermost frame inwards: the start and the round of each loop around it, then the instruction.
Position = tuple[tuple[int, int], ...]


@cache
def _loops(code: CodeType) -> list[range]:
    """The instructions of each loop, outermost first."""
    if not is_users(code):
        return []
    jumps = sorted((each.argval, each.offset) for each in dis.get_instructions(code) if "BACKWARD" in each.opname)
    loops: list[range] = []
    for start, end in jumps:
        # `continue` makes a second jump back, which is part of the same loop.
        same = next((each for each in loops if start == each.start or start < each.stop <= end), None)
        if same is None:
            loops.append(range(start, end + 1))
        else:
            loops[loops.index(same)] = range(same.start, max(same.stop, end + 1))
    return loops


class _Rounds:
    """A frame's trace function, which counts the rounds of its loops."""

    def __init__(self, loops: list[range]) -> None:
        self.rounds = dict.fromkeys(loops, 0)
        self._last = -1

    def __call__(self, frame: FrameType, event: str, argument: Any) -> _Rounds:
        if event == "line":
            last, self._last = self._last, frame.f_lasti
            if self._last <= last and (around := [loop for loop in self.rounds if last in loop and self._last in loop]):
                self.rounds[around[-1]] += 1
                self.rounds.update({loop: 0 for loop in self.rounds if loop.start > around[-1].start})
        return self


def _on_call(frame: FrameType, event: str, argument: Any) -> Any:
    loops = _loops(frame.f_code)
    return _Rounds(loops) if loops else None


@contextmanager
def counting_rounds() -> Iterator[None]:
    before = sys.gettrace()
    sys.settrace(_on_call)
    try:
        yield
    finally:
        sys.settrace(before)


def position() -> Position:
    steps: list[tuple[int, int]] = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if is_users(frame.f_code):
            rounds = frame.f_trace.rounds.items() if isinstance(frame.f_trace, _Rounds) else ()
            steps[:0] = [*((loop.start, count) for loop, count in rounds if frame.f_lasti in loop), (frame.f_lasti, 0)]
        frame = frame.f_back
    return tuple(steps)
