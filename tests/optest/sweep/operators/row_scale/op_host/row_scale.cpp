// y[r, c] = x[r, c] * scale[c]. A tile holds several whole rows, or a piece of one.
#include <algorithm>
#include <cstdlib>

#include "../op_kernel/row_scale_plan.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr int64_t TILE_BYTES = 150000, LONGEST_ROW_BYTES = 30000;

static int64_t DivideUp(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static ge::graphStatus TileRowScale(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const int64_t columns = shape.GetDim(shape.GetDimNum() - 1), rows = shape.GetShapeSize() / columns;
    if (context->GetInputShape(1)->GetStorageShape().GetShapeSize() != columns) {
        return ge::GRAPH_FAILED;
    }
    const char* planted = std::getenv("PLANTED_BUG");
    const uint32_t bug = planted ? std::atoi(planted) : NO_BUG;
    const int64_t size = context->GetInputDesc(0)->GetDataType() == ge::DT_FLOAT ? 4 : 2;
    const int64_t block = bug == PITCH_OF_FLOATS ? 8 : 32 / size;
    const int64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();

    auto* plan = context->GetTilingData<RowScalePlan>();
    plan->rows = rows;
    plan->columns = bug == COLUMNS_WRAP ? static_cast<uint16_t>(columns) : columns;
    plan->rowsPerCore = DivideUp(rows, cores);
    plan->bug = bug;
    if (columns * size <= LONGEST_ROW_BYTES) {
        plan->pieceLength = columns;
        plan->pitch = DivideUp(columns, block) * block;
        const int64_t room = TILE_BYTES / (plan->pitch * size) * (bug != NO_ROW_FITS || plan->pitch * size <= 30000);
        plan->rowsPerTile = std::min<int64_t>(room, bug == TOO_MANY_BURSTS ? 65535 : 4095);
    } else {
        plan->pieceLength = plan->pitch = 6000;
        plan->rowsPerTile = 1;
    }
    plan->tilesPerCore = DivideUp(plan->rowsPerCore, plan->rowsPerTile);
    context->SetTilingKey(0);
    context->SetBlockDim(DivideUp(rows, plan->rowsPerCore));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
static ge::graphStatus InferRowScaleShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

class RowScale : public OpDef {
public:
    explicit RowScale(const char* name) : OpDef(name)
    {
        this->Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Input("scale").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->SetInferShape(InferRowScaleShape);
        this->AICore().SetTiling(optiling::TileRowScale).AddConfig("ascend910b");
    }
};

OP_ADD(RowScale);
}  // namespace ops
