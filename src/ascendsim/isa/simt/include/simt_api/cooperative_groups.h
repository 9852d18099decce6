// Groups of a block's threads, over the block barrier and the warp operations.
#pragma once
#include "simt_api/asc_bf16.h"
#if ASCENDSIM_HAS_SIMT

namespace cooperative_groups {

enum class group_type : unsigned int { thread_block_type, tiled_group_type, coalesced_group_type };

// Scratch for tiles of several warps.
template <unsigned int MaxBlockSize = 1024> struct alignas(8) block_tile_memory {
    static_assert(MaxBlockSize > 0 && MaxBlockSize <= 2048 && MaxBlockSize % 32 == 0,
                  "a block has up to 64 whole warps");
    unsigned char storage[40 + MaxBlockSize / 4];
};

// Lanes of one warp, given by a mask; or, with no mask, `size_` threads that start at a multiple of it.
class thread_group {
public:
    ASCENDSIM_INLINE thread_group(group_type type, uint32_t mask, uint32_t size, uint64_t* scratch, uint32_t place = 0,
                                  uint32_t places = 1)
        : type_(type), mask_(mask), size_(size), place_(place), places_(places), scratch_(scratch)
    {
    }

    group_type get_type() const { return type_; }
    unsigned long long size() const { return size_; }
    unsigned long long num_threads() const { return size_; }
    unsigned long long meta_group_rank() const { return place_; }
    unsigned long long meta_group_size() const { return places_; }
    unsigned long long thread_rank() const
    {
        return mask_ ? __builtin_popcount(mask_ & lanemask_lt()) : ascendsim_thread_rank() % size_;
    }
    ASCENDSIM_INLINE void sync() const
    {
        mask_ ? void(asc_activemask()) : ascendsim_thread_barrier(type_ == group_type::thread_block_type ? 0 : size_);
    }

    template <typename T> ASCENDSIM_INLINE T shfl(T var, int src_rank) const
    {
        return From(var, uint32_t(src_rank) % size_);
    }
    template <typename T> ASCENDSIM_INLINE T shfl_up(T var, unsigned int delta) const
    {
        return FromOrOwn(var, thread_rank() - delta);
    }
    template <typename T> ASCENDSIM_INLINE T shfl_down(T var, unsigned int delta) const
    {
        return FromOrOwn(var, thread_rank() + delta);
    }
    template <typename T> ASCENDSIM_INLINE T shfl_xor(T var, unsigned int mask) const
    {
        return FromOrOwn(var, thread_rank() ^ mask);
    }
    ASCENDSIM_INLINE int any(int predicate) const { return Votes(predicate) != 0; }
    ASCENDSIM_INLINE int all(int predicate) const { return Votes(!predicate) == 0; }
    ASCENDSIM_INLINE unsigned int ballot(int predicate) const
    {
        uint32_t votes = asc_ballot(predicate), packed = 0;
        for (uint32_t rank = 0; rank < size_ && mask_; ++rank) packed |= (votes >> LaneOf(rank) & 1) << rank;
        return packed;
    }

