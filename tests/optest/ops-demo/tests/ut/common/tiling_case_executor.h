#pragma once
#include <cstdint>

struct Planned {
    uint64_t key, blocks, cores, ubBytes;
};
// Runs the tiling of Shift for integers, on a platform of 3 cores and 4 KiB of UB.
Planned ExecuteTiling(int64_t count, int64_t amount, void* tilingData);
