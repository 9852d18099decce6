// What the translator makes of a use of a variable that is declared __gm__ outside any function.
#pragma once
#include "ascendsim/tensor.h"

extern "C" __attribute__((weak, visibility("hidden"))) const char __ehdr_start[], _end[];

namespace ascendsim {

template <typename T> ASCENDSIM_INLINE T& CopyInDeviceMemory(T& variable, const char* name)
{
    static uint64_t last = 0, copy = 0;
    const auto address = reinterpret_cast<uint64_t>(&variable);
    // Outside the loaded code it is a member or a local variable that only has the same name.
    if (address < uint64_t(__ehdr_start) || address >= uint64_t(_end)) return variable;
    if (address != last) copy = DeviceTable(last = address, sizeof variable, name);
    return *reinterpret_cast<T*>(copy);
}

template <typename T> ASCENDSIM_INLINE constexpr T&& InDeviceMemory(T&& variable, const char* name)
{
    using Plain = std::remove_reference_t<T>;
    constexpr bool hasNoSize = std::is_array_v<Plain> && std::extent_v<Plain> == 0;
    if constexpr (std::is_lvalue_reference_v<T> && !hasNoSize) {
        if (!__builtin_is_constant_evaluated()) return CopyInDeviceMemory(variable, name);
    }
    return static_cast<T&&>(variable);
}

}  // namespace ascendsim
