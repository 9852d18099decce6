// Starts a register-level vector function. The translator puts the bodies of __simd_vf__ and __VEC_SCOPE__ in these.
#pragma once
#include "ascendsim/generated/lanes.h"
#include "ascendsim/vector_call.h"

// The lane library: one word that names the operation, then its operands.
ASCENDSIM_DEVICE_CALL void ascendsim_lanes(uint64_t word, ...);
ASCENDSIM_DEVICE_CALL bool ascendsim_in_vector_function();

namespace ascendsim {

// If `borrows`, the work refers to the scalar unit's variables, so that must stand still. This orders no access.
template <bool borrows, typename Work> ASCENDSIM_INLINE void RunOnRegisters(Work work)
{
#ifndef __DAV_CUBE__
    if (ascendsim_in_vector_function()) return work();
    auto whole = [work] {
        const_cast<Work&>(work)();
        ascendsim_lanes(lanes::kEnd);
    };
    CallOnVectorPipe(kRegisters, whole, borrows);
    if constexpr (borrows) Flush();
#endif
}

}  // namespace ascendsim

template <auto function, typename... Arguments>
ASCENDSIM_INLINE auto asc_vf_call(Arguments&&... arguments)
    -> decltype(void(ascendsim::Bound<function>::To(arguments...)))
{
    ascendsim::RunOnRegisters<false>(ascendsim::Bound<function>::To(arguments...));
}

namespace AscendC {

using ::asc_vf_call;
template <auto function, typename... Arguments> ASCENDSIM_INLINE void VF_CALL(Arguments&&... arguments)
{
    ascendsim::RunOnRegisters<false>(ascendsim::Bound<function>::To(arguments...));
}

enum class SpecialPurposeReg { AR = 74 };
template <SpecialPurposeReg spr> ASCENDSIM_INLINE void ClearSpr()
{
    ascendsim::RunOnRegisters<false>([] { ascendsim_lanes(ascendsim::lanes::kClearCount); });
}
template <SpecialPurposeReg spr> ASCENDSIM_INLINE int64_t GetSpr()
{
    int64_t bytes = 0;
    ascendsim::RunOnRegisters<true>([&] { ascendsim_lanes(ascendsim::lanes::kReadCount, &bytes); });
    return bytes;
}
namespace Reg {
using AscendC::GetSpr;
}

}  // namespace AscendC
