// The entry of a library of AI CPU operators. It is compiled into each, and launch.py packs its arguments.
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include "aicpu_api.h"
#include "ascendsim/cpu_kernels/kernels.h"

namespace {

constexpr int kWordsPerShape = 9;  // the rank, and then the dimensions

struct Arguments {
    int64_t cores;
    int64_t* shapes;  // where the outputs' shapes go, if the kernel works them out
    uint64_t nodeBytes;
    char node[];
};

}  // namespace

extern "C" __attribute__((visibility("default"))) uint32_t RunCpuKernel(void* packed)
{
    using namespace ascendsim::cpu_kernels;
    const auto* arguments = static_cast<const Arguments*>(packed);
    aicpu::NodeDef node;
    aicpu::CpuKernelContext context(aicpu::DEVICE);
    if (!node.ParseFromString(std::string(arguments->node, arguments->nodeBytes))) return kParamInvalid;
    context.Init(&node);
    sharding = {arguments->cores, false};
    const uint32_t status = aicpu::CpuKernelRegister::Instance().RunCpuKernel(context);
    for (uint32_t i = 0; arguments->shapes != nullptr && i < context.GetOutputsSize(); ++i) {
        const auto shape = context.Output(i)->GetTensorShape();
        int64_t* words = arguments->shapes + i * kWordsPerShape;
        words[0] = shape->GetDims();
        for (int axis = 1; axis < kWordsPerShape; ++axis) words[axis] = shape->GetDimSize(axis - 1);
    }
    AscendC::DataStoreBarrier();
    return status;
}

// In place of the C library's, within this library only. Accesses under one mutex do not race.
extern "C" __attribute__((visibility("protected"))) int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept
{
    using namespace ascendsim::cpu_kernels;
    if (sharding.isUnderWay) Tell(kShardLocks, reinterpret_cast<uint64_t>(mutex));
    while (pthread_mutex_trylock(mutex) != 0) sched_yield();
    return 0;
}

extern "C" __attribute__((visibility("protected"))) int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept
{
    using namespace ascendsim::cpu_kernels;
    if (sharding.isUnderWay) Tell(kShardUnlocks, reinterpret_cast<uint64_t>(mutex));
    return reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_unlock"))(mutex);
}
