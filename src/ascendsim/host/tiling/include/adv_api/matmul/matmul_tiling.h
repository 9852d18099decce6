// The matmul tiling classes. They record their setters' calls, and host/tiling/matmul.py works the tiling out.
#pragma once
#include <cstring>
#include <initializer_list>
#include <iostream>
#include <map>
#include <string>

#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

class TCubeTiling {
public:
#define ASCENDSIM_ACCESSORS(name) \
    void set_##name(int32_t value) { fields_.name = value; } \
    int32_t get_##name() const { return fields_.name; }
    ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_ACCESSORS)
#undef ASCENDSIM_ACCESSORS
    size_t GetDataSize() const { return sizeof fields_; }
    void SaveToBuffer(void* buffer, size_t capacity) const
    {
        if (capacity >= sizeof fields_)
            std::memcpy(buffer, &fields_, sizeof fields_);
        else
            std::fprintf(stderr, "ascendsim: SaveToBuffer needs %zu bytes, and has %zu\n", sizeof fields_, capacity);
    }

    AscendC::tiling::TCubeTiling fields_;
};

}  // namespace optiling

namespace matmul_tiling {

constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cache = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool byVector = false)
        : mmConfigType(type), enableL1CacheUB(cache), scheduleType(schedule), traverse(order), enVecND2NZ(byVector)
    {
    }
    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) : soc_(platform.Soc_()) {}
    explicit MatmulApiTilingBase(const PlatformInfo& platform)
        : soc_(platform.socVersion == platform_ascendc::SocVersion::ASCEND950 ? "Ascend950PR_9599" : "Ascend910B1")
    {
        SetPlatformSizes_(int32_t(platform.l1Size), int32_t(platform.l0CSize), int32_t(platform.ubSize));
    }
    virtual ~MatmulApiTilingBase() = default;

    ASCENDSIM_SETTERS_OF_MatmulApiTilingBase void SetMatmulConfigParams(const MatmulConfigParams& p)
    {
        SetMatmulConfigParams(p.mmConfigType, p.enableL1CacheUB, p.scheduleType, p.traverse, p.enVecND2NZ);
    }

    int64_t GetTiling(optiling::TCubeTiling& tiling) { return GetTiling(tiling.fields_); }
    int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling)
    {
        if (ascendsimPlanMatmul(soc_.c_str(), calls_.c_str(), &plan_) != 0) return -1;
        if (plan_.error[0] != 0) {
            std::fprintf(stderr, "ascendsim: GetTiling failed: %s\n", plan_.error);
            return -1;
        }
        std::memcpy(static_cast<void*>(&result_), plan_.fields, sizeof result_);
        tiling = result_;
        return 0;
    }
    int32_t GetBaseM() const { return result_.baseM; }
    int32_t GetBaseN() const { return result_.baseN; }
    int32_t GetBaseK() const { return result_.baseK; }
    // Our tilings never count on L1's banks.
    bool EnableL1BankConflictOptimise() const { return false; }

protected:
    int32_t Record(const char* setter, std::initializer_list<int32_t> arguments)
    {
        calls_ += setter;
        for (int32_t argument : arguments) calls_ += ' ' + std::to_string(argument);
        calls_ += '\n';
        return 0;
    }
    int32_t LastResult(const char* setter) const
    {
        ascendsimMatmulPlan answer = {};
        if (ascendsimTryMatmulSetter(soc_.c_str(), calls_.c_str(), &answer) != 0) return -1;
        if (answer.error[0] == 0) return 0;
        std::fprintf(stderr, "ascendsim: %s returns -1: %s\n", setter, answer.error);
        return -1;
    }
    int32_t Cores(int32_t& all, int32_t& alongM, int32_t& alongN) const
    {
        all = plan_.cores[0], alongM = plan_.cores[1], alongN = plan_.cores[2];
        return all != 0 ? 0 : -1;
    }

    AscendC::tiling::TCubeTiling result_;

private:
    std::string soc_, calls_;
    ascendsimMatmulPlan plan_ = {};
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
    ASCENDSIM_SETTERS_OF_MultiCoreMatmulTiling int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) const
    {
        return Cores(dim, mDim, nDim);
    }
    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const
    {
        m = result_.singleCoreM, n = result_.singleCoreN, k = result_.singleCoreK;
        return m != 0 ? 0 : -1;
    }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM, int32_t& batchCoreN) const
    {
        batchCoreM = batchCoreN = 1;
        return Cores(dim, mDim, nDim);
    }
};

}  // namespace matmul_tiling

#define ASCENDSIM_TEMPORARY_SIZES(Name) \
    inline int32_t Name##V2(AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) \
    { \
        sizes.ubSize = tiling.shareUbSize, sizes.l1Size = tiling.shareL1Size, sizes.l0cSize = tiling.shareL0CSize; \
        return 0; \
    } \
    inline int32_t Name(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) \
    { \
        return Name##V2(tiling.fields_, sizes); \
    }
ASCENDSIM_TEMPORARY_SIZES(MatmulGetTmpBufSize)
ASCENDSIM_TEMPORARY_SIZES(MultiCoreMatmulGetTmpBufSize)
ASCENDSIM_TEMPORARY_SIZES(BatchMatmulGetTmpBufSize)
#undef ASCENDSIM_TEMPORARY_SIZES
