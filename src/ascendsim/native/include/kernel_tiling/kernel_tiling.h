// The tiling records of the high-level API, for hosts and kernels alike.
#pragma once
#include <cstdint>

#include "ascendsim/generated/tiling_types.h"

using AscendC::tiling::TCubeTiling;
#include "ascendsim/generated/library_tilings.h"
