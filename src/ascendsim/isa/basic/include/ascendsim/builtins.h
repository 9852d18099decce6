// What the real compiler knows without any include.
#pragma once
#include <stdlib.h>  // for abs of a float, which the C function would round

#include "ascendsim/tensor.h"
// After the tensors, which it needs whole.
#include "ascendsim/generated/basic.h"
#include "ascendsim/device_tables.h"
#include "ascendsim/intrinsics.h"

#define GM_ADDR uint8_t*
#define ASCENDSIM_DEVICE_ASSERT(condition, ...) \
    ((condition) ? void() : ::ascendsim::AssertionFailed(#condition, ##__VA_ARGS__))

namespace ascendsim {

// Reads like a variable, and may be shadowed by one of the user's.
template <int64_t (*value)()> struct CoreConstant {
    ASCENDSIM_INLINE operator int64_t() const { return value(); }
};

}  // namespace ascendsim

inline constexpr ascendsim::CoreConstant<get_block_idx> block_idx;
inline constexpr ascendsim::CoreConstant<get_block_num> block_num;

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

// A constant on a cube core, so that code for the vector cores behind a test of it is left out there.
#if defined(__DAV_CUBE__) && !defined(__DAV_VEC__)
constexpr int64_t GetSubBlockNum() { return 1; }
#else
ASCENDSIM_INLINE int64_t GetSubBlockNum() { return get_subblockdim(); }
#endif
}  // namespace AscendC
#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == ::AscendC::AIV)
#if defined(__DAV_CUBE__) && !defined(__DAV_VEC__) && !defined(SPLIT_CORE_CUBE)
#define SPLIT_CORE_CUBE
#elif defined(__DAV_VEC__) && !defined(__DAV_CUBE__) && !defined(SPLIT_CORE_VEC)
#define SPLIT_CORE_VEC
#endif
#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != ::AscendC::AIV)

// The real compiler's way to make a constant of a record's bytes, which ahead-of-time specialisation uses.
template <typename T> constexpr T convert_from_bytes(const uint8_t* bytes)
{
    struct {
        uint8_t all[sizeof(T)];
    } copy = {};
    for (size_t i = 0; i < sizeof(T); ++i) copy.all[i] = bytes[i];
    return __builtin_bit_cast(T, copy);
}

#define LAUNCH_BOUND(threads) __launch_bounds__(threads)
#if ASCENDSIM_HAS_SIMT
#include "ascendsim/simt.h"
// After it: both have an asc_vf_call.
#include "ascendsim/register_call.h"
#include "ascendsim/simt_builtins.h"
#endif

// These are variadic, so that any other function of their name is a better match.
namespace ascendsim::fallbacks {
template <typename... T> constexpr bool likely(const T&... condition) { return bool(condition...); }
template <typename... T> constexpr bool unlikely(const T&... condition) { return bool(condition...); }
// Its argument needs a conversion, so that the C library's is a better match.
struct AsFloat {
    template <typename T, typename = decltype(float(std::declval<T>()))> constexpr AsFloat(T number) : value(number) {}
    float value;
};
inline float sqrt(AsFloat number) { return __builtin_sqrtf(number.value); }
#if !ASCENDSIM_HAS_SIMT  // they are among the SIMT functions
template <typename... T, std::enable_if_t<sizeof...(T) == 2, int> = 0> constexpr std::common_type_t<T...> min(T... pair)
{
    const std::common_type_t<T...> both[] = {std::common_type_t<T...>(pair)...};
    return both[both[1] < both[0]];
}
template <typename... T, std::enable_if_t<sizeof...(T) == 2, int> = 0> constexpr std::common_type_t<T...> max(T... pair)
{
    const std::common_type_t<T...> both[] = {std::common_type_t<T...>(pair)...};
    return both[both[0] < both[1]];
}
#endif
}  // namespace ascendsim::fallbacks
using namespace ascendsim::fallbacks;
