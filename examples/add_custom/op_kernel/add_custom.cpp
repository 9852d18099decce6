#include "kernel_operator.h"

using namespace AscendC;

template <bool scales> __aicore__ inline void Sum(GM_ADDR xs, GM_ADDR y, GM_ADDR z, const AddCustomTiling& tiling)
{
    const uint32_t length = tiling.tileLength;
    TPipe pipe;
    TQue<TPosition::VECIN, 2> in;
    TQue<TPosition::VECOUT, 2> out;
    pipe.InitBuffer(in, 2, length * sizeof(DTYPE_Z));
    pipe.InitBuffer(out, 2, length * sizeof(DTYPE_Z));
    ListTensorDesc list(xs);
    GlobalTensor<DTYPE_Z> source, target;
    target.SetGlobalBuffer((__gm__ DTYPE_Z*)z);

    for (uint32_t tile = GetBlockIdx(); tile < tiling.tiles; tile += GetBlockNum()) {
        LocalTensor<DTYPE_Z> sum = out.AllocTensor<DTYPE_Z>();
        for (uint32_t term = 0; term <= list.GetSize(); ++term) {
            source.SetGlobalBuffer(term == 0 ? (__gm__ DTYPE_Z*)y : list.GetDataPtr<DTYPE_Z>(term - 1));
            LocalTensor<DTYPE_Z> values = in.AllocTensor<DTYPE_Z>();
            DataCopy(values, source[tile * length], length);
            in.EnQue(values);
            values = in.DeQue<DTYPE_Z>();
            if (term > 0) Add(sum, sum, values, length);
            else if (scales) Muls(sum, values, tiling.scale, length);
            else DataCopy(sum, values, length);
            PipeBarrier<PIPE_V>();
            in.FreeTensor(values);
        }
        out.EnQue(sum);
        sum = out.DeQue<DTYPE_Z>();
        DataCopy(target[tile * length], sum, length);
        out.FreeTensor(sum);
    }
}

extern "C" __global__ __aicore__ void add_custom(GM_ADDR xs, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        Sum<false>(xs, y, z, data);
    } else if (TILING_KEY_IS(2)) {
        Sum<true>(xs, y, z, data);
    }
}
