// What code around ADD_TO_LAUNCHER_LIST_AICPU names.
#pragma once
#include "opdev/make_op_executor.h"

namespace op::internal {

// The last argument and SetRef are ignored. They concern TensorFlow's kernels, which are not here.
struct AicpuTaskSpace {
    AicpuTaskSpace(const std::string&, ge::UnknowShapeOpType shapes = ge::DEPEND_IN_SHAPE, bool = false)
        : kernelSetsShapes(shapes == ge::DEPEND_SHAPE_RANGE || shapes == ge::DEPEND_COMPUTE)
    {
    }
    void SetRef(size_t, bool = true) {}

    const bool kernelSetsShapes;
};

}  // namespace op::internal

#define OP_ATTR_NAMES ::op::FVector<std::string>
