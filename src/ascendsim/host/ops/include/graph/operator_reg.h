// An operator's prototype for graphs. Host sources include these, and ascendsim reads the OpDef instead.
#pragma once
#include "graph/operator.h"

namespace ascendsim {
struct GraphPrototype {
    constexpr GraphPrototype Skip() const { return {}; }
};
}

#define REG_OP(Type) __attribute__((unused)) constexpr auto ascendsim_prototype_##Type = ::ascendsim::GraphPrototype()
#define INPUT(...) Skip()
#define OPTIONAL_INPUT(...) Skip()
#define DYNAMIC_INPUT(...) Skip()
#define OUTPUT(...) Skip()
#define DYNAMIC_OUTPUT(...) Skip()
#define ATTR(...) Skip()
#define REQUIRED_ATTR(...) Skip()
#define DATATYPE(...) Skip()
#define OP_END_FACTORY_REG(Type) Skip();
