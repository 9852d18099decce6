#include "kernel_operator.h"

using namespace AscendC;

constexpr int TILE = 64;

// The C library has a function of this name too.
extern "C" __global__ __aicore__ void div(GM_ADDR from, GM_ADDR to, int32_t waits)
{
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer((__gm__ float*)from + GetBlockIdx() * TILE);
    y.SetGlobalBuffer((__gm__ float*)to + GetBlockIdx() * TILE);
    LocalTensor<float> in(TPosition::VECIN, 0, TILE), out(TPosition::VECOUT, 256, TILE);
    DataCopy(in, x, TILE);  //~ race: race; past_end: out-of-bounds
    if (waits) {
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    }
    Muls(out, in, 0.5f, waits == 2 ? TILE / 2 : TILE);  //~ race: race
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    DataCopy(y, out, TILE);
}

#if __CCE_AICORE__ >= 220
extern "C" __global__ __aicore__ void count_cores(GM_ADDR marks)
{
    ((__gm__ int32_t*)marks)[16 * (GetBlockIdx() + (g_coreType == AIC ? 8 : 0))] = GetBlockNum();
}
#endif

static void Say(int32_t limit) { std::cout << "limit " << limit << ' ' << half(1.5f) << std::endl; }

extern "C" __global__ __aicore__ void show(int32_t limit)
{
    LocalTensor<int32_t> numbers(TPosition::VECCALC, 0, 10);
    for (int i = 0; i < 10; ++i) numbers.SetValue(i, i * i);
    numbers.Print();
    Say(limit);
    printf("written %d\n", numbers.ToFile("squares.bin"));
    ASCENDC_ASSERT(limit > 0, { KERNEL_LOG(KERNEL_ERROR, "limit is %d", limit); });
}
