"""A device pass does without the PyTorch binding that shares its source. A small header stands in for PyTorch's."""

from helpers import programs

HEADER = """#ifdef __NPU_ARCH__
namespace at { constexpr bool kSeenByTheDevice = undeclared; }
#endif
namespace at { struct Tensor { void* data; }; }
"""
SOURCE = """#include <ATen/ATen.h>
#include <cstdio>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace at;
namespace demo {
struct Shape { int rows = 2; };
constexpr int Twice(int n) { return 2 * n; }
template <typename T, int N> __global__ __vector__ void fill(GM_ADDR out, Shape shape)
{
    ((__gm__ T*)out)[0] = Twice(N) * shape.rows;
}
template <typename T> T Run(at::Tensor tensor)
{
    fill<T, sizeof(T)><<<1, nullptr, nullptr>>>((uint8_t*)tensor.data, Shape{});
    aclrtSynchronizeDevice();
    T value;
    aclrtMemcpy(&value, sizeof value, tensor.data, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST);
    return value;
}
}
static at::Tensor tensor{nullptr};
int main()
{
    aclrtSetDevice(0);
    aclrtMalloc(&tensor.data, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    printf("%g %d\\n", demo::Run<float>(tensor), demo::Run<int16_t>(tensor));
}
"""


def test_the_host_pass_names_the_instances_of_a_kernel(tmp_path):
    (header := tmp_path / "torch/include/ATen/ATen.h").parent.mkdir(parents=True)
    header.write_text(HEADER)
    (source := tmp_path / "both.asc").write_text(SOURCE)
    outcome = programs.run(f"--cflags=-I{header.parents[1]}", source)
    assert (outcome.out, outcome.findings) == ("16 8\n", []), outcome
