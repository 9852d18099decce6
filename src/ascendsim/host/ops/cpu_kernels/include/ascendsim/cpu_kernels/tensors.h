// The tensors and attributes of an AI CPU operator.
#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ascendsim/cpu_kernels/types.h"

namespace aicpu {

// `Fields` lists an object's members for wire.h, in the order that launch.py packs them.
class TensorShape {
public:
    void SetFormat(Format format) { format_ = format; }
    Format GetFormat() const { return format_; }
    void SetUnknownRank(bool unknownRank) { unknownRank_ = unknownRank; }
    bool GetUnknownRank() const { return unknownRank_; }
    void SetDimSizes(const std::vector<int64_t>& dims) { dims_ = dims; }
    std::vector<int64_t> GetDimSizes() const { return dims_; }
    int64_t GetDimSize(int32_t index) const { return 0 <= index && index < GetDims() ? dims_[index] : 0; }
    int32_t GetDims() const { return dims_.size(); }
    // -1 if a dimension is unknown, or the product overflows.
    int64_t NumElements() const
    {
        int64_t count = 1;
        for (int64_t dim : dims_) {
            if (dim < 0 || __builtin_mul_overflow(count, dim, &count)) return -1;
        }
        return count;
    }
    template <class Wire> void Fields(Wire& wire) { wire(dims_, format_, unknownRank_); }

private:
    std::vector<int64_t> dims_;
    Format format_ = FORMAT_NCHW;
    bool unknownRank_ = false;
};

class Tensor {
public:
    bool SetTensorShape(const TensorShape* shape) { return shape != nullptr && (*shape_ = *shape, true); }
    // Changing it changes the tensor.
    std::shared_ptr<TensorShape> GetTensorShape() const { return shape_; }
    void SetDataType(DataType type) { type_ = type; }
    DataType GetDataType() const { return type_; }
    void SetData(void* addr) { address_ = reinterpret_cast<uint64_t>(addr); }
    void* GetData() const { return reinterpret_cast<void*>(address_); }
    void SetDataSize(uint64_t size) { size_ = size; }
    uint64_t GetDataSize() const { return size_; }
    int64_t NumElements() const { return shape_->NumElements(); }
    int64_t CalcDataSizeByShape() const
    {
        int64_t count = NumElements(), width = GetSizeByDataType(type_), bytes;
        return count < 0 || width < 0 || __builtin_mul_overflow(count, width, &bytes) ? -1 : bytes;
    }
    template <class Wire> void Fields(Wire& wire) { wire(*shape_, type_, address_, size_, name_); }

private:
    friend class CpuKernelUtils;
    std::shared_ptr<TensorShape> shape_ = std::make_shared<TensorShape>();
    DataType type_ = DT_FLOAT;
    uint64_t address_ = 0, size_ = 0;
    std::string name_;
};

// A value and a list of each type. What was not set reads as zero, or as empty.
class AttrValue {
public:
#define ASCENDSIM_ATTRIBUTE(Name, Type, one, list) \
    Type Get##Name() const { return one; } \
    void Set##Name(const Type& value) { one = value; } \
    std::vector<Type> GetList##Name() const { return list; } \
    void SetList##Name(const std::vector<Type>& values) { list = values; } \
    void AddList##Name(const Type& value) { list.push_back(value); } \
    int32_t List##Name##Size() const { return list.size(); }
    ASCENDSIM_ATTRIBUTE(String, std::string, string_, strings_)
    ASCENDSIM_ATTRIBUTE(Int, int64_t, int_, ints_)
    ASCENDSIM_ATTRIBUTE(Float, float, float_, floats_)
    ASCENDSIM_ATTRIBUTE(Bool, bool, bool_, bools_)
    ASCENDSIM_ATTRIBUTE(DataType, DataType, type_, types_)
#undef ASCENDSIM_ATTRIBUTE

#define ASCENDSIM_OBJECT_ATTRIBUTE(Type, one, list) \
    std::shared_ptr<Type> Get##Type() const { return one; } \
    bool Set##Type(const Type* value) { return value != nullptr && (one = Clone(*value), true); } \
    std::shared_ptr<Type> AddList##Type() { return list.emplace_back(std::make_shared<Type>()); } \
    int32_t List##Type##Size() const { return list.size(); } \
    uint32_t SetList##Type(const std::vector<Type*>& values) \
    { \
        for (const Type* value : values) list.push_back(Clone(*value)); \
        return values.size(); \
    } \
    std::vector<Type> GetList##Type() const \
    { \
        std::vector<Type> values; \
        for (const auto& value : list) values.push_back(*value); \
        return values; \
    }
    ASCENDSIM_OBJECT_ATTRIBUTE(TensorShape, shape_, shapes_)
    ASCENDSIM_OBJECT_ATTRIBUTE(Tensor, tensor_, tensors_)
#undef ASCENDSIM_OBJECT_ATTRIBUTE

    std::vector<std::vector<int64_t>> GetListListInt() const { return intLists_; }
    void SetListListInt(const std::vector<std::vector<int64_t>>& lists) { intLists_ = lists; }

    template <class Wire> void Fields(Wire& wire)
    {
        wire(string_, int_, float_, bool_, type_, strings_, ints_, floats_, bools_, types_, intLists_);
        wire(shape_, tensor_, shapes_, tensors_);
    }

private:
    static std::shared_ptr<TensorShape> Clone(const TensorShape& shape) { return std::make_shared<TensorShape>(shape); }
    static std::shared_ptr<Tensor> Clone(const Tensor& tensor)
    {
        auto clone = std::make_shared<Tensor>();
        clone->SetTensorShape(tensor.GetTensorShape().get()), clone->SetDataType(tensor.GetDataType());
        clone->SetData(tensor.GetData()), clone->SetDataSize(tensor.GetDataSize());
        return clone;
    }

    std::string string_;
    int64_t int_ = 0;
    float float_ = 0;
    bool bool_ = false;
    DataType type_ = DT_FLOAT;
    std::vector<std::string> strings_;
    std::vector<int64_t> ints_;
    std::vector<float> floats_;
    std::vector<bool> bools_;
    std::vector<DataType> types_;
    std::vector<std::vector<int64_t>> intLists_;
    std::shared_ptr<TensorShape> shape_ = std::make_shared<TensorShape>();
    std::shared_ptr<Tensor> tensor_ = std::make_shared<Tensor>();
    std::vector<std::shared_ptr<TensorShape>> shapes_;
    std::vector<std::shared_ptr<Tensor>> tensors_;
};

}  // namespace aicpu
