// Element types, formats and status codes.
#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ascendsim/operators/graph_codes.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644, GRAPH_NULL_PTR = 50331538;

constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
constexpr int32_t kDataTypeSizeBitOffset = 1000;
constexpr uint32_t kBitNumOfOneByte = 8;
enum UnknowShapeOpType { DEPEND_IN_SHAPE = 1, DEPEND_CONST_VALUE, DEPEND_SHAPE_RANGE, DEPEND_COMPUTE };

// In bytes. For a type of under a byte, it is kDataTypeSizeBitOffset plus the bits.
inline int GetSizeByDataType(DataType type)
{
    const int bits = ascendsim::BitsOfType(type);
    return bits == 0 ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}
inline int64_t GetSizeInBytes(int64_t count, DataType type)
{
    const int bits = ascendsim::BitsOfType(type);
    return bits == 0 || count < 0 ? -1 : (count * bits + 7) / 8;
}

// A format's number holds the primary format in byte 0, the sub-format in bytes 1 and 2, and C0 in byte 3.
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xffff; }
inline int32_t GetC0Format(int32_t format) { return format >> 24 & 0xf; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) != 0; }
inline bool HasC0Format(int32_t format) { return GetC0Format(format) != 0; }
inline int64_t GetC0Value(int32_t format) { return HasC0Format(format) ? 1 << (GetC0Format(format) - 1) : -1; }
inline int32_t GetFormatFromSub(int32_t primary, int32_t sub)
{
    return GetPrimaryFormat(primary) | (sub & 0xffff) << 8;
}
inline int32_t GetFormatFromC0(int32_t format, int32_t c0) { return (format & 0xffffff) | (c0 & 0xf) << 24; }
inline int32_t GetFormatFromSubAndC0(int32_t primary, int32_t sub, int32_t c0)
{
    return GetFormatFromC0(GetFormatFromSub(primary, sub), c0);
}
inline const char* GetFormatName(Format format) { return ascendsim::NameOfFormat(GetPrimaryFormat(format)); }

}  // namespace ge
