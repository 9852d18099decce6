// libopapi.so has these.
#pragma once
#include "opdev/make_op_executor.h"

namespace l0op {
const aclTensor* Pad(const aclTensor* x, const aclTensor* paddings, aclOpExecutor* executor);
}
