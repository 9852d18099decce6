"""Tells how many more turns a native loop would make if what it reads stayed the same.

The fiber is saved, and runs on dry: its instructions are dropped, its calls get the answers of the last turn, and its
stores are undone. The count ends where it does something that the last turn did not. Then the fiber is restored.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from ascendsim.executor.fiber import WRITE, Fiber, Reason
from ascendsim.executor.module import NativeModule
from ascendsim.executor.records import RECORD_HEAD, answer
from ascendsim.executor.stops import Stop, Stops
from ascendsim.machine.core import Core
from ascendsim.machine.polls.cores import TURNS_AHEAD
from ascendsim.machine.polls.turns import Turn
from ascendsim.machine.polls.writes import HeldBack
from ascendsim.machine.regions import Region

_LONGEST_BATCH: Final = 1 << 13  # bytes; a poll comes back sooner
_MOST_STOPS: Final = 1024  # in one turn


class _Step(NamedTuple):
    """A record or a miss."""

    pc: int
    words: tuple[int, ...]  # its arguments, or its address
    is_record: bool
    result: Any = None


class Lookahead:
    def __init__(self, core: Core, module: NativeModule, fiber: Fiber, link: Stops) -> None:
        self._core, self._module, self._fiber, self._link = core, module, fiber, link
        self._stops: list[Stop] = []
        self._grants = 0

    def note(self, stop: Stop) -> None:
        """Call it whenever the fiber comes back, before its batch is executed."""
        if len(stop.batch) > _LONGEST_BATCH:
            self._stops.clear()
        else:
            self._stops.append(stop)
            if len(self._stops) == 2 * _MOST_STOPS:
                del self._stops[:_MOST_STOPS]

    def close(self) -> None:
        self._stops.clear()

    def turns_left(self, turn: Turn) -> int:
        last_turn = self._last_turn(turn)
        if last_turn is None:
            return 0
        undo: list[HeldBack] = []
        self._fiber.save()
        try:
            return self._count(turn, last_turn, undo)
        finally:
            for each in reversed(undo):
                each.restore()
            self._fiber.restore()

    def _last_turn(self, turn: Turn) -> list[_Step] | None:
        """From the read before to the one that the fiber is at. None if what it has issued since is something else."""
        steps: list[_Step] = []  # newest first
        reads: list[int] = []
        for stop in self._stops[: -_MOST_STOPS - 1 : -1]:
            for step in list(_steps(stop))[::-1]:
                if self._is_read(step, turn):
                    reads.append(len(steps))
                steps.append(step)
                if len(reads) == 2:
                    known = steps[reads[0] + 1 :]
                    since = [step for step in steps[: reads[0]] if step.is_record]
                    return known if all(self._is_known(step, known) for step in since) else None
        return None

    def _count(self, turn: Turn, known: list[_Step], undo: list[HeldBack]) -> int:
        fiber, box, stop, turns = self._fiber, self._fiber.mailbox, self._stops[-1], 0
        fiber.close_windows()
        for _ in range(TURNS_AHEAD * _MOST_STOPS):
            if stop.reason == Reason.MISS:
                if not self._grant(turn, undo):
                    break
            elif stop.reason == Reason.CALL:
                call = list(_steps(stop))[-1]
                alike = [step for step in known if step.pc == call.pc]
                answer(box, next((step for step in alike if step.words == call.words), alike[0]).result)
            elif stop.reason == Reason.STALLED:
                fiber.close_windows()
            elif stop.reason != Reason.VARIABLE:
                break
            stop = self._resume()
            for step in _steps(stop):
                if step.is_record and not self._is_known(step, known):
                    return turns
                turns += self._is_read(step, turn)
                if turns == TURNS_AHEAD:
                    return turns
        return turns

    def _resume(self) -> Stop:
        stop = self._link.next()
        if stop.reason == Reason.PREEMPTED:  # once may be chance; a long computation is no part of a poll
            earlier, stop = stop.batch, self._link.next()
            stop.batch = earlier + stop.batch
        return stop

    def _grant(self, turn: Turn, undo: list[HeldBack]) -> bool:
        core, box = self._core, self._fiber.mailbox
        address, size, write = box.address, box.size, bool(box.flags & WRITE)
        spaces = [*core.storage.buffers.values(), *(region.space for region in turn.regions)]
        space = next((each for each in spaces if 0 <= address - each.address <= len(each.array) - size), None)
        if space is None:
            return False
        region = Region(space, address - space.address, size)
        if not space.on_chip and not any(each.space is space and each.overlaps(region) for each in turn.regions):
            return False
        if write:
            undo.append(HeldBack([region]))
        elif space.on_chip:
            region = Region(space, 0, len(space.array))
        elif (held_back := core.system.write_log.hold_back(core.scalar, region, counts=False)) is not None:
            undo.append(held_back)
        self._link.open_window(self._grants, region.address, region.address + region.width, write=write)
        self._grants += 1
        return True

    def _is_read(self, step: _Step, turn: Turn) -> bool:
        return turn.region.address in step.words and self._module.site(step.pc) is turn.site

    def _is_known(self, record: _Step, known: list[_Step]) -> bool:
        """Whether the last turn made the same call, on the same addresses in device memory."""
        memory = self._core.system.memory
        addresses = [word for word in record.words if memory.contains(word)]
        return any(step.pc == record.pc and all(each in step.words for each in addresses) for step in known)


def _steps(stop: Stop) -> Iterator[_Step]:
    words, start = memoryview(stop.batch).cast("Q").tolist(), 0
    while start < len(words):
        end = start + words[start]
        result = stop.result if end == len(words) else None
        yield _Step(words[start + 1], tuple(words[start + RECORD_HEAD : end]), True, result)
        start = end
    if stop.reason == Reason.MISS:
        yield _Step(stop.pc, (stop.address,), False)
