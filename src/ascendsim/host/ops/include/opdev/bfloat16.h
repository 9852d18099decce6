// A host's bfloat16.
#pragma once
#include <complex>

#include "ascendsim/opdev/host_float.h"

namespace op {

using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

struct bfloat16 : ascendsim::HostFloat<bfloat16, ascendsim::SmallFloat<uint16_t, 8, 7>> {
    struct from_bits_t {};
    static constexpr from_bits_t from_bits() { return {}; }
    bfloat16() = default;
    template <class T, IfNumber<T> = 0> bfloat16(const T& number) : value(Round(number)) {}
    constexpr bfloat16(uint16_t bits, from_bits_t) : value(bits) {}
    uint16_t Bits_() const { return value; }
    uint16_t value = 0;
};

}  // namespace op

namespace std {
template <> struct numeric_limits<op::bfloat16> : ascendsim::HostFloatLimits<op::bfloat16, 8, 7> {};
}
