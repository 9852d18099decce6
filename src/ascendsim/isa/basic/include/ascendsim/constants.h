// The sizes and counts that kernels take from the AscendC namespace. Each has the type that programs deduce from it.
#pragma once
#include <cstddef>
#include <cstdint>

namespace AscendC {

// A block is 32 bytes, and a repeat is 8 blocks.
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_BLOCK_SIZE = 256, MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;

// Elements, by their size.
constexpr int32_t ONE_BYTE_BIT_SIZE = 8, HALF_FACTOR = 2;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;

// The cube.
constexpr int32_t BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, DEFAULT_C0_SIZE = 32, BYTE_PER_FRACTAL = 512;

// Memories.
constexpr uint32_t VECTOR_REG_WIDTH = 256, TOTAL_UB_SIZE = ASCENDSIM_UB_BYTES, CACHE_LINE_SIZE = 64;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = ASCENDSIM_VECTOR_LOCAL_BYTES;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;
#if ASCENDSIM_HAS_REGISTERS
constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 512, ONE_BLOCK_SIZE = 32, TMP_UB_OFFSET = TOTAL_UB_SIZE;
#else
constexpr uint32_t TMP_UB_OFFSET = TOTAL_UB_SIZE - TMP_UB_SIZE;
#endif

constexpr int32_t K_MAX_DIM = 8, K_MAX_SHAPE_DIM = 8;
constexpr int8_t INVALID_TEVENTID = -1;
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1, DROPOUT_MODE_BYTE_ALIGN = 2;
constexpr uint32_t DROPOUT_MODE_BIT_ALIGN = 3, DROPOUT_MODE_BIT_MISALIGN = 4;

}  // namespace AscendC
