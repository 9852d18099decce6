// A host's 16-bit float. It is a type of its own, as programs instantiate templates for both it and the device's.
#pragma once
#include "ascendsim/numbers.h"

namespace op {
struct fp16_t : ascendsim::SmallFloat<uint16_t, 5, 10> {
    using SmallFloat::SmallFloat;
    fp16_t() = default;
    constexpr fp16_t(SmallFloat value) : SmallFloat(value) {}
    constexpr float toFloat() const { return *this; }
};
}  // namespace op
