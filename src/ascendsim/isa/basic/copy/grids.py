"""Grids: strided arrays in a buffer or in device memory, for instructions that change the layout of their data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ascendsim.isa.tensors import LocalTensor, Tensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import ByteMask, Instruction, PipeId, Spread
from ascendsim.machine.problems.operands import GridPastTensor
from ascendsim.machine.steps import Steps, array_in
from ascendsim.support.mapping import round_up

Array: TypeAlias = NDArray[Any]
# Fills views of the targets from views of the sources.
Work = Callable[[Sequence[Array], Sequence[Array]], object]
UNDEFINED = 0xFF


class Grid:
    """Items of `size` bytes. `dims` are (count, stride in bytes), in any order; the checks get a merged region."""

    __slots__ = ("dtype", "region", "shape", "strides")

    def __init__(
        self,
        core: Core,
        tensor: Tensor,
        size: int,
        *dims: tuple[int, int],
        offset: int = 0,
        write: bool = False,
        align: int = 0,
        dtype: DTypeLike | None = None,
        owner: Core | None = None,
    ) -> None:
        """`owner` is the core whose buffer holds the tensor, if that is not `core`."""
        self.shape, self.strides = zip(*dims, strict=True)
        self.dtype = _opaque(size) if dtype is None else np.dtype(dtype)
        distinct = [dim for dim in dims if dim[1]]
        distinct.sort(key=_stride, reverse=True)
        if owner is None or owner is core:
            self.region = tensor.region(core, size, *distinct, offset=offset, write=write, align=align)
            return
        assert isinstance(tensor, LocalTensor)
        core.consulted = True
        unbounded = LocalTensor.at(tensor.dtype, tensor.position, tensor.offset)
        self.region = unbounded.region(owner, size, *distinct, offset=offset, write=write, align=align)
        if 0 < round_up(tensor.limit, 32) < self.region.end:
            core.report(GridPastTensor(self.region, write, self.region.end - tensor.limit))

    def view(self) -> Array:
        return np.ndarray(self.shape, self.dtype, self.region.space.array, self.region.origin, self.strides)

    def operand(self) -> Any:
        """Its view, for a step."""
        return array_in(self.region.space, self.region.origin, self.shape, self.strides, self.dtype)

    def shadow(self, mask: ByteMask | None = None) -> tuple[NDArray[np.uint8], Array]:
        """Scratch bytes between the region's bounds, UNDEFINED where `mask` says so, and this grid's view of them."""
        region = self.region
        scratch = np.zeros(region.end - region.start, np.uint8)
        if mask is not None:
            region.put(scratch, mask.view(np.uint8) * np.uint8(UNDEFINED), region.start)
        return scratch, np.ndarray(self.shape, self.dtype, scratch, region.origin - region.start, self.strides)


def on_grids(
    name: str, pipe: PipeId, targets: Sequence[Grid], sources: Sequence[Grid], work: Work, on_shadows: Work
) -> Instruction:
    """`on_shadows` does to marks what `work` does to data: it leaves undefined bytes non-zero. Targets start as 0."""
    count = len(targets)
    steps = _steps_near(targets, sources)
    steps.add(lambda *views: work(views[:count], views[count:]), *[grid.operand() for grid in [*targets, *sources]])
    return _instruction(name, pipe, targets, sources, steps, on_shadows)


def transfer(name: str, pipe: PipeId, targets: Sequence[Grid], sources: Sequence[Grid]) -> Instruction:
    """Each source to the target at its index, item for item. Further targets are filled with zeros."""
    steps = _steps_near(targets, sources)
    for index, target in enumerate(targets):
        steps.copy(sources[index].operand() if index < len(sources) else np.zeros((), target.dtype), target.operand())
    return _instruction(name, pipe, targets, sources, steps, _assign)


def marked(shadow: Array) -> NDArray[np.bool_]:
    """Which items of a shadow of numbers have an undefined byte."""
    return np.asarray(shadow.view(f"u{shadow.itemsize}") != 0)


def mark(shadow: Array, undefined: NDArray[np.bool_]) -> None:
    bits = shadow.view(f"u{shadow.itemsize}")
    bits[...] = undefined * bits.dtype.type(np.iinfo(bits.dtype).max)


def _steps_near(targets: Sequence[Grid], sources: Sequence[Grid]) -> Steps:
    return Steps([*sources, *targets][0].region.space)


def _instruction(
    name: str, pipe: PipeId, targets: Sequence[Grid], sources: Sequence[Grid], steps: Steps, on_shadows: Work
) -> Instruction:
    spread = _spread(targets, sources, on_shadows) if sources else None
    return Instruction(name, [grid.region for grid in sources], [grid.region for grid in targets], steps, pipe, spread)


def _assign(targets: Sequence[Array], sources: Sequence[Array]) -> None:
    for target, source in zip(targets, sources, strict=False):
        target[...] = source
    for target in targets[len(sources) :]:
        target[...] = np.zeros((), target.dtype)


def _spread(targets: Sequence[Grid], sources: Sequence[Grid], on_shadows: Work) -> Spread:
    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        written = [grid.shadow() for grid in targets]
        read = [grid.shadow(mask)[1] for grid, mask in zip(sources, undefined, strict=True)]
        on_shadows([view for _, view in written], read)
        return [
            grid.region.pick(scratch, grid.region.start) != 0
            for grid, (scratch, _) in zip(targets, written, strict=True)
        ]

    return spread


def _stride(dim: tuple[int, int]) -> int:
    return abs(dim[1])


@cache
def _opaque(size: int) -> np.dtype[Any]:
    return np.dtype(f"u{size}" if size in (1, 2, 4, 8) else f"V{size}")
