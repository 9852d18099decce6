"""The CCU's C headers. The C++ classes that kernels use are in include/ccu/."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.host.hccl.headers import HCCL, PRIMITIVES, RESOURCES, TYPES
from ascendsim.runtime.c_types import Header, Library
from ascendsim.runtime.errors import CallError


class Code(IntEnum):
    SUCCESS = 0
    E_PARA = 1
    E_PTR = 2
    E_INTERNAL = 4
    E_NOT_SUPPORT = 5
    E_NOT_FOUND = 6
    E_UNAVAIL = 7
    E_RUNTIME = 15
    E_DRV_START = 4096
    E_DRV_INIT_FAILED = 4097
    E_DRV_BUSY = 4098
    E_DRV_END = 4224
    E_RESERVED = 9216


def require(condition: object, message: str, code: Code = Code.E_PARA) -> None:
    if not condition:
        raise CallError(code, message)


CCU = Library("hcomm", "CcuResult", Code.E_PARA, Code.E_PTR, Code.E_NOT_SUPPORT, Code.E_RUNTIME)

CCU_TYPES = Header("ccu/ccu_types.h", CCU)
RESOURCE_TYPES = Header("ccu/ccu_res_defs.h", CCU)
CCU_RESOURCES = Header("ccu/ccu_res.h", CCU, (CCU_TYPES.path, RESOURCE_TYPES.path))
LAUNCH = Header("ccu/ccu_launch.h", CCU, (CCU_TYPES.path, RESOURCES.path))
COMM_INSTANCES = Header("hccl/hccl_ccu_res.h", HCCL, (TYPES.path, CCU_TYPES.path))
RECORDING = Header("ascendsim/ccu_recording.h", CCU, (CCU_TYPES.path, RESOURCE_TYPES.path, TYPES.path, PRIMITIVES.path))

CCU_TYPES.enum("CcuResult", "CCU_")(Code)
CCU_TYPES.typedef(
    "uint64_t",
    *(f"Ccu{name}Handle" for name in ("Ins", "Kernel", "Variable", "Address", "Event", "Buffer")),
    *("CcuLocalAddrHandle", "CcuRemoteAddrHandle"),
)
CCU_TYPES.handles("CcuKernelArg")
CCU_TYPES.struct("CcuLoopConfig", "uint64_t addrOffset; uint64_t iterNum")
CCU_TYPES.struct(
    "CcuLoopGroupConfig",
    "uint32_t cloneNum; uint32_t cloneLoopOffset; uint32_t addrOffset; uint32_t ccuBufferOffset; uint32_t eventOffset",
)
RESOURCE_TYPES.typedef("uint64_t", "HcommCcuResDescHandle")


@RESOURCE_TYPES.enum("HcommCcuResType", "HCOMM_CCU_RES_TYPE_")
class ResourceType(IntEnum):
    INVALID = -1
    LOOP = 0
    CCU_BUF = 1
    VARIABLE = 2
    ADDRESS = 3
    EVENT = 4
    CCU_THREAD = 5
    INSTRUCTION = 6


@RECORDING.enum("ascendsimCcuBody", "ASCENDSIM_CCU_")
class BodyKind(IntEnum):
    IF = 0
    ELSE = 1
    WHILE = 2
    DO = 3
    LOOP = 4
    FUNCTION = 5


# In these, a handle of 0 stands for none.
RECORDING.struct("ascendsimCcuPlace", "uint64_t buffer; uint64_t address; uint64_t token; bool isRemote")
RECORDING.struct("ascendsimCcuLoop", "uint64_t body; uint64_t variable; CcuLoopConfig config")
