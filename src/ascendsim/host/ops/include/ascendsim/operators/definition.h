// OpDef and its parts. They only record what they are told, as JSON; host/ops/descriptions.py gives it meaning.
#pragma once
#include <cstdio>
#include <deque>

#include "ascendsim/operators/registry.h"
#include "graph/operator.h"

namespace ascendsim {
namespace operators {

inline std::string Json(const char* text)
{
    std::string quoted = "\"";
    for (; *text; ++text) {
        char escaped[8] = {*text};
        if (*text == '"' || *text == '\\' || uint8_t(*text) < ' ')
            std::snprintf(escaped, sizeof escaped, "\\u%04x", *text);
        quoted += escaped;
    }
    return quoted + '"';
}
// As text, since JSON has no infinity.
inline std::string Json(float value)
{
    char text[32];
    return std::snprintf(text, sizeof text, "\"%.9g\"", value), text;
}
template <class T> typename std::enable_if<!std::is_class<T>::value, std::string>::type Json(const T& value)
{
    return std::to_string(int64_t(value));
}
template <class T> auto Json(const T& value) -> decltype(value.Json_()) { return value.Json_(); }
template <class T> std::string Json(const std::vector<T>& items);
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
        for (const std::string& value : std::vector<std::string>{Json(values)...}) fields_ += value + ',';
        fields_ += "null]";
        return static_cast<Self&>(*this);
    }
    std::string fields_;
};

template <class Part> Part& Named(std::deque<Part>& parts, const char* name)
{
    for (Part& part : parts)
        if (part.name_ == name) return part;
    return parts.emplace_back(name), parts.back();
}

}  // namespace operators
}  // namespace ascendsim

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
}

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class DependScope { ALL = 0, TILING = 1 };
enum class FollowType { ALL = 0, DTYPE = 1, FORMAT = 2, SHAPE = 3 };
enum class FormatCheckOption { DEFAULT = 0, STRICT = 1 };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class HcclServerType { AICPU, AICORE, CCU };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

// An output's initial value, for one of its types.
struct ScalarVar {
    template <class T> ScalarVar(ScalarType type, T number)
    {
        using ascendsim::operators::Json;
        json_ =
            '[' + Json(type) + ',' + (type >= ScalarType::FLOAT32 ? Json(float(number)) : Json(int64_t(number))) + ']';
    }
    std::string Json_() const { return json_; }
    std::string json_;
};

