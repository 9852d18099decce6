// Arithmetic on the scalar unit: conversions, limits and rounding divisions.
#pragma once
#include <limits>

#include "ascendsim/builtins.h"

namespace AscendC {

template <typename T, typename U, RoundMode roundMode> ASCENDSIM_INLINE U Cast(T value)
{
    return ScalarCast<T, U, roundMode>(value);
}
constexpr bfloat16_t Cast(const float& value) { return value; }
constexpr bfloat16_t ToBfloat16(const float& value) { return value; }

template <typename T, typename U = float, std::enable_if_t<std::is_class_v<T>, int> = 0>
ASCENDSIM_INLINE constexpr U Cast(T value)
{
    if constexpr (std::is_convertible_v<T, float>)
        return float(value);
    else
        return ascendsim::Decode<T>(value.bits_);
}
template <typename T> ASCENDSIM_INLINE constexpr float ToFloat(T value) { return Cast<T>(value); }

template <typename T, typename U> constexpr U GetScalarBitcodeValue(T value)
{
    return ascendsim::FromBits<U>(ascendsim::BitsOf(value));
}

constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) { return divisor ? (value + divisor - 1) / divisor : 0; }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
template <typename T, typename U> constexpr T Ceil(T value, U divisor)
{
    return divisor ? (value + divisor - 1) / divisor : 0;
}

// x / divisor equals (x + the high half of x * magic) >> shift.
template <typename T> constexpr void GetUintDivMagicAndShift(T& magic, T& shift, T divisor)
{
    using Wide = unsigned __int128;
    for (shift = 0; (Wide(1) << shift) < divisor;) ++shift;
    magic = T((((Wide(1) << shift) - divisor) << 8 * sizeof(T)) / divisor + 1);
}

template <typename T> struct NumericLimits {
private:
    static constexpr uint32_t kFractionBits = std::is_same_v<T, half> ? 10 : std::is_same_v<T, float> ? 23 : 7;
    static constexpr uint64_t kSign = 1ull << (8 * sizeof(T) - 1), kOne = 1 << kFractionBits, kInfinity = kSign - kOne;
    static constexpr T Pattern(uint64_t bits)
    {
        static_assert(!std::is_integral_v<T>, "integers have no such limit");
        return __builtin_bit_cast(T, ascendsim::Unsigned<sizeof(T)>(bits));
    }

public:
#define ASCENDSIM_LIMIT(Name, integer, bits) \
    static constexpr T Name() \
    { \
        if constexpr (std::is_integral_v<T>) \
            return integer; \
        else \
            return Pattern(bits); \
    } \
    static ASCENDSIM_INLINE void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }
    ASCENDSIM_LIMIT(Max, std::numeric_limits<T>::max(), kInfinity - 1)
    ASCENDSIM_LIMIT(Lowest, std::numeric_limits<T>::min(), kSign | (kInfinity - 1))
    ASCENDSIM_LIMIT(Min, std::numeric_limits<T>::min(), kOne)
    ASCENDSIM_LIMIT(Infinity, Pattern(0), kInfinity)
    ASCENDSIM_LIMIT(NegativeInfinity, Pattern(0), kSign | kInfinity)
    ASCENDSIM_LIMIT(QuietNaN, Pattern(0), kInfinity | kOne / 2)
    ASCENDSIM_LIMIT(SignalingNaN, Pattern(0), kInfinity | kOne / 4)
    ASCENDSIM_LIMIT(DeNormMin, Pattern(0), 1)
#undef ASCENDSIM_LIMIT
};

}  // namespace AscendC
