"""What all copies share: which pipe serves a path, and the instructions that move bytes along it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import LocalTensor, Tensor
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.instructions import ByPlace, ByteMask, Instruction, PipeId, Spread, copied
from ascendsim.machine.regions import Region
from ascendsim.machine.steps import BYTE, Steps

BLOCK = 32
Dims = tuple[tuple[int, int], ...]
# Builds a target's bytes from a source's. It also runs on masks of undefined bytes, where filler comes out False.
Arrange = Callable[[NDArray[Any]], NDArray[Any]]


def require(value: int, name: str, low: int, high: int) -> None:
    if not low <= value <= high:
        raise InvalidArgument(f"{name} is {value}, outside the range {low} to {high}")


def require_multiple(value: int, name: str, unit: int) -> None:
    if value % unit:
        raise InvalidArgument(f"{name} is {value}, which is not a multiple of {unit}")


def no_path(core: Core, name: str, dst: Tensor, src: Tensor) -> Fault:
    source, target = (each.kind.name if isinstance(each, LocalTensor) else "GM" for each in (src, dst))
    return InvalidArgument(f"this form of {name} has no path from {source} to {target} on {core.chip.label}")


def comes_in(core: Core, name: str, dst: LocalTensor, src: Tensor) -> Core | None:
    """The core that a copy from device memory goes to. In a mixed kernel, the kind that lacks the buffer skips it.

    A vector core may fill its cube core's L1 under the name TSCM. It asks for that by a message, on MTE3.
    """
    kind = dst.kind
    if kind > BufferKind.L1:
        raise no_path(core, name, dst, src)
    if kind in core.storage.buffers:
        return core
    return cube_of(core) if dst.position is TPosition.TSCM else None


def cube_of(core: Core) -> Core:
    if core.block.cube is None:
        raise InvalidArgument("an access to L1 in a kernel that has no cube cores")
    return core.block.cube


def vector_of(core: Core, sub_block: int) -> Core:
    vectors = core.block.vectors
    if sub_block >= len(vectors):
        raise InvalidArgument(f"an access to the UB of sub-block {sub_block}, which this kernel lacks")
    return vectors[sub_block]


def goes_out(core: Core, name: str, dst: Tensor, src: LocalTensor) -> bool:
    kind = src.kind
    if kind and (kind is not BufferKind.L1 or not core.arch.l1_to_gm):
        raise no_path(core, name, dst, src)
    return kind in core.storage.buffers


def move(name: str, pipe: PipeId, target: Region, source: Region) -> Instruction:
    """The source's bytes, in order, to the target's."""
    steps = steps_between(target, source)
    steps.move(source, target)
    return Instruction(name, (source,), (target,), steps, pipe, copied)


def rearrange(name: str, pipe: PipeId, target: Region, source: Region, arrange: Arrange) -> Instruction:
    def formula(values: NDArray[Any], result: NDArray[Any]) -> None:
        result[...] = np.ascontiguousarray(arrange(values)).reshape(-1).view(np.uint8)

    steps = steps_between(target, source)
    steps.compute(formula, [steps.load(source)], target, BYTE)
    return Instruction(name, (source,), (target,), steps, pipe, arranged(arrange))


def arranged(arrange: Arrange) -> Spread:
    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        return [np.ascontiguousarray(arrange(undefined[0])).reshape(-1)]

    return ByPlace(spread)


def steps_between(target: Region, source: Region) -> Steps:
    return Steps(target.space if target.space.on_chip else source.space)
