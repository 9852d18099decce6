"""Finds the steady loops in a batch of records, so that the machine can skip through their middle."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendsim.executor.module import NativeModule
from ascendsim.executor.records import CallFunction, execute, record_words, stride_of
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.loops import TurnStep, skip_turns, tail_turns

_LEAST_WORDS: Final = 1024
_RECORDS_SEARCHED: Final = 192
_MOST_ANCHORS: Final = 4
# Turns that are issued as usual: one to fill the pipes, one to copy, and a tail that sets the clocks right.
_WARM, _LEAST_TAIL, _LEAST_SKIPPED = 2, 2, 4


class _Loop(NamedTuple):
    start: int  # in words
    period: int
    turns: int


def execute_with_loops(core: Core, module: NativeModule, batch: bytes, call_function: CallFunction) -> Any:
    """As `records.execute`."""
    if len(batch) < 8 * _LEAST_WORDS or core.shuffled or core.system.timeline is not None:
        return execute(core, module, batch, call_function)
    words = np.frombuffer(batch, np.int64)

    def run(start: int, end: int) -> Any:
        return execute(core, module, batch[8 * start : 8 * end], call_function)

    done, searched, result = 0, _RECORDS_SEARCHED, None
    while done < len(words):
        starts = _record_starts(batch, done, len(words), searched)
        loop = _find_loop(words, starts[:_RECORDS_SEARCHED])
        if loop is None:
            end = starts[-1] + int(words[starts[-1]])
            result, done, searched = run(done, end), end, 2 * searched
        else:
            run(done, loop.start)
            result, done = _run_loop(core, batch, words, loop, run), loop.start + loop.period * loop.turns
    return result


def _record_starts(batch: bytes, start: int, end: int, most: int = 1 << 30) -> list[int]:
    starts: list[int] = []
    while start < end and len(starts) < most:
        starts.append(start)
        start += record_words(batch, 8 * start)
    return starts


def _find_loop(words: NDArray[np.int64], starts: list[int]) -> _Loop | None:
    """The first stretch in which every word changes by the same amount from turn to turn."""
    by_site: dict[int, list[int]] = {}
    for index, pc in enumerate(words[1:].take(starts).tolist()):
        by_site.setdefault(pc, []).append(starts[index])
    for first, *later in [places for places in by_site.values() if len(places) > 2][:_MOST_ANCHORS]:
        # The very first turn may lack its waits.
        for start, others in ((first, later), (later[0], later[1:])):
            for period in (other - start for other in others):
                if turns := _turns(words[start:], period):
                    return _Loop(start, period, turns)
    return None


def _turns(words: NDArray[np.int64], period: int) -> int:
    least = _WARM + _LEAST_SKIPPED + _LEAST_TAIL
    rows = words[: len(words) // period * period].reshape(-1, period)
    if len(rows) < least or (rows[2] - rows[1]).tobytes() != (rows[1] - rows[0]).tobytes():
        return 0
    changes = rows[1:] - rows[:-1]
    unsteady = (changes != changes[0]).reshape(-1)
    first = int(unsteady.argmax())
    turns = first // period + 1 if unsteady[first] else len(rows)
    return turns if turns >= least else 0


def _run_loop(core: Core, batch: bytes, words: NDArray[np.int64], loop: _Loop, run: Callable[[int, int], Any]) -> Any:
    def turn(index: int) -> int:
        return loop.start + index * loop.period

    findings = core.system.findings
    hits, turns_given = findings.hits, core.scheduler.turns
    run(turn(0), turn(_WARM - 1))
    modes = dict(core.modes.values)
    steps = _copy_turn(core, batch, words, turn(_WARM - 1), loop.period, run)
    steady = findings.hits == hits and core.modes.values == modes and core.scheduler.turns == turns_given
    tail = tail_turns(steps or [])
    skipped = loop.turns - _WARM - tail
    if steps is None or not steady or skipped < 2 or not skip_turns(core, steps, skipped, tail):
        return run(turn(_WARM), turn(loop.turns))
    run(turn(loop.turns - tail), turn(loop.turns - 1))
    before, share, used = [pipe.time for pipe in core.pipes], core.memory_share, core.memory_share.used_until
    result = run(turn(loop.turns - 1), turn(loop.turns))
    for pipe, time in zip(core.pipes, before, strict=True):
        pipe.time += skipped * (pipe.time - time)
    share.used_until += skipped * (share.used_until - used)
    return result


def _copy_turn(
    core: Core, batch: bytes, words: NDArray[np.int64], first: int, period: int, run: Callable[[int, int], Any]
) -> list[TurnStep] | None:
    """Execute a turn and keep its instructions. None if its turns differ in more than device addresses."""
    turn: list[int] = words[first : first + period].tolist()
    changes: list[int] = (words[first + period : first + 2 * period] - words[first : first + period]).tolist()
    steps: list[TurnStep] = []
    regular = True
    for start in _record_starts(batch, first, first + period):
        end = start + turn[start - first]
        issued: list[Instruction] = []
        core.recording = issued
        try:
            run(start, end)
        finally:
            core.recording = None
        stride = stride_of(turn[start - first + 1], changes[start - first : end - first])
        regular = regular and stride is not None
        steps += [TurnStep(instruction, stride or 0) for instruction in issued]
    return steps if regular else None
