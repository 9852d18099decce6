// Runs one l0op function on x, a float tensor of shape [3, 4], and y, one of shape [4].
#include "aclnn_kernels/cast.h"
#include "aclnn_kernels/contiguous.h"
#include "aclnn_kernels/pad.h"
#include "aclnn_kernels/reshape.h"
#include "aclnn_kernels/slice.h"
#include "aclnn_kernels/transdata.h"
#include "aclnn_kernels/transpose.h"
#include "opdev/framework_op.h"
#include "opdev/tensor_view_utils.h"

using T = const aclTensor*;
using Ints = const aclIntArray*;
using E = aclOpExecutor*;
#define UNARY(X) X(Abs) X(Neg) X(Exp) X(Sqrt) X(Rsqrt) X(Reciprocal) X(Square) X(Sin) X(Cos) X(Trunc) X(LogicalNot) X(ZerosLike) X(OnesLike)
#define BINARY(X) \
    X(Add) X(Sub) X(Mul) X(Div) X(RealDiv) X(Pow) X(Maximum) X(Minimum) X(Equal) X(NotEqual) X(Less) X(LessEqual) X(Greater) \
    X(GreaterEqual) X(LogicalAnd) X(LogicalOr)
#define REDUCING(X) X(ReduceSumOp) X(ReduceMean) X(ReduceMin) X(ReduceAny) X(ReduceAll)

