#pragma once
#include "adv_api/hccl/hccl_tiling.h"
