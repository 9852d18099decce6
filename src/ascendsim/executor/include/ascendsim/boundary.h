// How a kernel's arguments become the words that Python reads; isa/wire.py is the other end.
#pragma once
#include <cstddef>

#include "ascendsim/generated/tables.h"
#include "ascendsim/numbers.h"

// Weak, because the host pass sees these headers too and has no device library.
#define ASCENDSIM_DEVICE_CALL extern "C" __attribute__((weak, visibility("default")))
ASCENDSIM_DEVICE_CALL void ascendsim_issue(const char* key, unsigned count, ...);
ASCENDSIM_DEVICE_CALL const uint64_t* ascendsim_call(const char* key, unsigned count, ...);
ASCENDSIM_DEVICE_CALL uint64_t ascendsim_constant(const char* key);
ASCENDSIM_DEVICE_CALL uint64_t ascendsim_load(const void* address, size_t size);
ASCENDSIM_DEVICE_CALL void ascendsim_store(void* address, size_t size, uint64_t bits);
ASCENDSIM_DEVICE_CALL void* ascendsim_element(void* address);
ASCENDSIM_DEVICE_CALL void ascendsim_note_extent(uint64_t start, uint64_t bytes);

namespace ascendsim {

// An argument that has no effect on results: a number, or one of the cache modes.
struct Hint {
    template <typename T> ASCENDSIM_INLINE constexpr Hint(T) {}
};

template <typename T> struct ElementType {
    // Whatever else is an integer (char, long long) counts as the fixed-width type of its size.
    static constexpr uint64_t code =
        std::is_integral<T>::value ? 2 + 2 * __builtin_ctz(sizeof(T)) + !std::is_signed<T>::value : 0;
    static constexpr uint32_t bits = 8 * sizeof(T);
};
template <> struct ElementType<void> {
    static constexpr uint64_t code = 0;
    static constexpr uint32_t bits = 8;
};
#define ASCENDSIM_ELEMENT_TYPE(type, typeCode, typeBits) \
    template <> struct ElementType<type> { \
        static constexpr uint64_t code = typeCode; \
        static constexpr uint32_t bits = typeBits; \
    };
ASCENDSIM_ELEMENT_TYPES(ASCENDSIM_ELEMENT_TYPE)
#undef ASCENDSIM_ELEMENT_TYPE

template <typename T> constexpr uint64_t kCode = ElementType<std::remove_cv_t<T>>::code;
template <typename T> constexpr uint32_t kBits = ElementType<std::remove_cv_t<T>>::bits;
template <size_t size>
using Unsigned =
    std::conditional_t<size == 1, uint8_t,
                       std::conditional_t<size == 2, uint16_t, std::conditional_t<size == 4, uint32_t, uint64_t>>>;

template <typename T> ASCENDSIM_INLINE constexpr uint64_t PointeeCode(T*) { return kCode<T>; }

template <typename T> ASCENDSIM_INLINE constexpr uint64_t CodeOf(T)
{
    constexpr uint64_t text = 255;
    if constexpr (std::is_same_v<T, const char*> || std::is_same_v<T, char*>)
        return text;
    else if constexpr (std::is_enum_v<T>)
        return kCode<std::underlying_type_t<T>>;
    else
        return kCode<T>;
}

template <typename T> ASCENDSIM_INLINE uint64_t BitsOf(T value)
{
    static_assert(sizeof(T) == sizeof(Unsigned<sizeof(T)>), "this argument must be a number or a pointer");
    return __builtin_bit_cast(Unsigned<sizeof(T)>, value);
}

template <typename T> ASCENDSIM_INLINE T FromBits(uint64_t bits)
{
    return __builtin_bit_cast(T, static_cast<Unsigned<sizeof(T)>>(bits));
}

// Each result is a flag that tells a double from an integer, and then its bits.
template <typename T> ASCENDSIM_UNTRACED T Result(const uint64_t* results, int index)
{
    uint64_t bits = results[2 * index + 1];
    if constexpr (std::is_pointer_v<T> || std::is_enum_v<T>)
        return T(bits);
    else if constexpr (!std::is_constructible_v<T, double>)
        return FromBits<T>(bits);
    else if (results[2 * index])
        return T(__builtin_bit_cast(double, bits));
    else
        return T(static_cast<int64_t>(bits));
}

}  // namespace ascendsim
