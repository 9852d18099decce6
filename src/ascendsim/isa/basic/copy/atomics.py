"""The atomic mode, under which whatever is written to device memory is combined with what is there."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import DataType, bfloat16, float16, float32, int8, int16, int32
from ascendsim.isa.spreading import undefined_elements
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import ByteMask, Instruction
from ascendsim.machine.steps import Formula, Steps

ATOMIC_MODE, ATOMIC_TYPE = "atomic mode", "atomic type"
_COMBINE: dict[str, Formula] = {
    "add": np.add,
    "max": lambda old, new, out: np.maximum(old, new, out=out),  # NumPy wants these two to name `out`
    "min": lambda old, new, out: np.minimum(old, new, out=out),
}
_TYPES = Types([int8, int16, float16, bfloat16, int32, float32])


def to_device_memory(core: Core, write: Instruction) -> Instruction:
    """`write`, whose one target is in device memory, as the core's atomic mode has it."""
    mode = core.modes.get(ATOMIC_MODE, "")
    return combined(write, mode, core.modes.get(ATOMIC_TYPE, float32)) if mode else write


def combined(write: Instruction, mode: str, dtype: DataType) -> Instruction:
    (target,), overwrite, spread = write.writes, write.run, write.spread
    assert overwrite is not None
    if target.width % dtype.itemsize:
        raise InvalidArgument(f"an atomic {mode} of {dtype} on pieces of {target.width} bytes")

    if isinstance(overwrite, Steps):
        steps = overwrite
    else:
        steps = Steps(target.space)
        steps.add(overwrite)
        steps.is_movable = False
    writing, steps.steps = steps.steps, []
    before = steps.scratch(target.size // dtype.itemsize, dtype.numpy)
    steps.copy(steps.load(target, dtype.numpy), before)
    steps.steps += writing
    steps.compute(_COMBINE[mode], [before, steps.load(target, dtype.numpy)], target, dtype.numpy)

    def spread_both(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        mask = undefined[-1] | spread(undefined[:-1])[0] if spread else undefined[-1]
        return [np.repeat(undefined_elements(mask, dtype.itemsize), dtype.itemsize)]

    write.reads, write.run, write.spread, write.atomic = (*write.reads, target), steps, spread_both, True
    write.adds = dtype.numpy if mode == "add" else None
    return write


@scalar_call("template <typename T> void SetAtomicType()", python="set_atomic_type", types=_TYPES)
def set_atomic_type(core: Core, dtype: DataType) -> None:
    core.modes.set(ATOMIC_TYPE, dtype)


@scalar_call("template <typename T> void SetAtomicAdd()", python="set_atomic_add", types=_TYPES)
def set_atomic_add(core: Core, dtype: DataType) -> None:
    _set(core, "add", dtype)


@scalar_call("template <typename T> void SetAtomicMax()", python="set_atomic_max", types=_TYPES)
def set_atomic_max(core: Core, dtype: DataType) -> None:
    _set(core, "max", dtype)


@scalar_call("template <typename T> void SetAtomicMin()", python="set_atomic_min", types=_TYPES)
def set_atomic_min(core: Core, dtype: DataType) -> None:
    _set(core, "min", dtype)


@scalar_call("void SetAtomicNone()", python="set_atomic_none")
@scalar_call("void DisableDmaAtomic()", python="disable_dma_atomic")
def set_atomic_none(core: Core) -> None:
    _set(core, "", float32)


def _set(core: Core, mode: str, dtype: DataType) -> None:
    core.modes.set(ATOMIC_MODE, mode)
    core.modes.set(ATOMIC_TYPE, dtype)
