// The nodes of a graph, and REG_OP, which makes a class for each type of node. They only record what they are told.
#pragma once
#include <set>

#include "graph_json.h"

namespace ge {

class Operator {
public:
    using OpInt = int64_t;
    using OpFloat = float;
    using OpBool = bool;
    using OpString = std::string;
    using OpType = DataType;
    using OpTensor = Tensor;
    using OpListInt = std::vector<int64_t>;
    using OpListFloat = std::vector<float>;
    using OpListBool = std::vector<bool>;
    using OpListString = std::vector<std::string>;
    using OpListType = std::vector<DataType>;
    using OpListTensor = std::vector<Tensor>;
    using OpListListInt = std::vector<OpListInt>;

    Operator() = default;
    Operator(const std::string& name, const std::string& type) { node_->name = name, node_->type = type; }
    std::string GetName() const { return node_->name; }
    graphStatus GetName(AscendString& name) const { return name = node_->name.c_str(), GRAPH_SUCCESS; }
    std::string GetOpType() const { return node_->type; }

    template <class T> Operator& SetAttr(const std::string& name, const T& value)
    {
        return node_->attributes[name] = ascendsim::graphs::Json(value), *this;
    }
    // `output` is the index of an output tensor of the source, or the name of an output.
    template <class Output = uint32_t>
    Operator& SetInput(const std::string& name, const Operator& source, const Output& output = 0)
    {
        return Connect_(name, 0, source, output);
    }
    Operator& AddControlInput(const Operator& source) { return node_->after.push_back(source.node_), *this; }
    graphStatus UpdateInputDesc(const std::string& name, const TensorDesc& desc)
    {
        return UpdateDynamicInputDesc(name, 0, desc);
    }
    graphStatus UpdateOutputDesc(const std::string& name, const TensorDesc& desc)
    {
        return UpdateDynamicOutputDesc(name, 0, desc);
    }
    graphStatus UpdateDynamicInputDesc(const std::string& name, uint32_t index, const TensorDesc& desc)
    {
        return node_->inputs[{name, index}].desc = std::make_shared<TensorDesc>(desc), GRAPH_SUCCESS;
    }
    graphStatus UpdateDynamicOutputDesc(const std::string& name, uint32_t index, const TensorDesc& desc)
    {
        return node_->outputs[{name, index}].desc = std::make_shared<TensorDesc>(desc), GRAPH_SUCCESS;
    }
    TensorDesc GetInputDescByName(const std::string& name) const { return Desc_(node_->inputs, name); }
    TensorDesc GetOutputDescByName(const std::string& name) const { return Desc_(node_->outputs, name); }

    // Adds this node to `nodes`, after those that it needs. Gives its place there.
    size_t Describe_(std::vector<ascendsim::graphs::Fields>& nodes, std::map<const void*, size_t>& places) const
    {
        using ascendsim::graphs::Fields, ascendsim::graphs::Json;
        if (!places.emplace(node_.get(), SIZE_MAX).second) return places[node_.get()];
        for (const auto& earlier : node_->after) Operator(earlier).Describe_(nodes, places);
        const auto describe = [&](const Ports& ports) {
            std::vector<Fields> described;
            for (const auto& [key, port] : ports) {
                described.push_back({{"name", Json(key.first)}, {"desc", port.desc ? Json(*port.desc) : "null"}});
                if (!port.source) continue;
                described.back()["source"] = Json(Operator(port.source).Describe_(nodes, places));
                described.back()["output"] = port.output;
            }
            return Json(described);
        };
        const std::string inputs = describe(node_->inputs);
        nodes.push_back({{"name", Json(node_->name)},
                         {"type", Json(node_->type)},
                         {"input_names", Json(node_->inputNames)},
                         {"output_names", Json(node_->outputNames)},
                         {"attribute_names", Json(node_->attributeNames)},
                         {"inputs", inputs},
                         {"outputs", describe(node_->outputs)},
                         {"attributes", Json(node_->attributes)}});
        return places[node_.get()] = nodes.size() - 1;
    }

protected:
    // A line of REG_OP becomes a member of this type. Members are made in order, so the lines are recorded in order.
    struct Line_ {
        Line_ End_() const { return {}; }
    };
    Line_ Input_(const char* name) { return node_->inputNames.push_back(name), Line_(); }
    Line_ Output_(const char* name, uint32_t count)
    {
        return node_->outputNames.push_back(name), AddOutputs_(name, count), Line_();
    }
    Line_ Attribute_(const char* name) { return node_->attributeNames.push_back(name), Line_(); }
    template <class T> Line_ Attribute_(const char* name, const T& value)
    {
        return SetAttr(name, value), Attribute_(name);
    }
    void AddOutputs_(const char* name, uint32_t count)
    {
        while (count--) node_->outputs[{name, count}];
    }
    template <class Output>
    Operator& Connect_(const std::string& name, uint32_t index, const Operator& source, const Output& output)
    {
        Port& port = node_->inputs[{name, index}];
        return port.source = source.node_, port.output = ascendsim::graphs::Json(output), *this;
    }

private:
    struct Node;
    struct Port {
        std::shared_ptr<TensorDesc> desc;
        std::shared_ptr<Node> source;
        std::string output;
    };
    using Ports = std::map<std::pair<std::string, uint32_t>, Port>;
    struct Node {
        std::string name, type;
        std::vector<std::string> inputNames, outputNames, attributeNames;
        Ports inputs, outputs;
        ascendsim::graphs::Fields attributes;
        std::vector<std::shared_ptr<Node>> after;
    };
    explicit Operator(std::shared_ptr<Node> node) : node_(node) {}
    static TensorDesc Desc_(const Ports& ports, const std::string& name)
    {
        const auto found = ports.find({name, 0});
        return found != ports.end() && found->second.desc ? *found->second.desc : TensorDesc();
    }
    std::shared_ptr<Node> node_ = std::make_shared<Node>();
};

}  // namespace ge

