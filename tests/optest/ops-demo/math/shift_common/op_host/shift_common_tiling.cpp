// It registers the tiling of an operator in another folder, which names this one in DEPENDENCIES.
#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(ShiftTilingData)
TILING_DATA_FIELD_DEF(uint32_t, total);
TILING_DATA_FIELD_DEF(int32_t, amount);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Shift, ShiftTilingData)

constexpr int64_t CRASH = 1001, HANG = 1002, UNKNOWN_KEY = 1003;  // amounts that ask for a fault

static ge::graphStatus TileShift(gert::TilingContext* context)
{
    const int64_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const volatile int64_t amount = *context->GetAttrs()->GetInt(0);
    if (amount == CRASH) __builtin_trap();
    while (amount == HANG) {}
    ShiftTilingData tiling;
    tiling.set_total(total);
    tiling.set_amount(amount);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(amount == UNKNOWN_KEY ? 30 : context->GetInputDesc(0)->GetDataType() == ge::DT_FLOAT ? 10 : 20);
    context->SetBlockDim((total + 63) / 64);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Shift).Tiling(TileShift);
}  // namespace optiling
