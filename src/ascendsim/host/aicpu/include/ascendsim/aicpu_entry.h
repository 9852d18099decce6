// Included before an AI CPU source. The scheduler calls a kernel with one pointer; this unpacks any other parameters.
#pragma once
#include <type_traits>
#include <utility>

#include "ascendsim/packed_arguments.h"

#define __global__ __global__
#define __aicpu__ __aicpu__
#define __gm__

extern "C" const void* ascendsim_aicpu_arguments();

namespace ascendsim {

template <typename Result, typename... Parameters, size_t... index>
Result CallUnpacked(Result (*body)(Parameters...), std::index_sequence<index...>)
{
    [[maybe_unused]] char* packed = static_cast<char*>(const_cast<void*>(ascendsim_aicpu_arguments()));
    if constexpr (sizeof...(Parameters) == 1 && (std::is_pointer_v<Parameters> && ...)) {
        return body(reinterpret_cast<Parameters>(packed)...);
    } else {
        [[maybe_unused]] constexpr ArgumentLayout<std::decay_t<Parameters>...> layout;
        return body(*reinterpret_cast<std::decay_t<Parameters>*>(packed + layout.offsets[index])...);
    }
}

template <typename Result, typename... Parameters> Result EnterAicpuKernel(Result (*body)(Parameters...))
{
    static_assert(std::is_integral_v<Result>, "an AI CPU kernel returns its status as an integer");
    return CallUnpacked(body, std::index_sequence_for<Parameters...>());
}

}  // namespace ascendsim
