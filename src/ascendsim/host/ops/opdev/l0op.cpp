// The l0op functions of libopapi.so. The Python function of each one's name, in host/ops/opdev, does the work.
// A package that defines one of them itself uses its own.
#include <tuple>

#include "ascendsim/opdev/mirrors.h"

using namespace ascendsim::opdev;

namespace l0op {
namespace {

template <class Result, class... Arguments> Result Plan(const char* function, const Arguments&... arguments)
{
    ++Mirrors::Get().version;
    return Ask<Result>(function, arguments...);
}

}  // namespace

// Views and copies
const aclTensor* Contiguous(const aclTensor* x, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Contiguous", executor, x);
}
const aclTensor* PickViewAsContiguous(const aclTensor* x, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("PickViewAsContiguous", executor, x);
}
const aclTensor* ViewCopy(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ViewCopy", executor, x, y);
}
const aclTensor* ReViewToOut(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReViewToOut", executor, x, y);
}
const aclTensor* TensorMove(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("TensorMove", executor, x, y);
}
const aclTensor* TensorMoveAiCore(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("TensorMoveAiCore", executor, x, y);
}
const aclTensor* Reshape(const aclTensor* x, const gert::Shape& shape, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Reshape", executor, x, shape);
}
const aclTensor* Reshape(const aclTensor* x, const aclIntArray* shape, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Reshape", executor, x, shape);
}
const aclTensor* ReFormat(const aclTensor* x, const ge::Format& format, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReFormat", executor, x, format);
}
const aclTensor* SqueezeNd(const aclTensor* x, const aclIntArray* dims, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("SqueezeNd", executor, x, dims);
}
const aclTensor* SqueezeNd(const aclTensor* x, int64_t dim, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("SqueezeNd", executor, x, dim);
}
const aclTensor* UnsqueezeNd(const aclTensor* x, const aclIntArray* dims, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("UnsqueezeNd", executor, x, dims);
}
const aclTensor* UnsqueezeNd(const aclTensor* x, int64_t dim, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("UnsqueezeNd", executor, x, dim);
}

// Moving elements
const aclTensor* Transpose(const aclTensor* x, const aclIntArray* order, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Transpose", executor, x, order);
}
const aclTensor* Transpose(const aclTensor* x, const aclTensor* y, const aclTensor* order, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Transpose", executor, x, y, order);
}
const aclTensor* BroadcastTo(const aclTensor* x, const aclIntArray* shape, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("BroadcastTo", executor, x, shape);
}
const aclTensor* BroadcastTo(const aclTensor* x, const aclTensor* y, const aclTensor* shape, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("BroadcastTo", executor, x, y, shape);
}
const aclTensor* Expand(const aclTensor* x, const aclIntArray* shape, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Expand", executor, x, shape);
}
const aclTensor* Slice(const aclTensor* x, const aclIntArray* starts, const aclIntArray* sizes, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Slice", executor, x, starts, sizes);
}
const aclTensor* Slice(const aclTensor* x, const aclTensor* y, const aclTensor* starts, const aclTensor* sizes,
                       aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Slice", executor, x, y, starts, sizes);
}
const aclTensor* Pad(const aclTensor* x, const aclTensor* paddings, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Pad", executor, x, paddings);
}
aclTensor* ConcatD(const aclTensorList* parts, int64_t dim, aclOpExecutor* executor)
{
    return Plan<aclTensor*>("ConcatD", executor, parts, dim);
}
aclTensor* ConcatD(const aclTensorList* parts, int64_t dim, ge::DataType type, aclOpExecutor* executor)
{
    return Plan<aclTensor*>("ConcatD", executor, parts, dim, type);
}
const aclTensorList* SplitV(const aclTensor* x, const aclIntArray* sizes, int64_t dim, aclOpExecutor* executor)
{
    return Plan<const aclTensorList*>("SplitV", executor, x, sizes, dim);
}
const aclTensor* TransData(const aclTensor* x, ge::Format format, int64_t groups, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("TransData", executor, x, format, groups);
}
const aclTensor* TransDataSpecial(const aclTensor* x, ge::Format format, int64_t groups, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("TransDataSpecial", executor, x, format, groups);
}

// Making and converting
const aclTensor* Cast(const aclTensor* x, ge::DataType type, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Cast", executor, x, type);
}
const aclTensor* Fill(const aclTensor* dims, const aclTensor* value, const aclIntArray* shape, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Fill", executor, dims, value, shape);
}
const aclTensor* ZerosLike(const aclTensor* x, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ZerosLike", executor, x);
}
const aclTensor* OnesLike(const aclTensor* x, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("OnesLike", executor, x);
}
const aclTensor* Arange(const aclScalar* start, const aclScalar* end, const aclScalar* step, const aclTensor* like,
                        bool isClosed, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Arange", executor, start, end, step, like, isClosed);
}

// Element by element
#define UNARY(Name) \
    const aclTensor* Name(const aclTensor* x, aclOpExecutor* executor) \
    { \
        return Plan<const aclTensor*>(#Name, executor, x); \
    }
#define BINARY(Name) \
    const aclTensor* Name(const aclTensor* x, const aclTensor* y, aclOpExecutor* executor) \
    { \
        return Plan<const aclTensor*>(#Name, executor, x, y); \
    }
UNARY(Abs)
UNARY(Neg)
UNARY(Exp)
UNARY(Sqrt)
UNARY(Rsqrt)
UNARY(Reciprocal)
UNARY(Square)
UNARY(Sin)
UNARY(Cos)
UNARY(Trunc)
UNARY(LogicalNot)
BINARY(Add)
BINARY(Sub)
BINARY(Mul)
BINARY(Div)
BINARY(RealDiv)
BINARY(Pow)
BINARY(Maximum)
BINARY(Minimum)
BINARY(Equal)
BINARY(NotEqual)
BINARY(Less)
BINARY(LessEqual)
BINARY(Greater)
BINARY(GreaterEqual)
BINARY(LogicalAnd)
BINARY(LogicalOr)
const aclTensor* Muls(const aclTensor* x, float factor, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Muls", executor, x, factor);
}
const aclTensor* Axpy(const aclTensor* x, const aclTensor* y, float factor, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Axpy", executor, x, y, factor);
}
const aclTensor* Log(const aclTensor* x, float base, float scale, float shift, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Log", executor, x, base, scale, shift);
}
const aclTensor* SelectV2(const aclTensor* condition, const aclTensor* x, const aclTensor* y, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("SelectV2", executor, condition, x, y);
}
const aclTensor* MaskedFill(const aclTensor* x, const aclTensor* mask, const aclTensor* value, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("MaskedFill", executor, x, mask, value);
}
// These helpers take contiguous tensors only.
bool IsAddSupportNonContiguous(const aclTensor*, const aclTensor*) { return false; }
bool IsMulSupportNonContiguous(const aclTensor*, const aclTensor*) { return false; }
bool IsRealDivSupportNonContiguous(const aclTensor*) { return false; }
bool IsGreaterSupportNonContiguous(const aclTensor*) { return false; }
bool IsGreaterEqualSupportNonContiguous(const aclTensor*) { return false; }

// Along axes
const aclTensor* ReduceSumOp(const aclTensor* x, const aclIntArray* dims, bool keepsDims, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReduceSumOp", executor, x, dims, keepsDims);
}
const aclTensor* ReduceMean(const aclTensor* x, const aclIntArray* dims, bool keepsDims, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReduceMean", executor, x, dims, keepsDims);
}
const aclTensor* ReduceMin(const aclTensor* x, const aclIntArray* dims, bool keepsDims, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReduceMin", executor, x, dims, keepsDims);
}
const aclTensor* ReduceAny(const aclTensor* x, const aclIntArray* dims, bool keepsDims, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReduceAny", executor, x, dims, keepsDims);
}
const aclTensor* ReduceAll(const aclTensor* x, const aclIntArray* dims, bool keepsDims, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReduceAll", executor, x, dims, keepsDims);
}
const aclTensor* ReduceMean(const aclTensor* x, const aclIntArray* dims, bool keepsDims, bool emptyMeansNone,
                            aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReduceMean", executor, x, dims, keepsDims, emptyMeansNone);
}
const aclTensor* ReduceMax(const aclTensor* x, const aclIntArray* dims, bool keepsDims, bool emptyMeansNone,
                           aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("ReduceMax", executor, x, dims, keepsDims, emptyMeansNone);
}
const aclTensor* Cumsum(const aclTensor* x, const aclTensor* dim, aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Cumsum", executor, x, dim);
}
const aclTensor* Cumsum(const aclTensor* x, const aclTensor* dim, bool isExclusive, bool isReversed,
                        aclOpExecutor* executor)
{
    return Plan<const aclTensor*>("Cumsum", executor, x, dim, isExclusive, isReversed);
}
const std::tuple<aclTensor*, aclTensor*> Sort(const aclTensor* x, int64_t dim, bool isDescending, bool,
                                              ge::DataType indexType, aclOpExecutor* executor)
{
    Words answer;  // the order is always stable
    Call(answer, "Sort", executor, x, dim, isDescending, indexType);
    return {reinterpret_cast<aclTensor*>(answer[0]), reinterpret_cast<aclTensor*>(answer[1])};
}

}  // namespace l0op
