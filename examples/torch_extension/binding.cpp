// Registers three operators in torch.ops.example. saxpy launches our kernel, add calls a built-in aclnn operator, and
// add_custom calls the operator of examples/add_custom, once its package is installed.
#include <torch/library.h>

#include "op_plugin/utils/op_api_common.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

void LaunchSaxpy(void* stream, void* x, void* y, void* out, float a, uint32_t count);

static at::Tensor Saxpy(double a, const at::Tensor& xGiven, const at::Tensor& yGiven)
{
    TORCH_CHECK(xGiven.sizes() == yGiven.sizes(), "saxpy takes tensors of one shape");
    TORCH_CHECK(xGiven.dtype() == at::kFloat && yGiven.dtype() == at::kFloat, "saxpy takes floats");
    at::Tensor x = xGiven.contiguous(), y = yGiven.contiguous(), out = at::empty_like(x);
    aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
    at_npu::native::OpCommand::RunOpApi("saxpy", [=] {
        LaunchSaxpy(stream, x.data_ptr(), y.data_ptr(), out.data_ptr(), a, x.numel());
        return 0;
    });
    return out;
}

static at::Tensor Add(const at::Tensor& x, const at::Tensor& y, const at::Scalar& alpha)
{
    at::Tensor out = at::empty_like(x);
    EXEC_NPU_CMD(aclnnAdd, x, y, alpha, out);
    return out;
}

static at::Tensor AddCustom(at::TensorList xs, const at::Tensor& y, double scale)
{
    at::Tensor out = at::empty_like(y);
    EXEC_NPU_CMD(aclnnAddCustom, xs, y, scale, out);
    return out;
}

TORCH_LIBRARY(example, m)
{
    m.def("saxpy(float a, Tensor x, Tensor y) -> Tensor");
    m.def("add(Tensor x, Tensor y, Scalar alpha) -> Tensor");
    m.def("add_custom(Tensor[] xs, Tensor y, float scale) -> Tensor");
}
TORCH_LIBRARY_IMPL(example, PrivateUse1, m)
{
    m.impl("saxpy", Saxpy);
    m.impl("add", Add);
    m.impl("add_custom", AddCustom);
}
