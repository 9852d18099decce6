// Where a kernel enters the lane library.
#include <algorithm>
#include <cstring>

#include "call.h"

namespace ascendsim::device {
namespace {

void Touch(const void* address, uint64_t size, uint64_t flags, uint64_t pc)
{
    TouchLanes(*current->call, reinterpret_cast<uint64_t>(address), size, flags | kBulk, pc);
}

void Report(uint64_t problem, uint64_t pc, uint64_t otherPc, uint64_t address, uint64_t size, uint64_t detail)
{
    current->mailbox.results[0] = otherPc, current->mailbox.results[1] = detail;
    ComeBack(kRegisterProblem, address, size, problem, pc);
}

// Tells apart the callers of a helper, which may each give it another buffer.
inline uint64_t PathFrom(const uint64_t* frame)
{
    uint64_t path = 0;
    for (int depth = 0; depth < 5; ++depth) {
        path = path * 0x9e3779b97f4a7c15 + frame[1];
        const auto* outer = reinterpret_cast<const uint64_t*>(frame[0]);
        if (outer <= frame || outer + 2 > reinterpret_cast<const uint64_t*>(current->stackTop)) break;
        frame = outer;
    }
    return path;
}

}  // namespace

ASCENDSIM_EXPORT bool ascendsim_in_vector_function() { return current->call != nullptr; }

// Kernels declare it with an ellipsis, which passes words in the same way on x86-64 and on AArch64.
ASCENDSIM_EXPORT void ascendsim_lanes(uint64_t word, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                      uint64_t f)
{
    Call* call = current->call;
    if (call == nullptr || call->threads) return ComeBack(kNoThread, 0, 0, 0, ASCENDSIM_CALLER);
    const uint64_t operands[] = {a, b, c, d, e, f};
    uint64_t path =
        uint8_t(word) < kMemoryRoutines ? PathFrom(static_cast<const uint64_t*>(__builtin_frame_address(0))) : 0;
    call->registers.run(call->registers, word, operands, ASCENDSIM_CALLER, path);
}

// Pointers carry no bounds, so the extent of whatever gives out its address is kept.
ASCENDSIM_EXPORT void ascendsim_note_extent(uint64_t start, uint64_t bytes)
{
    std::vector<Extent>& extents = *current->scalar->registers.extents;
    uint64_t end = (start + bytes + 31) & ~uint64_t{31};
    for (Extent& known : extents) {
        if (known.end != end) continue;
        known.start = std::min(known.start, start);
        return;
    }
    extents.push_back({start, end});
}

ASCENDSIM_EXPORT void ascendsim_call_registers(Fiber* fiber, const char* settings, size_t size)
{
    static uint64_t serial;
    RegisterCall& call = fiber->call->registers;
    std::memcpy(&call, settings, size);
    call.serial = ++serial, call.heldBackAt = 0, call.checked = fiber->call->checked;
    call.core = &fiber->scalar->registers, call.touch = Touch, call.report = Report;
    call.undefined = nullptr, call.storedUndefined = false;
}

// The shadow of UB, if the function has stored undefined bytes.
ASCENDSIM_EXPORT const uint8_t* ascendsim_call_undefined(Fiber* fiber)
{
    const RegisterCall& call = fiber->call->registers;
    return call.storedUndefined ? call.undefined : nullptr;
}

}  // namespace ascendsim::device
