// LocalTensor and GlobalTensor: views, which operations receive as two words each.
#pragma once
#include "ascendsim/boundary.h"
#include "ascendsim/tensor_traits.h"

namespace AscendC {

template <typename T> class LocalTensor;
template <typename T> class GlobalTensor;
using TTagType = int32_t;
using TEventID = int8_t;
using TBufHandle = uint8_t*;

// A local tensor's place, apart from its type.
struct TBuffAddr {
    uint32_t dataLen = 0, bufferAddr = 0;
    TBufHandle bufferHandle = nullptr;
    uint8_t logicPos = 0;
};

}  // namespace AscendC

#include "ascendsim/generated/basic_types.h"

namespace ascendsim {

template <typename T, AscendC::TPosition pos, typename Layout>
struct ElementType<AscendC::TensorTrait<T, pos, Layout>> : ElementType<T> {};

// The position that this one stands for on the chip.
ASCENDSIM_INLINE constexpr AscendC::TPosition Placed(AscendC::TPosition position)
{
#define ASCENDSIM_CASE(name, other) position == AscendC::TPosition::name ? AscendC::TPosition::other:
    return ASCENDSIM_POSITIONS position;
#undef ASCENDSIM_CASE
}

// The buffer as ascendsim::Space numbers it, or -1 for device memory.
constexpr int BufferOf(AscendC::TPosition position)
{
#define ASCENDSIM_CASE(name, buffer) Placed(position) == AscendC::TPosition::name ? buffer:
    return ASCENDSIM_BUFFER_OF_POSITION(ASCENDSIM_CASE) - 1;
#undef ASCENDSIM_CASE
}

constexpr AscendC::TPosition PositionOf(AscendC::Hardware hardware)
{
#define ASCENDSIM_CASE(name, buffer) int(hardware) == buffer + 1 ? AscendC::TPosition::name:
    return ASCENDSIM_POSITION_OF_BUFFER(ASCENDSIM_CASE) AscendC::TPosition::GM;
#undef ASCENDSIM_CASE
}

ASCENDSIM_UNTRACED void* AddressOnChip(AscendC::TPosition position, uint32_t offset)
{
    return reinterpret_cast<char*>(ascendsim_onchip_address(BufferOf(position) < 0 ? 0 : BufferOf(position), 0)) +
           int32_t(offset);
}

template <typename T> ASCENDSIM_INLINE constexpr int64_t BytesOf(int64_t elements) { return elements * kBits<T> / 8; }

}  // namespace ascendsim

namespace AscendC {

using QuePosition = TPosition;
template <typename T> using PrimT = typename ascendsim::Primitive<T>::Type;
using ::bfloat16_t, ::complex32, ::complex64, ::half, ::hifloat8_t, ::int4b_t;
using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t;

constexpr Hardware GetPhyType(TPosition position) { return Hardware(ascendsim::BufferOf(position) + 1); }

}  // namespace AscendC

#include "ascendsim/generated/basic_private.h"

namespace ascendsim {

// A tensor holds only the number of its shape, so that it stays cheap to copy. Number 0 is the empty shape.
// A core's first shapes are kept here, and any further ones in isa/basic/scalar/shapes.py.
struct Shapes {
    static constexpr uint32_t kKeptHere = 64;
    AscendC::ShapeInfo infos[kKeptHere];
    uint32_t last = 0;

