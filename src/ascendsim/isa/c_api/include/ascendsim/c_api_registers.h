// The register types of the C kernel API, over those of AscendC::Reg.
#pragma once
#include "ascendsim/generated/registers.h"
#include "ascendsim/memory_barrier.h"

namespace ascendsim {

template <typename T> using Lanes = AscendC::Reg::RegTensor<T>;

// A cast between two of these keeps the bytes.
template <typename T> struct CVector : Lanes<T> {
    CVector() = default;
    template <typename U> ASCENDSIM_UNTRACED explicit CVector(const Lanes<U>& other) { this->reg[0] = other.reg[0]; }
};

// The C API takes its sources by value, so they may be temporaries.
template <typename T> ASCENDSIM_INLINE T& Source(const T& value) { return const_cast<T&>(value); }
template <typename T> ASCENDSIM_INLINE T* BytesOn(T* address, int32_t bytes) { return (T*)(uint64_t(address) + bytes); }

template <typename T, typename Choice> constexpr Choice ByWidth(Choice b8, Choice b16, Choice b32, Choice b64 = {})
{
    return sizeof(T) == 1 ? b8 : sizeof(T) == 2 ? b16 : sizeof(T) == 4 ? b32 : b64;
}

template <int place, bool saturates, AscendC::RoundMode mode>
inline constexpr AscendC::Reg::CastTrait kCastTrait = {AscendC::Reg::RegLayout(place), AscendC::Reg::SatMode(saturates),
                                                       AscendC::Reg::MaskMergeMode::ZEROING, mode};

template <typename To, typename From, int place, bool saturates, int mode>
ASCENDSIM_INLINE void ConvertLanes(Lanes<To>& dst, const Lanes<From>& src, const AscendC::Reg::MaskReg& mask)
{
    AscendC::Reg::Cast<To, From, kCastTrait<place, saturates, AscendC::RoundMode(mode)>>(dst, Source(src), mask);
}

template <typename T, int part = 0>
ASCENDSIM_INLINE void MaskFromPart(AscendC::Reg::MaskReg& dst, Lanes<T>& src, int wanted)
{
    if (wanted == part)
        AscendC::Reg::MaskGenWithRegTensor<T, part>(dst, src);
    else if constexpr (part + 1 < 8 * sizeof(T))
        MaskFromPart<T, part + 1>(dst, src, wanted);
    else
        ASCENDSIM_DEVICE_ASSERT(wanted >= 0 && wanted <= part, "asc_copy: the part is past the register");
}

template <AscendC::Reg::MaskPattern> struct MaskPatternTag {};

// An address register advances with the loops around it. The translator passes their counters, innermost first.
struct LoopCounters {
    uint32_t inner, second, third, fourth;
};
template <typename T>
ASCENDSIM_INLINE AscendC::Reg::AddrReg AddressInLoops(LoopCounters at, uint32_t step0, uint32_t step1, uint32_t step2,
                                                      uint32_t step3)
{
    return AscendC::Reg::CreateAddrReg<T>(at.fourth, step3, at.third, step2, at.second, step1, at.inner, step0);
}

}  // namespace ascendsim

using vector_bool = AscendC::Reg::MaskReg;
using vector_load_unalign = AscendC::Reg::UnalignReg;
using vector_store_unalign = AscendC::Reg::UnalignReg;
using addr_reg = AscendC::Reg::AddrReg;
using iter_reg = addr_reg;
