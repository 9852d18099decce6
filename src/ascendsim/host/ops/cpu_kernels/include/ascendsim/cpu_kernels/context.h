// One call of an AI CPU operator: its node, and the context that its kernel gets.
#pragma once
#include <algorithm>
#include <unordered_map>

#include "ascendsim/cpu_kernels/tensors.h"
#include "ascendsim/cpu_kernels/wire.h"

namespace ascendsim::cpu_kernels {
// The names of these codes come from opbase's status.h.
constexpr uint32_t kOk = 0, kParamInvalid = 1, kInnerError = 2;

template <class T> std::shared_ptr<T> At(const std::vector<std::shared_ptr<T>>& list, size_t index)
{
    return index < list.size() ? list[index] : nullptr;
}
}  // namespace ascendsim::cpu_kernels

namespace aicpu {

class NodeDef {
public:
    void SetOpType(const std::string& op) { type_ = op; }
    std::string GetOpType() const { return type_; }
    std::shared_ptr<Tensor> AddInputs() { return inputs_.emplace_back(std::make_shared<Tensor>()); }
    std::shared_ptr<Tensor> AddOutputs() { return outputs_.emplace_back(std::make_shared<Tensor>()); }
    int32_t InputsSize() const { return inputs_.size(); }
    int32_t OutputsSize() const { return outputs_.size(); }
    std::shared_ptr<Tensor> MutableInputs(int32_t index) const { return ascendsim::cpu_kernels::At(inputs_, index); }
    std::shared_ptr<Tensor> MutableOutputs(int32_t index) const { return ascendsim::cpu_kernels::At(outputs_, index); }
    // A name keeps its first value.
    bool AddAttrs(const std::string& name, const AttrValue* attr)
    {
        if (attr == nullptr || std::count(names_.begin(), names_.end(), name) != 0) return false;
        names_.push_back(name), attributes_.push_back(std::make_shared<AttrValue>(*attr));
        return true;
    }
    std::unordered_map<std::string, std::shared_ptr<AttrValue>> Attrs() const
    {
        std::unordered_map<std::string, std::shared_ptr<AttrValue>> byName;
        for (size_t i = 0; i < names_.size(); ++i) byName[names_[i]] = ascendsim::cpu_kernels::At(attributes_, i);
        return byName;
    }
    bool SerializeToString(std::string& str) const
    {
        ascendsim::cpu_kernels::Writer writer;
        writer(*this), str = writer.bytes;
        return true;
    }
    bool ParseFromString(const std::string& str)
    {
        ascendsim::cpu_kernels::Reader reader(str);
        reader(*this);
        return reader.IsWhole();
    }
    template <class Wire> void Fields(Wire& wire) { wire(type_, inputs_, outputs_, names_, attributes_); }

private:
    std::string type_;
    std::vector<std::shared_ptr<Tensor>> inputs_, outputs_;
    std::vector<std::string> names_;
    std::vector<std::shared_ptr<AttrValue>> attributes_;
};

class CpuKernelContext {
public:
    explicit CpuKernelContext(DeviceType) {}
    CpuKernelContext(const CpuKernelContext&) = delete;
    CpuKernelContext& operator=(const CpuKernelContext&) = delete;

    // The context shares its tensors with the node.
    uint32_t Init(NodeDef* nodeDef)
    {
        if (nodeDef == nullptr) return ascendsim::cpu_kernels::kParamInvalid;
        op_ = nodeDef->GetOpType(), attrs_ = nodeDef->Attrs();
        for (int32_t i = 0; i < nodeDef->InputsSize(); ++i) inputs_.push_back(nodeDef->MutableInputs(i));
        for (int32_t i = 0; i < nodeDef->OutputsSize(); ++i) outputs_.push_back(nodeDef->MutableOutputs(i));
        return ascendsim::cpu_kernels::kOk;
    }
    std::string GetOpType() const { return op_; }
    uint32_t GetInputsSize() const { return inputs_.size(); }
    uint32_t GetOutputsSize() const { return outputs_.size(); }
    Tensor* Input(uint32_t index) const { return ascendsim::cpu_kernels::At(inputs_, index).get(); }
    Tensor* Output(uint32_t index) const { return ascendsim::cpu_kernels::At(outputs_, index).get(); }
    AttrValue* GetAttr(std::string name) const { return attrs_.count(name) ? attrs_.at(name).get() : nullptr; }

private:
    // Unit tests reach these by their names, with `#define private public`.
    std::string op_;
    std::vector<std::shared_ptr<Tensor>> inputs_, outputs_;
    std::unordered_map<std::string, std::shared_ptr<AttrValue>> attrs_;
};

}  // namespace aicpu
