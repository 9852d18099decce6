// A host's 16-bit float. It is a type of its own, as programs instantiate templates for both it and the device's.
#pragma once
#include "ascendsim/numbers.h"

namespace op {
struct bfloat16 : ascendsim::SmallFloat<uint16_t, 8, 7> {
    using SmallFloat::SmallFloat;
    bfloat16() = default;
    constexpr bfloat16(SmallFloat value) : SmallFloat(value) {}
    constexpr float toFloat() const { return *this; }
};
}  // namespace op
