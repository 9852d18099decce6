#include "kernel_operator.h"
#include "row_sum_plan.h"

using namespace AscendC;

class RowSum {
public:
    __aicore__ RowSum(GM_ADDR x, GM_ADDR y, const RowSumPlan& plan, TPipe& pipe) : plan_(plan), pipe_(pipe)
    {
        const int64_t core = GetBlockIdx(), spare = plan.spareRows;
        const int64_t before = core < spare ? core : plan.bug == SPARE_ROWS_OVERLAP ? 0 : spare;
        const int64_t first = core * plan.rowsPerCore + before;
        rows_ = plan.rowsPerCore + (core < spare);
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x) + first * plan.columns);
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y) + first);
    }

    __aicore__ void SumNarrowRows()
    {
        const uint32_t columns = plan_.columns, blocks = (columns + 7) / 8;
        pipe_.InitBuffer(in_, plan_.rowsPerTile * blocks * 32);
        pipe_.InitBuffer(out_, plan_.rowsPerTile * sizeof(float));
        for (int64_t row = 0; row < rows_; row += plan_.rowsPerTile) {
            const uint16_t count = rows_ - row < plan_.rowsPerTile ? rows_ - row : plan_.rowsPerTile;
            Load(row * columns, count, columns);
            WholeReduceSum(out_.Get<float>(), in_.Get<float>(), columns, static_cast<uint8_t>(count), 1, 1, blocks);
            Store(row, count);
        }
    }

    __aicore__ void SumLongRows()
    {
        pipe_.InitBuffer(in_, plan_.chunkLength * sizeof(float));
        pipe_.InitBuffer(out_, 64);
        pipe_.InitBuffer(work_, (plan_.chunkLength / 64 + 8) * sizeof(float));
        const LocalTensor<float> total = out_.Get<float>(), part = total[8];
        for (int64_t row = 0; row < rows_; ++row) {
            Duplicate(total, 0.0f, 1);
            for (int64_t chunk = 0; chunk < plan_.chunks; ++chunk) {
                const uint32_t length = chunk + 1 < plan_.chunks ? plan_.chunkLength : plan_.lastChunkLength;
                if (length == 0) continue;
                Load(row * plan_.columns + chunk * plan_.chunkLength, 1, length);
                ReduceSum(part, in_.Get<float>(), work_.Get<float>(), length);
                PipeBarrier<PIPE_ALL>();
                Add(total, total, part, 1);
            }
            Store(row, 1);
        }
    }

private:
    __aicore__ void Load(int64_t offset, uint16_t rows, uint32_t length)
    {
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(in_.Get<float>(), x_[offset], DataCopyExtParams{rows, length * 4, 0, 0, 0}, {false, 0, 0, 0});
        PipeBarrier<PIPE_ALL>();
    }

    __aicore__ void Store(int64_t row, uint32_t count)
    {
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(y_[row], out_.Get<float>(), DataCopyExtParams{1, count * 4, 0, 0, 0});
        PipeBarrier<PIPE_ALL>();
    }

    const RowSumPlan& plan_;
    TPipe& pipe_;
    int64_t rows_;
    GlobalTensor<float> x_, y_;
    TBuf<TPosition::VECCALC> in_, out_, work_;
};

extern "C" __global__ __aicore__ void row_sum(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(RowSumPlan);
    GET_TILING_DATA_WITH_STRUCT(RowSumPlan, plan, tiling);
    TPipe pipe;
    RowSum kernel(x, y, plan, pipe);
    if (TILING_KEY_IS(0)) {
        kernel.SumNarrowRows();
    } else if (TILING_KEY_IS(1)) {
        kernel.SumLongRows();
    }
}
