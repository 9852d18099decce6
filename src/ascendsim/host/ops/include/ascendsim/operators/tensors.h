// Shapes and tensors, as an operator's host functions see them.
#pragma once
#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include "graph/types.h"

namespace ascendsim {
namespace operators {

// What a shape and a list of strides have in common.
class Dims {
public:
    static constexpr size_t kMaxDimNum = 25;
    Dims() = default;
    Dims(const std::initializer_list<int64_t>& values)
    {
        for (int64_t value : values) Append(value);
    }
    size_t GetDimNum() const { return count_; }
    void SetDimNum(size_t count) { count_ = count < kMaxDimNum ? count : kMaxDimNum; }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }

protected:
    int64_t Get(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : std::numeric_limits<int64_t>::min(); }
    // As in the vendor's class, the rank grows to `axis`, and not to one more.
    void Set(size_t axis, int64_t value)
    {
        if (axis < kMaxDimNum) dims_[axis] = value, count_ = std::max(count_, axis);
    }
    void Append(int64_t value)
    {
        if (count_ < kMaxDimNum) dims_[count_++] = value;
    }
    bool Equals(const Dims& other) const
    {
        return count_ == other.count_ && std::equal(dims_, dims_ + count_, other.dims_);
    }

    size_t count_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

}  // namespace operators
}  // namespace ascendsim

namespace gert {

struct Shape : ascendsim::operators::Dims {
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();
    Shape() {}
    Shape(const std::initializer_list<int64_t>& dims) : Dims(dims) {}
    int64_t GetDim(size_t axis) const { return Get(axis); }
    void SetDim(size_t axis, int64_t value) { Set(axis, value); }
    Shape& AppendDim(int64_t value) { return Append(value), *this; }
    bool IsScalar() const { return count_ == 0; }
    void SetScalar() { count_ = 0; }
    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t i = 0; i < count_; ++i) {
            if (__builtin_mul_overflow(size, dims_[i], &size)) return kInvalidDimValue;
        }
        return size;
    }
    bool operator==(const Shape& other) const { return Equals(other); }
    bool operator!=(const Shape& other) const { return !Equals(other); }
};

struct Stride : ascendsim::operators::Dims {
    static constexpr int64_t kInvalidStrideValue = std::numeric_limits<int64_t>::min();
    Stride() {}
    Stride(const std::initializer_list<int64_t>& strides) : Dims(strides) {}
    int64_t GetStride(size_t axis) const { return Get(axis); }
    void SetStride(size_t axis, int64_t value) { Set(axis, value); }
    Stride& AppendStride(int64_t value) { return Append(value), *this; }
    bool operator==(const Stride& other) const { return Equals(other); }
    bool operator!=(const Stride& other) const { return !Equals(other); }
};

struct StorageShape {
    StorageShape() {}
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage)
    {
    }
    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }
    Shape origin_, storage_;
};

// Only graphs add dimensions to fit a format, so there is only the empty rule.
struct ExpandDimsType {};

struct StorageFormat {
    StorageFormat() {}
    StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType&) : origin_(origin), storage_(storage) {}
    ge::Format GetOriginFormat() const { return origin_; }
    ge::Format GetStorageFormat() const { return storage_; }
    void SetOriginFormat(ge::Format format) { origin_ = format; }
    void SetStorageFormat(ge::Format format) { storage_ = format; }
    ge::Format origin_ = ge::FORMAT_ND, storage_ = ge::FORMAT_ND;
};

enum TensorPlacement : int32_t { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

struct CompileTimeTensorDesc {
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.origin_; }
    ge::Format GetStorageFormat() const { return format_.storage_; }
    void SetDataType(ge::DataType type) { type_ = type; }
    void SetOriginFormat(ge::Format format) { format_.origin_ = format; }
    void SetStorageFormat(ge::Format format) { format_.storage_ = format; }
    ge::DataType type_ = ge::DT_UNDEFINED;
    StorageFormat format_;
};

struct Tensor : CompileTimeTensorDesc {
    Tensor() {}
    Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType type) : shape_(shape)
    {
        type_ = type, format_ = format;
    }
    Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
           const void* data)
        : Tensor(shape, format, type)
    {
        data_ = placement == kOnHost ? data : nullptr;
    }
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.origin_; }
    const Shape& GetStorageShape() const { return shape_.storage_; }
    Shape& MutableOriginShape() { return shape_.origin_; }
    Shape& MutableStorageShape() { return shape_.storage_; }
    int64_t GetShapeSize() const { return shape_.storage_.GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type_); }
    const Stride& GetStride() const { return strides_; }
    int64_t GetOffset() const { return offset_; }
    TensorPlacement GetPlacement() const { return data_ ? kOnHost : kOnDeviceHbm; }
    // Null unless the values are on the host.
    template <class T> const T* GetData() const { return static_cast<const T*>(data_); }
    const void* GetAddr() const { return data_; }
    StorageShape shape_;
    Stride strides_;  // none, unless it is a view
    int64_t offset_ = 0;
    const void* data_ = nullptr;
};
using TensorV2 = Tensor;

}  // namespace gert
