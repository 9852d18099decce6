// A core's heap. Only kernels in CPU debug mode have one: toolchain/device_images.py sends their malloc here.
#pragma once
#include <cstdint>
#include <iterator>
#include <map>
#include <vector>

namespace ascendsim::device {

class Heap {
public:
    using Blocks = std::map<char*, size_t>;

    const Blocks& blocks() const { return blocks_; }
    bool Holds(uint64_t address, uint64_t size) const
    {
        if (blocks_.empty()) return false;
        auto after = blocks_.upper_bound(reinterpret_cast<char*>(address));
        if (after == blocks_.begin()) return false;
        auto [start, bytes] = *std::prev(after);
        return size <= bytes && address - reinterpret_cast<uint64_t>(start) <= bytes - size;
    }
    void* Adopt(void* block, size_t bytes);
    void Free(char* block);
    void Clear();
    // Restore brings back the blocks that were live at Save. The caller keeps their contents.
    void Save();
    void Restore();

private:
    Blocks blocks_, saved_;
    std::vector<void*> addedSinceSave_;
    bool isSaved_ = false;
};

}  // namespace ascendsim::device
