"""Which elements an indexing operator touches. The operator itself tells, when it is run on positions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ascendsim.torch_npu._operands import Operand, Tensor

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


def gathered(name: str, source: Operand, others: Sequence[Any]) -> NDArray[np.int64]:
    """The elements' distances from the first, rising."""
    start, end = source.span
    positions = torch.arange((end - start) // source.dtype.itemsize).as_strided(source.shape, source.strides)
    return np.unique(GATHERS[name](positions, *others).numpy())


def scattered(name: str, target: Operand, others: Sequence[Any]) -> Tensor:
    """The same, as a tensor."""
    start, end = target.span
    marks = torch.zeros((end - start) // target.dtype.itemsize, dtype=torch.bool)
    SCATTERS[name](marks.as_strided(target.shape, target.strides), *others)
    return marks.nonzero().flatten()
