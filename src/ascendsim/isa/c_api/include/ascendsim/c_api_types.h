// The enumerations and packed parameters of the C kernel API.
#pragma once
#include "ascendsim/builtins.h"

namespace ascendsim {

__attribute__((noinline)) inline int64_t ReturnAddress()
{
    asm volatile("");  // or two calls would pass for one
    return reinterpret_cast<int64_t>(__builtin_return_address(0));
}

}  // namespace ascendsim

enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_KEEP = 4,
    NOTALLOC_CLEAN,
    NOTALLOC_DROP
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_CLEAN = 4
};
enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };
constexpr uint32_t ASC_VDEQ_SIZE = 16, ASC_C_API_MRGSORT_ELEMENT_LEN = 4;

#define ASCENDSIM_PACKED(name, constant, initial, ...) \
    union name { \
        uint64_t config = initial; \
        struct { \
            __VA_ARGS__; \
        }; \
    }; \
    constexpr name constant{};
ASCENDSIM_PACKED(asc_fill_value_config, ASC_FILL_VALUE_DEFAULT_CFG, 0, uint64_t repeat : 15, : 1, blk_num : 15, : 1,
                 dst_gap : 15)
ASCENDSIM_PACKED(asc_store_atomic_config, ASC_STORE_ATOMIC_DEFAULT_CFG, 0, uint64_t atomic_type : 3, atomic_op : 2)
ASCENDSIM_PACKED(asc_set_l0c_copy_params_config, ASC_DEFAULT_SET_L0C_COPY_PARAMS_CFG, 0, uint16_t nd_num, src_nd_stride,
                 dst_nd_stride)
ASCENDSIM_PACKED(asc_load3d_v2_config, ASC_DEFAULT_LOAD3D_V2_CONFIG, 1 << 16, uint64_t rpt_stride : 16, rpt_time : 8,
                 rpt_mode : 1)
ASCENDSIM_PACKED(asc_ndim_pad_count_config, ASC_DEFAULT_NDIM_PAD_COUNT_CONFIG, 0, uint8_t loop1_lp_count,
                 loop1_rp_count, loop2_lp_count, loop2_rp_count, loop3_lp_count, loop3_rp_count, loop4_lp_count,
                 loop4_rp_count)
ASCENDSIM_PACKED(asc_l13d_fmatrix_config, ASC_DEFAULT_L13D_FMATRIX_CONFIG, 0, uint16_t l1_height, l1_width;
                 uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size)
#undef ASCENDSIM_PACKED
