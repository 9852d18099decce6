"""Tries generated cases on the operator. This runs in a child of the worker, since tiling may crash."""

import math
import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ascendsim import aclnn
from ascendsim.host.ops.api.loaded import HostArray
from ascendsim.host.ops.dtypes import from_code
from ascendsim.host.ops.headers import Status
from ascendsim.host.ops.host_functions import Tiling
from ascendsim.host.ops.objects import Layout
from ascendsim.optest.case_run import CaseRun
from ascendsim.optest.case_runs import Batch
from ascendsim.optest.cases import Case, CaseError, Operand, Shape, Tensor, flat, members
from ascendsim.optest.data import UnsupportedError, format_code, numpy_type, type_code
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.settings import TestKind
from ascendsim.remote.calling import CallFailed, checked_call
from ascendsim.runtime.errors import RtCode

_TIMEOUTS = (RtCode.AICORE_TIMEOUT, RtCode.VECTOR_CORE_TIMEOUT, RtCode.FFTS_PLUS_TIMEOUT)
_OTHER_SEEDS = 2


class Refusal(NamedTuple):
    reason: str


TOO_LARGE = Refusal("a tensor would be larger than --max-elements, or empty")


class Trial(NamedTuple):
    result: TestResult
    microseconds: float = 0.0  # estimated
    error: int = 0  # the status of a call that failed, after which the device may be unusable

    @property
    def is_cut_short(self) -> bool:
        return self.error in _TIMEOUTS

    @property
    def lacks_kernel(self) -> bool:
        return self.error == Status.INNER_FIND_KERNEL_ERROR


