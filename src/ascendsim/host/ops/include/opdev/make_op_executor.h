// The macros with which an aclnn function makes its executor and adds kernels to it.
#pragma once
#include "opdev/op_executor.h"
#include "opdev/platform.h"

// Host sources rely on the vendor's header to do this.
using namespace std;

#define CREATE_EXECUTOR() UniqueExecutor(__func__)

#define OP_INPUT(...) (::ascendsim::opdev::Values{"inputs", __VA_ARGS__})
#define OP_OUTPUT(...) (::ascendsim::opdev::Values{"outputs", __VA_ARGS__})
#define OP_ATTR(...) (::ascendsim::opdev::Values{"attributes", __VA_ARGS__})
#define OP_WORKSPACE(...) (::ascendsim::opdev::Values{"workspaces", __VA_ARGS__})
#define OP_OUTSHAPE(...) ::ascendsim::opdev::OutputShape(__VA_ARGS__)
#define OP_OPTION(...) ::ascendsim::opdev::Values("hints")
#define OP_MODE(...) ::ascendsim::opdev::Values("hints")
#define OP_EMPTY_ARG ::ascendsim::opdev::Values("hints")

namespace ascendsim::opdev {
inline Values OutputShape(const aclTensor* shapes, uint64_t output) { return Values("shapes", shapes, output); }
inline Values OutputShape(std::pair<const aclTensor*, uint64_t> both) { return OutputShape(both.first, both.second); }
}

#define ASCENDSIM_OPERATOR(Type) #Type, ascendsim_operator_##Type ? ascendsim_operator_##Type() : nullptr
#define INFER_SHAPE(Type, ...) ::ascendsim::opdev::Change("INFER_SHAPE", ASCENDSIM_OPERATOR(Type), __VA_ARGS__)
#define ADD_TO_LAUNCHER_LIST_AICORE(Type, ...) \
    ::ascendsim::opdev::Change("ADD_TO_LAUNCHER_LIST_AICORE", executor, ASCENDSIM_OPERATOR(Type), __VA_ARGS__)
// As the vendor's, it needs an AicpuTaskSpace that is named `space`.
#define ADD_TO_LAUNCHER_LIST_AICPU(Type, attributeNames, ...) \
    ::ascendsim::opdev::Change("ADD_TO_LAUNCHER_LIST_AICPU", executor, #Type, &ascendsim_aicpu_operator_##Type, \
                               space.kernelSetsShapes, attributeNames, __VA_ARGS__)
// The vendor's DSA kernels are not part of any package, so this is refused at the call.
#define ADD_TO_LAUNCHER_LIST_DSA(Type, ...) \
    ::ascendsim::opdev::Change("ADD_TO_LAUNCHER_LIST", executor, #Type, "the DSA")
