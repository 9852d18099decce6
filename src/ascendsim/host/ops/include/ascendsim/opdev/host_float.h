// What op::fp16_t and op::bfloat16 share. They are types of their own, as programs instantiate templates for both
// them and the device's.
#pragma once
#include <limits>

#include "ascendsim/numbers.h"

namespace ascendsim {

// `Self` has the bits, under the name that the vendor gives them. `Device` does the rounding.
template <class Self, class Device> struct HostFloat {
    operator float() const { return Device::FromBits(static_cast<const Self*>(this)->Bits_()); }
    float toFloat() const { return *this; }
    double toDouble() const { return toFloat(); }
    Self operator-() const { return Self(-toFloat()); }

    template <class T> using IfSelf = typename std::enable_if<std::is_same<T, Self>::value, Self>::type;
#define ASCENDSIM_ARITHMETIC(sign, assign) \
    template <class T> IfSelf<T> operator sign(T other) const { return Self(toFloat() sign other.toFloat()); } \
    Self& operator assign(float other) { return static_cast<Self&>(*this) = Self(toFloat() sign other); }
    ASCENDSIM_ARITHMETIC(+, +=)
    ASCENDSIM_ARITHMETIC(-, -=)
    ASCENDSIM_ARITHMETIC(*, *=)
    ASCENDSIM_ARITHMETIC(/, /=)
#undef ASCENDSIM_ARITHMETIC

protected:
    template <class T> using IfNumber = typename std::enable_if<std::is_convertible<T, double>::value, int>::type;
    static uint16_t Round(double number) { return Device(number).bits_; }
};

// For std::numeric_limits.
template <class T, int exponentBits, int mantissaBits> struct HostFloatLimits {
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_infinity = true,
                          has_quiet_NaN = true;
    static constexpr int digits = mantissaBits + 1;
    static T infinity() { return Of(((1 << exponentBits) - 1) << mantissaBits); }
    static T quiet_NaN() { return Of(((2 << exponentBits) - 1) << (mantissaBits - 1)); }
    static T max() { return Of((((1 << exponentBits) - 1) << mantissaBits) - 1); }
    static T lowest() { return -max(); }
    static T min() { return Of(1 << mantissaBits); }
    static T epsilon() { return T(1.0f / (1 << mantissaBits)); }

private:
    static T Of(uint16_t bits) { return T(float(SmallFloat<uint16_t, exponentBits, mantissaBits>::FromBits(bits))); }
};

}  // namespace ascendsim
