"""Host memory for the lists that calls hand out by pointer. It belongs to the communicator."""

from __future__ import annotations

import numpy as np

from ascendsim.host.hccl.groups import Member
from ascendsim.machine.chips import KIB
from ascendsim.machine.memory import Allocation
from ascendsim.runtime.hosts import HostThread
from ascendsim.support.mapping import PAGE, round_up

_CHUNK = 64 * KIB
_ALIGNMENT = 16


class HostTables:
    """Get it with `member.state(HostTables)`."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self._allocations: list[Allocation] = []
        self._chunk: Allocation | None = None
        self._used = 0
        self._addresses: dict[bytes, int] = {}
        member.on_destroy.append(self._unmap)

    def allocate(self, host: HostThread, size: int, name: str) -> Allocation:
        allocation = self._member.group.allocate(size, None, host.site, name)
        host.memory.map_pinned(allocation.address, round_up(size, PAGE))
        self._allocations.append(allocation)
        return allocation

    def publish(self, host: HostThread, data: bytes) -> int:
        """An address where the host can read `data`. Asking again costs no more memory."""
        if data not in self._addresses:
            if self._chunk is None or self._used + len(data) >= self._chunk.size:
                self._chunk, self._used = self.allocate(host, max(_CHUNK, len(data) + 1), "HCCL's own lists"), 0
            self._chunk.array[self._used : self._used + len(data)] = np.frombuffer(data, np.uint8)
            self._addresses[data] = self._chunk.address + self._used
            self._used += round_up(len(data) + 1, _ALIGNMENT)
        return self._addresses[data]

    def publish_numbers(self, host: HostThread, numbers: list[int], dtype: str = "<u4") -> tuple[int, int]:
        return self.publish(host, np.array(numbers, dtype).tobytes()), len(numbers)

    def _unmap(self, host: HostThread) -> None:
        for allocation in self._allocations:
            host.memory.unmap_pinned(allocation.address, round_up(allocation.size, PAGE))
