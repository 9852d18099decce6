// Plans AddCustom once, and runs it on three sets of addresses.
#include <deque>

#include "../host.h"
#include "aclnn_add_custom.h"

constexpr int64_t SHAPE[] = {4, 256}, COUNT = 4 * 256;

aclTensor* Describe() { return aclCreateTensor(SHAPE, 2, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, SHAPE, 2, nullptr); }

std::vector<float> Values(int salt)
{
    std::vector<float> values(COUNT);
    for (int64_t i = 0; i < COUNT; ++i) values[i] = (i * 37 + salt * 101) % 113;
    return values;
}

int main()
{
    Session session;
    aclTensor *members[] = {Describe(), Describe()}, *y = Describe(), *z = Describe();
    aclTensorList* xs = aclCreateTensorList(members, 2);
    uint64_t workspaceSize = 0;
    aclOpExecutor* executor = nullptr;
    Require(aclnnAddCustomGetWorkspaceSize(xs, y, 2.0, z, &workspaceSize, &executor));
    Require(aclSetAclOpExecutorRepeatable(executor));

    std::deque<DeviceVector<float>> inputs, outputs;
    for (int run = 0; run < 3; ++run) {
        auto upload = [&] { return inputs.emplace_back(Values(inputs.size())).data(); };
        Require(aclSetDynamicInputTensorAddr(executor, 0, 0, xs, upload()));
        Require(aclSetDynamicInputTensorAddr(executor, 0, 1, xs, upload()));
        Require(aclSetInputTensorAddr(executor, 2, y, upload()));  // the list counts as inputs 0 and 1
        Require(aclSetOutputTensorAddr(executor, 0, z, outputs.emplace_back(COUNT).data()));
        Require(aclnnAddCustom(nullptr, workspaceSize, executor, session.stream));
    }
    session.Wait();
    Require(aclDestroyAclOpExecutor(executor));
    Require(aclDestroyTensorList(xs));
    for (aclTensor* tensor : {y, z}) Require(aclDestroyTensor(tensor));

    bool right = true;
    for (int run = 0; run < 3; ++run) {
        std::vector<float> want = Values(3 * run), second = Values(3 * run + 1), third = Values(3 * run + 2);
        for (int64_t i = 0; i < COUNT; ++i) want[i] += second[i] + 2 * third[i];
        right &= outputs[run].ToHost() == want;
    }
    return Verdict(right);
}