    uint16_t Keep(const AscendC::ShapeInfo& info)
    {
        for (uint32_t i = 0; i <= last; ++i) {
            if (Equal(infos[i], info)) return i;
        }
        if (last + 1 == kKeptHere) return kKeptHere + KeepShape(info, UINT16_MAX - kKeptHere);
        infos[++last] = info;
        return last;
    }
    AscendC::ShapeInfo Get(uint32_t number) const
    {
        if (number < kKeptHere) return infos[number];
        AscendC::ShapeInfo info;
        uint32_t rank = 0, originalRank = 0, format = 0;
        KeptShape(number - kKeptHere, rank, originalRank, format);
        info.shapeDim = rank, info.originalShapeDim = originalRank, info.dataFormat = AscendC::DataFormat(format);
        for (uint32_t axis = 0; axis < 8 && (axis < rank || axis < originalRank); ++axis)
            KeptShapeAxis(number - kKeptHere, axis, info.shape[axis], info.originalShape[axis]);
        return info;
    }

private:
    static bool Equal(const AscendC::ShapeInfo& one, const AscendC::ShapeInfo& other)
    {
        bool equal = one.shapeDim == other.shapeDim && one.originalShapeDim == other.originalShapeDim;
        for (int i = 0; i < 8; ++i)
            equal &= one.shape[i] == other.shape[i] && one.originalShape[i] == other.originalShape[i];
        return equal && one.dataFormat == other.dataFormat;
    }
};
inline Shapes shapes;

// Programs place a tensor by assigning to the fields of its `address_`. These take no room, and lie at its start.
template <typename Tensor> struct TensorAddress {
    template <int which> struct Field {
        ASCENDSIM_INLINE void operator=(uint64_t value)
        {
            Tensor& tensor = *reinterpret_cast<Tensor*>(this);
            uint32_t bytes = which == 2 ? value : tensor.GetLength();
            if (which == 0) tensor.position_ = Placed(AscendC::TPosition(value));
            if (which == 1) tensor.offset_ = value & 0xFFFFFF;
            tensor.limit_ = bytes ? tensor.offset_ + bytes : 0;
        }
        ASCENDSIM_INLINE void operator=(const Field& other) { *this = uint64_t(other); }
        ASCENDSIM_INLINE void operator+=(uint64_t more) { *this = uint64_t(*this) + more; }
        Field() = default;
        Field(const Field&) = default;
        ASCENDSIM_INLINE operator uint64_t() const
        {
            const Tensor& tensor = *reinterpret_cast<const Tensor*>(this);
            return which == 0 ? tensor.GetPosition() : which == 1 ? tensor.offset_ : tensor.GetLength();
        }
    };
    TensorAddress() = default;
    TensorAddress(const TensorAddress&) = default;
    ASCENDSIM_INLINE operator AscendC::TBuffAddr() const
    {
        return {uint32_t(dataLen), uint32_t(bufferAddr), nullptr, uint8_t(logicPos)};
    }
    ASCENDSIM_INLINE void operator=(const AscendC::TBuffAddr& place)
    {
        logicPos = place.logicPos, bufferAddr = place.bufferAddr, dataLen = place.dataLen;
    }
    ASCENDSIM_INLINE void operator=(const TensorAddress& other) { *this = AscendC::TBuffAddr(other); }

    [[no_unique_address]] Field<0> logicPos;
    [[no_unique_address]] Field<1> bufferAddr;
    [[no_unique_address]] Field<2> dataLen;
};

}  // namespace ascendsim

