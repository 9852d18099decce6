#pragma once
#include "aclnn/aclnn_base.h"

extern "C" {
aclnnStatus aclnnShiftGetWorkspaceSize(const aclTensor* x, int64_t amount, aclTensor* out, uint64_t* workspaceSize,
                                       aclOpExecutor** executor);
aclnnStatus aclnnShift(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
}
