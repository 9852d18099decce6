"""The log of small writes to device memory, which lets a reader get the bytes from before a write.

A write stays in the log until every agent is ordered after it. The index is built only when an unordered reader comes.
The write of a plan is kept as its `WriteTransfer`, and becomes a `Write` only then too.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from ascendsim.machine.instructions import Instruction
from ascendsim.machine.observer import Observer
from ascendsim.machine.plans import WriteTransfer
from ascendsim.machine.regions import Region, Space
from ascendsim.support import words
from ascendsim.support.ranges import RangeSet

if TYPE_CHECKING:
    from ascendsim.machine.agents import Agent
    from ascendsim.machine.tasks import Task

FLAG_BYTES: Final = 512  # the largest write that is always logged
POLL_BYTES: Final = 16384  # the largest read that writes are held back from
_BYTES_AT: Final = words.bytes_at
_BUCKET_SHIFT: Final = 9
_EVERYONE: Final = -1
# A loop that is not seen to spin must still get the write in the end. Its race is reported either way.
_MOST_REFUSALS: Final = 1 << 14


class Write:
    def __init__(
        self, task: Task | None, writer: int, instruction: Instruction, region: Region, previous: bytes, number: int
    ) -> None:
        """`writer` is its agent's serial."""
        self.region, self.number = region, number
        self.previous = previous  # empty for a large write, which only ends the history of its bytes
        self.value = b""
        self.site, self.task = instruction.site, task
        self.atomic, self.adds = instruction.atomic, instruction.adds
        # One writer's writes to the same bytes. Each of a host's stands alone, as each is a task of its own.
        self.series: Hashable = (region.key, -number if task is None else writer)
        self.access: Any = None  # for the observer

    def changes(self, wanted: RangeSet) -> bool:
        """Whether it gives one of these bytes a new value."""
        region = self.region
        if self.previous == self.value or not wanted.intersects(region.start, region.end):
            return False
        if not region.dense:
            differs = np.frombuffer(self.previous, np.uint8) != np.frombuffer(self.value, np.uint8)
            return bool((differs & region.pick(wanted.mask(region.start, region.end), region.start)).any())
        base = region.start
        parts = wanted.within(base, region.end)
        return any(
            self.previous[low - base : high - base] != self.value[low - base : high - base] for low, high in parts
        )


