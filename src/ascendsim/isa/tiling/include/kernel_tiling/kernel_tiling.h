// The tiling records of the high-level API, for hosts and kernels alike.
#pragma once
#include <cstdint>

#include "ascendsim/generated/tiling_types.h"

namespace AscendC {
enum class DataFormat : uint8_t;
struct TransDataConfig {
    DataFormat srcFormat, dstFormat;
};
namespace tiling {
// Mc2CcTilingConfig fills these two.
struct alignas(8) Mc2InitTiling {
    uint8_t reserved[64] = {};
};
struct alignas(8) Mc2CcTiling {
    uint8_t reserved[512] = {};
};
}  // namespace tiling
}  // namespace AscendC

using AscendC::tiling::Mc2CcTiling;
using AscendC::tiling::Mc2InitTiling;
using AscendC::tiling::TCubeTiling;
#include "ascendsim/generated/library_tilings.h"
