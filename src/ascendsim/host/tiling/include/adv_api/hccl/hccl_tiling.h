// Mc2CcTilingConfig: fills the records that a kernel's Hccl object starts from. Each call returns 0 if it succeeds.
#pragma once
#include <cstdio>
#include <cstring>
#include <string>

#include "adv_api/hccl/hccl_tilingdata.h"
#include "ascendsim/hccl_tilings.h"

namespace AscendC {

class Mc2CcTilingConfig {
public:
    explicit Mc2CcTilingConfig(const std::string& groupName, uint32_t opType, const std::string& algConfig,
                               uint32_t reduceType = 0, uint8_t dstDataType = 0, uint8_t srcDataType = 0,
                               uint8_t commEngine = 0)
        : group_(groupName), algorithm_(algConfig)
    {
        init_.version = ::ascendsim::kHcclInitVersion;
        task_.version = 1, task_.command = opType, task_.reduction = reduceType;
        task_.resultType = dstDataType, task_.sourceType = srcDataType, task_.engine = commEngine;
    }
    virtual ~Mc2CcTilingConfig() = default;

    uint32_t GetTiling(::Mc2InitTiling& tiling)
    {
        tiling = {};
        std::memcpy(filled_ = tiling.reserved, &init_, sizeof init_);
        return 0;
    }
    // Also lists the task in the Mc2InitTiling that this object has filled.
    uint32_t GetTiling(::Mc2CcTiling& tiling)
    {
        if (!filled_) return Refuse("GetTiling must fill an Mc2InitTiling before an Mc2CcTiling");
        ::ascendsim::HcclInitTiling init;
        std::memcpy(&init, filled_, sizeof init);
        if (init.taskCount == ::ascendsim::kHcclMostTasks) return Refuse("an operator has 8 Mc2CcTilings at most");
        if (SetOpType(task_.command) || SetReduceType(task_.reduction, task_.resultType, task_.sourceType)) return 1;
        if (CheckName(group_) || CheckName(algorithm_)) return 1;
        std::strncpy(task_.group, group_.c_str(), sizeof task_.group - 1);
        std::strncpy(task_.algorithm, algorithm_.c_str(), sizeof task_.algorithm - 1);
        tiling = {};
        std::memcpy(tiling.reserved, &task_, sizeof task_);
        init.taskOffsets[init.taskCount++] = uint32_t(uintptr_t(tiling.reserved) - uintptr_t(filled_));
        std::memcpy(filled_, &init, sizeof init);
        return 0;
    }

    uint32_t SetOpType(uint32_t opType)
    {
        if (opType == 0 || opType > kLastCommand) return Refuse("opType is no HcclCMDType");
        return task_.command = opType, 0;
    }
    uint32_t SetGroupName(const std::string& groupName) { return CheckName(groupName) ? 1 : (group_ = groupName, 0); }
    uint32_t SetAlgConfig(const std::string& algConfig)
    {
        return CheckName(algConfig) ? 1 : (algorithm_ = algConfig, 0);
    }
    uint32_t SetReduceType(uint32_t reduceType, uint8_t dstDataType = 0, uint8_t srcDataType = 0)
    {
        if (reduceType > kLastReduction) return Refuse("reduceType is no HcclReduceOp");
        if (dstDataType == kNoType || srcDataType == kNoType) return Refuse("a data type is HCCL_DATA_TYPE_RESERVED");
        return task_.reduction = reduceType, task_.resultType = dstDataType, task_.sourceType = srcDataType, 0;
    }
    uint32_t SetSkipLocalRankCopy(uint8_t skipLocalRankCopy)
    {
        if (skipLocalRankCopy > 1) return Refuse("skipLocalRankCopy must be 0 or 1");
        return task_.skipsLocalCopy = skipLocalRankCopy, 0;
    }
    uint32_t SetSkipBufferWindowCopy(uint8_t skipBufferWindowCopy)
    {
        if (skipBufferWindowCopy > 2) return Refuse("skipBufferWindowCopy must be 0, 1 or 2");
        return task_.inputPlace = skipBufferWindowCopy, 0;
    }
    uint32_t SetDebugMode(uint8_t debugMode)
    {
        if (debugMode == 0 || (debugMode > 4 && debugMode < 250)) return Refuse("debugMode must be from 1 to 4");
        return init_.debugMode = debugMode, 0;
    }
    uint32_t SetStepSize(uint8_t stepSize) { return task_.stepSize = stepSize, 0; }
    uint32_t SetQueueNum(uint16_t num) { return init_.queues = num, 0; }
    uint32_t SetCommBlockNum(uint16_t num) { return init_.blocks = num, 0; }
    uint32_t SetCommEngine(uint8_t commEngine) { return task_.engine = commEngine, 0; }

private:
    static constexpr uint32_t kLastCommand = 20, kLastReduction = 3, kNoType = 255;

    // Aloud, since few tilings look at these results.
    static uint32_t Refuse(const char* rule)
    {
        return std::fprintf(stderr, "ascendsim: Mc2CcTilingConfig: %s\n", rule), 1;
    }
    static uint32_t CheckName(const std::string& name)
    {
        return name.size() < ::ascendsim::kHcclNameBytes ? 0 : Refuse("a name has 127 characters at most");
    }

    ::ascendsim::HcclInitTiling init_ = {};
    ::ascendsim::HcclTaskTiling task_ = {};
    std::string group_, algorithm_;
    uint8_t* filled_ = nullptr;
};

}  // namespace AscendC
