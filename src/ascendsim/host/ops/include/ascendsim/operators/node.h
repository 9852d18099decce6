// One call of an operator: its tensors and attributes. It reads the words that host/ops/host_functions.py writes.
#pragma once
#include <memory>
#include <vector>

#include "ascendsim/operators/tensors.h"

namespace gert {

// Its elements follow it.
struct ContinuousVector {
    template <class T> static std::unique_ptr<uint8_t[]> Create(size_t capacity)
    {
        return std::unique_ptr<uint8_t[]>(new uint8_t[sizeof(ContinuousVector) + capacity * sizeof(T)]());
    }
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return this + 1; }
    size_t size_;
};
template <class T> struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};
// Vectors of 8-byte elements follow it.
struct ContinuousVectorVector {
    size_t GetSize() const { return size_; }
    const ContinuousVector* Get(size_t index) const
    {
        auto* vector = reinterpret_cast<const ContinuousVector*>(this + 1);
        while (index--) vector += 1 + vector->size_;
        return vector;
    }
    size_t size_;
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
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const
    {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const
    {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }
    const ContinuousVectorVector* GetListListInt(size_t index) const
    {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }
    std::vector<const void*> values_;
};

struct AnchorInstanceInfo {
    size_t GetInstanceNum() const { return count_; }
    size_t GetInstanceStart() const { return start_; }
    size_t start_, count_;
};

// A plain index counts the tensors that are there. A declared index counts the OpDef's inputs, a list as one.
class ComputeNodeInfo {
public:
    ComputeNodeInfo(const char* type, const int64_t*& words) : type_(type)
    {
        inputs_.Read(words), outputs_.Read(words);
        for (int64_t count = *words++; count--;) attributes_.values_.push_back(Bytes(words));
    }
    const char* GetNodeType() const { return type_; }
    const char* GetNodeName() const { return type_; }
    size_t GetIrInputsNum() const { return inputs_.groups.size(); }
    size_t GetIrOutputsNum() const { return outputs_.groups.size(); }
    size_t GetInputsNum() const { return inputs_.tensors.size(); }
    size_t GetOutputsNum() const { return outputs_.tensors.size(); }
    const RuntimeAttrs* GetAttrs() const { return &attributes_; }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t declared) const { return At(inputs_.groups, declared); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t declared) const { return At(outputs_.groups, declared); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return Input(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return Output(index); }

protected:
    const Tensor* Input(size_t index) const { return At(inputs_.tensors, index); }
    const Tensor* Input(size_t declared, size_t member) const
    {
        const AnchorInstanceInfo* group = At(inputs_.groups, declared);
        return group && member < group->count_ ? &inputs_.tensors[group->start_ + member] : nullptr;
    }
    const Tensor* Output(size_t index) const { return At(outputs_.tensors, index); }

    struct Side {
        void Read(const int64_t*& words)
        {
            for (int64_t declared = *words++; declared--;) {
                groups.push_back({tensors.size(), size_t(*words++)});
                for (size_t left = groups.back().count_; left--;) tensors.push_back(ReadTensor(words));
            }
        }
        std::vector<AnchorInstanceInfo> groups;
        std::vector<Tensor> tensors;
    };
    Side inputs_, outputs_;

private:
    template <class T> static const T* At(const std::vector<T>& items, size_t index)
    {
        return index < items.size() ? &items[index] : nullptr;
    }
    static const void* Bytes(const int64_t*& words)
    {
        const int64_t count = *words++;
        words += count;
        return count ? words - count : nullptr;
    }
    static Tensor ReadTensor(const int64_t*& words)
    {
        Tensor tensor;
        tensor.type_ = ge::DataType(words[0]);
        tensor.SetOriginFormat(ge::Format(words[1])), tensor.SetStorageFormat(ge::Format(words[2]));
        tensor.offset_ = words[3];
        words += 4;
        ascendsim::operators::Dims* const lists[] = {&tensor.shape_.origin_, &tensor.shape_.storage_, &tensor.strides_};
        for (auto* dims : lists) {
            dims->SetDimNum(*words++);
            for (size_t axis = 0; axis < dims->GetDimNum(); ++axis) (*dims)[axis] = *words++;
        }
        tensor.data_ = Bytes(words);
        return tensor;
    }

    const char* type_;
    RuntimeAttrs attributes_;
};

}  // namespace gert
