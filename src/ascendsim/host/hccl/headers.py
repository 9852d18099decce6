"""HCCL's headers, with their enumerations and records."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.runtime.c_types import Header, Library
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.headers import EVERYTHING, RT


class Result(IntEnum):
    SUCCESS = 0
    E_PARA = 1
    E_PTR = 2
    E_MEMORY = 3
    E_INTERNAL = 4
    E_NOT_SUPPORT = 5
    E_NOT_FOUND = 6
    E_UNAVAIL = 7
    E_SYSCALL = 8
    E_TIMEOUT = 9
    E_OPEN_FILE_FAILURE = 10
    E_TCP_CONNECT = 11
    E_ROCE_CONNECT = 12
    E_TCP_TRANSFER = 13
    E_ROCE_TRANSFER = 14
    E_RUNTIME = 15
    E_DRV = 16
    E_PROFILING = 17
    E_CCE = 18
    E_NETWORK = 19
    E_AGAIN = 20
    E_REMOTE = 21
    E_SUSPENDING = 22
    E_OPRETRY_FAIL = 23
    E_OOM = 24
    E_IN_STATUS = 1041
    E_RESERVED = 1042


def require(condition: object, message: str, code: Result = Result.E_PARA) -> None:
    if not condition:
        raise CallError(code, message)


HCCL = Library("hccl", "HcclResult", Result.E_PARA, Result.E_PTR, Result.E_NOT_SUPPORT, Result.E_RUNTIME)
HCOMM = Library("hcomm", "int32_t", Result.E_PARA, Result.E_PTR, Result.E_NOT_SUPPORT, Result.E_RUNTIME)

ELEMENTS = Header("ascendsim/hccl_elements.h", HCCL)  # kernels see these too
TYPES = Header("hccl/hccl_types.h", HCCL, (ELEMENTS.path,))
DEFINITIONS = Header("hccl/hcomm_res_defs.h", HCOMM, ("<arpa/inet.h>", "<string.h>", "securec.h"))
CHANNELS = Header("hccl/hccl_channel.h", HCCL, (TYPES.path, DEFINITIONS.path))
RESOURCES = Header("hccl/hccl_res.h", HCCL, (RT.path, CHANNELS.path))
EXPERIMENTAL = Header("hccl/hccl_res_expt.h", HCCL, (RESOURCES.path,))
RANK_GRAPH = Header("hccl/hccl_rank_graph.h", HCCL, (RESOURCES.path,))
COMM = Header("hccl/hccl_comm.h", HCCL, (EVERYTHING.path, RESOURCES.path))
COLLECTIVES = Header("hccl/hccl.h", HCCL, (COMM.path,))
PRIMITIVES = Header("hccl/hcomm_primitives.h", HCOMM, (RT.path, DEFINITIONS.path))

ROOT_INFO_BYTES = 4108
LONGEST_NAME = 127
LONGEST_TAG = 255
NOT_SET = 0xFFFFFFFF
CONFIG_MAGIC_WORD = 0xF0F0F0F0
CHANNEL_MAGIC_WORD = 0x0F0F0F0F
LINK_MAGIC_WORD = 0x0F0E0F0F
THREAD_MAGIC_WORD = 0x0F0F0F2F
DEFAULT_BUFFER_MEGABYTES = 200


def _typed_constants(header: Header, c_type: str = "uint32_t", /, **values: int) -> None:
    """Not macros, since programs reuse such names in namespaces of their own."""
    for name, value in values.items():
        header.verbatim(f"static const {c_type} {name} = {value};")


@ELEMENTS.enum("HcclDataType", "HCCL_DATA_TYPE_")
@PRIMITIVES.enum("HcommDataType", "HCOMM_DATA_TYPE_")
class DataType(IntEnum):
    INT8 = 0
    INT16 = 1
    INT32 = 2
    FP16 = 3
    FP32 = 4
    INT64 = 5
    UINT64 = 6
    UINT8 = 7
    UINT16 = 8
    UINT32 = 9
    FP64 = 10
    BFP16 = 11
    INT128 = 12
    HIF8 = 14
    FP8E4M3 = 15
    FP8E5M2 = 16
    FP8E8M0 = 17
    RESERVED = 255


@ELEMENTS.enum("HcclReduceOp", "HCCL_REDUCE_")
@PRIMITIVES.enum("HcommReduceOp", "HCOMM_REDUCE_")
class ReduceOp(IntEnum):
    SUM = 0
    PROD = 1
    MAX = 2
    MIN = 3
    RESERVED = 255


ELEMENTS.enum("HcclResult", "HCCL_")(Result)
TYPES.handles("HcclComm", "HcclConn", "HcclCommSymWindow")
TYPES.enumerators("HcclConfig", "HCCL_", "DETERMINISTIC CONFIG_RESERVED")
TYPES.union("HcclConfigValue", "int32_t value")
_typed_constants(
    TYPES,
    HCCL_ROOT_INFO_BYTES=ROOT_INFO_BYTES,
    COMM_NAME_MAX_LENGTH=LONGEST_NAME + 1,
    BUFFER_NAME_MAX_LENGTH=128,
    UDI_MAX_LENGTH=128,
    HCCL_COMM_ALGO_MAX_LENGTH=1600,
    HCCL_COMM_RETRY_ENABLE_MAX_LENGTH=50,
    HCCL_COMM_RETRY_PARAMS_MAX_LENGTH=128,
    HCCL_COMM_CONFIG_INFO_BYTES=24,
    HCCL_COMM_CONFIG_MAGIC_WORD=CONFIG_MAGIC_WORD,
    HCCL_COMM_CONFIG_VERSION=11,
    HCCL_COMM_DEFAULT_BUFFSIZE=DEFAULT_BUFFER_MEGABYTES,
    HCCL_COMM_DEFAULT_DETERMINISTIC=0,
    HCCL_COMM_DEFAULT_OP_EXPANSION_MODE=0,
    **{
        f"HCCL_COMM_{name}_CONFIG_NOT_SET": NOT_SET
        for name in ("BUFFSIZE", "DETERMINISTIC", "TRAFFIC_CLASS", "SERVICE_LEVEL", "QOS", "SQ_DEPTH")
    },
)
_typed_constants(TYPES, "int32_t", HCCL_COMM_EXECTIMEOUT_CONFIG_NOT_SET=-1)
_typed_constants(TYPES, "uint64_t", HCCL_DEFAULT_SYMMETRIC_MEMORY_STRIDE=16)
TYPES.struct("HcclRootInfo", f"char internal[{ROOT_INFO_BYTES}]")
CONFIG = TYPES.struct(
    "HcclCommConfig",
    """char reserved[24]; uint32_t hcclBufferSize; uint32_t hcclDeterministic; char hcclCommName[128];
    char hcclUdi[128]; uint32_t hcclOpExpansionMode; uint32_t hcclRdmaTrafficClass; uint32_t hcclRdmaServiceLevel;
    uint32_t hcclWorldRankID; uint64_t hcclJobID; uint8_t aclGraphZeroCopyEnable; int32_t hcclExecTimeOut;
    char hcclAlgo[1600]; char hcclRetryEnable[50]; char hcclRetryParams[128]; char hcclBufferName[128];
    uint32_t hcclQos; uint64_t hcclSymWinMaxMemSizePerRank; uint32_t hcclChannelSqDepth""",
)
TYPES.enumerators(
    "HcclCommConfigCapability",
    "HCCL_COMM_CONFIG_",
    """BUFFER_SIZE DETERMINISTIC COMM_NAME OP_EXPANSION_MODE SUPPORT_INIT_BY_ENV WORLD_RANKID JOBID
    ACLGRAPH_ZEROCOPY_ENABLE EXEC_TIMEOUT ALGO RETRY BUFFER_NAME RESERVED""",
)
TYPES.enumerators("HcclSendRecvType", "HCCL_", "SEND RECV SEND_RECV_RESERVED")
TYPES.struct(
    "HcclSendRecvItem",
    "HcclSendRecvType sendRecvType; void* buf; uint64_t count; HcclDataType dataType; uint32_t remoteRank",
)
TYPES.enumerators(
    "HcclCMDType",
    "HCCL_CMD_",
    """INVALID BROADCAST ALLREDUCE REDUCE SEND RECEIVE ALLGATHER REDUCE_SCATTER ALLTOALLV ALLTOALLVC ALLTOALL GATHER
    SCATTER BATCH_SEND_RECV BATCH_PUT BATCH_GET ALLGATHER_V REDUCE_SCATTER_V BATCH_WRITE HALF_ALLTOALLV=20 ALL
    FINALIZE=100 INTER_GROUP_SYNC INIT BARRIER MAX""",
)
TYPES.enumerators("HcclCommStatus", "HCCL_COMM_STATUS_", "READY SUSPENDING INVALID=254 RESERVED")

COMM.verbatim(
    """static inline void HcclCommConfigInit(HcclCommConfig* config)
{
    const uint32_t start[] = {sizeof(HcclCommConfig), 0, HCCL_COMM_CONFIG_MAGIC_WORD, HCCL_COMM_CONFIG_VERSION};
    if (!config) return;
    memset(config, 0, sizeof *config);
    memcpy(config->reserved, start, sizeof start);
    config->hcclBufferSize = config->hcclDeterministic = config->hcclRdmaTrafficClass = UINT32_MAX;
    config->hcclRdmaServiceLevel = config->hcclQos = config->hcclChannelSqDepth = UINT32_MAX;
    config->hcclExecTimeOut = HCCL_COMM_EXECTIMEOUT_CONFIG_NOT_SET;
    config->hcclSymWinMaxMemSizePerRank = HCCL_DEFAULT_SYMMETRIC_MEMORY_STRIDE;
}"""
)


@DEFINITIONS.enum("CommEngine", "COMM_ENGINE_")
class Engine(IntEnum):
    RESERVED = -1
    CPU = 0
    CPU_TS = 1
    AICPU = 2
    AICPU_TS = 3
    AIV = 4
    CCU = 5


@DEFINITIONS.enum("CommProtocol", "COMM_PROTOCOL_")
class Protocol(IntEnum):
    RESERVED = -1
    HCCS = 0
    ROCE = 1
    PCIE = 2
    SIO = 3
    UB_CTP = 4
    UBC_CTP = 4
    UBC_TP = 5
    UB_MEM = 6
    UBOE = 7
    HCCS_ONLY = 8
    UB_RTP = 9
    UBG = 9


@DEFINITIONS.enum("CommMemType", "COMM_MEM_TYPE_")
class MemoryType(IntEnum):
    INVALID = -1
    DEVICE = 0
    HOST = 1


DEFINITIONS.typedef("int32_t", "HcommResult")
DEFINITIONS.typedef("uint64_t", "ChannelHandle", "ThreadHandle")
DEFINITIONS.enumerators("ThreadType", "THREAD_TYPE_", "INVALID=-1 TS")
DEFINITIONS.enumerators("ThreadResType", "THREAD_RES_TYPE_", "INVALID=-1 STREAM")
DEFINITIONS.enumerators("CommAddrType", "COMM_ADDR_TYPE_", "RESERVED=-1 IP_V4 IP_V6 ID EID")
DEFINITIONS.enumerators("EndpointLocType", "ENDPOINT_LOC_TYPE_", "RESERVED=-1 DEVICE HOST")
# For their layouts alone: <arpa/inet.h> declares these two.
DEFINITIONS.struct("in_addr", "uint32_t s_addr")
DEFINITIONS.struct("in6_addr", "uint32_t words[4]")
del DEFINITIONS.declarations[-2:]
_typed_constants(DEFINITIONS, COMM_ADDR_EID_LEN=16)
DEFINITIONS.struct("CommAbiHeader", "uint32_t version; uint32_t magicWord; uint32_t size; uint32_t reserved")
DEFINITIONS.struct("ThreadConfig", "CommAbiHeader header; uint16_t notifyNumPerThread; uint8_t reserved[14]")
DEFINITIONS.struct(
    "CommAddr",
    """CommAddrType type;
    union { uint8_t raws[36]; struct in_addr addr; struct in6_addr addr6; uint32_t id; uint8_t eid[16]; }""",
)
DEFINITIONS.struct(
    "EndpointLoc",
    """EndpointLocType locType; union { uint8_t raws[60];
    struct { uint32_t devPhyId; uint32_t superDevId; uint32_t serverIdx; uint32_t superPodIdx; } device;
    struct { uint32_t id; } host; }""",
)
ENDPOINT = DEFINITIONS.struct(
    "EndpointDesc", "CommProtocol protocol; CommAddr commAddr; EndpointLoc loc; uint8_t raws[52]"
)
MEMORY = DEFINITIONS.struct("CommMem", "CommMemType type; void* addr; uint64_t size")

CHANNELS.handles("HcclMemHandle")
CHANNELS.struct(
    "HcclChannelDesc",
    """CommAbiHeader header; uint32_t remoteRank; CommProtocol channelProtocol; EndpointDesc localEndpoint;
    EndpointDesc remoteEndpoint; uint32_t notifyNum; HcclMemHandle* memHandles; uint32_t memHandleNum;
    union { uint8_t raws[128];
    struct { uint32_t queueNum; uint32_t retryCnt; uint32_t retryInterval; uint8_t tc; uint8_t sl; } roceAttr;
    struct { uint8_t pathMode; } ubMemAttr; }""",
)
CHANNELS.verbatim(
    """#ifndef LIKELY
