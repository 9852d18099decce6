"""Tensors and executors as a Python program sees them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from ascendsim.host.ops.api.python import Handle, WholeArray
from ascendsim.host.ops.dtypes import DType, code_of, from_code
from ascendsim.host.ops.objects import FORMAT_ND
from ascendsim.remote.calling import CallFailed, checked_call
from ascendsim.runtime.errors import CallError

if TYPE_CHECKING:
    from ascendsim.aclnn._python_operators import CompositeOperator, Operator

Memory = Any  # an address, or anything with one, such as a DeviceArray


class AclnnError(CallFailed):
    """A call was refused. `code` is its `aclnnStatus`."""


class Tensor:
    """An `aclTensor`: a view of device memory. `shape` and `dtype` default to those of a DeviceArray.

    `strides` and `offset` count elements. `memory` may be None until a setter gives the address.
    A type that NumPy lacks is given as its `aclDataType` number.
    """

    def __init__(
        self,
        memory: Memory,
        shape: int | Sequence[int] | None = None,
        dtype: DTypeLike | int | None = None,
        *,
        strides: Sequence[int] | None = None,
        offset: int = 0,
        storage_shape: Sequence[int] | None = None,
        format: int = FORMAT_ND,
    ) -> None:
        address = _address(memory)
        if (shape is None or dtype is None) and not hasattr(memory, "address"):
            raise TypeError("a tensor at a bare address needs its shape and dtype")
        extents = memory.shape if shape is None else shape
        self.shape = tuple(map(operator.index, extents if isinstance(extents, Iterable) else [extents]))
        self.dtype = _element_type(memory.dtype if dtype is None else dtype)
        code = code_of(self.dtype)
        steps, storage = (
            None if dims is None else list(map(operator.index, dims)) for dims in (strides, storage_shape)
        )
        self._handle: int = _call("aclCreateTensor", list(self.shape), code, steps, offset, format, storage, address)

    def view_shape(self) -> tuple[int, ...]:
        """`aclGetViewShape`: the shape now, which an operator with OutputShapeDependOnCompute changes."""
        return tuple(_call("aclGetViewShape", self._handle)[0])

    def set_address(self, memory: Memory) -> None:
        """`aclSetRawTensorAddr`"""
        _call("aclSetRawTensorAddr", self._handle, _address(memory))

    def destroy(self) -> None:
        _call("aclDestroyTensor", self._handle)


class TensorList:
    """An `aclTensorList`. Destroying it destroys its tensors."""

    def __init__(self, tensors: Iterable[Tensor]) -> None:
        self.tensors = tuple(tensors)
        if not all(isinstance(tensor, Tensor) for tensor in self.tensors):
            raise TypeError("a TensorList holds aclnn.Tensor objects")
        self._handle: int = _call("aclCreateTensorList", [tensor._handle for tensor in self.tensors])

    def destroy(self) -> None:
        _call("aclDestroyTensorList", self._handle)


class Executor:
    """What `plan` gives. `kind` is "individual", "composite" or "cache wrapper"; `steps` names what it launches.

    Each setter is the C call of that name, with its rule for indices.
    """

    def __init__(self, handle: int, workspace_size: int, kind: str, magic: int, steps: Sequence[str]) -> None:
        self._handle = handle
        self.workspace_size, self.kind, self.magic, self.steps = workspace_size, kind, magic, tuple(steps)

    def run(self, workspace: Memory = None, stream: SupportsIndex | None = None) -> None:
        """Phase 2: queues the work. A workspace given as a bare address counts as `workspace_size` bytes."""
        size = getattr(workspace, "nbytes", self.workspace_size)
        handle = _default_stream() if stream is None else operator.index(stream)
        _call("ascendsimRunOperator", _address(workspace), size, self._handle, handle)

    def set_repeatable(self) -> None:
        _call("aclSetAclOpExecutorRepeatable", self._handle)

    def set_input_tensor_addr(self, index: int, tensor: Tensor, memory: Memory) -> None:
        self._set("Input", tensor, memory, index)

    def set_output_tensor_addr(self, index: int, tensor: Tensor, memory: Memory) -> None:
        self._set("Output", tensor, memory, index)

    def set_tensor_addr(self, index: int, tensor: Tensor, memory: Memory) -> None:
        self._set("", tensor, memory, index)

    def set_dynamic_input_tensor_addr(self, ir_index: int, index: int, tensors: TensorList, memory: Memory) -> None:
        self._set("DynamicInput", tensors, memory, ir_index, index)

    def set_dynamic_output_tensor_addr(self, ir_index: int, index: int, tensors: TensorList, memory: Memory) -> None:
        self._set("DynamicOutput", tensors, memory, ir_index, index)

    def set_dynamic_tensor_addr(self, ir_index: int, index: int, tensors: TensorList, memory: Memory) -> None:
        self._set("Dynamic", tensors, memory, ir_index, index)

    def destroy(self) -> None:
        _call("aclDestroyAclOpExecutor", self._handle)

    def _set(self, side: str, target: Tensor | TensorList | None, memory: Memory, *indices: int) -> None:
        if not isinstance(target, Tensor | TensorList | None):
            raise TypeError(f"expected an aclnn.Tensor or TensorList, not {type(target).__name__}")
        _call(f"aclSet{side}TensorAddr", self._handle, *indices, target._handle if target else 0, _address(memory))


def plan(operator: str | Operator | CompositeOperator, *arguments: object) -> Executor:
    """Phase 1. A tensor may be a DeviceArray, a list a Python list, and a scalar, array or type a Python one."""
    if not isinstance(operator, str) and not hasattr(operator, "_definition"):
        raise TypeError(f"expected an operator's name or an aclnn.Operator, not {type(operator).__name__}")
    which = operator.removeprefix("aclnn") if isinstance(operator, str) else operator._definition
    return Executor(*_call("aclnn.plan", which, [_sendable(argument) for argument in arguments]))


def run(operator: str | Operator | CompositeOperator, *arguments: object, stream: SupportsIndex | None = None) -> None:
    """Both phases, with a workspace of its own. Waits for the stream."""
    executor = plan(operator, *arguments)
    handle = _default_stream() if stream is None else stream.__index__()
    size = executor.workspace_size
    workspace = _call("allocate array", _call("aclrtGetDevice"), size) if size else 0
    try:
        executor.run(workspace, handle)
        _call("aclrtSynchronizeStream", handle)
    finally:
        if workspace:
            _call("aclrtFree", workspace)


def _call(name: str, *arguments: object) -> Any:
    return checked_call(name, *arguments, error=AclnnError)


def _element_type(dtype: DTypeLike | int) -> DType:
    try:
        return from_code(dtype if isinstance(dtype, int) else code_of(dtype))
    except CallError as error:
        raise AclnnError(error.code, error.message) from None


def _default_stream() -> int:
    try:
        _call("aclrtGetDevice")
    except AclnnError:
        _call("aclrtSetDevice", 0)
    return 0


def _address(memory: Memory) -> int:
    if isinstance(memory, np.ndarray):
        raise TypeError("a tensor is device memory, not a host array: pass an address or an ascendsim.DeviceArray")
    return 0 if memory is None else operator.index(memory.address if hasattr(memory, "address") else memory)


def _sendable(value: Any) -> object:
    if isinstance(value, Tensor | TensorList):
        return Handle(value._handle)
    if hasattr(value, "address"):
        return WholeArray(value.address, np.dtype(value.dtype), tuple(value.shape))
    return [_sendable(member) for member in value] if isinstance(value, list | tuple) else value
