// Writes values as JSON, for graphs/worker.py.
#pragma once
#include <cmath>
#include <cstdio>
#include <map>
#include <type_traits>

#include "graph_tensors.h"

namespace ascendsim {
namespace graphs {

using Fields = std::map<std::string, std::string>;  // each value is JSON already

inline std::string Json(const std::string& text)
{
    std::string json = "\"";
    for (unsigned char letter : text) {
        char escaped[8];
        std::snprintf(escaped, sizeof escaped, letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c",
                      letter);
        json += escaped;
    }
    return json + '"';
}
inline std::string Json(const char* text) { return Json(std::string(text)); }
inline std::string Json(const ge::AscendString& text) { return Json(text.GetString()); }

template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>> std::string Json(T value)
{
    if constexpr (std::is_floating_point_v<T>) {
        char digits[32];
        std::snprintf(digits, sizeof digits, "%.17e", double(value));
        return std::isnan(value) ? "NaN" : std::isfinite(value) ? digits : value < 0 ? "-Infinity" : "Infinity";
    } else {
        return std::to_string(int64_t(value));
    }
}

inline std::string Json(const Fields& fields)
{
    std::string json;
    for (const auto& [name, value] : fields) json += "," + Json(name) + ":" + value;
    return "{" + json.erase(0, 1) + "}";
}

inline std::string Json(const ge::Tensor& tensor);
template <class T> std::string Json(const std::vector<T>& values)
{
    std::string json;
    for (const T& value : values) json += "," + Json(value);
    return "[" + json.erase(0, 1) + "]";
}

inline std::string Json(const ge::TensorDesc& desc)
{
    return Json(Fields{{"shape", Json(desc.GetShape().GetDims())},
                       {"dtype", Json(desc.GetDataType())},
                       {"format", Json(ge::GetFormatName(desc.GetFormat()))},
                       {"origin_shape", Json(desc.GetOriginShape().GetDims())},
                       {"origin_format", Json(ge::GetFormatName(desc.GetOriginFormat()))},
                       {"placement", Json(desc.GetPlacement())}});
}

inline std::string Json(const ge::Tensor& tensor)
{
    std::string digits;
    for (size_t i = 0; i < tensor.GetSize(); ++i) {
        for (int shift : {4, 0}) digits += "0123456789abcdef"[tensor.GetData()[i] >> shift & 15];
    }
    return Json(Fields{{"desc", Json(tensor.GetTensorDesc())}, {"data", '"' + digits + '"'}});
}

}  // namespace graphs
}  // namespace ascendsim
