#include "gtest/gtest.h"
#include "tikicpulib.h"
#include "tiling_case_executor.h"

extern "C" __global__ __aicore__ void shift(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling);
int Expected(int index);

static void Check(int32_t room)
{
    auto* x = (int32_t*)AscendC::GmAlloc(COUNT * 4);
    auto* y = (int32_t*)AscendC::GmAlloc(room * 4);
    auto* plan = (ShiftTilingData*)AscendC::GmAlloc(sizeof(ShiftTilingData));
    const Planned planned = ExecuteTiling(COUNT, 4, plan);
    EXPECT_EQ(planned.cores, 3);
    EXPECT_EQ(planned.ubBytes, 4096 - 256);  // this chip keeps some for messages
    for (int i = 0; i < COUNT; ++i) x[i] = i;
    ICPU_SET_TILING_KEY(planned.key);
    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(shift, planned.blocks, (GM_ADDR)x, (GM_ADDR)y, nullptr, (GM_ADDR)plan);
    for (int i = 0; i < room; ++i) EXPECT_EQ(y[i], Expected(i));
    AscendC::GmFree(x);
    AscendC::GmFree(y);
    AscendC::GmFree(plan);
}

TEST(Shift, Clean) { Check(COUNT); }
TEST(Shift, ShortOutput) { Check(COUNT - 20); }
