"""aclTensorDesc: a type, a shape and a format. Test programs keep their shapes in it."""

from __future__ import annotations

from math import prod

from ascendsim.host.acl.numbers import data_type_size
from ascendsim.runtime.errors import AclCode, require
from ascendsim.runtime.headers import ALL_BASE, DataType
from ascendsim.runtime.host_calls import host_call, unsupported
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.resources import Resource

_UNKNOWN_RANK_SHAPE = [-2]
_UNKNOWN_RANK = 2**64 - 2
_FORMAT_UNDEFINED = -1
_DESCRIPTION = "const aclTensorDesc* desc"

ALL_BASE.opaque("aclTensorDesc")
ALL_BASE.constants("ACL_", UNKNOWN_RANK=_UNKNOWN_RANK, TENSOR_SHAPE_RANGE_NUM=2, TENSOR_VALUE_RANGE_NUM=2)


class TensorDescription(Resource):
    noun = "tensor description"

    def __init__(self, host: HostThread, data_type: int, shape: list[int], format: int) -> None:
        super().__init__(host)
        self.data_type, self.shape, self.format = data_type, shape, format
        self.name = ""


@host_call(
    "aclTensorDesc* aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t* dims, aclFormat format)",
    ALL_BASE,
    counts={"dims": "numDims"},
)
def create(host: HostThread, data_type: int, dims: list[int], format: int) -> TensorDescription:
    return TensorDescription(host, data_type, list(dims), format)


@host_call(f"void aclDestroyTensorDesc({_DESCRIPTION})", ALL_BASE)
def destroy(host: HostThread, desc: TensorDescription | None) -> None:
    if desc is not None:
        desc.retire(host.site)


@host_call(f"aclDataType aclGetTensorDescType({_DESCRIPTION})", ALL_BASE, on_error=int(DataType.DT_UNDEFINED))
def get_type(host: HostThread, desc: TensorDescription) -> int:
    return desc.data_type


@host_call(f"aclFormat aclGetTensorDescFormat({_DESCRIPTION})", ALL_BASE, on_error=_FORMAT_UNDEFINED)
def get_format(host: HostThread, desc: TensorDescription) -> int:
    return desc.format


@host_call(f"size_t aclGetTensorDescElementCount({_DESCRIPTION})", ALL_BASE)
def count_elements(host: HostThread, desc: TensorDescription) -> int:
    """0 if a dimension is unknown."""
    return prod(max(size, 0) for size in desc.shape)


@host_call(f"size_t aclGetTensorDescSize({_DESCRIPTION})", ALL_BASE)
def count_bytes(host: HostThread, desc: TensorDescription) -> int:
    return count_elements(host, desc) * data_type_size(host, desc.data_type)


@host_call(f"size_t aclGetTensorDescNumDims({_DESCRIPTION})", ALL_BASE)
def get_rank(host: HostThread, desc: TensorDescription) -> int:
    return _UNKNOWN_RANK if desc.shape == _UNKNOWN_RANK_SHAPE else len(desc.shape)


@host_call(f"int64_t aclGetTensorDescDim({_DESCRIPTION}, size_t index)", ALL_BASE, on_error=-1)
@host_call(f"aclError aclGetTensorDescDimV2({_DESCRIPTION}, size_t index, int64_t* dimSize)", ALL_BASE)
def get_dimension(host: HostThread, desc: TensorDescription, index: int) -> int:
    require(index < len(desc.shape), f"there is no dimension {index} among {len(desc.shape)}", AclCode.INVALID_PARAM)
    return desc.shape[index]


@host_call("void aclSetTensorDescName(aclTensorDesc* desc, const char* name)", ALL_BASE)
def set_name(host: HostThread, desc: TensorDescription, name: str) -> None:
    desc.name = name


@host_call("const char* aclGetTensorDescName(aclTensorDesc* desc)", ALL_BASE, on_error="")
def get_name(host: HostThread, desc: TensorDescription) -> str:
    return desc.name


# Only operators that run through the graph engine read the rest of a description.
_SHAPE = "aclTensorDesc* desc, int numDims, const int64_t* dims"
unsupported(
    ALL_BASE,
    *(f"aclError aclSetTensor{kind}Shape({_SHAPE})" for kind in ("", "Storage", "Origin")),
    *(
        f"aclError aclSetTensor{kind}Format(aclTensorDesc* desc, aclFormat format)"
        for kind in ("", "Storage", "Origin")
    ),
    f"aclError aclGetTensorDescDimRange({_DESCRIPTION}, size_t index, size_t dimRangeNum, int64_t* dimRange)",
    "aclError aclSetTensorDynamicInput(aclTensorDesc* desc, const char* dynamicInputName)",
    "aclError aclSetTensorConst(aclTensorDesc* desc, void* dataBuffer, size_t length)",
    "aclError aclSetTensorPlaceMent(aclTensorDesc* desc, aclMemType memType)",
    "aclError aclTransTensorDescFormat(const aclTensorDesc* srcDesc, aclFormat dstFormat, aclTensorDesc** dstDesc)",
)
