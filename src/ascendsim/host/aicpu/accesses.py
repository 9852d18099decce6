"""A native kernel's accesses: windows are opened before them, and the checks see them when the windows close.

The hooks report what compiled AI CPU code does. What any other code writes is found by comparing each window with a
copy; what it reads stays unseen.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendsim.host.aicpu.daemon import link
from ascendsim.machine.agents import Agent
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import BLOCK, Allocation, Surroundings
from ascendsim.machine.polls.aicpu import AicpuPolls
from ascendsim.machine.polls.writes import HeldBack
from ascendsim.machine.regions import Region, Space
from ascendsim.machine.sites import Site
from ascendsim.support.mapping import round_up

_CHUNK = 1 << 20
_MOST_RUNS = 64


class _Chunk(NamedTuple):
    region: Region
    copy: NDArray[np.uint8]  # as the checks know it
    held_back: HeldBack | None
    site: Site


def load(region: Region, site: Site, *, bulk: bool = False) -> Instruction:
    # Not cached: the AI CPU's reads are coherent. A copy of a structure takes its padding along, which is no use of it.
    return Instruction("an AI CPU load", [region], site=site, consumes=not bulk, tensors=False)


def store(region: Region, site: Site, *, cached: bool = True) -> Instruction:
    return Instruction("an AI CPU store", (), [region], site=site, cached=cached, tensors=False)


def _is_remapped(space: Space) -> bool:
    """Reserved addresses show other pages in the machine than in a scheduler, which therefore works on a copy."""
    return type(space) is not Allocation


class Windows:
    def __init__(self, agent: Agent, polls: AicpuPolls) -> None:
        self._agent, self._polls = agent, polls
        self._chunks: dict[tuple[Space, int], _Chunk] = {}
        self._unseen: set[tuple[Space, int]] = set()  # chunks that code without hooks has touched
        self._recorded: list[tuple[Region, int, Site]] = []
        self.site = agent.task.site if agent.task else Site()  # of what is being opened or shown
        self.polled: list[tuple[Region, Site]] = []
        self.polls_atomically = False
        self.disturbed = False  # a host may have written since they were opened

    def open(self, address: int, size: int, flags: int, site: Site) -> bytes:
        """The window around an access. Raises Fault."""
        self.site, memory = site, self._agent.system.memory
        allocation, write = memory.locate(address), bool(flags & link.WRITES)
        access = Region(allocation, address - allocation.address, size)
        # Code without hooks gets whole pages, whose excess could not be dropped.
        reached = (allocation.checked if flags & link.UNSEEN else allocation.reach)(access, write=write)
        indices = range(max(access.start, 0) // _CHUNK, (min(access.end, allocation.capacity) - 1) // _CHUNK + 1)
        for index in indices:
            if (allocation, index) not in self._chunks:
                region = Region(allocation, index * _CHUNK, min(_CHUNK, allocation.capacity - index * _CHUNK))
                allocation.prepare(region.start, region.end)
                # An atomic update needs the latest value, and an unseen poll would never get it.
                is_latest = flags & (link.UPDATES | link.UNSEEN)
                held_back = None if is_latest else self._agent.system.write_log.hold_back(self._agent, region)
                self._chunks[allocation, index] = _Chunk(region, region.load().copy(), held_back, site)
                if _is_remapped(allocation):
                    os.pwrite(memory.fd, region.load().data, region.address - memory.base)
            if flags & link.UNSEEN:
                self._unseen.add((allocation, index))
        if reached is not access:
            self._agent.system.findings.report(allocation.overrun(access, write), at=site, agent=self._agent)
            reached.space.prepare(reached.start, reached.end)
            return link.WINDOW.struct.pack(address, address + size, address + size * write)
        end = min(indices.stop * _CHUNK, allocation.capacity)
        bounds = (indices.start * _CHUNK, end, min(end, round_up(allocation.size, BLOCK)))
        return link.WINDOW.struct.pack(*(allocation.address + bound for bound in bounds))

    def record(self, payload: bytes, site_of: Callable[[bytes], Site]) -> None:
        memory = self._agent.system.memory
        for address, width, count, stride, flags, packed_site in link.ACCESS.struct.iter_unpack(payload):
            self.site = site_of(packed_site)
            allocation = memory.locate(address)
            region = Region.strided(allocation, address - allocation.address, width, (count, stride))
            self._recorded.append((allocation.reach(region, write=bool(flags & link.WRITES)), flags, self.site))

    def close(self) -> None:
        """Show the checks all that happened in them. Raises Fault."""
        self.polled, self.polls_atomically = [], False
        if not self._chunks and not self._recorded:
            return
        try:
            self._fetch_remapped()
            instructions = [self._instruction(*access) for access in self._recorded]
            instructions += [each for chunk in self._chunks.values() for each in self._other_writes(chunk)]
            self._restore([region for instruction in instructions for region in instruction.writes])
            unseen = [self._chunks[key].region for key in self._unseen]
        finally:
            self.abandon()
        for region in unseen:  # a store may leave a byte as it was
            self._agent.observer.define(region)
        for instruction in instructions:
            self.site = instruction.site
            for region in instruction.writes:
                assert isinstance(region.space, Allocation)
                region.space.checked(region, write=True)
            if instruction.reads:
                read = (instruction.reads[0], instruction.site)
                self._polls.before_read(*read, repeated=read in self.polled)
            else:
                self._polls.progress()
            self._agent.perform(instruction)

    def abandon(self) -> None:
        self._restore([])
        self._chunks, self._unseen, self._recorded, self.disturbed = {}, set(), [], False

    def _fetch_remapped(self) -> None:
        memory = self._agent.system.memory
        for region, copy, _, _ in self._chunks.values():
            if _is_remapped(region.space):
                theirs = np.frombuffer(os.pread(memory.fd, region.size, region.address - memory.base), np.uint8)
                np.copyto(region.load(), theirs, where=theirs != copy)

    def _instruction(self, region: Region, flags: int, site: Site) -> Instruction:
        if flags & link.REPEATED:
            self.polled.append((region, site))
            self.polls_atomically |= bool(flags & (link.ATOMIC | link.UPDATES))
        if flags & link.UPDATES:
            instruction = Instruction("an AI CPU atomic", [region], [region], site=site, atomic=True, consumes=True)
        elif flags & link.WRITES:
            instruction = store(region, site, cached=not flags & link.ATOMIC)
        else:
            instruction = load(region, site, bulk=bool(flags & link.BULK))
        instruction.flag = bool(flags & link.ATOMIC and not flags & link.UPDATES)
        if isinstance(region.space, Surroundings):
            region.space.prepare(region.start, region.end)  # drops the excess, before it is taken for another write
        elif instruction.writes:
            instruction.previous = self._overwritten(region)
        return instruction

    def _overwritten(self, region: Region) -> NDArray[np.uint8] | None:
        """What the region held before, if it lies in one chunk. The copies then hold what it holds now."""
        first, last = region.start // _CHUNK, (region.end - 1) // _CHUNK
        if first == last:
            copy, base = self._chunks[region.space, first].copy, first * _CHUNK
            previous = copy[region.start - base : region.end - base].copy()
            region.put(copy, region.load(), base)
            return previous
        for index in range(first, last + 1):
            chunk = self._chunks[region.space, index]
            start, end = max(region.start, chunk.region.start), min(region.end, chunk.region.end)
            target = chunk.copy[start - chunk.region.start : end - chunk.region.start]
            np.copyto(target, region.space.array[start:end], where=region.dense or region.covered(start, end))
        return None

    def _other_writes(self, chunk: _Chunk) -> Iterator[Instruction]:
        space, base, now = chunk.region.space, chunk.region.start, chunk.region.load()
        changed = now != chunk.copy
        if not changed.any():
            return
        if self.disturbed:
            self._agent.observer.define(chunk.region)
            return
        edges = np.flatnonzero(np.diff(changed, prepend=False, append=False)).reshape(-1, 2)
        if len(edges) > _MOST_RUNS:
            regions = [Region.scattered(space, np.flatnonzero(changed) + base, 1)]
        else:
            regions = [Region(space, base + start, end - start) for start, end in edges.tolist()]
        for region in regions:
            # Whether such code has a barrier cannot be seen either.
            instruction = store(region, chunk.site, cached=False)
            instruction.previous = chunk.copy[region.start - base : region.end - base]
            yield instruction

    def _restore(self, written: list[Region]) -> None:
        held = {key: chunk for key, chunk in self._chunks.items() if chunk.held_back is not None}
        own = [(region, region.load().copy()) for region in written] if held else []
        for key, chunk in held.items():
            assert chunk.held_back is not None
            chunk.held_back.restore()
            self._chunks[key] = chunk._replace(held_back=None)
        for region, values in own:
            region.store(values)
