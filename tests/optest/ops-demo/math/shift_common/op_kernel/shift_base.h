// y = 2 * x + amount
#pragma once
#include "../inc/share.h"

template <typename T> __aicore__ inline void ShiftShare(GM_ADDR x, GM_ADDR y, uint32_t total, int32_t amount)
{
    using namespace AscendC;
    const uint32_t first = GetBlockIdx() * SHARE, count = total - first < SHARE ? total - first : SHARE;
    GlobalTensor<T> from, to;
    from.SetGlobalBuffer((__gm__ T*)x + first);
    to.SetGlobalBuffer((__gm__ T*)y + first);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(inQueue, 1, SHARE * sizeof(T));
    pipe.InitBuffer(outQueue, 1, SHARE * sizeof(T));
    const DataCopyExtParams extent{1, uint32_t(count * sizeof(T)), 0, 0, 0};
    LocalTensor<T> in = inQueue.AllocTensor<T>(), out = outQueue.AllocTensor<T>();
    DataCopyPad(in, from, extent, {false, 0, 0, 0});
    inQueue.EnQue(in);
    in = inQueue.DeQue<T>();
    Add(out, in, in, count);
    PipeBarrier<PIPE_V>();
    Adds(out, out, T(amount), count);
    outQueue.EnQue(out);
    out = outQueue.DeQue<T>();
    DataCopyPad(to, out, extent);
    inQueue.FreeTensor(in);
    outQueue.FreeTensor(out);
}
