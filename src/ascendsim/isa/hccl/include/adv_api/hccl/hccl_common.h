// The names that the kernels and the tiling code of communication operators share.
#pragma once
#include <cstdint>

#include "ascendsim/hccl_elements.h"

namespace AscendC {

// The same entities as the host's, so that one file can include both and use the namespace.
using ::HCCL_DATA_TYPE_FP16, ::HCCL_DATA_TYPE_FP32, ::HCCL_DATA_TYPE_FP64, ::HCCL_DATA_TYPE_BFP16;
using ::HCCL_DATA_TYPE_FP8E8M0, ::HCCL_DATA_TYPE_RESERVED;
using ::HCCL_DATA_TYPE_INT128, ::HCCL_DATA_TYPE_HIF8, ::HCCL_DATA_TYPE_FP8E4M3, ::HCCL_DATA_TYPE_FP8E5M2;
using ::HCCL_DATA_TYPE_INT8, ::HCCL_DATA_TYPE_INT16, ::HCCL_DATA_TYPE_INT32, ::HCCL_DATA_TYPE_INT64;
using ::HCCL_DATA_TYPE_UINT8, ::HCCL_DATA_TYPE_UINT16, ::HCCL_DATA_TYPE_UINT32, ::HCCL_DATA_TYPE_UINT64;
using ::HCCL_REDUCE_SUM, ::HCCL_REDUCE_PROD, ::HCCL_REDUCE_MAX, ::HCCL_REDUCE_MIN, ::HCCL_REDUCE_RESERVED;
using ::HcclDataType, ::HcclReduceOp, ::HCCL_SUCCESS;

using HcclHandle = int8_t;
constexpr uint32_t HCCL_GROUP_ID_0 = 0;

enum class HcclCMDType {
    HCCL_CMD_INVALID,
    HCCL_CMD_BROADCAST,
    HCCL_CMD_ALLREDUCE,
    HCCL_CMD_REDUCE,
    HCCL_CMD_SEND,
    HCCL_CMD_RECEIVE,
    HCCL_CMD_ALLGATHER,
    HCCL_CMD_REDUCE_SCATTER,
    HCCL_CMD_ALLTOALLV,
    HCCL_CMD_ALLTOALLVC,
    HCCL_CMD_ALLTOALL,
    HCCL_CMD_GATHER,
    HCCL_CMD_SCATTER,
    HCCL_CMD_BATCH_SEND_RECV,
    HCCL_CMD_BATCH_PUT,
    HCCL_CMD_BATCH_GET,
    HCCL_CMD_ALLGATHER_V,
    HCCL_CMD_REDUCE_SCATTER_V,
    HCCL_CMD_BATCH_WRITE,
    HCCL_CMD_HALF_ALLTOALLV = 20,
    HCCL_CMD_ALL,
};

enum class MC2_BUFFER_LOCATION {
    MC2_BUFFER_TYPE_DEFAULT,
    MC2_BUFFER_TYPE_OUTPUT,
    MC2_BUFFER_TYPE_WINDOW_IN,
    MC2_BUFFER_TYPE_WINDOW_OUT,
    MC2_BUFFER_TYPE_WORKSPACE,
    MC2_BUFFER_TYPE_INPUT,
    MC2_BUFFER_TYPE_COMMOUT,
    MC2_BUFFER_TYPE_END,
};

enum HcclServerType { HCCL_SERVER_TYPE_AICPU = 0, HCCL_SERVER_TYPE_CCU = 5, HCCL_SERVER_TYPE_END };
enum class ScopeType : uint8_t { ALL, QUEUE, BLOCK, INVALID_TYPE };
enum class CoreType : uint8_t { DEFAULT, ON_AIV, ON_AIC };

// Which core gives tasks to the server.
struct HcclServerConfig {
    CoreType type;
    int64_t blockId;
};

}  // namespace AscendC
