#pragma once
#include "aclnn/aclnn_base.h"

extern "C" {
aclnnStatus aclnnKeepAboveGetWorkspaceSize(const aclTensor* x, float limit, const char* mistake, aclTensor* counts,
                                           aclTensor* total, aclTensor* kept, uint64_t* workspaceSize,
                                           aclOpExecutor** executor);
aclnnStatus aclnnKeepAbove(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
}
