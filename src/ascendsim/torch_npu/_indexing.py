"""Which elements an indexing operator touches. The operator itself tells, when it is run on positions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ascendsim.host.torch.operators import Footprint
from ascendsim.torch_npu._operands import Operand, Tensor, Values, bytes_of

_aten = torch.ops.aten
# They read only some elements of their first argument, and give those.
GATHERS = {
    "aten::index": _aten.index.Tensor,
    "aten::index_select": _aten.index_select.default,
    "aten::gather": lambda source, dim, index: source.gather(dim, index),
    "aten::take": _aten.take.default,
    "aten::masked_select": _aten.masked_select.default,
}
# They touch only some elements of their first argument. Each function marks those, given the other arguments.
SCATTERS: dict[str, Callable[..., object]] = {
    "aten::_index_put_impl_": lambda marks, indices, *_: _aten.index_put_(marks, indices, torch.tensor(True)),
    "aten::put_": lambda marks, index, *_: marks.put_(index, torch.ones_like(index, dtype=torch.bool)),
    **dict.fromkeys(
        ("aten::index_copy_", "aten::index_add_", "aten::index_fill_", "aten::index_reduce_"),
        lambda marks, dim, index, *_: marks.index_fill_(dim, index.long(), True),
    ),
    **dict.fromkeys(
        ("aten::scatter_", "aten::scatter_add_", "aten::scatter_reduce_"),
        lambda marks, dim, index, *_: marks.scatter_(dim, index, True),
    ),
    **dict.fromkeys(
        ("aten::masked_fill_", "aten::masked_scatter_"), lambda marks, mask, *_: marks.masked_fill_(mask, True)
    ),
}


# Their second argument is a dimension. They take all of each later dimension.
_ALONG_A_DIMENSION = frozenset(f"aten::index_{name}" for name in ("select", "copy_", "add_", "fill_", "reduce_"))


class Rows(NamedTuple):
    """Some rows of a tensor. A row is `length` neighbouring elements, which an operator takes all or none of."""

    operand: Operand
    length: int
    numbers: NDArray[np.int64]  # distances from the tensor's start, in rows, rising

    def footprints(self) -> list[Footprint]:
        """One, or none if there are no rows. Runs of neighbours become wide pieces."""
        if not len(self.numbers):
            return []
        edges = np.flatnonzero(np.diff(self.numbers, prepend=-2, append=-2) != 1)
        run, size = int(np.gcd.reduce(np.diff(edges))), self.length * self.operand.dtype.itemsize
        return [(self.operand.address, run * size, self.numbers[::run] * size)]

    def values_in(self, mirror: Tensor) -> list[Values]:
        """For each of `footprints`."""
        if not len(self.numbers):
            return []
        rows = mirror.as_strided((int(self.numbers[-1]) + 1, self.length), (self.length, 1))
        return [bytes_of(rows[torch.from_numpy(self.numbers)])]


def gathered(name: str, source: Operand, others: Sequence[Any]) -> Rows:
    length, count, shape, strides = _as_rows(name, source, others)
    numbers = torch.arange(count, device="cpu").as_strided(shape, strides)
    return Rows(source, length, np.unique(GATHERS[name](numbers, *others).numpy()))


def scattered(name: str, target: Operand, others: Sequence[Any]) -> Rows:
    length, count, shape, strides = _as_rows(name, target, others)
    marks = torch.zeros(count, dtype=torch.bool, device="cpu")
    SCATTERS[name](marks.as_strided(shape, strides), *others)
    return Rows(target, length, np.flatnonzero(marks.numpy()))


def _as_rows(name: str, operand: Operand, others: Sequence[Any]) -> tuple[int, int, list[int], list[int]]:
    """The length of a row, how many the span holds, and the shape and strides of a tensor with an element for each."""
    shape, strides, length = list(operand.shape), list(operand.strides), 1
    for dim in reversed(range(_indexed_dims(name, len(shape), others), len(shape))):
        if strides[dim] != 1 or any(stride % shape[dim] for stride in strides[:dim]):
            break
        strides[:dim] = [stride // shape[dim] for stride in strides[:dim]]
        length, shape[dim] = length * shape[dim], 1
    start, end = operand.span
    return length, (end - start) // (length * operand.dtype.itemsize), shape, strides


def _indexed_dims(name: str, rank: int, others: Sequence[Any]) -> int:
    """How many of the first dimensions the indices choose from."""
    if name in ("aten::index", "aten::_index_put_impl_"):
        is_mask = (torch.bool, torch.uint8)
        return sum(each.dim() if each is not None and each.dtype in is_mask else 1 for each in others[0])
    return others[0] % rank + 1 if name in _ALONG_A_DIMENSION and rank else rank
