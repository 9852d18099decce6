"""The log of small writes to device memory, which lets a reader get the bytes from before a write.

A write stays in the log until every agent is ordered after it. The index is built only when an unordered reader comes.
The write of a plan is kept as its `WriteTransfer`, and becomes a `Write` only then too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Final

import numpy as np
from mypy_extensions import i64

from ascendsim.machine.instructions import Instruction
from ascendsim.machine.observer import Observer
from ascendsim.machine.plans import WriteTransfer
from ascendsim.machine.polls.write_history import EVERYONE, View, Write, WriteCell, WriteHistory, number_of
from ascendsim.machine.regions import Region, Space, bytes_of
from ascendsim.support import words
from ascendsim.support.ranges import RangeSet

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent

FLAG_BYTES: Final = 512  # the largest write that is always logged
POLL_BYTES: Final = 16384  # the largest read that writes are held back from
_KEPT_TOGETHER: Final = 1 << 16  # bytes of transfers; an object for each would cost more than the transfer
_COPY_INTO: Final = words.copy_into


class HeldBack:
    """Memory that holds old bytes for the time of one read."""

    def __init__(self, regions: list[Region]) -> None:
        self._newest = [(region, bytes_of(region)) for region in regions]

    def restore(self) -> None:
        for region, value in self._newest:
            _store(region, value)


class Logging:
    """What is left to do once an instruction has run."""

    def __init__(self) -> None:
        self.held_back: list[HeldBack] = []
        self.writes: list[Write] = []

    def finish(self) -> None:
        for each in reversed(self.held_back):
            each.restore()
        for write in self.writes:
            write.value = bytes_of(write.region)


class WriteLog:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self.is_on = type(observer) is not Observer  # only the checks know what is ordered
        self._histories: dict[Space, WriteHistory] = {}
        self._watched: dict[Space, dict[object, list[Region]]] = {}  # by the loop that spins on them
        self._count = self._count_at_pruning = 0
        self._kept = bytearray(_KEPT_TOGETHER)
        self._kept_used: i64 = 0

    def begin(self, agent: Agent, instruction: Instruction) -> Logging | None:
        """Call it just before the instruction runs: it logs its writes, and holds writes back from a core's reads."""
        logging: Logging | None = None
        for region in instruction.writes:
            if not region.space.on_chip and region.width:
                for write in self._log(agent, instruction, region):
                    logging = logging or Logging()
                    logging.writes.append(write)
        if agent.core is not None and instruction.run is not None and self._histories:
            for region in instruction.reads:
                if region.space.on_chip or region.size > POLL_BYTES or is_updated(instruction, region):
                    continue
                held_back = self.hold_back(agent, region)
                if held_back is not None:
                    logging = logging or Logging()
                    logging.held_back.append(held_back)
        return logging

    def is_watched(self, space: Space) -> bool:
        return bool(self._watched) and space in self._watched

    def run_transfer(self, transfer: WriteTransfer) -> None:
        """Run a plan that writes to an allocation which is not watched, and log that as `begin` would."""
        plan, space = transfer.plan, transfer.space
        history = self._histories.get(space) if self._histories else None
        if plan.size <= FLAG_BYTES:
            self._run_and_keep_bytes(transfer)
            if history is None:
                history = self._histories[space] = WriteHistory()
        else:
            plan.run()
            if history is None or transfer.end <= history.start or history.end <= transfer.start:
                return
        self._count += 1
        transfer.number = self._count
        history.add_transfer(transfer)

    def hold_back(self, reader: Agent, region: Region, *, counts: bool = True) -> HeldBack | None:
        """Undo the writes to `region` that `reader` need not see yet. That `counts` as a refusal."""
        views = self._views(reader, region)
        if not views:
            return None
        held_back = HeldBack([view.cell.region for view in views])
        values = [(view.oldest(), view.value()) for view in views]
        for oldest, value in sorted(values, key=lambda each: -each[0].number):
            _store(oldest.region, value)
            if counts:
                self._histories[region.space].refuse(oldest, reader.label if reader.core is None else reader.core.name)
        return held_back

    def seen_by(self, reader: Agent, region: Region) -> bytes:
        held_back = self.hold_back(reader, region, counts=False)
        value = bytes_of(region)
        if held_back is not None:
            held_back.restore()
        return value

    def next_unseen(self, reader: Agent, region: Region, wanted: Callable[[], RangeSet]) -> Write | None:
        """The oldest write that changes a `wanted` byte, is held back from `reader`, and is in no cache."""
        views = self._views(reader, region)
        if not views:
            return None
        found: Write | None = None
        ranges = wanted()
        for view in views:
            for writes, first in view.unseen:
                for index in range(first, len(writes)):
                    write = writes[index]
                    if (found is not None and found.number < write.number) or self._observer.is_in_cache(write):
                        break
                    if write.changes(ranges):
                        found = write
        return found

    def all_unseen(self, reader: Agent, region: Region) -> list[Write]:
        """Of each writer, the newest write that is held back from `reader` and has left the writer's cache."""
        found = []
        for view in self._views(reader, region):
            for writes, first in view.unseen:
                last = len(writes) - 1
                while last >= first and self._observer.is_in_cache(writes[last]):
                    last -= 1
                if last >= first:
                    found.append(writes[last])
        return sorted(found, key=number_of)

    def show(self, reader: Agent, write: Write) -> None:
        """Stop holding `write` back from `reader`, although nothing orders them."""
        history = self._histories.get(write.region.space)
        if history is not None:
            key = (write.series, _serial(reader))
            history.shown[key] = max(write.number, history.shown.get(key, 0))

    def show_to_all(self, space: Space) -> None:
        """Stop holding back the writes to `space` so far, although nothing orders them."""
        history = self._histories.get(space)
        if history is not None:
            self._take_in(history)
            history.shown.update({(write.series, EVERYONE): write.number for write in history.writes})

    def newest(self, region: Region) -> list[Write]:
        """Each writer's newest write to `region`, newest first."""
        history = self._histories.get(region.space)
        if history is None:
            return []
        self._take_in(history)
        cells = history.cells(region)
        return sorted((writes[-1] for cell in cells for writes in cell.series.values()), key=number_of, reverse=True)

    def watch(self, loop: object, regions: Sequence[Region]) -> None:
        """Log writes of any size to `regions`, until `unwatch`."""
        self.unwatch(loop)
        for region in regions if self.is_on else ():
            self._watched.setdefault(region.space, {}).setdefault(loop, []).append(region)

    def unwatch(self, loop: object) -> None:
        for space, loops in list(self._watched.items()):
            if loops.pop(loop, None) is not None and not loops:
                del self._watched[space]

    def prune(self) -> None:
        """Drop the writes that every agent is ordered after. It runs seldom enough to cost less than logging them."""
        if self._count - self._count_at_pruning < len(self._histories):
            return
        self._count_at_pruning = self._count
        for space, history in list(self._histories.items()):
            first = history.writes[0] if history.writes else self._write_of(history.transfers[0])
            if not self._observer.has_ended_for(None, first):
                continue
            kept, ended, task = WriteHistory(), True, first.task
            for write in history.writes:
                if write.task is not task or task is None:
                    task, ended = write.task, self._observer.has_ended_for(None, write)
                if not ended and (write.previous or kept.writes):
                    kept.add(write)
            for transfer in history.transfers:
                if transfer.task is not task:
                    task, ended = transfer.task, self._observer.has_ended_for(None, self._write_of(transfer))
                if not ended and (transfer.kept is not None or kept.writes or kept.transfers):
                    kept.add_transfer(transfer)
            if kept.writes or kept.transfers:
                kept.shown, self._histories[space] = history.shown, kept
            else:
                del self._histories[space]

    def close(self) -> None:
        self._histories.clear()

    def _run_and_keep_bytes(self, transfer: WriteTransfer) -> None:
        plan, start = transfer.plan, self._kept_used
        if start + 2 * plan.size > _KEPT_TOGETHER:
            self._kept, start = bytearray(_KEPT_TOGETHER), 0
        kept, middle = self._kept, start + plan.size
        transfer.kept, transfer.kept_at, self._kept_used = kept, start, middle + plan.size
        if plan.is_dense:
            address: object = plan.end_address - plan.size
            _COPY_INTO(kept, start, address, plan.size_object)
            plan.run()
            _COPY_INTO(kept, middle, address, plan.size_object)
        else:
            kept[start:middle] = bytes_of(transfer.region())
            plan.run()
            kept[middle : self._kept_used] = bytes_of(transfer.region())

    def _take_in(self, history: WriteHistory) -> None:
        if history.transfers:
            for transfer in history.transfers:
                history.add(self._write_of(transfer))
            history.transfers = []

    def _write_of(self, transfer: WriteTransfer) -> Write:
        work, region = transfer.plan.instruction, transfer.region()
        write = Write(transfer.task, transfer.agent_serial, work, region, b"", transfer.number)
        if transfer.kept is not None:
            middle = transfer.kept_at + transfer.plan.size
            write.previous = bytes(transfer.kept[transfer.kept_at : middle])
            write.value = bytes(transfer.kept[middle : middle + transfer.plan.size])
        self._observer.transfer_logged(write, transfer)
        return write

    def _log(self, agent: Agent, instruction: Instruction, region: Region) -> list[Write]:
        if region.width <= FLAG_BYTES and region.size <= FLAG_BYTES:
            if instruction.run is not None:
                return [self._add(agent, instruction, region, region, bytes_of(region))]
            if instruction.previous is not None and len(instruction.writes) == 1:
                previous = region.pick(instruction.previous, region.start).tobytes()
                return [self._add(agent, instruction, region, region, previous)]
        history = self._histories.get(region.space)
        if history is not None and history.start < region.end and region.start < history.end:
            self._add(agent, instruction, region, region, b"")
        loops = self._watched.get(region.space)
        if loops is None or (instruction.run is None and (instruction.previous is None or len(instruction.writes) > 1)):
            return []
        parts = {}
        for polled in (each for regions in loops.values() for each in regions if each.overlaps(region)):
            part = _shared_part(polled, region)
            parts[part.key] = part
        return [
            self._add(agent, instruction, region, part, _before(instruction, region, part)) for part in parts.values()
        ]

    def _add(self, agent: Agent, instruction: Instruction, whole: Region, part: Region, previous: bytes) -> Write:
        self._count += 1
        write = Write(agent.task, agent.serial, instruction, part, previous, self._count)
        history = self._histories.get(part.space)
        if history is None:
            history = self._histories[part.space] = WriteHistory()
        self._take_in(history)
        history.add(write)
        self._observer.write_logged(write, whole)
        return write

    def _views(self, reader: Agent, region: Region) -> list[View]:
        history = self._histories.get(region.space)
        if history is None or region.end <= history.start or history.end <= region.start:
            return []
        self._take_in(history)
        for write in history.newest.values():
            if not self._observer.has_ended_for(reader, write):
                break
        else:
            return []
        views = []
        for cell in history.cells(region):
            view = self._view(history, reader, cell)
            if not view.unseen:
                continue
            overwritten = view.overwritten
            for other in history.cells(cell.region):
                if other is not cell:
                    overwritten = max(overwritten, self._view(history, reader, other).overwritten)
            if overwritten > view.oldest().number:
                later = [(writes, _first_after(writes, first, overwritten)) for writes, first in view.unseen]
                view.unseen = [(writes, first) for writes, first in later if first < len(writes)]
            if view.unseen:
                views.append(view)
        return views

    def _view(self, history: WriteHistory, reader: Agent, cell: WriteCell) -> View:
        view = View(cell)
        for writes in list(cell.series.values())[::-1]:
            if writes[-1].number < view.overwritten:
                break
            seen = self._count_seen(history, reader, writes)
            if seen:
                last = writes[seen - 1]
                view.newest_seen = max(view.newest_seen, last.number)
                if last.adds is None:
                    view.overwritten = max(view.overwritten, last.number)
            if seen < len(writes):
                view.unseen.append((writes, seen))
        return view

    def _count_seen(self, history: WriteHistory, reader: Agent, writes: list[Write]) -> int:
        """A reader has seen a first part of each series, so a binary search finds its end."""
        if self._observer.has_seen(reader, writes[-1]):
            return len(writes)
        low, high = 0, len(writes) - 1
        while low < high:
            middle = (low + high) // 2
            if self._observer.has_seen(reader, writes[middle]):
                low = middle + 1
            else:
                high = middle
        if history.shown:
            series = writes[0].series
            shown = max(history.shown.get((series, _serial(reader)), 0), history.shown.get((series, EVERYONE), 0))
            return _first_after(writes, low, shown)
        return low


