// What the Ascend C compiler provides before the first line of a source, in every pass.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

#include "ascendsim/variables.h"

// Sources test these with #ifndef. They expand to themselves, so that the translator still finds them.
#define __global__ __global__
#define __aicore__ __aicore__
#define __aicpu__ __aicpu__
#define __host__ __host__
#define __gm__ __gm__
#define __ubuf__ __ubuf__

#define KERNEL_TASK_TYPE_DEFAULT(type) __ascendsim_task_type__(type)
#define __forceinline__ inline
#define __noinline__
#define __no_simd_vf_fusion__
#define __sync_alias__
#define __check_sync_alias__
#define __sync_noalias__
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __BLOCK_LOCAL__  // every core has its own globals already

extern "C" {
void* ascendsim_onchip_array(int space, const void* key, size_t bytes, size_t alignment);
uintptr_t ascendsim_onchip_address(int space, uintptr_t value);
}

namespace ascendsim {

enum class Space : int { UB, L1, L0A, L0B, L0C, BT, FB, SS };
constexpr bool kHasRegisters = ASCENDSIM_HAS_REGISTERS;

[[noreturn]] inline void DeviceOnly(const char* function)
{
    std::fprintf(stderr, "ascendsim: host code called %s, which runs only on the device\n", function);
    std::abort();
}

// The operand of a cast to an on-chip pointer. An integer may be an offset into the buffer.
template <Space space> class OnChipAddress {
public:
    template <typename T> __attribute__((always_inline)) explicit OnChipAddress(T value)
    {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
#ifdef ASCENDSIM_DEVICE
            address_ = ascendsim_onchip_address(static_cast<int>(space), static_cast<uintptr_t>(value));
#else
            address_ = static_cast<uintptr_t>(value);
#endif
        } else {
            address_ = (uintptr_t)(const volatile void*)value;
        }
    }
    template <typename T> __attribute__((always_inline)) operator T*() const { return reinterpret_cast<T*>(address_); }

private:
    uintptr_t address_;
};

template <Space space, typename Pointer, typename T> __attribute__((always_inline)) inline Pointer OnChipCast(T value)
{
    return OnChipAddress<space>(value);
}

// The tensor API's cast of an offset. `Tags` are its names for the buffers, in the order of Space.
template <typename Location, typename Pointer, typename... Tags>
__attribute__((always_inline)) inline Pointer LocatedCast(uint64_t offset)
{
#ifdef ASCENDSIM_DEVICE
    int space = 0;
    ((offset = std::is_same_v<Location, Tags> ? ascendsim_onchip_address(space, offset) : offset, ++space), ...);
#endif
    return reinterpret_cast<Pointer>(offset);
}

template <Space space, typename T, size_t alignment = 32>
__attribute__((always_inline)) inline T& OnChipVariable(const void* key)
{
    size_t bytes = 0;  // an array with no bound is the launch's dynamic memory
    if constexpr (!std::is_array_v<T> || std::extent_v<T> != 0) bytes = sizeof(T);
    return *static_cast<T*>(
        ascendsim_onchip_array(static_cast<int>(space), key, bytes, alignment < 32 ? 32 : alignment));
}

}  // namespace ascendsim

#if __has_include("ascendsim/builtins.h")
#include "ascendsim/builtins.h"
#endif
