"""Chooses the next point to run: of many whose tiling is known, the one that is newest for its cost."""

import math
import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from ascendsim.host.ops.host_functions import Tiling
from ascendsim.machine.chips import Chip
from ascendsim.optest.sweep.moves import Moves
from ascendsim.optest.sweep.novelty import Costs, Features, Novelty, features_of, numbers_of
from ascendsim.optest.sweep.templates import Point, Template

MOST_COST = 12_000  # of one case: a few seconds
_FIXED_COST = 60  # of making the data and comparing it
_ELEMENTS_PER_COST = 2000
_PROPOSALS = 4  # for each step
_STEPS_PER_LONG_AXES = 12
_MOST_WAITING = 80
_STEPS_PER_KERNEL = 40  # a new type or tiling key needs a compilation, which takes as long as many cases


class Candidate(NamedTuple):
    point: Point
    tiling: Tiling
    features: Features
    cost: float  # a guess


class Search:
    """`tile` gives None for a point that is not to run. `lines_run` counts the places in the code that have run."""

    def __init__(
        self,
        templates: Sequence[Template],
        chip: Chip,
        most_elements: int,
        seed: int,
        tile: Callable[[Point], Tiling | None],
        lines_run: Callable[[], int],
    ) -> None:
        self._templates, self._chip, self._tile, self._lines_run = templates, chip, tile, lines_run
        self._random = random.Random(seed)
        self._moves, self._novelty, self.costs = Moves(self._random, chip, most_elements), Novelty(), Costs()
        self._waiting: dict[Point, Candidate] = {}
        self._tilings: dict[Point, Tiling | None] = {}  # with the present count of cores
        self._parents: list[Candidate] = []
        self._kernels: set[Hashable] = set()
        self._avoided: set[Hashable] = set()
        self._borders: Counter[Hashable] = Counter()
        self._steps = self._rounds = self._lines = 0

    def next_round(self) -> int | None:
        """Gives the limit on AI Cores for the next points. With few cores, small shapes fill each core's tiles."""
        most = self._chip.cube_cores
        limit = (most, 1, most, self._random.randint(1, most), 1, self._random.randint(1, 4))[self._rounds % 6]
        self._rounds += 1
        self._moves.cores = min(limit, most) * self._chip.vector_cores // most
        self._waiting, self._tilings = {}, {}
        return limit if limit < most else None

    def next(self) -> Candidate | None:
        self._steps += 1
        if self._parents and self._steps % _STEPS_PER_LONG_AXES == 2:
            self._propose_long_axes(self._random.choice(self._parents).point)
        for _ in range(_PROPOSALS):
            self._propose()
        ranked = sorted(self._waiting.values(), key=self._worth, reverse=True)
        self._waiting = {each.point: each for each in ranked[:_MOST_WAITING]}
        may_compile = len(self._kernels) < 2 + self._steps // _STEPS_PER_KERNEL
        for candidate in ranked:
            kernel = _kernel_of(candidate)
            if kernel not in self._avoided and (may_compile or kernel in self._kernels):
                self._kernels.add(kernel)
                self._waiting.pop(candidate.point, None)
                return candidate
        return None

    def note(self, candidate: Candidate, cost: float | None) -> None:
        """It has run. `cost` is None if it failed early."""
        weight = 1 + (self._novelty.of(candidate.features) > 3) + 4 * self._found_lines()
        self._novelty.note(candidate.features)
        self._parents += [candidate] * weight
        if cost is not None:
            self.costs.note(candidate.point, candidate.tiling.key, cost)

    def avoid_kernel(self, candidate: Candidate) -> None:
        self._avoided.add(_kernel_of(candidate))

    def _worth(self, candidate: Candidate) -> float:
        cost = _FIXED_COST + candidate.cost + candidate.point.elements / _ELEMENTS_PER_COST
        return self._novelty.of(candidate.features) / math.sqrt(cost)

    def _found_lines(self) -> bool:
        before, self._lines = self._lines, self._lines_run()
        return self._lines > before

    def _propose(self) -> None:
        if not self._parents or self._random.random() < 0.15:
            self._add(self._moves.start(self._random.choice(self._templates)))
            return
        parent = self._random.choice(self._parents)
        point = self._moves.step(parent.point, list(numbers_of(parent.tiling).values()))
        if self._add(point) and point.types == parent.point.types and self._random.random() < 0.3:
            self._seek_border(point)

    def _propose_long_axes(self, parent: Point) -> None:
        for point, which in self._moves.long_axes(parent):
            is_per_core = point.sizes[which[0]] % self._moves.cores == 0
            if self._add(point, {("long", point.template.pattern, which, is_per_core): 20}) and which[1]:
                self._seek_border(point)

    def _tiling(self, point: Point) -> Tiling | None:
        if point not in self._tilings:
            self._tilings[point] = self._tile(point)
        return self._tilings[point]

    def _add(self, point: Point, extra: Features | None = None) -> bool:
        """Whether it is new and accepted."""
        if (point in self._tilings and not extra) or (tiling := self._tiling(point)) is None:
            return False
        features = features_of(point, tiling, self._moves.cores) | (extra or {})
        if self._found_lines():
            features["tiling lines", self._lines] = 10
        if (cost := self.costs.guess(point, tiling.key)) < MOST_COST / 2:
            self._waiting[point] = Candidate(point, tiling, features, cost)
        return True

    def _seek_border(self, point: Point) -> None:
        """Finds by bisection two neighbouring sizes at which the tiling changes its method, and adds both."""
        long_axes = [variable for variable, size in enumerate(point.sizes) if size > 3]
        if not long_axes:
            return
        variable = self._random.choices(long_axes, [point.sizes[at].bit_length() ** 2 for at in long_axes])[0]
        high = point.sizes[variable]
        low = max(high // self._random.choice((2, 8, 64)), 1)
        below, above = self._method(point.resized(variable, low)), self._method(point)
        changes = sorted(at for at in {*below, *above} if below.get(at) != above.get(at))
        borders = {at: (at, below.get(-1), point.template.pattern, variable, point.types) for at in changes}
        if not below or not (changes := [at for at in changes if self._borders[borders[at]] < 3]):
            return
        at = changes[0] if changes[0] < 0 else self._random.choice(changes)
        self._borders[borders[at]] += 1
        while high - low > 1:
            middle = (low + high) // 2
            is_below = self._method(point.resized(variable, middle)).get(at) == below.get(at)
            low, high = (middle, high) if is_below else (low, middle)
        for size in (low, high):
            self._add(point.resized(variable, size), {("border", borders[at][1:], size): 12})

    def _method(self, point: Point) -> dict[int, int]:
        """The tiling key, at -1, and for each number whether it is 1, the size of a dimension, or another."""
        if (tiling := self._tiling(point)) is None:
            return {}
        kinds = {at: 1 if each == 1 else 2 + (each in point.sizes) for at, each in numbers_of(tiling).items()}
        return {-1: tiling.key, **kinds}


def _kernel_of(candidate: Candidate) -> Hashable:
    return candidate.point.types, candidate.tiling.key
