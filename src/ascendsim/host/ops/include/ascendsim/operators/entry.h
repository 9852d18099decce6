// What the generated aclnn calls of an operator package are made of.
#pragma once
#include <memory>

#include "ascendsim/operator_calls.h"
#include "ascendsim/operators/definition.h"

namespace ascendsim::operators {

template <class T> uint64_t Word(T value)
{
    uint64_t word = 0;
    return std::memcpy(&word, &value, sizeof value), word;
}

struct Entry {
    const char* type;
    const char* archive;  // null if the package has no kernels
    TilingFunction (*tiling)();

    // The machine calls this back unless it has an equal call's plan.
    static uint64_t Tile(const Entry* entry, int64_t* scratch)
    {
        const TilingFunction function = entry->tiling ? entry->tiling() : nullptr;
        gert::TilingContext context(entry->type, scratch);
        const ge::graphStatus status = function ? function(&context) : ge::GRAPH_FAILED;
        context.WriteResult_(scratch);
        return status;
    }

    aclnnStatus Plan(bool allTensors, std::initializer_list<uint64_t> arguments, uint64_t* size,
                     aclOpExecutor** executor) const
    {
        constexpr size_t kWords = 1 << 17;
        const std::unique_ptr<int64_t[]> scratch(new int64_t[kWords]);
        return ascendsimPlanOperator(archive, allTensors, arguments.begin(), arguments.size(), Word(&Tile), Word(this),
                                     scratch.get(), kWords * 8, size, executor);
    }
};

}  // namespace ascendsim::operators
