#pragma once
#include "impl/utils/std/type_traits/enable_if.h"
#include "include/c_api/asc_simd.h"
#include "utils/base/sys_macros.h"

#ifndef __NPU_ARCH__
using fp8_e5m2_t = uint8_t;
#endif

namespace AscendC::Te {

namespace Location {
struct GM;
struct UB;
struct L1;
struct L0A;
struct L0B;
struct L0C;
struct BIAS;
struct FIXBUF;
}  // namespace Location

template <typename T> struct Qualified {
    struct locationMap {
        template <typename Where> using Get = Std::conditional_t<Std::is_same_v<Where, Location::UB>, __ubuf__ T*, __cbuf__ T*>;
    };
};

template <typename Where, typename T> struct Placed {
    T* pointer;
};

template <typename Where, typename T> __aicore__ auto MakeMemPtr(uint32_t offset)
{
    using Pointer = typename Qualified<T>::locationMap::template Get<Where>;
    return Placed<Where, T>{reinterpret_cast<Pointer>(offset)};
}
template <typename Where, typename T> __aicore__ auto MakeMemPtr(T* pointer) { return Placed<Where, T>{pointer}; }

template <typename T> __aicore__ void Copy(Placed<Location::UB, T> to, Placed<Location::GM, T> from, uint32_t bytes)
{
    asc_copy_gm2ub_sync(to.pointer, from.pointer, bytes);
}
template <typename T> __aicore__ void Copy(Placed<Location::GM, T> to, Placed<Location::UB, T> from, uint32_t bytes)
{
    asc_copy_ub2gm_sync(to.pointer, from.pointer, bytes);
}

}  // namespace AscendC::Te
