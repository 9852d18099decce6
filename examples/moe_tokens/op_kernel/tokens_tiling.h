#pragma once
#include <cstdint>

#include "kernel_tiling/kernel_tiling.h"

struct TokensTiling {
    Mc2InitTiling init;  // HCCL's records come first
    Mc2CcTiling task;
    uint32_t tokens;  // of one rank
    uint32_t width;   // floats in a token
};
