// The forms of copies, LoadData and Fixpipe whose template arguments are objects, or whose records vary in size.
#pragma once
#include "ascendsim/tensor.h"

namespace AscendC {

constexpr int32_t PAD_SIZE = 4;
constexpr uint32_t TOTAL_L1_SIZE = ASCENDSIM_L1_BYTES, TOTAL_L0A_SIZE = 64 * 1024, TOTAL_L0B_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0C_SIZE = ASCENDSIM_L0C_BYTES;
constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};
constexpr FixpipeConfig CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {};
constexpr NdDmaConfig kDefaultNdDmaConfig = {}, kDefaultMultiCopyConfig = {};

using LoadData2dParams = LoadData2DParams;
using Nz2DnParams = Nz2NdParams;
using MultiCopyConfig = NdDmaConfig;
using FixpipeParamsM300 = FixpipeParamsV220;
template <CO2Layout format = CO2Layout::ROW_MAJOR> struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
    using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};

template <uint8_t dim> struct MultiCopyLoopInfo {
    static_assert(dim >= 1 && dim <= 5, "a multi-dimensional copy has 1 to 5 dimensions");
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};
template <typename T, uint8_t dim> struct MultiCopyParams {
    MultiCopyLoopInfo<dim> loopInfo;
    T constantValue;
};
template <uint8_t dim> using NdDmaLoopInfo = MultiCopyLoopInfo<dim>;
template <typename T, uint8_t dim> using NdDmaParams = MultiCopyParams<T, dim>;

template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
ASCENDSIM_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                               const MultiCopyParams<T, dim>& params)
{
    NdDmaRequest<T> request{{{}, {}, {1, 1, 1, 1, 1}}, params.constantValue};
    for (int i = 0; i < dim; ++i) {
        request.loopInfo.loopSrcStride[i] = params.loopInfo.loopSrcStride[i];
        request.loopInfo.loopDstStride[i] = params.loopInfo.loopDstStride[i];
        request.loopInfo.loopSize[i] = params.loopInfo.loopSize[i];
        request.loopInfo.loopLpSize[i] = params.loopInfo.loopLpSize[i];
        request.loopInfo.loopRpSize[i] = params.loopInfo.loopRpSize[i];
    }
    ascendsim::DataCopy(dst, src, request, config);
}

#define ASCENDSIM_SLICE_COPY(Target, Source) \
    template <typename T> \
    ASCENDSIM_INLINE void DataCopy(const Target<T>& dst, const Source<T>& src, const SliceInfo dstSliceInfo[], \
                                   const SliceInfo srcSliceInfo[], const uint32_t dimValue = 1) \
    { \
        SliceInfo target[8], source[8]; \
        for (uint32_t i = 0; i < dimValue && i < 8; ++i) target[i] = dstSliceInfo[i], source[i] = srcSliceInfo[i]; \
        ascendsim::DataCopy(dst, src, target, source, dimValue); \
    }
ASCENDSIM_SLICE_COPY(LocalTensor, GlobalTensor)
ASCENDSIM_SLICE_COPY(GlobalTensor, LocalTensor)
#undef ASCENDSIM_SLICE_COPY

#define ASCENDSIM_WINDOW_LOAD(Name) \
    template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = PrimT<T>> \
    ASCENDSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
                               const LoadData3DParamsV2<U>& params) \
    { \
        ascendsim::Name(dst, src, params, config); \
    }
ASCENDSIM_WINDOW_LOAD(LoadData)
ASCENDSIM_WINDOW_LOAD(LoadDataWithStride)
#undef ASCENDSIM_WINDOW_LOAD

#define ASCENDSIM_FIXPIPE(Target, Params) \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR> \
    ASCENDSIM_INLINE void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const Params& params) \
    { \
        ascendsim::Fixpipe(dst, src, params, config); \
    } \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename S = uint64_t> \
    ASCENDSIM_INLINE void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& words, \
                                  const Params& params) \
    { \
        ascendsim::Fixpipe(dst, src, words, params, config); \
    }
ASCENDSIM_FIXPIPE(GlobalTensor, FixpipeParamsV220)
ASCENDSIM_FIXPIPE(LocalTensor, FixpipeParamsV220)
ASCENDSIM_FIXPIPE(GlobalTensor, FixpipeParamsArch3510<config.format>)
ASCENDSIM_FIXPIPE(LocalTensor, FixpipeParamsArch3510<config.format>)
#undef ASCENDSIM_FIXPIPE

}  // namespace AscendC
