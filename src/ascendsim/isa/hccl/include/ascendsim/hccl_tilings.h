// What Mc2InitTiling and Mc2CcTiling hold. Some hosts fill these bytes by hand, so the offsets are the vendor's.
#pragma once
#include <cstdint>

namespace ascendsim {

constexpr uint32_t kHcclInitVersion = 100, kHcclMostTasks = 8, kHcclNameBytes = 128;

struct HcclInitTiling {
    uint32_t version, taskCount, taskOffsets[kHcclMostTasks];
    uint8_t debugMode, unused;
    uint16_t queues, blocks;
};

struct HcclTaskTiling {
    uint8_t skipsLocalCopy, inputPlace, stepSize, version, unused[9], engine, sourceType, resultType;
    char group[kHcclNameBytes], algorithm[kHcclNameBytes];
    uint32_t command, reduction;
};

}  // namespace ascendsim
