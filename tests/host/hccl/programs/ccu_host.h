// What the CCU's test programs share.
#pragma once
#include <cstdio>
#include <string>
#include <vector>

#include "ccu/ccu_launch.h"
#include "ccu/ccu_primitives.hpp"
#include "ccu/ccu_res.h"
#include "hccl/hccl.h"
#include "hccl/hccl_ccu_res.h"
#include "hccl/hccl_rank_graph.h"

using namespace AscendC::ccu;

inline bool isRight = true;

#define EXPECT(holds) ((holds) || (printf("line %d: not %s\n", __LINE__, #holds), isRight = false))

template <typename T> struct DeviceVector {
    explicit DeviceVector(const std::vector<T>& values) : count(values.size())
    {
        aclrtMalloc(&data, count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(data, count * sizeof(T), values.data(), count * sizeof(T), ACL_MEMCPY_HOST_TO_DEVICE);
        HcommCcuGetMemToken(Address(), count * sizeof(T), &token);
    }
    ~DeviceVector() { aclrtFree(data); }

    uint64_t Address(size_t index = 0) const { return reinterpret_cast<uint64_t>(data) + index * sizeof(T); }

    // In a kernel function.
    LocalAddr At(size_t index = 0) const
    {
        LocalAddr place;
        place.addr = Address(index);
        place.token = token;
        return place;
    }

    std::vector<T> Read() const
    {
        std::vector<T> values(count);
        aclrtMemcpy(values.data(), count * sizeof(T), data, count * sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST);
        return values;
    }

    size_t count;
    void* data;
    uint64_t token = 0;
};

inline Variable Number(uint64_t value)
{
    Variable variable;
    variable = value;
    return variable;
}

template <typename Body> CcuResult Register(CcuInsHandle instance, Body body, CcuKernelHandle& kernel)
{
    CcuResult (*function)(CcuKernelArg) = [](CcuKernelArg given) { return (*static_cast<Body*>(given))(), CCU_SUCCESS; };
    const void* arguments[] = {&body};
    HcommCcuKernelRegisterStart(instance);
    CcuResult status = HcommCcuKernelRegister(instance, 0, "test", reinterpret_cast<void*>(function), arguments, 1, &kernel);
    HcommCcuKernelRegisterEnd(instance);
    return status;
}

// A rank's communicator, stream and instance.
struct Rank {
    Rank(const HcclRootInfo& root, uint32_t rank, uint32_t ranks)
    {
        HcclCommConfig config;
        HcclCommConfigInit(&config);
        config.hcclOpExpansionMode = 6;
        uint32_t count;
        aclrtSetDevice(rank);
        HcclCommInitRootInfoConfig(ranks, &root, rank, &config, &comm);
        aclrtCreateStream(&stream);
        HcclThreadAcquireWithStream(comm, COMM_ENGINE_CCU, stream, 0, &thread);
        EXPECT(HcclCommQueryCcuIns(comm, &instance, &count) == HCCL_SUCCESS && count == 1);
    }
    ~Rank()
    {
        HcclCommDestroy(comm);
        aclrtDestroyStream(stream);
    }

    HcclComm comm;
    aclrtStream stream;
    ThreadHandle thread;
    CcuInsHandle instance;
};

inline HcclRootInfo NewRoot()
{
    HcclRootInfo root;
    aclrtSetDevice(0);
    HcclGetRootInfo(&root);
    return root;
}

inline int Verdict()
{
    printf("RESULT %s\n", isRight ? "RIGHT" : "WRONG");
    return !isRight;
}
