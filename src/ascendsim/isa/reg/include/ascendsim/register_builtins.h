// The compiler's own names for the register functions that production kernels call beside the Reg API.
#pragma once
#include "ascendsim/generated/registers.h"
#include "ascendsim/memory_barrier.h"

using vector_f16 = AscendC::Reg::RegTensor<half>;
using vector_bf16 = AscendC::Reg::RegTensor<bfloat16_t>;
using vector_f32 = AscendC::Reg::RegTensor<float>;
using vector_s8 = AscendC::Reg::RegTensor<int8_t>;
using vector_u8 = AscendC::Reg::RegTensor<uint8_t>;
using vector_s16 = AscendC::Reg::RegTensor<int16_t>;
using vector_u16 = AscendC::Reg::RegTensor<uint16_t>;
using vector_s32 = AscendC::Reg::RegTensor<int32_t>;
using vector_u32 = AscendC::Reg::RegTensor<uint32_t>;

namespace AscendC::Reg {
template <typename Element> struct TypeGet {
    using T = RegTensor<Element>;
};
}  // namespace AscendC::Reg

namespace ascendsim {
struct PostUpdateTag {};
template <AscendC::Reg::MaskMergeMode> struct MergeTag {};
}  // namespace ascendsim

inline constexpr ascendsim::PostUpdateTag POST_UPDATE;
inline constexpr ascendsim::MergeTag<AscendC::Reg::MaskMergeMode::MERGING> MODE_MERGING;
inline constexpr ascendsim::MergeTag<AscendC::Reg::MaskMergeMode::ZEROING> MODE_ZEROING;

#define ASCENDSIM_LEADING_LANES(bits) \
    ASCENDSIM_INLINE AscendC::Reg::MaskReg plt_b##bits(uint32_t& left, ascendsim::PostUpdateTag) \
    { \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(left); \
    }
ASCENDSIM_LEADING_LANES(8)
ASCENDSIM_LEADING_LANES(16)
ASCENDSIM_LEADING_LANES(32)
#undef ASCENDSIM_LEADING_LANES

template <typename Vector, typename Number, AscendC::Reg::MaskMergeMode mode>
ASCENDSIM_INLINE void vdup(Vector& dst, Number value, const AscendC::Reg::MaskReg& mask, ascendsim::MergeTag<mode>)
{
    AscendC::Reg::Duplicate<AscendC::Reg::DefaultType, mode>(dst, value, mask);
}
template <typename T>
ASCENDSIM_INLINE void vstas(AscendC::Reg::UnalignReg& state, T*& address, int32_t stride, ascendsim::PostUpdateTag)
{
    AscendC::Reg::StoreUnAlignPost(address, state, stride);
}
