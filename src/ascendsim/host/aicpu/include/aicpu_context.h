// Which block of its launch an AI CPU kernel is running for.
#pragma once
#include <cstdint>

namespace aicpu {

__attribute__((weak, visibility("default"))) uint32_t GetBlockIdx();
__attribute__((weak, visibility("default"))) uint32_t GetBlockNum();

}  // namespace aicpu
