#include "kernel_operator.h"

#if __CCE_AICORE__ >= 220
static_assert(AscendC::TOTAL_VEC_LOCAL_SIZE == 184 * 1024);

extern "C" __global__ __aicore__ void guarded(GM_ADDR out)
{
    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::QuePosition::CO2, 1> leftFromAnOlderChip;
    pipe.InitBuffer(leftFromAnOlderChip, 1, 4096);
    ((__gm__ int32_t*)out)[0] = 7;
}
#endif

// The C library has functions of these names.
extern "C" __global__ __aicore__ void div(GM_ADDR out, int32_t by) { ((__gm__ int32_t*)out)[1] = 84 / by; }
extern "C" {
__global__ __aicore__ void cbrt(GM_ADDR out) { ((__gm__ int32_t*)out)[2] = -3; }
}
