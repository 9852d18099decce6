"""Says how much a point differs from those that ran, and what it will cost."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from ascendsim.host.ops.host_functions import Tiling
from ascendsim.optest.data import numpy_type
from ascendsim.optest.sweep.templates import Point, Sizes

Features = dict[Hashable, float]  # each with its weight
_MOST_NUMBERS = 96
_LEAST_TILE = 16
_REMEMBERED = 150


def numbers_of(tiling: Tiling) -> dict[int, int]:
    """The 32-bit words of the tiling data that are not 0, by position. The layout of its fields is not known here."""
    words = np.frombuffer(tiling.data[: len(tiling.data) // 4 * 4], np.uint32)
    return {int(at): int(words[at]) for at in np.flatnonzero(words)[:_MOST_NUMBERS]}


def features_of(point: Point, tiling: Tiling, cores: int) -> Features:
    key, pattern, numbers = tiling.key, point.template.pattern, numbers_of(tiling)
    width = min(numpy_type(name).itemsize for name in point.types if name)
    features: Features = {
        ("key", key): 20,
        ("types", key, point.types): 3,
        ("template", point.template): 2,
        ("blocks", key, min(tiling.blocks, 3), tiling.blocks >= cores): 2,
        ("zeros", key, tuple(min(number, 2) for number in numbers.values()), tuple(numbers)): 3,
    }
    for variable, size in enumerate(point.sizes):
        features["size", pattern, variable, size.bit_length()] = 1.5
        features["tail", key, pattern, variable, width, _tail(size * width), size > 4096] = 1
        for at, number in numbers.items():
            if _LEAST_TILE <= number < size and (rest := (size + 1) % number) < 3:
                features["at a tile's end", key, variable, at, rest] = 4
    features.update(dict.fromkeys(_number_features(key, numbers, width), 4 / math.sqrt(len(numbers) + 4)))
    return features


def _number_features(key: int, numbers: dict[int, int], width: int) -> Iterator[Hashable]:
    first_with: dict[int, int] = {}
    for at, number in numbers.items():
        yield key, at, "magnitude", number.bit_length()
        yield key, at, "tail", _tail(number * width), number * width > 256
        yield key, at, "equals", first_with.setdefault(number, at)  # as when the last tile is whole


def _tail(count: int) -> int:
    """How these many bytes end: at a repeat, at a block, or in the first or second half of one."""
    return 0 if count % 256 == 0 else 1 if count % 32 == 0 else 2 + (count % 32 > 16)


class Novelty:
    def __init__(self) -> None:
        self._counts: Counter[Hashable] = Counter()

    def of(self, features: Features) -> float:
        counts = self._counts
        return sum(weight / (1 + counts[name]) ** 2 for name, weight in features.items())

    def note(self, features: Features) -> None:
        self._counts.update(features.keys())


class _Measured(NamedTuple):
    sizes: Sizes
    key: int
    cost: float


class Costs:
    """A cost is the kernel's estimated microseconds times its blocks. Unlike the wall clock, it repeats exactly."""

    def __init__(self) -> None:
        self._measured: dict[Hashable, deque[_Measured]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))

    def note(self, point: Point, key: int, cost: float) -> None:
        self._measured[point.template.pattern].append(_Measured(point.sizes, key, cost))

    def guess(self, point: Point, key: int) -> float:
        """From the most similar point that ran."""

        def distance(other: _Measured) -> float:
            ratios = (new / old for new, old in zip(point.sizes, other.sizes, strict=True))
            return sum(abs(math.log(ratio)) for ratio in ratios) + 2 * (other.key != key)

        if (nearest := min(self._measured[point.template.pattern], key=distance, default=None)) is None:
            return point.elements / 50
        ratios = [new / old for new, old in zip(point.sizes, nearest.sizes, strict=True)]
        return float(nearest.cost * math.prod(ratio ** (0.6 if ratio > 1 else 0.4) for ratio in ratios))

    def bound(self, point: Point) -> float:
        """What it costs at most, if the cost grows no faster than each dimension."""
        return min(
            (
                other.cost * math.prod(max(new / old, 1) for new, old in zip(point.sizes, other.sizes, strict=True))
                for other in self._measured[point.template.pattern]
            ),
            default=point.elements,
        )
