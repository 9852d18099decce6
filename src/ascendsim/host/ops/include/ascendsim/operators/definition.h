// OpDef and its parts. They only record what they are told, as JSON; host/ops/descriptions.py gives it meaning.
#pragma once
#include <cstdio>
#include <deque>

#include "ascendsim/operators/context.h"

namespace ascendsim::operators {

inline std::string Json(const char* text) { return '"' + std::string(text) + '"'; }
template <class T> std::string Json(const T& value)
{
    if constexpr (std::is_floating_point_v<T>) {
        char text[32];
        return std::snprintf(text, sizeof text, "\"%.9g\"", value), text;
    } else if constexpr (std::is_class_v<T>) {
        return value.Json_();
    } else {
        return std::to_string(int64_t(value));
    }
}
template <class Items> std::string JsonList(const Items& items)
{
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ",") + Json(typename Items::value_type(item));
    return '[' + text + ']';
}
template <class T> std::string Json(const std::vector<T>& items) { return JsonList(items); }

template <class Self> class Record {
public:
    explicit Record(const char* name = "") : name_(name) {}
    std::string Json_() const { return "{\"name\":" + Json(name_.c_str()) + fields_ + '}'; }
    Self& Comment(const char*) { return static_cast<Self&>(*this); }
    std::string name_;

protected:
    template <class... Values> Self& Set(const char* key, const Values&... values)
    {
        fields_ += ',' + Json(key) + ":[";
        ((fields_ += Json(values) + ','), ...);
        fields_ += "null]";
        return static_cast<Self&>(*this);
    }
    std::string fields_;
};

template <class Part> Part& Named(std::deque<Part>& parts, const char* name)
{
    for (Part& part : parts)
        if (part.name_ == name) return part;
    return parts.emplace_back(name);
}

using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);

// What IMPL_OP_OPTILING and its kin make.
struct Implementation {
    explicit Implementation(const char* name) : name_(name) {}
    static Implementation& Of(const char* name)
    {
        static std::deque<Implementation> all;
        return Named(all, name);
    }
    Implementation& Tiling(TilingFunction function) { return tiling = function, *this; }
    Implementation& InferShape(ge::graphStatus (*)(gert::InferShapeContext*)) { return *this; }
    Implementation& InferDataType(ge::graphStatus (*)(gert::InferDataTypeContext*)) { return *this; }
    std::string name_;
    TilingFunction tiling = nullptr;
};

}  // namespace ascendsim::operators

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class DependScope { ALL = 0, TILING = 1 };
enum class FollowType { ALL = 0, DTYPE = 1, FORMAT = 2, SHAPE = 3 };
enum class FormatCheckOption { DEFAULT = 0, STRICT = 1 };

