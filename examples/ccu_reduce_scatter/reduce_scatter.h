#pragma once
#include "hccl/hccl.h"

// As HcclReduceScatter, on the CCU of Ascend 950: 2 to 8 ranks; int32, half, bfloat16 and float; sum, max and min.
extern "C" HcclResult CcuReduceScatter(void* sendBuf, void* recvBuf, uint64_t recvCount, HcclDataType dataType,
                                       HcclReduceOp op, HcclComm comm, aclrtStream stream);
