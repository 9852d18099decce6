// What an operator's tiling and inference functions are given.
#pragma once
// Host sources rely on the vendor's headers to include most of these.
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_set>

#include "ascendsim/operators/node.h"
#include "graph/ascend_string.h"
#include "securec.h"
#include "utils/extern_math_util.h"

namespace fe {
class PlatFormInfos;
}

namespace optiling {
}

namespace ge {
using Status = uint32_t;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF, PARAM_INVALID = 1343225857;
}

namespace gert {

// Declares the four getters of one property of an input. `pick` takes it from a tensor, which may be null.
#define ASCENDSIM_INPUT_GETTERS(Result, What, pick) \
    Result GetInput##What(size_t index) const { return pick(Input(index)); } \
    Result GetDynamicInput##What(size_t declared, size_t member) const { return pick(Input(declared, member)); } \
    Result GetOptionalInput##What(size_t declared) const { return pick(Input(declared, 0)); } \
    Result GetRequiredInput##What(size_t declared) const { return pick(Input(declared, 0)); }

class ExtendedKernelContext : public ComputeNodeInfo {
public:
    using ComputeNodeInfo::ComputeNodeInfo;
    const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
    size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t declared) const { return GetInputInstanceInfo(declared); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t declared) const { return GetOutputInstanceInfo(declared); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return Output(index); }
    ASCENDSIM_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, )
    const std::vector<Tensor>& Outputs_() const { return outputs_.tensors; }

protected:
    // A machine has one kind of chip, so the record holds nothing, and any address stands for it.
    static fe::PlatFormInfos* Platform()
    {
        static uint64_t record;
        return reinterpret_cast<fe::PlatFormInfos*>(&record);
    }
};

class TilingData {
public:
    static constexpr size_t kUsualCapacity = 1 << 17;
    explicit TilingData(size_t capacity = kUsualCapacity) : bytes_(capacity) {}
    static std::unique_ptr<TilingData> CreateCap(size_t capacity)
    {
        return std::unique_ptr<TilingData>(new TilingData(capacity));
    }
    size_t GetCapacity() const { return bytes_.size(); }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return bytes_.data(); }
    const void* GetData() const { return bytes_.data(); }
    void* Expand(size_t size)
    {
        if (size > GetCapacity() || size_ > GetCapacity() - size) return nullptr;
        size_ += size;
        return bytes_.data() + size_ - size;
    }
    template <class T> ge::graphStatus Append(const T* values, size_t count)
    {
        void* place = Expand(count * sizeof(T));
        return place ? std::memcpy(place, values, count * sizeof(T)), ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    }
    template <class T> ge::graphStatus Append(const T& value) { return Append(&value, 1); }
    template <class T> TilingData& operator<<(const T& value) { return Append(value), *this; }

private:
    std::vector<char> bytes_;
    size_t size_ = 0;
};

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(const char* type, const int64_t* words, void* info)
        : ExtendedKernelContext(type, words), info_(info)
    {
    }
    // An Ascend C kernel's build leaves nothing here.
    const char* GetCompiledJson() const { return "{}"; }
    template <class T> T* GetCompiledInfo() { return static_cast<T*>(info_); }
    fe::PlatFormInfos* GetPlatformInfo() const { return Platform(); }

private:
    void* info_;
};

class TilingContext : public ExtendedKernelContext {
    static const StorageShape* ShapeOf(const Tensor* tensor) { return tensor ? &tensor->shape_ : nullptr; }
    static const Stride* StrideOf(const Tensor* tensor) { return tensor ? &tensor->strides_ : nullptr; }
    static int64_t OffsetOf(const Tensor* tensor) { return tensor ? tensor->offset_ : -1; }
    static bool IsView(const Tensor* tensor) { return tensor && tensor->strides_.GetDimNum() > 0; }

public:
    TilingContext(const char* type, const int64_t* words, const void* info)
        : ExtendedKernelContext(type, words), info_(info), deterministic_(*words)
    {
    }
    ASCENDSIM_INPUT_GETTERS(const Tensor*, Tensor, )
    ASCENDSIM_INPUT_GETTERS(const StorageShape*, Shape, ShapeOf)
    ASCENDSIM_INPUT_GETTERS(const Stride*, Stride, StrideOf)
    ASCENDSIM_INPUT_GETTERS(int64_t, Offset, OffsetOf)
    bool InputIsView(size_t index) const { return IsView(Input(index)); }
    bool DynamicInputIsView(size_t declared, size_t member) const { return IsView(Input(declared, member)); }
    bool OptionalInputIsView(size_t declared) const { return IsView(Input(declared, 0)); }
    bool RequiredInputIsView(size_t declared) const { return IsView(Input(declared, 0)); }
    const StorageShape* GetOutputShape(size_t index) const { return ShapeOf(Output(index)); }
    const Stride* GetOutputStride(size_t index) const { return StrideOf(Output(index)); }
    int64_t GetOutputOffset(size_t index) const { return OffsetOf(Output(index)); }
    bool OutputIsView(size_t index) const { return IsView(Output(index)); }

