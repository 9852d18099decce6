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

    void Clear() { ++generation_, used_ = low_ = high_ = 0; }

    // What no longer fits is left out, so clear a full table before asking it.
    void Add(uint64_t start, uint64_t end)
    {
        low_ = high_ ? std::min(low_, start) : start, high_ = std::max(high_, end);
        for (uint64_t next; start < end && !IsFull(); start = next) {
            next = std::min(end, (start | 63) + 1);
            Line& line = Slot(start / 64);
            if (!IsUsed(line)) line = {start / 64, 0, generation_ + 1}, ++used_;
            line.bytes |= Bits(start, next);
        }
    }

    Share ShareOf(uint64_t start, uint64_t end)
    {
        if (start >= high_ || end <= low_) return kNone;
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

    uint64_t generation_, used_, low_, high_;
    Line lines_[kSlots];
};

}  // namespace ascendsim::device
