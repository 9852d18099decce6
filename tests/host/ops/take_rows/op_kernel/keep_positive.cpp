#include "kernel_operator.h"

extern "C" __global__ __aicore__ void keep_positive(GM_ADDR x, GM_ADDR y, GM_ADDR shapes, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(plan, tiling);
    uint64_t kept = 0;
    for (int i = 0; i < plan.rows; ++i) {
        if (((__gm__ float*)x)[i] > 0) ((__gm__ float*)y)[kept++] = ((__gm__ float*)x)[i];
    }
    ((__gm__ uint64_t*)shapes)[0] = 0x80000001;
    ((__gm__ uint64_t*)shapes)[1] = kept;
}
