"""Makes a failing point small."""

import math
from collections.abc import Callable, Iterator

from ascendsim.optest.sweep.templates import Point

_SIMPLE_SIZES = (1, 2, 3)
_PERIODS = (16, 256, 4096)  # a fault in a tail often stays when whole blocks are taken away


def shrunk(point: Point, fails: Callable[[Point], bool]) -> Point:
    """Failure does not grow with size, so the result is small, and need not be the smallest."""
    before = None
    while point != before:
        before = point
        for variable in sorted(range(len(point.sizes)), key=lambda at: point.sizes[at]):
            point = _at_simple_size(point, variable, fails)
        for variable in sorted(range(len(point.sizes)), key=lambda at: -point.sizes[at]):
            point = _bisected(point, variable, fails)
    return point


def widened(point: Point, factor: float) -> Iterator[Point]:
    """Points that may give each core the same work, when there are `factor` times as many cores."""
    for more in (1, 1.1):
        for variable in sorted(range(len(point.sizes)), key=lambda at: -point.sizes[at]):
            yield point.resized(variable, math.ceil(point.sizes[variable] * factor * more))


def _at_simple_size(point: Point, variable: int, fails: Callable[[Point], bool]) -> Point:
    size = point.sizes[variable]
    sizes = sorted({*_SIMPLE_SIZES, *(size % period or period for period in _PERIODS)})
    return next(filter(fails, (point.resized(variable, each) for each in sizes if each < size)), point)


def _bisected(point: Point, variable: int, fails: Callable[[Point], bool]) -> Point:
    """First in steps that keep the tail, and then within the last step."""
    for step in (_PERIODS[0], 1):
        size = point.sizes[variable]
        fewest, most = 0, (size - 1) // step if step > 1 else min(size - 1, _PERIODS[0])  # steps to take away
        while fewest < most:
            middle = (fewest + most + 1) // 2
            is_failure = fails(point.resized(variable, size - middle * step))
            fewest, most = (middle, most) if is_failure else (fewest, middle - 1)
        point = point.resized(variable, size - fewest * step)
    return point
