// Both ends of a <<<>>> launch: the host's stubs, and the device's entries. The translator writes the calls.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "ascendsim/aicpu_launch.h"
#include "ascendsim/packed_arguments.h"

// The driver appends these to a host pass: this source's kernel binary.
extern "C" __attribute__((visibility("hidden"))) const char ASCENDSIM_BINARY[];
extern "C" __attribute__((visibility("hidden"))) const uint64_t ASCENDSIM_BINARY_SIZE;

// libascendcl.so's, declared here so that a source gets no ACL names that it didn't ask for.
extern "C" {
void ascendsimBuiltFor(const char* arch);
int ascendsimRegisterBinary(const void* data, size_t size, uint64_t* handle);
int ascendsimLaunch(uint64_t binary, const char* kernel, uint32_t blocks, uint32_t dynamicUbBytes, void* stream,
                    const void* args, size_t size);
}

namespace ascendsim {

// Follows the arguments of a SIMT kernel.
struct SimtShape {
    uint32_t grid[3];
    uint32_t block[3];
};

// The configuration between <<< and >>>. The stub adds the kernel and its arguments, and Submit sends it all, so that
// the launch's own line, and not the kernel's, is the site.
class Launch {
public:
    struct DynamicBytes {
        uint32_t value;
        template <typename T> DynamicBytes(T bytes) : value(0)
        {
            if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) value = static_cast<uint32_t>(bytes);
        }
    };

    explicit Launch(uint32_t blocks, DynamicBytes dynamic = 0, void* stream = nullptr)
        : blocks(blocks), dynamicBytes(dynamic.value), stream(stream), outer(current)
    {
        current = this;
    }
    template <typename Grid, typename Block>
    Launch(Grid grid, Block block, DynamicBytes dynamic, void* stream) : Launch(0, dynamic, stream)
    {
        isSimt = true;
        Extents(grid, shape.grid);
        Extents(block, shape.block);
        blocks = shape.grid[0] * shape.grid[1] * shape.grid[2];
    }
    Launch(const Launch&) = delete;
    ~Launch()
    {
        if (current == this) current = outer;
        std::free(arguments);
    }

    // Shared by every library of the program, since a kernel's stub and its launch may be in different ones.
    __attribute__((visibility("default"))) static inline thread_local Launch* current = nullptr;

    uint32_t blocks;
    uint32_t dynamicBytes;
    void* stream;
    Launch* outer;
    bool isSimt = false;
    SimtShape shape = {};
    uint64_t binary = 0;
    const char* kernel = nullptr;
    char* arguments = nullptr;
    size_t argumentBytes = 0;

private:
    template <typename T> static void Extents(T value, uint32_t* out)
    {
        if constexpr (std::is_class_v<T>) {
            out[0] = value.x, out[1] = value.y, out[2] = value.z;
        } else {
            out[0] = static_cast<uint32_t>(value), out[1] = out[2] = 1;
        }
    }
};

inline uint32_t Submit(int)
{
    Launch& launch = *Launch::current;
    Launch::current = launch.outer;
    if (launch.kernel == nullptr) {
        std::fputs("ascendsim: <<<>>> was used on a function that is not a kernel\n", stderr);
        std::abort();
    }
    return ascendsimLaunch(launch.binary, launch.kernel, launch.blocks, launch.dynamicBytes, launch.stream,
                           launch.arguments, launch.argumentBytes);
}

// How the aclrtlaunch_ functions hand their untyped arguments to a kernel.
struct AnyPointer {
    const void* address;
    template <typename T> operator T*() const { return static_cast<T*>(const_cast<void*>(address)); }
};
struct AnyStructure {
    const void* address;
    template <typename T> operator T() const
    {
        static_assert(std::is_class_v<T>, "ACLRT_LAUNCH_KERNEL needs this parameter's type spelt out, not an alias");
        return *static_cast<const T*>(address);
    }
};

#ifndef ASCENDSIM_DEVICE

__attribute__((constructor(101))) static void AnnounceArchitecture()
{
#ifdef ASCENDSIM_CPU_DEBUG
    ascendsimBuiltFor(ASCENDSIM_CPU_DEBUG);  // the chip, where the build names one
#else
    char name[16];
    std::snprintf(name, sizeof name, "dav-%d", ASCENDSIM_ARCH);
    ascendsimBuiltFor(name);
#endif
}

// Asked on every launch: after a fork or a new aclInit the machine may be another.
static inline uint64_t RegisteredBinary()
{
    uint64_t handle = 0;
    ascendsimRegisterBinary(ASCENDSIM_BINARY, ASCENDSIM_BINARY_SIZE, &handle);
    return handle;
}

