// TPipe, TQue, TBuf and TBufPool. They only pick buffers; what that means for the pipes is in Python.
#pragma once
#include "ascendsim/builtins.h"

namespace ascendsim {

// A queue's buffers, each free, allocated or queued. They are equal and side by side, unless the program places them.
class Ring {
public:
    static constexpr int kMost = 64;
    AscendC::TPosition position = AscendC::TPosition::MAX;
    // Set, so that they do not count as the user's own bytes on the stack.
    uint32_t offsets[kMost] = {}, lengths[kMost] = {};
    int count = 0, used = 0, queued = 0;
    AscendC::TTagType tags[kMost] = {};

    ASCENDSIM_UNTRACED void Init(AscendC::TPosition at, uint32_t first, int buffers, uint32_t length)
    {
        position = at;
        count = buffers;
        used = queued = cursor_ = head_ = 0;
        busy_ = 0;
        for (int slot = 0; slot < count && slot < kMost; ++slot)
            Place(slot, first + slot * ((length + 31) / 32 * 32), length);
    }
    ASCENDSIM_UNTRACED void Place(int slot, uint32_t offset, uint32_t length)
    {
        offsets[slot] = offset;
        lengths[slot] = (length + 31) / 32 * 32;
    }
    ASCENDSIM_UNTRACED uint32_t Offset(int slot) const { return offsets[slot]; }
    ASCENDSIM_UNTRACED int Allocate()
    {
        if (used == count) return -1;
        while (busy_ >> cursor_ & 1) cursor_ = (cursor_ + 1) % count;
        int slot = cursor_;
        cursor_ = (cursor_ + 1) % count;
        busy_ |= 1ull << slot;
        ++used;
        return slot;
    }
    ASCENDSIM_UNTRACED int Allocated(uint32_t offset) const
    {
        for (int slot = 0; slot < count; ++slot) {
            if (busy_ >> slot & 1 && (offset - offsets[slot] < lengths[slot] || lengths[slot] == 0)) return slot;
        }
        return -1;
    }
    ASCENDSIM_UNTRACED void Free(int slot)
    {
        busy_ &= ~(1ull << slot);
        --used;
    }
    ASCENDSIM_UNTRACED bool Push(int slot, int depth)
    {
        if (queued >= depth) return false;
        order_[(head_ + queued++) % kMost] = slot;
        return true;
    }
    ASCENDSIM_UNTRACED int Pop()
    {
        if (queued == 0) return -1;
        int slot = order_[head_];
        head_ = (head_ + 1) % kMost;
        --queued;
        return slot;
    }
    template <typename T> ASCENDSIM_UNTRACED AscendC::LocalTensor<T> Tensor(int slot)
    {
        auto tensor = AscendC::LocalTensor<T>::At_(position, Offset(slot), Offset(slot) + lengths[slot]);
        tensor.slot_ = &tags[slot];
        return tensor;
    }

private:
    uint64_t busy_ = 0;
    int cursor_ = 0, head_ = 0;
    uint8_t order_[kMost] = {};
};

}  // namespace ascendsim

