// The host side of the high-level vector library. The answers come from host/tiling/library.py and size_calls.py.
#pragma once
#include <cstring>
#include <string>

#include "graph/shape.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

#ifndef ASCENDSIM_ARCH  // Ascend C has it from kernel_operator.h
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
#endif

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& shape, uint32_t typeSize = 2)
{
    return shape.tailM == 0 && shape.srcK % 64 == 0 && shape.srcK < 2048 && shape.srcK * typeSize >= 256;
}

namespace detail_ {

class Question {
public:
    Question(const char* soc, const char* name, int parameters)
        : soc_(soc), text_("[\"" + std::string(name) + "\", " + std::to_string(parameters) + ", {\"\": 0")
    {
    }

    template <typename T> Question& With(const char* name, const T& value)
    {
        text_ += ", \"" + std::string(name) + "\": " + Text(value);
        return *this;
    }
    template <typename... Outputs> bool Ask(Outputs&... outputs)
    {
        ascendsimLibraryAnswer answer = {};
        const bool reached = ascendsimAskLibrary(soc_, (text_ + "}]").c_str(), &answer) == 0;
        if (answer.error[0] != 0) std::fprintf(stderr, "ascendsim: %s\n", answer.error);
        const char* next = reinterpret_cast<const char*>(answer.words);
        int inOrder[] = {
            (std::memcpy(static_cast<void*>(&outputs), next, sizeof outputs), next += sizeof outputs, 0)...};
        (void)inOrder;
        return reached && answer.error[0] == 0;
    }

private:
    template <typename T> static std::string Text(const T& number) { return std::to_string(int64_t(number)); }
    static std::string Text(const TensorShape& shape)
    {
        std::string items;
        for (int64_t size : shape.GetDims()) items += (items.empty() ? "" : ", ") + std::to_string(size);
        return "[" + items + "]";
    }

    const char* soc_;
    std::string text_;
};

}  // namespace detail_
}  // namespace AscendC

#include "ascendsim/generated/library_host_tilings.h"
