// The chip's number types.
#pragma once
#include <cstdint>
#include <type_traits>

#define ASCENDSIM_INLINE inline __attribute__((always_inline))
// For code that touches only a core's private state: tracing it would only cost time.
#if defined(__clang__)
#define ASCENDSIM_UNTRACED inline __attribute__((no_sanitize("thread")))
#else
#define ASCENDSIM_UNTRACED inline __attribute__((no_sanitize_thread))
#endif
// g++ does not trace the store of a structure that a call returns. This takes such assignments, and is traced.
#define ASCENDSIM_TRACED_ASSIGNMENT(Type) \
    Type& operator=(const Type&) = default; \
    template <int = 0> ASCENDSIM_INLINE constexpr Type& operator=(Type&& other) { return *this = other; }

namespace ascendsim {

// An IEEE-like float narrower than `float`. Without infinities, only the all-ones pattern is a NaN.
template <typename Bits, int exponentBits, int mantissaBits, bool hasInfinity = true> struct SmallFloat {
    Bits bits_;

    SmallFloat() = default;
    SmallFloat(const SmallFloat&) = default;
    ASCENDSIM_TRACED_ASSIGNMENT(SmallFloat)
    // The real types are built in, so SIMT code reads and writes them through volatile pointers.
    template <int = 0> ASCENDSIM_INLINE SmallFloat(const volatile SmallFloat& other) : bits_(other.bits_) {}
    template <int = 0> ASCENDSIM_INLINE void operator=(SmallFloat other) volatile { bits_ = other.bits_; }
    template <typename T, std::enable_if_t<std::is_arithmetic<T>::value || std::is_enum<T>::value, int> = 0>
    ASCENDSIM_INLINE constexpr SmallFloat(T value) : bits_(Round(static_cast<double>(value)))
    {
    }
    template <typename B, int e, int m, bool i>
    ASCENDSIM_INLINE explicit constexpr SmallFloat(SmallFloat<B, e, m, i> other) : bits_(Round(float(other)))
    {
    }
    ASCENDSIM_INLINE constexpr operator float() const { return Widen(bits_); }
    ASCENDSIM_INLINE operator float() const volatile { return Widen(bits_); }

    static constexpr SmallFloat FromBits(Bits bits)
    {
        SmallFloat value(0);
        value.bits_ = bits;
        return value;
    }
    ASCENDSIM_INLINE constexpr SmallFloat operator-() const { return FromBits(bits_ ^ kSign); }
    constexpr SmallFloat& operator++() { return *this += 1; }
    constexpr SmallFloat& operator--() { return *this -= 1; }
    constexpr SmallFloat operator++(int)
    {
        SmallFloat old = *this;
        ++*this;
        return old;
    }
    constexpr SmallFloat operator--(int)
    {
        SmallFloat old = *this;
        --*this;
        return old;
    }

    // With its own type or an integer it stays narrow; with a wider float it converts.
    template <typename T>
    using Narrow = std::enable_if_t<std::is_same<T, SmallFloat>::value || std::is_integral<T>::value, SmallFloat>;
#define ASCENDSIM_ARITHMETIC(op) \
    template <typename T> ASCENDSIM_INLINE constexpr Narrow<T> operator op(T other) const \
    { \
        return float(*this) op float(other); \
    } \
    template <typename T, std::enable_if_t<std::is_integral<T>::value, int> = 0> \
    friend ASCENDSIM_INLINE constexpr SmallFloat operator op(T one, SmallFloat other) \
    { \
        return float(one) op float(other); \
    } \
    ASCENDSIM_INLINE constexpr SmallFloat& operator op## = (float other) { return *this = float(*this) op other; }
    ASCENDSIM_ARITHMETIC(+)
    ASCENDSIM_ARITHMETIC(-)
    ASCENDSIM_ARITHMETIC(*)
    ASCENDSIM_ARITHMETIC(/)
#undef ASCENDSIM_ARITHMETIC

private:
    static constexpr int kBias = (1 << (exponentBits - 1)) - 1;
    static constexpr uint32_t kSign = 1u << (exponentBits + mantissaBits), kOne = 1u << mantissaBits;
    static constexpr uint32_t kTop = hasInfinity ? kSign - kOne : kSign - 1;  // the first that is not finite

    static constexpr Bits Round(double value)
    {
        auto wide = __builtin_bit_cast(uint64_t, value);
        uint32_t sign = wide >> 63 ? kSign : 0;
        if (value != value) return Bits(sign | (kSign - 1));
        int exponent = int(wide >> 52 & 0x7ff) - 1023 + kBias;
        int shift = 52 - mantissaBits + (exponent < 1 ? 1 - exponent : 0);
        if (shift > 54) return Bits(sign);
        uint64_t significand = (wide & ((1ull << 52) - 1)) | 1ull << 52;
        uint64_t rounded = (significand + (1ull << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
        uint64_t magnitude = rounded + (exponent < 1 ? 0 : uint64_t(exponent - 1) << mantissaBits);
        return Bits(sign | (magnitude < kTop ? magnitude : kTop));
    }

    static constexpr float Widen(uint32_t bits)
    {
        uint32_t magnitude = bits & (kSign - 1);
        float value = 0;
        if (magnitude >= kTop) {
            value = hasInfinity && magnitude == kTop ? __builtin_inff() : __builtin_nanf("");
        } else if (magnitude >= kOne || exponentBits == 8) {
            value = __builtin_bit_cast(float, (magnitude << (23 - mantissaBits)) + (uint32_t(127 - kBias) << 23));
        } else {
            value = magnitude * __builtin_bit_cast(float, uint32_t(128 - kBias - mantissaBits) << 23);
        }
        return bits & kSign ? -value : value;
    }
};

// A byte that only instructions give a meaning to.
template <int tag> struct OpaqueByte {
    uint8_t bits_;
    template <int = 0> ASCENDSIM_INLINE void operator=(const OpaqueByte& other) volatile { bits_ = other.bits_; }
};

template <typename Part> struct Complex {
    Part real, imag;
};

}  // namespace ascendsim

using half = ascendsim::SmallFloat<uint16_t, 5, 10>;
using bfloat16_t = ascendsim::SmallFloat<uint16_t, 8, 7>;
using fp8_e4m3fn_t = ascendsim::SmallFloat<uint8_t, 4, 3, false>;
using fp8_e5m2_t = ascendsim::SmallFloat<uint8_t, 5, 2>;
using fp8_e8m0_t = ascendsim::OpaqueByte<0>;
using hifloat8_t = ascendsim::OpaqueByte<1>;
using fp4x2_e2m1_t = ascendsim::OpaqueByte<2>;
using fp4x2_e1m2_t = ascendsim::OpaqueByte<3>;
using int4b_t = ascendsim::OpaqueByte<4>;
// 8-bit floats in L0A or L0B that have scales. Mmad multiplies them as MmadMx does.
using mx_fp8_e4m3_t = ascendsim::OpaqueByte<5>;
using mx_fp8_e5m2_t = ascendsim::OpaqueByte<6>;
namespace AscendC {
using ::mx_fp8_e4m3_t, ::mx_fp8_e5m2_t;
}
#define __bf16 bfloat16_t
using complex32 = ascendsim::Complex<half>;
using complex64 = ascendsim::Complex<float>;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
using float16_t = half;
using float32_t = float;
