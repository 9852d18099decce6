// The high-level vector library: its constants and hint-only settings, and then its generated calls.
#pragma once
#include "ascendsim/builtins.h"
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

// Every algorithm gives the nearest result here.
#define ASCENDSIM_ALGORITHMS(Name, ...)     \
    enum class Name##Algo { __VA_ARGS__ };  \
    struct Name##Config {                   \
        Name##Algo algo = {};               \
    };                                      \
    constexpr Name##Config default##Name##Config = {};
ASCENDSIM_ALGORITHMS(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
ASCENDSIM_ALGORITHMS(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
ASCENDSIM_ALGORITHMS(Tanh, INTRINSIC, SUBSECTION_COMPENSATION)
ASCENDSIM_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
ASCENDSIM_ALGORITHMS(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
ASCENDSIM_ALGORITHMS(Power, INTRINSIC, DOUBLE_FLOAT_TECH)
#undef ASCENDSIM_ALGORITHMS
constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig {
    FmodAlgo algo = FmodAlgo::NORMAL;
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};
constexpr FmodConfig defaultFmodConfig = {}, DEFAULT_FMOD_CONFIG = {};

#define ASCENDSIM_REUSE(Name) using Name##Config = ascendsim::ReuseConfig;
ASCENDSIM_REUSE(Rint) ASCENDSIM_REUSE(Fma) ASCENDSIM_REUSE(Clamp) ASCENDSIM_REUSE(IsNan) ASCENDSIM_REUSE(IsInf)
ASCENDSIM_REUSE(BitwiseAnd) ASCENDSIM_REUSE(BitwiseOr) ASCENDSIM_REUSE(BitwiseXor) ASCENDSIM_REUSE(BitwiseNot)
ASCENDSIM_REUSE(LogicalAnd) ASCENDSIM_REUSE(LogicalOr) ASCENDSIM_REUSE(LogicalXor) ASCENDSIM_REUSE(LogicalNot)
#undef ASCENDSIM_REUSE

constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {};
constexpr CumSumConfig defaultCumSumConfig = {true, false, true};
constexpr LayerNormConfig LNCFG_NORM = {};
constexpr NormalizeConfig NLCFG_NORM = {};

namespace Pattern::Reduce {
struct AR {
    static constexpr bool kLastAxis = true;
};
struct RA {
    static constexpr bool kLastAxis = false;
};
}  // namespace Pattern::Reduce

}  // namespace AscendC

#include "ascendsim/generated/library.h"

namespace AscendC {

// The shapes say which axis is broadcast.
template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false, typename... Temporary>
ASCENDSIM_INLINE void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
                                const uint32_t* srcShape, const Temporary&... temporary)
{
    static_assert(dim == 1 || dim == 2, "Broadcast takes one or two dimensions");
    const uint32_t to[2] = {dim == 2 ? dstShape[0] : 1, dstShape[dim - 1]}, from[2] = {dim == 2 ? srcShape[0] : 1, srcShape[dim - 1]};
    BroadcastMatrix(dst, src, to, from, temporary...);
}
template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false, typename... Arguments>
ASCENDSIM_INLINE void BroadCast(const Arguments&... arguments) { Broadcast<T, dim, axis>(arguments...); }

struct AscendCUtils {
    static ASCENDSIM_INLINE void SetOverflow(uint64_t overflows) { SetCtrlSpr<48, 48>(overflows); }
};

}  // namespace AscendC
