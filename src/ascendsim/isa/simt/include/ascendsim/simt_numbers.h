// What SIMT's maths and half libraries need beyond the C library. isa/simt/templates/ has their functions.
#pragma once
#include <math.h>
#include <stdlib.h>

#include <limits>

#include "ascendsim/simt.h"

// These are the C library's own.
using ::acosf, ::acoshf, ::asinf, ::asinhf, ::atan2f, ::atanf, ::atanhf, ::cbrtf, ::ceilf, ::copysignf, ::cosf, ::coshf;
using ::erfcf, ::erff, ::exp10f, ::exp2f, ::expf, ::expm1f, ::fabsf, ::fdimf, ::floorf, ::fmaf, ::fmaxf, ::fminf;
using ::fmodf, ::frexpf, ::hypotf, ::ilogbf, ::isfinite, ::isinf, ::isnan, ::j0f, ::j1f, ::jnf, ::labs, ::ldexpf;
using ::lgammaf, ::llabs, ::llrintf, ::llroundf, ::log10f, ::log1pf, ::log2f, ::logbf, ::logf, ::lrintf, ::lroundf;
using ::modff, ::nearbyintf, ::nextafterf, ::powf, ::remainderf, ::remquof, ::rintf, ::roundf, ::scalblnf, ::scalbnf;
using ::signbit, ::sincosf, ::sinf, ::sinhf, ::sqrtf, ::tanf, ::tanhf, ::tgammaf, ::truncf, ::y0f, ::y1f, ::ynf;

namespace ascendsim::simt {

using AscendC::RoundMode;

template <RoundMode mode, typename T> inline T Whole(T value)
{
    if constexpr (mode == RoundMode::CAST_FLOOR)
        return floor(value);
    else if constexpr (mode == RoundMode::CAST_CEIL)
        return ceil(value);
    else if constexpr (mode == RoundMode::CAST_ROUND)
        return round(value);
    else if constexpr (mode == RoundMode::CAST_TRUNC)
        return trunc(value);
    else if constexpr (mode != RoundMode::CAST_ODD)
        return rint(value);
    else
        return fmod(floor(value), 2) != 0 ? floor(value) : ceil(value);
}

template <typename T> struct Format {
    static constexpr int fraction = 23, least = -126;
    static constexpr long double largest = 0x1.fffffep127;
};
template <typename Bits, int e, int m, bool hasInfinity> struct Format<SmallFloat<Bits, e, m, hasInfinity>> {
    static constexpr int fraction = m, least = 2 - (1 << (e - 1));
    static constexpr long double largest = !hasInfinity ? 448 : e == 8 ? 0x1.fep127 : m == 10 ? 65504 : 57344;
};

// A long double holds every 64-bit integer exactly.
template <typename To, RoundMode mode, bool saturate> inline float Rounded(long double value)
{
    constexpr long double largest = Format<To>::largest;
    if (saturate) value = value != value ? 0 : fmin(fmax(value, -largest), largest);
    if (value == 0 || value - value != 0) return value;
    int exponent = ilogb(value),
        step = (exponent < Format<To>::least ? Format<To>::least : exponent) - Format<To>::fraction;
    return ldexp(Whole<mode>(ldexp(value, -step)), step);
}

// Between equal types it rounds to a whole number.
template <typename To, RoundMode mode, bool saturate = false, typename From> ASCENDSIM_INLINE To Convert(From from)
{
    using Wide = std::conditional_t<std::is_integral_v<From>, From, float>;
    if constexpr (std::is_integral_v<To>) {
        using Limits = std::numeric_limits<To>;
        long double whole = std::is_integral_v<From> ? (long double)Wide(from) : Whole<mode>(float(from));
        return whole != whole          ? 0
               : whole < Limits::min() ? Limits::min()
               : whole > Limits::max() ? Limits::max()
                                       : To(whole);
    } else if constexpr (std::is_same_v<To, From>) {
        return Whole<mode>(float(from));
    } else if constexpr (mode <= RoundMode::CAST_RINT && !saturate && !std::is_integral_v<From>) {
        return To(float(from));
    } else {
        return To(Rounded<To, mode, saturate>(Wide(from)));
    }
}

// Of `turns` half turns, exact at the multiples of a quarter turn.
inline double SinPi(double turns)
{
    double rest = remainder(turns, 2);
    return rest == trunc(rest) ? copysign(0.0, turns) : sin(M_PI * rest);
}
inline double CosPi(double turns) { return fabs(remainder(turns, 1)) == 0.5 ? 0 : cos(M_PI * remainder(turns, 2)); }

// Newton's steps on log erfc, which is concave, so they converge from any start.
inline double InverseErfc(double value)
{
    if (!(value > 0 && value < 2)) return value == 0 ? HUGE_VAL : value == 2 ? -HUGE_VAL : NAN;
    if (value > 1) return -InverseErfc(2 - value);
    double x = sqrt(-log(value)) + 0.0;
    for (int step = 0; step < 8; ++step) x += log(erfc(x) / value) * erfc(x) * exp(x * x) / M_2_SQRTPI;
    return x;
}
inline double InverseErf(double x) { return fabs(x) < 1e-4 ? x / M_2_SQRTPI : copysign(InverseErfc(1 - fabs(x)), x); }
inline double ScaledErfc(double x)
{
    return x < 25 ? exp(x * x) * erfc(x) : M_2_SQRTPI / 2 / x * (1 - (0.5 - 0.75 / (x * x)) / (x * x));
}

inline double BesselI(int order, double x)
{
    double term = order ? x / 2 : 1, sum = term;
    for (int k = 1; k < 200 && fabs(term) > 1e-12 * fabs(sum); ++k) sum += term *= x * x / (4 * k * (k + order));
    return sum + (x != x ? x : 0);
}

ASCENDSIM_INLINE double Norm(int count, const float* values)
{
    double norm = 0;
    for (int i = 0; i < count; ++i) norm = hypot(norm, double(values[i]));
    return norm;
}

// As the C library's, but with their stores in view.
ASCENDSIM_INLINE void SineAndCosine(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
ASCENDSIM_INLINE float FractionAndWhole(float x, float* whole) { return *whole = truncf(x), modff(x, &x); }
template <typename T> ASCENDSIM_INLINE float FractionAndExponent(float x, T* exponent)
{
    int own = 0;
    return x = frexpf(x, &own), *exponent = own, x;
}
template <typename T> ASCENDSIM_INLINE float RemainderAndQuotient(float x, float y, T* quotient)
{
    int own = 0;
    return x = remquof(x, y, &own), *quotient = own, x;
}

// A NaN loses, and zeros are ordered by their signs.
inline float Larger(float x, float y) { return x == y ? (signbit(x) ? y : x) : fmaxf(x, y); }
inline float Smaller(float x, float y) { return x == y ? (signbit(x) ? x : y) : fminf(x, y); }

template <typename T> inline T Reversed(T bits)
{
    T reversed = 0;
    for (size_t i = 0; i < 8 * sizeof(T); ++i) reversed = reversed << 1 | (bits >> i & 1);
    return reversed;
}

template <typename T> inline T HighHalf(T x, T y)
{
    return std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>(x) * y >> 8 * sizeof(T);
}

template <typename T> inline int LeadingZeros(T x)
{
    return x ? __builtin_clzll(std::make_unsigned_t<T>(x)) - 64 + 8 * int(sizeof(T)) : 8 * sizeof(T);
}

inline uint32_t PermutedBytes(uint64_t bytes, uint32_t selectors)
{
    uint32_t result = 0;
    for (int i = 0; i < 4; ++i) result |= uint32_t(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

}  // namespace ascendsim::simt
