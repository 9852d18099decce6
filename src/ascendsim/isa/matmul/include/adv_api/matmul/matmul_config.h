// Matmul's configurations and static tilings, which are template arguments and so must be worked out in C++.
#pragma once
#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"
#include "ascendsim/generated/cube_tiling_fields.h"
#include "ascendsim/generated/matmul_types.h"

struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
};
struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
};
struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false,
         enableRelu = false;
};
struct MatmulBiasParams {
    bool enableSetBias = true;
};

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true,
                                       bool enableMixDualMaster = false, BatchOutMode bmmOutMode = SINGLE_BATCH)
{
    MatmulConfig c;
    c.intrinsicsCheck = intrinsicsLimit, c.isNBatch = batchLoop, c.enVecND2NZ = isVecND2NZ, c.batchMode = bmmMode;
    c.enableReuse = isMsgReuse, c.iterateOrder = iterateOrder, c.scheduleType = scheduleType, c.enUnitFlag = enUnitFlag;
    c.enableMixDualMaster = enableMixDualMaster, c.bmmOutMode = bmmOutMode;
    return c;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
                                    bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true, bool enableUBReuse = true,
                                    bool enableL1CacheUB = false, bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false, bool enableL1BankConflictOptimise = false)
{
    MatmulConfig c = GetNormalConfig(intrinsicsLimit, batchLoop, isVecND2NZ, BatchMode::NONE, isMsgReuse);
    c.doNorm = false, c.doMultiDataLoad = true, c.doMTE2Preload = doMTE2Preload, c.isPerTensor = isPerTensor;
    c.hasAntiQuantOffset = hasAntiQuantOffset, c.enUnitFlag = enUnitFlag, c.enableUBReuse = enableUBReuse;
    c.enableL1CacheUB = enableL1CacheUB, c.enableMixDualMaster = enableMixDualMaster;
    c.enableKdimReorderLoad = enableKdimReorderLoad, c.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    return c;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false, bool hasAntiQuantOffset = false)
{
    MatmulConfig c =
        GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
    c.doMultiDataLoad = false, c.doSpecialMDL = true;
    return c;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
                                      bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1)
{
    MatmulConfig c = GetNormalConfig(intrinsicsLimit, batchLoop, false, bmmMode);
    c.doNorm = c.enUnitFlag = false, c.doBasicBlock = true, c.basicM = basicM, c.basicN = basicN, c.basicK = basicK;
    return c;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true)
{
    MatmulConfig c = GetNormalConfig(intrinsicsLimit, batchLoop, isVecND2NZ, bmmMode);
    c.doNorm = false, c.doIBShareNorm = true, c.enableDoubleCache = isDoubleCache, c.enUnitFlag = enUnitFlag;
    return c;
}

constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128), CFG_IBSHARE_NORM = GetIBShareNormConfig();

struct MatmulApiStaticTiling {
#define ASCENDSIM_OPEN_FIELD(name) int32_t name = -1;
    ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_OPEN_FIELD)
#undef ASCENDSIM_OPEN_FIELD
    MatmulConfig cfg;
};

namespace ascendsim {

constexpr void Apply(MatmulConfig& c, const MatmulShapeParams& p)
{
    c.singleCoreM = p.singleCoreM, c.singleCoreN = p.singleCoreN, c.singleCoreK = p.singleCoreK;
    c.basicM = p.basicM, c.basicN = p.basicN, c.basicK = p.basicK;
}
constexpr void Apply(MatmulConfig& c, const MatmulQuantParams& p)
{
    c.isPerTensor = p.isPerTensor, c.hasAntiQuantOffset = p.hasAntiQuantOffset;
}
constexpr void Apply(MatmulConfig& c, const MatmulBiasParams& p) { c.enableSetBias = p.enableSetBias; }
constexpr void Apply(MatmulConfig& c, const MatmulBatchParams& p)
{
    c.isNBatch = p.isNBatch, c.batchMode = p.batchMode, c.isBiasBatch = p.isBiasBatch, c.bmmOutMode = p.bmmOutMode;
}
constexpr void Apply(MatmulConfig& c, const MatmulFuncParams& p)
{
    c.intrinsicsCheck = p.intrinsicsCheck, c.enVecND2NZ = p.enVecND2NZ, c.enableDoubleCache = p.enableDoubleCache;
    c.enableL1CacheUB = p.enableL1CacheUB, c.doMTE2Preload = p.doMTE2Preload, c.iterateOrder = p.iterateOrder;
    c.scheduleType = p.scheduleType, c.enableReuse = p.enableReuse, c.enableUBReuse = p.enableUBReuse;
    c.isPartialOutput = p.isPartialOutput, c.isA2B2Shared = p.isA2B2Shared,
    c.isEnableChannelSplit = p.isEnableChannelSplit;
    c.enableKdimReorderLoad = p.enableKdimReorderLoad, c.enableL1BankConflictOptimise = p.enableL1BankConflictOptimise;
    c.enableRelu = p.enableRelu;
}

constexpr MatmulApiStaticTiling AsStaticTiling(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling AsStaticTiling(const MatmulConfig& config)
{
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    return tiling;
}

}  // namespace ascendsim

template <MatmulConfigMode mode, typename... Params> constexpr MatmulConfig GetMMConfig(Params&&... params)
{
    constexpr MatmulConfig choices[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
    MatmulConfig config = choices[int(mode)];
    (ascendsim::Apply(config, params), ...);
    return config;
}

namespace AscendC {

// One block of A and of B at a time, twice over: that fits whatever L1 the blocks themselves fit.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = TOTAL_L1_SIZE)
{
    MatmulApiStaticTiling t = ascendsim::AsStaticTiling(config);
    if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return t;
    t.baseM = config.basicM, t.baseN = config.basicN, t.baseK = config.basicK, t.isBias = config.enableSetBias;
    const int32_t a = t.baseM * t.baseK * ascendsim::kBits<typename A::T> / 8,
                  b = t.baseK * t.baseN * ascendsim::kBits<typename B::T> / 8;
    t.dbL0A = 2 * a <= int32_t(TOTAL_L0A_SIZE) ? 2 : 1, t.dbL0B = 2 * b <= int32_t(TOTAL_L0B_SIZE) ? 2 : 1;
    if (config.singleCoreM == 0 || config.singleCoreN == 0 || config.singleCoreK == 0) return t;
    t.M = t.singleCoreM = config.singleCoreM, t.N = t.singleCoreN = config.singleCoreN;
    t.Ka = t.Kb = t.singleCoreK = config.singleCoreK;
    t.stepM = t.stepN = t.stepKa = t.stepKb = t.dbL0C = 1, t.iterateOrder = 0;
    t.depthA1 = t.depthB1 = 2 * (a + b) <= l1Size ? 2 : 1;
    return t;
}

}  // namespace AscendC
