"""Runs an operator once on arrays: copies them in, runs tiling and the kernel, and copies the outputs back."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from ascendsim import aclnn
from ascendsim.optest.cases import CaseError, Tensor, members
from ascendsim.optest.comparison import Array
from ascendsim.optest.data import device_bytes, format_code, from_device, to_device, type_code
from ascendsim.remote.calling import checked_call


class _Placed(NamedTuple):
    tensor: Tensor
    address: int
    handle: aclnn.Tensor


class OperatorCall:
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
        self.microseconds = 0.0  # that the kernel took, by the estimated clock
        self.undefined: list[Array] = []  # for each output tensor, which of its elements are

    def run(self) -> list[Array]:
        """Every output tensor."""
        with self._planned() as (executor, placed):
            self._execute(executor)
            found = list(map(_read, placed))
            self.undefined = list(map(_undefined, placed, found))
            return found

    def writer_of(self, output: int, element: int) -> str:
        """Runs it again, and says who last wrote one element. Watching every write would slow the cases that pass."""
        with self._planned() as (executor, placed):
            tensor, address, _ = placed[output]
            checked_call("watch byte", address + device_bytes(tensor.dtype, (2 * element,)) // 2)
            self._execute(executor)
            writer = checked_call("last writer")
        return f"it was last written by {writer}" if writer else "nothing wrote it"

    def _execute(self, executor: aclnn.Executor) -> None:
        workspace = checked_call("allocate array", 0, executor.workspace_size)
        start, end = (checked_call("aclrtCreateEvent") for _ in range(2))
        checked_call("aclrtRecordEvent", start, 0)
        executor.run(workspace)
        checked_call("aclrtRecordEvent", end, 0)
        checked_call("synchronize process")
        self.microseconds = 1000 * checked_call("aclrtEventElapsedTime", start, end)
        for event in (start, end):
            checked_call("aclrtDestroyEvent", event)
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
    def _planned(self) -> Iterator[tuple[aclnn.Executor, list[_Placed]]]:
        """Gives the executor, and every output tensor."""
        operator = self._operator
        with ExitStack() as memory:
            inputs = {
                name: [_place_input(*pair, memory) for pair in zip(members(operand), members(arrays), strict=False)]
                for name, operand, arrays in zip(operator.inputs, self._inputs, self._arrays, strict=True)
            }
            outputs = self._place_outputs(inputs, memory)
            given = [
                arrays if name in operator.value_inputs else _handles(inputs[name], arrays)
                for name, arrays in zip(operator.inputs, self._arrays, strict=True)
            ]
            named = (*inputs.items(), *zip(operator.outputs, outputs, strict=True))
            origins = {name: format_code(each.tensor.origin_format) for name, placed in named for each in placed}
            executor = operator.plan(given, list(map(_handles, outputs, self._outputs)), self._attributes, origins)
            yield executor, [each for placed in outputs for each in placed]

    def _place_outputs(self, inputs: Mapping[str, list[_Placed]], memory: ExitStack) -> list[list[_Placed]]:
        """An output lies in an input of the same name, or in the one that the case gives by its index."""
        absent: list[_Placed | None] = [None]
        by_index = dict(enumerate(each for placed in inputs.values() for each in placed or absent))
        indexes = iter(self._in_place)
        outputs: list[list[_Placed]] = []
        for name, operand in zip(self._operator.outputs, self._outputs, strict=True):
            outputs.append([])
            namesakes = iter(inputs.get(name, ()))
            for tensor in members(operand) or [None]:
                if (index := next(indexes, None)) is not None and index >= len(by_index):
                    raise CaseError(f"output_inplace_indexes has {index}, and the last input is {len(by_index) - 1}")
                shared = next(namesakes, None) or (None if index is None else by_index.get(index))
                if tensor is not None:
                    outputs[-1].append(_place(tensor, memory, shared.address if shared else 0))
        return outputs


def _handles(placed: list[_Placed], like: Any) -> Any:
    handles = [each.handle for each in placed]
    return handles if isinstance(like, list) else next(iter(handles), None)


def _place(tensor: Tensor, memory: ExitStack, address: int = 0) -> _Placed:
    if not address:
        address = checked_call("allocate array", 0, device_bytes(tensor.dtype, tensor.shape or ()))
        memory.callback(checked_call, "aclrtFree", address)
    shape = tensor.origin_shape if _is_reordered(tensor) else tensor.shape
    code, format = type_code(tensor.dtype), format_code(tensor.format)
    return _Placed(tensor, address, aclnn.Tensor(address, shape, code, storage_shape=tensor.shape, format=format))


def _place_input(tensor: Tensor, values: Array, memory: ExitStack) -> _Placed:
    if values.shape != tensor.shape:  # as an input plug-in or an attribute gave it
        tensor = tensor._replace(shape=values.shape, origin_shape=values.shape)
    placed, data = _place(tensor, memory), to_device(values, tensor.dtype)
    checked_call("write array", placed.address, data.ctypes.data, data.nbytes)
    return placed


def _read(placed: _Placed) -> Array:
    """The kernel may have made its shape smaller."""
    tensor = placed.tensor
    shape = (tensor.shape or ()) if _is_reordered(tensor) else tuple(placed.handle.view_shape())
    data = np.empty(device_bytes(tensor.dtype, shape), np.uint8)
    checked_call("read array", data.ctypes.data, placed.address, data.nbytes)
    return from_device(data, tensor.dtype, shape)


def _undefined(placed: _Placed, values: Array) -> Array:
    mask, bits = np.zeros(values.size, np.bool_), 4 * device_bytes(placed.tensor.dtype, (2,))
    edges = checked_call("undefined ranges", placed.address) if values.size else []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        mask[start * 8 // bits : -(-end * 8 // bits)] = True
    return mask.reshape(values.shape)


def _is_reordered(tensor: Tensor) -> bool:
    return tensor.format != tensor.origin_format and tensor.origin_shape is not None
