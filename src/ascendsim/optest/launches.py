"""Runs an operator once on arrays: copies them in, runs tiling and the kernel, and copies the outputs back."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ascendsim import aclnn
from ascendsim.host.ops.codegen import FORMAT_CODES
from ascendsim.optest.cases import Tensor, members
from ascendsim.optest.comparison import Array
from ascendsim.optest.data import UnsupportedError, numpy_type
from ascendsim.remote.calling import checked_call


class Launch:
    """`inputs`, `arrays` and `outputs` have an item for each declared tensor: one, a list or None."""

    def __init__(
        self,
        operator: Any,
        inputs: list[Any],
        arrays: list[Any],
        outputs: list[Any],
        attributes: Mapping[str, Any],
        in_place: Sequence[int | None],
    ) -> None:
        self._operator, self._inputs, self._arrays, self._attributes = operator, inputs, arrays, attributes
        self._outputs, self._in_place = self._with_shapes(outputs), in_place

    def run(self) -> list[Array]:
        """Every output tensor."""
        with self._planned() as (executor, placed):
            self._execute(executor)
            found = [np.empty(tensor.shape or (), numpy_type(tensor.dtype)) for tensor, _ in placed]
            for values, (_, address) in zip(found, placed, strict=True):
                checked_call("read array", values.ctypes.data, address, values.nbytes)
            return found

    def writer_of(self, output: int, element: int) -> str:
        """Runs it again, and says who last wrote one element. Watching every write would slow the cases that pass."""
        with self._planned() as (executor, placed):
            tensor, address = placed[output]
            checked_call("watch byte", address + element * numpy_type(tensor.dtype).itemsize)
            self._execute(executor)
            writer = checked_call("last writer")
        return f"it was last written by {writer}" if writer else "nothing wrote it"

    def _execute(self, executor: aclnn.Executor) -> None:
        workspace = checked_call("allocate array", 0, executor.workspace_size)
        executor.run(workspace)
        checked_call("synchronize process")
        checked_call("aclrtFree", workspace)

    def _with_shapes(self, outputs: list[Any]) -> list[Any]:
        if all(tensor.shape is not None for operand in outputs for tensor in members(operand)):
            return outputs
        inferred = self._operator.infer(self._arrays, self._attributes)

        def shaped(tensor: Tensor, spec: Any) -> Tensor:
            return tensor._replace(shape=tuple(spec.shape), origin_shape=tuple(spec.shape))

        return [
            list(map(shaped, operand, spec)) if isinstance(operand, list) else operand and shaped(operand, spec)
            for operand, spec in zip(outputs, inferred, strict=True)
        ]

    @contextmanager
    def _planned(self) -> Iterator[tuple[aclnn.Executor, list[tuple[Tensor, int]]]]:
        """Gives the executor, and each output tensor with its address."""
        operator = self._operator
        with ExitStack() as stack:

            def allocate(size: int) -> int:
                address: int = checked_call("allocate array", 0, size)
                stack.callback(checked_call, "aclrtFree", address)
                return address

            inputs: list[Any] = []
            by_name: dict[str, list[int]] = {}
            flat: list[int | None] = []
            for name, operand, given in zip(operator.inputs, self._inputs, self._arrays, strict=True):
                tensors = []
                for tensor, values in zip(members(operand), members(given), strict=False):
                    values = np.asarray(values, order="C")
                    by_name.setdefault(name, []).append(address := allocate(values.nbytes))
                    checked_call("write array", address, values.ctypes.data, values.nbytes)
                    if values.shape != tensor.shape:
                        tensor = tensor._replace(shape=values.shape, origin_shape=values.shape)
                    tensors.append(values if name in operator.value_inputs else _handle(tensor, address))
                flat += by_name.get(name) or [None]
                inputs.append(tensors if isinstance(given, list) else next(iter(tensors), None))
            outputs: list[Any] = []
            placed: list[tuple[Tensor, int]] = []
            shared = iter(self._in_place)
            for name, operand in zip(operator.outputs, self._outputs, strict=True):
                tensors = []
                for member, tensor in enumerate(members(operand) or [None]):
                    index = next(shared, None)
                    if tensor is None:
                        continue
                    same = [
                        *by_name.get(name, [])[member : member + 1],
                        *(flat[index : index + 1] if index is not None else ()),
                    ]
                    address = next(filter(None, same), 0) or allocate(
                        math.prod(tensor.shape) * numpy_type(tensor.dtype).itemsize
                    )
                    placed.append((tensor, address))
                    tensors.append(_handle(tensor, address))
                outputs.append(tensors if isinstance(operand, list) else next(iter(tensors), None))
            origins = {
                name: _format(tensor.origin_format)
                for name, operand in zip(
                    (*operator.inputs, *operator.outputs), (*self._inputs, *self._outputs), strict=True
                )
                for tensor in members(operand)
            }
            yield operator.plan(inputs, outputs, self._attributes, origins), placed


def _handle(tensor: Tensor, address: int) -> aclnn.Tensor:
    is_reordered = tensor.format != tensor.origin_format and tensor.origin_shape is not None
    shape = tensor.origin_shape if is_reordered else tensor.shape
    return aclnn.Tensor(
        address, shape, numpy_type(tensor.dtype), storage_shape=tensor.shape, format=_format(tensor.format)
    )


def _format(name: str) -> int:
    if (code := FORMAT_CODES.get(f"FORMAT_{name}")) is None:
        raise UnsupportedError(f"the format {name} is not supported")
    return code
