// What an operator's host functions see. host/ops/packages.py writes the words that a context reads, and reads its
// result.
#pragma once
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "graph/types.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();
    Shape() = default;
    Shape(std::initializer_list<int64_t> dims)
    {
        for (int64_t dim : dims) AppendDim(dim);
    }
    size_t GetDimNum() const { return count_; }
    void SetDimNum(size_t count) { count_ = std::min(count, kMaxDimNum); }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t value)
    {
        if (axis < kMaxDimNum) dims_[axis] = value, count_ = std::max(count_, axis + 1);
    }
    Shape& AppendDim(int64_t value) { return SetDim(count_, value), *this; }
    bool IsScalar() const { return count_ == 0; }
    void SetScalar() { count_ = 0; }
    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t i = 0; i < count_; ++i) size *= dims_[i];
        return size;
    }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }
    bool operator==(const Shape& other) const
    {
        return std::equal(dims_, dims_ + count_, other.dims_, other.dims_ + other.count_);
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t count_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

struct StorageShape {
    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    Shape origin_, storage_;
};

struct StorageFormat {
    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }
    ge::Format format_;
};

struct Tensor {
    const StorageShape& GetShape() const { return shape_; }
    const Shape& GetOriginShape() const { return shape_.origin_; }
    const Shape& GetStorageShape() const { return shape_.storage_; }
    int64_t GetShapeSize() const { return shape_.storage_.GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type_); }
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.format_; }
    ge::Format GetStorageFormat() const { return format_.format_; }
    // Null unless the caller passed the values themselves, as for ValueDepend.
    template <class T> const T* GetData() const { return static_cast<const T*>(data_); }
    const void* GetAddr() const { return data_; }
    StorageShape shape_;
    ge::DataType type_;
    StorageFormat format_;
    const void* data_;
};
using CompileTimeTensorDesc = Tensor;

// Its elements follow it.
struct ContinuousVector {
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return this + 1; }
    size_t size_;
};
template <class T> struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

struct RuntimeAttrs {
    size_t GetAttrNum() const { return values_.size(); }
    template <class T> const T* GetAttrPointer(size_t index) const
    {
        return index < values_.size() ? static_cast<const T*>(values_[index]) : nullptr;
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto* GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto* GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    std::vector<const void*> values_;
};

struct AnchorInstanceInfo {
    size_t GetInstanceNum() const { return count_; }
    size_t GetInstanceStart() const { return start_; }
    size_t start_, count_;
};

class ComputeNodeInfo {
public:
    ComputeNodeInfo(const char* type, const int64_t* words) : type_(type)
    {
        inputs_.Read(words), outputs_.Read(words);
        for (int64_t count = *words++; count--;) attributes_.values_.push_back(Bytes(words));
    }
    const char* GetNodeType() const { return type_; }
    const char* GetNodeName() const { return type_; }
    const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
    size_t GetIrInputsNum() const { return inputs_.groups.size(); }
    size_t GetInputsNum() const { return inputs_.tensors.size(); }
    size_t GetOutputsNum() const { return outputs_.tensors.size(); }
    size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
    const RuntimeAttrs* GetAttrs() const { return &attributes_; }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return At(inputs_.groups, index); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return At(inputs_.groups, index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return At(outputs_.groups, index); }
    const Tensor* GetOutputDesc(size_t index) const { return At(outputs_.tensors, index); }

// A plain index counts the tensors that are there. The others count declared inputs.
#define ASCENDSIM_INPUTS(What, pick) \
    auto GetInput##What(size_t index) const { return pick(At(inputs_.tensors, index)); } \
    auto GetDynamicInput##What(size_t index, size_t member) const { return pick(Member(index, member)); } \
    auto GetOptionalInput##What(size_t index) const { return pick(Member(index, 0)); } \
    auto GetRequiredInput##What(size_t index) const { return pick(Member(index, 0)); }
    ASCENDSIM_INPUTS(Tensor, )
    ASCENDSIM_INPUTS(Desc, )
    ASCENDSIM_INPUTS(DataType, TypeOf)

protected:
    template <class T> static const T* At(const std::vector<T>& items, size_t index)
    {
        return index < items.size() ? &items[index] : nullptr;
    }
    static ge::DataType TypeOf(const Tensor* tensor) { return tensor ? tensor->type_ : ge::DT_UNDEFINED; }
    static const StorageShape* ShapesOf(const Tensor* tensor) { return tensor ? &tensor->shape_ : nullptr; }
    static const Shape* ShapeOf(const Tensor* tensor) { return tensor ? &tensor->shape_.origin_ : nullptr; }
    const Tensor* Member(size_t index, size_t member) const
    {
        const AnchorInstanceInfo* group = At(inputs_.groups, index);
        return group && member < group->count_ ? &inputs_.tensors[group->start_ + member] : nullptr;
    }
    static const void* Bytes(const int64_t*& words)
    {
        const int64_t count = *words++;
        words += count;
        return count ? words - count : nullptr;
    }

