// Hands a vector function, SIMT or register-level, to the vector pipe. executor/vector_functions.py runs it.
#pragma once
#include "ascendsim/boundary.h"

ASCENDSIM_DEVICE_CALL void ascendsim_vector_call(void (*function)(const void*), const void* arguments, size_t size,
                                                 int kind, uint32_t x, uint32_t y, uint32_t z);

namespace ascendsim {

enum CallKind { kRegisters, kThreads, kKernelThreads };

template <typename Work> ASCENDSIM_UNTRACED void RunWork(const void* work) { (*static_cast<const Work*>(work))(); }

// `work` is copied byte for byte and runs later, so it must capture by value.
template <typename Work>
ASCENDSIM_INLINE void CallOnVectorPipe(CallKind kind, Work work, uint32_t x = 1, uint32_t y = 1, uint32_t z = 1)
{
    static_assert(sizeof(Work) <= 32768, "the arguments of a vector function are too large");
    ascendsim_vector_call(RunWork<Work>, &work, sizeof work, kind, x, y, z);
}

// Binds a function's arguments, converted as in a direct call.
template <auto function, typename = decltype(+function)> struct Bound;
template <auto function, typename Result, typename... Parameters, bool safe>
struct Bound<function, Result (*)(Parameters...) noexcept(safe)> {
    ASCENDSIM_INLINE static auto To(std::decay_t<Parameters>... arguments)
    {
        return [=] { function(const_cast<std::decay_t<Parameters>&>(arguments)...); };
    }
};

}  // namespace ascendsim
