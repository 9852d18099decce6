"""Range sets and regions against plain sets of bytes."""

import random

import numpy as np

from ascendsim.machine.regions import Region, Space
from ascendsim.support.ranges import RangeSet

SIZE = 200


def test_a_range_set_agrees_with_a_mask():
    rng, ranges, mask = random.Random(1), RangeSet(), np.zeros(SIZE, bool)
    for _ in range(3000):
        start, end = sorted(rng.choices(range(SIZE + 1), k=2))
        assert ranges.intersects(start, end) == mask[start:end].any()
        assert sum(high - low for low, high in ranges.within(start, end)) == mask[start:end].sum()
        action = rng.choice(["add", "remove", "assign"])
        if action == "assign":
            mask[start:end] = [rng.random() < 0.7 for _ in range(start, end)]
            ranges.assign(start, mask[start:end])
        else:
            getattr(ranges, action)(start, end)
            mask[start:end] = action == "add"
        np.testing.assert_array_equal(ranges.mask(0, SIZE), mask)
        assert ranges.edges() == sorted(set(ranges.edges()))


def random_region(rng, space):
    """A region, and its bytes in order."""
    width = rng.randint(1, 4)
    if rng.random() < 0.3:
        starts = [rng.randrange(SIZE - width) for _ in range(rng.randint(1, 5))]
        return Region.scattered(space, np.array(starts), width), [at + i for at in starts for i in range(width)]
    dims = [(rng.randint(1, 3), rng.choice([width, 0, 8, 8, -8, 12])) for _ in range(rng.randint(0, 2))]
    starts = [origin := rng.randint(60, 120)]
    for count, stride in dims:
        starts = [at + step * stride for at in starts for step in range(count)]
    return Region.strided(space, origin, width, *dims), [at + i for at in starts for i in range(width)]


def test_regions_agree_with_lists_of_bytes():
    rng, memory = random.Random(2), np.arange(SIZE, dtype=np.uint8)
    space = Space("memory", memory.ctypes.data, SIZE, SIZE, on_chip=False)
    for _ in range(2000):
        (one, ones), (other, others) = random_region(rng, space), random_region(rng, space)
        assert one.load().tolist() == ones
        assert (one.start, one.end, one.size) == (min(ones), max(ones) + 1, len(ones))
        assert one.overlaps(other) == bool(set(ones) & set(others))
        assert np.flatnonzero(one.covered(0, SIZE)).tolist() == sorted(set(ones))


def test_a_range_set_with_very_many_ranges_agrees_with_a_mask():
    size = 200_000
    rng, ranges, mask = random.Random(2), RangeSet(0, size), np.ones(size, bool)
    for step in range(30_000):
        start = rng.randrange(size - 40)
        end = start + rng.randrange(8)
        if step % 10 == 0:
            ranges.add(start, end)
            mask[start:end] = True
        elif step % 10 == 1:
            mask[start:end] = [rng.random() < 0.5 for _ in range(end - start)]
            ranges.assign(start, mask[start:end])
        else:
            ranges.remove(start, end)
            mask[start:end] = False
        if step == 25_000:
            assert len(ranges.edges()) > 10_000
            ranges.remove(0, size // 2)
            mask[: size // 2] = False
        low = max(start - rng.randrange(8), 0)
        high = low + rng.randrange(16)
        assert ranges.intersects(low, high) == mask[low:high].any()
        assert ranges.mask(low, high).tolist() == mask[low:high].tolist()
    assert ranges.edges() == np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
