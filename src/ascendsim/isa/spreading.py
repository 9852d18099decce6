"""How undefined bytes spread through the common shapes of instruction."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendsim.machine.instructions import ByPlace, ByteMask, Spread


def undefined_elements(mask: ByteMask, itemsize: int) -> ByteMask:
    return np.asarray(mask.reshape(-1, itemsize).any(axis=1))


def elementwise(result_size: int, *source_sizes: int) -> Spread:
    """One write, whose element is undefined if that element of any read is. Sizes are those of an element."""

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        elements = [undefined_elements(mask, size) for mask, size in zip(undefined, source_sizes, strict=True)]
        return [np.repeat(np.logical_or.reduce(elements), result_size)]

    return ByPlace(spread)


def everywhere(*write_sizes: int) -> Spread:
    """Every byte written depends on every byte read. Sizes are those of the whole writes."""
    return ByPlace(lambda undefined: [np.full(size, any(mask.any() for mask in undefined)) for size in write_sizes])
