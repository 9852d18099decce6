// What an AI CPU kernel may call besides the C and C++ libraries.
#pragma once
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// An Ascend C source may include this too, and keeps its own printf and assert.
#ifndef ASCENDSIM_ARCH

// Weak, so that a library links with any flags. The AI CPU scheduler defines it.
extern "C" __attribute__((weak, visibility("default"))) void ascendsim_aicpu_barrier();

namespace AscendC {

inline void printf(const char* fmt, ...)
{
    va_list arguments;
    va_start(arguments, fmt);
    vprintf(fmt, arguments);
    va_end(arguments);
}

// Holds the kernel until other units can see its earlier stores.
__attribute__((always_inline)) inline void DataStoreBarrier() { ascendsim_aicpu_barrier(); }

}  // namespace AscendC

#undef assert
#define assert(condition) \
    ((condition) ? static_cast<void>(0) \
                 : (::AscendC::printf("[ASSERT]` %s ' at %s:%d\n", #condition, __FILE__, __LINE__), abort()))

#endif
