#include <cstdio>

#include "aclrtlaunch_advance.h"

void LaunchTriple(void* stream, int32_t* out, int32_t value);

int main()
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtStream stream = nullptr;
    aclrtCreateStream(&stream);
    void* out = nullptr;
    aclrtMalloc(&out, 64, ACL_MEM_MALLOC_HUGE_FIRST);

    LaunchTriple(stream, static_cast<int32_t*>(out), 2);
    int32_t step = 10;
    ACLRT_LAUNCH_KERNEL(advance)(1, stream, out, 4, &step);

    aclrtBinHandle binary = nullptr;
    aclrtFuncHandle function = nullptr;
    aclrtBinaryLoadFromFile(LOADABLE, nullptr, &binary);
    aclrtBinaryGetFunction(binary, "advance", &function);
    struct {
        void* out;
        uint32_t times;
        int32_t step;
    } arguments{out, 5, 100};
    aclrtLaunchKernelWithHostArgs(function, 1, stream, nullptr, &arguments, sizeof(arguments), nullptr, 0);

    aclrtSynchronizeStream(stream);
    int32_t result = 0;
    aclrtMemcpy(&result, 4, out, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%s gives %d\n", aclrtGetSocName(), result);
    aclrtBinaryUnLoad(binary);
    aclrtFree(out);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    return aclFinalize();
}
