// The high-level vector library: its constants and hint-only settings, its generated calls, and templates over some.
#pragma once
#include "ascendsim/builtins.h"
#include "ascendsim/layout.h"
#include "kernel_tiling/kernel_tiling.h"
// After the tilings, whose enumerations it uses.
#include "ascendsim/generated/library_types.h"

namespace ascendsim {
struct ReuseConfig {
    bool isReuseSource;
};
constexpr ReuseConfig kNoReuse = {false};
}  // namespace ascendsim

namespace AscendC {

// Only Tanh's choice changes a result here.
#define ASCENDSIM_ALGORITHMS(Name, ...) \
    enum class Name##Algo{__VA_ARGS__}; \
    struct Name##Config { \
        Name##Algo algo = {}; \
    }; \
    constexpr Name##Config default##Name##Config = {};
ASCENDSIM_ALGORITHMS(Tanh, INTRINSIC, SUBSECTION_COMPENSATION)
ASCENDSIM_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
ASCENDSIM_ALGORITHMS(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
ASCENDSIM_ALGORITHMS(Power, INTRINSIC, DOUBLE_FLOAT_TECH)
#undef ASCENDSIM_ALGORITHMS
constexpr SinConfig defaultSinConfig = {};
constexpr CosConfig defaultCosConfig = {};
constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig {
    FmodAlgo algo = FmodAlgo::NORMAL;
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};
constexpr FmodConfig defaultFmodConfig = {}, DEFAULT_FMOD_CONFIG = {};

#define ASCENDSIM_REUSE(Name) using Name##Config = ascendsim::ReuseConfig;
ASCENDSIM_REUSE(SinCos)
ASCENDSIM_REUSE(Rint)
ASCENDSIM_REUSE(Fma)
ASCENDSIM_REUSE(Clamp)
ASCENDSIM_REUSE(IsNan)
ASCENDSIM_REUSE(IsInf)
ASCENDSIM_REUSE(BitwiseAnd)
ASCENDSIM_REUSE(BitwiseOr)
ASCENDSIM_REUSE(BitwiseXor)
ASCENDSIM_REUSE(BitwiseNot)
ASCENDSIM_REUSE(LogicalAnd)
ASCENDSIM_REUSE(LogicalOr)
ASCENDSIM_REUSE(LogicalXor)
ASCENDSIM_REUSE(LogicalNot)
#undef ASCENDSIM_REUSE

constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {};
constexpr CumSumConfig defaultCumSumConfig = {true, false, true};
constexpr LayerNormConfig LNCFG_NORM = {};
constexpr NormalizeConfig NLCFG_NORM = {};
constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {};
constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG = {};
constexpr TopKConfig defaultTopKConfig = {};
constexpr SortConfig DEFAULT_SORT_CONFIG = {};
constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {};
constexpr SinCosConfig DEFAULT_SINCOS_CONFIG = {};
using LogicalOrsConfig = LogicalAndsConfig;
constexpr LogicalAndsConfig DEFAULT_LOGICAL_ANDS_CONFIG = {}, DEFAULT_LOGICAL_ORS_CONFIG = {};

// Programs call it Pattern; toolchain/translator/patterns.py says why it has another name here.
namespace Pattern_::Reduce {
struct AR {
    static constexpr bool kLastAxis = true;
};
struct RA {
    static constexpr bool kLastAxis = false;
};
}  // namespace Pattern_::Reduce

}  // namespace AscendC

#include "ascendsim/generated/library.h"

namespace AscendC {

// The shapes say which axis is broadcast.
template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false, typename... Temporary>
ASCENDSIM_INLINE void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
                                const uint32_t* srcShape, const Temporary&... temporary)
{
    static_assert(dim == 1 || dim == 2, "Broadcast takes one or two dimensions");
    const uint32_t to[2] = {dim == 2 ? dstShape[0] : 1, dstShape[dim - 1]},
                   from[2] = {dim == 2 ? srcShape[0] : 1, srcShape[dim - 1]};
    BroadcastMatrix(dst, src, to, from, temporary...);
}
template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false, typename... Arguments>
ASCENDSIM_INLINE void BroadCast(const Arguments&... arguments)
{
    Broadcast<T, dim, axis>(arguments...);
}

