// libopapi.so has these.
#pragma once
#include "opdev/make_op_executor.h"

namespace l0op {
const aclTensor* Slice(const aclTensor* x, const aclIntArray* starts, const aclIntArray* sizes,
                       aclOpExecutor* executor);
const aclTensor* Slice(const aclTensor* x, const aclTensor* y, const aclTensor* starts, const aclTensor* sizes,
                       aclOpExecutor* executor);
}
