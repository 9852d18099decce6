// What a fiber knows about the variables on its stack.
#pragma once
#include <cstdint>
#include <cstring>
#include <vector>

namespace ascendsim::device {

constexpr size_t kGuardBytes = 1 << 20, kStackBytes = 1 << 20;

struct StackVariables {
    static constexpr size_t kWrites = 256, kThreads = 2048;

    uint8_t marks[kStackBytes + sizeof(uint64_t)];  // one for each byte of the stack
    uint64_t markedFrom, markedTo;
    struct {
        uint32_t offset, size;
    } writes[kWrites];  // the latest, among which are a constructor's
    uint64_t writeCount;
    uint32_t used[kThreads], mostUsed;  // bytes of variables, by thread
    uint32_t threadsUsing;
};

struct KeptMarks {
    uint64_t start;
    std::vector<uint8_t> marks;
};

struct Fiber;
void ForgetVariables(StackVariables& variables);
// For threads that take turns on one stack.
void SetMarksAside(StackVariables& variables, KeptMarks& kept);
void PutMarksBack(StackVariables& variables, const KeptMarks& kept);
void TouchMarked(Fiber& fiber, uint64_t offset, uint64_t size, uint64_t flags, uint64_t pc);

inline bool MayBeMarked(const StackVariables& variables, uint64_t offset, uint64_t size)
{
    if (offset >= variables.markedTo || offset + size <= variables.markedFrom) return false;
    if (size > sizeof(uint64_t) || size == 0) return true;
    uint64_t marks;
    std::memcpy(&marks, variables.marks + offset, sizeof marks);
    return marks << (64 - 8 * size) != 0;
}

}  // namespace ascendsim::device
