#include "aclnnInner_keep_positive.h"
#include "aclnnInner_take_rows.h"
#include "aclnn_kernels/cast.h"
#include "aclnn_kernels/contiguous.h"
#include "opdev/aicpu/aicpu_task.h"
#include "opdev/framework_op.h"

namespace l0op {
OP_TYPE_REGISTER(TakeRows);
OP_TYPE_REGISTER(KeepPositive);
OP_TYPE_REGISTER(Absent);

const aclTensor* TakeRows(const aclTensor* x, const aclScalar* count, float scale, aclOpExecutor* executor)
{
    L0_DFX(TakeRows, x, count);
    auto* rows = executor->ConvertToTensor(count, op::DataType::DT_INT64);
    auto* y = executor->AllocTensor(op::DataType::DT_FLOAT, op::Format::FORMAT_ND, op::Format::FORMAT_ND);
    CHECK_RET(INFER_SHAPE(TakeRows, OP_INPUT(x, rows), OP_OUTPUT(y), OP_ATTR(scale)) == 0, nullptr);
    CHECK_RET(ADD_TO_LAUNCHER_LIST_AICORE(TakeRows, OP_INPUT(x, rows), OP_OUTPUT(y), OP_ATTR(scale)) == 0, nullptr);
    return y;
}
}  // namespace l0op

extern "C" {

// `mode` chooses something unusual to do on the way.
aclnnStatus aclnnTakeRowsGetWorkspaceSize(const aclTensor* x, const aclScalar* count, double scale, const char* mode,
                                          aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor)
{
    const std::string how = mode;
    L2_DFX_PHASE_1(aclnnTakeRows, DFX_IN(how == "unlisted" ? nullptr : x, count, scale, mode), DFX_OUT(out));
    auto unique = CREATE_EXECUTOR();
    CHECK_COND(x->GetViewShape().GetDimNum() == 2, ACLNN_ERR_PARAM_INVALID, "x is %s", op::ToString(x->GetViewShape()).GetString());
    CHECK_RET(op::GetCurrentPlatformInfo().GetSocVersion() == op::SocVersion::ASCEND910B, ACLNN_ERR_INNER);
    auto* input = how == "strides" ? unique->CreateView(x, x->GetViewShape(), x->GetStorageShape(), x->GetViewStrides(), x->GetViewOffset())
                                   : l0op::Contiguous(x, unique.get());
    if (how == "abandon") unique->AbandonCache(true);
    if (how == "to npu") op::CopyToNpu(unique->ConvertToTensor(count, op::DataType::DT_INT32), unique.get());
    if (aclOpExecutor* executor = unique.get(); how == "aicpu") {
        using namespace l0op;
        static op::internal::AicpuTaskSpace space("TakeRows");
        ADD_TO_LAUNCHER_LIST_AICPU(TakeRows, OP_ATTR_NAMES(), OP_INPUT(x), OP_OUTPUT(out));
    } else if (how == "absent") {
        using namespace l0op;
        CHECK_RET_CODE(ADD_TO_LAUNCHER_LIST_AICORE(Absent, OP_INPUT(x), OP_OUTPUT(out)), "no launch");
    }
    auto* result = l0op::TakeRows(input, count, scale, unique.get());
    CHECK_RET(result != nullptr, ACLNN_ERR_INNER_NULLPTR);
    CHECK_RET(l0op::ViewCopy(l0op::Cast(result, out->GetDataType(), unique.get()), out, unique.get()), ACLNN_ERR_INNER_NULLPTR);
    *workspaceSize = unique->GetWorkspaceSize();
    unique.ReleaseTo(executor);
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnTakeRows(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)
{
    L2_DFX_PHASE_2(aclnnTakeRows);
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}

// It has the name of a built-in operator, and gives -x. It wraps the generated function.
aclnnStatus aclnnAbsGetWorkspaceSize(const aclTensor* x, aclTensor* out, uint64_t* size, aclOpExecutor** executor)
{
    const int64_t none = 0;
    aclIntArray* count = aclCreateIntArray(&none, 1);
    (*count)[0] = x->GetViewShape().GetDim(0);
    const aclnnStatus status = aclnnInnerTakeRowsGetWorkspaceSize(x, count, -1.0, out, size, executor);
    aclDestroyIntArray(count);
    return status;
}

aclnnStatus aclnnAbs(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)
{
    return aclnnInnerTakeRows(workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnKeepPositiveGetWorkspaceSize(const aclTensor* x, aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor)
{
    L2_DFX_PHASE_1(aclnnKeepPositive, DFX_IN(x), DFX_OUT(out));
    auto unique = CREATE_EXECUTOR();
    const auto add = [&](aclOpExecutor* executor) {
        using namespace l0op;
        auto* shapes = executor->AllocTensor({9}, op::DataType::DT_INT64);
        return ADD_TO_LAUNCHER_LIST_AICORE(KeepPositive, OP_INPUT(x), OP_OUTPUT(out), OP_OUTSHAPE({shapes, 0}));
    };
    CHECK_RET_CODE(add(unique.get()), "no launch");
    *workspaceSize = unique->GetWorkspaceSize();
    unique.ReleaseTo(executor);
    return ACLNN_SUCCESS;
}
}
