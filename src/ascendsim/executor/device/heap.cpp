// The C library's allocation functions, as a kernel in CPU debug mode sees them.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "fiber.h"

namespace ascendsim::device {

void* Heap::Adopt(void* block, size_t bytes)
{
    if (block == nullptr) return nullptr;
    blocks_[static_cast<char*>(block)] = bytes;
    if (isSaved_) addedSinceSave_.push_back(block);
    return block;
}

void Heap::Free(char* block)
{
    blocks_.erase(block);
    if (!isSaved_) std::free(block);
}

void Heap::Clear()
{
    for (auto [block, bytes] : blocks_) std::free(block);
    blocks_.clear();
}

void Heap::Save()
{
    saved_ = blocks_;
    isSaved_ = true;
}

void Heap::Restore()
{
    for (void* block : addedSinceSave_) std::free(block);
    addedSinceSave_.clear();
    blocks_ = std::move(saved_);
    isSaved_ = false;
}

namespace {

// No fiber runs while the C++ library sets itself up, as its module is loaded.
void* Adopted(void* block, size_t bytes) { return current ? current->scalar->heap->Adopt(block, bytes) : block; }

// What is no live block is reported as a wild address.
size_t SizeOf(void* block, uint64_t pc)
{
    const Heap::Blocks& blocks = current->scalar->heap->blocks();
    auto found = blocks.find(static_cast<char*>(block));
    while (found == blocks.end()) ComeBack(kMiss, reinterpret_cast<uint64_t>(block), 1, kWrite, pc);
    return found->second;
}

}  // namespace

ASCENDSIM_EXPORT void* __wrap_malloc(size_t bytes) { return Adopted(std::malloc(bytes), bytes); }

ASCENDSIM_EXPORT void* __wrap_calloc(size_t count, size_t size)
{
    return Adopted(std::calloc(count, size), count * size);
}

ASCENDSIM_EXPORT void* __wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    return Adopted(std::aligned_alloc(alignment, bytes), bytes);
}

ASCENDSIM_EXPORT int __wrap_posix_memalign(void** block, size_t alignment, size_t bytes)
{
    int error = posix_memalign(block, alignment, bytes);
    if (error == 0) Adopted(*block, bytes);
    return error;
}

ASCENDSIM_EXPORT void* __wrap_strdup(const char* text) { return Adopted(strdup(text), std::strlen(text) + 1); }

// A core's statics end with it, so the machine must not destroy them when it exits.
ASCENDSIM_EXPORT int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }

ASCENDSIM_EXPORT void __wrap_free(void* block)
{
    if (current == nullptr || block == nullptr) return std::free(block);
    SizeOf(block, ASCENDSIM_CALLER);
    current->scalar->heap->Free(static_cast<char*>(block));
}

ASCENDSIM_EXPORT void* __wrap_realloc(void* block, size_t bytes)
{
    if (current == nullptr || block == nullptr) return Adopted(std::realloc(block, bytes), bytes);
    size_t kept = std::min(SizeOf(block, ASCENDSIM_CALLER), bytes);
    void* moved = __wrap_malloc(bytes);
    if (moved == nullptr) return nullptr;
    std::memcpy(moved, block, kept);
    current->scalar->heap->Free(static_cast<char*>(block));
    return moved;
}

}  // namespace ascendsim::device
