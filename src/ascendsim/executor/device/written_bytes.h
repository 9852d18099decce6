// The bytes that the running scalar unit has written since Python last saw its accesses.
#pragma once
#include <algorithm>
#include <cstdint>

namespace ascendsim::device {

// A hash table of 64-byte lines, with a bit for each byte. Zeroed memory is an empty table.
class WrittenBytes {
public:
    enum Share { kNone, kSome, kAll };

    bool IsFull() const { return used_ >= kSlots / 2; }

    void Clear() { ++generation_, used_ = low_ = high_ = runStart_ = runEnd_ = 0; }

    // The quick case of Add.
    bool ContinuesRun(uint64_t start) const { return start == runEnd_; }
    void ExtendRun(uint64_t end) { runEnd_ = end; }

    // What no longer fits is left out, so clear a full table before asking it.
    void Add(uint64_t start, uint64_t end)
    {
        if (start < runStart_ || start > runEnd_) Enter(runStart_, runEnd_), runStart_ = runEnd_ = start;
        runEnd_ = std::max(runEnd_, end);
    }

    bool MayHold(uint64_t start, uint64_t end) const
    {
        return (start < runEnd_ && end > runStart_) || (start < high_ && end > low_);
    }

    Share ShareOf(uint64_t start, uint64_t end)
    {
        if (!MayHold(start, end)) return kNone;
        if (start >= runStart_ && end <= runEnd_) return kAll;
        if (start < runEnd_ && end > runStart_) Enter(std::max(start, runStart_), std::min(end, runEnd_));
        bool some = false, all = true;
        for (uint64_t next; start < end; start = next) {
            next = std::min(end, (start | 63) + 1);
            const Line& line = Slot(start / 64);
            uint64_t wanted = Bits(start, next), written = IsUsed(line) ? line.bytes & wanted : 0;
            some |= written != 0, all &= written == wanted;
        }
        return all ? kAll : some ? kSome : kNone;
    }

private:
    static constexpr uint64_t kSlots = 1 << 17, kNeighbours = 16;

    struct Line {
        uint64_t number, bytes, generation;
    };

    static uint64_t Bits(uint64_t start, uint64_t end) { return ~uint64_t{0} >> (64 - (end - start)) << start % 64; }
    bool IsUsed(const Line& line) const { return line.generation > generation_; }

    // The line's slot, or the free one where it belongs. Neighbours stay together, for the host's cache.
    Line& Slot(uint64_t number)
    {
        uint64_t slot = (number / kNeighbours * 0x9e3779b97f4a7c15 >> 40) * kNeighbours + number % kNeighbours;
        for (;; slot += kNeighbours + 1) {
            Line& line = lines_[slot % kSlots];
            if (!IsUsed(line) || line.number == number) return line;
        }
    }

    void Enter(uint64_t start, uint64_t end)
    {
        if (start == end) return;
        low_ = high_ ? std::min(low_, start) : start, high_ = std::max(high_, end);
        for (uint64_t next; start < end && !IsFull(); start = next) {
            next = std::min(end, (start | 63) + 1);
            Line& line = Slot(start / 64);
            if (!IsUsed(line)) line = {start / 64, 0, generation_ + 1}, ++used_;
            line.bytes |= Bits(start, next);
        }
    }

    uint64_t runStart_, runEnd_;  // the latest adjacent writes, which are not in the table
    uint64_t generation_, used_, low_, high_;
    Line lines_[kSlots];
};

}  // namespace ascendsim::device
