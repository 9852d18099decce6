"""Cuts a matrix product into one share for each core.

The rule is our own, and is chosen so that shares have tails where CANN's have them. Sizes are counted in fractals.

1. A product with no more fractals of C than cores stays whole, if each operand fits in L0. Only a deep K is halved.
2. Otherwise each axis is cut into a number of parts that divides the cores or the axis.
3. The cut that wins keeps stored rows long, then leaves a core the fewest blocks, then uses the most cores.
4. If a core's operands all fit in L1, the cut that reads the least wins among those with as many cores.

A share is the axis, rounded up to 16, over the parts. So it may be no multiple of 16, or longer than the axis.
"""

from __future__ import annotations

from itertools import product
from math import isqrt, lcm, prod
from typing import NamedTuple

from ascendsim.host.tiling.platform import CoreMemType
from ascendsim.host.tiling.problem import FRACTAL_ROWS, Axis, Problem, TilingError, count_parts
from ascendsim.support.mapping import round_up

_FRACTAL_BYTES = 512
_LONG_ROW = 16  # fractals that a copy needs for its full speed; also the usual width of a block
_BLOCK_OF_C, _BLOCK_OF_INPUT = 128, 64  # fractals

Shape = tuple[int, ...]  # along M, N and K


class _Cost(NamedTuple):
    short_rows: tuple[bool, int]
    blocks: int
    idle_cores: int
    fractals_read: float
    parts_of_n: int


def among_cores(problem: Problem) -> tuple[int, Shape]:
    """The cores that are used, and the shape of a share."""
    axes = (problem.m, problem.n, problem.k)
    if problem.cores == 1 or any(axis.single for axis in axes):
        return problem.cores, tuple(axis.single or axis.size for axis in axes)
    search = _Search(problem)
    shape = search.shape(search.best())
    return prod(count_parts(axis.size, share) for axis, share in zip(axes, shape, strict=True)), shape


class _Search:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._axes = (problem.m, problem.n, problem.k)
        self._depth = 256 // problem.a_bits  # of a fractal
        self._l1 = count_parts(problem.sizes[CoreMemType.L1], _FRACTAL_BYTES)  # with its message reserve
        self._units = (FRACTAL_ROWS, FRACTAL_ROWS, self._depth)
        self._whole = tuple(count_parts(axis.size, unit) for axis, unit in zip(self._axes, self._units, strict=True))

    def best(self) -> Shape:
        """The number of parts along each axis."""
        problem, (m, n, k) = self._problem, self._whole
        if m * n <= problem.cores and max(m, n) * k * _FRACTAL_BYTES <= problem.sizes[CoreMemType.L0_A]:
            small = 1, 1, 2 if problem.split_k and k >= _BLOCK_OF_INPUT else 1
            if self._allowed(small):
                return small
        along_k = self._choices(k) if problem.split_k and m * n > 1 else [1]
        cuts = [cut for cut in product(self._choices(m), self._choices(n), along_k) if self._allowed(cut)]
        if not cuts:
            raise TilingError(f"no split among {problem.cores} cores keeps to SetSingleRange")
        costs = {cut: self._cost(cut) for cut in cuts}
        best = min(cuts, key=costs.__getitem__)
        if not self._fits_in_l1(best):
            return best
        peers = [cut for cut in cuts if prod(cut) == prod(best) and costs[cut].short_rows == costs[best].short_rows]
        return min(filter(self._fits_in_l1, peers), key=lambda cut: (costs[cut].fractals_read, costs[cut]))

    def shape(self, cut: Shape) -> Shape:
        problem = self._problem
        # A share must start at a whole fractal of an NZ matrix, and at a whole byte.
        whole_units = problem.in_fractals or min(problem.a_bits, problem.b_bits, problem.c_bits) < 8
        units = problem.units if whole_units else (1, 1, 1)
        m, n = (_share(self._axes[index], cut[index], units[index]) for index in (0, 1))
        k = round_up(count_parts(problem.k.size, cut[2]), lcm(problem.units[2], problem.k.align or 1))
        return m, n, k if cut[2] > 1 else problem.k.size

    def _choices(self, fractals: int) -> list[int]:
        cores = self._problem.cores
        return [parts for parts in range(1, min(cores, fractals) + 1) if cores % parts == 0 or fractals % parts == 0]

    def _allowed(self, cut: Shape) -> bool:
        return prod(cut) <= self._problem.cores and all(
            min(axis.least_single, axis.size) <= share and min(share, axis.size) <= (axis.most_single or share)
            for axis, share in zip(self._axes, self.shape(cut), strict=True)
        )

    def _fractals(self, cut: Shape) -> Shape:
        return tuple(map(count_parts, self._whole, cut))

    def _fits_in_l1(self, cut: Shape) -> bool:
        m, n, k = self._fractals(cut)
        return (m + n) * k <= self._l1

    def _cost(self, cut: Shape) -> _Cost:
        problem, (all_m, all_n, _), (m, n, k) = self._problem, self._whole, self._fractals(cut)
        shortens = (not problem.b_transposed and n < _LONG_ROW <= all_n) or (
            problem.a_transposed and m < _LONG_ROW <= all_m
        )
        # Rows of B that are short already lose nothing by being cut, so they are cut first.
        unused_parts = -cut[1] if not problem.b_transposed and all_n < _LONG_ROW else 0
        height = min(m, _BLOCK_OF_C // min(n, _LONG_ROW), _BLOCK_OF_INPUT)
        width = min(n, _BLOCK_OF_C // height, _BLOCK_OF_INPUT)
        depth = _BLOCK_OF_INPUT // max(height, width)
        blocks = count_parts(m, height) * count_parts(n, width) * count_parts(k, depth)
        # Each operand is read once only if L1 keeps one of them whole, beside two strips of the other.
        kept = min(m + n, m + 2 * min(n, _LONG_ROW), n + 2 * min(m, _BLOCK_OF_C // _LONG_ROW))
        once = kept * k <= self._l1
        read = all_m * cut[1] + all_n * cut[0] if once else float("inf")
        return _Cost((shortens, unused_parts), blocks, problem.cores - prod(cut), read, cut[1])


def _share(axis: Axis, parts: int, unit: int) -> int:
    fractals = count_parts(axis.size, FRACTAL_ROWS)
    each = count_parts(fractals, parts)
    if fractals % parts and each > _LONG_ROW and all(each % factor for factor in range(2, isqrt(each) + 1)):
        each += 1  # a prime number of fractals makes no equal blocks
    even = count_parts(fractals * FRACTAL_ROWS, count_parts(fractals, each))
    return round_up(even, lcm(unit, axis.align or 1))
