// The host side of the high-level API.
#pragma once
// Programs rely on what the vendor's header includes.
#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "adv_api/matmul/matmul_tiling.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/library_tiling.h"
#include "securec.h"
