// What both programs share: the vector cores' work, and the host's data.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "plan.h"

extern __global__ __aicpu__ uint32_t MakePlan(PlanArgs);

// Doubles this core's share of x, in place.
__aicore__ inline void FollowPlan(GM_ADDR x, GM_ADDR planAddress)
{
    using namespace AscendC;
    auto* plan = reinterpret_cast<__gm__ Plan*>(planAddress);
    uint32_t share = plan->tilesPerCore * TILE, start = GetBlockIdx() * share;
    uint32_t end = start + share < plan->length ? start + share : plan->length;
    GlobalTensor<float> values;
    values.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 2, TILE * sizeof(float));
    pipe.InitBuffer(outputs, 2, TILE * sizeof(float));
    for (; start < end; start += TILE) {
        uint32_t count = end - start < TILE ? end - start : TILE;
        DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
        LocalTensor<float> in = inputs.AllocTensor<float>();
        DataCopyPad(in, values[start], bytes, DataCopyPadExtParams<float>{false, 0, 0, 0});
        inputs.EnQue(in);
        in = inputs.DeQue<float>();
        LocalTensor<float> out = outputs.AllocTensor<float>();
        Muls(out, in, 2.0f, count);
        inputs.FreeTensor(in);
        outputs.EnQue(out);
        out = outputs.DeQue<float>();
        DataCopyPad(values[start], out, bytes);
        outputs.FreeTensor(out);
    }
}

inline void Check(aclError status)
{
    if (status == ACL_SUCCESS) return;
    std::fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg());
    std::exit(1);
}

class Job {
public:
    static constexpr uint32_t CAPACITY = 4096, LENGTH = 3001;
    aclrtStream planner = nullptr, worker = nullptr;
    uint8_t *x, *length, *plan, *ready;

    Job()
    {
        Check(aclInit(nullptr));
        Check(aclrtSetDevice(0));
        Check(aclrtCreateStream(&planner));
        Check(aclrtCreateStream(&worker));
        std::vector<float> values(CAPACITY);
        for (uint32_t i = 0; i < CAPACITY; ++i) values[i] = i;
        x = Upload(values);
        length = Upload(std::vector<uint32_t>{LENGTH});
        plan = Upload(std::vector<Plan>(1));
        ready = Upload(std::vector<uint32_t>{0});
    }

    ~Job()
    {
        for (uint8_t* block : {x, length, plan, ready}) aclrtFree(block);
        aclrtDestroyStream(planner);
        aclrtDestroyStream(worker);
        aclrtResetDevice(0);
        aclFinalize();
    }

    // Waits for both streams, and returns the program's exit status.
    int Verify()
    {
        Check(aclrtSynchronizeStream(planner));
        Check(aclrtSynchronizeStream(worker));
        std::vector<float> values(CAPACITY);
        size_t bytes = CAPACITY * sizeof(float);
        Check(aclrtMemcpy(values.data(), bytes, x, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        bool isRight = true;
        for (uint32_t i = 0; i < CAPACITY; ++i) isRight &= values[i] == (i < LENGTH ? 2 * i : i);
        std::puts(isRight ? "RESULT RIGHT" : "RESULT WRONG");
        return !isRight;
    }

private:
    template <typename T> static uint8_t* Upload(const std::vector<T>& values)
    {
        void* block = nullptr;
        size_t bytes = values.size() * sizeof(T);
        Check(aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        Check(aclrtMemcpy(block, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        return static_cast<uint8_t*>(block);
    }
};
