// Calls aclnnAbs on one negative and one positive number.
#include <cstdio>
#include <initializer_list>

#include "acl/acl.h"
#include "aclnnop/aclnn_abs.h"

int main()
{
    float values[] = {-1, 2};
    const int64_t shape[] = {1, 2};
    void *x, *y, *workspace = nullptr;
    aclrtSetDevice(0);
    for (void** each : {&x, &y}) aclrtMalloc(each, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    const auto tensor = [&](void* at) { return aclCreateTensor(shape, 2, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape, 2, at); };
    uint64_t size = 0;
    aclOpExecutor* executor = nullptr;
    aclnnAbsGetWorkspaceSize(tensor(x), tensor(y), &size, &executor);
    if (size) aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST);
    aclnnAbs(workspace, size, executor, nullptr);
    aclrtSynchronizeDevice();
    aclrtMemcpy(values, sizeof values, y, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%g %g\n", values[0], values[1]);
}