namespace AscendC {

class TPipe;
enum class TBufState : uint8_t { FREE, OCCUPIED, ENQUE, DEQUE };

// Hints for the real library's code generation.
struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

// At depth 0 a tensor stays with the caller, who passes it to each call.
template <TPosition src, TPosition dst, int32_t depth, auto mask = 0> class TQueBind {
public:
    template <typename T> ASCENDSIM_INLINE LocalTensor<T> AllocTensor()
    {
        int slot = ring_.Allocate();
        if (slot < 0) Misused(ascendsim::QueueMisuse::NONE_FREE, ring_.count);
        ascendsim::QueueAlloc(src, dst, ring_.Offset(slot));
        return ring_.Tensor<T>(slot);
    }
    template <typename T> ASCENDSIM_INLINE void AllocTensor(LocalTensor<T>& tensor) { tensor = AllocTensor<T>(); }
    template <typename T> ASCENDSIM_INLINE void FreeTensor(const LocalTensor<T>& tensor)
    {
        int slot = SlotOf(tensor.offset_);
        ring_.Free(slot);
        ascendsim::QueueFree(src, dst, ring_.Offset(slot));
    }
    template <TPosition from, TPosition to, typename T> ASCENDSIM_INLINE bool EnQue(const LocalTensor<T>& tensor)
    {
        int slot = SlotOf(tensor.offset_);
        if (depth > 0 && !ring_.Push(slot, depth)) Misused(ascendsim::QueueMisuse::FULL, depth);
        ascendsim::QueuePut(from, to, ring_.Offset(slot));
        return true;
    }
    template <typename T> ASCENDSIM_INLINE bool EnQue(const LocalTensor<T>& tensor)
    {
        return EnQue<src, dst, T>(tensor);
    }
    template <TPosition from, TPosition to, typename T> ASCENDSIM_INLINE LocalTensor<T> DeQue()
    {
        int slot = ring_.Pop();
        if (slot < 0) Misused(ascendsim::QueueMisuse::EMPTY, 0);
        ascendsim::QueueTake(from, to, ring_.Offset(slot));
        return ring_.Tensor<T>(slot);
    }
    template <typename T> ASCENDSIM_INLINE LocalTensor<T> DeQue() { return DeQue<src, dst, T>(); }
    template <typename T> ASCENDSIM_INLINE void DeQue(LocalTensor<T>& tensor)
    {
        if constexpr (depth > 0)
            tensor = DeQue<T>();
        else
            ascendsim::QueueTake(src, dst, ring_.Offset(SlotOf(tensor.offset_)));
    }
    ASCENDSIM_INLINE void FreeAllEvent()
    {
        for (int slot = 0; slot < ring_.count; ++slot) ascendsim::QueueAlloc(src, dst, ring_.Offset(slot));
    }
    bool VacantInQue() const { return ring_.queued < depth; }
    bool HasTensorInQue() const { return ring_.queued > 0; }
    int32_t GetTensorCountInQue() const { return ring_.queued; }
    bool HasIdleBuffer() const { return ring_.used < ring_.count; }

    // For custom pools. A handle is the real library's record of a buffer; here the queue keeps that itself.
    ASCENDSIM_INLINE void InitStartBufHandle(TBufHandle, uint8_t count, uint32_t length)
    {
        ring_.Init(Position_(), 0, count, length);
    }
    template <typename Pool>
    ASCENDSIM_INLINE void InitBufHandle(Pool* pool, uint32_t index, TBufHandle, uint32_t address, uint32_t length)
    {
        ASCENDSIM_DEVICE_ASSERT(index < uint32_t(ring_.count), "buffer %u of a queue that has %d", index, ring_.count);
        ascendsim::RequireRoom(address + length - pool->start_, pool->bytes_);
        ring_.Place(index, address, length);
    }

    static ASCENDSIM_INLINE TPosition Position_() { return ascendsim::QueuePosition(src, dst); }
    ASCENDSIM_INLINE void Placed_()
    {
        bool staticIds = false;
        if constexpr (std::is_pointer<decltype(mask)>::value) staticIds = mask->enableStaticEvtId;
        for (int slot = 0; slot < ring_.count; ++slot) {
            ascendsim::QueuePlaced(src, dst, ring_.Offset(slot), depth == 0, staticIds);
        }
    }
    ascendsim::Ring ring_;

private:
    ASCENDSIM_INLINE void Misused(ascendsim::QueueMisuse what, int limit)
    {
        ascendsim::QueueMisused(ring_.count ? what : ascendsim::QueueMisuse::NO_BUFFERS, src, dst, limit);
        ascendsim::Flush();
    }
    ASCENDSIM_INLINE int SlotOf(uint32_t offset)
    {
        int slot = ring_.Allocated(offset);
        if (slot < 0) Misused(ascendsim::QueueMisuse::FOREIGN, 0);
        return slot;
    }
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position, position, depth, mask> {};
template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::LCM> class TBuf {
public:
    template <typename T> ASCENDSIM_INLINE LocalTensor<T> Get()
    {
        if (start_ == kNone) ascendsim::QueueMisused(ascendsim::QueueMisuse::NO_BUFFERS, position, position, 0);
        return LocalTensor<T>::At_(position, start_, start_ + bytes_);
    }
    template <typename T> ASCENDSIM_INLINE LocalTensor<T> Get(uint32_t size) { return GetWithOffset<T>(size, 0); }
    template <typename T> ASCENDSIM_INLINE LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset)
    {
        uint64_t end = bufOffset + ascendsim::BytesOf<T>(size);
        if (end > bytes_) ascendsim::RequireRoom(end, bytes_);
        return LocalTensor<T>::At_(position, start_ + bufOffset, start_ + end);
    }
    template <typename T> ASCENDSIM_INLINE LocalTensor<T> AllocTensor() { return Get<T>(); }
    template <typename T> ASCENDSIM_INLINE void FreeTensor(const LocalTensor<T>&) {}  // a TBuf is never given back

    ASCENDSIM_INLINE void InitStartBufHandle(TBufHandle, uint8_t count, uint32_t length)
    {
        ASCENDSIM_DEVICE_ASSERT(count == 1, "a TBuf has one buffer");
        bytes_ = length;
    }
    template <typename Pool>
    ASCENDSIM_INLINE void InitBufHandle(Pool* pool, uint32_t index, TBufHandle, uint32_t address, uint32_t length)
    {
        ASCENDSIM_DEVICE_ASSERT(index == 0, "a TBuf has one buffer");
        ascendsim::RequireRoom(address + length - pool->start_, pool->bytes_);
        start_ = address;
        bytes_ = length;
    }

    static constexpr uint32_t kNone = ~0u;
    uint32_t start_ = kNone, bytes_ = 0;
};

}  // namespace AscendC