// The types that a prototype allows are not checked. Those of the OpDef are.
// clang-format off
#define REG_OP(Type) \
    namespace op { \
    struct Type : ::ge::Operator { \
        using Self_ = Type; \
        explicit Type(const std::string& name = #Type) : Operator(name, #Type) {} \
        explicit Type(const char* name) : Operator(name, #Type) {} \
        explicit Type(const ::ge::AscendString& name) : Operator(name.GetString(), #Type) {} \
        Line_ first_ = Line_()
#define INPUT(x, ...) End_(); \
    template <class Output = uint32_t> Self_& set_input_##x(const Operator& source, const Output& output = 0) \
        { return SetInput(#x, source, output), *this; } \
    Self_& set_input_##x##_by_name(const Operator& source, const char* output) { return set_input_##x(source, output); } \
    ::ge::graphStatus update_input_desc_##x(const ::ge::TensorDesc& desc) { return UpdateInputDesc(#x, desc); } \
    ::ge::TensorDesc get_input_desc_##x() const { return GetInputDescByName(#x); } \
    Line_ input_##x##_ = Input_(#x)
#define OPTIONAL_INPUT(x, ...) INPUT(x)
#define DYNAMIC_INPUT(x, ...) End_(); \
    Self_& create_dynamic_input_##x(uint32_t, bool = true) { return *this; } \
    Self_& create_dynamic_input_byindex_##x(uint32_t, size_t) { return *this; } \
    template <class Output = uint32_t> \
    Self_& set_dynamic_input_##x(uint32_t index, const Operator& source, const Output& output = 0) \
        { return Connect_(#x, index, source, output), *this; } \
    ::ge::graphStatus update_dynamic_input_desc_##x(uint32_t index, const ::ge::TensorDesc& desc) \
        { return UpdateDynamicInputDesc(#x, index, desc); } \
    Line_ input_##x##_ = Input_(#x)
#define OUTPUT(x, ...) End_(); \
    ::ge::graphStatus update_output_desc_##x(const ::ge::TensorDesc& desc) { return UpdateOutputDesc(#x, desc); } \
    ::ge::TensorDesc get_output_desc_##x() const { return GetOutputDescByName(#x); } \
    Line_ output_##x##_ = Output_(#x, 1)
#define DYNAMIC_OUTPUT(x, ...) End_(); \
    Self_& create_dynamic_output_##x(uint32_t count, bool = true) { return AddOutputs_(#x, count), *this; } \
    ::ge::graphStatus update_dynamic_output_desc_##x(uint32_t index, const ::ge::TensorDesc& desc) \
        { return UpdateDynamicOutputDesc(#x, index, desc); } \
    Line_ output_##x##_ = Output_(#x, 0)
#define ASCENDSIM_ATTRIBUTE_SETTER(x, Kind) End_(); \
    Self_& set_attr_##x(const Op##Kind& value) { return SetAttr(#x, value), *this; }
#define REQUIRED_ATTR(x, Kind) ASCENDSIM_ATTRIBUTE_SETTER(x, Kind) Line_ attribute_##x##_ = Attribute_(#x)
#define ATTR(x, Kind, ...) ASCENDSIM_ATTRIBUTE_SETTER(x, Kind) \
    static Op##Kind default_##x##_() { return __VA_ARGS__; } \
    Line_ attribute_##x##_ = Attribute_(#x, default_##x##_())
#define DATATYPE(...) End_()
#define OP_END_FACTORY_REG(Type) End_(); }; }

namespace ge {
REG_OP(Data).INPUT(x).OUTPUT(y).ATTR(index, Int, 0).OP_END_FACTORY_REG(Data)
REG_OP(Const).OUTPUT(y).REQUIRED_ATTR(value, Tensor).OP_END_FACTORY_REG(Const)
REG_OP(Constant).OUTPUT(y).REQUIRED_ATTR(value, Tensor).OP_END_FACTORY_REG(Constant)
REG_OP(Variable).INPUT(x).OUTPUT(y).ATTR(index, Int, 0).REQUIRED_ATTR(value, Tensor).OP_END_FACTORY_REG(Variable)
}
// clang-format on