struct BroadcastTiling {
    uint32_t rank;
};
template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr>
ASCENDSIM_INLINE void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool srcInnerPad,
                                             BroadcastTiling& tiling)
{
    ASCENDSIM_DEVICE_ASSERT(rank >= 1 && rank <= 9 && !srcInnerPad,
                            "Broadcast takes a rank of 1 to 9, and no inner padding");
    tiling.rank = rank;
}
template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr,
          bool constSrcInnerPad = false>
ASCENDSIM_INLINE void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
                                const uint32_t* srcShape, BroadcastTiling* tiling)
{
    uint32_t to[9], from[9];
    for (uint32_t axis = 0; axis < 9; ++axis) {
        to[axis] = axis < tiling->rank ? dstShape[axis] : 1;
        from[axis] = axis < tiling->rank ? srcShape[axis] : 1;
    }
    detail_::Broadcast(dst, src, to, from);
}

constexpr uint16_t PHILOX_KEY_SIZE = 2, PHILOX_COUNTER_SIZE = 4;
using PhiloxKey = uint32_t[PHILOX_KEY_SIZE];
using PhiloxCounter = uint32_t[PHILOX_COUNTER_SIZE];
template <uint16_t rounds = 7, typename T>
ASCENDSIM_INLINE void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                                   uint16_t count)
{
    detail_::PhiloxRandom<rounds>(dst, key, counter, count);
}
template <uint16_t rounds = 7, typename T>
ASCENDSIM_INLINE void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                                   const PhiloxRandomParams& params)
{
    detail_::PhiloxRandom<rounds>(dst, key, counter, params);
}

template <typename T, typename U> struct TransDataParams {
    T srcLayout;
    U dstLayout;
};
namespace detail_ {
struct Sizes7 {
    uint32_t sizes[7];
};
template <typename Layout> constexpr Sizes7 SizesOf(const Layout& layout)
{
    return std::apply([](const auto&... size) { return Sizes7{{uint32_t(size)...}}; }, layout.GetShape());
}
template <typename T> ASCENDSIM_INLINE AntiQuantShapeInfo ShapeOfScales(const LocalTensor<T>& scale)
{
    const ShapeInfo info = scale.GetShapeInfo();
    return info.shapeDim == 2 ? AntiQuantShapeInfo{info.shape[0], info.shape[1], info.shape[0], info.shape[1]}
                              : AntiQuantShapeInfo{};
}
}  // namespace detail_
template <const TransDataConfig& config, typename T, typename U, typename S>
ASCENDSIM_INLINE void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                const LocalTensor<uint8_t>& temporary, const TransDataParams<U, S>& params)
{
    const auto from = detail_::SizesOf(params.srcLayout), to = detail_::SizesOf(params.dstLayout);
    detail_::TransData(dst, src, config.srcFormat, from.sizes, config.dstFormat, to.sizes, temporary);
}
template <const TransDataConfig& config, typename T, typename U, typename S>
ASCENDSIM_INLINE void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                const TransDataParams<U, S>& params)
{
    TransData<config>(dst, src, LocalTensor<uint8_t>(), params);
}

template <typename U, typename T, bool isTranspose, typename Other>  // `first` is the offsets, or else the scales
ASCENDSIM_INLINE void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<T>& first,
                                      const LocalTensor<Other>& second, uint32_t k)
{
    AscendAntiQuant<U, T, isTranspose>(dst, src, first, second, k, detail_::ShapeOfScales(first));
}
template <typename U, typename T, bool isTranspose>
ASCENDSIM_INLINE void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src,
                                      const LocalTensor<T>& offset, const LocalTensor<T>& scale,
                                      const LocalTensor<uint8_t>& temporary, uint32_t k)
{
    AscendAntiQuant<U, T, isTranspose>(dst, src, offset, scale, temporary, k, detail_::ShapeOfScales(offset));
}

// The older name of Transpose.
template <typename T, typename... Rest>
ASCENDSIM_INLINE void ConfusionTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, Rest&&... rest)
{
    Transpose(dst, src, rest...);
}

// The kernel's own tiling call.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t, uint32_t,
                                                 bool = false, bool = false, bool = false, bool = false)
{
    return {shape.srcM, shape.srcK, shape.srcM * shape.srcK};
}

template <typename... Rest> constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t m, uint32_t k, Rest... rest)
{
    return SoftMaxFlashV2TilingFunc({m, k, m, k}, rest...);
}

}  // namespace AscendC
