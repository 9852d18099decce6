"""Which of a Python kernel's queue buffers are free, and which are queued. Each is known by its offset."""

from __future__ import annotations

from typing import Any, Final, final

from ascendsim.isa.basic.sync import queues, slots
from ascendsim.isa.positions import TPosition
from ascendsim.isa.prepared import ActionCall
from ascendsim.machine.core import scalar_unit
from ascendsim.machine.sites import UNKNOWN_SITE


@final
class _Buffer:
    def __init__(self, src: TPosition, dst: TPosition, offset: int) -> None:
        self.offset: Final = offset
        self.is_busy = False
        self.alloc: Final = ActionCall(UNKNOWN_SITE, slots.Alloc, (src, dst, offset))
        self.put: Final = ActionCall(UNKNOWN_SITE, slots.Put, (src, dst, offset))
        self.take: Final = ActionCall(UNKNOWN_SITE, slots.Take, (src, dst, offset))
        self.free: Final = ActionCall(UNKNOWN_SITE, slots.Free, (src, dst, offset))


@final
class QueueBuffers:
    """`core` may be a thread that stands in for one. `ends` are a call's own positions, if it names any."""

    def __init__(self, src: TPosition, dst: TPosition, depth: int, start: int, count: int, size: int) -> None:
        self._src, self._dst, self._depth, self._start, self._size = src, dst, depth, start, max(size, 1)
        self._buffers: Final = [_Buffer(src, dst, start + index * size) for index in range(count)]
        self._cursor = 0  # buffers are handed out in turn, whatever order they were freed in
        self.queued: Final[list[tuple[int, Any]]] = []  # offsets and user tags

    def has_idle(self) -> bool:
        return not all(buffer.is_busy for buffer in self._buffers)

    def alloc(self, core: object) -> int:
        count = len(self._buffers)
        if not self.has_idle():
            self._misused(core, queues.QueueMisuse.NONE_FREE, count)
        index = self._cursor
        while self._buffers[index].is_busy:
            index = (index + 1) % count
        buffer = self._buffers[index]
        buffer.is_busy, self._cursor = True, (index + 1) % count
        buffer.alloc.run(core)
        return buffer.offset

    def free(self, core: object, offset: int) -> None:
        buffer = self._busy_at(core, offset)
        buffer.is_busy = False
        buffer.free.run(core)

    def await_frees(self, core: object) -> None:
        for buffer in self._buffers:
            buffer.alloc.run(core)

    def put(self, core: object, offset: int, tag: object, ends: tuple[TPosition, TPosition] | None) -> None:
        buffer = self._busy_at(core, offset)
        if self._depth:
            if len(self.queued) >= self._depth:
                self._misused(core, queues.QueueMisuse.FULL, self._depth)
            self.queued.append((buffer.offset, tag))
        if ends is None:
            buffer.put.run(core)
        else:
            slots.put(core, ends[0], ends[1], buffer.offset)

    def take(self, core: object, ends: tuple[TPosition, TPosition] | None) -> tuple[int, Any]:
        if not self.queued:
            self._misused(core, queues.QueueMisuse.EMPTY, 0)
        offset, tag = self.queued.pop(0)
        self._take(core, self._buffers[(offset - self._start) // self._size], ends)
        return offset, tag

    def take_in_place(self, core: object, offset: int, ends: tuple[TPosition, TPosition] | None) -> int:
        buffer = self._busy_at(core, offset)
        self._take(core, buffer, ends)
        return buffer.offset

    def _take(self, core: object, buffer: _Buffer, ends: tuple[TPosition, TPosition] | None) -> None:
        if ends is None:
            buffer.take.run(core)
        else:
            slots.take(core, ends[0], ends[1], buffer.offset)

    def _busy_at(self, core: object, offset: int) -> _Buffer:
        index = (offset - self._start) // self._size
        if not 0 <= index < len(self._buffers) or not self._buffers[index].is_busy:
            self._misused(core, queues.QueueMisuse.FOREIGN, 0)
        return self._buffers[index]

    def _misused(self, core: object, what: queues.QueueMisuse, limit: int) -> None:
        what = what if self._buffers else queues.QueueMisuse.NO_BUFFERS
        queues.misused(scalar_unit(core), what, self._src, self._dst, limit)
