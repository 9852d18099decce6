#include "shift_rules.h"
#include "aclnn_shift.h"

#include "opdev/make_op_executor.h"
#include "opdev/op_def.h"
#include "opdev/op_dfx.h"
#include "opdev/op_executor.h"

namespace l0op {
const aclTensor* ViewCopy(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor);
const aclTensor* OfAnotherRepository(const aclTensor* x, aclOpExecutor* executor);

OP_TYPE_REGISTER(Shift);

static const aclTensor* Shift(const aclTensor* x, int64_t amount, aclOpExecutor* executor)
{
    aclTensor* y = executor->AllocTensor(x->GetViewShape(), x->GetDataType());
    const aclnnStatus status = ADD_TO_LAUNCHER_LIST_AICORE(Shift, OP_INPUT(x), OP_OUTPUT(y), OP_ATTR(amount));
    return status == ACLNN_SUCCESS ? y : nullptr;
}
}  // namespace l0op

// An amount of 0 never reaches the kernel, and -1 needs a function that no source has.
aclnnStatus aclnnShiftGetWorkspaceSize(const aclTensor* x, int64_t amount, aclTensor* out, uint64_t* workspaceSize,
                                       aclOpExecutor** executor)
{
    auto plan = CREATE_EXECUTOR();
    if (amount == -1) x = l0op::OfAnotherRepository(x, plan.get());
    if (amount != 0) x = l0op::Shift(x, amount, plan.get());
    if (!x || !l0op::ViewCopy(x, out, plan.get())) return ACLNN_ERR_INNER_NULLPTR;
    *workspaceSize = plan->GetWorkspaceSize();
    plan.ReleaseTo(executor);
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnShift(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)
{
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}
