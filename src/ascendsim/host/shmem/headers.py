"""The types and constants of SHMEM's host headers."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.host.shmem.definitions import DEFAULT_TIMEOUT, MOST_HEAP_BYTES, MOST_PES, MOST_TEAMS, VERSION, Code
from ascendsim.isa.shmem.definitions import ComparisonType, Engine, SignalOp
from ascendsim.isa.shmem.identity import PROFILED_BLOCKS, PROFILED_FRAMES
from ascendsim.runtime.c_types import Header, Library

SHMEM = Library("shmem", "int", Code.INVALID_PARAM, Code.INVALID_PARAM, Code.NOT_SUPPORTED, Code.INNER_ERROR)

TYPES = Header("host_device/shmem_common_types.h", SHMEM, ("<limits.h>", "<stdlib.h>", "acl/acl.h"))
HOST = Header("host/shmem_host_def.h", SHMEM, (TYPES.path,))
# Kernels have functions of the same names and parameters, so a device pass leaves this one out.
BOTH_SIDES = Header("host/shmem_host_operations.h", SHMEM, (HOST.path,))

NOTIFIES = 64  # in the host's state; as many as any chip has vector cores

TYPES.constants(
    "ACLSHMEM_",
    MAX_PES=MOST_PES,
    MAX_TEAMS=MOST_TEAMS,
    SIGNAL_SIZE=8,
    MAX_LOCAL_SIZE=MOST_HEAP_BYTES,
    PAGE_SIZE=2 << 20,
    HEAP_ALIGNMENT_SIZE=1 << 30,
    SDMA_FLAG_LENGTH=64,
    SYNCBIT_SIZE=64,
    UDMA_MTE_STAGING_UB_SIZE=128,
    RDMA_MTE_STAGING_UB_SIZE=128,
    MAX_AIV_PER_NPU=48,
    CYCLE_PROF_MAX_BLOCK=PROFILED_BLOCKS,
    CYCLE_PROF_FRAME_CNT=PROFILED_FRAMES,
)
TYPES.constants(SCALAR_DATA_CACHELINE_SIZE=64, L2_CACHELINE_SIZE=512, TEAM_CONFIG_PADDING=48)
TYPES.verbatim(
    """#define ACLSHMEM_HOST_API __attribute__((visibility("default")))
#define ACLSHMEM_GLOBAL __global__ __aicore__
#define ACLSHMEM_GLOBAL_VECTOR [[bisheng::core_ratio(0, 1)]] __global__ __aicore__
#define ACLSHMEM_DEVICE __attribute__((always_inline)) __aicore__ __inline__
#define ALIGN_TO(size, page) (((size) + (page) - 1) / (page) * (page))
#ifndef ALIGN_UP
#define ALIGN_UP(value, unit) (((value) + ((unit) - 1)) & ~((unit) - 1))
#endif"""
)
TYPES.enumerators("aclshmem_team_index_t", "ACLSHMEM_TEAM_", "INVALID=-1 WORLD")
TYPES.enum("data_op_engine_type_t", "ACLSHMEM_DATA_OP_")(Engine)
TYPES.enum("aclshmem_signal_op_type_t", "ACLSHMEM_")(SignalOp)
TYPES.enum("aclshmem_cmp_op_type_t", "ACLSHMEM_")(ComparisonType)
TYPES.enumerators("aclshmem_transport_t", "ACLSHMEM_TRANSPORT_", "MTE=1 ROCE=2 SDMA=4 UDMA=8")
TRANSPORTS = {Engine.MTE: 1, Engine.ROCE: 2, Engine.SDMA: 4, Engine.UDMA: 8}


@TYPES.enum("aclshmem_mem_type_t")
class Side(IntEnum):
    HOST_SIDE = 0
    DEVICE_SIDE = 1


