// The tiling records of the high-level API, for hosts and kernels alike.
#pragma once
#include <cstdint>

#include "ascendsim/generated/tiling_types.h"

namespace AscendC {
enum class DataFormat : uint8_t;
struct TransDataConfig {
    DataFormat srcFormat, dstFormat;
};
}  // namespace AscendC

using AscendC::tiling::TCubeTiling;
#include "ascendsim/generated/library_tilings.h"
