"""Holds a kernel to the extents of its launch, so that an overrun is found even inside a memory pool.

An allocation that holds none of the extents is not judged here.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ascendsim.machine.agents import Agent
from ascendsim.machine.blocks import KernelRun
from ascendsim.machine.core import Core
from ascendsim.machine.extents import Extent, extents_in, meant_by
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.problems.extents import PastExtent
from ascendsim.machine.regions import Region, Space
from ascendsim.support.mapping import array_at


def _ending_later(one: Extent, other: Extent) -> Extent:
    return other if other.end >= one.end else one


class _Table:
    """The extents in one allocation. They may overlap, as when an operator works in place."""

    def __init__(self, extents: list[Extent]) -> None:
        self.extents = extents
        self._starts = [extent.address for extent in extents]
        self._furthest = list(accumulate(extents, _ending_later))

    def at(self, address: int) -> Extent | None:
        """Of those that start no later, the one that ends last."""
        index = bisect_right(self._starts, address)
        return self._furthest[index - 1] if index else None

    def holds(self, start: int, end: int, write: bool) -> bool:
        extent = self.at(start)
        return extent is not None and end <= (extent.end if write else extent.limit(write))

    def stray_pieces(self, region: Region, write: bool) -> NDArray[np.int64]:
        starts = region.piece_starts()
        limits = np.array([0, *(extent.end if write else extent.limit(write) for extent in self._furthest)])
        addresses = starts + region.space.address
        return starts[addresses + region.width > limits[np.searchsorted(self._starts, addresses, "right")]]


class _LaunchExtents:
    def __init__(self, run: KernelRun) -> None:
        self._extents = run.launch.extents
        self._tables: dict[Space, _Table | None] = {}

    def table(self, space: Space) -> _Table | None:
        if space not in self._tables:
            inside = extents_in(space, self._extents)
            self._tables[space] = _Table(inside) if inside else None
        return self._tables[space]

    def suspects(self, instruction: Instruction) -> Iterator[tuple[_Table, Region, bool]]:
        """The regions that no single extent holds."""
        for regions, write in ((instruction.reads, False), (instruction.writes, True)):
            for region in regions:
                space = region.space
                if space.on_chip or not region.width:
                    continue
                table = self.table(space)
                if table and not table.holds(space.address + region.start, space.address + region.end, write):
                    yield table, region, write

    def was_handed(self, table: _Table, region: Region) -> bool:
        """Whether the kernel was given an address, as a number, that leads to these bytes."""
        start = region.space.address + region.start
        below = table.at(start)
        lowest = region.space.address if below is None else below.end
        return bool(((self._numbers >= lowest) & (self._numbers <= start)).any())

    @cached_property
    def _numbers(self) -> NDArray[np.int64]:
        holders = [extent for extent in self._extents if extent.may_hold_addresses]
        words = [array_at(extent.address, extent.size // 8 * 8).view(np.int64) for extent in holders]
        return np.setdiff1d(np.concatenate([np.zeros(0, np.int64), *words]), [each.address for each in self._extents])


def allowed_around(core: Core, space: Space, offset: int) -> tuple[int, int]:
    """Bounds in `space`, near `offset`, between which every access is within the launch's extents. May be empty."""
    table = core.block.run.state(_LaunchExtents).table(space) if core.launch.extents else None
    if table is None:
        return 0, space.size
    extent = table.at(space.address + offset)
    return (0, 0) if extent is None else (extent.address - space.address, extent.end - space.address)


def check_extents(agent: Agent, core: Core, instruction: Instruction) -> None:
    known = core.block.run.state(_LaunchExtents)
    for table, region, write in known.suspects(instruction):
        strays: Sequence[Region] = [region] if instruction.run is not None else _strays(table, region, write)
        for stray in strays:
            extent = meant_by(stray, table.extents)
            if extent is not None and not known.was_handed(table, stray):
                problem = PastExtent.of(extent, stray, write, core.task.site)
                core.system.findings.report(problem, at=instruction.site, agent=agent)


def _strays(table: _Table, region: Region, write: bool) -> list[Region]:
    """Native code merges the accesses of a line, and one line may well visit several tensors."""
    if not region.dense:
        return [Region(region.space, int(start), region.width) for start in table.stray_pieces(region, write)[:1]]
    start, end = region.address, region.address + region.width
    first = last = table.at(start)
    while last is not None and last.end < end and (following := table.at(last.end)) is not last:
        last = following
    if first is None or last is None or first is last or end > last.end:
        return [region]
    return [] if end == last.end or first.parameter == last.parameter else [region]
