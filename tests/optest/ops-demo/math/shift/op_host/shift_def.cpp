#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"

namespace ops {
class Shift : public OpDef {
public:
    explicit Shift(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).Follow("x");
        Attr("amount").AttrType(OPTIONAL).Int(3);
        AICore().AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(Shift);

static ge::graphStatus InferShift(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_INFERSHAPE(Shift).InferShape(InferShift);
}  // namespace ops
