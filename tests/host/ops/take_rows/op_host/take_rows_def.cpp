#include "register/op_def_registry.h"

namespace ops {
// y = scale * factor * x[:count], for a matrix x with any strides.
class TakeRows : public OpDef {
public:
    explicit TakeRows(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32}).IgnoreContiguous();
        Input("count").ParamType(REQUIRED).DataType({ge::DT_INT64, ge::DT_INT64}).ValueDepend(REQUIRED);
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT});
        Attr("scale").AttrType(OPTIONAL).Float(1.0f);
        Attr("factor").AttrType(OPTIONAL).Version(2).Float(1.0f);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(TakeRows);

// The positive elements of x.
class KeepPositive : public OpDef {
public:
    explicit KeepPositive(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).OutputShapeDependOnCompute();
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(KeepPositive);
}  // namespace ops
