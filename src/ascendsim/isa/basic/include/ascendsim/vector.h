// The vector API's constants, and the few calls that are only other calls put together.
#pragma once
#include "ascendsim/builtins.h"

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {0, 0}, FULL_MASK = ~uint64_t(0);
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16, MRG_SORT_ELEMENT_LEN = 4, VDEQ_TENSOR_SIZE = 16;

struct BinaryDefaultType {};
constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {};
constexpr DivConfig DEFAULT_DIV_CONFIG = {};
constexpr ExpConfig DEFAULT_EXP_CONFIG = {};
constexpr LnConfig DEFAULT_LN_CONFIG = {};
constexpr ReciprocalConfig DEFAULT_RECIPROCAL_CONFIG = {};
constexpr RsqrtConfig DEFAULT_RSQRT_CONFIG = {};
constexpr SqrtConfig DEFAULT_SQRT_CONFIG = {};
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::DEFAULT;

template <typename T> ASCENDSIM_INLINE void GetReduceRepeatMaxMinSpr(T& value)
{
    T index;
    GetReduceRepeatMaxMinSpr(value, index);
}
template <typename T> ASCENDSIM_INLINE void GetReduceMaxMinCount(T& value) { GetReduceRepeatMaxMinSpr(value); }

template <typename T> constexpr uint32_t GetSortLen(uint32_t count)
{
    return count * (ASCENDSIM_SORTS_PROPOSALS ? 8 : 8 / sizeof(T));
}
template <typename T> constexpr uint32_t GetSortOffset(uint32_t offset) { return GetSortLen<T>(offset); }

// A chip that sorts plain scores has nothing to build.
template <typename T>
ASCENDSIM_INLINE void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& tmp,
                             int32_t repeatTime)
{
    if constexpr (ASCENDSIM_SORTS_PROPOSALS) ProposalConcat(tmp, src, repeatTime, 4);
    concat = ASCENDSIM_SORTS_PROPOSALS ? tmp : src;
}

template <typename T, bool isExhaustedSuspension = false>
ASCENDSIM_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[4],
                              uint32_t sortedNum[4], uint16_t validBit, int32_t repeatTime)
{
    const MrgSort4Info info(lengths, isExhaustedSuspension, validBit, repeatTime);
    if constexpr (ASCENDSIM_SORTS_PROPOSALS)
        MrgSort4(dst, lists, info);
    else
        MrgSort(dst, lists, info);
    if constexpr (isExhaustedSuspension) {
        uint16_t taken[4];
        GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
        for (int list = 0; list < 4; ++list) sortedNum[list] = taken[list];
    }
}

// `dst = a + b` works on all of dst; a comparison works on all of its operands.
#define ASCENDSIM_OPERATOR(symbol, Name, call) \
    template <typename T> struct Pending##Name { \
        const LocalTensor<T>&a, &b; \
        template <typename U> ASCENDSIM_INLINE void Into_(const LocalTensor<U>& dst) const { call; } \
    }; \
    template <typename T> \
    ASCENDSIM_INLINE Pending##Name<T> operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b) \
    { \
        return {a, b}; \
    }
#define ASCENDSIM_ARITHMETIC(symbol, Name) ASCENDSIM_OPERATOR(symbol, Name, Name(dst, a, b, dst.GetSize()))
#define ASCENDSIM_RELATION(symbol, MODE) \
    ASCENDSIM_OPERATOR(symbol, MODE, Compare(dst, a, b, CMPMODE::MODE, a.GetSize()))
ASCENDSIM_ARITHMETIC(+, Add)
ASCENDSIM_ARITHMETIC(-, Sub)
ASCENDSIM_ARITHMETIC(*, Mul)
ASCENDSIM_ARITHMETIC(/, Div)
ASCENDSIM_ARITHMETIC(&, And)
ASCENDSIM_ARITHMETIC(|, Or)
ASCENDSIM_RELATION(<, LT)
ASCENDSIM_RELATION(>, GT)
ASCENDSIM_RELATION(<=, LE)
ASCENDSIM_RELATION(>=, GE)
ASCENDSIM_RELATION(==, EQ)
ASCENDSIM_RELATION(!=, NE)
#undef ASCENDSIM_RELATION
#undef ASCENDSIM_ARITHMETIC
#undef ASCENDSIM_OPERATOR

}  // namespace AscendC
