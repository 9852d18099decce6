#pragma once
#include "opdev/data_type_utils.h"

namespace op {

inline ge::AscendString ToString(const Shape& shape) { return ascendsim::opdev::Listed(&shape[0], shape.GetDimNum()); }
inline ge::AscendString ToString(const Strides& strides)
{
    return ascendsim::opdev::Listed(strides.data(), strides.size());
}
inline void ToShape(const int64_t* dims, uint64_t count, Shape& shape)
{
    shape.SetScalar();
    for (size_t axis = 0; dims && axis < count; ++axis) shape.AppendDim(dims[axis]);
}
inline void ToShape(const ShapeVector& dims, Shape& shape) { ToShape(dims.data(), dims.size(), shape); }
inline ShapeVector ToShapeVector(const Shape& shape) { return ShapeVector(&shape[0], &shape[0] + shape.GetDimNum()); }

inline bool BroadcastInferShape(const Shape& a, const Shape& b, Shape& result)
{
    const bool isLonger = a.GetDimNum() >= b.GetDimNum();
    Shape both = isLonger ? a : b;
    const Shape& other = isLonger ? b : a;
    for (size_t axis = 0; axis < other.GetDimNum(); ++axis) {
        int64_t& dim = both[both.GetDimNum() - other.GetDimNum() + axis];
        if (dim == 1) dim = other[axis];
        if (other[axis] != 1 && other[axis] != dim) return false;
    }
    return result = both, true;
}
inline bool CheckBroadcastShape(const Shape& a, const Shape& b)
{
    Shape result;
    return BroadcastInferShape(a, b, result);
}

}  // namespace op
