// The host side of the high-level API.
#pragma once
// Programs rely on what the vendor's header includes.
#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "adv_api/hccl/hccl_tiling.h"
#include "adv_api/matmul/matmul_tiling.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/library_tiling.h"
#include "securec.h"

// In an Ascend C source, kernel_operator.h has these.
#ifndef ASCENDSIM_UB_BYTES
namespace AscendC {
constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;
}
#endif
