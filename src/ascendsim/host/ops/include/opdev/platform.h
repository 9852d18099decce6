// The chip, as aclnn functions ask about it.
#pragma once
#include "acl/acl_rt.h"
#include "opdev/op_def.h"
#include "platform/platform_info.h"
#include "platform/soc_spec.h"

namespace op {

enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND910_93,
    ASCEND950,
    ASCEND910_95 = ASCEND950,
    ASCEND910E,
    ASCEND310,
    ASCEND310P,
    ASCEND310B,
    ASCEND310C,
    ASCEND610LITE,
    KIRINX90,
    KIRIN9030,
    ASCEND350,
    RESERVED_VERSION = 99999
};

inline ge::AscendString ToString(SocVersion version)
{
    const char* const names[] = {"Ascend910", "Ascend910B", "Ascend910_93", "Ascend950",  "Ascend910E",
                                 "Ascend310", "Ascend310P", "Ascend310B",   "Ascend310C", "Ascend610Lite",
                                 "KirinX90",  "Kirin9030",  "Ascend350"};
    return version <= SocVersion::ASCEND350 ? names[int(version)] : "UnknownSocVersion";
}

class PlatformInfo {
public:
    PlatformInfo()
    {
        ascendsimGetPlatform(nullptr, &facts_);
        const std::string family = fe::PlatFormInfos::Read("version")["Short_SoC_version"];
        for (int each = 0; each <= int(SocVersion::ASCEND350); ++each) {
            if (family == ToString(SocVersion(each)).GetString()) version_ = SocVersion(each);
        }
    }
    SocVersion GetSocVersion() const { return version_; }
    const std::string& GetSocLongVersion() const
    {
        static const std::string name = facts_.soc;
        return name;
    }
    NpuArch GetCurNpuArch() const { return NpuArch(facts_.CurNpuArch); }
    uint32_t GetCubeCoreNum() const { return facts_.CoreNumAic; }
    uint32_t GetVectorCoreNum() const { return facts_.CoreNumAiv; }
    int64_t GetBlockSize() const { return 32; }
    int32_t GetDeviceId() const
    {
        int32_t device = 0;
        return aclrtGetDevice(&device), device;
    }
    bool Valid() const { return true; }
    fe::PlatFormInfos* GetPlatformInfos() const { return &file_; }

private:
    ascendsimPlatform facts_ = {};
    SocVersion version_ = SocVersion::RESERVED_VERSION;
    mutable fe::PlatFormInfos file_;
};

inline const PlatformInfo& GetCurrentPlatformInfo()
{
    static const PlatformInfo platform;
    return platform;
}

}  // namespace op