#define LIKELY(x) (__builtin_expect(!!(x), 1))
#define UNLIKELY(x) (__builtin_expect(!!(x), 0))
#endif"""
)

_typed_constants(RESOURCES, HCCL_RES_TAG_MAX_LEN=LONGEST_TAG)
RESOURCES.typedef("aclrtStream", "ThreadResTypeStream")

RANK_GRAPH.enumerators("CommTopo", "COMM_TOPO_", "RESERVED=-1 CLOS 1DMESH 910_93 310P A2AXSERVER CUSTOM")
RANK_GRAPH.enumerators("EndpointAttr", "ENDPOINT_ATTR_", "INVALID=-1 BW_COEFF DIE_ID LOCATION")
RANK_GRAPH.typedef("uint32_t", "EndpointAttrBwCoeff", "EndpointAttrDieId", "EndpointAttrLocation")
RANK_GRAPH.enumerators("HcclHeterogMode", "HCCL_HETEROG_MODE_", "INVALID=-1 HOMOGENEOUS MIX_A2_A3")
LINK = RANK_GRAPH.struct(
    "CommLink",
    """CommAbiHeader header; EndpointDesc srcEndpointDesc; EndpointDesc dstEndpointDesc;
    union { uint8_t raws[128]; struct { CommProtocol linkProtocol; uint8_t hop; }; } linkAttr""",
)