    struct Side {
        void Read(const int64_t*& words)
        {
            for (int64_t declared = *words++; declared--;) {
                groups.push_back({tensors.size(), size_t(*words++)});
                for (size_t left = groups.back().count_; left--;) {
                    Tensor tensor = {{}, ge::DataType(words[0]), {ge::Format(words[1])}, nullptr};
                    words += 2;
                    for (Shape* shape : {&tensor.shape_.origin_, &tensor.shape_.storage_}) {
                        for (int64_t rank = *words++; rank--;) shape->AppendDim(*words++);
                    }
                    tensor.data_ = Bytes(words);
                    tensors.push_back(tensor);
                }
            }
        }
        std::vector<AnchorInstanceInfo> groups;
        std::vector<Tensor> tensors;
    };
    const char* type_;
    Side inputs_, outputs_;
    RuntimeAttrs attributes_;
};

class TilingData {
public:
    size_t GetCapacity() const { return bytes_.size(); }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return bytes_.data(); }
    const void* GetData() const { return bytes_.data(); }
    template <class T> ge::graphStatus Append(const T* values, size_t count)
    {
        if (size_ + count * sizeof(T) > GetCapacity()) return ge::GRAPH_FAILED;
        std::memcpy(bytes_.data() + size_, values, count * sizeof(T));
        size_ += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    template <class T> ge::graphStatus Append(const T& value) { return Append(&value, 1); }

private:
    std::vector<char> bytes_ = std::vector<char>(1 << 16);
    size_t size_ = 0;
};

class TilingContext : public ComputeNodeInfo {
public:
    using ComputeNodeInfo::ComputeNodeInfo;
    ASCENDSIM_INPUTS(Shape, ShapesOf)
    const StorageShape* GetOutputShape(size_t index) const { return ShapesOf(GetOutputDesc(index)); }
    fe::PlatFormInfos* GetPlatformInfo() const
    {
        return reinterpret_cast<fe::PlatFormInfos*>(const_cast<TilingContext*>(this));
    }

#define ASCENDSIM_SETTING(Name, Type, field) \
    ge::graphStatus Set##Name(Type value) { return field = value, ge::GRAPH_SUCCESS; } \
    Type Get##Name() const { return field; }
    ASCENDSIM_SETTING(TilingKey, uint64_t, key_)
    ASCENDSIM_SETTING(BlockDim, uint32_t, blocks_)
    ASCENDSIM_SETTING(SimdNumBlocks, uint32_t, blocks_)
    ASCENDSIM_SETTING(ScheduleMode, uint32_t, batchMode_)
    ASCENDSIM_SETTING(LocalMemorySize, uint32_t, dynamicUb_)
    ASCENDSIM_SETTING(DynUBufSize, uint32_t, dynamicUb_)
    ASCENDSIM_SETTING(NeedAtomic, bool, needsAtomic_)
#undef ASCENDSIM_SETTING

    TilingData* GetRawTilingData() { return &data_; }
    template <class T> T* GetTilingData()
    {
        data_.SetDataSize(sizeof(T));
        return sizeof(T) <= data_.GetCapacity() ? static_cast<T*>(data_.GetData()) : nullptr;
    }
    size_t GetWorkspaceNum() const { return workspaceCount_; }
    size_t* GetWorkspaceSizes(size_t count) { return count <= 16 ? workspaceCount_ = count, workspaces_ : nullptr; }

    void WriteResult_(int64_t* words) const
    {
        size_t workspace = 0, size = std::min(data_.GetDataSize(), data_.GetCapacity());
        for (size_t i = 0; i < workspaceCount_; ++i) workspace += workspaces_[i];
        for (uint64_t word : {key_, blocks_, workspace, batchMode_, dynamicUb_, needsAtomic_, size}) *words++ = word;
        std::memcpy(words, data_.GetData(), size);
    }

private:
    uint64_t key_ = 0, blocks_ = 0, batchMode_ = 0, dynamicUb_ = 0, needsAtomic_ = 0;
    size_t workspaces_[16] = {}, workspaceCount_ = 0;
    TilingData data_;
};

// Only graphs infer shapes and types. Through aclnn the caller states them, so these functions are only compiled.
class InferShapeContext : public ComputeNodeInfo {
public:
    ASCENDSIM_INPUTS(Shape, ShapeOf)
    Shape* GetOutputShape(size_t index) { return const_cast<Shape*>(ShapeOf(GetOutputDesc(index))); }
};
class InferDataTypeContext : public ComputeNodeInfo {
public:
    ge::DataType GetOutputDataType(size_t index) const { return TypeOf(GetOutputDesc(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type)
    {
        return index < GetOutputsNum() ? outputs_.tensors[index].type_ = type, ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    }
};
#undef ASCENDSIM_INPUTS

}  // namespace gert