    ASCENDSIM_INLINE thread_group Tile_(group_type type, uint32_t tile) const
    {
        if (tile == 0 || tile & (tile - 1) || (tile > warpSize && (mask_ || !scratch_))) ascendsim::BadTileSize(tile);
        uint32_t place = thread_rank() / tile, places = (size_ + tile - 1) / tile, mask = 0;
        if (tile > warpSize) return {type, 0, tile, scratch_, place, places};
        for (uint32_t rank = place * tile; rank < (place + 1) * tile && rank < size_; ++rank)
            mask |= 1u << LaneOf(rank);
        return {type, mask, uint32_t(__builtin_popcount(mask)), scratch_, place, places};
    }
    ASCENDSIM_INLINE thread_group Half_(bool side) const
    {
        uint32_t votes = asc_ballot(side), mask = mask_ & (side ? votes : ~votes);
        return {group_type::coalesced_group_type, mask, uint32_t(__builtin_popcount(mask)), nullptr, side, 2};
    }

private:
    uint32_t LaneOf(uint32_t rank) const
    {
        uint32_t rest = mask_;
        for (uint32_t skipped = 0; skipped < rank && rest; ++skipped) rest &= rest - 1;
        return mask_ ? __builtin_ctz(rest) : rank % warpSize;
    }
    uint64_t* SlotsOfTile() const { return scratch_ + ascendsim_thread_rank() / size_ * (size_ / warpSize); }
    template <typename T> ASCENDSIM_INLINE T FromOrOwn(T var, uint64_t rank) const
    {
        return From(var, rank < size_ ? rank : thread_rank());
    }
    template <typename T> ASCENDSIM_INLINE T From(T var, uint32_t rank) const
    {
        if (mask_) return asc_shfl(var, LaneOf(rank));
        if (thread_rank() == rank) *SlotsOfTile() = ascendsim::BitsOf(var);
        sync();
        T value = ascendsim::FromBits<T>(*SlotsOfTile());
        sync();
        return value;
    }
    ASCENDSIM_INLINE uint64_t Votes(bool vote) const
    {
        uint64_t votes = asc_ballot(vote);
        if (mask_) return votes & mask_;
        if (laneid() == 0) SlotsOfTile()[thread_rank() / warpSize] = votes;
        sync();
        for (uint32_t warp = 0; warp < size_ / warpSize; ++warp) votes |= SlotsOfTile()[warp];
        sync();
        return votes;
    }

    group_type type_;
    uint32_t mask_, size_, place_, places_;
    uint64_t* scratch_;
};
using tiled_group = thread_group;

class thread_block : public thread_group {
public:
    ASCENDSIM_INLINE explicit thread_block(void* scratch)
        : thread_group(group_type::thread_block_type, 0, size(), static_cast<uint64_t*>(scratch))
    {
    }
    ASCENDSIM_INLINE static void sync() { asc_syncthreads(); }
    static unsigned int thread_rank() { return ascendsim_thread_rank(); }
    static unsigned int size() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned int num_threads() { return size(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

struct coalesced_group : thread_group {
    explicit coalesced_group(const thread_group& group) : thread_group(group) {}
};

template <unsigned int Size, typename ParentT = void> struct thread_block_tile : thread_group {
    static_assert(Size >= 1 && Size <= 2048 && (Size & (Size - 1)) == 0,
                  "a tile has a power of two of threads, up to 2048");
    explicit thread_block_tile(const thread_group& group) : thread_group(group) {}
    template <typename Other> thread_block_tile(const thread_block_tile<Size, Other>& tile) : thread_group(tile) {}
    static constexpr unsigned int size() { return Size; }
    static constexpr unsigned int num_threads() { return Size; }
};

ASCENDSIM_INLINE thread_block this_thread_block() { return thread_block(nullptr); }
template <unsigned int MaxBlockSize>
ASCENDSIM_INLINE thread_block this_thread_block(block_tile_memory<MaxBlockSize>& scratch)
{
    return thread_block(scratch.storage);
}
ASCENDSIM_INLINE coalesced_group coalesced_threads()
{
    uint32_t mask = asc_activemask();
    return coalesced_group({group_type::coalesced_group_type, mask, uint32_t(__builtin_popcount(mask)), nullptr});
}
template <unsigned int Size, typename ParentT>
ASCENDSIM_INLINE thread_block_tile<Size, ParentT> tiled_partition(const ParentT& parent)
{
    return thread_block_tile<Size, ParentT>(parent.Tile_(group_type::tiled_group_type, Size));
}
ASCENDSIM_INLINE thread_group tiled_partition(const thread_group& parent, unsigned int size)
{
    return parent.Tile_(group_type::tiled_group_type, size);
}
ASCENDSIM_INLINE coalesced_group tiled_partition(const coalesced_group& parent, unsigned int size)
{
    return coalesced_group(parent.Tile_(group_type::coalesced_group_type, size));
}
ASCENDSIM_INLINE coalesced_group binary_partition(const thread_group& parent, bool pred)
{
    return coalesced_group(parent.Half_(pred));
}

}  // namespace cooperative_groups
#endif
