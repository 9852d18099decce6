#include "base/dlog_pub.h"
#include "base/err_msg.h"
#include "platform/platform_info.h"
#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(Walk)
TILING_DATA_FIELD_DEF_ARR(int64_t, 2, strides)
END_TILING_DATA_DEF
REGISTER_TILING_DATA_CLASS(WalkOp, Walk)

BEGIN_TILING_DATA_DEF(RowsTiling)
TILING_DATA_FIELD_DEF(int32_t, rows);
TILING_DATA_FIELD_DEF_STRUCT(Walk, walk);
TILING_DATA_FIELD_DEF(int32_t, columns);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(TakeRows, RowsTiling);
REGISTER_TILING_DATA_CLASS(KeepPositive, RowsTiling);

struct CompileInfo {
    std::string family;
    int parses = 0;
};

static ge::graphStatus Parse(gert::TilingParseContext* context)
{
    auto* info = context->GetCompiledInfo<CompileInfo>();
    ++info->parses;
    return context->GetPlatformInfo()->GetPlatformRes("version", "Short_SoC_version", info->family) ? 0 : ge::GRAPH_FAILED;
}

static ge::graphStatus TileRows(gert::TilingContext* context)
{
    const auto* info = context->GetCompileInfo<CompileInfo>();
    if (info->family != "Ascend910B" || info->parses != 1) return ge::GRAPH_FAILED;
    const gert::Shape& shape = context->GetInputShape(0)->GetOriginShape();
    const int64_t count = *context->GetInputTensor(1)->GetData<int64_t>();
    dlog_error(OP, "a first plan does not fit");
    if (count > shape[0]) {
        dlog_error(OP, "%ld rows are more than %ld", count, shape[0]);
        REPORT_INNER_ERR_MSG("E1", "%ld rows are more than %ld", count, shape[0]);
        return ge::GRAPH_FAILED;
    }
    RowsTiling tiling;
    tiling.SetDataPtr(context->GetRawTilingData()->GetData());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    const float* factor = context->GetAttrs()->GetFloat(1);  // the L0 launch leaves it out
    tiling.set_scale(*context->GetAttrs()->GetFloat(0) * (factor ? *factor : 1));
    tiling.set_rows(count), tiling.set_columns(shape[1]);
    const gert::Stride strides = context->InputIsView(0) ? *context->GetInputStride(0) : gert::Stride{shape[1], 1};
    for (int axis : {0, 1}) tiling.walk.get_strides()[axis] = strides[axis];
    return context->SetBlockDim(1);
}

static ge::graphStatus InferRows(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = {*context->GetInputTensor(1)->GetData<int64_t>(), context->GetInputShape(0)->GetDim(1)};
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(TakeRows).Tiling(TileRows).TilingParse<CompileInfo>(Parse).TilingInputsDataDependency({1});
IMPL_OP_INFERSHAPE(TakeRows).InferShape(InferRows).InferDataType([](gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, ge::DT_FLOAT);
});

IMPL_OP_OPTILING(KeepPositive).Tiling([](gert::TilingContext* context) {
    RowsTiling tiling;
    tiling.set_rows(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    return context->SetBlockDim(1);
});
}  // namespace optiling
