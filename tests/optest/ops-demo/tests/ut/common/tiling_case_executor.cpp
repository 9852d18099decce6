#include "tiling_case_executor.h"

#include "base/registry/op_impl_space_registry_v2.h"
#include "op_tiling_context_builder.h"
#include "platform/platform_info.h"
#include "tiling/platform/platform_ascendc.h"

Planned ExecuteTiling(int64_t count, int64_t amount, void* tilingData)
{
    gert::Tensor tensor({{2, count / 2}, {2, count / 2}}, {ge::FORMAT_ND, ge::FORMAT_ND, {}}, ge::DT_INT32);
    gert::OpTilingContextBuilder builder;
    builder.OpType("Shift").IONum(1, 1).InputTensors({&tensor}).OutputTensors({&tensor}).AppendAttr(amount);
    auto holder = builder.TilingDataSize(64).Build();
    gert::TilingContext* context = holder.GetContext();
    context->GetPlatformInfo()->SetPlatformRes("SoCInfo", {{"ai_core_cnt", "3"}});
    context->GetPlatformInfo()->SetPlatformRes("AICoreSpec", {{"ub_size", "4096"}});
    gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry()->GetOpImpl("Shift")->tiling(context);
    std::memcpy(tilingData, context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetDataSize());
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    Planned planned = {context->GetTilingKey(), context->GetBlockDim(), platform.GetCoreNumAiv()};
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, planned.ubBytes);
    return planned;
}
