// Kernels that are templates. toolchain/operators/templates.py reads the declarations, and makes the same keys.
#pragma once
#include <cstdint>
#include <initializer_list>

#include "ascendsim/operators/template_codes.h"

#ifdef ASCENDSIM_SCANNING
#define ASCENDC_TPL_ARGS_DECL(...) __ascendsim_parameters__(__VA_ARGS__) __ascendsim_end__
#define ASCENDC_TPL_SEL(...) __ascendsim_selections__(__VA_ARGS__) __ascendsim_end__
#else
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#endif

namespace ascendsim {
template <class... Values> constexpr uint64_t TemplateKey(Values... values)
{
    uint64_t key = 0;
    ((key = key * 1000003 + uint64_t(values) + 1), ...);
    return key;
}
}  // namespace ascendsim

#define GET_TPL_TILING_KEY(...) ::ascendsim::TemplateKey(__VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