namespace l0op {
#define X(Name) T Name(T, E);
UNARY(X)
#undef X
#define X(Name) T Name(T, T, E);
BINARY(X) X(TensorMove)
#undef X
#define X(Name) T Name(T, Ints, bool, E);
REDUCING(X)
#undef X
T ReduceMax(T, Ints, bool, bool, E), BroadcastTo(T, Ints, E), Fill(T, T, Ints, E), UnsqueezeNd(T, Ints, E), SqueezeNd(T, int64_t, E);
T Muls(T, float, E), Axpy(T, T, float, E), Log(T, float, float, float, E), SelectV2(T, T, T, E), MaskedFill(T, T, T, E);
T Cumsum(T, T, bool, bool, E), Arange(const aclScalar*, const aclScalar*, const aclScalar*, T, bool, E);
aclTensor* ConcatD(const aclTensorList*, int64_t, E);
const aclTensorList* SplitV(T, Ints, int64_t, E);
const std::tuple<aclTensor*, aclTensor*> Sort(T, int64_t, bool, bool, op::DataType, E);

static T Apply(const std::string& name, T x, T y, E e)
{
    using namespace ge;
    const auto ints = [&](op::FVector<int64_t> values) { return e->AllocIntArray(values.data(), values.size()); };
    const auto host = [&](op::FVector<int64_t> values) { return e->ConvertToTensor(ints(values), DT_INT32); };
    const auto number = [&](double value) { return e->ConvertToTensor(e->AllocScalar(value), DT_FLOAT); };
#define X(Name) if (name == #Name) return Name(x, e);
    UNARY(X)
#undef X
#define X(Name) if (name == #Name) return Name(x, y, e);
    BINARY(X)
#undef X
#define X(Name) if (name == #Name) return Name(x, ints({-1}), true, e);
    REDUCING(X)
#undef X
    if (name == "ReduceMax") return ReduceMax(x, ints({}), false, false, e);
    if (name == "Div of integers") return Div(Cast(Muls(x, 4, e), DT_INT32, e), host({2, -3, 4, -5}), e);
    if (name == "Axpy") return Axpy(x, y, 0.5f, e);
    if (name == "Log") return Log(x, 2, 3, 20, e);
    if (name == "SelectV2") return SelectV2(Less(x, y, e), x, Neg(y, e), e);
    if (name == "select unwritten") return SelectV2(Less(x, y, e), x, e->AllocTensor(x->GetViewShape(), DT_FLOAT), e);
    if (name == "MaskedFill") return MaskedFill(x, Less(x, y, e), number(9), e);
    if (name == "Cumsum") return Cumsum(x, host({0}), true, true, e);
    if (name == "Sort") return std::get<1>(Sort(Trunc(x, e), -1, true, true, DT_INT64, e));
    if (name == "Arange") return Arange(e->AllocScalar(7), e->AllocScalar(1), e->AllocScalar(-2), x, true, e);
    if (name == "Fill") return Fill(host({2, 3}), number(1.5), ints({2, 3}), e);
    if (name == "BroadcastTo") return BroadcastTo(y, ints({2, 4}), e);
    if (name == "Transpose") return Transpose(x, ints({1, 0}), e);
    if (name == "Slice") return Slice(x, ints({1, 1}), ints({-1, 2}), e);
    if (name == "Pad") return Pad(x, host({1, 0, 0, 2}), e);
    if (name == "Reshape") return Reshape(x, op::Shape{-1, 2, 3}, e);
    if (name == "UnsqueezeNd") return UnsqueezeNd(x, ints({-1, 0}), e);
    if (name == "SqueezeNd") return SqueezeNd(Reshape(x, ints({1, 12, 1}), e), 2, e);
    if (name == "SplitV") return (*SplitV(x, ints({1, 3}), 1, e))[1];
    if (name == "TensorMove") return TensorMove(x, e->AllocTensor(x->GetViewShape(), DT_FLOAT), e);
    if (name == "ConcatD") {
        const T parts[] = {x, UnsqueezeNd(y, ints({0}), e)};
        return ConcatD(e->AllocTensorList(parts, 2), 0, e);
    }
    if (name == "TransData") {
        const T blocks = TransData(Pad(x, host({14, 0, 15, 0}), e), FORMAT_FRACTAL_NZ, 0, e);
        return ReFormat(e->CreateView(blocks, blocks->GetStorageShape(), 0), FORMAT_ND);
    }
    if (name == "TransData and back") {
        const T image = ReFormat(Reshape(x, ints({1, 3, 2, 2}), e), FORMAT_NCHW, e);
        const T plain = ReFormat(TransData(TransData(image, FORMAT_NC1HWC0, 1, e), FORMAT_NCHW, 1, e), FORMAT_ND, e);
        return TransData(Neg(TransData(plain, FORMAT_FRACTAL_NZ, 0, e), e), FORMAT_ND, 0, e);
    }
    if (name == "CopyNpuToNpu") {
        const T copy = e->AllocTensor({2}, DT_FLOAT);
        return op::CopyNpuToNpu(e->CreateView(x, {2}, 5), copy, e) == 0 ? copy : nullptr;
    }
    if (name == "no Contiguous") {
        aclTensor* columns = e->CreateView(x, {4, 3}, 0);
        columns->SetViewStrides({1, 4});
        return op::IsContiguous(columns) || !op::CanPickViewAsContiguous(columns) ? nullptr : Neg(columns, e);
    }
    if (name == "host tensor") {
        aclTensor* values = e->AllocHostTensor({3}, DT_INT32);
        static_cast<int32_t*>(values->GetData())[0] = 5;
        values->SetData(1, 6.5, DT_INT32);
        values->SetData(2, e->AllocScalar(op::fp16_t(7.0f))->ToInt64(), DT_INT32);
        return values;
    }
    if (name == "small floats") {
        op::fp16_t assigned;
        assigned = uint16_t(3);
        const op::bfloat16 brain = 1.00390625f, sum = brain + op::bfloat16(2);
        const float values[] = {op::fp16_t(uint16_t(0x4500)), assigned, float(op::fp16_t(1.0f).val), float(brain.value), sum,
                                op::fp16_t(2048) + op::fp16_t(1), std::numeric_limits<op::fp16_t>::lowest()};
        return e->ConvertToTensor(values, 7, DT_FLOAT);
    }
    if (name == "types") {
        const auto overflows = [&](auto value, auto type) { return e->AllocScalar(value)->template CheckOverflows<decltype(type)>(); };
        return host({op::PromoteType(DT_FLOAT16, DT_BF16), op::PromoteType(DT_UINT8, DT_INT8), op::PromoteType(DT_COMPLEX32, DT_DOUBLE),
                     op::PromoteType(DT_UINT32, DT_INT64), op::CanCast(DT_FLOAT, DT_INT32), int64_t(op::TypeSize(DT_INT4)),
                     overflows(7e4, op::fp16_t()), overflows(INFINITY, op::fp16_t()), overflows(-1, uint8_t()), overflows(128, int8_t())});
    }
    return nullptr;
}
}  // namespace l0op

extern "C" aclnnStatus aclnnHelperGetWorkspaceSize(const char* name, T x, T y, aclTensor* out, uint64_t* workspaceSize, E* executor)
{
    L2_DFX_PHASE_1(aclnnHelper, DFX_IN(name, x, y), DFX_OUT(out));
    auto unique = CREATE_EXECUTOR();
    const T result = l0op::Cast(l0op::Apply(name, x, y, unique.get()), out->GetDataType(), unique.get());
    CHECK_RET(l0op::ViewCopy(result, out, unique.get()), ACLNN_ERR_INNER_NULLPTR);
    *workspaceSize = unique->GetWorkspaceSize();
    unique.ReleaseTo(executor);
    return ACLNN_SUCCESS;
}
