// What the formulas of isa/reg/table.py are written with.
#pragma once
#include <cmath>
#include <type_traits>

#include "whole.h"

namespace ascendsim::lanes {

struct Complex {
    float real, imag;
};
inline Complex operator+(Complex a, Complex b) { return {a.real + b.real, a.imag + b.imag}; }
inline Complex operator-(Complex a, Complex b) { return {a.real - b.real, a.imag - b.imag}; }
inline Complex operator*(Complex a, Complex b)
{
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}
inline Complex Quotient(Complex a, Complex b)
{
    double real = b.real, imag = b.imag, norm = real * real + imag * imag;
    return {float((a.real * real + a.imag * imag) / norm), float((a.imag * real - a.real * imag) / norm)};
}

inline float Quotient(float a, float b) { return a / b; }
template <typename T> T Quotient(T a, T b)
{
    return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? T(-a) : T(a / b);
}

// NaN wins, and +0 is above -0.
inline float Larger(float a, float b) { return (a > b) | (a != a) | ((a == b) & std::signbit(b)) ? a : b; }
inline float Smaller(float a, float b) { return (a < b) | (a != a) | ((a == b) & std::signbit(a)) ? a : b; }
template <typename T> T Larger(T a, T b) { return a > b ? a : b; }
template <typename T> T Smaller(T a, T b) { return a < b ? a : b; }

inline float Magnitude(float a) { return std::fabs(a); }
template <typename T> T Magnitude(T a) { return a < 0 ? -a : a; }
inline float MultiplyAdd(float a, float b, float c) { return std::fma(a, b, c); }
template <typename T> T MultiplyAdd(T a, T b, T c) { return a * b + c; }

// Within 0.501 of the last place, as the C library's is, but with no branch or table, so that lanes go together.
inline float Exponential(float a)
{
    a = a < -110.f ? -110.f : a;
    double x = a > 90.f ? 90.f : a,
           shifted = x * 0x1.71547652b82fep0 + 0x1.8p52;  // whose low bits are the power of two
    double r = x - (shifted - 0x1.8p52) * 0x1.62e42fefa39efp-1, r2 = r * r, r4 = r2 * r2;
    double low = 1 + r + r2 * (1. / 2 + r * (1. / 6)),
           middle = 1. / 24 + r * (1. / 120) + r2 * (1. / 720 + r * (1. / 5040));
    double series = low + r4 * (middle + r4 * (1. / 40320 + r * (1. / 362880)));
    return series * __builtin_bit_cast(double, (__builtin_bit_cast(uint64_t, shifted) + 1023) << 52);
}

// The sign bit is shifted out like any other: see docs/vector.md.
template <typename T> T ShiftedLeft(T a, T distance)
{
    return uint64_t(distance) < 8 * sizeof(T) ? T(uint64_t(a) << distance) : 0;
}
template <typename T> T ShiftedRight(T a, T distance)
{
    return uint64_t(distance) < 8 * sizeof(T) ? T(a >> distance) : T(-(a < 0));
}

template <typename T, T (*lane)(T, T, T)>
void OverLanes(const void* a, const void* b, const void* d, void* __restrict result, int count)
{
    for (int i = 0; i < count; ++i) {
        static_cast<T*>(result)[i] =
            lane(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i], static_cast<const T*>(d)[i]);
    }
}

}  // namespace ascendsim::lanes
