"""What the size formulas share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

Shape = Sequence[int]
REPEAT = 256  # bytes that the vector unit takes at a time
FLOAT = 4  # most calls work in float32, whatever their operands are


class Sizes(NamedTuple):
    """In bytes. A call is fastest with `most`, and cannot work with less than `least`."""

    most: int
    least: int


class Factors(NamedTuple):
    """A call takes `nodes` buffers of its operand's size, and `extra` bytes."""

    nodes: int
    extra: int = 0


def exactly(size: int) -> Sizes:
    return Sizes(size, size)


def leading(shape: Shape, count: int) -> Shape:
    if len(shape) < count:
        raise ValueError(f"a shape of {list(shape)}, where {count} dimensions are needed")
    if min(shape, default=0) < 0:
        raise ValueError(f"a shape of {list(shape)}, which has a negative dimension")
    return shape[:count]
