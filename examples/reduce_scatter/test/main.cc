// mpirun -n RANKS ./test_mpi [COUNT]     one rank to a process
// ./test_threads [RANKS [COUNT]]         one rank to a thread
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "mesh_reduce_scatter.h"

#define CHECK(call)                                                          \
    do {                                                                     \
        if (int status = (call)) {                                           \
            std::fprintf(stderr, "%s failed with %d\n", #call, status);      \
            std::exit(1);                                                    \
        }                                                                    \
    } while (false)

using Input = std::function<float(uint32_t rank, size_t index)>;

struct Rank {
    uint32_t rank, ranks;
    size_t count;
    HcclComm comm = nullptr;
    aclrtStream stream = nullptr;
    void *send = nullptr, *recv = nullptr;

    // The output still holds the result before, so each call but the first starts on a dirty one.
    bool Sum(const Input& input, float& first)
    {
        std::vector<float> values(count * ranks), got(count), wanted(count);
        for (size_t i = 0; i < values.size(); ++i) values[i] = input(rank, i);
        for (uint32_t peer = 0; peer < ranks; ++peer) {
            for (size_t i = 0; i < count; ++i) wanted[i] += input(peer, rank * count + i);
        }
        size_t bytes = count * sizeof(float);
        CHECK(aclrtMemcpy(send, bytes * ranks, values.data(), bytes * ranks, ACL_MEMCPY_HOST_TO_DEVICE));
        CHECK(MeshReduceScatter(send, recv, count, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, comm, stream));
        CHECK(aclrtSynchronizeStream(stream));
        CHECK(aclrtMemcpy(got.data(), bytes, recv, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        first = got[0];
        return got == wanted;
    }

    bool Run(const HcclRootInfo& root)
    {
        CHECK(aclrtSetDevice(rank));
        CHECK(HcclCommInitRootInfo(ranks, &root, rank, &comm));
        CHECK(aclrtCreateStream(&stream));
        CHECK(aclrtMalloc(&send, count * ranks * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST));
        CHECK(aclrtMalloc(&recv, count * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST));
        float first = 0;
        bool right = true;
        for (size_t call = 0; call < 2; ++call) {
            right &= Sum([call](uint32_t peer, size_t i) { return (i * (peer + 3) + call) % 1009; }, first);
        }
        right &= Sum([](uint32_t peer, size_t) { return 2026 + peer; }, first);
        std::printf("rank %u: %.0f, RESULT %s\n", rank, first, right ? "RIGHT" : "WRONG");
        CHECK(aclrtFree(send));
        CHECK(aclrtFree(recv));
        CHECK(aclrtDestroyStream(stream));
        CHECK(HcclCommDestroy(comm));
        return right;
    }
};

size_t Argument(int argc, char** argv, int index, long otherwise)
{
    long value = index < argc ? std::atol(argv[index]) : otherwise;
    if (value > 0) return value;
    std::fprintf(stderr, "expected a number above 0, not %s\n", argv[index]);
    std::exit(2);
}

int main(int argc, char** argv)
{
    HcclRootInfo root;
    std::atomic<bool> right{true};
#ifdef WITH_MPI
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(rank));
    if (rank == 0) CHECK(HcclGetRootInfo(&root));
    MPI_Bcast(&root, sizeof root, MPI_BYTE, 0, MPI_COMM_WORLD);
    right = Rank{uint32_t(rank), uint32_t(ranks), Argument(argc, argv, 1, 1024)}.Run(root);
    MPI_Finalize();
#else
    uint32_t ranks = Argument(argc, argv, 1, 2);
    size_t count = Argument(argc, argv, 2, 1024);
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(HcclGetRootInfo(&root));
    std::vector<std::thread> threads;
    for (uint32_t rank = 0; rank < ranks; ++rank) {
        threads.emplace_back([&, rank] {
            if (!Rank{rank, ranks, count}.Run(root)) right = false;
        });
    }
    for (std::thread& thread : threads) thread.join();
#endif
    CHECK(aclFinalize());
    return !right;
}
