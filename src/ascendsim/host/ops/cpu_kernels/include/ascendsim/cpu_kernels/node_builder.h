// How unit tests describe a call of an AI CPU operator.
#pragma once
#include "ascendsim/cpu_kernels/kernels.h"
#if __has_include("status.h")  // opbase's, which tests expect to come with this header
#include "status.h"
#endif

namespace aicpu {

class NodeDefBuilder {
public:
    struct InputOutputNode {
        std::string node;
        DataType d_type;
        std::vector<int64_t> dims;
        void* data;
        Format format;
    };

    static std::shared_ptr<NodeDef> CreateNodeDef() { return CpuKernelUtils::CreateNodeDef(); }
    NodeDefBuilder(NodeDef* nodeDef, const std::string& /* the node's name */, const std::string& type) : node_(nodeDef)
    {
        node_->SetOpType(type);
    }
    NodeDefBuilder& Input(const InputOutputNode& input) { return Describe(node_->AddInputs(), input); }
    NodeDefBuilder& Output(const InputOutputNode& output) { return Describe(node_->AddOutputs(), output); }

#define ASCENDSIM_ATTR(Type, setter) \
    NodeDefBuilder& Attr(std::string name, Type value) \
    { \
        AttrValue attribute; \
        attribute.setter(value), node_->AddAttrs(name, &attribute); \
        return *this; \
    }
    ASCENDSIM_ATTR(int32_t, SetInt)
    ASCENDSIM_ATTR(int64_t, SetInt)
    ASCENDSIM_ATTR(float, SetFloat)
    ASCENDSIM_ATTR(double, SetFloat)
    ASCENDSIM_ATTR(bool, SetBool)
    ASCENDSIM_ATTR(DataType, SetDataType)
    ASCENDSIM_ATTR(const std::string&, SetString)
    ASCENDSIM_ATTR(Tensor*, SetTensor)
    ASCENDSIM_ATTR(const std::vector<bool>&, SetListBool)
    ASCENDSIM_ATTR(const std::vector<std::string>&, SetListString)
    ASCENDSIM_ATTR(const std::vector<int64_t>&, SetListInt)
    ASCENDSIM_ATTR(const std::vector<std::vector<int64_t>>&, SetListListInt)
    ASCENDSIM_ATTR(const std::vector<float>&, SetListFloat)
    ASCENDSIM_ATTR(const std::vector<DataType>&, SetListDataType)
    ASCENDSIM_ATTR(std::vector<Tensor*>&, SetListTensor)
#undef ASCENDSIM_ATTR

    // With the kinds "shape" and "shape_list". Any other kind adds nothing.
    NodeDefBuilder& Attr(std::string name, const std::vector<int64_t>& dims, std::string kind)
    {
        AttrValue attribute;
        attribute.GetTensorShape()->SetDimSizes(dims);
        if (kind == "shape") node_->AddAttrs(name, &attribute);
        return *this;
    }
    NodeDefBuilder& Attr(std::string name, const std::vector<std::vector<int64_t>>& shapes, std::string kind)
    {
        AttrValue attribute;
        for (const auto& dims : shapes) attribute.AddListTensorShape()->SetDimSizes(dims);
        if (kind == "shape_list") node_->AddAttrs(name, &attribute);
        return *this;
    }

private:
    NodeDefBuilder& Describe(std::shared_ptr<Tensor> tensor, const InputOutputNode& given)
    {
        CpuKernelUtils::SetTensorName(given.node, tensor);
        tensor->GetTensorShape()->SetDimSizes(given.dims), tensor->GetTensorShape()->SetFormat(given.format);
        uint64_t bytes = given.data == nullptr ? 0 : GetSizeByDataType(given.d_type);
        for (int64_t dim : given.dims) bytes *= dim;
        tensor->SetDataType(given.d_type), tensor->SetData(given.data), tensor->SetDataSize(bytes);
        return *this;
    }

    NodeDef* node_;
};

}  // namespace aicpu
