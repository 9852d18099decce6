// A <<<>>> launch of an AI CPU kernel. In the host's code the kernel's symbol is a function that describes it.
#pragma once
#include <type_traits>

#include "ascendsim/build_format.h"
#include "ascendsim/packed_arguments.h"

extern "C" int ascendsimLaunchAicpu(const void* image, const char* kernel, uint32_t blocks, void* stream,
                                    const void* args, size_t size, const void* pointer);

namespace ascendsim {

// toolchain/aicpu.py writes these.
struct AicpuKernel {
    const char* symbol;
    const void* image;
};

template <typename... Parameters> struct AicpuLaunch {
    const AicpuKernel* (*describe)();
    uint32_t blocks;
    void* stream;

    static constexpr bool TAKES_ONE_POINTER = sizeof...(Parameters) == 1 && (std::is_pointer_v<Parameters> && ...);

    void operator()(Parameters... arguments) const
    {
        if constexpr (TAKES_ONE_POINTER) {
            Submit(nullptr, 0, (const void*)arguments...);
        } else {
            constexpr ArgumentLayout<std::decay_t<Parameters>...> layout;
            char packed[layout.bytes + 1] = {};
            const void* values[] = {static_cast<const void*>(__builtin_addressof(arguments))..., nullptr};
            for (size_t i = 0; values[i] != nullptr; ++i) {
                __builtin_memcpy(packed + layout.offsets[i], values[i], layout.sizes[i]);
            }
            Submit(packed, layout.bytes, nullptr);
        }
    }

    // The kernel gets a pointer to a copy of these bytes of the host's.
    template <bool allowed = TAKES_ONE_POINTER, typename = std::enable_if_t<allowed>>
    void operator()(const void* arguments, size_t size) const
    {
        Submit(arguments, size, nullptr);
    }

    void Submit(const void* arguments, size_t size, const void* pointer) const
    {
        const AicpuKernel* kernel = describe();
        ascendsimLaunchAicpu(kernel->image, kernel->symbol, blocks, stream, arguments, size, pointer);
    }
};

// The second value between <<< and >>> is reserved.
template <typename Result, typename... Parameters, typename Reserved = int>
AicpuLaunch<Parameters...> LaunchOnAicpu(Result (*kernel)(Parameters...), uint32_t blocks, Reserved = 0,
                                         void* stream = nullptr)
{
    return {reinterpret_cast<const AicpuKernel* (*)()>(reinterpret_cast<void (*)()>(kernel)), blocks, stream};
}

}  // namespace ascendsim
