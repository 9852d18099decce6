// Older and inner names for the cube's calls, which production kernels still use.
#pragma once
#include "ascendsim/builtins.h"
#include "ascendsim/cube.h"

namespace AscendC {

struct QuantParams {
    constexpr QuantParams(QuantMode_t mode = QuantMode_t::NoQuant, uint64_t factor = 0)
        : quantPre(mode), deqScalar(factor)
    {
    }
    QuantMode_t quantPre;
    uint64_t deqScalar;
};

// It counts a result in columns of fractals, each one burst of 32-byte blocks. Strides are the gaps between bursts.
template <typename T = int32_t> struct FixpipeParams {
    constexpr FixpipeParams() = default;
    constexpr FixpipeParams(uint16_t count, uint16_t length, uint16_t srcGap, uint32_t dstGap)
        : cburstNum(count), burstLen(length), dstStride(dstGap), srcStride(srcGap)
    {
    }
    uint16_t cburstNum = 1, burstLen = 1;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;

    constexpr FixpipeParamsV220 InRows_(uint32_t resultBits) const
    {
        const bool nd = nz2ndParams.nz2ndEn;
        const uint16_t rows = burstLen / 2;
        FixpipeParamsV220 params(nd ? nz2ndParams.originalNSize : cburstNum * 16, rows,
                                 srcStride * 16 + (rows + 15) / 16 * 16,
                                 nd ? dstStride : dstStride + burstLen * resultBits / 32, reluEn);
        params.quantPre = quantParams.quantPre, params.deqScalar = quantParams.deqScalar, params.unitFlag = unitFlag;
        params.ndNum = nz2ndParams.ndNum, params.srcNdStride = nz2ndParams.srcNdStride;
        params.dstNdStride = nz2ndParams.dstNdStride;
        return params;
    }
};

#define ASCENDSIM_FIXPIPE(Target) \
    template <typename T, typename U, typename S> \
    ASCENDSIM_INLINE void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParams<S>& params) \
    { \
        ascendsim::Fixpipe(dst, src, params.InRows_(ascendsim::kBits<T>), \
                           params.nz2ndParams.nz2ndEn ? CFG_ROW_MAJOR : CFG_NZ); \
    } \
    template <typename T, typename U, typename S> \
    ASCENDSIM_INLINE void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& words, \
                                  const FixpipeParams<S>& params) \
    { \
        ascendsim::Fixpipe(dst, src, words, params.InRows_(ascendsim::kBits<T>), \
                           params.nz2ndParams.nz2ndEn ? CFG_ROW_MAJOR : CFG_NZ); \
    }
ASCENDSIM_FIXPIPE(GlobalTensor)
ASCENDSIM_FIXPIPE(LocalTensor)
#undef ASCENDSIM_FIXPIPE

template <typename T, bool setRelu = false>
ASCENDSIM_INLINE void SetFixPipeConfigImpl(const LocalTensor<T>& factors, bool isUnitFlag = false)
{
    SetFixPipeConfig<T, setRelu>(factors, isUnitFlag);
}
ASCENDSIM_INLINE void SetNdParaImpl(uint64_t config) { SetFixpipeNz2ndFlag(config, config >> 16, config >> 32); }

ASCENDSIM_INLINE void Load3DSetFMatrixCal(uint16_t l1H, uint16_t l1W, const uint8_t padList[4])
{
    SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_LEFT);
}
ASCENDSIM_INLINE void Load3DSetFMatrixBCal(uint16_t l1H, uint16_t l1W, const uint8_t padList[4])
{
    SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_RIGHT);
}
template <typename T> ASCENDSIM_INLINE void Load3DSetPaddingCal(T value) { SetLoadDataPaddingValue(value); }

template <typename... Arguments> ASCENDSIM_INLINE void MmadImpl(const Arguments&... arguments) { Mmad(arguments...); }
template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U>
ASCENDSIM_INLINE void LoadDataImpl(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                   const LoadData3DParamsV2<U>& params)
{
    LoadData<T, config>(dst, src, params);
}
template <typename T, typename Source, typename Params>
ASCENDSIM_INLINE void LoadDataImpl(const LocalTensor<T>& dst, const Source& src, const Params& params)
{
    LoadData(dst, src, params);
}

}  // namespace AscendC
