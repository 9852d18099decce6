"""Creating, reading and destroying tensors, scalars, arrays and lists."""

from __future__ import annotations

import numpy as np

from ascendsim.host.ops import dtypes as types
from ascendsim.host.ops.headers import INTERNAL, META, Status, require
from ascendsim.host.ops.objects import (
    MOST_DIMENSIONS,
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
from ascendsim.runtime.host_calls import host_call, unsupported
from ascendsim.runtime.hosts import HostThread

_DESCRIPTION = """const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
    int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData"""
_COUNTS = {"viewDims": "viewDimsNum", "stride": "viewDimsNum", "storageDims": "storageDimsNum"}
_SIZED = {"value": "size"}


@host_call(f"aclTensor* aclCreateTensor({_DESCRIPTION})", META, counts=_COUNTS)
@host_call(f"aclnnStatus aclInitTensor(aclTensor* tensor, {_DESCRIPTION})", META, counts=_COUNTS)
def describe_tensor(
    host: HostThread,
    view_dims: list[int],
    data_type: int,
    stride: list[int] | None,
    offset: int,
    format: int,
    storage_dims: list[int] | None,
    tensor_data: int,
    tensor: Tensor | None = None,
) -> Tensor:
    layout = Layout.checked(types.from_code(data_type), view_dims, stride, offset, format, storage_dims)
    if tensor is None:
        require(host.call_name == "aclCreateTensor", "tensor is null", Status.PARAM_NULLPTR)
        return Tensor(host, layout, tensor_data)
    tensor.layout, tensor.address = layout, tensor_data
    return tensor


@host_call("aclScalar* aclCreateScalar(void* value, aclDataType dataType)", META)
def create_scalar(host: HostThread, value: int, data_type: int) -> Scalar:
    require(value, "value is null", Status.PARAM_NULLPTR)
    dtype = types.from_code(data_type)
    return Scalar(host, np.frombuffer(host.memory.read(value, dtype.itemsize), dtype).reshape(()))


@host_call("aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size)", META, counts=_SIZED)
def create_int_array(host: HostThread, value: list[int]) -> IntArray:
    return IntArray(host, value)


@host_call("aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size)", META, counts=_SIZED)
def create_float_array(host: HostThread, value: list[float]) -> FloatArray:
    return FloatArray(host, value)


@host_call("aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size)", META, counts=_SIZED)
def create_bool_array(host: HostThread, value: list[bool]) -> BoolArray:
    return BoolArray(host, value)


@host_call("aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size)", META, counts=_SIZED)
def create_tensor_list(host: HostThread, value: list[Tensor]) -> TensorList:
    return TensorList(host, value)


@host_call("aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size)", META, counts=_SIZED)
def create_scalar_list(host: HostThread, value: list[Scalar]) -> ScalarList:
    return ScalarList(host, value)


def destroy(host: HostThread, description: Description | None) -> None:
    if description is not None:
        description.destroy(host)


for _kind in ("Tensor", "Scalar", "IntArray", "FloatArray", "BoolArray", "TensorList", "ScalarList"):
    host_call(f"aclnnStatus aclDestroy{_kind}(const acl{_kind}* description)", META)(destroy)


@host_call("aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size)", META)
@host_call("aclnnStatus aclGetFloatArraySize(const aclFloatArray* array, uint64_t* size)", META)
@host_call("aclnnStatus aclGetBoolArraySize(const aclBoolArray* array, uint64_t* size)", META)
def array_size(host: HostThread, array: Array) -> int:
    return len(array.value)


@host_call("aclnnStatus aclGetTensorListSize(const aclTensorList* tensorList, uint64_t* size)", META)
def tensor_list_size(host: HostThread, tensor_list: TensorList) -> int:
    return len(tensor_list.members)


@host_call("aclnnStatus aclGetScalarListSize(const aclScalarList* scalarList, uint64_t* size)", META)
def scalar_list_size(host: HostThread, scalar_list: ScalarList) -> int:
    return len(scalar_list.members)


@host_call("aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset)", META)
def view_offset(host: HostThread, tensor: Tensor) -> int:
    return tensor.layout.offset


@host_call("aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format)", META)
def tensor_format(host: HostThread, tensor: Tensor) -> int:
    return tensor.layout.format


@host_call("aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType)", META)
def tensor_type(host: HostThread, tensor: Tensor) -> int:
    return types.code_of(tensor.layout.dtype)


@host_call("aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr)", META)
def raw_address(host: HostThread, tensor: Tensor) -> int:
    return tensor.address


@host_call("aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr)", META)
def set_raw_address(host: HostThread, tensor: Tensor, addr: int) -> None:
    tensor.address = addr


@host_call("aclnnStatus ascendsimGetDims(const aclTensor* tensor, int which, int64_t* dims, uint64_t* count)", INTERNAL)
def tensor_dims(host: HostThread, tensor: Tensor, which: int) -> tuple[list[int], int]:
    require(which in range(3), f"a tensor has no list of dimensions {which}")
    layout = tensor.layout
    dims = (layout.shape, layout.storage_shape or layout.shape, layout.strides)[which][:MOST_DIMENSIONS]
    return list(dims), len(dims)


def _declare_getter(name: str, which: int) -> None:
    """The caller frees the result with delete[], so the client allocates it."""
    body = f"""
    int64_t found[{MOST_DIMENSIONS}];
    aclnnStatus status = dims ? ascendsimGetDims(tensor, {which}, found, count) : {Status.PARAM_NULLPTR:d};
    if (status == 0) __builtin_memcpy(*dims = new int64_t[*count], found, *count * sizeof *found);
    return status;"""

    @host_call(f"aclnnStatus {name}(const aclTensor* tensor, int64_t** dims, uint64_t* count)", META, c_body=body)
    def getter(host: HostThread, tensor: Tensor) -> tuple[list[int], int]:
        return tensor_dims(host, tensor, which)


for _which, _name in enumerate(("aclGetViewShape", "aclGetStorageShape", "aclGetViewStrides")):
    _declare_getter(_name, _which)

unsupported(
    META,
    """aclnnStatus aclDumpOpTensors(const char* opType, const char* opName, aclTensor** tensors, size_t inputTensorNum,
    size_t outputTensorNum, aclrtStream stream)""",
)