#define ASCENDSIM_FLAG(Name) \
    auto& Name() { return Set(#Name); }
#define ASCENDSIM_VALUE(Name, ...) \
    auto& Name(__VA_ARGS__ value) { return Set(#Name, value); }

class OpParamDef : public ascendsim::operators::Record<OpParamDef> {
public:
    using Record::Record;
    ASCENDSIM_VALUE(ParamType, Option)
    ASCENDSIM_VALUE(DataType, std::vector<ge::DataType>)
    ASCENDSIM_VALUE(DataTypeList, std::vector<ge::DataType>)
    ASCENDSIM_VALUE(Format, std::vector<ge::Format>)
    ASCENDSIM_VALUE(FormatList, std::vector<ge::Format>)
    ASCENDSIM_VALUE(UnknownShapeFormat, std::vector<ge::Format>)
    ASCENDSIM_VALUE(InitValue, uint64_t)
    ASCENDSIM_FLAG(AutoContiguous)
    ASCENDSIM_FLAG(IgnoreContiguous)
    ASCENDSIM_FLAG(Scalar)
    ASCENDSIM_FLAG(ScalarList)
    ASCENDSIM_FLAG(OutputShapeDependOnCompute)
    auto& ValueDepend(Option option, DependScope scope = DependScope::ALL) { return Set("ValueDepend", option, scope); }
    auto& Follow(const char* input, FollowType type = FollowType::ALL) { return Set("Follow", input, type); }
};

class OpAttrDef : public ascendsim::operators::Record<OpAttrDef> {
public:
    using Record::Record;
    ASCENDSIM_VALUE(AttrType, Option)
#define ASCENDSIM_KIND(Name, ...) ASCENDSIM_FLAG(Name) ASCENDSIM_VALUE(Name, __VA_ARGS__)
    ASCENDSIM_KIND(Bool, bool)
    ASCENDSIM_KIND(Float, float)
    ASCENDSIM_KIND(Int, int64_t)
    ASCENDSIM_KIND(String, const char*)
    ASCENDSIM_KIND(ListBool, std::vector<bool>)
    ASCENDSIM_KIND(ListFloat, std::vector<float>)
    ASCENDSIM_KIND(ListInt, std::vector<int64_t>)
#undef ASCENDSIM_KIND
};

struct OpParameters {
    OpParamDef& Input(const char* name) { return ascendsim::operators::Named(inputs_, name); }
    OpParamDef& Output(const char* name) { return ascendsim::operators::Named(outputs_, name); }
    std::string Parameters_() const
    {
        using ascendsim::operators::JsonList;
        return "\"inputs\":" + JsonList(inputs_) + ",\"outputs\":" + JsonList(outputs_);
    }
    std::deque<OpParamDef> inputs_, outputs_;
};

class OpAICoreConfig : public ascendsim::operators::Record<OpAICoreConfig>, public OpParameters {
public:
    using Record::Record;
    ASCENDSIM_VALUE(DynamicCompileStaticFlag, bool)
    ASCENDSIM_VALUE(DynamicFormatFlag, bool)
    ASCENDSIM_VALUE(DynamicRankSupportFlag, bool)
    ASCENDSIM_VALUE(DynamicShapeSupportFlag, bool)
    ASCENDSIM_VALUE(NeedCheckSupportFlag, bool)
    ASCENDSIM_VALUE(PrecisionReduceFlag, bool)
    auto& ExtendCfgInfo(const char* key, const char* value) { return Set(key, value); }
    std::string Json_() const { return Record::Json_().insert(1, Parameters_() + ','); }
};

class OpAICoreDef : public ascendsim::operators::Record<OpAICoreDef> {
public:
    ASCENDSIM_VALUE(LaunchWithZeroEleOutputTensors, bool)
    OpAICoreDef& SetTiling(ascendsim::operators::TilingFunction function) { return tiling_ = function, *this; }
    OpAICoreDef& AddConfig(const char* soc, OpAICoreConfig config = OpAICoreConfig())
    {
        config.name_ = soc;
        return configs_.push_back(config), *this;
    }
    ascendsim::operators::TilingFunction tiling_ = nullptr;
    std::vector<OpAICoreConfig> configs_;
};

class OpDef : public ascendsim::operators::Record<OpDef>, public OpParameters {
public:
    explicit OpDef(const char* type) : Record(type) {}
    ASCENDSIM_VALUE(FormatMatchMode, FormatCheckOption)
    ASCENDSIM_FLAG(EnableFallBack)
    OpAttrDef& Attr(const char* name) { return ascendsim::operators::Named(attributes_, name); }
    OpAICoreDef& AICore() { return core_; }
    OpDef& SetInferShape(ge::graphStatus (*)(gert::InferShapeContext*)) { return *this; }
    OpDef& SetInferDataType(ge::graphStatus (*)(gert::InferDataTypeContext*)) { return *this; }
    std::string Json_() const
    {
        using namespace ascendsim::operators;
        std::string parts = Parameters_() + ",\"attributes\":" + JsonList(attributes_) + ",\"core\":" + core_.Json_();
        return Record::Json_().insert(1, parts + ",\"configs\":" + JsonList(core_.configs_) + ',');
    }

private:
    std::deque<OpAttrDef> attributes_;
    OpAICoreDef core_;
};
#undef ASCENDSIM_FLAG
#undef ASCENDSIM_VALUE

}  // namespace ops

// The build runs the host sources once with this defined, and reads the lines that they print.
#ifdef ASCENDSIM_DESCRIBING
#define OP_ADD(Type, ...) \
    static const int ascendsim_described_##Type = std::printf("\nascendsim operator %s\n", Type(#Type).Json_().c_str())
#else
#define OP_ADD(Type, ...) \
    extern "C" ::ascendsim::operators::TilingFunction ascendsim_tiling_of_##Type() \
    { \
        auto function = Type(#Type).AICore().tiling_; \
        return function ? function : ::ascendsim::operators::Implementation::Of(#Type).tiling; \
    } \
    static_assert(true, "")
#endif

#define ASCENDSIM_IMPLEMENT(Type, kind, name) \
    [[maybe_unused]] static auto& ascendsim_##kind##_##Type = ::ascendsim::operators::Implementation::Of(name)
#define IMPL_OP(Type) ASCENDSIM_IMPLEMENT(Type, all, #Type)
#define IMPL_OP_OPTILING(Type) ASCENDSIM_IMPLEMENT(Type, tiling, #Type)
#define IMPL_OP_INFERSHAPE(Type) ASCENDSIM_IMPLEMENT(Type, shapes, #Type)
// Only graphs move tiling to the device.
#define DEVICE_IMPL_OP_OPTILING(Type) ASCENDSIM_IMPLEMENT(Type, device, "device " #Type)
