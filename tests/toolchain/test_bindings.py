"""A device pass does without the PyTorch binding that shares its source. A small header stands in for PyTorch's."""

import shutil

import pytest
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
    int at = 0;
    ((__gm__ T*)out)[at] = Twice(N) * shape.rows;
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


def run(folder, source, header=HEADER, compiler="g++"):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    (path := folder / "torch/include/ATen/ATen.h").parent.mkdir(parents=True)
    path.write_text(header)
    (folder / "both.asc").write_text(source)
    return programs.run(f"--cflags=-I{path.parents[1]}", folder / "both.asc", env={"ASCENDSIM_CXX": compiler})


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_host_pass_names_the_instances_of_a_kernel(tmp_path, compiler):
    outcome = run(tmp_path, SOURCE, compiler=compiler)
    assert (outcome.out, outcome.findings) == ("16 8\n", []), outcome


def test_a_kernel_that_needs_the_framework_gets_it(tmp_path):
    header = "namespace at { struct Tensor { void* data; }; constexpr int kThree = 3; }"
    outcome = run(tmp_path, SOURCE.replace("shape.rows;", "kThree;"), header)
    assert (outcome.out, outcome.findings) == ("24 12\n", []), outcome


@pytest.mark.parametrize(
    ("right", "wrong"), [("[at] =", "[typo] ="), ("(N) *", "(T::typo) *"), ("return value", "return typo")]
)
def test_a_mistake_is_reported_with_no_pass_that_has_both_the_kernel_and_the_framework(tmp_path, right, wrong):
    outcome = run(tmp_path, SOURCE.replace(right, wrong))
    assert outcome.status == 2 and "both.asc:" in outcome.err, outcome
    assert ("typo" in outcome.err, "kSeenByTheDevice" in outcome.err) == (True, False), outcome
