// The host functions of a library's operators, and the one function through which the machine runs them.
#pragma once
#include <deque>

#include "ascendsim/operators/context.h"
#include "ascendsim/operators/records.h"

// Each library has its own operators, even if another has one of the same name.
#define ASCENDSIM_PER_LIBRARY __attribute__((visibility("hidden")))

namespace ascendsim {
namespace operators {

using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);
using ParseFunction = ge::graphStatus (*)(gert::TilingParseContext*);
using InferShapeFunction = ge::graphStatus (*)(gert::InferShapeContext*);
using InferTypeFunction = ge::graphStatus (*)(gert::InferDataTypeContext*);

struct Operator {
    // The machine reads these two.
    const char* archive = nullptr;
    uint64_t (*serve)(Operator*, uint64_t request, uint64_t size) = nullptr;

    const char* type = nullptr;
    TilingFunction tiling = nullptr;
    InferShapeFunction inferShape = nullptr;
    InferTypeFunction inferType = nullptr;
    ParseFunction parse = nullptr;
    void* (*makeCompileInfo)() = nullptr;
    void* compileInfo = nullptr;
    std::vector<int32_t> valueInputs;
};

ASCENDSIM_PER_LIBRARY inline Operator& OperatorNamed(const char* type)
{
    static auto& all = *new std::deque<Operator>;
    for (Operator& each : all) {
        if (std::strcmp(each.type, type) == 0) return each;
    }
    all.emplace_back();
    all.back().type = type;
    return all.back();
}

// As in host/ops/host_functions.py.
enum Request : uint64_t { RESERVE, VALUE_INPUTS, TILE, INFER_SHAPES, INFER_TYPES };
constexpr int64_t kNoFunction = -1;

inline int64_t Tile(Operator& self, const int64_t* call, std::vector<int64_t>& answer)
{
    if (!self.tiling) return kNoFunction;
    if (self.parse && !self.compileInfo) {
        void* info = self.makeCompileInfo();
        gert::TilingParseContext context(self.type, call, info);
        if (const ge::graphStatus status = self.parse(&context)) return status;
        self.compileInfo = info;
    }
    gert::TilingContext context(self.type, call, self.compileInfo);
    IsTiling() = true;
    const ge::graphStatus status = self.tiling(&context);
    IsTiling() = false;
    UpdateCopies(), Copies().clear();
    context.WriteResult_(answer);
    return status;
}

template <class Context>
int64_t Infer(ge::graphStatus (*function)(Context*), const char* type, const int64_t* call,
              std::vector<int64_t>& answer)
{
    if (!function) return kNoFunction;
    Context context(type, call);
    const ge::graphStatus status = function(&context);
    for (const gert::Tensor& output : context.Outputs_()) {
        const gert::Shape& shape = output.GetOriginShape();
        answer.insert(answer.end(), {output.GetDataType(), int64_t(shape.GetDimNum())});
        answer.insert(answer.end(), &shape[0], &shape[0] + shape.GetDimNum());
    }
    return status;
}

// RESERVE gives room for `size` words, where the machine then describes a call. The other requests give the address
// of their answer: its length in words, a status, and the rest.
inline uint64_t Serve(Operator* self, uint64_t request, uint64_t size)
{
    static thread_local std::vector<int64_t> call, answer;
    if (request == RESERVE) return call.resize(size), reinterpret_cast<uint64_t>(call.data());
    answer.assign(2, 0);
    int64_t status = 0;
    if (request == VALUE_INPUTS) answer.insert(answer.end(), self->valueInputs.begin(), self->valueInputs.end());
    if (request == TILE) status = Tile(*self, call.data(), answer);
    if (request == INFER_SHAPES) status = Infer(self->inferShape, self->type, call.data(), answer);
    if (request == INFER_TYPES) status = Infer(self->inferType, self->type, call.data(), answer);
    answer[0] = answer.size(), answer[1] = status;
    return reinterpret_cast<uint64_t>(answer.data());
}

}  // namespace operators
}  // namespace ascendsim

namespace gert {

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    using TilingKernelFunc = ascendsim::operators::TilingFunction;
    using InferShapeKernelFunc = ascendsim::operators::InferShapeFunction;
    using InferDataTypeKernelFunc = ascendsim::operators::InferTypeFunction;
    using TilingParseFunc = ascendsim::operators::ParseFunction;

    ASCENDSIM_PER_LIBRARY explicit OpImplRegisterV2(const char* type) : self_(ascendsim::operators::OperatorNamed(type))
    {
    }
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t = 0) { return self_.tiling = function, *this; }
    template <class Info> OpImplRegisterV2& TilingParse(TilingParseFunc function)
    {
        self_.makeCompileInfo = []() -> void* { return new Info(); };
        return self_.parse = function, *this;
    }
    OpImplRegisterV2& InferShape(InferShapeKernelFunc function) { return self_.inferShape = function, *this; }
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function) { return self_.inferType = function, *this; }
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput()
    {
        return InferDataType([](InferDataTypeContext* context) {
            for (size_t i = 0; i < context->GetOutputsNum(); ++i)
                context->SetOutputDataType(i, context->GetInputDataType(0));
            return ge::GRAPH_SUCCESS;
        });
    }
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs)
    {
        return self_.valueInputs.insert(self_.valueInputs.end(), inputs), *this;
    }
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                                 std::initializer_list<TilingPlacement> = {})
    {
        return InputsDataDependency(inputs);
    }

    // Only graphs use these.
    OpImplRegisterV2& InferShapeRange(ge::graphStatus (*)(InferShapeRangeContext*)) { return *this; }
    OpImplRegisterV2& GenSimplifiedKey(ge::graphStatus (*)(TilingContext*, char*)) { return *this; }
    OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }
    OpImplRegisterV2& HostInputs(std::initializer_list<int32_t>) { return *this; }
    OpImplRegisterV2& NullableOutputs(std::initializer_list<int32_t>) { return *this; }
    template <class... Default> OpImplRegisterV2& PrivateAttr(const char*, const Default&...) { return *this; }

private:
    ascendsim::operators::Operator& self_;
};

}  // namespace gert

#define ASCENDSIM_REGISTER_AS(number, type) \
    __attribute__((unused)) static ::gert::OpImplRegisterV2 ascendsim_registered_##number = \
        ::gert::OpImplRegisterV2(type)
#define ASCENDSIM_REGISTER(number, type) ASCENDSIM_REGISTER_AS(number, type)
#define IMPL_OP(Type) ASCENDSIM_REGISTER(__COUNTER__, #Type)
#define IMPL_OP_OPTILING(Type) ASCENDSIM_REGISTER(__COUNTER__, #Type)
#define IMPL_OP_INFERSHAPE(Type) ASCENDSIM_REGISTER(__COUNTER__, #Type)
// Only graphs move tiling to the device.
#define DEVICE_IMPL_OP_OPTILING(Type) ASCENDSIM_REGISTER(__COUNTER__, "device " #Type)
