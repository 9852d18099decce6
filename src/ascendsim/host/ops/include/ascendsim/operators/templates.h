// Kernels that are templates. A tiling key packs the template's arguments, from the lowest bit up.
// toolchain/operators/templates.py reads the same declarations, and makes the same keys.
#pragma once
#include <cstdint>

#include "ascendsim/operators/template_codes.h"

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t(0);

#if defined(ASCENDSIM_SCANNING)
#define ASCENDC_TPL_ARGS_DECL(...) __ascendsim_parameters__(__VA_ARGS__) __ascendsim_end__
#define ASCENDC_TPL_SEL(...) __ascendsim_selections__(__VA_ARGS__) __ascendsim_end__
#elif defined(ASCENDC_TPL_KERNEL)
#include "ascendsim/operators/template_types.h"
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#else
#include <cstdio>
#include <initializer_list>

namespace ascendsim {

struct TemplateParameter {
    const char* name;
    int bits;
    std::initializer_list<uint64_t> numbers;  // of a UINT: its ASCENDC_TPL_UI_ form, and then what that form takes

    // What the key holds: a UINT's place among its declared values, and otherwise the value itself.
    uint64_t Code(uint64_t value) const
    {
        if (!numbers.size()) return value;
        const uint64_t* next = numbers.begin();
        uint64_t place = 0;
        for (uint64_t ranges = *next++ == ASCENDC_TPL_UI_LIST ? 0 : *next++; ranges; --ranges, next += 2) {
            if (next[0] <= value && value <= next[1]) return place + value - next[0];
            place += next[1] - next[0] + 1;
        }
        for (; next < numbers.end(); ++next, ++place)
            if (*next == value) return place;
        std::fprintf(stderr, "ascendsim: ASCENDC_TPL_UINT_DECL does not list %lu for %s\n", value, name);
        return INVALID_TILING_KEY;
    }
};

// Any integer or enumerator, with no complaint about narrowing.
struct TemplateValue {
    template <class T> TemplateValue(T given) : number(uint64_t(given)) {}
    uint64_t number;
};
using TemplateValues = std::initializer_list<TemplateValue>;

inline uint64_t TemplateKey(std::initializer_list<TemplateParameter> parameters, TemplateValues values)
{
    uint64_t key = 0;
    int used = 0;
    const TemplateValue* value = values.begin();
    for (const TemplateParameter& parameter : parameters) {
        if (value == values.end()) break;
        const uint64_t code = parameter.Code(value++->number);
        if (code == INVALID_TILING_KEY || used + parameter.bits > 64) return INVALID_TILING_KEY;
        key |= code << used;
        used += parameter.bits;
    }
    return key;
}

}  // namespace ascendsim

#define ASCENDC_TPL_DTYPE_DECL(name, ...) \
    ::ascendsim::TemplateParameter \
    { \
        #name, 8, {} \
    }
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) \
    ::ascendsim::TemplateParameter \
    { \
        #name, 8, {} \
    }
#define ASCENDC_TPL_FORMAT_DECL(name, ...) \
    ::ascendsim::TemplateParameter \
    { \
        #name, 8, {} \
    }
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) \
    ::ascendsim::TemplateParameter \
    { \
        #name, 8, {} \
    }
#define ASCENDC_TPL_BOOL_DECL(name, ...) \
    ::ascendsim::TemplateParameter \
    { \
        #name, 1, {} \
    }
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
    ::ascendsim::TemplateParameter \
    { \
        #name, bits, { __VA_ARGS__ } \
    }
#define ASCENDC_TPL_ARGS_DECL(type, ...) \
    [[maybe_unused]] static constexpr auto ascendsim_template_key = [](::ascendsim::TemplateValues values) { \
        return ::ascendsim::TemplateKey({__VA_ARGS__}, values); \
    }
#define ASCENDC_TPL_SEL(...)
// The braces allow a comma after the last value.
#define GET_TPL_TILING_KEY(...) ascendsim_template_key({__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
#endif
