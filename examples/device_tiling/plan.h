// The contract between the AI CPU kernel that plans and the vector kernel that follows the plan.
#pragma once
#include <cstdint>

constexpr uint32_t CORES = 4;
constexpr uint32_t TILE = 256;  // floats

struct Plan {
    uint32_t length;
    uint32_t tilesPerCore;
};

struct PlanArgs {
    const uint32_t* length;  // an earlier kernel's result, say: the host never learns it
    Plan* plan;
    uint32_t* ready;  // for a reader that polls, else null
};
