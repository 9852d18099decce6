// A ReduceScatter on vector cores, for the ranks of one server.
#pragma once
#include "hccl/hccl.h"

#ifdef __cplusplus
extern "C" {
#endif

// Takes what HcclReduceScatter takes: INT8, INT32, FP16 or FP32, and SUM, MAX or MIN. All calls on a communicator
// must be ordered, as on one stream.
HcclResult MeshReduceScatter(void* sendBuf, void* recvBuf, uint64_t recvCount, HcclDataType dataType, HcclReduceOp op,
                             HcclComm comm, aclrtStream stream);

#ifdef __cplusplus
}
#endif
