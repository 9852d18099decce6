// C = A x B by the cube's basic instructions, in double-buffered tiles. M, N and K are multiples of the tile's sizes.
#pragma once
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint16_t TILE_M = 128, TILE_N = 128, TILE_K = 64, FRACTAL = 16;

// Rows of a matrix in device memory become columns of fractals in L1.
__aicore__ inline void CopyIn(const LocalTensor<half>& l1, const GlobalTensor<half>& gm, uint16_t rows, uint16_t columns, uint16_t pitch)
{
    DataCopy(l1, gm, Nd2NzParams{1, rows, columns, 0, pitch, rows, 1, 0});
}

// A 1 x 1 convolution unfolds to the matrix itself, in the order that the target wants on either chip.
__aicore__ inline void Load(const LocalTensor<half>& l0, const LocalTensor<half>& l1, uint16_t rows, uint16_t columns, uint16_t lines)
{
    LoadData3DParamsV2<half> window;
    window.l1H = 1;
    window.l1W = window.mExtension = rows;
    window.channelSize = window.kExtension = columns;
#if __NPU_ARCH__ == 3510
    SetLoadDataRepeatWithStride({0, 1, 0, static_cast<uint16_t>(lines / FRACTAL)});
    LoadDataWithStride(l0, l1, window);
#else
    LoadData(l0, l1, window);
#endif
}

__global__ __cube__ void tiled_matmul(__gm__ half* aAddress, __gm__ half* bAddress, __gm__ float* cAddress, uint16_t m, uint16_t n, uint16_t k)
{
    GlobalTensor<half> a, b;
    GlobalTensor<float> c;
    a.SetGlobalBuffer(aAddress, m * k);
    b.SetGlobalBuffer(bAddress, k * n);
    c.SetGlobalBuffer(cAddress, m * n);
    TPipe pipe;
    TQue<TPosition::A1, 1> a1;
    TQue<TPosition::B1, 1> b1;
    TQue<TPosition::A2, 1> a2;
    TQue<TPosition::B2, 1> b2;
    TQue<TPosition::CO1, 1> sums;
    pipe.InitBuffer(a1, 2, TILE_M * TILE_K * sizeof(half));
    pipe.InitBuffer(b1, 2, TILE_K * TILE_N * sizeof(half));
    pipe.InitBuffer(a2, 2, TILE_M * TILE_K * sizeof(half));
    pipe.InitBuffer(b2, 2, TILE_K * TILE_N * sizeof(half));
    pipe.InitBuffer(sums, 2, TILE_M * TILE_N * sizeof(float));

    const uint32_t across = n / TILE_N;
    for (uint32_t tile = GetBlockIdx(); tile < m / TILE_M * across; tile += GetBlockNum()) {
        const uint32_t row = tile / across * TILE_M, column = tile % across * TILE_N;
        LocalTensor<float> sum = sums.AllocTensor<float>();
        for (uint32_t depth = 0; depth < k; depth += TILE_K) {
            LocalTensor<half> left = a1.AllocTensor<half>(), right = b1.AllocTensor<half>();
            CopyIn(left, a[row * k + depth], TILE_M, TILE_K, k);
            CopyIn(right, b[depth * n + column], TILE_K, TILE_N, n);
            a1.EnQue(left);
            b1.EnQue(right);

            left = a1.DeQue<half>();
            right = b1.DeQue<half>();
            LocalTensor<half> leftL0 = a2.AllocTensor<half>(), rightL0 = b2.AllocTensor<half>();
            Load(leftL0, left, TILE_M, TILE_K, TILE_M);
            Load(rightL0, right, TILE_K, TILE_N, TILE_N);
            a2.EnQue(leftL0);
            b2.EnQue(rightL0);
            a1.FreeTensor(left);
            b1.FreeTensor(right);

            leftL0 = a2.DeQue<half>();
            rightL0 = b2.DeQue<half>();
            Mmad(sum, leftL0, rightL0, MmadParams{TILE_M, TILE_N, TILE_K, 0, false, depth == 0});
            a2.FreeTensor(leftL0);
            b2.FreeTensor(rightL0);
        }
        sums.EnQue(sum);
        sum = sums.DeQue<float>();
        Fixpipe(c[row * n + column], sum, FixpipeParamsV220{TILE_N, TILE_M, TILE_M, n, false});
        sums.FreeTensor(sum);
    }
}