class _Cell:
    """The writes with one footprint."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.series: dict[Hashable, list[Write]] = {}  # the one with the newest write last


class _View:
    """What one reader has not seen of a cell."""

    def __init__(self, cell: _Cell) -> None:
        self.cell = cell
        self.unseen: list[tuple[list[Write], int]] = []  # each series from that index on
        self.newest_seen = 0
        self.overwritten = 0  # the newest seen write that replaced the bytes: older ones no longer matter

    def oldest(self) -> Write:
        if len(self.unseen) == 1:
            return self.unseen[0][0][self.unseen[0][1]]
        return min((writes[first] for writes, first in self.unseen), key=_number)

    def value(self) -> bytes:
        oldest = self.oldest()
        if oldest.adds is None or self.newest_seen < oldest.number:
            return oldest.previous
        # Atomic additions commute, so the reader may see a later one, such as its own, and not an earlier one.
        value = bytes_of(self.cell.region)
        for write in sorted((each for writes, first in self.unseen for each in writes[first:]), key=_number)[::-1]:
            if write.adds is None:
                value = write.previous
            else:
                now, after, before = (np.frombuffer(each, write.adds) for each in (value, write.value, write.previous))
                value = (now - (after - before)).tobytes()
        return value


class _History:
    """The logged writes to one allocation."""

    def __init__(self) -> None:
        self.writes: list[Write] = []
        self.transfers: list[WriteTransfer] = []  # later writes, which only the bounds know of yet
        self.newest: dict[object, Write] = {}  # by queue
        self.start, self.end = 1 << 62, 0
        self.shown: dict[tuple[Hashable, int], int] = {}  # by series and reader: seen with no order, up to this number
        self.refusals: dict[tuple[int, str], int] = {}  # by write and core
        self._indexed = 0
        self._cells: dict[Hashable, _Cell] = {}
        self._found: dict[Hashable, list[_Cell]] = {}  # by footprint, since the set of cells last changed
        self._buckets: dict[int, list[_Cell]] = {}

    def add(self, write: Write) -> None:
        self.writes.append(write)
        if write.previous:
            self.newest[None if write.task is None else write.task.queue] = write
            self.start, self.end = min(self.start, write.region.start), max(self.end, write.region.end)

    def add_transfer(self, transfer: WriteTransfer) -> None:
        self.transfers.append(transfer)
        if transfer.previous:
            self.start, self.end = min(self.start, transfer.start), max(self.end, transfer.end)

    def refuse(self, write: Write, reader: str) -> None:
        count = self.refusals[write.number, reader] = self.refusals.get((write.number, reader), 0) + 1
        if count == _MOST_REFUSALS:
            self.shown[write.series, _EVERYONE] = write.number

    def cells(self, region: Region) -> list[_Cell]:
        while self._indexed < len(self.writes):
            self._index(self.writes[self._indexed])
            self._indexed += 1
        found = self._found.get(region.key)
        if found is None:
            found = self._found[region.key] = self._overlapping(region)
        return found

    def _overlapping(self, region: Region) -> list[_Cell]:
        first, last = region.start >> _BUCKET_SHIFT, region.end - 1 >> _BUCKET_SHIFT
        if first == last:
            near = self._buckets.get(first, [])
        elif last - first >= len(self._buckets):
            near = list(self._cells.values())
        else:
            near = list({cell: None for bucket in range(first, last + 1) for cell in self._buckets.get(bucket, [])})
        return [cell for cell in near if cell.region.overlaps(region)]

    def _index(self, write: Write) -> None:
        region = write.region
        if not write.previous:
            for covered in self._overlapping(region):
                self._found.clear()
                del self._cells[covered.region.key]
                for bucket in _buckets_of(covered.region):
                    self._buckets[bucket].remove(covered)
            return
        cell = self._cells.get(region.key)
        if cell is None:
            cell = self._cells[region.key] = _Cell(region)
            self._found.clear()
            for bucket in _buckets_of(region):
                self._buckets.setdefault(bucket, []).append(cell)
        series = cell.series[write.series] = cell.series.pop(write.series, [])
        series.append(write)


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
        self._histories: dict[Space, _History] = {}
        self._watched: dict[Space, dict[object, list[Region]]] = {}  # by the loop that spins on them
        self._count = self._count_at_pruning = 0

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
            if plan.is_dense:
                address: object = plan.end_address - plan.size
                size: object = plan.size
                transfer.previous = _BYTES_AT(address, size)
                plan.run()
                transfer.value = _BYTES_AT(address, size)
            else:
                transfer.previous = bytes_of(transfer.region())
                plan.run()
                transfer.value = bytes_of(transfer.region())
            if history is None:
                history = self._histories[space] = _History()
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
        return sorted(found, key=_number)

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
            history.shown.update({(write.series, _EVERYONE): write.number for write in history.writes})

    def newest(self, region: Region) -> list[Write]:
        """Each writer's newest write to `region`, newest first."""
        history = self._histories.get(region.space)
        if history is None:
            return []
        self._take_in(history)
        cells = history.cells(region)
        return sorted((writes[-1] for cell in cells for writes in cell.series.values()), key=_number, reverse=True)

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
            kept, ended, task = _History(), True, first.task
            for write in history.writes:
                if write.task is not task or task is None:
                    task, ended = write.task, self._observer.has_ended_for(None, write)
                if not ended and (write.previous or kept.writes):
                    kept.add(write)
            for transfer in history.transfers:
                if transfer.task is not task:
                    task, ended = transfer.task, self._observer.has_ended_for(None, self._write_of(transfer))
                if not ended and (transfer.previous or kept.writes or kept.transfers):
                    kept.add_transfer(transfer)
            if kept.writes or kept.transfers:
                kept.shown, self._histories[space] = history.shown, kept
            else:
                del self._histories[space]

    def close(self) -> None:
        self._histories.clear()

    def _take_in(self, history: _History) -> None:
        if history.transfers:
            for transfer in history.transfers:
                history.add(self._write_of(transfer))
            history.transfers = []

    def _write_of(self, transfer: WriteTransfer) -> Write:
        work, region = transfer.plan.instruction, transfer.region()
        write = Write(transfer.task, transfer.agent_serial, work, region, transfer.previous, transfer.number)
        write.value = transfer.value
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
            history = self._histories[part.space] = _History()
        self._take_in(history)
        history.add(write)
        self._observer.write_logged(write, whole)
        return write

    def _views(self, reader: Agent, region: Region) -> list[_View]:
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

    def _view(self, history: _History, reader: Agent, cell: _Cell) -> _View:
        view = _View(cell)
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

    def _count_seen(self, history: _History, reader: Agent, writes: list[Write]) -> int:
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
            shown = max(history.shown.get((series, _serial(reader)), 0), history.shown.get((series, _EVERYONE), 0))
            return _first_after(writes, low, shown)
        return low


def bytes_of(region: Region) -> bytes:
    return region.space.bytes[region.start : region.end].tobytes() if region.dense else region.load().tobytes()


def ranges_of(region: Region) -> list[tuple[int, int]]:
    if region.dense:
        return [(region.start, region.end)]
    return [(start, start + region.width) for start in region.piece_starts().tolist()]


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


def _buckets_of(region: Region) -> set[int]:
    return {
        bucket
        for start, end in ranges_of(region)
        for bucket in range(start >> _BUCKET_SHIFT, (end - 1 >> _BUCKET_SHIFT) + 1)
    }


def _first_after(writes: list[Write], low: int, number: int) -> int:
    high = len(writes)
    while low < high and writes[low].number <= number:
        middle = (low + high) // 2
        if writes[middle].number <= number:
            low = middle + 1
        else:
            high = middle
    return low


def _number(write: Write) -> int:
    return write.number


def _serial(reader: Agent) -> int:
    """A core's pipes are one reader."""
    return reader.serial if reader.core is None else reader.core.scalar.serial
