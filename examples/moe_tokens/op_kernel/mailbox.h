// One core's two-way link to one peer. Tokens go into the peer's input window, and then their count into its output
// window, where the peer polls for it.
//
// Dispatch and combine have separate slots. That makes reuse safe: a peer sends its next dispatch only after it has had
// this rank's combine, which comes after this rank has emptied its dispatch slot. The same holds the other way.
#pragma once
#include "kernel_operator.h"
#include "tokens_tiling.h"

using namespace AscendC;

enum Phase { DISPATCH, COMBINE };

template <HardEvent event> __aicore__ inline void Order()
{
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

template <typename T> __aicore__ inline GlobalTensor<T> Global(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

class Mailbox {
public:
    const uint32_t peer = GetBlockIdx();

    __aicore__ inline Mailbox(Phase phase, const TokensTiling& tiling, TPipe& pipe) : width_(tiling.width)
    {
        hccl_.InitV2(GetHcclContext<HCCL_GROUP_ID_0>(), &tiling);
        const uint32_t rank = hccl_.GetRankId(), first = phase * hccl_.GetRankDim();
        const uint32_t slot = tiling.tokens * width_;
        outbox_ = Global<float>(hccl_.GetWindowsInAddr(peer))[(first + rank) * slot];
        inbox_ = Global<float>(hccl_.GetWindowsInAddr(rank))[(first + peer) * slot];
        sentFlag_ = Global<int32_t>(hccl_.GetWindowsOutAddr(peer))[(first + rank) * FLAG];
        receivedFlag_ = Global<int32_t>(hccl_.GetWindowsOutAddr(rank))[(first + peer) * FLAG];
        pipe.InitBuffer(token_, width_ * sizeof(float));
        pipe.InitBuffer(flag_, FLAG * sizeof(int32_t));
    }

    __aicore__ inline void Send(const GlobalTensor<float>& token) { Move(outbox_[sent_++ * width_], token, 1.0f); }

    // Tells the peer that all is sent, and waits to hear the same. Returns how many tokens have come.
    __aicore__ inline int32_t Exchange()
    {
        LocalTensor<int32_t> flag = flag_.Get<int32_t>();
        Store(sentFlag_, sent_ + 1, FLAG);  // never 0, which is what a window starts with
        do {
            Order<HardEvent::S_MTE2>();
            DataCopy(flag, receivedFlag_, FLAG);
            Order<HardEvent::MTE2_S>();
        } while (flag.GetValue(0) == 0);
        const int32_t count = flag.GetValue(0) - 1;
        Store(receivedFlag_, 0, FLAG);
        return count;
    }

    __aicore__ inline void Receive(const GlobalTensor<float>& token, float weight)
    {
        Move(token, inbox_[received_++ * width_], weight);
    }

    // Comes after all tokens that this core has moved.
    __aicore__ inline void Store(const GlobalTensor<int32_t>& target, int32_t value, uint32_t copies)
    {
        LocalTensor<int32_t> flag = flag_.Get<int32_t>();
        Order<HardEvent::MTE3_S>();
        for (uint32_t index = 0; index < FLAG; ++index) flag.SetValue(index, value);
        Order<HardEvent::S_MTE3>();
        DataCopyPad(target, flag, {1, uint32_t(copies * sizeof(int32_t)), 0, 0, 0});
        Order<HardEvent::MTE3_S>();
    }

    __aicore__ inline void Close() { hccl_.Finalize(); }

private:
    static constexpr uint32_t FLAG = 8;  // one block

    __aicore__ inline void Move(const GlobalTensor<float>& target, const GlobalTensor<float>& source, float weight)
    {
        LocalTensor<float> token = token_.Get<float>();
        DataCopy(token, source, width_);
        Order<HardEvent::MTE2_V>();
        Muls(token, token, weight, width_);
        Order<HardEvent::V_MTE3>();
        DataCopy(target, token, width_);
        Order<HardEvent::MTE3_MTE2>();
    }

    Hccl<> hccl_;
    GlobalTensor<float> outbox_, inbox_;
    GlobalTensor<int32_t> sentFlag_, receivedFlag_;
    TBuf<TPosition::VECCALC> token_, flag_;
    uint32_t width_, sent_ = 0, received_ = 0;
};
