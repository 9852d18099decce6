#include "kernel_operator.h"
#include "row_scale_plan.h"

using namespace AscendC;
using T = DTYPE_X;

__aicore__ inline int64_t Smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

__aicore__ inline void Scale(const LocalTensor<T>& tile, const LocalTensor<T>& scale, uint32_t rows, uint32_t length,
                             uint32_t pitch)
{
    if (length * sizeof(T) > 256) {
        for (uint32_t row = 0; row < rows; ++row) {
            Mul(tile[row * pitch], tile[row * pitch], scale, length);
        }
        return;
    }
    const uint8_t stride = pitch * sizeof(T) / 32;
    for (uint32_t row = 0; row < rows; row += 248) {
        const uint8_t repeats = Smaller(rows - row, 248);
        Mul(tile[row * pitch], tile[row * pitch], scale, uint64_t(length), repeats, {1, 1, 1, stride, stride, 0});
    }
}

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR scale, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(RowScalePlan);
    GET_TILING_DATA_WITH_STRUCT(RowScalePlan, plan, tiling);
    GlobalTensor<T> xGm, scaleGm, yGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    scaleGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(scale));
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
    TPipe pipe;
    TBuf<TPosition::VECCALC> tileBuffer, scaleBuffer;
    pipe.InitBuffer(tileBuffer, plan.rowsPerTile * plan.pitch * sizeof(T));
    pipe.InitBuffer(scaleBuffer, plan.pitch * sizeof(T));
    const LocalTensor<T> tile = tileBuffer.Get<T>(), factors = scaleBuffer.Get<T>();

    const int64_t first = GetBlockIdx() * plan.rowsPerCore, end = Smaller(first + plan.rowsPerCore, plan.rows);
    for (int64_t column = 0; column < plan.columns; column += plan.pieceLength) {
        const uint32_t length = Smaller(plan.columns - column, plan.pieceLength), bytes = length * sizeof(T);
        const uint32_t written = plan.bug == LAST_PIECE_ROUNDED && column > 0 ? (bytes + 31) / 32 * 32 : bytes;
        DataCopyPad(factors, scaleGm[column], DataCopyExtParams{1, bytes, 0, 0, 0}, {false, 0, 0, 0});
        for (int64_t row = first; row < end; row += plan.rowsPerTile) {
            const uint16_t rows = Smaller(end - row, plan.rowsPerTile);
            const int64_t offset = row * plan.columns + column;
            DataCopyPad(tile, xGm[offset], DataCopyExtParams{rows, bytes, 0, 0, 0}, {false, 0, 0, 0});
            PipeBarrier<PIPE_ALL>();
            Scale(tile, factors, rows, length, plan.pitch);
            PipeBarrier<PIPE_ALL>();
            DataCopyPad(yGm[offset], tile, DataCopyExtParams{rows, written, 0, 0, 0});
            PipeBarrier<PIPE_ALL>();
        }
    }
}
