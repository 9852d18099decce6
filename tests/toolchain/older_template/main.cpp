#include <cmath>
#include <cstdio>

#include "acl/acl.h"
#include "aclrtlaunch_cbrt.h"
#include "aclrtlaunch_div.h"
#include "aclrtlaunch_guarded.h"

// The form that the real compiler gives a kernel on the host.
extern "C" void guarded(uint32_t blockDim, void* l2ctrl, aclrtStream stream, void* out);

int main(int count, char**)
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    void* out;
    int32_t values[3] = {};
    aclrtMalloc(&out, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    if (count > 1) guarded(1, nullptr, nullptr, out);
    ACLRT_LAUNCH_KERNEL(guarded)(1, nullptr, out);
    ACLRT_LAUNCH_KERNEL(div)(1, nullptr, out, 2);
    ACLRT_LAUNCH_KERNEL(cbrt)(1, nullptr, out);
    aclrtSynchronizeDevice();
    aclrtMemcpy(values, sizeof values, out, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(out);
    aclrtResetDevice(0);
    aclFinalize();
    std::printf("%d %d %d %g\n", values[0], values[1], values[2], std::cbrt(8.0 * count));
}
