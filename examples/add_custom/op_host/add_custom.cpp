// z = xs[0] + xs[1] + ... + scale * y
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(AddCustomTiling)
TILING_DATA_FIELD_DEF(uint32_t, tiles);
TILING_DATA_FIELD_DEF(uint32_t, tileLength);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(AddCustom, AddCustomTiling)

static ge::graphStatus Tile(gert::TilingContext* context)
{
    constexpr uint32_t TILE = 256;
    const gert::Shape& shape = context->GetOutputShape(0)->GetStorageShape();
    for (size_t input = 0; input < context->GetComputeNodeInputNum(); ++input) {
        if (context->GetInputShape(input)->GetStorageShape() != shape) return ge::GRAPH_FAILED;
    }
    if (shape.GetShapeSize() % TILE != 0) return ge::GRAPH_FAILED;

    AddCustomTiling tiling;
    tiling.set_tiles(shape.GetShapeSize() / TILE);
    tiling.set_tileLength(TILE);
    tiling.set_scale(*context->GetAttrs()->GetFloat(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->SetBlockDim(std::min(tiling.get_tiles(), platform.GetCoreNumAiv()));
    return context->SetTilingKey(tiling.get_scale() == 1 ? 1 : 2);
}

}  // namespace optiling

namespace ops {

class AddCustom : public OpDef {
public:
    explicit AddCustom(const char* name) : OpDef(name)
    {
        Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("y").ParamType(REQUIRED).Follow("xs");
        Attr("scale").AttrType(OPTIONAL).Float(1);
        Output("z").ParamType(REQUIRED).Follow("xs");
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(AddCustom);

}  // namespace ops
