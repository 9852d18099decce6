// Checks a kernel's own variables: array indices, the gaps around local arrays, unset bytes, and their total size.
//
// A mark counts only while its byte still holds the filler, so a store that is not traced causes no false finding.
#include <algorithm>
#include <cstdlib>

#include "../include/ascendsim/variables.h"
#include "call.h"

namespace ascendsim::device {
namespace {

// A byte's mark is the filler that it was left with.
constexpr uint8_t kUnsetByte = 0xFE, kUnsetByteOfClang = 0xAA, kGapByte = 0xFB;
// Below this no core's stack is too small, so Python need not be asked.
constexpr uint32_t kSmallStack = 8 << 10;
constexpr uint32_t kThreadRegisterBytes = 127 * 4;  // a variable that fits in these may need no stack

enum Event : uint64_t { kBadIndex, kInGap, kUnset, kStackGrown, kThreadStackGrown };

// As -fsanitize=bounds lays them out.
struct TypeDescriptor {
    uint16_t kind, info;
    char name[1];
};
struct BoundsCheck {
    const char* file;
    uint32_t line, column;
    const TypeDescriptor *array, *index;
};

void Tell(Event event, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    ComeBack(kVariable, address, size, event << 1 | (flags & kWrite), pc);
}

uint8_t* StackOf(const Fiber& fiber) { return reinterpret_cast<uint8_t*>(fiber.start + kGuardBytes); }

uint64_t OffsetOf(const Fiber& fiber, const volatile void* address)
{
    return reinterpret_cast<uint64_t>(address) - fiber.start - kGuardBytes;
}

// Registers follow their undefined lanes by themselves.
bool IsWatched(const Fiber* fiber, const volatile void* address)
{
    return fiber != nullptr && (fiber->call == nullptr || fiber->call->thread != nullptr) &&
           OffsetOf(*fiber, address) < kStackBytes;
}

uint32_t& UsedBytes(Fiber& fiber)
{
    uint32_t thread = fiber.call == nullptr ? 0 : fiber.call->thread->index;
    fiber.variables.threadsUsing = std::max(fiber.variables.threadsUsing, thread + 1);
    return fiber.variables.used[thread];
}

void Fill(Fiber& fiber, uint64_t offset, uint64_t size, uint8_t filler)
{
    std::memset(StackOf(fiber) + offset, filler, size);
    std::memset(fiber.variables.marks + offset, filler, size);
}

// Marks what a constructor has left as it was. Returns how many bytes that is.
uint64_t MarkUntouched(Fiber& fiber, uint64_t offset, uint64_t size, uint8_t filler)
{
    StackVariables& variables = fiber.variables;
    const uint8_t* stack = StackOf(fiber);
    for (uint64_t i = offset; i < offset + size; ++i) variables.marks[i] = stack[i] == filler ? filler : 0;
    for (uint64_t i = 0; i < std::min<uint64_t>(variables.writeCount, StackVariables::kWrites); ++i) {
        auto [at, bytes] = variables.writes[i];
        if (at - offset < size) std::memset(variables.marks + at, 0, bytes);
    }
    return std::count(variables.marks + offset, variables.marks + offset + size, filler);
}

}  // namespace

void ForgetVariables(StackVariables& variables)
{
    std::fill(variables.marks + variables.markedFrom, variables.marks + variables.markedTo, 0);
    std::fill_n(variables.used, variables.threadsUsing, 0);
    variables.markedFrom = variables.markedTo = variables.writeCount = variables.mostUsed = variables.threadsUsing = 0;
}

void SetMarksAside(StackVariables& variables, KeptMarks& kept)
{
    kept.start = variables.markedFrom;
    kept.marks.assign(variables.marks + kept.start, variables.marks + variables.markedTo);
    std::fill_n(variables.marks + kept.start, kept.marks.size(), 0);
}

void PutMarksBack(StackVariables& variables, const KeptMarks& kept)
{
    std::copy(kept.marks.begin(), kept.marks.end(), variables.marks + kept.start);
}

void TouchMarked(Fiber& fiber, uint64_t offset, uint64_t size, uint64_t flags, uint64_t pc)
{
    uint8_t *marks = fiber.variables.marks + offset, *bytes = StackOf(fiber) + offset;
    size = std::min(size, kStackBytes - offset);
    uint64_t unset = 0, inGap = 0;
    for (uint64_t i = 0; i < size; ++i) {
        if (marks[i] != 0 && marks[i] == bytes[i]) ++(marks[i] == kGapByte ? inGap : unset);
    }
    // Copying a whole structure says nothing about the use of its members.
    bool isUse = !(flags & (kWrite | kBulk)) && unset != 0 && unset == size;
    if (flags & kWrite || isUse) std::memset(marks, 0, size);
    if (isUse) std::memset(bytes, 0, size);  // the filler would make loops endless
    if (inGap != 0) {
        Tell(kInGap, 0, size, flags, pc);
    } else if (isUse) {
        Tell(kUnset, reinterpret_cast<uint64_t>(bytes), size, flags, pc);
    }
}

ASCENDSIM_EXPORT uint64_t ascendsim_begin_variable(const volatile void* address, size_t size, int contents, size_t gap)
{
    if (!IsWatched(current, address)) return 0;
    Fiber& fiber = *current;
    StackVariables& variables = fiber.variables;
    uint64_t offset = OffsetOf(fiber, address), counted = size;
    variables.markedFrom = std::min(variables.markedTo ? variables.markedFrom : offset, offset - gap);
    variables.markedTo = std::max(variables.markedTo, offset + size + gap);
    if (gap != 0) Fill(fiber, offset - gap, gap, kGapByte), Fill(fiber, offset + size, gap, kGapByte);
    if (contents == WatchedVariable::kUnset) {
        Fill(fiber, offset, size, kUnsetByte);
    } else if (contents != WatchedVariable::kSet) {
        // The rest may be our own classes, whose sizes are not the vendor's.
        bool byClang = contents == WatchedVariable::kPartlySetOverAA;
        counted = MarkUntouched(fiber, offset, size, byClang ? kUnsetByteOfClang : kUnsetByte);
    }
    variables.writeCount = 0;
    uint32_t &used = UsedBytes(fiber), before = used;
    bool inThread = fiber.call != nullptr;
    if (!inThread || counted > kThreadRegisterBytes) used += counted;
    if (used > variables.mostUsed && (inThread || used > kSmallStack)) {
        variables.mostUsed = used;
        Tell(inThread ? kThreadStackGrown : kStackGrown, before, used, 0, ASCENDSIM_CALLER);
    }
    return before;
}

ASCENDSIM_EXPORT void ascendsim_end_variable(const volatile void* address, size_t size, size_t gap, uint64_t usedBefore)
{
    if (!IsWatched(current, address)) return;
    std::memset(current->variables.marks + OffsetOf(*current, address) - gap, 0, size + 2 * gap);
    current->variables.writeCount = 0;
    UsedBytes(*current) = usedBefore;
}

ASCENDSIM_EXPORT void __ubsan_handle_out_of_bounds(BoundsCheck* check, uint64_t index)
{
    constexpr uint32_t kReported = ~0u;  // each core has its own copy of the checks
    if (current == nullptr || check->column == kReported) return;
    check->column = kReported;
    const char *name = check->array->name, *length = std::strchr(name, '[');
    if (length == nullptr || std::strtoull(length + 1, nullptr, 10) <= 1) return;  // it stands for one of any length
    int unused = 64 - std::min(64, 1 << (check->index->info >> 1));
    if (check->index->info & 1) index = static_cast<int64_t>(index << unused) >> unused;
    Tell(kBadIndex, reinterpret_cast<uint64_t>(name), index, 0, ASCENDSIM_CALLER);
}

}  // namespace ascendsim::device
