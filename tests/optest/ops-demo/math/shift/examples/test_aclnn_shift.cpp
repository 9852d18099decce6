// The variable AMOUNT replaces the attribute.
#include <cstdlib>
#include <initializer_list>

#include "acl/acl.h"
#include "aclnnop/aclnn_shift.h"

int main()
{
    const int64_t amount = std::getenv("AMOUNT") ? std::atoi(std::getenv("AMOUNT")) : 7, count = 100;
    float values[count];
    for (int i = 0; i < count; ++i) values[i] = i;
    aclInit(nullptr);
    aclrtSetDevice(0);
    void *x, *y, *workspace;
    aclrtMalloc(&x, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&y, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    aclTensor* in = aclCreateTensor(&count, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &count, 1, x);
    aclTensor* out = aclCreateTensor(&count, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &count, 1, y);
    uint64_t size = 0;
    aclOpExecutor* executor;
    if (aclnnShiftGetWorkspaceSize(in, amount, out, &size, &executor)) return 1;
    aclrtMalloc(&workspace, size + 1, ACL_MEM_MALLOC_HUGE_FIRST);
    if (aclnnShift(workspace, size, executor, nullptr) || aclrtSynchronizeStream(nullptr)) return 1;
    aclrtMemcpy(values, sizeof values, y, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    aclDestroyTensor(in);
    aclDestroyTensor(out);
    for (void* each : {x, y, workspace}) aclrtFree(each);
    aclrtResetDevice(0);
    aclFinalize();
    for (int i = 0; i < count; ++i)
        if (amount && values[i] != 2 * i + amount) return 1;
}
