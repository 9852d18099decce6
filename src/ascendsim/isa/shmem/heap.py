"""One PE's symmetric heap. Equal sequences of calls give equal offsets on every PE."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections import deque
from operator import attrgetter
from typing import NamedTuple

from ascendsim.machine.memory import Allocation
from ascendsim.machine.sites import Site
from ascendsim.support.mapping import round_up

GRANULE = 512  # keeps blocks apart in every cache
_REMEMBERED_FREES = 256
_START = attrgetter("start")


class Block(NamedTuple):
    start: int
    end: int
    site: Site


class Heap:
    def __init__(self, memory: Allocation) -> None:
        self.memory = memory
        self.blocks: list[Block] = []  # by offset
        self.freed: deque[tuple[Block, Site]] = deque(maxlen=_REMEMBERED_FREES)

    def holds(self, address: int) -> bool:
        return 0 <= address - self.memory.address < self.memory.size

    @property
    def free_bytes(self) -> int:
        return self.memory.size - sum(block.end - block.start for block in self.blocks)

    def allocate(self, size: int, alignment: int, site: Site) -> Block | None:
        """The first gap that fits."""
        start = 0
        for following in [*self.blocks, Block(self.memory.size, self.memory.size, site)]:
            start = round_up(start, max(alignment, GRANULE))
            if start + size <= following.start:
                block = Block(start, start + size, site)
                insort(self.blocks, block, key=_START)
                return block
            start = following.end
        return None

    def free(self, block: Block, site: Site) -> None:
        self.blocks.remove(block)
        self.freed.appendleft((block, site))

    def block_at(self, offset: int) -> Block | None:
        index = bisect_right(self.blocks, offset, key=_START)
        return self.blocks[index - 1] if index and offset < self.blocks[index - 1].end else None

    def freed_at(self, offset: int) -> tuple[Block, Site] | None:
        return next((entry for entry in self.freed if entry[0].start <= offset < entry[0].end), None)
