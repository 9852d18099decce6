// How a kernel reads its tiling data. The build defines ASCENDSIM_TILING_RECORD.
#pragma once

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
