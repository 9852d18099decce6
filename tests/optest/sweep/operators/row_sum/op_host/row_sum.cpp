// y[r] = the sum of x[r, :]. Key 0 sums many narrow rows at once, and key 1 sums a row in chunks.
#include <algorithm>
#include <cstdlib>

#include "../op_kernel/row_sum_plan.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus TileRowSum(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.GetDimNum() != 2) {
        return ge::GRAPH_FAILED;
    }
    const char* planted = std::getenv("PLANTED_BUG");
    const uint32_t bug = planted ? std::atoi(planted) : NO_BUG;
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const int64_t rows = shape.GetDim(0), columns = shape.GetDim(1);
    const int64_t cores = std::min<int64_t>(rows, platform.GetCoreNumAiv());
    const int64_t longestRow = (ubBytes - (bug == WORK_BUFFER_IGNORED ? 64 : 8192)) / sizeof(float) / 64 * 64;
    const int64_t chunk = columns <= longestRow ? columns : 12000;
    const int64_t counted = bug == SHORT_TAIL_DROPPED && columns > chunk ? columns / 8 * 8 : columns;

    auto* plan = context->GetTilingData<RowSumPlan>();
    plan->columns = columns;
    plan->rowsPerCore = rows / cores;
    plan->spareRows = rows % cores;
    plan->chunks = (counted + chunk - 1) / chunk;
    plan->chunkLength = chunk;
    plan->lastChunkLength = std::min(columns - (plan->chunks - 1) * chunk, chunk);
    plan->lastChunkLength = bug == WHOLE_TAIL_DROPPED && columns > chunk ? columns % chunk : plan->lastChunkLength;
    plan->rowsPerTile = bug == REPEATS_WRAP ? 512 : 248;
    plan->bug = bug;
    context->SetTilingKey(columns > 64);
    context->SetBlockDim(cores);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
// It has no InferShape, so the golden gives the shape of y.
class RowSum : public OpDef {
public:
    explicit RowSum(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->AICore().SetTiling(optiling::TileRowSum).AddConfig("ascend910b");
    }
};

OP_ADD(RowSum);
}  // namespace ops
