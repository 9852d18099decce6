// The chip's platform file, as tiling code reads it. The entries come from host/tiling/api/platform_file.py.
#pragma once
#include <array>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <unordered_set>
#include <vector>

#include "ascendsim/tiling_calls.h"

// Host sources rely on the vendor's header to do this.
using std::map;
using std::string;
using std::vector;

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

// A machine has one kind of chip, so every record stands for that one, and holds nothing.
class PlatFormInfos {
public:
    using Section = std::map<std::string, std::string>;
    using TypeLists = std::map<std::string, std::vector<std::string>>;

    bool Init() { return true; }
    bool GetPlatformRes(const std::string& section, Section& entries) const
    {
        entries = Read(section);
        return !entries.empty();
    }
    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const
    {
        const Section entries = Read(section);
        return entries.count(key) && (value = entries.at(key), true);
    }
    bool GetPlatformResWithLock(const std::string& section, Section& entries) const
    {
        return GetPlatformRes(section, entries);
    }
    bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const
    {
        return GetPlatformRes(section, key, value);
    }
    // Unit tests state a platform of their own. Tiling code in this process then sees it, through every record.
    void SetPlatformRes(const std::string& section, const Section& entries)
    {
        for (const auto& entry : entries)
            ascendsimSetPlatformEntry(section.c_str(), entry.first.c_str(), entry.second.c_str());
    }
    void SetCoreNumByCoreType(const std::string& type)
    {
        SetPlatformRes("SoCInfo", {{"core_num", std::to_string(GetCoreNumByType(type))}});
    }
    TypeLists GetAICoreIntrinsicDtype() const
    {
        TypeLists lists;
        for (const auto& entry : Read("AICoreintrinsicDtypeMap")) {
            std::istringstream types(entry.second);
            for (std::string type; std::getline(types, type, ',');) lists[entry.first].push_back(type);
        }
        return lists;
    }
    uint32_t GetCoreNum() const { return Facts().CoreNum; }
    uint32_t GetCoreNumWithLock() const { return GetCoreNum(); }
    uint32_t GetCoreNumByType(const std::string& type) const
    {
        return type == "VectorCore" ? Facts().CoreNumAiv : Facts().CoreNumAic;
    }
    void GetLocalMemSize(const LocalMemType& type, uint64_t& size) const { size = Facts().sizes[int(type)]; }
    void GetLocalMemBw(const LocalMemType& type, uint64_t& rate) const { rate = Facts().rates[int(type)]; }

    static Section Read(const std::string& wanted)
    {
        Section entries;
        std::istringstream lines(ascendsimGetPlatformFile());
        for (std::string section, key, value; lines >> section >> key >> value;) {
            if (section == wanted) entries[key] = value;
        }
        return entries;
    }

private:
    static ascendsimPlatform Facts()
    {
        ascendsimPlatform facts = {};
        return ascendsimGetPlatform(nullptr, &facts), facts;
    }
};

struct PlatformInfo {
    struct {
        std::string short_soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt, vector_core_cnt, ai_cpu_cnt;
        uint64_t memory_size, l2_size;
    } soc_info;
    struct {
        double cube_freq;
        uint64_t l0_a_size, l0_b_size, l0_c_size, l1_size, ub_size, ubblock_size;
    } ai_core_spec;
    PlatFormInfos::TypeLists ai_core_intrinsic_dtype_map;
};

struct OptionalInfo {
    std::string soc_version;
    uint32_t ai_core_num;
};

struct OptionalInfos {
    bool Init() { return true; }
    std::string GetSocVersion() const { return PlatFormInfos::Read("version")["SoC_version"]; }
};

class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance()
    {
        static PlatformInfoManager manager;
        return manager;
    }
    static PlatformInfoManager& GeInstance() { return Instance(); }
    uint32_t InitializePlatformInfo() { return 0; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos&, OptionalInfos&) { return 0; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional)
    {
        PlatFormInfos::Section soc = PlatFormInfos::Read("SoCInfo"), core = PlatFormInfos::Read("AICoreSpec");
        info.str_info.short_soc_version = PlatFormInfos::Read("version")["Short_SoC_version"];
        info.soc_info.ai_core_cnt = optional.ai_core_num = std::stoul(soc["ai_core_cnt"]);
        info.soc_info.vector_core_cnt = std::stoul(soc["vector_core_cnt"]);
        info.soc_info.ai_cpu_cnt = std::stoul(soc["ai_cpu_cnt"]);
        info.soc_info.memory_size = std::stoul(soc["memory_size"]);
        info.soc_info.l2_size = std::stoul(soc["l2_size"]);
        info.ai_core_spec = {std::stod(core["cube_freq"]),    std::stoul(core["l0_a_size"]),
                             std::stoul(core["l0_b_size"]),   std::stoul(core["l0_c_size"]),
                             std::stoul(core["l1_size"]),     std::stoul(core["ub_size"]),
                             std::stoul(core["ubblock_size"])};
        info.ai_core_intrinsic_dtype_map = PlatFormInfos().GetAICoreIntrinsicDtype();
        optional.soc_version = OptionalInfos().GetSocVersion();
        return 0;
    }
};

}  // namespace fe
