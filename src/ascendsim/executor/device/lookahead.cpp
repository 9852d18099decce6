// Saves a fiber that has come back, and restores it, so that Python can let it run ahead with no effect.
#include <cstring>
#include <vector>

#include "fiber.h"

namespace ascendsim::device {
namespace {

constexpr size_t kBelowFrame = 256;  // the rest of the frame that switched

struct Saved {
    char* at;
    std::vector<char> bytes;
};

std::vector<Saved> saved;  // one serves all fibers, since nothing else runs meanwhile

void Save(const void* start, const void* end)
{
    auto* first = static_cast<char*>(const_cast<void*>(start));
    saved.push_back({first, std::vector<char>(first, static_cast<char*>(const_cast<void*>(end)))});
}

}  // namespace

ASCENDSIM_EXPORT void ascendsim_fiber_save(Fiber* fiber)
{
    TakeData(*fiber);
    auto* data = reinterpret_cast<const char*>(fiber->module->data);
    saved.clear();
    Save(data, data + fiber->module->dataBytes);
    Save(fiber->stackPointer - kBelowFrame, fiber->stackTop);
    fiber->heap->Save();
    for (auto [block, bytes] : fiber->heap->blocks()) Save(block, block + bytes);
    Save(&fiber->mailbox, fiber->mailbox.windows);
    StackVariables& variables = fiber->variables;
    Save(&fiber->mailbox + 1, &variables);
    Save(&variables.markedFrom, &variables + 1);
    if (variables.markedFrom < variables.markedTo) {
        Save(variables.marks + variables.markedFrom, variables.marks + variables.markedTo);
    }
}

// Python has already taken its words and footprints, and it asks again for its windows.
ASCENDSIM_EXPORT void ascendsim_fiber_restore(Fiber* fiber)
{
    StackVariables& variables = fiber->variables;
    if (variables.markedFrom < variables.markedTo) {
        std::memset(variables.marks + variables.markedFrom, 0, variables.markedTo - variables.markedFrom);
    }
    for (const Saved& each : saved) std::memcpy(each.at, each.bytes.data(), each.bytes.size());
    fiber->heap->Restore();
    fiber->mailbox.usedFootprints = 0;
    std::memset(fiber->trails, 0, sizeof fiber->trails);
    CloseWindows(*fiber);
}

}  // namespace ascendsim::device