class Trials:
    def __init__(self, batch: Batch, most_elements: int) -> None:
        self._batch, self._most = batch, most_elements
        self._run: CaseRun

    def value_inputs(self, case: Case) -> list[str]:
        return list(CaseRun(self._batch, case).operator.value_inputs)

    def infers(self, case: Case) -> bool:
        """Whether InferShape gives the shapes of one of the operator's own cases. Many give only a guess."""
        stated = [tensor.shape for tensor in flat(case.outputs)]
        try:
            return None in stated or self._inferred(CaseRun(self._batch, case)) == stated
        except (CallFailed, CaseError, UnsupportedError):
            return False

    def shape(self, case: Case, infers: bool, is_explained: bool) -> Case | Refusal:
        """Gives the outputs their shapes. If `is_explained`, they already follow the inputs' dimensions."""
        try:
            run = CaseRun(self._batch, case)
            if infers:
                case = _with_shapes(case, self._inferred(run))
            elif not is_explained:
                if run.plugin.golden is None or case.computed_shapes:
                    return Refusal("neither InferShape nor a golden gives the shapes of the outputs")
                case = _with_goldens_shapes(case, run)
        except (CallFailed, CaseError, UnsupportedError) as error:
            return Refusal(str(error))
        sizes = [size for tensor in flat(case.outputs) for size in tensor.shape or ()]
        if min(sizes, default=1) < 1 or case.elements > self._most:
            return TOO_LARGE
        return case

    def tile(self, case: Case) -> Tiling | Refusal | None:
        """None if the tiling neither refuses nor gives a result that can be launched."""
        try:
            run = CaseRun(self._batch, case)
            operands = [
                [_described(tensor, each) for tensor, each in zip(members(operand), values, strict=False)]
                for operand, values in zip([*run.inputs, *run.outputs], self._values(run), strict=True)
            ]
            tiling: Tiling = checked_call("aclnn.tile", run.operator.place, operands, run.attributes)
            return tiling
        except (CallFailed, CaseError, UnsupportedError) as error:
            return None if " blocks (error" in str(error) else Refusal(str(error))

    def prepare(self, case: Case, infers: bool) -> Case | Refusal:
        """Runs the golden, which may refuse the case."""
        try:
            self._run = CaseRun(self._batch, case)
            if self._run.golden is None or infers or (shaped := _with_goldens_shapes(case, self._run)) == case:
                return case
            self._run = CaseRun(self._batch, shaped)
            return tiling if isinstance(tiling := self.tile(shaped), Refusal) else shaped
        except (CaseError, UnsupportedError, MemoryError) as error:
            return Refusal(str(error))

    def run(self, most_microseconds: float | None) -> Trial:
        """Runs the case that was prepared."""
        checked_call("limit kernels", most_microseconds and most_microseconds / 1e6)
        run, start, outcome, code = self._run, time.monotonic(), Outcome.PASSED, 0
        try:
            if (message := run.run()) and not (run.is_near_miss and self._passes_on_other_data(run.case)):
                outcome = Outcome.WRONG
        except CallFailed as error:
            outcome, message, code = Outcome.FAILED, str(error), error.code
        except (CaseError, UnsupportedError, MemoryError) as error:
            outcome, message = Outcome.SKIPPED, str(error)
        findings = checked_call("take findings")
        result = TestResult(
            TestKind.CASES,
            run.case.name,
            outcome,
            "" if outcome is Outcome.PASSED else message,
            compared=run.compared,
            seconds=time.monotonic() - start,
            findings=findings,
            pictures=run.pictures if outcome is Outcome.WRONG else [],
        )
        return Trial(result, run.microseconds, code)

    def _passes_on_other_data(self, case: Case) -> bool:
        """In a small output, one value that rounds badly is more than the share that may miss."""
        settings = self._batch.settings
        others = (replace(settings, seed=settings.seed + 1 + each) for each in range(_OTHER_SEEDS))
        return any(not CaseRun(self._batch._replace(settings=each), case).run() for each in others)

    def _values(self, run: CaseRun) -> list[list[Any]]:
        """For each operand, its arrays if tiling reads them, else a None for each. Large inputs are slow to make."""
        values: list[list[Any]] = [[None] * len(members(operand)) for operand in (*run.inputs, *run.outputs)]
        for at, (name, operand) in enumerate(zip(run.operator.inputs, run.inputs, strict=True)):
            if operand is not None and name in run.operator.value_inputs:
                is_stated = name in run.case.attributes and not run.plugin.customize_inputs
                given = [run.stated_array(name, each) for each in members(operand)] if is_stated else run.arrays[at]
                values[at] = members(given)
        return values

    def _inferred(self, run: CaseRun) -> list[Shape]:
        def spec(tensor: Tensor, values: Any) -> Any:
            shape = tensor.origin_shape or tensor.shape or ()
            return (
                aclnn.TensorSpec(shape, type_code(tensor.dtype), format_code(tensor.origin_format))
                if values is None
                else values
            )

        inputs = [
            list(map(spec, operand, values)) if isinstance(operand, list) else operand and spec(operand, values[0])
            for operand, values in zip(run.inputs, self._values(run), strict=False)
        ]
        counts = {name: len(members(each)) for name, each in zip(run.operator.outputs, run.outputs, strict=True)}
        found = flat(run.operator.infer(inputs, run.attributes, counts))
        # A scalar is written as () or as (1,), and tiling may insist on the case's way.
        return [
            tensor.shape if tensor.shape in ((), (1,)) and each.shape in ((), (1,)) else tuple(each.shape)
            for each, tensor in zip(found, flat(run.outputs), strict=True)
        ]


def _with_goldens_shapes(case: Case, run: CaseRun) -> Case:
    def shape(index: int, tensor: Tensor, golden: Any) -> Shape:
        stays = golden is None or index in case.computed_shapes or golden.size == math.prod(tensor.shape or ())
        return tuple((tensor.shape or ()) if stays else golden.shape)

    tensors = flat(case.outputs)
    return _with_shapes(case, list(map(shape, range(len(tensors)), tensors, run.golden or ())))


def _with_shapes(case: Case, shapes: list[Shape]) -> Case:
    rest = iter(shapes)

    def shaped(tensor: Tensor) -> Tensor:
        shape = next(rest)
        return tensor if shape == tensor.shape else tensor._replace(shape=shape, origin_shape=shape)

    outputs: list[Operand] = [
        list(map(shaped, each)) if isinstance(each, list) else each and shaped(each) for each in case.outputs
    ]
    return replace(case, outputs=outputs)


def _described(tensor: Tensor, values: Any) -> HostArray:
    stored = (tensor.shape or ()) if values is None else values.shape
    is_reordered = tensor.format != tensor.origin_format and tensor.origin_shape is not None
    layout = Layout.dense(from_code(type_code(tensor.dtype)), (tensor.origin_shape or ()) if is_reordered else stored)
    layout = layout._replace(
        format=format_code(tensor.format), storage_shape=stored, original_format=format_code(tensor.origin_format)
    )
    return HostArray(layout, b"" if values is None else np.asarray(values, numpy_type(tensor.dtype)).tobytes())
