// The compiler's own name for LocalMemBar, and its names for the pairs of accesses.
#pragma once
#include "ascendsim/generated/registers.h"

namespace ascendsim {
template <AscendC::Reg::MemType, AscendC::Reg::MemType> struct BarrierTag {};
}  // namespace ascendsim

inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::VEC_ALL, AscendC::Reg::MemType::VEC_ALL> VV_ALL;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::VEC_STORE, AscendC::Reg::MemType::VEC_LOAD> VST_VLD;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::VEC_LOAD, AscendC::Reg::MemType::VEC_STORE> VLD_VST;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::VEC_STORE, AscendC::Reg::MemType::VEC_STORE> VST_VST;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::VEC_ALL, AscendC::Reg::MemType::SCALAR_ALL> VS_ALL;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::VEC_STORE, AscendC::Reg::MemType::SCALAR_LOAD> VST_LD;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::VEC_LOAD, AscendC::Reg::MemType::SCALAR_STORE> VLD_ST;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::VEC_STORE, AscendC::Reg::MemType::SCALAR_STORE> VST_ST;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::SCALAR_ALL, AscendC::Reg::MemType::VEC_ALL> SV_ALL;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::SCALAR_STORE, AscendC::Reg::MemType::VEC_LOAD> ST_VLD;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::SCALAR_LOAD, AscendC::Reg::MemType::VEC_STORE> LD_VST;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::SCALAR_STORE, AscendC::Reg::MemType::VEC_STORE> ST_VST;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::SCALAR_ALL, AscendC::Reg::MemType::SCALAR_ALL> SS_ALL;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::SCALAR_STORE, AscendC::Reg::MemType::SCALAR_LOAD> ST_LD;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::SCALAR_LOAD, AscendC::Reg::MemType::SCALAR_STORE> LD_ST;
inline constexpr ascendsim::BarrierTag<AscendC::Reg::MemType::SCALAR_STORE, AscendC::Reg::MemType::SCALAR_STORE> ST_ST;

template <AscendC::Reg::MemType earlier, AscendC::Reg::MemType later>
ASCENDSIM_INLINE void mem_bar(ascendsim::BarrierTag<earlier, later>)
{
    AscendC::Reg::LocalMemBar<earlier, later>();
}