namespace ascendsim {

// What TPipe and TBufPool share. `Source::Reserve_` says where the bytes come from.
template <typename Source> class BufferSource {
public:
    template <typename Queue> ASCENDSIM_INLINE bool InitBuffer(Queue& queue, uint8_t count, uint32_t length)
    {
        AscendC::TPosition position = Queue::Position_();
        queue.ring_.Init(position, Self().Reserve_(position, count, length), count, length);
        if constexpr (std::is_same<Source, AscendC::TPipe>::value) queue.Placed_();
        return true;
    }
    // Each buffer at a chosen place, given as its offset and length. The bytes are not reserved.
    template <typename Queue, typename Offset, typename Length, typename... Places>
    ASCENDSIM_INLINE bool InitBuffer(Queue& queue, const std::tuple<Offset, Length>& first, const Places&... rest)
    {
        const uint32_t offsets[] = {uint32_t(std::get<0>(first)), uint32_t(std::get<0>(rest))...};
        const uint32_t lengths[] = {uint32_t(std::get<1>(first)), uint32_t(std::get<1>(rest))...};
        queue.ring_.Init(Queue::Position_(), 0, 1 + sizeof...(rest), 0);
        for (size_t slot = 0; slot <= sizeof...(rest); ++slot) {
            PlaceBuffer(Queue::Position_(), offsets[slot], lengths[slot]);
            queue.ring_.Place(slot, offsets[slot], lengths[slot]);
        }
        queue.Placed_();
        return true;
    }
    template <AscendC::TPosition position>
    ASCENDSIM_INLINE bool InitBuffer(AscendC::TBuf<position>& buffer, uint32_t length)
    {
        buffer.start_ = Self().Reserve_(position, 1, length);
        buffer.bytes_ = (length + 31) / 32 * 32;
        return true;
    }
    template <typename Pool> ASCENDSIM_INLINE bool InitBufPool(Pool& pool, uint32_t length)
    {
        pool.Init_(Self().Reserve_(Pool::poolPos, 0, length), length);
        return true;
    }
    template <typename Pool, typename Shared>
    ASCENDSIM_INLINE bool InitBufPool(Pool& pool, uint32_t length, Shared& shared)
    {
        RequireRoom(length, shared.bytes_);
        pool.Init_(shared.start_, length);
        return true;
    }

private:
    Source& Self() { return static_cast<Source&>(*this); }
};

}  // namespace ascendsim

namespace AscendC {

template <TPosition position, uint32_t bufIDSize = 4>
class TBufPool : public ascendsim::BufferSource<TBufPool<position, bufIDSize>> {
public:
    static constexpr TPosition poolPos = position;
    ASCENDSIM_INLINE void Reset()
    {
        ascendsim::PoolReset(position, start_, bytes_);
        used_ = 0;
    }

