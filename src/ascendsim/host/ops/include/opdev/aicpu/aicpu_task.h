// What code around ADD_TO_LAUNCHER_LIST_AICPU names. The launch itself is refused.
#pragma once
#include "opdev/make_op_executor.h"

namespace op::internal {

struct AicpuTaskSpace {
    AicpuTaskSpace(const std::string&, ge::UnknowShapeOpType = ge::DEPEND_IN_SHAPE, bool = false) {}
    void SetRef(size_t, bool = true) {}
};

}  // namespace op::internal

#define OP_ATTR_NAMES ::op::FVector<std::string>
