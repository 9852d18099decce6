// ascendsim run --soc Ascend950PR_9599 examples/ccu_reduce_scatter/*.cc -- [RANKS]
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "reduce_scatter.h"

constexpr uint64_t COUNT = 10000;  // for each rank

float Input(uint32_t rank, uint64_t index) { return static_cast<float>(1000 * rank + index % 997); }

bool RunRank(const HcclRootInfo& root, uint32_t rank, uint32_t ranks)
{
    std::vector<float> input(COUNT * ranks), output(COUNT);
    for (uint64_t index = 0; index < input.size(); ++index) input[index] = Input(rank, index);
    size_t sendBytes = input.size() * sizeof(float), recvBytes = output.size() * sizeof(float);

    HcclComm comm;
    aclrtStream stream;
    void *send, *recv;
    if (aclrtSetDevice(rank) || HcclCommInitRootInfo(ranks, &root, rank, &comm)) return false;
    aclrtCreateStream(&stream);
    aclrtMalloc(&send, sendBytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&recv, recvBytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(send, sendBytes, input.data(), sendBytes, ACL_MEMCPY_HOST_TO_DEVICE);
    bool isRight = !CcuReduceScatter(send, recv, COUNT, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, comm, stream) &&
                   !aclrtSynchronizeStream(stream) &&
                   !aclrtMemcpy(output.data(), recvBytes, recv, recvBytes, ACL_MEMCPY_DEVICE_TO_HOST);
    for (uint64_t index = 0; index < COUNT; ++index) {
        float sum = 0;
        for (uint32_t each = 0; each < ranks; ++each) sum += Input(each, rank * COUNT + index);
        isRight = isRight && output[index] == sum;
    }
    HcclCommDestroy(comm);
    aclrtFree(send);
    aclrtFree(recv);
    aclrtDestroyStream(stream);
    aclrtResetDevice(rank);
    return isRight;
}

int main(int argc, char** argv)
{
    uint32_t ranks = argc > 1 ? atoi(argv[1]) : 4;
    HcclRootInfo root;
    aclInit(nullptr);
    aclrtSetDevice(0);
    HcclGetRootInfo(&root);
    std::atomic<uint32_t> right{0};
    std::vector<std::thread> threads;
    for (uint32_t rank = 0; rank < ranks; ++rank) threads.emplace_back([&, rank] { right += RunRank(root, rank, ranks); });
    for (std::thread& thread : threads) thread.join();
    aclFinalize();
    printf("%u ranks: RESULT %s\n", ranks, right == ranks ? "RIGHT" : "WRONG");
    return right != ranks;
}
