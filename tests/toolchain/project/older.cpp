struct Tiling {
    int32_t step;
};

extern "C" __global__ __aicore__ void advance(__gm__ int32_t* out, uint32_t times, Tiling tiling)
{
    out[0] += times * tiling.step + BONUS;
}