namespace AscendC {

template <typename T> class LocalTensor {
public:
    using PrimType = PrimT<T>;

    constexpr LocalTensor() = default;
    ASCENDSIM_INLINE LocalTensor(TPosition position, uint32_t address, uint32_t tileSize)
        : offset_(address & kOffsetBits),
          limit_(tileSize ? offset_ + Bytes(tileSize) : 0),
          position_(ascendsim::Placed(position))
    {
    }

    // These two take the position from the trait.
    template <typename Layout, typename Trait = T, TPosition position = Trait::tPos>
    ASCENDSIM_INLINE LocalTensor(uint32_t address, const Layout& layout)
        : LocalTensor(position, address, layout.GetSize())
    {
        trait_.SetLayout(layout);
    }
    template <typename Trait = T, TPosition position = Trait::tPos>
    ASCENDSIM_INLINE LocalTensor(uint32_t address) : LocalTensor(position, address, Trait::LiteLayoutType::size)
    {
    }
    LocalTensor(const LocalTensor&) = default;
    ASCENDSIM_INLINE LocalTensor& operator=(const LocalTensor& other)
    {
        offset_ = other.offset_, limit_ = other.limit_, position_ = other.position_;
        shape_ = other.shape_, tag_ = other.tag_, slot_ = other.slot_;
        if constexpr (is_tensorTrait_v<T>) trait_ = other.trait_;
        return *this;
    }
    ASCENDSIM_INLINE void SetAddr(const TBuffAddr& place) { address_ = place; }
    ASCENDSIM_INLINE void InitBuffer(uint32_t offset, uint32_t size)
    {
        address_.bufferAddr = offset;
        address_.dataLen = Bytes(size);
    }

    // For `dst = a + b` and its kin, in vector.h.
    template <typename Pending>
    ASCENDSIM_INLINE auto operator=(const Pending& pending) const -> decltype(pending.Into_(*this), *this)
    {
        pending.Into_(*this);
        return *this;
    }
    ASCENDSIM_INLINE LocalTensor operator[](uint32_t offset) const
    {
        LocalTensor shifted = *this;
        shifted.offset_ += Bytes(int32_t(offset));
        return shifted;
    }
    template <typename U> ASCENDSIM_INLINE LocalTensor<U> ReinterpretCast() const
    {
        LocalTensor<U> viewed = LocalTensor<U>::At_(position_, offset_, limit_);
        viewed.tag_ = tag_;
        viewed.slot_ = slot_;
        return viewed;
    }
    template <typename U> ASCENDSIM_INLINE void SetAddrWithOffset(LocalTensor<U>& src, uint32_t offset)
    {
        *this = src[offset].template ReinterpretCast<T>();
    }

    ASCENDSIM_INLINE uint64_t GetPhyAddr(uint32_t offset = 0) const
    {
#if ASCENDSIM_HAS_REGISTERS && defined(__DAV_VEC__)
        // For the bounds of register accesses. An unknown size reaches to the end of the buffer.
        ascendsim_note_extent(reinterpret_cast<uint64_t>(ascendsim::AddressOnChip(position_, offset_)),
                              limit_ ? GetLength() : (1 << 18) - offset_);
#endif
        return reinterpret_cast<uint64_t>(ascendsim::AddressOnChip(position_, offset_ + Bytes(offset)));
    }
    ASCENDSIM_INLINE PrimType GetValue(uint32_t index) const
    {
        return ascendsim::FromBits<PrimType>(ascendsim_load(Element(index), sizeof(PrimType)));
    }
    template <typename S> ASCENDSIM_INLINE void SetValue(uint32_t index, S value) const
    {
        ascendsim_store(Element(index), sizeof(PrimType), ascendsim::BitsOf(static_cast<PrimType>(value)));
    }
    ASCENDSIM_INLINE PrimType& operator()(uint32_t index) const
    {
        return *static_cast<PrimType*>(ascendsim_element(Element(index)));
    }

    ASCENDSIM_INLINE int32_t GetPosition() const { return int32_t(position_); }
    ASCENDSIM_INLINE uint32_t GetLength() const { return limit_ > offset_ ? limit_ - offset_ : 0; }
    ASCENDSIM_INLINE uint32_t GetSize() const { return uint64_t(GetLength()) * 8 / ascendsim::kBits<T>; }
    ASCENDSIM_INLINE void SetBufferLen(uint32_t size) { SetSize(size); }
    ASCENDSIM_INLINE void SetSize(uint32_t size) { limit_ = offset_ + Bytes(size); }
    // A tag belongs to the queue's buffer, so that it survives EnQue and DeQue.
    ASCENDSIM_INLINE void SetUserTag(TTagType tag) { *(slot_ ? slot_ : &tag_) = tag; }
    ASCENDSIM_INLINE TTagType GetUserTag() const { return slot_ ? *slot_ : tag_; }
    void SetShapeInfo(const ShapeInfo& info) { shape_ = ascendsim::shapes.Keep(info); }
    ShapeInfo GetShapeInfo() const { return ascendsim::shapes.Get(shape_); }

#ifdef ASCENDSIM_CPU_DEBUG
    ASCENDSIM_INLINE void Print() const { Print(GetSize()); }
    void Print(uint32_t len) const;
    template <typename Name> int32_t ToFile(const Name& fileName) const;
#endif

    // Names that end in an underscore are for ascendsim's own headers.
    static ASCENDSIM_INLINE LocalTensor At_(TPosition position, uint32_t offset, uint32_t limit)
    {
        LocalTensor tensor;
        tensor.position_ = ascendsim::Placed(position);
        tensor.offset_ = offset;
        tensor.limit_ = limit;
        return tensor;
    }
    ASCENDSIM_UNTRACED uint64_t Head_() const
    {
        return offset_ | uint64_t(position_) << 32 | ascendsim::kCode<T> << 40;
    }
    ASCENDSIM_UNTRACED uint64_t Tail_() const { return limit_; }

    [[no_unique_address]] ascendsim::TensorAddress<LocalTensor> address_;
    uint32_t offset_ = 0, limit_ = 0;  // bytes in the buffer; a limit of 0 is unknown
    TPosition position_ = TPosition::MAX;
    uint16_t shape_ = 0;
    TTagType tag_ = 0;
    TTagType* slot_ = nullptr;
    ASCENDSIM_TRAIT_MEMBERS(T);

private:
    static constexpr uint32_t kOffsetBits = (1 << 24) - 1;  // what is left of a truncated pointer
    static ASCENDSIM_INLINE constexpr int64_t Bytes(int64_t elements) { return ascendsim::BytesOf<T>(elements); }

    ASCENDSIM_UNTRACED void* ElementInside(uint32_t index) const
    {
        uint64_t at = offset_ + uint64_t(index) * sizeof(PrimType);
        return limit_ != 0 && at >= limit_ ? nullptr : ascendsim::AddressOnChip(position_, at);
    }
    ASCENDSIM_INLINE void* Element(uint32_t index) const
    {
        if (void* element = ElementInside(index)) return element;
        ascendsim::IndexPastTensor(index, GetSize());
        return reinterpret_cast<void*>(GetPhyAddr(index));
    }
};

template <typename T> class GlobalTensor {
public:
    using PrimType = PrimT<T>;

    constexpr GlobalTensor() = default;
    ASCENDSIM_INLINE void SetGlobalBuffer(PrimType* buffer, uint64_t size = 0)
    {
        address_ = buffer;
        bufferSize_ = size;
        limit_ = size ? reinterpret_cast<uint64_t>(buffer) + ascendsim::BytesOf<T>(size) : 0;
    }
    ASCENDSIM_INLINE void SetAddr(uint64_t offset) { SetGlobalBuffer(GetPhyAddr(offset), bufferSize_); }
    ASCENDSIM_INLINE GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor shifted = *this;
        shifted.address_ = GetPhyAddr(offset);
        shifted.bufferSize_ = bufferSize_ > offset ? bufferSize_ - offset : 0;
        return shifted;
    }
    template <typename U> ASCENDSIM_INLINE GlobalTensor<U> ReinterpretCast() const
    {
        GlobalTensor<U> viewed;
        viewed.SetGlobalBuffer((PrimT<U>*)address_, bufferSize_ * ascendsim::kBits<T> / ascendsim::kBits<U>);
        viewed.limit_ = limit_;
        return viewed;
    }

