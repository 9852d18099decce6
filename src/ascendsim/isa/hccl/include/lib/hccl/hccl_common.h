#pragma once
#include "adv_api/hccl/hccl_common.h"
