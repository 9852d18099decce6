"""An operator project whose hand-written aclnn function uses the argument checks, and a checkout of opbase."""

import shlex

from helpers import programs

FILES = {
    "opbase/include/op_common/op_host/util/limits.h": "int MostDims();\n",
    "opbase/src/op_common/op_host/util/limits.cpp": '#include "util/limits.h"\nint MostDims() { return 2; }\n',
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(checks CXX)
find_package(ASC REQUIRED)
if(NOT ASCEND_COMPUTE_UNIT STREQUAL "ascend910b")
    message(FATAL_ERROR "find_package gives the default")
endif()
npu_op_package(checks TYPE SHARED)
npu_op_library(cust_opapi ACLNN checks.cpp)
add_executable(main main.cpp)
target_link_libraries(main PRIVATE cust_opapi)
""",
    "main.cpp": "void Run();\nint main() { Run(); }\n",
    "checks.cpp": """#include "aclnn_kernels/common/op_error_check.h"
#include "op_common/op_host/util/limits.h"
static int Check(const aclTensor* a, const aclTensor* b)
{
    const auto floats = {op::DataType::DT_FLOAT, op::DataType::DT_FLOAT16};
    op::Shape both;
    OP_CHECK_NULL(a, return 1);
    OP_CHECK_DTYPE_NOT_SUPPORT(a, floats, return 2);
    OP_CHECK_DTYPE_NOT_SAME(a, b, return 3);
    OP_CHECK_MAX_DIM(a, MostDims(), return 4);
    OP_CHECK_MIN_DIM(a, 1, return 5);
    OP_CHECK_BROADCAST_AND_INFER_SHAPE(a, b, both, return 6);
    OP_CHECK_BROADCAST(a, b, return 9);
    OP_CHECK_WRONG_DIMENSION(a, 2, return 7);
    OP_CHECK_SHAPE_NOT_EQUAL(a, b, return 8);
    OP_CHECK_RESULT_DTYPE_CAST_FAILED(a->GetDataType(), b->GetDataType(), return 9);
    return 0;
}
static aclTensor* Tensor(std::vector<int64_t> dims, aclDataType type = ACL_FLOAT)
{
    return aclCreateTensor(dims.data(), dims.size(), type, nullptr, 0, ACL_FORMAT_ND, dims.data(), dims.size(),
                           nullptr);
}
void Run()
{
    for (aclTensor* a : {Tensor({2, 3}), (aclTensor*)nullptr, Tensor({2, 3}, ACL_INT32), Tensor({2, 3}, ACL_FLOAT16),
                         Tensor({1, 2, 3}), Tensor({}), Tensor({2, 4}), Tensor({3}), Tensor({1, 3})})
        printf("%d", Check(a, Tensor({2, 3})));
}
""",
}


def test_each_check_refuses_its_own_mistake(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    script = f'eval "$({shlex.join(programs.ASCENDSIM)} env)"; (cmake -B build; make -C build main) >&2; build/main'
    variables = {"ASCENDSIM_OPBASE": tmp_path / "opbase"}
    outcome = programs.finish(programs.start(["bash", "-ec", script], cwd=tmp_path, env=variables))
    assert outcome.out == "012345678", outcome