    ASCENDSIM_INLINE const PrimType* GetPhyAddr() const { return address_; }
    ASCENDSIM_INLINE PrimType* GetPhyAddr(uint64_t offset) const
    {
        return ascendsim::kBits<T> < 8 ? address_ + offset / 2 : address_ + offset;
    }
    ASCENDSIM_INLINE PrimType GetValue(uint64_t index) const
    {
        return ascendsim::FromBits<PrimType>(ascendsim_load(address_ + index, sizeof(PrimType)));
    }
    ASCENDSIM_INLINE void SetValue(uint64_t index, PrimType value) const
    {
        uint64_t end = reinterpret_cast<uint64_t>(address_ + index + 1);
        if (limit_ != 0 && end > limit_) ascendsim::WritePastSize(end - limit_), limit_ = 0;
        ascendsim_store(address_ + index, sizeof(PrimType), ascendsim::BitsOf(value));
    }
    ASCENDSIM_INLINE PrimType& operator()(uint64_t index) const
    {
        return *static_cast<PrimType*>(ascendsim_element(address_ + index));
    }

    ASCENDSIM_INLINE uint64_t GetSize() const { return bufferSize_; }
    void SetShapeInfo(const ShapeInfo& info) { shape_ = ascendsim::shapes.Keep(info); }
    ShapeInfo GetShapeInfo() const { return ascendsim::shapes.Get(shape_); }
    // A hint: L2 has no effect on results.
    template <CacheRwMode rwMode = CacheRwMode::RW> ASCENDSIM_INLINE void SetL2CacheHint(CacheMode) {}

