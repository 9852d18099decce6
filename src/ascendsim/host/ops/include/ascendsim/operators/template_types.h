// The type that a number in a template key stands for.
#pragma once
#include "ascendsim/operators/template_codes.h"
#include "ascendsim/numbers.h"

template <int code> struct TypeFromId {
    using type = void;
};
#define ASCENDSIM_TYPE(code, Type) \
    template <> struct TypeFromId<C_DT_##code> { \
        using type = Type; \
    };
ASCENDSIM_TYPE(BOOL, bool)
ASCENDSIM_TYPE(INT4, int4b_t)
ASCENDSIM_TYPE(INT8, int8_t)
ASCENDSIM_TYPE(INT16, int16_t)
ASCENDSIM_TYPE(INT32, int32_t)
ASCENDSIM_TYPE(INT64, int64_t)
ASCENDSIM_TYPE(UINT8, uint8_t)
ASCENDSIM_TYPE(UINT16, uint16_t)
ASCENDSIM_TYPE(UINT32, uint32_t)
ASCENDSIM_TYPE(UINT64, uint64_t)
ASCENDSIM_TYPE(FLOAT16, half)
ASCENDSIM_TYPE(BF16, bfloat16_t)
ASCENDSIM_TYPE(FLOAT, float)
ASCENDSIM_TYPE(DOUBLE, double)
ASCENDSIM_TYPE(COMPLEX32, complex32)
ASCENDSIM_TYPE(COMPLEX64, complex64)
ASCENDSIM_TYPE(HIFLOAT8, hifloat8_t)
ASCENDSIM_TYPE(FLOAT8_E5M2, fp8_e5m2_t)
ASCENDSIM_TYPE(FLOAT8_E4M3FN, fp8_e4m3fn_t)
ASCENDSIM_TYPE(FLOAT4_E2M1, fp4x2_e2m1_t)
ASCENDSIM_TYPE(FLOAT4_E1M2, fp4x2_e1m2_t)
#undef ASCENDSIM_TYPE
