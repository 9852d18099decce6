// The C API's objects, null arguments and reuse.
#include "../../../examples/host.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "aclnnop/aclnn_sub.h"

#define EXPECT(condition) (right &= (condition) || !std::printf("failed: %s\n", #condition))

int main(int, char** argv)
{
    const char name = argv[1][0];
    Session session;
    bool right = true;
    DeviceVector<float> data({0, 1, 2, 3, 4, 5, 6}), other({0, 10, 20, 30, 40, 50, 60}), joined(12), sums(4);
    const int64_t shape[] = {3, 2}, strides[] = {1, 3}, wide[] = {3, 4}, four = 4, zero = 0, stored = name == 'l' ? 8 : 7;
    auto transposed = [&] { return aclCreateTensor(shape, 2, ACL_FLOAT, strides, 1, ACL_FORMAT_ND, &stored, 1, data.data()); };  //~ large: out-of-bounds
    aclTensor* parts[] = {transposed(), transposed()};
    aclTensorList* list = aclCreateTensorList(parts, 2);
    aclTensor* whole = aclCreateTensor(wide, 2, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, wide, 2, joined.data());
    aclTensor* total = aclCreateTensor(&four, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &four, 1, sums.data());

    int64_t* dims = nullptr;
    uint64_t count = 0, bytes = 0;
    EXPECT(aclGetViewStrides(parts[0], &dims, &count) == ACLNN_SUCCESS && count == 2 && dims[1] == 3);
    delete[] dims;
    EXPECT(aclGetTensorListSize(list, &count) == 0 && count == 2);
    aclOpExecutor* executor = nullptr;
    EXPECT(aclnnCatGetWorkspaceSize(nullptr, 1, whole, &bytes, &executor) == ACLNN_ERR_PARAM_NULLPTR);
    EXPECT(aclnnCatGetWorkspaceSize(list, 1, whole, nullptr, &executor) == 161001);
    EXPECT(aclnnCat(nullptr, 0, nullptr, session.stream) == 161001 && aclSetRawTensorAddr(nullptr, nullptr) == 161001);
    EXPECT(aclDestroyAclOpExecutor(nullptr) == 561103 && aclSetTensorAddr(nullptr, 0, total, sums.data()) == 561103);
    EXPECT(aclSetAclOpExecutorRepeatable(reinterpret_cast<aclOpExecutor*>(whole)) == 561000);

    if (aclnnCatGetWorkspaceSize(list, -1, whole, &bytes, &executor)) return 1;  //~ large: out-of-bounds; kept: warning leak
    Require(aclSetAclOpExecutorRepeatable(executor));
    DeviceVector<char> workspace(bytes);
    Require(aclSetDynamicInputTensorAddr(executor, 0, 1, list, other.data()));
    Require(aclnnCat(workspace.data(), bytes, executor, session.stream));
    if (name != 'k') Require(aclDestroyAclOpExecutor(executor));

    aclIntArray* axes = aclCreateIntArray(&zero, 1);
    Require(aclnnReduceSumGetWorkspaceSize(whole, axes, false, ACL_FLOAT, total, &bytes, &executor));
    Require(aclnnReduceSum(nullptr, bytes, executor, session.stream));
    aclFloat16 half = aclFloatToFloat16(0.5f);
    aclScalar* scalar = aclCreateScalar(&half, ACL_FLOAT16);
    Require(aclnnInplaceSubsGetWorkspaceSize(total, scalar, scalar, &bytes, &executor));
    Require(aclnnInplaceSubs(nullptr, bytes, executor, session.stream));  //~ twice: api-misuse
    if (name == 't') aclnnInplaceSubs(nullptr, bytes, executor, session.stream);  //~ twice: api-misuse
    session.Wait();
    EXPECT((sums.ToHost() == std::vector<float>{5.75, 14.75, 59.75, 149.75}));
    EXPECT(!aclDestroyTensorList(list) && !aclDestroyIntArray(axes) && !aclDestroyScalar(scalar) && !aclDestroyTensor(nullptr));
    return Verdict(right);
}
