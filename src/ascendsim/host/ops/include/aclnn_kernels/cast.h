// libopapi.so has these.
#pragma once
#include "opdev/make_op_executor.h"

namespace l0op {
const aclTensor* Cast(const aclTensor* x, op::DataType type, aclOpExecutor* executor);
}
