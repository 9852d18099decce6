// The compiler's own names for SIMT functions, which the simt_api headers wrap on a real toolkit.
#pragma once
#include "ascendsim/simt.h"

// Hints: threads have no data cache here.
enum class L1CacheType { NON_CACHEABLE, CACHEABLE };
enum class LD_L2CacheType { L2_CACHE_HINT_NORMAL_FV, L2_CACHE_HINT_NORMAL_LV, L2_CACHE_HINT_NORMAL_PERS };
enum class ST_L2CacheType { L2_CACHE_HINT_NORMAL_FV, L2_CACHE_HINT_NORMAL_LV, L2_CACHE_HINT_NORMAL_PERS };

template <LD_L2CacheType = LD_L2CacheType::L2_CACHE_HINT_NORMAL_FV, L1CacheType = L1CacheType::NON_CACHEABLE,
          typename T>
ASCENDSIM_INLINE std::remove_cv_t<T> __ldg(T* address)
{
    return asc_ldcg(address);
}
template <ST_L2CacheType = ST_L2CacheType::L2_CACHE_HINT_NORMAL_FV, L1CacheType = L1CacheType::NON_CACHEABLE,
          typename T>
ASCENDSIM_INLINE void __stg(T* address, std::remove_cv_t<T> value)
{
    asc_stcg(address, value);
}

#define ASCENDSIM_SAME_AS(name, function) \
    template <typename... Arguments> ASCENDSIM_INLINE auto name(Arguments... arguments) \
    { \
        return function(arguments...); \
    }
ASCENDSIM_SAME_AS(__syncthreads, asc_syncthreads)
ASCENDSIM_SAME_AS(__threadfence, asc_threadfence)
ASCENDSIM_SAME_AS(__threadfence_block, asc_threadfence_block)
ASCENDSIM_SAME_AS(__activemask, asc_activemask)
ASCENDSIM_SAME_AS(__ballot, asc_ballot)
ASCENDSIM_SAME_AS(__shfl, asc_shfl)
ASCENDSIM_SAME_AS(__shfl_up, asc_shfl_up)
ASCENDSIM_SAME_AS(__shfl_down, asc_shfl_down)
ASCENDSIM_SAME_AS(__shfl_xor, asc_shfl_xor)
ASCENDSIM_SAME_AS(__reduce_add, asc_reduce_add)
ASCENDSIM_SAME_AS(__reduce_max, asc_reduce_max)
ASCENDSIM_SAME_AS(__reduce_min, asc_reduce_min)
#undef ASCENDSIM_SAME_AS

// The C library declares these names and defines none of them, so they are macros.
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __floorf(x) floorf(x)
#define __ceilf(x) ceilf(x)
#define __sqrtf(x) sqrtf(x)
#define __fabsf(x) fabsf(x)
