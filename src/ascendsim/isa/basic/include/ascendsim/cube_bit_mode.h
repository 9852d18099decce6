// The parameters of LoadData, SetFmatrix and Mmad as the words of bits that the instructions take.
#pragma once
#include "ascendsim/builtins.h"
#include "ascendsim/cube.h"

#define ASCENDSIM_WORD(index) \
    constexpr void SetConfig##index(uint64_t word) { words_[index] = word; } \
    constexpr uint64_t GetConfig##index() const { return words_[index]; }
#define ASCENDSIM_BITS(Type, Name, index, first, width) \
    constexpr void Set##Name(Type value) \
    { \
        constexpr uint64_t field = ((1ull << width) - 1) << first; \
        words_[index] = (words_[index] & ~field) | (uint64_t(value) << first & field); \
    } \
    constexpr Type Get##Name() const { return Type(words_[index] >> first & ((1ull << width) - 1)); }

namespace AscendC {

class Load2DBitModeParam {
public:
    constexpr Load2DBitModeParam() = default;
    constexpr Load2DBitModeParam(const LoadData2DParamsV2& p) : transposes_(p.ifTranspose)
    {
        SetMStartPosition(p.mStartPosition), SetKStartPosition(p.kStartPosition), SetMStep(p.mStep), SetKStep(p.kStep);
        SetSrcStride(p.srcStride), SetDstStride(p.dstStride);
    }
    ASCENDSIM_WORD(0);
    ASCENDSIM_WORD(1);
    ASCENDSIM_BITS(uint32_t, MStartPosition, 0, 0, 16);
    ASCENDSIM_BITS(uint32_t, KStartPosition, 0, 16, 16);
    ASCENDSIM_BITS(uint16_t, MStep, 0, 32, 8);
    ASCENDSIM_BITS(uint16_t, KStep, 0, 40, 8);
    ASCENDSIM_BITS(int32_t, SrcStride, 1, 0, 16);
    ASCENDSIM_BITS(uint16_t, DstStride, 1, 16, 16);
    constexpr void SetIfTranspose(bool transposes) { transposes_ = transposes; }
    constexpr uint64_t GetIfTranspose() const { return transposes_; }

    constexpr LoadData2DParamsV2 Fields_() const
    {
        return {GetMStartPosition(),     GetKStartPosition(), GetMStep(),  GetKStep(),
                int16_t(GetSrcStride()), GetDstStride(),      transposes_, 0};
    }

private:
    uint64_t words_[2] = {};
    bool transposes_ = false;
};

class Load3DBitModeParam {
public:
    constexpr Load3DBitModeParam() = default;
    template <typename T> constexpr Load3DBitModeParam(const LoadData3DParamsV2<T>& p)
    {
        SetKExtension(p.kExtension), SetMExtension(p.mExtension), SetKStartPt(p.kStartPt), SetMStartPt(p.mStartPt);
        SetStrideW(p.strideW), SetStrideH(p.strideH), SetFilterW(p.filterW), SetFilterH(p.filterH);
        SetDilationFilterW(p.dilationFilterW), SetDilationFilterH(p.dilationFilterH);
        SetFilterSizeW(p.filterSizeW), SetFilterSizeH(p.filterSizeH), SetTranspose(p.enTranspose);
        SetFMatrixCtrl(p.fMatrixCtrl), SetChannelSize(p.channelSize);
    }
    ASCENDSIM_WORD(0);
    ASCENDSIM_WORD(1);
    ASCENDSIM_BITS(uint16_t, KExtension, 0, 0, 16);
    ASCENDSIM_BITS(uint16_t, MExtension, 0, 16, 16);
    ASCENDSIM_BITS(uint16_t, KStartPt, 0, 32, 16);
    ASCENDSIM_BITS(uint16_t, MStartPt, 0, 48, 16);
    ASCENDSIM_BITS(uint8_t, StrideW, 1, 0, 6);
    ASCENDSIM_BITS(uint8_t, StrideH, 1, 6, 6);
    ASCENDSIM_BITS(uint8_t, FilterW, 1, 12, 8);
    ASCENDSIM_BITS(uint8_t, FilterH, 1, 20, 8);
    ASCENDSIM_BITS(uint8_t, DilationFilterW, 1, 28, 8);
    ASCENDSIM_BITS(uint8_t, DilationFilterH, 1, 36, 8);
    ASCENDSIM_BITS(bool, FilterSizeW, 1, 44, 1);
    ASCENDSIM_BITS(bool, FilterSizeH, 1, 45, 1);
    ASCENDSIM_BITS(bool, Transpose, 1, 46, 1);
    ASCENDSIM_BITS(bool, FMatrixCtrl, 1, 47, 1);
    ASCENDSIM_BITS(uint16_t, ChannelSize, 1, 48, 16);

