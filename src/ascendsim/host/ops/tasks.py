"""The task of a built-in L0 operator: one instruction, with exact reads and writes and a NumPy body."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.host.ops.dtypes import bits_of
from ascendsim.host.ops.headers import require
from ascendsim.host.ops.plans import Bases, View
from ascendsim.machine.costs import LAUNCH_NANOSECONDS
from ascendsim.machine.instructions import ByteMask, Instruction
from ascendsim.machine.memory import Memory
from ascendsim.machine.tasks import Failure
from ascendsim.runtime.errors import RtCode
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.streams import Stream
from ascendsim.runtime.task_runs import TaskRun

Values = NDArray[Any]
Formula = Callable[..., Any]  # from an array for each input to the output, or a tuple of outputs


@dataclass(frozen=True, eq=False)
class Computation:
    name: str
    operator: str
    inputs: Sequence[View]
    outputs: Sequence[View]
    compute: Formula
    undefined: Formula  # the same for which elements are undefined
    engine: SqeType = SqeType.VECTOR_KERNEL
    condition: View | None = None  # an input whose values `undefined` gets too, after the others

    def __post_init__(self) -> None:
        for view in self.views:
            require(bits_of(view.dtype) >= 8, f"ascendsim's {self.name} does not support the packed tensor {view}")

    @property
    def views(self) -> Sequence[View]:
        return (*self.inputs, *self.outputs)

    def launch(self, host: HostThread, stream: Stream, bases: Bases) -> None:
        stream.submit(host, Compute(self, bases), f"{self.operator} ({self.name})")


class _Operand:
    def __init__(self, memory: Memory, view: View, bases: Bases, *, write: bool) -> None:
        self.view, size = view, view.dtype.itemsize
        self.strides = [stride * size for stride in view._layout.strides]
        dims = [(count, stride) for count, stride in zip(view.shape, self.strides, strict=True) if stride]
        dims.sort(key=lambda dim: -dim[1])
        self.region = memory.region(view._address(bases), size, *dims, write=write)

    def values(self) -> Values:
        return np.ndarray(self.view.shape, self.view.dtype, self.region.space.array, self.region.origin, self.strides)

    def undefined_elements(self, mask: ByteMask) -> Values:
        scratch, elements = self._scratch()
        self.region.put(scratch, mask, self.region.start)
        return np.asarray(elements.any(axis=-1))

    def undefined_bytes(self, undefined: Values) -> ByteMask:
        scratch, elements = self._scratch()
        elements[...] = np.asarray(undefined)[..., None]
        return self.region.pick(scratch, self.region.start)

    def _scratch(self) -> tuple[Values, Values]:
        scratch = np.zeros(self.region.end - self.region.start, np.bool_)
        shape = (*self.view.shape, self.view.dtype.itemsize)
        return scratch, np.ndarray(shape, np.bool_, scratch, 0, (*self.strides, 1))


@task_kind(SqeType.VECTOR_KERNEL, "OO")
@dataclass
class Compute(Command):
    step: Computation
    bases: Bases

    @property
    def sqe_type(self) -> SqeType:
        return self.step.engine

    @property
    def block_count(self) -> int:
        return 1

    def failure_code(self, failure: Failure) -> int:
        return RtCode.AICORE_EXCEPTION if self.step.engine is SqeType.CUBE_KERNEL else RtCode.VECTOR_CORE_EXCEPTION

    def run(self, run: TaskRun) -> None:
        step, memory = self.step, run.system.memory
        inputs = {view: _Operand(memory, view, self.bases, write=False) for view in step.inputs if view.size}
        outputs = [_Operand(memory, view, self.bases, write=True) for view in step.outputs]

        def compute() -> None:
            values = [inputs[view].values() if view.size else np.empty(view.shape, view.dtype) for view in step.inputs]
            with np.errstate(all="ignore"):
                for output, result in zip(outputs, _several(step.compute(*values)), strict=True):
                    output.values()[...] = result

        def spread(masks: Sequence[ByteMask]) -> Sequence[ByteMask]:
            known = {view: inputs[view].undefined_elements(mask) for view, mask in zip(inputs, masks, strict=True)}
            undefined = [known[view] if view.size else np.zeros(view.shape, np.bool_) for view in step.inputs]
            if step.condition is not None:
                undefined.append(inputs[step.condition].values())
            results = zip(outputs, _several(step.undefined(*undefined)), strict=True)
            return [output.undefined_bytes(result) for output, result in results]

        reads, writes = ([operand.region for operand in operands] for operands in (inputs.values(), outputs))
        run.agent.time += LAUNCH_NANOSECONDS
        run.agent.perform(
            Instruction(step.name, reads, writes, compute, site=run.site, spread=spread if reads else None)
        )


def _several(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)
