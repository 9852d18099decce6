// Kernels and launches that only a header and its macros show.
#pragma once
#define DEFINE_ADDER(name, amount) \
    extern "C" __global__ __aicore__ void add_##name(__gm__ int32_t* out) { out[0] += amount; }
#define LAUNCH_ONE(kernel, ...) kernel<<<1, nullptr, stream>>>(__VA_ARGS__)

DEFINE_ADDER(seven, 7)

template <typename T, int... steps> __vector__ __global__ void sum_steps(__gm__ T* out, T start = 100)
{
    out[0] = (start + ... + steps);
}

template <typename T> void LaunchFromTemplate(void* stream, T* out) { sum_steps<T, 1, 2, 3><<<1, 0, stream>>>(out); }