    ASCENDSIM_UNTRACED uint64_t Head_() const { return reinterpret_cast<uint64_t>(address_); }
    ASCENDSIM_UNTRACED uint64_t Tail_() const { return (limit_ & ((1ull << 56) - 1)) | ascendsim::kCode<T> << 56; }

    PrimType* address_ = nullptr;
    uint64_t bufferSize_ = 0;
    mutable uint64_t limit_ = 0;  // the declared end; 0 if there is none, or once a store has been told of it
    uint16_t shape_ = 0;
    ASCENDSIM_TRAIT_MEMBERS(T);
};

template <Hardware hard = Hardware::UB> class LocalMemAllocator {
public:
    ASCENDSIM_INLINE LocalMemAllocator()
    {
        uint32_t end = 0;
        ascendsim::Unreserved(kPosition, head_, end);
    }
    ASCENDSIM_INLINE uint32_t GetCurAddr() const { return head_; }
    template <TPosition position, class T> ASCENDSIM_INLINE LocalTensor<T> Alloc(uint32_t tileSize)
    {
        static_assert(GetPhyType(position) == hard, "the position is not in this allocator's buffer");
        LocalTensor<T> tensor(position, head_, tileSize);
        ascendsim::NoteTensor(position, head_, ascendsim::BytesOf<T>(tileSize));
        head_ += (ascendsim::BytesOf<T>(tileSize) + 31) / 32 * 32;
        return tensor;
    }
    template <TPosition position, class T, uint32_t tileSize> ASCENDSIM_INLINE LocalTensor<T> Alloc()
    {
        return Alloc<position, T>(tileSize);
    }
    template <class T, uint32_t tileSize> ASCENDSIM_INLINE LocalTensor<T> Alloc()
    {
        return Alloc<kPosition, T>(tileSize);
    }
    template <class T> ASCENDSIM_INLINE LocalTensor<T> Alloc(uint32_t tileSize)
    {
        return Alloc<kPosition, T>(tileSize);
    }

    template <class Trait> ASCENDSIM_INLINE LocalTensor<Trait> Alloc()
    {
        return Alloc<Trait::tPos, Trait>(Trait::LiteLayoutType::size);
    }
    template <class Trait, class Layout, std::enable_if_t<is_layout_v<Layout>, int> = 0>
    ASCENDSIM_INLINE LocalTensor<Trait> Alloc(const Layout& layout)
    {
        LocalTensor<Trait> tensor = Alloc<Trait::tPos, Trait>(layout.GetSize());
        tensor.GetTensorTrait().SetLayout(layout);
        return tensor;
    }

private:
    static constexpr TPosition kPosition = ascendsim::PositionOf(hard);
    uint32_t head_ = 0;
};

inline uint64_t GetShapeSize(const ShapeInfo& info)
{
    uint64_t size = 1;
    for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
    return size;
}

}  // namespace AscendC
