// Hccl<>: a kernel's client of its rank's server. The object holds only the number of its state in isa/hccl/clients.py.
#pragma once
#include "adv_api/hccl/hccl_common.h"
#include "ascendsim/builtins.h"
#include "ascendsim/generated/hccl_private.h"
#include "ascendsim/hccl_tilings.h"
#include "kernel_tiling/kernel_tiling.h"

constexpr int8_t INVALID_HANDLE_ID = -1;

namespace AscendC {

using ::INVALID_HANDLE_ID;
constexpr int32_t HCCL_FAILED = -1;
constexpr uint32_t HCCL_MAX_RANK_NUM = 32;
constexpr HcclServerConfig DEFAULT_CFG = {CoreType::DEFAULT, 0};

// Parts of a context, which operators name in their own declarations of it.
struct MemDetails {
    uint64_t size, addr;
    uint32_t key;
};
struct IbVerbsData {
    MemDetails remoteInput, remoteOutput, localInput, localOutput;
    uint8_t res[24];
};

template <uint32_t index> ASCENDSIM_INLINE uint8_t* GetHcclContext()
{
    return reinterpret_cast<uint8_t*>(::ascendsim::HcclContext(index));
}
template <uint32_t index> ASCENDSIM_INLINE void SetHcclContext(uint8_t* context)
{
    ::ascendsim::HcclSetContext(index, uint64_t(context));
}

template <HcclServerType serverType = HCCL_SERVER_TYPE_AICPU, const auto& config = DEFAULT_CFG> class Hccl {
public:
    ASCENDSIM_INLINE void InitV2(uint8_t* context, const void* initTiling)
    {
        tiling_ = static_cast<const char*>(initTiling);
        Open(context, initTiling, 2);
    }
    ASCENDSIM_INLINE void Init(uint8_t* context, void* initTiling = nullptr)
    {
        Open(context, initTiling, initTiling != nullptr);
    }
    ASCENDSIM_INLINE int32_t SetCcTilingV2(uint64_t offset)
    {
        return Describe(tiling_ ? tiling_ + offset : nullptr, 2);
    }
    ASCENDSIM_INLINE int32_t SetCcTiling(void* ccOpTilingData) { return Describe(ccOpTilingData, 1); }

    template <bool commit = false>
    ASCENDSIM_INLINE HcclHandle AllReduce(uint8_t* sendBuf, uint8_t* recvBuf, uint64_t count, HcclDataType dataType,
                                          HcclReduceOp op, uint8_t repeat = 1)
    {
        return Prepare(HcclCMDType::HCCL_CMD_ALLREDUCE, commit, sendBuf, recvBuf, count, dataType, op, 0, repeat);
    }
    template <bool commit = false>
    ASCENDSIM_INLINE HcclHandle AllGather(uint8_t* sendBuf, uint8_t* recvBuf, uint64_t sendCount, HcclDataType dataType,
                                          uint64_t strideCount, uint8_t repeat = 1)
    {
        return Prepare(HcclCMDType::HCCL_CMD_ALLGATHER, commit, sendBuf, recvBuf, sendCount, dataType, 0, strideCount,
                       repeat);
    }
    template <bool commit = false>
    ASCENDSIM_INLINE HcclHandle ReduceScatter(uint8_t* sendBuf, uint8_t* recvBuf, uint64_t recvCount,
                                              HcclDataType dataType, HcclReduceOp op, uint64_t strideCount,
                                              uint8_t repeat = 1)
    {
        return Prepare(HcclCMDType::HCCL_CMD_REDUCE_SCATTER, commit, sendBuf, recvBuf, recvCount, dataType, op,
                       strideCount, repeat);
    }
    template <bool commit = false>
    ASCENDSIM_INLINE HcclHandle AlltoAll(uint8_t* sendBuf, uint8_t* recvBuf, uint64_t dataCount, HcclDataType dataType,
                                         uint64_t strideCount = 0, uint8_t repeat = 1)
    {
        return Prepare(HcclCMDType::HCCL_CMD_ALLTOALL, commit, sendBuf, recvBuf, dataCount, dataType, 0, strideCount,
                       repeat);
    }
    template <bool commit = false>
    ASCENDSIM_INLINE HcclHandle AlltoAllV(uint8_t* sendBuf, const void* sendCounts, const void* sdispls,
                                          HcclDataType sendType, uint8_t* recvBuf, const void* recvCounts,
                                          const void* rdispls, HcclDataType recvType, uint8_t repeat = 1)
    {
        for (uint32_t peer = 0, peers = GetRankDim(); peer < peers; ++peer) {
            ::ascendsim::HcclAddPeer(client_, At(sendCounts, peer), At(sdispls, peer), sendType, At(recvCounts, peer),
                                     At(rdispls, peer), recvType);
        }
        return Prepare(HcclCMDType::HCCL_CMD_ALLTOALLV, commit, sendBuf, recvBuf, 0, sendType, 0, 0, repeat);
    }
    template <bool commit = false>
    ASCENDSIM_INLINE HcclHandle AlltoAllvWrite(uint8_t* usrIn, uint8_t* sendOffsets, uint8_t* sendSizes,
                                               uint64_t remoteWinOffset, uint64_t localDataSize)
    {
        return ::ascendsim::HcclAlltoAllvWrite(client_, commit, uint64_t(usrIn), uint64_t(sendOffsets),
                                               uint64_t(sendSizes), remoteWinOffset, localDataSize);
    }
    // The real library commits it whatever `commit` says.
    template <bool commit = false>
    ASCENDSIM_INLINE HcclHandle BatchWrite(void* batchWriteInfo, uint32_t itemNum, uint16_t queueID = 0)
    {
        return ::ascendsim::HcclBatchWrite(client_, uint64_t(batchWriteInfo), itemNum, queueID);
    }

    ASCENDSIM_INLINE void Commit(HcclHandle handleId) { ::ascendsim::HcclCommit(client_, handleId); }
    ASCENDSIM_INLINE int32_t Wait(HcclHandle handleId) { return ::ascendsim::HcclWait(client_, handleId); }
    ASCENDSIM_INLINE int32_t Query(HcclHandle handleId) { return ::ascendsim::HcclQuery(client_, handleId); }
    template <bool sync = true>
    ASCENDSIM_INLINE int32_t Iterate(HcclHandle handleId, uint16_t* seqSlices, uint16_t seqSliceLen)
    {
        for (uint16_t at = 0; at < seqSliceLen; ++at) {
            const int32_t slice = ::ascendsim::HcclNextSlice(client_, handleId, sync);
            if (slice < 0) return at;
            seqSlices[at] = slice;
        }
        return seqSliceLen;
    }
    ASCENDSIM_INLINE void InterHcclGroupSync(int8_t srcGroupID, HcclHandle srcHandleID)
    {
        ::ascendsim::HcclGroupSync(client_, srcGroupID, srcHandleID);
    }
    template <ScopeType type = ScopeType::ALL> ASCENDSIM_INLINE void QueueBarrier(uint16_t queueID)
    {
        static_assert(type == ScopeType::ALL, "QueueBarrier takes only ScopeType::ALL");
        ::ascendsim::HcclQueueBarrier(client_, queueID);
    }
    template <bool sync = true> ASCENDSIM_INLINE void Finalize() { ::ascendsim::HcclFinalize(client_, sync); }

    ASCENDSIM_INLINE uint8_t* GetWindowsInAddr(uint32_t rankId)
    {
        return reinterpret_cast<uint8_t*>(::ascendsim::HcclWindow(client_, rankId, false));
    }
    ASCENDSIM_INLINE uint8_t* GetWindowsOutAddr(uint32_t rankId)
    {
        return reinterpret_cast<uint8_t*>(::ascendsim::HcclWindow(client_, rankId, true));
    }
    ASCENDSIM_INLINE uint32_t GetRankId() { return ::ascendsim::HcclRank(client_); }
    ASCENDSIM_INLINE uint32_t GetRankDim() { return ::ascendsim::HcclRankCount(client_); }
    ASCENDSIM_INLINE uint16_t GetQueueNum() { return ::ascendsim::HcclQueueCount(client_); }

private:
    // `form` is 2 for InitV2, 1 for Init with a tiling, and 0 for Init without.
    ASCENDSIM_INLINE void Open(uint8_t* context, const void* tiling, uint32_t form)
    {
        const ::ascendsim::HcclInitTiling none = {};
        const auto& init = tiling ? *static_cast<const ::ascendsim::HcclInitTiling*>(tiling) : none;
        client_ =
            ::ascendsim::HcclInit(uint64_t(context), form, init.version == ::ascendsim::kHcclInitVersion, serverType,
                                  uint32_t(config.type), config.blockId, init.debugMode, init.queues, init.blocks);
    }
    ASCENDSIM_INLINE int32_t Describe(const void* tiling, uint32_t form)
    {
        const ::ascendsim::HcclTaskTiling none = {};
        const auto& task = tiling ? *static_cast<const ::ascendsim::HcclTaskTiling*>(tiling) : none;
        ::ascendsim::HcclDescribe(client_, form, task.command, task.group, task.skipsLocalCopy, task.stepSize,
                                  task.sourceType != task.resultType);
        return HCCL_SUCCESS;
    }
    ASCENDSIM_INLINE HcclHandle Prepare(HcclCMDType command, bool commit, uint8_t* send, uint8_t* receive,
                                        uint64_t count, uint32_t type, uint32_t op, uint64_t stride, uint8_t repeat)
    {
        return ::ascendsim::HcclPrepare(client_, uint32_t(command), commit, uint64_t(send), uint64_t(receive), count,
                                        type, op, stride, repeat);
    }
    static ASCENDSIM_INLINE uint64_t At(const void* numbers, uint32_t index)
    {
        return static_cast<const uint64_t*>(numbers)[index];
    }

    uint32_t client_ = 0;
    const char* tiling_ = nullptr;
};

}  // namespace AscendC
