// A list of tensors in device memory, as operators with a varying number of inputs receive it. In 64-bit words:
// the byte offset of the pointers; for each tensor its rank and index (32 bits each) and its shape; the pointers.
#pragma once
#include "ascendsim/builtins.h"

namespace AscendC {

template <class T> class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return dim_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return axis < dim_ ? shape_[axis] : 0; }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const
    {
        uint64_t size = 1;
        for (uint32_t axis = 0; axis < dim_; ++axis) size *= shape_[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint32_t dim_ = 0, index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ASCENDSIM_INLINE ListTensorDesc(void* data, uint32_t length = kUnchecked, uint32_t shapeSize = kUnchecked)
    {
        Init(data, length, shapeSize);
    }

    ASCENDSIM_INLINE void Init(void* data, uint32_t length = kUnchecked, uint32_t shapeSize = kUnchecked)
    {
        words_ = static_cast<const uint64_t*>(data);
        pointers_ = words_ + words_[0] / 8;
        size_ = 0;
        for (const uint64_t* entry = words_ + 1; entry < pointers_; entry = After(entry)) ++size_;
        ASCENDSIM_DEVICE_ASSERT(shapeSize == kUnchecked || shapeSize == size_, "the list has %u tensors", size_);
        ASCENDSIM_DEVICE_ASSERT(length >= words_[0] + 8 * size_, "the list is longer than the given length");
    }
    uint32_t GetSize() const { return size_; }

    template <class T> ASCENDSIM_INLINE T* GetDataPtr(uint32_t index) const
    {
        ASCENDSIM_DEVICE_ASSERT(index < size_, "tensor %u of a list of %u", index, size_);
        return reinterpret_cast<T*>(pointers_[index]);
    }
    template <class T> ASCENDSIM_INLINE void GetDesc(TensorDesc<T>& desc, uint32_t index) const
    {
        desc.data_ = GetDataPtr<T>(index);
        const uint64_t* entry = words_ + 1;
        while (index--) entry = After(entry);
        desc.dim_ = uint32_t(*entry);
        desc.index_ = *entry >> 32;
        ASCENDSIM_DEVICE_ASSERT(desc.shape_ != nullptr, "call SetShapeAddr before GetDesc");
        for (uint32_t axis = 0; axis < desc.dim_; ++axis) desc.shape_[axis] = entry[1 + axis];
    }

private:
    static constexpr uint32_t kUnchecked = 0xffffffff;
    // A tensor of rank 0 still has one word of shape.
    static const uint64_t* After(const uint64_t* entry)
    {
        return entry + 1 + (uint32_t(*entry) ? uint32_t(*entry) : 1);
    }

    const uint64_t *words_ = nullptr, *pointers_ = nullptr;
    uint32_t size_ = 0;
};

}  // namespace AscendC