template <typename... Arguments> void PackLaunch(uint64_t binary, const char* kernel, const Arguments&... arguments)
{
    if (Launch::current == nullptr) {
        std::fprintf(stderr,
                     "ascendsim: the kernel %s was called without <<<>>>\n"
                     "  a call as a C function with (blockDim, l2ctrl, stream, ...) is not supported\n"
                     "  help: launch it with <<<blockDim, nullptr, stream>>> from a function in its own source\n",
                     kernel);
        std::fflush(nullptr);
        std::_Exit(EXIT_FAILURE);
    }
    constexpr ArgumentLayout<Arguments...> layout;
    Launch& launch = *Launch::current;
    launch.binary = binary;
    launch.kernel = kernel;
    launch.argumentBytes = layout.bytes + (launch.isSimt ? sizeof(SimtShape) : 0);
    launch.arguments = static_cast<char*>(std::calloc(layout.bytes + sizeof(SimtShape), 1));
    const void* values[] = {static_cast<const void*>(__builtin_addressof(arguments))..., nullptr};
    for (size_t i = 0; values[i] != nullptr; ++i) {
        __builtin_memcpy(launch.arguments + layout.offsets[i], values[i], layout.sizes[i]);
    }
    __builtin_memcpy(launch.arguments + layout.bytes, &launch.shape, sizeof(SimtShape));
}

#else

// Defined by the device headers, for the kernels that need them.
template <typename Thread> void RunSimtKernel(const SimtShape& shape, Thread thread);
template <typename Pointer> Pointer EnterWorkspace(Pointer workspace, bool skipSystemPart);
inline void EnterDebugRun(const char* settings);

template <size_t size> struct Text {
    char letters[size] = {};
    constexpr Text(const char (&text)[size])
    {
        for (size_t i = 0; i < size; ++i) letters[i] = text[i];
    }
};

struct KernelTraits {
    int32_t cubes, vectors, mixed, batch, isSimt, workspace, workspaceIsManaged;
};

// The driver reads `record` out of the linked pass; toolchain/device_images.py knows this layout.
template <typename Kernel, typename Body = decltype(Kernel::Body())> struct KernelRegistration;
template <typename Kernel, typename... Parameters> struct KernelRegistration<Kernel, void (*)(Parameters...)> {
    static constexpr ArgumentLayout<std::decay_t<Parameters>...> layout = {};

    struct Record {
        KernelTraits traits;
        uint32_t parameterCount;
        ArgumentLayout<std::decay_t<Parameters>...> layout;
        decltype(Kernel::Name()) name;
        decltype(Kernel::Signature()) signature;
    };
    __attribute__((used)) static inline const Record record = {Kernel::Traits(), sizeof...(Parameters), layout,
                                                               Kernel::Name(), Kernel::Signature()};

    template <size_t index, typename T> static T Argument(const char* packed)
    {
        constexpr uint32_t offset = layout.offsets[index];
        alignas(T) char bytes[sizeof(T)];
        __builtin_memcpy(bytes, packed + offset, sizeof(T));
        if constexpr (static_cast<int32_t>(index) == Kernel::Traits().workspace) {
            return EnterWorkspace(*reinterpret_cast<T*>(bytes), Kernel::Traits().workspaceIsManaged);
        } else {
            return *reinterpret_cast<T*>(bytes);
        }
    }
    template <size_t... index> static void Call(const char* packed, std::index_sequence<index...>)
    {
        constexpr auto body = Kernel::Body();
        body(Argument<index, std::decay_t<Parameters> >(packed)...);
    }
    // Unpacked once, and not by each thread.
    template <size_t... index> static auto ForThreads(const char* packed, std::index_sequence<index...>)
    {
        return [](auto... arguments) {
            return [=] {
                constexpr auto body = Kernel::Body();
                body(const_cast<std::decay_t<Parameters>&>(arguments)...);
            };
        }(Argument<index, std::decay_t<Parameters> >(packed)...);
    }
    __attribute__((used)) static void Entry(const void* arguments)
    {
        const char* packed = static_cast<const char*>(kernelArguments = arguments);
        if constexpr (Kernel::Traits().isSimt) {
            SimtShape shape;
            __builtin_memcpy(&shape, packed + layout.bytes, sizeof(shape));
            RunSimtKernel(shape, ForThreads(packed, std::index_sequence_for<Parameters...>()));
        } else {
#ifdef ASCENDSIM_CPU_DEBUG
            EnterDebugRun(packed + layout.bytes);
#endif
            Call(packed, std::index_sequence_for<Parameters...>());
        }
    }
    static void Keep() { (void)&record, (void)&Entry; }
};

#endif

}  // namespace ascendsim
