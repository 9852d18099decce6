// The compiler's built-in functions. Most are generated; those here are one line over another call.
#pragma once
#include "ascendsim/tensor.h"
// After the tensors, which it needs whole.
#include "ascendsim/generated/basic.h"
#include "ascendsim/generated/intrinsics.h"

using __fp8e4m3 = fp8_e4m3fn_t;
using __fp4e2m1x2 = fp4x2_e2m1_t;

enum Order_t : uint8_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

constexpr uint64_t sbitset1(uint64_t bits, int64_t index) { return bits | uint64_t(1) << (index & 63); }
constexpr uint64_t sbitset0(uint64_t bits, int64_t index) { return bits & ~(uint64_t(1) << (index & 63)); }
constexpr uint64_t get_imm(uint64_t value) { return value; }
template <typename T, typename U> constexpr auto get_repeat_ceiling(T count, U perRepeat)
{
    return (count + perRepeat - 1) / perRepeat;
}

ASCENDSIM_INLINE void set_mask_count() { AscendC::SetMaskCount(); }
ASCENDSIM_INLINE void set_mask_norm() { AscendC::SetMaskNorm(); }
ASCENDSIM_INLINE void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }
ASCENDSIM_INLINE void set_atomic_none() { AscendC::SetAtomicNone(); }
ASCENDSIM_INLINE void __builtin_cce_dcci(void* address, uint64_t lines, uint64_t memory)
{
    dcci(address, lines, memory);
}

namespace ascendsim {
inline const void* kernelArguments = nullptr;
}
// Where the kernel's arguments lie, one after the other.
inline uint64_t get_para_base() { return reinterpret_cast<uint64_t>(ascendsim::kernelArguments); }

namespace AscendC {

#define ASCENDSIM_BLOCK_REDUCTION(Name, intrinsic) \
    template <typename T> \
    ASCENDSIM_INLINE void Name(T* dst, T* src, int32_t repeats, int32_t dstRepStride, int32_t srcBlkStride, \
                               int32_t srcRepStride) \
    { \
        intrinsic(dst, src, repeats, dstRepStride, srcBlkStride, srcRepStride); \
    }
ASCENDSIM_BLOCK_REDUCTION(BlockReduceSumIntrinsicsImpl, vcgadd)
ASCENDSIM_BLOCK_REDUCTION(BlockReduceMaxIntrinsicsImpl, vcgmax)
ASCENDSIM_BLOCK_REDUCTION(BlockReduceMinIntrinsicsImpl, vcgmin)
#undef ASCENDSIM_BLOCK_REDUCTION

ASCENDSIM_INLINE int64_t GetSubBlockIdxImpl() { return GetSubBlockIdx(); }

template <typename T>
ASCENDSIM_INLINE void DuplicateIntrinsicsImpl(T* dst, T value, uint8_t repeats, uint16_t blockStride,
                                              uint8_t repeatStride)
{
    vector_dup(dst, value, repeats, blockStride, 1, repeatStride, 0);
}

template <typename T>
ASCENDSIM_INLINE void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyParams& copy, const DataCopyPadParams& pad)
{
    static_assert(sizeof(T) <= 4, "ascendsim has DataCopyPadGm2UBImpl for elements of up to 4 bytes");
    if (pad.isPad) set_mov_pad_val(pad.paddingValue);
#define ASCENDSIM_COPY(bits) \
    if constexpr (sizeof(T) * 8 == bits) \
    copy_gm_to_ubuf_align_b##bits(dst, src, 0, copy.blockCount, copy.blockLen, pad.leftPadding, pad.rightPadding, \
                                  copy.srcStride, copy.dstStride)
    ASCENDSIM_COPY(8);
    ASCENDSIM_COPY(16);
    ASCENDSIM_COPY(32);
#undef ASCENDSIM_COPY
}

// `Address` is a pointer into UB, or such a pointer as an integer.
template <typename T = void, typename Address>
ASCENDSIM_INLINE void TransDataTo5HDImpl(Address dstList[16], Address srcList[16], const TransDataTo5HDParams& params)
{
    uint64_t to[16], from[16];
    for (int i = 0; i < 16; ++i) to[i] = uint64_t(dstList[i]), from[i] = uint64_t(srcList[i]);
    TransDataTo5HD<std::conditional_t<std::is_void_v<T>, std::remove_pointer_t<Address>, T>>(to, from, params);
}

}  // namespace AscendC
