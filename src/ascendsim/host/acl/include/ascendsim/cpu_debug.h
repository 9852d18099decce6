// What every source with device code gets in CPU debug mode. host/acl/cpu_debug.py is the other end.
#pragma once
// Programs rely on what the vendor's headers include in this mode.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstring>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "ascendsim/launch.h"
#include "ascendsim/workspace.h"
#include "securec.h"

extern "C" {
void* ascendsimGmAlloc(size_t size);
void ascendsimGmFree(void* pointer);
void ascendsimSetKernelMode(int mode);
void ascendsimBeginDebugRun(uint32_t blocks);
void ascendsimEndDebugRun();
void ascendsimRunKernel(uint64_t binary, const char* kernel, uint64_t tilingKey, const void* args, size_t size);
}

// The host has one for all its libraries, and each core has its own copy.
#ifndef ASCENDSIM_DEVICE
__attribute__((visibility("default")))
#endif
inline uint64_t g_tilingKey = 0;

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

inline void* GmAlloc(size_t size) { return ascendsimGmAlloc(size); }
inline void GmFree(void* pointer) { ascendsimGmFree(pointer); }
inline void SetKernelMode(KernelMode mode) { ascendsimSetKernelMode(static_cast<int>(mode)); }

}  // namespace AscendC

namespace ascendsim {

// Follows a kernel's arguments.
struct DebugSettings {
    uint64_t tilingKey;
    uint8_t* systemWorkspace;  // null after a <<<>>> launch, which is as on a card
    uint64_t hostProcess;
};
static_assert(sizeof(DebugSettings) <= sizeof(SimtShape), "PackLaunch leaves only that much room");

inline uint64_t hostProcess = 0;

// While one lives, a call of a kernel runs it on that many blocks. The translator knows ICPU_RUN_KF by this name.
struct DebugRun {
    explicit DebugRun(uint32_t blocks) { ascendsimBeginDebugRun(blocks); }
    ~DebugRun() { ascendsimEndDebugRun(); }
};

#ifdef ASCENDSIM_DEVICE

inline void EnterDebugRun(const char* packed)
{
    DebugSettings settings;
    __builtin_memcpy(&settings, packed, sizeof settings);
    g_tilingKey = settings.tilingKey;
    hostProcess = settings.hostProcess;
    systemWorkspace = settings.systemWorkspace;
    systemWorkspaceIsApart = settings.systemWorkspace != nullptr;
}

#else

// Device code that the host runs by mistake would otherwise jump to a null address.
static void RefuseOnHost() asm("ascendsim_refuse");
__attribute__((used)) static void RefuseOnHost() { DeviceOnly("the Ascend C API"); }
asm(".irp name, issue, call, constant, load, store, element, onchip_array\n"
    ".weak ascendsim_\\name\n.set ascendsim_\\name, ascendsim_refuse\n.endr");

// The body of a kernel's stub.
template <typename... Arguments> void CallKernel(uint64_t binary, const char* kernel, const Arguments&... arguments)
{
    if (Launch* launch = Launch::current) {
        PackLaunch(binary, kernel, arguments...);
        if (launch->isSimt) return;
        const DebugSettings settings = {g_tilingKey, nullptr, static_cast<uint64_t>(getpid())};
        __builtin_memcpy(launch->arguments + launch->argumentBytes, &settings, sizeof settings);
        launch->argumentBytes += sizeof settings;
        return;
    }
    Launch packed(0);
    PackLaunch(binary, kernel, arguments...);
    ascendsimRunKernel(binary, kernel, g_tilingKey, packed.arguments, packed.argumentBytes);
}

#endif

// Stands for std::cout in device code, whose own output would stay in the machine's process.
struct KernelOutput {
    template <typename T> ASCENDSIM_INLINE const KernelOutput& operator<<(const T& value) const
    {
        constexpr bool isText = std::is_convertible_v<T, const char*>;
        constexpr bool isNumber = std::is_convertible_v<const T&, double> && !std::is_function_v<T>;
        if constexpr (isText)
            AscendC::printf("%s", static_cast<const char*>(value));
        else if constexpr (std::is_pointer_v<T>)
            AscendC::printf("%p", (const void*)value);
        else if constexpr (!isNumber)  // host code has such operands, and must still compile
            AssertionFailed("std::cout in a kernel takes only numbers, text and std::endl");
        else if constexpr (std::is_integral_v<T> && sizeof(T) == 1 && !std::is_same_v<T, bool>)
            AscendC::printf("%c", value);
        else if constexpr (std::is_unsigned_v<T>)
            AscendC::printf("%lu", static_cast<uint64_t>(value));
        else if constexpr (std::is_floating_point_v<T> || (std::is_class_v<T> && kCode<T> != 0))
            AscendC::printf("%g", static_cast<double>(value));
        else
            AscendC::printf("%ld", static_cast<int64_t>(value));
        return *this;
    }
};

}  // namespace ascendsim

template <typename T> template <typename Name> int32_t AscendC::LocalTensor<T>::ToFile(const Name& fileName) const
{
    if constexpr (std::is_class_v<Name>)
        return ToFile(fileName.c_str());
    else
        return ascendsim::WriteTensor(*this, GetSize(), ascendsim::hostProcess, static_cast<const char*>(fileName));
}
template <typename T> void AscendC::LocalTensor<T>::Print(uint32_t len) const { ascendsim::PrintTensor(*this, len); }

// The tiling key is chosen at run time, so what a card's build reads from these marks is not needed.
#define TILING_KEY_VAR g_tilingKey
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) [](auto... keys) { return ((TILING_KEY_VAR == uint64_t(keys)) || ...); }(__VA_ARGS__)
#define KERNEL_TASK_TYPE(key, type)
#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING

#define ICPU_SET_TILING_KEY(tilingKey) \
    do { \
        g_tilingKey = (tilingKey); \
    } while (0)
// The function may also be a lambda or a wrapper. It runs once, on the host, and each kernel that it calls is launched.
#define ICPU_RUN_KF(function, numBlocks, ...) \
    do { \
        ::ascendsim::DebugRun ascendsim_run(numBlocks); \
        function(__VA_ARGS__); \
    } while (0)
