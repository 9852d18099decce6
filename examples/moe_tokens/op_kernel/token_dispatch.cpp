#include "mailbox.h"

extern "C" __global__ __aicore__ void token_dispatch(GM_ADDR x, GM_ADDR experts, GM_ADDR gathered, GM_ADDR counts,
                                                     GM_ADDR workspace, GM_ADDR tilingData)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(TokensTiling);
    GET_TILING_DATA_WITH_STRUCT(TokensTiling, tiling, tilingData);
    TPipe pipe;
    Mailbox box(DISPATCH, tiling, pipe);
    for (uint32_t token = 0; token < tiling.tokens; ++token) {
        if (Global<uint32_t>(experts).GetValue(token) == box.peer) box.Send(Global<float>(x)[token * tiling.width]);
    }
    const int32_t count = box.Exchange();
    for (int32_t row = 0; row < count; ++row) {
        box.Receive(Global<float>(gathered)[(box.peer * tiling.tokens + row) * tiling.width], 1.0f);
    }
    box.Store(Global<int32_t>(counts)[box.peer], count, 1);
    box.Close();
}
