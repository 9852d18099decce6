// Only a library with hooks shows its reads, so only there is a read of unwritten bytes found.
#include <cstdio>
#include <cstring>

#include "acl/acl.h"

int main(int, char** argv)
{
    bool isClean = strcmp(argv[1], "clean") == 0;
    int32_t values[] = {3, -50, 700, 9000};
    struct {
        void* values;
        int32_t count, expected;
    } given{nullptr, 4, isClean ? 9653 : 0};
    aclrtStream stream;
    aclrtBinHandle binary;
    aclrtFuncHandle function;
    aclrtBinaryLoadOption option{ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE, {}};
    aclrtBinaryLoadOptions options{&option, 1};
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtMalloc(&given.values, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(given.values, sizeof values, values, isClean ? sizeof values : 12, ACL_MEMCPY_HOST_TO_DEVICE);
    bool failed = aclrtBinaryLoadFromFile(argv[2], &options, &binary) || aclrtBinaryGetFunction(binary, "Sum", &function) ||
                  aclrtLaunchKernelWithHostArgs(function, 1, stream, nullptr, &given, sizeof given, nullptr, 0) ||
                  aclrtSynchronizeStream(stream);
    printf("RESULT %s\n", failed ? "WRONG" : "RIGHT");
    aclrtFree(given.values);
    return failed;
}
