// What the kernel of an operator project may use. The build first scans the source for the marks below, and then
// compiles it for each tiling key that it found.
#pragma once
#include "ascendsim/operators/tiling_data.h"
#include "ascendsim/operators/type_codes.h"
#include "kernel_tiling/kernel_tiling.h"

#ifdef ASCENDSIM_SCANNING
#define TILING_KEY_IS(key) __ascendsim_keys__(key) __ascendsim_end__
#define TILING_KEY_LIST(...) __ascendsim_keys__(__VA_ARGS__) __ascendsim_end__
#define KERNEL_TASK_TYPE(key, type) __ascendsim_key_type__(key, type) __ascendsim_end__
#define REGISTER_TILING_DEFAULT(...) __ascendsim_record__("1", __VA_ARGS__) __ascendsim_end__
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) __ascendsim_record__(condition, __VA_ARGS__) __ascendsim_end__
#else
namespace ascendsim {
template <class... Keys> constexpr bool IsAmong(uint64_t key, Keys... keys) { return ((key == uint64_t(keys)) || ...); }
}
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) ::ascendsim::IsAmong(TILING_KEY_VAR, __VA_ARGS__)
#define KERNEL_TASK_TYPE(key, type)
#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#endif

#define REGISTER_NONE_TILING
