// What the kernels of communication operators name: HCCL's element types, and the record of a kernel's type.
#pragma once
#include "ascendsim/hccl_elements.h"

namespace AscendC {
using ::HCCL_DATA_TYPE_FP16, ::HCCL_DATA_TYPE_FP32, ::HCCL_DATA_TYPE_FP64, ::HCCL_DATA_TYPE_BFP16;
using ::HCCL_DATA_TYPE_FP8E8M0, ::HCCL_DATA_TYPE_RESERVED;
using ::HCCL_DATA_TYPE_INT128, ::HCCL_DATA_TYPE_HIF8, ::HCCL_DATA_TYPE_FP8E4M3, ::HCCL_DATA_TYPE_FP8E5M2;
using ::HCCL_DATA_TYPE_INT8, ::HCCL_DATA_TYPE_INT16, ::HCCL_DATA_TYPE_INT32, ::HCCL_DATA_TYPE_INT64;
using ::HCCL_DATA_TYPE_UINT8, ::HCCL_DATA_TYPE_UINT16, ::HCCL_DATA_TYPE_UINT32, ::HCCL_DATA_TYPE_UINT64;
using ::HCCL_REDUCE_SUM, ::HCCL_REDUCE_PROD, ::HCCL_REDUCE_MAX, ::HCCL_REDUCE_MIN, ::HCCL_REDUCE_RESERVED;
using ::HcclDataType, ::HcclReduceOp;
}  // namespace AscendC

// A kernel built with raw ccec puts this in a section of its own. Here --cce-aicore-arch already says the same.
enum { F_TYPE_KTYPE = 1 };
enum { K_TYPE_AICORE = 1, K_TYPE_AIC, K_TYPE_AIV, K_TYPE_MIX_AIC_MAIN, K_TYPE_MIX_AIV_MAIN };
struct BaseTlv {
    unsigned short type, len;
};
struct FunMetaKType {
    BaseTlv head;
    unsigned int ktype;
};
struct FunLevelKType {
    FunMetaKType ktypeMeta;
};