#define ASCENDSIM_FLAG(Name) \
    Self& Name() { return Set(#Name); }
#define ASCENDSIM_VALUE(Name, ...) \
    Self& Name(__VA_ARGS__ value) { return Set(#Name, value); }

class OpParamDef : public ascendsim::operators::Record<OpParamDef> {
    using Self = OpParamDef;

public:
    using Record::Record;
    ASCENDSIM_VALUE(ParamType, Option)
    ASCENDSIM_VALUE(DataType, std::vector<ge::DataType>)
    ASCENDSIM_VALUE(DataTypeList, std::vector<ge::DataType>)
    ASCENDSIM_VALUE(DataTypeForBinQuery, std::vector<ge::DataType>)
    ASCENDSIM_VALUE(Format, std::vector<ge::Format>)
    ASCENDSIM_VALUE(FormatList, std::vector<ge::Format>)
    ASCENDSIM_VALUE(FormatForBinQuery, std::vector<ge::Format>)
    ASCENDSIM_VALUE(UnknownShapeFormat, std::vector<ge::Format>)
    ASCENDSIM_VALUE(InitValue, uint64_t)
    ASCENDSIM_VALUE(InitValue, const std::vector<ScalarVar>&)
    ASCENDSIM_VALUE(To, ge::DataType)
    ASCENDSIM_VALUE(To, const char*)
    ASCENDSIM_VALUE(Version, uint32_t)
    ASCENDSIM_FLAG(AutoContiguous)
    ASCENDSIM_FLAG(IgnoreContiguous)
    ASCENDSIM_FLAG(Scalar)
    ASCENDSIM_FLAG(ScalarList)
    ASCENDSIM_FLAG(OutputShapeDependOnCompute)
    Self& InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>(1, value)); }
    Self& ValueDepend(Option option, DependScope scope = DependScope::ALL) { return Set("ValueDepend", option, scope); }
    Self& Follow(const char* input, FollowType type = FollowType::ALL) { return Set("Follow", input, type); }
};

class OpAttrDef : public ascendsim::operators::Record<OpAttrDef> {
    using Self = OpAttrDef;

public:
    using Record::Record;
    ASCENDSIM_VALUE(AttrType, Option)
    ASCENDSIM_VALUE(Version, uint32_t)
#define ASCENDSIM_KIND(Name, ...) ASCENDSIM_FLAG(Name) ASCENDSIM_VALUE(Name, __VA_ARGS__)
    ASCENDSIM_KIND(Bool, bool)
    ASCENDSIM_KIND(Float, float)
    ASCENDSIM_KIND(Int, int64_t)
    ASCENDSIM_KIND(String, const char*)
    ASCENDSIM_KIND(ListBool, std::vector<bool>)
    ASCENDSIM_KIND(ListFloat, std::vector<float>)
    ASCENDSIM_KIND(ListInt, std::vector<int64_t>)
    ASCENDSIM_KIND(ListListInt, std::vector<std::vector<int64_t>>)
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
    using Self = OpAICoreConfig;

public:
    OpAICoreConfig(const char* soc = "") : Record(soc) {}
    ASCENDSIM_VALUE(DynamicCompileStaticFlag, bool)
    ASCENDSIM_VALUE(DynamicFormatFlag, bool)
    ASCENDSIM_VALUE(DynamicRankSupportFlag, bool)
    ASCENDSIM_VALUE(DynamicShapeSupportFlag, bool)
    ASCENDSIM_VALUE(NeedCheckSupportFlag, bool)
    ASCENDSIM_VALUE(PrecisionReduceFlag, bool)
    Self& ExtendCfgInfo(const char* key, const char* value) { return Set(key, value); }
    std::string Json_() const { return Record::Json_().insert(1, Parameters_() + ','); }
};

class OpAICoreDef : public ascendsim::operators::Record<OpAICoreDef> {
    using Self = OpAICoreDef;

public:
    ASCENDSIM_VALUE(LaunchWithZeroEleOutputTensors, bool)
    Self& SetTiling(ascendsim::operators::TilingFunction function) { return tiling_ = function, *this; }
    Self& AddConfig(const char* soc, OpAICoreConfig config = OpAICoreConfig())
    {
        config.name_ = soc;
        return configs_.push_back(config), *this;
    }
    // Only graphs use these.
    Self& SetCheckSupport(optiling::OP_CHECK_FUNC) { return *this; }
    Self& SetOpSelectFormat(optiling::OP_CHECK_FUNC) { return *this; }
    Self& SetOpSupportInfo(optiling::OP_CHECK_FUNC) { return *this; }
    Self& SetOpSpecInfo(optiling::OP_CHECK_FUNC) { return *this; }
    ascendsim::operators::TilingFunction tiling_ = nullptr;
    std::vector<OpAICoreConfig> configs_;
};

// The groups are string attributes that name communicators. The type of server is a hint.
struct OpMC2Def {
    OpMC2Def& HcclGroup(const char* attribute) { return groups_.push_back(attribute), *this; }
    OpMC2Def& HcclGroup(std::vector<const char*> attributes) { return groups_ = attributes, *this; }
    void HcclServerType(enum HcclServerType, const char* = nullptr) {}
    std::vector<const char*> groups_;
};

class OpDef : public ascendsim::operators::Record<OpDef>, public OpParameters {
    using Self = OpDef;

public:
    explicit OpDef(const char* type) : Record(type) {}
    ASCENDSIM_VALUE(FormatMatchMode, FormatCheckOption)
    ASCENDSIM_FLAG(EnableFallBack)
    Self& Comment(CommentSection, const char*) { return *this; }
    OpAttrDef& Attr(const char* name) { return ascendsim::operators::Named(attributes_, name); }
    OpAICoreDef& AICore() { return core_; }
    OpMC2Def& MC2() { return mc2_; }
    Self& SetInferShape(ascendsim::operators::InferShapeFunction function) { return inferShape_ = function, *this; }
    Self& SetInferDataType(ascendsim::operators::InferTypeFunction function) { return inferType_ = function, *this; }
    Self& SetInferShapeRange(ge::graphStatus (*)(gert::InferShapeRangeContext*)) { return *this; }

    std::string Json_() const
    {
        using namespace ascendsim::operators;
        std::string parts = Parameters_() + ",\"attributes\":" + JsonList(attributes_) + ",\"core\":" + core_.Json_();
        parts += ",\"configs\":" + JsonList(core_.configs_) + ",\"groups\":" + JsonList(mc2_.groups_);
        return Record::Json_().insert(1, parts + ',');
    }
    // What OP_ADD does when the library loads.
    ascendsim::operators::Operator* Add_(ascendsim::operators::Operator& self, const char* archive) const
    {
        if (ascendsim::operators::IsDescribing()) std::printf("\nascendsim operator %s\n", Json_().c_str());
        self.archive = archive, self.serve = ascendsim::operators::Serve;
        if (core_.tiling_) self.tiling = core_.tiling_;
        if (inferShape_) self.inferShape = inferShape_;
        if (inferType_) self.inferType = inferType_;
        return &self;
    }

private:
    std::deque<OpAttrDef> attributes_;
    OpAICoreDef core_;
    OpMC2Def mc2_;
    ascendsim::operators::InferShapeFunction inferShape_ = nullptr;
    ascendsim::operators::InferTypeFunction inferType_ = nullptr;
};
#undef ASCENDSIM_FLAG
#undef ASCENDSIM_VALUE

}  // namespace ops

// The archive holds the description and the kernels. A library that has none refuses the operator's calls.
#define OP_ADD(Type, ...) \
    extern "C" __attribute__((weak)) ASCENDSIM_PER_LIBRARY const char ascendsim_archive_of_##Type[]; \
    static const void* const ascendsim_added_##Type = \
        Type(#Type).Add_(::ascendsim::operators::OperatorNamed(#Type), ascendsim_archive_of_##Type); \
    extern "C" __attribute__((visibility("default"))) const void* ascendsim_operator_##Type() \
    { \
        return ascendsim_added_##Type; \
    } \
    static_assert(true, "")
