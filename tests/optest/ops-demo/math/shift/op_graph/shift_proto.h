#pragma once
#include "graph/operator_reg.h"

namespace ge {
// Its names differ from the OpDef's, and so does the attribute's default.
REG_OP(Shift)
    .INPUT(values, TensorType({DT_FLOAT, DT_INT32, DT_DOUBLE}))
    .OUTPUT(shifted, TensorType::ALL())
    .ATTR(offset, Int, 5)
    .OP_END_FACTORY_REG(Shift)
}
