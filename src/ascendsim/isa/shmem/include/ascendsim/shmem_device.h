// SHMEM in kernels. The operations are generated; SIMT threads make their transfers themselves.
#pragma once
#include "ascendsim/generated/shmem_types.h"
#include "ascendsim/shmem_udma.h"
#include "kernel_operator.h"

constexpr uint64_t ACLSHMEM_INTERNAL_UB_BUF_START_ADDR = 188 * 1024;
constexpr uint32_t UB_ALIGN_SIZE = 32, UB_ALIGN_SIZE_64 = 64, ACLSHMEM_NUM_CQE_PER_POLL_CQ = 100;

#define SHMEMI_PROF_START(frame) ::ascendsim::shmem::profile(frame, false)
#define SHMEMI_PROF_END(frame) ::ascendsim::shmem::profile(frame, true)

namespace simt {
}

#ifdef ASCENDSIM_DEVICE
#include "ascendsim/generated/shmem.h"
#include "ascendsim/generated/shmem_forms.h"
#include "ascendsim/shmem_udma_steps.h"

// The host's forms return a status.
#define ASCENDSIM_SHMEM_SETTING(name, engine) \
    ASCENDSIM_INLINE int name(uint64_t offset, uint32_t ubSize, uint32_t syncId) \
    { \
        return ::ascendsim::shmem::aclshmemx_set_##engine##_config(offset, ubSize, syncId), 0; \
    }
ASCENDSIM_SHMEM_SETTING(aclshmemx_set_mte_config, mte)
ASCENDSIM_SHMEM_SETTING(aclshmemx_set_sdma_config, sdma)
ASCENDSIM_SHMEM_SETTING(aclshmemx_set_udma_config, udma)
#undef ASCENDSIM_SHMEM_SETTING
extern "C" int aclshmemx_set_rdma_config(uint64_t offset, uint32_t ubSize, uint32_t syncId);

#if ASCENDSIM_HAS_SIMT
namespace ascendsim::shmem {

enum class Scope { kThread, kWarp, kBlock };

template <Scope scope> ASCENDSIM_INLINE void Meet()
{
    if constexpr (scope != Scope::kThread) ascendsim_thread_barrier(scope == Scope::kWarp ? warpSize : 0);
}

// All the threads of the scope call it with the same arguments, and share the elements.
template <bool put, Scope scope, typename T> ASCENDSIM_INLINE void Transfer(T* dst, T* src, size_t count, int pe)
{
    size_t first = 0, step = 1;
    if constexpr (scope != Scope::kThread) {
        first = ascendsim_thread_rank();
        step = blockDim.x * blockDim.y * blockDim.z;
    }
    if constexpr (scope == Scope::kWarp) {
        step -= first / warpSize * warpSize;
        step = step < warpSize ? step : warpSize;
        first %= warpSize;
    }
    Meet<scope>();
    if (first < count) {
        using Bits = Unsigned<sizeof(T)>;
        Bits* to = static_cast<Bits*>(put ? aclshmem_ptr(dst, pe) : dst);
        Bits* from = static_cast<Bits*>(put ? src : aclshmem_ptr(src, pe));
        for (size_t i = first; i < count; i += step) to[i] = from[i];
    }
    Meet<scope>();
}

}  // namespace ascendsim::shmem

namespace simt {
using ::aclshmem_my_pe;
using ::aclshmem_n_pes;
using ::aclshmem_ptr;
}  // namespace simt
#include "ascendsim/generated/shmem_simt_forms.h"
#endif
#endif
