// What the production-shaped kernels share: the split of rows over cores, copies of any length, and events.
#pragma once
#include <algorithm>

#include "kernel_operator.h"
#include "timing.h"

constexpr uint32_t VECTOR_BLOCKS = 40, ROUNDS = 3;

// The rows of this core. The first cores take one more when they do not divide evenly.
struct Share {
    uint32_t first, count;
    __aicore__ inline explicit Share(uint32_t rows)
    {
        const uint32_t cores = AscendC::GetBlockNum(), core = AscendC::GetBlockIdx(), extra = rows % cores;
        first = core * (rows / cores) + (core < extra ? core : extra);
        count = rows / cores + (core < extra);
    }
};

__aicore__ inline uint32_t RoundedUp(uint32_t value, uint32_t step) { return (value + step - 1) / step * step; }

template <typename T> __aicore__ inline AscendC::GlobalTensor<T> Global(__gm__ T* address)
{
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

template <typename T> __aicore__ inline __ubuf__ T* Address(const AscendC::LocalTensor<T>& tensor) { return (__ubuf__ T*)tensor.GetPhyAddr(); }

template <typename T> __aicore__ inline void CopyIn(const AscendC::LocalTensor<T>& to, const AscendC::GlobalTensor<T>& from, uint32_t count)
{
    AscendC::DataCopyPad(to, from, AscendC::DataCopyExtParams{1, uint32_t(count * sizeof(T)), 0, 0, 0},
                         AscendC::DataCopyPadExtParams<T>{false, 0, 0, 0});
}

template <typename T> __aicore__ inline void CopyOut(const AscendC::GlobalTensor<T>& to, const AscendC::LocalTensor<T>& from, uint32_t count)
{
    AscendC::DataCopyPad(to, from, AscendC::DataCopyExtParams{1, uint32_t(count * sizeof(T)), 0, 0, 0});
}

template <AscendC::HardEvent event> __aicore__ inline void Order(AscendC::TPipe& pipe)
{
    const auto id = pipe.FetchEventID(event);
    AscendC::SetFlag<event>(id);
    AscendC::WaitFlag<event>(id);
}
