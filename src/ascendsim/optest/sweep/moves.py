"""Proposes new points, with sizes at the edges of blocks, repeats, tiles, cores and UB."""

import math
import random
from collections.abc import Iterator, Sequence

from ascendsim.machine.chips import Chip
from ascendsim.optest.data import numpy_type
from ascendsim.optest.sweep.templates import Point, Template

_BLOCK, _REPEAT, _MOST_REPEATS = 32, 256, 255
_FIELD_LIMITS = (255, 4095, 65535)  # of repeat counts, burst counts, and lengths and strides
_UB_SHARES = (1, 2, 3, 4, 6, 8, 12, 16)
_SMALL = (1, 1, 2, 2, 3, 5, 7)


class Moves:
    def __init__(self, generator: random.Random, chip: Chip, most_elements: int) -> None:
        self._random, self._chip, self._most = generator, chip, most_elements
        self.cores = chip.vector_cores  # that tiling sees now

    def start(self, template: Template) -> Point:
        """Some dimensions stay as in the operator's own case, since it may accept no others."""
        pick, share = self._random.choice, self._random.choice((0, 0.5, 1))
        types = pick(template.all_types) if self._random.random() < 0.3 else template.types
        point = Point(template, template.sizes, types)
        for variable in range(len(point.sizes)):
            if self._random.random() < share:
                point = point.resized(variable, pick((pick(_SMALL), self._random.randint(1, 70))))
        return self.fitted(point, most=min(self._most, 1 << pick((10, 13, 16))))

    def long_axes(self, point: Point) -> Iterator[tuple[Point, tuple[int, int]]]:
        """Each axis in turn, just past the limit of a field, in all or on each core. Also gives which that is."""
        for variable in range(len(point.sizes)):
            for number, limit in enumerate(_FIELD_LIMITS):
                short = point._replace(sizes=tuple(self._random.choice(_SMALL) for _ in point.sizes))
                size = (limit + self._random.choice((2, 3, 8))) * self._random.choice((1, self.cores, self.cores))
                if (longer := self.fitted(short.resized(variable, size), variable)).sizes[variable] > limit:
                    yield longer, (variable, number)

    def step(self, point: Point, numbers: Sequence[int]) -> Point:
        """A neighbour. `numbers` are from the point's tiling data, where the lengths of tiles are."""
        if not point.sizes or self._random.random() < 0.06:
            return point._replace(types=self._random.choice(point.template.all_types))
        variable = self._random.randrange(len(point.sizes))
        move = self._random.choices(
            (
                self._to_edge,
                self._alone,
                self._total_to_edge,
                self._anywhere,
                self._nearby,
                self._to_whole_tiles,
                self._with_multiples,
            ),
            (5, 5, 4, 3, 2, 4, 1),
        )[0]
        return self.fitted(move(point, variable, numbers), variable)

    def fitted(self, point: Point, kept: int | None = None, most: int | None = None) -> Point:
        """Halves other dimensions, and at last the one to keep, until it is not too large."""
        while point.elements > (most or self._most) and max(point.sizes, default=1) > 1:
            others = [at for at, size in enumerate(point.sizes) if size > 1 and at != kept] or [kept or 0]
            variable = self._random.choices(others, [point.sizes[at].bit_length() for at in others])[0]
            point = point.resized(variable, (point.sizes[variable] + 1) // 2)
        return point

    def _to_edge(self, point: Point, variable: int, numbers: Sequence[int]) -> Point:
        return point.resized(variable, self._edge(point, numbers))

    def _alone(self, point: Point, variable: int, numbers: Sequence[int]) -> Point:
        """One long axis, with all others short."""
        short = point._replace(sizes=tuple(self._random.choice(_SMALL) for _ in point.sizes))
        return self._to_edge(short, variable, numbers)

    def _total_to_edge(self, point: Point, variable: int, numbers: Sequence[int]) -> Point:
        """Many kernels see several axes, or all, as one."""
        joined = [size for at, size in enumerate(point.sizes) if at != variable and self._random.random() < 0.8]
        rounded = self._random.choice((math.floor, math.ceil))
        return point.resized(variable, rounded(self._edge(point, numbers) / math.prod(joined)))

    def _anywhere(self, point: Point, variable: int, _: Sequence[int]) -> Point:
        return point.resized(variable, round(2 ** self._random.uniform(0, math.log2(self._most))))

    def _nearby(self, point: Point, variable: int, _: Sequence[int]) -> Point:
        size, block = point.sizes[variable], _BLOCK // self._element_bytes(point)
        sizes = (size - 1, size + 1, size // block * block, size + block, size * 2, size * 2 + 1, size // 2)
        return point.resized(variable, self._random.choice(sizes))

    def _to_whole_tiles(self, point: Point, variable: int, numbers: Sequence[int]) -> Point:
        """About the same size, since another may get other tiles."""
        size = point.sizes[variable]
        tile = self._random.choice([number for number in numbers if 2 < number < size] or [1])
        return point.resized(variable, -(-size // tile) * tile + self._random.choice((0, 0, 1, -1)))

    def _with_multiples(self, point: Point, variable: int, numbers: Sequence[int]) -> Point:
        """For dimensions such as h and 2h, or heads and groups of heads."""
        old, new = point.sizes[variable], self._edge(point, numbers)
        return point._replace(sizes=tuple(size if size % old else size // old * new for size in point.sizes))

    def _edge(self, point: Point, numbers: Sequence[int]) -> int:
        pick, width, cores = self._random.choice, self._element_bytes(point), self.cores
        block = max(_BLOCK // width, 2)
        units = [
            pick((block, _REPEAT // width, 16, 1)),
            pick((*_FIELD_LIMITS, _MOST_REPEATS * _REPEAT // width)) + pick((0, 1)),
            self._chip.arch.reported_ub_bytes // pick(_UB_SHARES) // pick((width, 4)) // block * block,
            1 << self._random.randint(5, 16),
        ]
        if lengths := [number for number in numbers if 2 < number <= self._most]:
            units += [pick(lengths), pick(lengths), max(pick(lengths) // pick((1, width)), 1)]
        unit = pick(units)
        counts = (1, 1, 1, 2, 2, 3, cores, cores, cores + 1, 2 * cores + 1, self._random.randint(1, 3 * cores))
        count = pick([each for each in counts if each * unit <= self._most] or [1])
        offsets = (0, 0, 1, 1, -1, block, -block, self._random.randint(1, block), self._random.randint(0, unit))
        return max(unit * count + pick(offsets), 1)

    def _element_bytes(self, point: Point) -> int:
        return numpy_type(self._random.choice([name for name in point.types if name])).itemsize