TYPES.typedef("int", "aclshmem_team_t")
TYPES.typedef("uint64_t", "aclshmemx_team_uniqueid_t")
TYPES.struct("aclshmem_handle_t", "aclshmem_team_t team_id")
TYPES.struct(
    "aclshmem_team_config_t",
    "int32_t version; int32_t num_contexts; aclshmemx_team_uniqueid_t uniqueid; char padding[TEAM_CONFIG_PADDING]",
)
TeamRecord = TYPES.struct(
    "aclshmemx_team_t",
    f"""int mype; int start; int stride; int size; int team_idx; aclshmem_team_config_t config;
    int32_t pe_mapping[{2 * MOST_PES}]""",
)
TYPES.struct("aclshmem_ub_config_t", "int64_t aclshmem_ub; uint32_t ub_size; uint32_t sync_id")
TYPES.typedef("aclshmem_ub_config_t", *(f"aclshmem_{name}_config_t" for name in ("mte", "sdma", "rdma", "udma")))
TYPES.struct(
    "aclshmem_prof_block_t",
    "int64_t ccount[ACLSHMEM_CYCLE_PROF_FRAME_CNT]; int64_t cycles[ACLSHMEM_CYCLE_PROF_FRAME_CNT]",
)
Profile = TYPES.struct(
    "aclshmem_prof_pe_t", "int32_t pe_id; aclshmem_prof_block_t block_prof[ACLSHMEM_CYCLE_PROF_MAX_BLOCK]"
)
DeviceState = TYPES.struct(
    "aclshmem_device_host_state_t",
    """int version; int mype; int npes; void* heap_base; void* host_heap_base;
    void** p2p_device_heap_base; void** rdma_device_heap_base; void** sdma_device_heap_base;
    void** p2p_host_heap_base; void** rdma_host_heap_base; void** sdma_host_heap_base;
    uint8_t topo_list[ACLSHMEM_MAX_PES]; size_t heap_size; aclshmemx_team_t* team_pools[ACLSHMEM_MAX_TEAMS];
    uint64_t sync_pool; uint64_t sync_counter; uint64_t core_sync_pool; uint64_t core_sync_counter;
    bool is_aclshmem_initialized; bool is_aclshmem_created;
    aclshmem_mte_config_t mte_config; aclshmem_sdma_config_t sdma_config;
    aclshmem_rdma_config_t rdma_config; aclshmem_udma_config_t udma_config;
    uint64_t qp_info; uint64_t sdma_workspace_addr; aclshmem_prof_pe_t* profs; uint64_t signal_addr""",
)
TYPES.struct(
    "aclshmem_host_state_t",
    f"void* default_stream; int8_t default_event_id; uint32_t default_block_num; void* notify_arr[{NOTIFIES}]",
)
InstanceContext = TYPES.struct("aclshmem_instance_ctx", "uint64_t id; void* instance")

HOST.constants("ACLSHMEM_", MAJOR_VERSION=VERSION[0], MINOR_VERSION=VERSION[1], MAX_NAME_LEN=256, MAX_IP_PORT_LEN=64)
HOST.constants("ACLSHMEM_VENDOR_", MAJOR_VER=1, MINOR_VER=1, PATCH_VER=1)
HOST.constants(ACLSHMEM_UNIQUE_ID_INNER_LEN=124)
HOST.enum("aclshmem_error_code_t", "ACLSHMEM_")(Code)
HOST.enumerators(
    "aclshmemx_init_status_t", "ACLSHMEM_STATUS_", "NOT_INITIALIZED SHM_CREATED IS_INITIALIZED INVALID=0x7FFFFFFF"
)


@HOST.enum("aclshmemx_bootstrap_t", "ACLSHMEMX_INIT_WITH_")
class Bootstrap(IntEnum):
    DEFAULT = 1
    MPI = 2
    UNIQUEID = 8


HOST.struct(
    "aclshmem_init_optional_attr_t",
    """int version; data_op_engine_type_t data_op_engine_type; uint32_t shm_init_timeout; uint32_t shm_create_timeout;
    uint32_t control_operation_timeout; int32_t sockFd""",
)
HOST.verbatim(
    f"""static const int DEFAULT_TIMEOUT = {DEFAULT_TIMEOUT};
static const aclshmem_init_optional_attr_t ascendsimShmemDefaults = {{
    (1 << 16) + sizeof(aclshmem_init_optional_attr_t), ACLSHMEM_DATA_OP_MTE,
    {DEFAULT_TIMEOUT}, {DEFAULT_TIMEOUT}, {DEFAULT_TIMEOUT}, 0}};"""
)
Attributes = HOST.struct(
    "aclshmemx_init_attr_t",
    """int my_pe; int n_pes; char ip_port[ACLSHMEM_MAX_IP_PORT_LEN] = {}; uint64_t local_mem_size;
    aclshmem_init_optional_attr_t option_attr = ascendsimShmemDefaults; void* comm_args = nullptr;
    uint64_t instance_id = 0""",
)
UniqueIdRecord = HOST.struct(
    "aclshmemx_uniqueid_t", "int32_t version; int my_pe; int n_pes; char internal[ACLSHMEM_UNIQUE_ID_INNER_LEN]"
)
HOST.callback("int aclshmem_decrypt_handler(const char* cipher, size_t cipherLength, char* plain, size_t& plainLength)")
HOST.callback("void aclshmem_logger_t(int level, const char* message)")
HOST.verbatim(
    """#define ACLSHMEM_UNIQUEID_VERSION ((int32_t)((1 << 16) + sizeof(aclshmemx_uniqueid_t)))
#define ACLSHMEM_UNIQUEID_INITIALIZER {ACLSHMEM_UNIQUEID_VERSION, 0, 0, {0}}
#ifdef ASCENDSIM_DEVICE
extern aclshmem_host_state_t g_state_host;
#else
__attribute__((weak, visibility("default"))) aclshmem_host_state_t g_state_host;
#endif"""
)
