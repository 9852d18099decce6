// A host's half.
#pragma once
#include "ascendsim/opdev/host_float.h"

namespace op {

// Host sources rely on the vendor's header for these.
constexpr uint16_t DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, DIM_5 = 5, DIM_6 = 6, DIM_7 = 7, DIM_8 = 8,
                   DIM_9 = 9, DIM_10 = 10, DIM_11 = 11, DIM_12 = 12, DIM_13 = 13, DIM_14 = 14, DIM_15 = 15, DIM_16 = 16;

struct fp16_t : ascendsim::HostFloat<fp16_t, ascendsim::SmallFloat<uint16_t, 5, 10>> {
    fp16_t() = default;
    template <class T, IfNumber<T> = 0> fp16_t(const T& number) : val(Round(number)) {}
    // As in the vendor's type, a uint16_t is taken as bits here, and as a number in an assignment.
    constexpr fp16_t(const uint16_t& bits) : val(bits) {}
    template <class T, IfNumber<T> = 0> fp16_t& operator=(const T& number) { return val = Round(number), *this; }
    uint16_t Bits_() const { return val; }
    uint16_t val = 0;
};

}  // namespace op

namespace std {
template <> struct numeric_limits<op::fp16_t> : ascendsim::HostFloatLimits<op::fp16_t, 5, 10> {};
}
