// How a kernel's arguments lie in one block of bytes.
#pragma once
#include <cstddef>
#include <cstdint>

namespace ascendsim {

// Each argument starts at its own alignment, and at least at a multiple of four.
template <typename... Arguments> struct ArgumentLayout {
    uint32_t offsets[sizeof...(Arguments) + 1] = {};
    uint32_t sizes[sizeof...(Arguments) + 1] = {sizeof(Arguments)...};
    uint32_t bytes = 0;

    constexpr ArgumentLayout()
    {
        constexpr uint32_t alignments[] = {(alignof(Arguments) < 4 ? 4 : alignof(Arguments))..., 8};
        for (size_t i = 0; i <= sizeof...(Arguments); ++i) {
            offsets[i] = (bytes + alignments[i] - 1) / alignments[i] * alignments[i];
            bytes = offsets[i] + sizes[i];
        }
    }
};

}  // namespace ascendsim
