"""On-chip buffers. Only running cores have any, so they come from a pool that the process shares."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import Any, Final

from ascendsim.machine.chips import Arch, BufferKind, Chip
from ascendsim.machine.findings import Fault
from ascendsim.machine.memory import LAST_BASE, OutOfMemoryError
from ascendsim.machine.problems.operands import PastBuffer
from ascendsim.machine.regions import Region, Space
from ascendsim.support.mapping import map_at

# A buffer starts at base + (kind << 24), and bases are 4 GiB apart: a truncated pointer is an offset, as on the chip.
KIND_SHIFT: Final = 24
_STORAGE_STEP: Final = 1 << 32
FIRST_STORAGE, LAST_STORAGE = LAST_BASE, 0x5000_0000_0000

ALIGNMENT = {BufferKind.L0A: 512, BufferKind.L0B: 512, BufferKind.L0C: 64, BufferKind.BT: 64, BufferKind.FB: 64}


class Buffer(Space):
    __slots__ = ("alignment", "kind")

    def __init__(self, kind: BufferKind, address: int, size: int) -> None:
        super().__init__(kind.name, address, size, size, on_chip=True)
        self.kind = kind
        self.alignment = ALIGNMENT.get(kind, 32)

    def checked(self, region: Region, *, write: bool = False) -> Region:
        if region.start < 0 or region.end > self.size:
            raise Fault(PastBuffer(region, write))
        return region


class Bound:
    """Something prepared that has looked up state of the running core."""

    def unbind(self) -> None:
        """Forget that state."""


class Storage:
    """The buffers of one running core."""

    def __init__(self, chip: Chip, base: int, kinds: tuple[BufferKind, ...], idle: list[Storage]) -> None:
        self.base = base
        self.idle: Final = idle  # those like it that no core has
        self.buffers = {kind: Buffer(kind, base + (kind << KIND_SHIFT), chip.buffer_bytes[kind]) for kind in kinds}
        # Front ends keep calls here that they have prepared against these very buffers.
        self.prepared: dict[Hashable, Any] = {}
        self.bound: list[Bound] = []

    def unbind(self) -> None:
        """The running core has ended, or has replaced some of its state."""
        for each in self.bound:
            each.unbind()
        self.bound.clear()

    def reset(self, fresh_byte: int) -> None:
        for buffer in self.buffers.values():
            buffer.array.fill(fresh_byte)
            buffer.notes.clear()


class _Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next_base = FIRST_STORAGE
        self._idle: dict[tuple[Arch, tuple[BufferKind, ...]], list[Storage]] = {}

    def acquire(self, chip: Chip, kinds: tuple[BufferKind, ...], fresh_byte: int) -> Storage:
        with self._lock:
            idle = self._idle.setdefault((chip.arch, kinds), [])
            storage = idle.pop() if idle else Storage(chip, self._map(), kinds, idle)
        storage.reset(fresh_byte)
        return storage

    def release(self, storage: Storage) -> None:
        storage.unbind()
        for buffer in storage.buffers.values():
            buffer.notes.clear()
        storage.idle.append(storage)

    def _map(self) -> int:
        while self._next_base < LAST_STORAGE:
            base, self._next_base = self._next_base, self._next_base + _STORAGE_STEP
            if map_at(base, len(BufferKind) << KIND_SHIFT):
                return base
        raise OutOfMemoryError("no address space for another running core")


POOL: Final = _Pool()
