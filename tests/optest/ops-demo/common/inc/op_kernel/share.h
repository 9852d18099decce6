#pragma once
#include "kernel_operator.h"

constexpr uint32_t SHARE = 64;  // elements for each core