    constexpr LoadData3DParamsV2Pro Fields_() const
    {
        const uint64_t bytes[] = {GetStrideW(), GetStrideH(),         GetFilterW(),
                                  GetFilterH(), GetDilationFilterW(), GetDilationFilterH()};
        uint64_t filter = 0;
        for (int i = 0; i < 6; ++i) filter |= bytes[i] << 8 * i;
        return {GetChannelSize(), GetTranspose(),   false,     GetFilterSizeW(),
                GetFilterSizeH(), GetFMatrixCtrl(), words_[0], filter};
    }

private:
    uint64_t words_[2] = {};
};

class SetFMatrixBitModeParams {
public:
    constexpr SetFMatrixBitModeParams() = default;
    template <typename T> constexpr SetFMatrixBitModeParams(const LoadData3DParamsV2<T>& p)
    {
        SetL1H(p.l1H), SetL1W(p.l1W), SetPadList(p.padList);
    }
    ASCENDSIM_WORD(0);
    ASCENDSIM_BITS(uint16_t, L1H, 0, 0, 16);
    ASCENDSIM_BITS(uint16_t, L1W, 0, 16, 16);
    constexpr void SetPadList(const uint8_t pads[4])
    {
        words_[0] &= 0xFFFFFFFF;
        for (int side = 0; side < 4; ++side) words_[0] |= uint64_t(pads[side]) << (32 + 8 * side);
    }

private:
    uint64_t words_[1] = {};
};

class MmadBitModeParams {
public:
    constexpr MmadBitModeParams() = default;
    constexpr MmadBitModeParams(const MmadParams& p)
    {
        SetM(p.m), SetK(p.k), SetN(p.n), SetUnitFlag(p.unitFlag), SetDisableGemv(p.disableGemv);
        SetCmatrixSource(p.cmatrixSource), SetCmatrixInitVal(p.cmatrixInitVal);
    }
    ASCENDSIM_WORD(0);
    ASCENDSIM_BITS(uint16_t, M, 0, 0, 12);
    ASCENDSIM_BITS(uint16_t, K, 0, 12, 12);
    ASCENDSIM_BITS(uint16_t, N, 0, 24, 12);
    ASCENDSIM_BITS(uint8_t, UnitFlag, 0, 55, 2);
    ASCENDSIM_BITS(bool, DisableGemv, 0, 61, 1);
    ASCENDSIM_BITS(bool, CmatrixSource, 0, 62, 1);
    ASCENDSIM_BITS(bool, CmatrixInitVal, 0, 63, 1);

    constexpr MmadParams Fields_() const
    {
        MmadParams fields(GetM(), GetN(), GetK(), GetUnitFlag(), GetCmatrixSource(), GetCmatrixInitVal());
        fields.disableGemv = GetDisableGemv();
        return fields;
    }

private:
    uint64_t words_[1] = {};
};

#undef ASCENDSIM_BITS
#undef ASCENDSIM_WORD

template <TPosition to, TPosition from, typename T>
ASCENDSIM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& params)
{
    LoadData(dst, src, params.Fields_());
}
template <TPosition to, TPosition from, typename T>
ASCENDSIM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& params)
{
    LoadData(dst, src, params.Fields_());
}

ASCENDSIM_INLINE void SetFmatrix(const SetFMatrixBitModeParams& params, const FmatrixMode& side)
{
    uint8_t pads[4];
    for (int i = 0; i < 4; ++i) pads[i] = uint8_t(params.GetConfig0() >> (32 + 8 * i));
    SetFmatrix(params.GetL1H(), params.GetL1W(), pads, side);
}

// The last parameter is a template's, so that a braced list still means MmadParams.
#define ASCENDSIM_BIT_MODE_PRODUCT(Name) \
    template <typename T, typename U, typename S, typename Params, \
              std::enable_if_t<std::is_same_v<Params, MmadBitModeParams>, int> = 0> \
    ASCENDSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b, \
                               const Params& params) \
    { \
        Name(dst, a, b, params.Fields_()); \
    } \
    template <typename T, typename U, typename S, typename V, typename Params, \
              std::enable_if_t<std::is_same_v<Params, MmadBitModeParams>, int> = 0> \
    ASCENDSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b, \
                               const LocalTensor<V>& bias, const Params& params) \
    { \
        Name(dst, a, b, bias, params.Fields_()); \
    }
ASCENDSIM_BIT_MODE_PRODUCT(Mmad)
ASCENDSIM_BIT_MODE_PRODUCT(MmadMx)
#undef ASCENDSIM_BIT_MODE_PRODUCT

}  // namespace AscendC
