// Plain C++, with no mark that says that it is for the AI CPU.
#include <cstdint>

#include "hccl/hcomm_primitives.h"

struct Arguments {
    int32_t *values, count, expected;
};

extern "C" unsigned Sum(Arguments* given)
{
    int32_t total = 0;
    if (HcommBatchModeStart("sum")) return 1;
    for (int32_t index = 0; index < given->count; ++index) total += given->values[index];  //~ unwritten: uninitialized
    return HcommBatchModeEnd("sum") || (given->expected && total != given->expected);
}
