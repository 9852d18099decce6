// The host side of the high-level vector library. A tiling records the shape; the operations need nothing else of it.
// Every temporary buffer is 256 bytes, whatever the shape: these are not the sizes that a card needs.
#pragma once
#include "graph/shape.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"
// After the records, which these classes extend.
#include "ascendsim/generated/library_host_tilings.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

namespace detail_ {

constexpr uint32_t kTemporaryBytes = 256;

// The two sizes are the last two uint32_t variables among the arguments; only flags may follow them.
struct Sizes {
    uint32_t *last = nullptr, *before = nullptr;
    void Note(uint32_t& variable) { before = last, last = &variable; }
    template <typename T> void Note(const T&) {}
};
template <typename... Arguments> bool SetSizes(uint32_t first, uint32_t second, Arguments&&... arguments)
{
    Sizes sizes;
    int inOrder[] = {(sizes.Note(arguments), 0)...};
    (void)inOrder;
    if (sizes.before != nullptr) *sizes.before = first, *sizes.last = second;
    return sizes.before != nullptr;
}

template <typename Tiling> void SetRows(const TensorShape& shape, Tiling& tiling)
{
    tiling.srcK = shape.GetDim(shape.GetDimNum() - 1);
    tiling.srcSize = shape.GetShapeSize();
    tiling.srcM = tiling.srcK ? tiling.srcSize / tiling.srcK : 0;
}
template <typename Tiling> bool SetBsh(const TensorShape& shape, int64_t originalH, Tiling& tiling)
{
    tiling.bLength = shape.GetDim(0);
    tiling.sLength = shape.GetDim(1);
    tiling.hLength = shape.GetDim(2);
    tiling.originalHLength = originalH;
    return shape.GetDimNum() >= 3;
}

}  // namespace detail_

#define ASCENDSIM_SIZES(Name)                                                                                          \
    template <typename... A> bool Get##Name##MaxMinTmpSize(A&&... a)                                                   \
    {                                                                                                                  \
        return detail_::SetSizes(detail_::kTemporaryBytes, detail_::kTemporaryBytes, a...);                            \
    }                                                                                                                  \
    template <typename... A> void Get##Name##TmpBufferFactorSize(A&&... a) { detail_::SetSizes(0, detail_::kTemporaryBytes, a...); } \
    template <typename... A> uint32_t Get##Name##MinTmpSize(const A&...) { return detail_::kTemporaryBytes; }          \
    template <typename... A> uint32_t Get##Name##MaxTmpSize(const A&...) { return detail_::kTemporaryBytes; }
ASCENDSIM_LIBRARY_SIZES(ASCENDSIM_SIZES)
#undef ASCENDSIM_SIZES

inline void GetSiluTmpSize(const TensorShape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetSwishTmpSize(const TensorShape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }
inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t, uint32_t) { return 0; }
inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t count, uint32_t) { return 8 * count; }
inline void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType, TensorDataType, bool, const SortConfig&, uint32_t& most,
                                 uint32_t& least)
{
    most = least = 8 * shape.GetShapeSize();  // a record for each element
}

inline void SoftMaxTilingFunc(const TensorShape& shape, uint32_t, uint32_t, tiling::SoftMaxTiling& t) { detail_::SetRows(shape, t); }
inline void LogSoftMaxTilingFunc(const TensorShape& shape, uint32_t, uint32_t, tiling::LogSoftMaxTiling& t) { detail_::SetRows(shape, t); }
inline void SoftMaxGradTilingFunc(const TensorShape& shape, uint32_t, uint32_t, tiling::SoftMaxTiling& t, bool = false) { detail_::SetRows(shape, t); }
inline void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t, uint32_t, uint32_t, tiling::SoftMaxTiling& t, bool, bool = false, bool = false)
{
    detail_::SetRows(shape, t);
}

// These shapes are {B, S, H, H before padding}.
inline void GetLayerNormNDTilingInfo(const TensorShape& s, uint32_t, uint32_t, bool, tiling::LayerNormTiling& t) { detail_::SetBsh(s, s.GetDim(3), t); }
inline void GetLayerNormGradNDTilingInfo(const TensorShape& s, uint32_t, uint32_t, bool, tiling::LayerNormGradTiling& t) { detail_::SetBsh(s, s.GetDim(3), t); }
inline void GetLayerNormGradBetaNDTilingInfo(const TensorShape& s, uint32_t, uint32_t, bool, tiling::LayerNormGradBetaTiling& t)
{
    detail_::SetBsh(s, s.GetDim(3), t);
}
inline void GetLayerNormNDTilingInfo(const TensorShape& s, uint32_t, uint32_t, bool, bool, tiling::LayerNormSeparateTiling& t)
{
    t.aLength = s.GetDim(0);
    t.rLength = s.GetDim(1);
}
inline bool GetDeepNormTilingInfo(const TensorShape& s, const TensorShape& original, uint32_t, uint32_t, bool, bool, tiling::DeepNormTiling& t)
{
    return detail_::SetBsh(s, original.GetDim(2), t);
}
inline bool GetRmsNormTilingInfo(const TensorShape& s, const TensorShape& original, uint32_t, uint32_t, tiling::RmsNormTiling& t, bool = false)
{
    return detail_::SetBsh(s, original.GetDim(2), t);
}

inline void PadTilingFunc(const TensorShape& s, const TensorShape& original, uint32_t, uint32_t, tiling::PadTiling& t)
{
    t.srcHeight = s.GetDim(0);
    t.srcWidth = s.GetDim(1);
    t.srcOriWidth = original.GetDim(1);
}
inline void UnPadTilingFunc(const TensorShape& s, uint32_t, uint32_t, tiling::UnPadTiling& t)
{
    t.srcHeight = s.GetDim(0);
    t.srcWidth = s.GetDim(1);
}
inline bool TopKTilingFunc(const platform_ascendc::PlatformAscendC&, int32_t inner, int32_t outter, int32_t k, uint32_t, bool, TopKMode,
                           bool, tiling::TopkTiling& t)
{
    t.tmpLocalSize = detail_::kTemporaryBytes;
    t.allDataSize = inner * outter;
    t.innerDataSize = inner;
    return 1 <= k && k <= inner;
}

}  // namespace AscendC