def is_updated(instruction: Instruction, read: Region) -> bool:
    """Whether `read` is the first half of an atomic update."""
    if instruction.atomic:
        for each in instruction.writes:
            if each.space is read.space and each.key == read.key:
                return True
    return False


def _store(region: Region, value: bytes) -> None:
    if region.dense:
        region.space.bytes[region.start : region.end] = value
    else:
        region.store(np.frombuffer(value, np.uint8))


def _shared_part(polled: Region, written: Region) -> Region:
    if polled.dense and written.dense:
        start = max(polled.start, written.start)
        return Region(polled.space, start, min(polled.end, written.end) - start)
    if written.dense and written.start <= polled.start and polled.end <= written.end:
        return polled
    offsets = np.add.outer(polled.piece_starts(), np.arange(polled.width)).reshape(-1)
    inside = polled.pick(written.covered(polled.start, polled.end), polled.start)
    return Region.scattered(polled.space, offsets[inside], 1)


def _before(instruction: Instruction, written: Region, part: Region) -> bytes:
    if instruction.run is None and instruction.previous is not None:
        return part.pick(instruction.previous, written.start).tobytes()
    return bytes_of(part)


def _first_after(writes: list[Write], low: int, number: int) -> int:
    high = len(writes)
    while low < high and writes[low].number <= number:
        middle = (low + high) // 2
        if writes[middle].number <= number:
            low = middle + 1
        else:
            high = middle
    return low


def _serial(reader: Agent) -> int:
    """A core's pipes are one reader."""
    return reader.serial if reader.core is None else reader.core.scalar.serial
