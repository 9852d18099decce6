// Registers torch.ops.example.saxpy, which launches our kernel, and torch.ops.example.add, which calls aclnn.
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

TORCH_LIBRARY(example, m)
{
    m.def("saxpy(float a, Tensor x, Tensor y) -> Tensor");
    m.def("add(Tensor x, Tensor y, Scalar alpha) -> Tensor");
}
TORCH_LIBRARY_IMPL(example, PrivateUse1, m)
{
    m.impl("saxpy", Saxpy);
    m.impl("add", Add);
}
