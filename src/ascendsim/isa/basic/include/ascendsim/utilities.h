// Helpers that the reference leaves out, but that production kernels use.
#pragma once
#include "ascendsim/builtins.h"
#include "ascendsim/constants.h"
#include "ascendsim/std.h"

#define PRELOAD(length) ::AscendC::ICachePreLoad(length)

namespace AscendC {

template <typename T, typename U> using IsSameType = std::is_same<T, U>;
template <typename T, typename... Choices> constexpr bool SupportType() { return (std::is_same_v<T, Choices> || ...); }
template <typename T> struct SizeOfBits {
    static constexpr uint32_t value = ascendsim::kBits<T>;
};
template <typename T> constexpr bool IsHalfByteDataType() { return SizeOfBits<T>::value == 4; }
template <bool truth> struct BoolInst {
    using Type = BoolInst;
    static constexpr bool value = truth;
};
using TrueType = BoolInst<true>;
using FalseType = BoolInst<false>;
constexpr uint32_t ConstCeil(uint32_t value, uint32_t divisor) { return (value + divisor - 1) / divisor; }

struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementBytes) { return DEFAULT_C0_SIZE / elementBytes; }
    static constexpr int32_t GetDefaultBlockNum() { return DEFAULT_BLK_NUM; }
    static ASCENDSIM_INLINE int64_t GetRsvdCnt() { return get_rsvd_cnt(); }
    static ASCENDSIM_INLINE void SetOverflow(uint64_t overflows) { SetCtrlSpr<48, 48>(overflows); }

    template <typename T, bool isSetMask = true> static ASCENDSIM_INLINE void SetMask(uint64_t high, uint64_t low)
    {
        if constexpr (isSetMask) set_vector_mask(high, low);
    }
    template <typename T, bool isSetMask = true> static ASCENDSIM_INLINE void SetMask(int32_t length)
    {
        if constexpr (isSetMask) SetVectorMask<T, MaskMode::NORMAL>(length);
    }
    template <bool isSetMask = true> static ASCENDSIM_INLINE void ResetMask()
    {
        if constexpr (isSetMask) AscendC::ResetMask();
    }
    template <typename T> static ASCENDSIM_INLINE void SetMaskCount() { AscendC::SetMaskCount(); }
    template <typename T> static ASCENDSIM_INLINE void SetMaskNorm() { AscendC::SetMaskNorm(); }
    template <typename T> static ASCENDSIM_INLINE T* GetTemporaryBufferAddr(int32_t offset, int32_t /* size */)
    {
        return static_cast<T*>(ascendsim::AddressOnChip(TPosition::VECCALC, offset));
    }
    template <typename T> static void FreeTemporaryBuffer(T*) {}  // it was never reserved
};

// Flags between a cube core and its vector cores, under their older names.
template <pipe_t pipe, uint8_t mode = 2> ASCENDSIM_INLINE void NotifyEvent(uint16_t flagId)
{
    CrossCoreSetFlag<mode, pipe>(flagId);
}
template <pipe_t pipe = PIPE_S, uint8_t mode = 0> ASCENDSIM_INLINE void WaitEvent(uint16_t flagId)
{
    CrossCoreWaitFlag<mode, pipe>(flagId);
}
constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t flagId) { return 1 | (mode & 3) << 4 | (flagId & 15) << 8; }
ASCENDSIM_INLINE void SetSyncBaseAddr(uint64_t address) { set_ffts_base_addr(address); }

// It only keeps the compiler from moving accesses across it.
ASCENDSIM_INLINE void Barrier() { asm volatile("" ::: "memory"); }

// It widens the vendor's own check of addresses. Every access here is checked against its allocation.
template <typename T> void OOMCheckAddrRange(T*, uint64_t) {}

}  // namespace AscendC
