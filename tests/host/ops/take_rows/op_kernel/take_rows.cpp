#include "kernel_operator.h"

extern "C" __global__ __aicore__ void take_rows(GM_ADDR x, GM_ADDR count, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(plan, tiling);
    for (int row = 0; row < plan.rows; ++row) {
        for (int column = 0; column < plan.columns; ++column) {
            const DTYPE_X value = ((__gm__ DTYPE_X*)x)[row * plan.walk.strides[0] + column * plan.walk.strides[1]];
            ((__gm__ float*)y)[row * plan.columns + column] = plan.scale * value;
        }
    }
}
