"""The library, its status codes and its common headers."""

from __future__ import annotations

from dataclasses import replace
from enum import IntEnum

from ascendsim.runtime.c_types import Header, Library
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.headers import ALL_BASE


class Status(IntEnum):
    """`ACLNN_ERR_*`"""

    PARAM_NULLPTR = 161001
    PARAM_INVALID = 161002
    RUNTIME_ERROR = 361001
    INNER = 561000
    INNER_INFERSHAPE_ERROR = 561001
    INNER_TILING_ERROR = 561002
    INNER_FIND_KERNEL_ERROR = 561003
    INNER_CREATE_EXECUTOR = 561101
    INNER_NOT_TRANS_EXECUTOR = 561102
    INNER_NULLPTR = 561103
    INNER_WRONG_ATTR_INFO_SIZE = 561104
    INNER_KEY_CONFLICT = 561105
    INNER_INVALID_IMPL_MODE = 561106
    INNER_OPP_PATH_NOT_FOUND = 561107
    INNER_LOAD_JSON_FAILED = 561108
    INNER_JSON_VALUE_NOT_FOUND = 561109
    INNER_JSON_FORMAT_INVALID = 561110
    INNER_JSON_DTYPE_INVALID = 561111
    INNER_OPP_KERNEL_PKG_NOT_FOUND = 561112
    INNER_OP_FILE_INVALID = 561113
    INNER_ATTR_NUM_OUT_OF_BOUND = 561114
    INNER_ATTR_LEN_NOT_ENOUGH = 561115
    INNER_INPUT_NUM_IN_JSON_TOO_LARGE = 561116
    INNER_INPUT_JSON_IS_NULL = 561117
    INNER_STATIC_WORKSPACE_INVALID = 561118
    INNER_STATIC_BLOCK_DIM_INVALID = 561119


ACLNN = Library(
    "nnopbase",
    "aclnnStatus",
    invalid_parameter=Status.PARAM_INVALID,
    null_pointer=Status.PARAM_NULLPTR,
    unsupported=Status.INNER,
    runtime_failure=Status.RUNTIME_ERROR,
)

# Apart from the rest, so that a package's aclnnAbs is chosen over the built-in one unless the program links this first.
OPAPI = replace(ACLNN, name="opapi")

META = Header("aclnn/acl_meta.h", ACLNN, ("<stdlib.h>", ALL_BASE.path))
BASE = Header("aclnn/aclnn_base.h", ACLNN, (META.path,))
CODES = Header("aclnn/opdev/op_errno.h", ACLNN, (META.path,))
INTERNAL = Header("ascendsim/operator_calls.h", ACLNN, (META.path,))

META.opaque("aclOpExecutor", "aclTensor", "aclScalar", "aclTensorList", "aclScalarList")
META.opaque("aclIntArray", "aclFloatArray", "aclBoolArray")
META.typedef("int32_t", "aclnnStatus")
META.verbatim("static const aclnnStatus OK = 0;")
CODES.constants(ACLNN_SUCCESS=0)
CODES.constants_of("ACLNN_ERR_")(Status)


def require(condition: object, message: str, code: int = Status.PARAM_INVALID) -> None:
    if not condition:
        raise CallError(code, message)