    void Init_(uint32_t start, uint32_t length)
    {
        start_ = start;
        bytes_ = (length + 31) / 32 * 32;
        used_ = 0;
    }
    ASCENDSIM_INLINE uint32_t Reserve_(TPosition, uint32_t count, uint32_t length)
    {
        uint32_t first = start_ + used_;
        used_ += (count ? count : 1) * ((length + 31) / 32 * 32);
        ascendsim::RequireRoom(used_, bytes_);
        return first;
    }
    uint32_t start_ = 0, bytes_ = 0, used_ = 0;
};

}  // namespace AscendC

// Makes the class that it stands in a pool, whose own code hands out the bytes that InitBufPool gives it.
#define EXTERN_IMPL_BUFPOOL(Pool, position, mostBuffers) \
public: \
    static constexpr ::AscendC::TPosition poolPos = position; \
    void Init() { next_ = start_, buffers_ = 0; } \
    ASCENDSIM_INLINE void Reset() { ::ascendsim::PoolReset(position, start_, bytes_), Init(); } \
    ::AscendC::TBufHandle GetBufHandle(uint8_t index) { return handles_ + index; } \
    uint32_t GetCurAddr() const { return next_; } \
    void SetCurAddr(uint32_t address) { next_ = address; } \
    uint8_t GetCurBufSize() const { return buffers_; } \
    void SetCurBufSize(uint8_t buffers) { buffers_ = buffers; } \
    void Init_(uint32_t start, uint32_t length) { start_ = start, bytes_ = (length + 31) / 32 * 32, Init(); } \
    uint32_t start_ = 0, bytes_ = 0, next_ = 0; \
    uint8_t buffers_ = 0, handles_[mostBuffers]

namespace ascendsim {
inline AscendC::TPipe* currentPipe = nullptr;
}

namespace AscendC {

class TPipe : public ascendsim::BufferSource<TPipe> {
public:
    ASCENDSIM_INLINE TPipe() { Init(); }
    ASCENDSIM_INLINE ~TPipe()
    {
        if (alive_) Destroy();
    }
    ASCENDSIM_INLINE void Init()
    {
        ascendsim::PipeBegin();
        ascendsim::currentPipe = this;
        alive_ = true;
    }
    ASCENDSIM_INLINE void Reset() { ascendsim::PipeReset(); }
    ASCENDSIM_INLINE void Destroy() { End(true); }
    ASCENDSIM_INLINE void DestroyWithoutPipeAll() { End(false); }

    template <HardEvent event> ASCENDSIM_INLINE TEventID AllocEventID() { return ascendsim::PickEventId(event, true); }
    template <HardEvent event> ASCENDSIM_INLINE void ReleaseEventID(TEventID id)
    {
        ascendsim::ReleaseEventId(event, id);
    }
    template <HardEvent event> ASCENDSIM_INLINE TEventID FetchEventID() { return FetchEventID(event); }
    ASCENDSIM_INLINE TEventID FetchEventID(HardEvent event) { return ascendsim::PickEventId(event, false); }

    ASCENDSIM_INLINE uint32_t Reserve_(TPosition position, uint32_t count, uint32_t length)
    {
        return ascendsim::ReserveBuffers(position, count, length);
    }

private:
    ASCENDSIM_INLINE void End(bool drain)
    {
        ascendsim::PipeEnd(drain);
        alive_ = false;
    }
    bool alive_ = false;
};

template <typename T, TPosition position> ASCENDSIM_INLINE bool PopStackBuffer(LocalTensor<T>& tensor)
{
    uint32_t start = 0, end = 0;
    ascendsim::Unreserved(position, start, end);
    tensor = LocalTensor<T>::At_(position, start, end);
    return start < end;
}

template <pipe_t src, pipe_t dst> class TQueSync {
public:
    ASCENDSIM_INLINE void SetFlag(TEventID id) { set_flag(src, dst, id); }
    ASCENDSIM_INLINE void WaitFlag(TEventID id) { wait_flag(src, dst, id); }
};

using MutexID = uint8_t;
struct Mutex {
    template <pipe_t pipe> static ASCENDSIM_INLINE void Lock(MutexID id) { get_buf(pipe, id); }
    template <pipe_t pipe> static ASCENDSIM_INLINE void Unlock(MutexID id) { rls_buf(pipe, id); }
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return ascendsim::currentPipe; }
namespace AscendC {
using ::GetTPipePtr;
}
