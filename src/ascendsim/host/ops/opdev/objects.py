"""The methods of aclTensor, aclScalar, arrays and lists, and those of aclOpExecutor that make them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.headers import ACLNN, require
from ascendsim.host.ops.objects import (
    Array,
    BoolArray,
    Description,
    FloatArray,
    IntArray,
    Layout,
    Scalar,
    ScalarList,
    Tensor,
    TensorList,
)
from ascendsim.host.ops.opdev.builder import (
    Builder,
    Intermediate,
    is_contiguous,
    is_in_workspace,
    reshaped,
    storage_of,
)
from ascendsim.host.ops.opdev.wire import function, method
from ascendsim.host.ops.plans import ABSOLUTE, FIRST_TENSOR, WORKSPACE, Buffer
from ascendsim.host.ops.tasks import Values
from ascendsim.runtime.headers import DataType
from ascendsim.runtime.host_calls import not_supported
from ascendsim.runtime.hosts import HostThread

ARRAY_TYPES: dict[type[Array], types.DType] = {IntArray: types.INT64, FloatArray: types.FLOAT, BoolArray: types.BOOL}
_UNDEFINED = 28
Typed = list[Any]  # bytes, and the code of their element type


def host_values(tensor: Tensor) -> Values:
    storage, layout = storage_of(tensor), tensor.layout
    if not isinstance(storage, bytearray):
        raise not_supported("a device tensor where this l0op function reads values", ACLNN)
    return np.frombuffer(storage, layout.dtype, layout.size, layout.offset * layout.dtype.itemsize).reshape(
        layout.shape
    )


def integers(given: IntArray | Tensor | list[int] | int) -> list[int]:
    values = given.value if isinstance(given, IntArray) else host_values(given) if isinstance(given, Tensor) else given
    return [int(each) for each in np.ravel(values)]


def _array(source: Typed | Scalar | Array) -> Values:
    if isinstance(source, Scalar):
        return source.stored
    if isinstance(source, Array):
        return np.array(source.value, ARRAY_TYPES[type(source)])
    return np.frombuffer(source[0], types.from_code(source[1]))


def _converted(values: Values, code: int) -> Values:
    dtype = types.from_code(code)
    if dtype.names:
        raise not_supported(f"converting host values to {types.name_of(dtype)}", ACLNN)
    return types.converted(values, dtype)


def _layout(storage: Sequence[int], origin: Sequence[int], code: int, format: int, origin_format: int) -> Layout:
    layout = Layout.checked(types.from_code(code), origin, None, 0, format, storage)
    return layout._replace(
        storage_shape=tuple(storage),
        original_shape=tuple(origin),
        original_format=origin_format,
        view_format=origin_format,
    )


@method("AllocTensor")
def _allocate(builder: Builder, *description: Any) -> Tensor:
    return builder.tensor(_layout(*description))


@method("AllocHostTensor")
def _allocate_on_host(builder: Builder, *description: Any) -> Tensor:
    layout = _layout(*description)
    return builder.tensor(layout, bytearray(layout.described_bytes))


@method("ConvertToTensor")
def _convert_to_tensor(builder: Builder, source: Typed | Scalar | Array, code: int) -> Tensor:
    values = _converted(_array(source), code)
    return builder.tensor(Layout.dense(values.dtype, values.shape), bytearray(values.tobytes()))


@method("CreateView")
def create_view(builder: Builder, tensor: Tensor, shape: Sequence[int], offset: int) -> Intermediate:
    require(min((*shape, offset)) >= 0, f"a view cannot have the shape {list(shape)} and the offset {offset}")
    return builder.tensor(reshaped(tensor.layout, shape)._replace(offset=offset), storage_of(tensor))


@method("CreateStridedView")
def _create_strided_view(
    builder: Builder, tensor: Tensor, shape: list[int], storage: list[int], strides: list[int], offset: int
) -> Tensor:
    view = create_view(builder, tensor, shape, offset)
    _set_strides(view, strides)
    view.layout = view.layout._replace(storage_shape=tuple(storage), original_shape=tuple(shape), shows_strides=True)
    return view


@method("AllocArray")
def _allocate_array(builder: Builder, source: Typed) -> Array:
    values = _array(source)
    kind = next(kind for kind, dtype in ARRAY_TYPES.items() if dtype == values.dtype)
    return builder.own(kind(builder.host, values.tolist()))


@method("AllocScalar")
def _allocate_scalar(builder: Builder, source: Typed) -> Scalar:
    return builder.own(Scalar(builder.host, _array(source).reshape(())))


@method("AllocTensorList")
def _allocate_tensor_list(builder: Builder, tensors: list[Tensor]) -> TensorList:
    return builder.own(TensorList(builder.host, tensors))


@method("AllocScalarList")
def _allocate_scalar_list(builder: Builder, scalars: list[Scalar]) -> ScalarList:
    return builder.own(ScalarList(builder.host, scalars))


@method("DescribeTensor")
def _describe(tensor: Tensor) -> list[Any]:
    """As MirrorOf reads it."""
    layout = tensor.layout
    flags = (is_contiguous(layout), isinstance(storage_of(tensor), bytearray), is_in_workspace(tensor))
    lists = (layout.shape, layout.stored_shape, layout.origin_shape, layout.strides)
    formats = (layout.format, layout.origin_format, _spelt_out(layout).view_format)
    return [types.code_of(layout.dtype), formats, layout.offset, flags, [(len(dims), dims) for dims in lists]]


@method("GetElements")
def _elements(described: Description) -> list[Any]:
    """Their count, and then their bytes."""
    if isinstance(described, Scalar):
        number, stored = complex(described.value), described.stored
        integer = described.value if isinstance(described.value, int) else None
        value = (types.code_of(stored.dtype), integer is not None, integer, number.real, number.imag)
        return [1, value, stored.tobytes().ljust(16, b"\0")]
    if isinstance(described, Array):
        return [len(described.value), _array(described).tobytes()]
    if isinstance(described, Intermediate) and isinstance(described.storage, bytearray):
        return [described.layout.size, bytes(described.storage)]
    assert isinstance(described, TensorList | ScalarList)
    return [len(described.members), list(described.members)]


@function("SetElements")
def _set_elements(host: HostThread, described: Description, data: bytes) -> None:
    if isinstance(described, Array):
        described.value = tuple(np.frombuffer(data, ARRAY_TYPES[type(described)], len(described.value)).tolist())
    elif isinstance(described, TensorList):
        described.members = [Tensor.from_handle(host, handle) for handle in _handles(data, described)]
    elif isinstance(described, ScalarList):
        described.members = [Scalar.from_handle(host, handle) for handle in _handles(data, described)]
        described.value = tuple(member.value for member in described.members)
    elif isinstance(described, Intermediate) and isinstance(described.storage, bytearray):
        described.storage[:] = data[: len(described.storage)]


def _handles(data: bytes, described: TensorList | ScalarList) -> list[int]:
    return list(np.frombuffer(data, np.int64, len(described.members)).tolist())


@method("ConvertElements")
def _convert_elements(tensor: Tensor, index: int, source: Typed, code: int) -> tuple[int, int, bytes]:
    """For SetData: where in a host tensor the values go, and their bytes."""
    storage, values = storage_of(tensor), _converted(_array(source), code)
    start = index * values.itemsize
    fits = isinstance(storage, bytearray) and 0 <= start <= len(storage) - values.nbytes
    require(fits, "the values do not fit in the tensor, or it is not on the host")
    return start, values.nbytes, values.tobytes()


def _spelt_out(layout: Layout) -> Layout:
    """With no field that follows another, so that a setter changes one alone."""
    return layout._replace(
        storage_shape=layout.stored_shape,
        original_shape=layout.origin_shape,
        original_format=layout.origin_format,
        view_format=layout.format if layout.view_format is None else layout.view_format,
    )


def _declare_setter(name: str, field: str) -> None:
    @method(name)
    def set_field(tensor: Tensor, value: Any) -> None:
        change: dict[str, Any] = {field: tuple(value) if isinstance(value, list) else value}
        tensor.layout = _spelt_out(tensor.layout)._replace(**change)


for _name, _field in {
    "SetStorageShape": "storage_shape",
    "SetOriginalShape": "original_shape",
    "SetStorageFormat": "format",
    "SetOriginalFormat": "original_format",
    "SetViewFormat": "view_format",
    "SetViewOffset": "offset",
}.items():
    _declare_setter(_name, _field)


@method("SetViewShape")
def _set_view_shape(tensor: Tensor, shape: list[int]) -> None:
    dense = Layout.dense(tensor.layout.dtype, shape)
    tensor.layout = _spelt_out(tensor.layout)._replace(shape=dense.shape, strides=dense.strides)


@method("SetViewStrides")
def _set_strides(tensor: Tensor, strides: list[int]) -> None:
    layout = tensor.layout
    checked = Layout.checked(layout.dtype, layout.shape, strides, layout.offset, layout.format, None)
    tensor.layout = layout._replace(strides=checked.strides)


@method("SetDataType")
def _set_type(tensor: Tensor, code: int) -> None:
    tensor.layout = tensor.layout._replace(dtype=types.from_code(code))


@method("GetStorageAddr")
def _address(tensor: Tensor) -> int:
    storage = storage_of(tensor)
    if isinstance(storage, Tensor):
        return storage.address
    assert isinstance(storage, Buffer) and isinstance(tensor, Intermediate)
    if storage.base < FIRST_TENSOR:
        return storage.offset if storage.base == ABSOLUTE else 0
    target = tensor.builder.operands.tensors[storage.base - FIRST_TENSOR]
    return target.address if target else 0


@method("SetStorageAddr")
def _set_address(tensor: Tensor, address: int) -> None:
    storage = storage_of(tensor)
    if isinstance(storage, bytearray):
        raise not_supported("moving a host tensor", ACLNN)
    if isinstance(storage, Tensor):
        storage.address = tensor.address = address
        return
    assert isinstance(tensor, Intermediate)
    places = [at for at, each in enumerate(tensor.builder.operands.tensors) if each and each.address == address]
    storage.base, storage.offset = (FIRST_TENSOR + places[-1], 0) if places else (ABSOLUTE, address)
    tensor.builder.is_cacheable &= bool(places)


@method("GetStorageOffset")
def _storage_offset(tensor: Tensor) -> int:
    storage = storage_of(tensor)
    is_moved = isinstance(storage, Buffer) and storage.base >= FIRST_TENSOR
    return 8 * storage.offset // types.bits_of(tensor.layout.dtype) if isinstance(storage, Buffer) and is_moved else 0


@method("SetStorageOffset")
def _set_storage_offset(tensor: Tensor, offset: int) -> None:
    storage = storage_of(tensor)
    if isinstance(storage, Buffer) and storage.base >= FIRST_TENSOR:
        storage.offset = types.bytes_of(tensor.layout.dtype, offset)
    elif offset:
        raise not_supported("a storage offset on a tensor that SetStorageAddr has not moved to a caller's", ACLNN)


@method("SetFromWorkspace")
def _set_from_workspace(tensor: Tensor, is_in: bool) -> None:
    """A tensor leaves the workspace when it gets an address."""
    if is_in and not is_in_workspace(tensor):
        storage = storage_of(tensor)
        if not isinstance(storage, Buffer):
            raise not_supported("moving a caller's tensor into the workspace", ACLNN)
        storage.base = WORKSPACE


@method("Validate")
def _validate(tensor: Tensor) -> bool:
    layout = tensor.layout
    last = layout.offset + sum(
        max(count - 1, 0) * step for count, step in zip(layout.shape, layout.strides, strict=True)
    )
    return last < math.prod(layout.stored_shape)


@method("CanPickViewAsContiguous")
def is_dense_in_some_order(tensor: Tensor) -> bool:
    layout = tensor.layout
    axes = sorted(range(len(layout.shape)), key=lambda axis: -layout.strides[axis])
    shape, strides = (tuple(dims[axis] for axis in axes) for dims in (layout.shape, layout.strides))
    return Layout(layout.dtype, shape, strides).is_contiguous


@method("CheckOverflows")
def _overflows(scalar: Scalar, code: int) -> bool:
    """As in PyTorch, where a negative integer may wrap into an unsigned type, and infinity fits any float."""
    dtype, value = types.from_code(code), scalar.value
    if isinstance(value, complex) and value.imag and dtype.kind != "c":
        return True
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        lowest = -limits.max if dtype.kind == "u" and isinstance(value, int) else limits.min
        return not lowest <= value.real <= limits.max
    largest = math.inf if dtype == types.BOOL else float(ml_dtypes.finfo(dtype).max)
    return any(largest < abs(part) < math.inf for part in (value.real, value.imag))


@method("PromoteType")
def _promote(first: int, second: int) -> int:
    if first == second:
        return first
    # NumPy has no complex32. It mixes as its parts do, and the result is complex.
    parts = {DataType.COMPLEX32: types.HALF, DataType.COMPLEX64: types.FLOAT, DataType.COMPLEX128: types.FLOATS[-1]}
    known = {types.code_of(dtype): dtype for dtype in types.REALS} | {int(code): part for code, part in parts.items()}
    if first not in known or second not in known:
        return _UNDEFINED
    dtype = types.promote(known[first], known[second])
    if first in parts or second in parts:
        return next(code for code, part in parts.items() if part == dtype)
    return types.code_of(dtype)
