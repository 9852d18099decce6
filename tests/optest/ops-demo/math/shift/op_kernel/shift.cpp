#include "../shift_common/shift_base.h"

constexpr int FLOATS = 10;
#ifdef OWN_TYPE
using complex64 = uint64_t;  // this chip has no such type
#endif

extern "C" __global__ __aicore__ void shift(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_VECTOR_CORE);  // of another chip, so it is ignored
    GET_TILING_DATA(plan, tiling);
    if (TILING_KEY_IS(FLOATS)) {
        ShiftShare<float>(x, y, plan.total, plan.amount);
    } else if (TILING_KEY_IS(20)) {
        ShiftShare<int32_t>(x, y, plan.total, plan.amount);
    }
}
