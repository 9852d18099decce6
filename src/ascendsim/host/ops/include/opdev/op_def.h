#pragma once
#include "aclnn/aclnn_base.h"
#include "graph/ascend_string.h"
#include "opdev/fast_vector.h"

namespace op {

enum CoreType { AI_CORE, AI_CPU, DVPP, NO_CALC };

// These choose among binaries of one kernel source. A package has one, so they are hints.
enum class OpImplMode : uint32_t {
    IMPL_MODE_DEFAULT = 1 << 0,
    IMPL_MODE_HIGH_PERFORMANCE = 1 << 1,
    IMPL_MODE_HIGH_PRECISION = 1 << 2,
    IMPL_MODE_SUPER_PERFORMANCE = 1 << 3,
    IMPL_MODE_SUPPORT_OUT_OF_BOUND_INDEX = 1 << 4,
    IMPL_MODE_ENABLE_FLOAT32_EXECUTION = 1 << 5,
    IMPL_MODE_ENABLE_HI_FLOAT32_EXECUTION = 1 << 6,
    IMPL_MODE_KEEP_FP16 = 1 << 7,
    IMPL_MODE_RESERVED = 0xFFFFFFFF
};
enum class OpExecMode : uint32_t { OP_EXEC_MODE_DEFAULT, OP_EXEC_MODE_HF32, OP_EXEC_MODE_RESERVED = 0xFFFFFFFF };

}  // namespace op
