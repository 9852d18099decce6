#include "../../shift_common/shift_base.h"

static_assert(FROM_CMAKE);

extern "C" __global__ __aicore__ void shift(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    if (TILING_KEY_LIST(10, 20)) ShiftShare<DTYPE_X>(x, y, plan.total, plan.amount);
}
