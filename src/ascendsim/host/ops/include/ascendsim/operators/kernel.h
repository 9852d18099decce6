// What the kernel of an operator project may use. The build first scans the source for the marks below, and then
// compiles it for each tiling key that it found.
#pragma once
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
#define __tiling_data_ptr__
#define ASCENDSIM_COPY_TILING(Type, name, address) \
    Type name; \
    __builtin_memcpy((void*)&name, (const void*)(address), sizeof name)
#define GET_TILING_DATA_WITH_STRUCT(Type, name, address) ASCENDSIM_COPY_TILING(Type, name, address)
#define GET_TILING_DATA(name, address) ASCENDSIM_COPY_TILING(ASCENDSIM_TILING_RECORD, name, address)
#define GET_TILING_DATA_MEMBER(Type, member, name, address) \
    ASCENDSIM_COPY_TILING(decltype(Type::member), name, &((const Type*)(address))->member)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Type, name, address) const Type* name = (const Type*)(address)
#define COPY_TILING_WITH_STRUCT(Type, source, name) \
    ASCENDSIM_COPY_TILING(Type, name##_copy, source); \
    const Type* name = &name##_copy
#define COPY_TILING_WITH_ARRAY(Type, count, source, name) \
    using name##_type = Type[count]; \
    ASCENDSIM_COPY_TILING(name##_type, name##_copy, source); \
    const name##_type* name = &name##_copy
