// What the generated aclnn calls of an operator package are made of.
#pragma once
#include <cstring>
#include <initializer_list>

#include "ascendsim/operator_calls.h"

extern "C" __attribute__((visibility("default"))) void** ascendsimOpdevState();

namespace ascendsim {
namespace operators {

template <class T> uint64_t Word(T value)
{
    uint64_t word = 0;
    return std::memcpy(&word, &value, sizeof value), word;
}

// `definition` is what OP_ADD's function gives.
inline aclnnStatus Plan(const char* archive, const void* definition, bool allTensors,
                        std::initializer_list<uint64_t> arguments, uint64_t* size, aclOpExecutor** executor)
{
    // A hand-written caller may have changed the elements of an array.
    if (void* state = *ascendsimOpdevState()) (*static_cast<void (**)()>(state))();
    return ascendsimPlanOperator(archive, allTensors, arguments.begin(), arguments.size(), definition, size, executor);
}

}  // namespace operators
}  // namespace ascendsim
