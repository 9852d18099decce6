#pragma once
#include "opdev/common_types.h"

namespace op {

inline bool IsContiguous(const aclTensor* tensor) { return !tensor || ascendsim::opdev::MirrorOf(tensor).isContiguous; }
// Whether the view lies within the storage.
inline bool Validate(const aclTensor* tensor) { return ascendsim::opdev::Ask<bool>("Validate", tensor); }
// Whether it is contiguous in some order of its axes.
inline bool CanPickViewAsContiguous(const aclTensor* tensor)
{
    return ascendsim::opdev::Ask<bool>("CanPickViewAsContiguous", tensor);
}
inline bool CanPickViewAsContiguous(std::initializer_list<const aclTensor*> tensors)
{
    return std::all_of(tensors.begin(), tensors.end(), [&](const aclTensor* each) {
        const aclTensor* first = *tensors.begin();
        return each->GetViewShape() == first->GetViewShape() && each->GetViewStrides() == first->GetViewStrides() &&
               CanPickViewAsContiguous(each);
    });
}

}  // namespace op
