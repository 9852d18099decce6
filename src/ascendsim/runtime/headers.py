"""ACL's headers, and the types that many families of calls share."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.runtime.c_types import Header
from ascendsim.runtime.errors import ACL, ERROR_CODES

BASE = Header("acl/acl_base_rt.h", ACL, (ERROR_CODES.path,))
ALL_BASE = Header("acl/acl_base.h", ACL, (BASE.path,))
ALLOCATOR = Header("acl/acl_rt_allocator.h", ACL, (ALL_BASE.path,))
RT = Header("acl/acl_rt.h", ACL, (ALL_BASE.path, ALLOCATOR.path))
EVERYTHING = Header("acl/acl.h", ACL, (RT.path, "acl/acl_op.h", "acl/acl_mdl.h"))
LAUNCH_CALLS = Header("ascendsim/launch_calls.h", ACL, (ALL_BASE.path,))

BASE.verbatim('#define ACL_FUNC_VISIBILITY __attribute__((visibility("default")))')
BASE.verbatim("static const int ACL_SUCCESS = 0;")
BASE.typedef("int", "aclError")
BASE.typedef("uint16_t", "aclFloat16")
BASE.handles("aclrtStream", "aclrtEvent", "aclrtContext", "aclrtNotify", "aclrtCntNotify", "aclrtLabel")
BASE.handles("aclrtLabelList", "aclrtMbuf", "aclrtTaskGrp", "aclmdlRITask")
BASE.opaque("aclDataBuffer")
RT.handles("aclrtDrvMemHandle", "aclrtBinary", "aclrtBinHandle", "aclrtFuncHandle", "aclrtArgsHandle")
RT.handles("aclrtParamHandle", "aclmdlRI")
RT.callback("void aclrtCallback(void* userData)")


@BASE.enum("aclDataType", "ACL_")
class DataType(IntEnum):
    DT_UNDEFINED = -1
    FLOAT = 0
    FLOAT16 = 1
    INT8 = 2
    INT32 = 3
    UINT8 = 4
    INT16 = 6
    UINT16 = 7
    UINT32 = 8
    INT64 = 9
    UINT64 = 10
    DOUBLE = 11
    BOOL = 12
    STRING = 13
    COMPLEX64 = 16
    COMPLEX128 = 17
    BF16 = 27
    INT4 = 29
    UINT1 = 30
    COMPLEX32 = 33
    HIFLOAT8 = 34
    FLOAT8_E5M2 = 35
    FLOAT8_E4M3FN = 36
    FLOAT8_E8M0 = 37
    FLOAT6_E3M2 = 38
    FLOAT6_E2M3 = 39
    FLOAT4_E2M1 = 40
    FLOAT4_E1M2 = 41


BASE.enumerators(
    "aclFormat",
    "ACL_",
    """FORMAT_UNDEFINED=-1 FORMAT_NCHW FORMAT_NHWC FORMAT_ND FORMAT_NC1HWC0 FORMAT_FRACTAL_Z FORMAT_NC1HWC0_C04=12
    FORMAT_HWCN=16 FORMAT_NDHWC=27 FORMAT_FRACTAL_NZ=29 FORMAT_NCDHW FORMAT_NDC1HWC0=32 FRACTAL_Z_3D FORMAT_NC=35
    FORMAT_NCL=47 FORMAT_FRACTAL_NZ_C0_16=50 FORMAT_FRACTAL_NZ_C0_32 FORMAT_FRACTAL_NZ_C0_2 FORMAT_FRACTAL_NZ_C0_4
    FORMAT_FRACTAL_NZ_C0_8""",
)
BASE.enumerators("aclMemType", "ACL_MEMTYPE_", "DEVICE HOST HOST_COMPILE_INDEPENDENT")


@RT.enum("aclrtMemLocationType", "ACL_MEM_LOCATION_TYPE_")
class LocationType(IntEnum):
    HOST = 0
    DEVICE = 1
    UNREGISTERED = 2
    MANAGED = 3
    HOST_NUMA = 4


RT.enumerators("aclrtMemAllocationType", "ACL_MEM_ALLOCATION_TYPE_", "PINNED")
RT.enumerators("aclrtMemHandleType", "ACL_MEM_HANDLE_TYPE_", "NONE POSIX=2")
RT.struct("aclrtMemLocation", "uint32_t id; aclrtMemLocationType type")
