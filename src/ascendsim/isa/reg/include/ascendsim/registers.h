// The types of the register-level API. Its functions are in generated/registers.h.
#pragma once
#include "ascendsim/builtins.h"
#include "ascendsim/register_layout.h"

using int4x2_t = int4b_t;

namespace AscendC::Reg {

struct DefaultType {};
struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1}, RegTraitNumTwo = {2};

template <typename T, const RegTrait& regTrait = RegTraitNumOne> struct RegTensor {
    using ActualT = T;
    using RegType = ascendsim::lanes::Register;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;
    RegType reg[REG_NUM];
};
using MaskReg = ascendsim::lanes::Mask;
using AddrReg = ascendsim::lanes::Address;
using UnalignReg = ascendsim::lanes::Unaligned;
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

using ReduceType = AscendC::ReduceType;
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class HighLowPart { LOWEST, HIGHEST };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait = {};

template <typename Algo> struct SpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    Algo algo = Algo::INTRINSIC;
};
template <typename Algo> struct PreciseMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;  // results are correctly rounded either way
    Algo algo = Algo::INTRINSIC;
};
using AscendC::DivAlgo, AscendC::ExpAlgo, AscendC::LnAlgo, AscendC::SqrtAlgo;
enum class LogAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
using Log2Algo = LogAlgo;
using Log10Algo = LogAlgo;
using ExpSpecificMode = SpecificMode<ExpAlgo>;
using LnSpecificMode = SpecificMode<LnAlgo>;
using LogSpecificMode = SpecificMode<LogAlgo>;
using Log2SpecificMode = SpecificMode<Log2Algo>;
using Log10SpecificMode = SpecificMode<Log10Algo>;
using DivSpecificMode = PreciseMode<DivAlgo>;
using SqrtSpecificMode = PreciseMode<SqrtAlgo>;

namespace Detail {

using namespace ascendsim::lanes;
using ascendsim::kCode;

// What the lane library is asked to do, a byte for each part.
template <uint64_t operation, uint64_t type, uint64_t other = 0, uint64_t flags = 0, uint64_t first = 0,
          uint64_t second = 0, uint64_t third = 0>
constexpr uint64_t kWord =
    operation | type << 8 | other << 16 | flags << 24 | first << 32 | (second & 255) << 40 | third << 48;

// Templates declare pairs of every type, and use only those that exist. So a use is checked, and no declaration.
template <typename Vector, typename T = typename Vector::ActualT> constexpr int ShapeOf()
{
    static_assert(Vector::REG_NUM == 1 || sizeof(T) == 8 || std::is_same_v<T, complex32>,
                  "RegTraitNumTwo holds 64-bit types or complex32");
    return kCode<T> + kPair * (Vector::REG_NUM - 1);
}
template <typename Vector> constexpr int kShape = ShapeOf<Vector>();
template <RegLayout layout> constexpr int kPlace = layout == RegLayout::UNKNOWN ? 0 : int(layout);

constexpr int FlagsOf(MaskMergeMode mode) { return mode == MaskMergeMode::MERGING ? kMerges : 0; }
template <typename Mode> constexpr int FlagsOf(const Mode* mode)
{
    using Algo = decltype(mode->algo);
    bool keeps = mode->algo == Algo::PRECISION_1ULP_FTZ_FALSE;
    if constexpr (std::is_same_v<Mode, PreciseMode<Algo>>) keeps |= mode->algo == Algo::PRECISION_0ULP_FTZ_FALSE;
    if constexpr (std::is_same_v<Algo, SqrtAlgo>) keeps |= mode->algo == Algo::FAST_INVERSE;
    return FlagsOf(mode->mrgMode) | kKeepsSubnormals * keeps;
}
template <auto mode> constexpr int kFlags = FlagsOf(mode);

template <typename Vector, typename Number> ASCENDSIM_INLINE uint64_t ScalarFor(Number number)
{
    using T = typename Vector::ActualT;
    if constexpr (std::is_constructible_v<T, Number>)
        return ascendsim::BitsOf(T(number));
    else if constexpr (sizeof(T) == 1)
        return uint8_t(number);
    else
        return ascendsim::BitsOf(decltype(T::real)(number));
}

}  // namespace Detail
}  // namespace AscendC::Reg

namespace AscendC {
namespace MicroAPI = Reg;
}

template <typename T, typename Vector, int registers = Vector::REG_NUM>
ASCENDSIM_INLINE void asc_dump_reg(Vector& input, uint32_t desc, uint32_t count)
{
    using namespace AscendC::Reg::Detail;
    uint8_t bytes[256 * registers];
    ascendsim_lanes(kWord<kPeek, kShape<Vector>>, &input, bytes);
    ascendsim::DumpRegister(reinterpret_cast<T*>(bytes), sizeof bytes, desc, count);
}
template <typename T, typename Vector, int = Vector::REG_NUM>
ASCENDSIM_INLINE void asc_dump(Vector& input, uint32_t desc, uint32_t count)
{
    asc_dump_reg<T>(input, desc, count);
}
