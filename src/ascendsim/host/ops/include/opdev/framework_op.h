#pragma once
#include "opdev/op_executor.h"

namespace op {

inline const aclTensor* CopyToNpu(const aclTensor* source, aclOpExecutor* executor)
{
    return ascendsim::opdev::Ask<const aclTensor*>("CopyToNpu", executor, source);
}
inline const aclTensor* CopyToNpuSync(const aclTensor* source, aclOpExecutor* executor)
{
    return ascendsim::opdev::Ask<const aclTensor*>("CopyToNpuSync", executor, source);
}
inline aclnnStatus CopyNpuToNpu(const aclTensor* source, const aclTensor* destination, aclOpExecutor* executor)
{
    return ascendsim::opdev::Change("CopyNpuToNpu", executor, source, destination);
}

}  // namespace op
