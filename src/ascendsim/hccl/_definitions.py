"""What each collective must compute, in plain NumPy, and how to say where a result differs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendsim.hccl._calling import Reduction

Values = NDArray[Any]  # the first axis is the rank
_FOLDS: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


class Definition(NamedTuple):
    reduces: bool
    sends_to_each: bool  # a rank's input has a slice for each rank
    results: Callable[[Values, np.ufunc], Values]  # from inputs by rank, slice and element, to outputs likewise
    slice_name: str  # of a slice of a rank's output


DEFINITIONS = {
    "all_reduce": Definition(
        True, False, lambda inputs, fold: np.stack([fold.reduce(inputs)] * len(inputs)), "its result"
    ),
    "reduce_scatter": Definition(True, True, lambda inputs, fold: fold.reduce(inputs)[:, None], "its slice"),
    "all_gather": Definition(
        False, False, lambda inputs, _: np.stack([inputs[:, 0]] * len(inputs)), "the slice from rank {}"
    ),
    "all_to_all": Definition(False, True, lambda inputs, _: inputs.swapaxes(0, 1), "the slice from rank {}"),
}


class Case(NamedTuple):
    definition: Definition
    ranks: int
    elements: int
    dtype: np.dtype[Any]
    op: Reduction

    def __str__(self) -> str:
        return f"{self.ranks} ranks, count {self.elements}, {self.dtype}" + f", {self.op}" * self.definition.reduces

    def inputs(self, repeat: int) -> Values:
        """Whole numbers, small enough for any order of reduction to be exact."""
        random = np.random.default_rng([self.ranks, self.elements, repeat])
        shape = (self.ranks, self.ranks if self.definition.sends_to_each else 1, self.elements)
        is_summed = self.definition.reduces and self.op == "sum"
        largest = max(1, (120 if self.dtype.itemsize <= 2 else 1 << 20) // (self.ranks if is_summed else 1))
        values = random.integers(0 if self.dtype.kind == "u" else -largest, largest, shape, endpoint=True)
        if self.definition.reduces and self.op == "prod":
            is_factor = random.integers(0, self.ranks, shape[1:]) == np.arange(self.ranks)[:, None, None]
            values = np.where(is_factor, values, np.where(values < 0, -1, 1))
        return values

    def outputs(self, repeat: int) -> Values:
        return np.asarray(self.definition.results(self.inputs(repeat), _FOLDS[self.op])).astype(self.dtype)


def differences(
    case: Case, rank: int, got: Values, wanted: Values, before: Values, earlier: Values | None
) -> list[str]:
    """A sentence for each wrong slice of a rank's output. `wanted` and `earlier` are every rank's."""
    sentences = []
    for index, (values, right) in enumerate(zip(got, wanted[rank], strict=True)):
        wrong = np.flatnonzero(values != right)
        if not len(wrong):
            continue
        suspects = [(before[index], "what the buffer held before the call")]
        suspects += [] if earlier is None else [(earlier[rank, index], "the result of the call before")]
        suspects += [(other[index], f"what rank {peer} should get") for peer, other in enumerate(wanted)]
        suspects += [(other, case.definition.slice_name.format(peer)) for peer, other in enumerate(wanted[rank])]
        # One equal element may be chance.
        likeness = [name for other, name in suspects if len(wrong) > 2 and (values[wrong] == other[wrong]).all()]
        first = wrong[0]
        sentences.append(
            f"rank {rank}: {case.definition.slice_name.format(index)} is wrong in {len(wrong)} of {len(values)} "
            f"elements; element {first} is {values[first]}, and should be {right[first]}"
            + (f"; the wrong ones are {likeness[0]}" if likeness else "")
        )
    return sentences
