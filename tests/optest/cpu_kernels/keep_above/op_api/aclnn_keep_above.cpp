#include "aclnn_keep_above.h"

#include "opdev/aicpu/aicpu_task.h"
#include "opdev/op_dfx.h"

OP_TYPE_REGISTER(KeepAbove);

static aclnnStatus KeepAbove(const aclTensor* x, float limit, const char* mistake, aclTensor* counts, aclTensor* total,
                             aclTensor* kept, aclOpExecutor* executor)
{
    static op::internal::AicpuTaskSpace space("KeepAbove", ge::DEPEND_SHAPE_RANGE);
    const auto names = OP_ATTR_NAMES({"limit", "mistake", "count_type", "count_bytes"});
    if (std::string(mistake) == "double") {
        return ADD_TO_LAUNCHER_LIST_AICPU(KeepAbove, names, OP_INPUT(x), OP_OUTPUT(counts, total, kept),
                                          OP_ATTR(double(limit), mistake, counts->GetDataType(), 4));
    }
    return ADD_TO_LAUNCHER_LIST_AICPU(KeepAbove, names, OP_INPUT(x), OP_OUTPUT(counts, total, kept),
                                      OP_ATTR(limit, mistake, counts->GetDataType(), 4));
}

aclnnStatus aclnnKeepAboveGetWorkspaceSize(const aclTensor* x, float limit, const char* mistake, aclTensor* counts,
                                           aclTensor* total, aclTensor* kept, uint64_t* workspaceSize,
                                           aclOpExecutor** executor)
{
    auto plan = CREATE_EXECUTOR();
    const aclTensor* onHost = plan->ConvertToTensor(&limit, 1, op::DataType::DT_FLOAT);  // it has no device address
    L2_DFX_PHASE_1(aclnnKeepAbove, DFX_IN(x, onHost, mistake), DFX_OUT(counts, total, kept));
    const aclnnStatus status = KeepAbove(x, limit, mistake, counts, total, kept, plan.get());
    if (status != ACLNN_SUCCESS) return status;
    *workspaceSize = plan->GetWorkspaceSize();
    plan.ReleaseTo(executor);
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnKeepAbove(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)
{
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}
