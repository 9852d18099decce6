// libopapi.so has these.
#pragma once
#include "opdev/make_op_executor.h"

namespace l0op {
const aclTensor* Transpose(const aclTensor* x, const aclIntArray* order, aclOpExecutor* executor);
const aclTensor* Transpose(const aclTensor* x, const aclTensor* y, const aclTensor* order, aclOpExecutor* executor);
}
