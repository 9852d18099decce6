// libopapi.so has these.
#pragma once
#include "opdev/make_op_executor.h"

namespace l0op {
const aclTensor* Reshape(const aclTensor* x, const op::Shape& shape, aclOpExecutor* executor);
const aclTensor* Reshape(const aclTensor* x, const aclIntArray* shape, aclOpExecutor* executor);
}
