// The chip as tiling code sees it. The answers come from host/tiling/platform.py.
#pragma once
#include <cstdint>
#include <cstdio>
#include <mutex>

#include "ascendsim/generated/host_tiling.h"
#include "ascendsim/tiling_calls.h"
#include "platform/soc_spec.h"

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

class PlatformAscendC {
public:
    // A machine has one kind of chip, so every platform record stands for that one.
    explicit PlatformAscendC(fe::PlatFormInfos*) { ascendsimGetPlatform(nullptr, &facts_); }

    uint32_t GetCoreNum() const { return facts_.CoreNum; }
    uint32_t GetCoreNumAic() const { return facts_.CoreNumAic; }
    uint32_t GetCoreNumAiv() const { return facts_.CoreNumAiv; }
    uint32_t GetCoreNumVector() const { return facts_.CoreNumVector; }
    uint32_t GetVecRegLen() const { return facts_.VecRegLen; }
    uint32_t GetLibApiWorkSpaceSize() const { return facts_.LibApiWorkSpaceSize; }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return facts_.ResCubeGroupWorkSpaceSize; }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return facts_.ResGroupBarrierWorkSpaceSize; }
    SocVersion GetSocVersion() const { return SocVersion(facts_.SocVersion); }
    NpuArch GetCurNpuArch() const { return NpuArch(facts_.CurNpuArch); }
    void GetCoreMemBw(const CoreMemType& type, uint64_t& rate) const { rate = facts_.rates[int(type) & 15]; }
    void GetCoreMemSize(const CoreMemType& type, uint64_t& size) const
    {
        size = facts_.sizes[int(type) & 15] - (type == CoreMemType::UB ? reserved_ : 0);
    }
    void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192u << int(size); }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const
    {
        return cubes == 0 || cubes > vectors ? slices : (slices + vectors / cubes - 1) / (vectors / cubes);
    }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const
    {
        return CalcTschNumBlocks(slices, cubes, vectors);
    }

    const char* Soc_() const { return facts_.soc; }

private:
    friend class PlatformAscendCManager;
    PlatformAscendC() = default;

    ascendsimPlatform facts_ = {};
    uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
public:
    // The first call that succeeds decides the chip.
    static PlatformAscendC* GetInstance(const char* soc = nullptr)
    {
        static std::mutex mutex;
        static PlatformAscendC platform;
        const std::lock_guard<std::mutex> lock(mutex);
        if (platform.facts_.CoreNum != 0 || ascendsimGetPlatform(soc, &platform.facts_) == 0) return &platform;
        std::fprintf(stderr, "ascendsim: unknown SoC '%s'; `ascendsim info` lists the chips\n", soc ? soc : "");
        return nullptr;
    }
};

}  // namespace platform_ascendc
