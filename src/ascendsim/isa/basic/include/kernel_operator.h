// Ascend C's basic API.
#pragma once
#include <cstdint>
#include <type_traits>

#include "ascendsim/builtins.h"
#include "ascendsim/constants.h"
#include "ascendsim/cube.h"
#include "ascendsim/cube_bit_mode.h"
#include "ascendsim/cube_older.h"
#include "ascendsim/group_barrier.h"
#include "ascendsim/communication.h"
#include "ascendsim/library.h"
#include "ascendsim/profiling.h"
#include "ascendsim/queue.h"
#include "ascendsim/scalars.h"
#include "ascendsim/std.h"
#include "ascendsim/tensor_list.h"
#include "ascendsim/type_names.h"
#include "ascendsim/utilities.h"
#include "ascendsim/vector.h"
#include "ascendsim/workspace.h"
// After the rest: only dav-3510 has it.
#include "ascendsim/generated/simt_classes.h"
#if ASCENDSIM_HAS_REGISTERS
#include "ascendsim/register_builtins.h"
#endif

#define ascendc_assert ASCENDSIM_DEVICE_ASSERT
// As the real ones, these act only in CPU debug mode.
#ifdef ASCENDSIM_CPU_DEBUG
#define ASCENDC_ASSERT(condition, ...) \
    do { \
        if (!(condition)) { \
            __VA_ARGS__; \
            ::ascendsim::AssertionFailed(#condition); \
        } \
    } while (0)
#define KERNEL_LOG(level, format, ...) ::AscendC::printf("[" #level "] " format "\n", ##__VA_ARGS__)
#define ASCENDSIM_DEBUG_ASSERT assert
#else
#define ASCENDC_ASSERT(condition, ...)
#define KERNEL_LOG(level, format, ...)
#define ASCENDSIM_DEBUG_ASSERT(condition)
#endif
#ifndef ASSERT
#define ASSERT(condition) ASCENDSIM_DEBUG_ASSERT(condition)
#endif

// Outside an operator project nothing reads a kernel's tiling record for it.
#ifndef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#endif

namespace AscendC {

constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG = {PIPE_ALL, PIPE_ALL};

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr int32_t CeilDivision(int32_t value, int32_t divisor) { return divisor ? (value + divisor - 1) / divisor : 0; }

// These let the kernels of a SuperKernel overlap. Here each kernel runs alone.
template <pipe_t vectorPipe = PIPE_MTE3, pipe_t cubePipe = PIPE_FIX, bool force = false> void SetNextTaskStart() {}
template <bool force = false> void WaitPreTaskEnd() {}
template <int cycles = 1> ASCENDSIM_INLINE void Nop()
{
    if (cycles > 0) PipeBarrier<PIPE_ALL>();
}

enum class EngineType : int32_t { AIC = 1, AIV = 2 };
template <EngineType engine, auto function, class... Arguments> void Async(Arguments... arguments)
{
    if constexpr (g_coreType == int32_t(engine)) function(arguments...);
}

}  // namespace AscendC
