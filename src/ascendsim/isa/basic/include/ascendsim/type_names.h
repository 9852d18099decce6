// Names for element types, which template libraries take as arguments. In an operator project they are macros.
#pragma once

#ifndef DT_FLOAT
namespace AscendC {
// clang-format off
enum DataType_ {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16, DT_UINT16, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL,
    DT_DOUBLE, DT_STRING, DT_COMPLEX64 = 15, DT_COMPLEX128, DT_BF16 = 26, DT_UNDEFINED, DT_INT4, DT_UINT1, DT_INT2,
    DT_UINT2, DT_COMPLEX32, DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT8_E8M0, DT_FLOAT6_E3M2,
    DT_FLOAT6_E2M3, DT_FLOAT4_E2M1, DT_FLOAT4_E1M2, DT_MAX
};
// clang-format on
}  // namespace AscendC
#endif
