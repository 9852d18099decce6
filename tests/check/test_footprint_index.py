import random
from types import SimpleNamespace

import numpy as np

from ascendsim.check.accesses import Access
from ascendsim.check.clocks import Component, Group
from ascendsim.check.footprint_index import Entry, FootprintIndex
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.regions import Region, Space

SIZE, LINE = 1 << 18, 64
SPACE = Space("memory", 1 << 30, SIZE, SIZE, on_chip=False)  # its bytes are never touched
COMPONENT = Component(Group(None, None, 0), 0, "")


def entry_of(region):
    return Entry(Access(COMPONENT, 1, Instruction(""), region, True), 1)


def random_region(rng):
    origin, width = rng.randrange(SIZE // 4, SIZE // 2), rng.choice([1, 4, 32, 33, 100, 700])
    pitch = rng.choice([96, 1000, 2048, 4100, -1000, rng.randrange(1, 3000)])
    dims = rng.choice([[], [(rng.randrange(2, 12), pitch)], [(2, 9 * pitch), (4, pitch)], [(3, 5000), (4, pitch)]])
    return Region.strided(SPACE, origin, width, *dims)


def described(region):
    covered = np.flatnonzero(region.covered(0, SIZE))
    return SimpleNamespace(entry=entry_of(region), bytes=covered, lines=set((covered // LINE).tolist()))


def test_it_finds_every_footprint_that_shares_a_line_or_has_a_byte_in_a_range():
    rng, index, kept = random.Random(0), FootprintIndex(), []
    for _ in range(500):
        region = random_region(rng)
        new = described(region)
        found = index.near(region.start // LINE * LINE, -(-region.end // LINE) * LINE, region)
        assert len(found) == len(set(found))
        assert {each.entry for each in kept if not each.lines.isdisjoint(new.lines)} <= set(found)
        start, end = region.start, region.start + region.width
        wanted = {each.entry for each in kept if each.bytes.searchsorted(start) < each.bytes.searchsorted(end)}
        assert wanted <= set(index.near(start, end, None))
        index.add(new.entry)
        kept.append(new)


def test_a_column_is_compared_only_with_its_neighbours():
    index = FootprintIndex()
    columns = [Region.strided(SPACE, column * LINE, 4, (8, 500 * LINE)) for column in range(500)]
    for column in columns:
        index.add(entry_of(column))
    found = index.near(columns[200].start, columns[200].end, columns[200])
    assert [entry.start // LINE for entry in found] == [199, 200, 201]
