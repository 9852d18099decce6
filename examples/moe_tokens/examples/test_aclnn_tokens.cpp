// Dispatch, an expert, and combine, for three rounds on 2, 4 and 8 ranks. Each rank is a thread.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

#include "acl/acl.h"
#include "aclnn_token_combine.h"
#include "aclnn_token_dispatch.h"
#include "hccl/hccl.h"

constexpr int TOKENS = 5, WIDTH = 24, ROUNDS = 3;

// All differ by rank, round and position. Every product is exact in a float.
float Value(int rank, int round, int token, int column) { return 1000 * rank - 300 * round + WIDTH * token + column; }
int Expert(int rank, int round, int token, int ranks) { return (rank + token * token + round * token) % ranks; }
float Weight(int rank, int token) { return 0.25f * (rank - token); }
float Factor(int expert) { return expert + 2; }

void Require(int status)
{
    if (status) std::fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg()), std::_Exit(1);
}

template <typename T> struct Tensor {
    std::vector<T> values;
    void* address;
    aclTensor* handle;

    Tensor(aclDataType type, std::vector<int64_t> shape) : values(shape[0] * (shape.size() > 1 ? shape[1] : 1))
    {
        Require(aclrtMalloc(&address, Bytes(), ACL_MEM_MALLOC_HUGE_FIRST));
        handle = aclCreateTensor(shape.data(), shape.size(), type, nullptr, 0, ACL_FORMAT_ND, shape.data(),
                                 shape.size(), address);
        Upload();
    }
    ~Tensor() { aclDestroyTensor(handle), aclrtFree(address); }
    size_t Bytes() const { return values.size() * sizeof(T); }
    void Upload() { Require(aclrtMemcpy(address, Bytes(), values.data(), Bytes(), ACL_MEMCPY_HOST_TO_DEVICE)); }
    void Download() { Require(aclrtMemcpy(values.data(), Bytes(), address, Bytes(), ACL_MEMCPY_DEVICE_TO_HOST)); }
};

// Returns how many values are wrong.
int RunRound(int rank, int ranks, int round, const char* group, aclrtStream stream)
{
    Tensor<float> x(ACL_FLOAT, {TOKENS, WIDTH}), y(ACL_FLOAT, {TOKENS, WIDTH}), weights(ACL_FLOAT, {TOKENS});
    Tensor<float> gathered(ACL_FLOAT, {ranks * TOKENS, WIDTH});
    Tensor<int32_t> experts(ACL_INT32, {TOKENS}), counts(ACL_INT32, {ranks});
    for (int token = 0; token < TOKENS; ++token) {
        experts.values[token] = Expert(rank, round, token, ranks), weights.values[token] = Weight(rank, token);
        for (int column = 0; column < WIDTH; ++column) x.values[token * WIDTH + column] = Value(rank, round, token, column);
    }
    x.Upload(), experts.Upload(), weights.Upload();

    uint64_t workspace;
    aclOpExecutor* executor;
    Require(aclnnTokenDispatchGetWorkspaceSize(x.handle, experts.handle, group, gathered.handle, counts.handle,
                                               &workspace, &executor));
    Require(aclnnTokenDispatch(nullptr, workspace, executor, stream));
    Require(aclrtSynchronizeStream(stream));
    gathered.Download(), counts.Download();
    int wrong = 0;
    for (int sender = 0; sender < ranks; ++sender) {
        int rows = 0;
        for (int token = 0; token < TOKENS; ++token) {
            if (Expert(sender, round, token, ranks) != rank) continue;
            const float* row = &gathered.values[(sender * TOKENS + rows++) * WIDTH];
            for (int column = 0; column < WIDTH; ++column) wrong += row[column] != Value(sender, round, token, column);
        }
        wrong += counts.values[sender] != rows;
    }

    for (float& value : gathered.values) value *= Factor(rank);  // the expert
    gathered.Upload();
    Require(aclnnTokenCombineGetWorkspaceSize(gathered.handle, counts.handle, experts.handle, weights.handle, group,
                                              y.handle, &workspace, &executor));
    Require(aclnnTokenCombine(nullptr, workspace, executor, stream));
    Require(aclrtSynchronizeStream(stream));
    y.Download();
    for (int index = 0; index < TOKENS * WIDTH; ++index) {
        const int token = index / WIDTH;
        wrong += y.values[index] != x.values[index] * Factor(experts.values[token]) * Weight(rank, token);
    }
    return wrong;
}

int RunRank(int rank, int ranks, HcclComm comm)
{
    char group[128];
    aclrtStream stream;
    Require(aclrtSetDevice(rank));
    Require(aclrtCreateStream(&stream));
    Require(HcclGetCommName(comm, group));
    int wrong = 0;
    for (int round = 0; round < ROUNDS; ++round) wrong += RunRound(rank, ranks, round, group, stream);
    Require(HcclCommDestroy(comm));
    Require(aclrtDestroyStream(stream));
    return wrong;
}

int main()
{
    Require(aclInit(nullptr));
    std::atomic<int> wrong{0};
    for (int ranks : {2, 4, 8}) {
        std::vector<int32_t> devices(ranks);
        std::iota(devices.begin(), devices.end(), 0);
        std::vector<HcclComm> comms(ranks);
        Require(HcclCommInitAll(ranks, devices.data(), comms.data()));
        std::vector<std::thread> threads;
        for (int rank : devices) threads.emplace_back([&, rank] { wrong += RunRank(rank, ranks, comms[rank]); });
        for (std::thread& thread : threads) thread.join();
        std::printf("%d ranks: RESULT %s\n", ranks, wrong ? "WRONG" : "RIGHT");
    }
    Require(aclFinalize());
    return wrong != 0;
}
