// Who called the code at an address. A site in a function of the toolkit's or the system's needs it, to name a line of
// the user's. Only the first caller that is seen is kept.
#include <array>
#include <unordered_map>

#include "fiber.h"

namespace ascendsim::device {
namespace {

using Callers = std::array<uint64_t, 12>;  // return addresses, innermost first, then 0

struct Frame {
    const Frame* caller;
    uint64_t returnAddress;
};

auto& known = *new std::unordered_map<uint64_t, Callers>;
uint64_t recent[1024];

bool IsOnStack(const Fiber& fiber, const Frame* frame)
{
    return reinterpret_cast<uint64_t>(frame) - fiber.start - kGuardBytes < kStackBytes - sizeof(Frame);
}

Callers Walk(const Fiber& fiber, const Frame* frame, uint64_t pc)
{
    Callers callers = {};
    size_t count = 0;
    for (; IsOnStack(fiber, frame) && count + 1 < callers.size(); frame = frame->caller) {
        uint64_t address = frame->returnAddress;
        if (address != pc && address >= fiber.module->start && address < fiber.module->end) callers[count++] = address;
        if (frame->caller <= frame) break;
    }
    return callers;
}

}  // namespace

void NoteCallers(const Fiber& fiber, uint64_t pc, const void* frame)
{
    if (frame == nullptr) frame = __builtin_frame_address(0);
    uint64_t& slot = recent[pc % std::size(recent)];
    if (slot == pc) return;
    slot = pc;
    if (!known.count(pc)) known[pc] = Walk(fiber, static_cast<const Frame*>(frame), pc);
}

ASCENDSIM_EXPORT const uint64_t* ascendsim_callers(uint64_t pc)
{
    auto found = known.find(pc);
    return found == known.end() ? nullptr : found->second.data();
}

}  // namespace ascendsim::device
