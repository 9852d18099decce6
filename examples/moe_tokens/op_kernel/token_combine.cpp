#include "mailbox.h"

extern "C" __global__ __aicore__ void token_combine(GM_ADDR results, GM_ADDR counts, GM_ADDR experts, GM_ADDR weights,
                                                    GM_ADDR y, GM_ADDR workspace, GM_ADDR tilingData)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(TokensTiling);
    GET_TILING_DATA_WITH_STRUCT(TokensTiling, tiling, tilingData);
    TPipe pipe;
    Mailbox box(COMBINE, tiling, pipe);
    for (int32_t row = 0; row < Global<int32_t>(counts).GetValue(box.peer); ++row) {
        box.Send(Global<float>(results)[(box.peer * tiling.tokens + row) * tiling.width]);
    }
    box.Exchange();
    for (uint32_t token = 0; token < tiling.tokens; ++token) {
        if (Global<uint32_t>(experts).GetValue(token) == box.peer) {
            box.Receive(Global<float>(y)[token * tiling.width], Global<float>(weights).GetValue(token));
        }
    }
    box.Close();
}