    fe::PlatFormInfos* GetPlatformInfo() const { return Platform(); }
    const void* GetCompileInfo() const { return info_; }
    template <class T> const T* GetCompileInfo() const { return static_cast<const T*>(info_); }
    int32_t GetDeterministic() const { return deterministic_ != 0; }
    int32_t GetDeterministicLevel() const { return deterministic_; }

#define ASCENDSIM_SETTING(Name, Type, field) \
    ge::graphStatus Set##Name(Type value) { return field = value, ge::GRAPH_SUCCESS; } \
    Type Get##Name() const { return field; }
    ASCENDSIM_SETTING(TilingKey, uint64_t, key_)
    ASCENDSIM_SETTING(BlockDim, uint32_t, blocks_)
    ASCENDSIM_SETTING(SimdNumBlocks, uint32_t, blocks_)
    ASCENDSIM_SETTING(AicpuBlockDim, uint32_t, aicpuBlocks_)
    ASCENDSIM_SETTING(AicpuNumBlocks, uint32_t, aicpuBlocks_)
    ASCENDSIM_SETTING(ScheduleMode, uint32_t, batchMode_)
    ASCENDSIM_SETTING(LocalMemorySize, uint32_t, dynamicUb_)
    ASCENDSIM_SETTING(DynUBufSize, uint32_t, dynamicUb_)
    ASCENDSIM_SETTING(NeedAtomic, bool, needsAtomic_)
    ASCENDSIM_SETTING(TilingCond, int32_t, condition_)
#undef ASCENDSIM_SETTING
    bool NeedAtomic() const { return needsAtomic_; }

    TilingData* GetRawTilingData() { return &data_; }
    template <class T> T* GetTilingData()
    {
        data_.SetDataSize(sizeof(T));
        return sizeof(T) <= data_.GetCapacity() ? static_cast<T*>(data_.GetData()) : nullptr;
    }
    size_t GetWorkspaceNum() const { return workspaceCount_; }
    size_t* GetWorkspaceSizes(size_t count) { return count <= 16 ? workspaceCount_ = count, workspaces_ : nullptr; }

    void WriteResult_(std::vector<int64_t>& words) const
    {
        size_t workspace = 0, size = std::min(data_.GetDataSize(), data_.GetCapacity());
        for (size_t i = 0; i < workspaceCount_; ++i) workspace += workspaces_[i];
        for (uint64_t word : {key_, blocks_, workspace, batchMode_, dynamicUb_, size}) words.push_back(word);
        const size_t start = words.size();
        words.resize(start + (size + 7) / 8);
        std::memcpy(words.data() + start, data_.GetData(), size);
    }

private:
    const void* info_;
    int32_t deterministic_, condition_ = 0;
    uint64_t key_ = 0, blocks_ = 0, aicpuBlocks_ = 0, batchMode_ = 0, dynamicUb_ = 0, needsAtomic_ = 0;
    size_t workspaces_[16] = {}, workspaceCount_ = 0;
    TilingData data_;
};

class InferShapeContext : public ExtendedKernelContext {
    static const Shape* ShapeOf(const Tensor* tensor) { return tensor ? &tensor->shape_.origin_ : nullptr; }

public:
    using ExtendedKernelContext::ExtendedKernelContext;
    ASCENDSIM_INPUT_GETTERS(const Tensor*, Tensor, )
    ASCENDSIM_INPUT_GETTERS(const Shape*, Shape, ShapeOf)
    Shape* GetOutputShape(size_t index) { return const_cast<Shape*>(ShapeOf(Output(index))); }
};

class InferDataTypeContext : public ExtendedKernelContext {
    static ge::DataType TypeOf(const Tensor* tensor) { return tensor ? tensor->type_ : ge::DT_UNDEFINED; }

public:
    using ExtendedKernelContext::ExtendedKernelContext;
    ASCENDSIM_INPUT_GETTERS(ge::DataType, DataType, TypeOf)
    ge::DataType GetOutputDataType(size_t index) const { return TypeOf(Output(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type)
    {
        return index < GetOutputsNum() ? outputs_.tensors[index].type_ = type, ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    }
};

template <class T> struct Range {
    Range(T* low = nullptr, T* high = nullptr) : low_(low), high_(high ? high : low) {}
    T* GetMin() const { return low_; }
    T* GetMax() const { return high_; }
    void SetMin(T* low) { low_ = low; }
    void SetMax(T* high) { high_ = high; }
    T *low_, *high_;
};
using TensorRange = Range<Tensor>;

// Only a graph has ranges of shapes. Functions that take this are compiled, and nothing can make one to call them.
class InferShapeRangeContext : public ExtendedKernelContext {
    template <class T> static Range<T>* None(const Tensor*) { return nullptr; }

public:
    InferShapeRangeContext() = delete;
    ASCENDSIM_INPUT_GETTERS(const Range<Shape>*, ShapeRange, None<Shape>)
    ASCENDSIM_INPUT_GETTERS(const TensorRange*, TensorRange, None<Tensor>)
    Range<Shape>* GetOutputShapeRange(size_t index) { return None<Shape>(Output(index)); }
};
#undef ASCENDSIM_INPUT_GETTERS

}  // namespace gert
