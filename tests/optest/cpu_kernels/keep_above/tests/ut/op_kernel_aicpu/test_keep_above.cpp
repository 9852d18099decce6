#include "cpu_kernel_utils.h"
#include "gtest/gtest.h"
#include "node_def_builder.h"

using namespace aicpu;

struct KeepAbove : testing::Test {
    uint32_t Call(DataType type, const std::string& mistake)
    {
        NodeDef built;
        NodeDefBuilder(&built, "KeepAbove", "KeepAbove")
            .Input({"x", type, {3, 2}, x.data()})
            .Output({"counts", DT_INT32, {3}, counts.data()})
            .Output({"total", DT_INT32, {}, &total})
            .Output({"kept", DT_FLOAT, {6}, kept.data()})
            .Attr("limit", 0.5f)
            .Attr("mistake", mistake);
        std::string bytes;
        built.SerializeToString(bytes);
        EXPECT_FALSE(NodeDef().ParseFromString(bytes.substr(0, bytes.size() - 1)));
        EXPECT_TRUE(node.ParseFromString(bytes));
        CpuKernelContext context(HOST);
        context.Init(&node);
        return CpuKernelRegister::Instance().RunCpuKernel(context);
    }

    NodeDef node;
    std::vector<float> x{1, 2, -3, 0, 0.5, 6}, kept = std::vector<float>(6);
    std::vector<int32_t> counts = std::vector<int32_t>(3);
    int32_t total;
};

TEST_F(KeepAbove, right)
{
    EXPECT_EQ(Call(DT_FLOAT, ""), 0);
    EXPECT_EQ(counts, (std::vector<int32_t>{2, 0, 1}));
    EXPECT_EQ(kept, (std::vector<float>{1, 2, 6, 0, 0, 0}));
    EXPECT_EQ(node.MutableOutputs(2)->GetTensorShape()->GetDimSizes(), std::vector<int64_t>{3});
}

TEST_F(KeepAbove, refuses) { EXPECT_EQ(Call(DT_INT32, ""), 1); }

TEST_F(KeepAbove, overruns) { EXPECT_EQ(Call(DT_FLOAT, "overrun"), 0); }