def _initialiser(header: Header, record: str, result: str, fill: int, magic_word: int = 0, more: str = "") -> None:
    """`RECORDInit(records, count)`. Bytes of 0xFF make every enumeration RESERVED."""
    if magic_word:
        more = f"CommAbiHeader abi = {{1, {magic_word:#x}, sizeof *each, 0}}; each->header = abi; {more}"
    header.verbatim(
        f"""static inline {result} {record}Init({record}* each, uint32_t count)
{{
    if (count && !each) return ({result}){Result.E_PTR:d};
    for (; count; --count, ++each) {{ memset(each, {fill:#x}, sizeof *each); {more} }}
    return ({result})0;
}}"""
    )


_initialiser(DEFINITIONS, "EndpointDesc", "HcommResult", 0xFF)
_initialiser(DEFINITIONS, "ThreadConfig", "HcommResult", 0, THREAD_MAGIC_WORD)
_initialiser(RANK_GRAPH, "CommLink", "HcclResult", 0xFF, LINK_MAGIC_WORD, "each->linkAttr.hop = 1;")
_initialiser(
    CHANNELS,
    "HcclChannelDesc",
    "HcclResult",
    0xFF,
    CHANNEL_MAGIC_WORD,
    "each->notifyNum = each->memHandleNum = 0; each->memHandles = NULL;",
)
