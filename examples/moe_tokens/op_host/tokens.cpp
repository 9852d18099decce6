// A small mixture of experts, with one expert on each rank.
// TokenDispatch sends each token to its expert's rank. `gathered` gets counts[r] tokens from rank r, from row r * tokens.
// TokenCombine sends the experts' results back, and multiplies each by its token's weight.
#include "../op_kernel/tokens_tiling.h"
#include "hcom/hcom_topo_info.h"
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

namespace {
constexpr uint32_t ALL_TO_ALL = 10;
constexpr int64_t FLOATS_PER_BLOCK = 8;

// Each core serves one peer.
ge::graphStatus Tile(gert::TilingContext* context, const gert::Shape& tokens)
{
    const char* group = context->GetAttrs()->GetStr(0);
    ge::HcomTopoInfo::TopoInfo topology;
    if (!ge::HcomTopoInfo::Instance().TryGetGroupTopoInfo(group, topology)) return ge::GRAPH_FAILED;
    const uint64_t needed = 2 * topology.rank_size * tokens.GetShapeSize() * sizeof(float);
    if (tokens.GetDimNum() != 2 || tokens.GetDim(1) % FLOATS_PER_BLOCK || needed > topology.local_window_size) {
        return ge::GRAPH_FAILED;
    }
    auto* tiling = context->GetTilingData<TokensTiling>();
    tiling->tokens = tokens.GetDim(0), tiling->width = tokens.GetDim(1);
    AscendC::Mc2CcTilingConfig config(group, ALL_TO_ALL, "AlltoAll=level0:fullmesh;level1:pairwise");
    if (config.GetTiling(tiling->init) || config.GetTiling(tiling->task)) return ge::GRAPH_FAILED;
    context->SetBlockDim(topology.rank_size);
    context->SetScheduleMode(1);  // all cores at once, since they wait for other ranks
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus TileDispatch(gert::TilingContext* context)
{
    return Tile(context, context->GetInputShape(0)->GetStorageShape());
}

ge::graphStatus TileCombine(gert::TilingContext* context)
{
    return Tile(context, context->GetOutputShape(0)->GetStorageShape());
}
}  // namespace

namespace ops {
class TokenDispatch : public OpDef {
public:
    explicit TokenDispatch(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("experts").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("gathered").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("counts").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Attr("group").AttrType(REQUIRED).String();
        AICore().SetTiling(TileDispatch).AddConfig("ascend910b").AddConfig("ascend910_93");
        MC2().HcclGroup("group");
    }
};
OP_ADD(TokenDispatch);

class TokenCombine : public OpDef {
public:
    explicit TokenCombine(const char* name) : OpDef(name)
    {
        Input("results").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("counts").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Input("experts").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Input("weights").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("group").AttrType(REQUIRED).String();
        AICore().SetTiling(TileCombine).AddConfig("ascend910b").AddConfig("ascend910_93");
        MC2().HcclGroup("group");
    }
};
OP_ADD(TokenCombine);
}  // namespace ops
