// HCCL's records, as fields of a tiling record that is defined with macros.
#pragma once
#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"

namespace optiling {

using ::Mc2CcTiling;
using ::Mc2InitTiling;

// The vendor has deprecated these two.
BEGIN_TILING_DATA_DEF(Mc2ServerCfg)
TILING_DATA_FIELD_DEF(uint32_t, version)
TILING_DATA_FIELD_DEF(uint8_t, debugMode)
TILING_DATA_FIELD_DEF(uint8_t, sendArgIndex)
TILING_DATA_FIELD_DEF(uint8_t, recvArgIndex)
TILING_DATA_FIELD_DEF(uint8_t, commOutArgIndex)
TILING_DATA_FIELD_DEF_ARR(uint8_t, 8, reserved)
END_TILING_DATA_DEF

BEGIN_TILING_DATA_DEF(Mc2HcommCfg)
TILING_DATA_FIELD_DEF(uint8_t, skipLocalRankCopy)
TILING_DATA_FIELD_DEF(uint8_t, skipBufferWindowCopy)
TILING_DATA_FIELD_DEF(uint8_t, stepSize)
TILING_DATA_FIELD_DEF_ARR(char, 13, reserved)
TILING_DATA_FIELD_DEF_ARR(char, 128, groupName)
TILING_DATA_FIELD_DEF_ARR(char, 128, algConfig)
TILING_DATA_FIELD_DEF(uint32_t, opType)
TILING_DATA_FIELD_DEF(uint32_t, reduceType)
END_TILING_DATA_DEF

}  // namespace optiling
