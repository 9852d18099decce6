// What the translator puts around a kernel's variables, so that executor/device/variables.cpp can watch them.
#pragma once
#include <cstddef>
#include <cstdint>
#include <type_traits>

extern "C" {
uint64_t ascendsim_begin_variable(const volatile void* address, size_t size, int contents, size_t gap);
void ascendsim_end_variable(const volatile void* address, size_t size, size_t gap, uint64_t usedBefore);
void ascendsim_read_structure(const volatile void* address, size_t size);
}

namespace ascendsim {

constexpr size_t kArrayGap = 32;  // unused bytes on each side of a local array

// Declared just after a variable, and ends just before it.
class WatchedVariable {
public:
    enum Contents { kSet, kUnset, kPartlySetOverFE, kPartlySetOverAA };

    template <typename T>
    __attribute__((always_inline)) WatchedVariable(T& variable, bool hasInitialiser, size_t gap = 0)
    {
        if constexpr (std::is_object_v<T> && !std::is_empty_v<T>) {  // `T name();` declares a function
            address_ = __builtin_addressof(variable), size_ = sizeof variable, gap_ = gap;
            usedBefore_ = ascendsim_begin_variable(address_, size_, ContentsOf<T>(hasInitialiser), gap);
        }
    }
    // An array whose length is not a constant.
    template <typename... Rest> __attribute__((always_inline)) explicit WatchedVariable(const volatile void*, Rest...)
    {
    }
    __attribute__((always_inline)) ~WatchedVariable()
    {
        if (size_ != 0) ascendsim_end_variable(address_, size_, gap_, usedBefore_);
    }

private:
    // -ftrivial-auto-var-init has filled a class with the compiler's own pattern before its constructor ran.
    template <typename T> __attribute__((always_inline)) static constexpr Contents ContentsOf(bool hasInitialiser)
    {
        constexpr bool isConstructed = !std::is_trivially_default_constructible_v<T>;
#ifdef __clang__
        // It sets a bit field by reading the word around it.
        return isConstructed                                                       ? kPartlySetOverAA
               : hasInitialiser || !std::is_scalar_v<std::remove_all_extents_t<T>> ? kSet
                                                                                   : kUnset;
#else
        return isConstructed ? kPartlySetOverFE : hasInitialiser ? kSet : kUnset;
#endif
    }

    const volatile void* address_ = nullptr;
    size_t size_ = 0, gap_ = 0;
    uint64_t usedBefore_ = 0;
};

// g++ traces no structure that goes straight from memory into a call. This goes around such an argument.
template <typename T> __attribute__((always_inline)) constexpr T&& Passed(T&& value)
{
    using Value = std::remove_reference_t<T>;
    if constexpr (std::is_lvalue_reference_v<T> && std::is_class_v<Value>) {
        if (std::is_trivially_copyable_v<Value> && !__builtin_is_constant_evaluated())
            ascendsim_read_structure(__builtin_addressof(value), sizeof value);
    }
    return static_cast<T&&>(value);
}

// Nor one that a call returns straight into memory. Through this it becomes a temporary, whose copy is traced.
template <typename T> __attribute__((always_inline)) constexpr T&& Returned(T&& value)
{
    return static_cast<T&&>(value);
}

}  // namespace ascendsim
