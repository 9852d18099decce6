// AI CPU operators' kernels: their base class, their registry, and the calls that they share work with.
#pragma once
#include <functional>
#include <map>

#include "ascendsim/cpu_kernels/context.h"

// The AI CPU scheduler defines it. In a unit test it is null.
extern "C" __attribute__((weak, visibility("default"))) uint64_t ascendsim_aicpu_call(const char* name,
                                                                                      const uint64_t* words,
                                                                                      uint64_t count, const void* pc);

namespace ascendsim::cpu_kernels {

// What the machine is told of a ParallelFor. host/aicpu/shards.py has the same numbers.
enum ShardEvent : uint64_t { kShardStarts, kShardsEnd, kShardLocks, kShardUnlocks };

struct Sharding {
    int64_t cores = 6;
    bool isUnderWay = false;
};
inline thread_local Sharding sharding;

__attribute__((noinline)) inline void Tell(ShardEvent event, uint64_t detail)
{
    const uint64_t words[] = {event, detail};
    if (ascendsim_aicpu_call) ascendsim_aicpu_call("ParallelFor", words, 2, __builtin_return_address(0));
}

}  // namespace ascendsim::cpu_kernels

namespace aicpu {

class CpuKernel {
public:
    virtual ~CpuKernel() = default;
    virtual uint32_t Compute(CpuKernelContext& ctx) = 0;
};

using KERNEL_CREATOR_FUN = std::function<std::shared_ptr<CpuKernel>()>;

class CpuKernelRegister {
public:
    static CpuKernelRegister& Instance()
    {
        static CpuKernelRegister instance;
        return instance;
    }
    std::shared_ptr<CpuKernel> GetCpuKernel(const std::string& type)
    {
        return creators.count(type) ? creators[type]() : nullptr;
    }
    std::vector<std::string> GetAllRegisteredOpTypes() const
    {
        std::vector<std::string> types;
        for (const auto& each : creators) types.push_back(each.first);
        return types;
    }
    uint32_t RunCpuKernel(CpuKernelContext& ctx)
    {
        const auto kernel = GetCpuKernel(ctx.GetOpType());
        return kernel ? kernel->Compute(ctx) : ascendsim::cpu_kernels::kInnerError;
    }

    std::map<std::string, KERNEL_CREATOR_FUN> creators;
};

inline bool RegistCpuKernel(const std::string& type, const KERNEL_CREATOR_FUN& creator)
{
    CpuKernelRegister::Instance().creators.emplace(type, creator);
    return true;
}

template <class T, class... Arguments> std::shared_ptr<T> MakeShared(Arguments&&... arguments)
{
    return std::make_shared<T>(std::forward<Arguments>(arguments)...);
}

#define REGISTER_CPU_KERNEL(type, Kernel) \
    [[maybe_unused]] static const bool isRegistered##type = ::aicpu::RegistCpuKernel(type, ::aicpu::MakeShared<Kernel>)

class CpuKernelUtils {
public:
    static std::shared_ptr<Tensor> CreateTensor() { return std::make_shared<Tensor>(); }
    static std::shared_ptr<TensorShape> CreateTensorShape() { return std::make_shared<TensorShape>(); }
    static std::shared_ptr<AttrValue> CreateAttrValue() { return std::make_shared<AttrValue>(); }
    static std::shared_ptr<NodeDef> CreateNodeDef() { return std::make_shared<NodeDef>(); }
    static std::string GetTensorName(const Tensor* tensor) { return tensor->name_; }
    static void SetTensorName(const std::string& name, std::shared_ptr<Tensor>& tensor) { tensor->name_ = name; }
    static uint32_t GetCPUNum(const CpuKernelContext&) { return ascendsim::cpu_kernels::sharding.cores; }

    // As on the device, there are at most two shards for each core. They run one after another, and the checks take
    // them to be unordered. The last goes first, so that a shard which needs an earlier one's result gets a wrong
    // value.
    static uint32_t ParallelFor(const CpuKernelContext&, int64_t total, int64_t perUnitSize,
                                const std::function<void(int64_t, int64_t)>& work)
    {
        using namespace ascendsim::cpu_kernels;
        if (total <= 0) return kOk;
        const auto divided = [total](int64_t by) { return (total - 1) / by + 1; };
        const int64_t length = divided(std::min(divided(std::max<int64_t>(perUnitSize, 1)), 2 * sharding.cores));
        if (length == total || sharding.isUnderWay) return work(0, total), kOk;
        sharding.isUnderWay = true;
        for (int64_t shard = divided(length) - 1; shard >= 0; --shard) {
            Tell(kShardStarts, shard);
            work(shard * length, std::min(total, (shard + 1) * length));
        }
        sharding.isUnderWay = false;
        Tell(kShardsEnd, 0);
        return kOk;
    }
};

}  // namespace aicpu
