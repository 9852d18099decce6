// libopapi.so has these.
#pragma once
#include "opdev/make_op_executor.h"

namespace l0op {
const aclTensor* ReFormat(const aclTensor* x, const op::Format& format, aclOpExecutor* executor = nullptr);
const aclTensor* TransData(const aclTensor* x, op::Format format, int64_t groups, aclOpExecutor* executor);
const aclTensor* TransDataSpecial(const aclTensor* x, op::Format format, int64_t groups, aclOpExecutor* executor);
}
