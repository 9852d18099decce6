// Loads and stores.
#include "whole.h"

namespace ascendsim::lanes {
namespace {

using AscendC::Reg::LoadDist;
using AscendC::Reg::StoreDist;

inline const uint8_t* Memory(uint64_t address) { return reinterpret_cast<const uint8_t*>(address); }
inline uint64_t HomeOf(const Register* reg) { return reg->home ? reg->home : reinterpret_cast<uint64_t>(reg); }

inline void MarkLoaded(Register& reg, uint64_t offset, int span, int inside, int unit, uint64_t time, uint64_t pc)
{
    reg.after = time, reg.from = offset, reg.unit = unit, reg.pc = pc;
    reg.span = span, reg.inside = inside, reg.seen = 0, reg.good = inside == span ? kBytes : inside * kBytes / span;
}

// Whether an aligned access lies in UB, and in the buffer of its line's last one.
inline bool IsInBounds(device::RegisterCall& call, uint64_t path, uint64_t address, uint64_t size)
{
    uint64_t offset = address - call.ub;
    return offset % kBlock == 0 && offset <= call.ubBytes - size && IsInSameBuffer(call, path, address, size);
}

// `reg` has just been filled from `span` bytes, spread evenly over it. They are noted as its lanes are used.
void Loaded(Step& step, Register* reg, int registers, uint64_t address, int span, int unit = 1)
{
    uint64_t end = BufferEnd(step, address, span), time = Tick();
    int inside = end <= address ? 0 : std::min<uint64_t>(span, end - address);
    NoteUndefined(step, address, span);
    for (int i = 0; i < registers; ++i) MarkLoaded(reg[i], address - step.call.ub, span, inside, unit, time, step.pc);
}

// For loads that name exactly what they want.
const uint8_t* Fetch(Step& step, uint64_t address, int size, int alignment, uint64_t end, const void* home)
{
    RequireInUb(step, address, size, alignment);
    if (address + size > end) Report(step, kLoadPastBuffer, address, size, 0, address + size - end);
    NoteLoad(step.call, address, size, reinterpret_cast<uint64_t>(home), step.after = Tick(), step.pc);
    NoteUndefined(step, address, size);
    return Memory(address);
}

// A whole register's worth that ends in padding is an idiom. Lanes that a count asks for, or a whole round, are not.
void CheckStore(Step& step, uint64_t address, uint64_t size, uint64_t alignment, uint64_t end, bool counted)
{
    RequireInUb(step, address, size, alignment);
    if (address + size > end)
        Report(step, kStorePastBuffer, address, size, step.strayPc, address + size - end);
    else if (step.good == 0 || (step.good < kBytes && counted))
        ReportStrayLanes(step);
}

// The active elements of `width` bytes, from `first` to before `last`.
void StoreActive(Step& step, uint64_t address, const uint8_t* bytes, const Active& active, int width, int first,
                 int last, uint64_t home)
{
    if (active.All()) return StoreBytes(step, address, bytes + first * width, (last - first) * width, home);
    int count = 0;
    for (uint64_t word : active.bits) count += __builtin_popcountll(word);
    for (int start = first, end; start < last; start = end + 1) {
        for (end = count == active.top ? last : start; end < last && active[end];) ++end;
        if (end > start)
            StoreBytes(step, address + (start - first) * width, bytes + start * width, (end - start) * width, home);
    }
}

void Flush(Step& step, Unaligned& held)
{
    Step store = step;
    store.after = held.after;
    if (held.count) StoreBytes(store, held.address, held.bytes, held.count, held.home);
    held.count = 0, step.call.heldBackAt = 0;
}

void StoreHoldingBack(Step& step, Unaligned* held, uint64_t address, const uint8_t* bytes, uint64_t size, uint64_t home)
{
    if (size == 0) return;
    CheckStore(step, address, size, 1, BufferEnd(step, address, size), size < kBytes);
    if (held == nullptr) return StoreBytes(step, address, bytes, size, home);
    if (held->count && held->address + held->count != address) {
        Report(step, kTailLost, held->address, held->count, held->pc);
        held->count = 0;
    }
    uint64_t boundary = (address + size) & ~uint64_t{kBlock - 1}, now = boundary > address ? boundary - address : 0;
    if (now) Flush(step, *held), StoreBytes(step, address, bytes, now, home);
    if (held->count == 0) held->address = address + now;
    std::memcpy(held->bytes + held->count, bytes + now, size - now);
    held->count += size - now, held->home = home, held->after = step.after, held->pc = step.pc;
    if (held->count) step.call.heldBackAt = step.pc;
}

struct Spread {
    int span, unit;  // the bytes that a load reads, and those of one element
};

// Element i of `size` bytes goes to `copies` places from i * pitch, or else only every `skip`th is taken.
template <typename T, int copies, int pitch, int skip = 1>
Spread Distribute(Step& step, uint64_t address, Bytes& result)
{
    constexpr int size = sizeof(T), count = kBytes / size / pitch, span = count * skip * size;
    RequireInUb(step, address, span, std::min(span, kBlock));
    if constexpr (skip > 1) {
        Unzip(result.at, Memory(address), size, 0);
    } else if constexpr (copies == 1) {
        Place(result.at, Memory(address), size, pitch, 0);
    } else if constexpr (copies * size >= kBlock) {
        for (int i = 0; i < count; ++i)
            Repeat(result.at + i * copies * size, Memory(address) + i * size, size, copies * size);
    } else {
        for (int i = 0; i < count * pitch; ++i)
            reinterpret_cast<T*>(result.at)[i] = reinterpret_cast<const T*>(address)[i / pitch];
    }
    return {span, size};
}

}  // namespace

void Load(Step& step)
{
    Register* reg = step.Reg(0);
    uint64_t address = step.operands[1];
    Bytes result;
    Spread spread = {};
    if (step.shape.pair && step.first) return Report(step, kBadDistribution, address, 0);
    switch (LoadDist(step.first)) {
        case LoadDist::DIST_NORM:
            RequireInUb(step, address, step.shape.Bytes(), kBlock);
            Result(step, reg, step.shape, Memory(address));
            return Loaded(step, reg, 1 + step.shape.pair, address, step.shape.Bytes());
        case LoadDist::DIST_BRC_B8: spread = Distribute<uint8_t, 256, 256>(step, address, result); break;
        case LoadDist::DIST_BRC_B16: spread = Distribute<uint16_t, 128, 128>(step, address, result); break;
        case LoadDist::DIST_BRC_B32: spread = Distribute<uint32_t, 64, 64>(step, address, result); break;
        case LoadDist::DIST_US_B8: spread = Distribute<uint8_t, 2, 2>(step, address, result); break;
        case LoadDist::DIST_US_B16: spread = Distribute<uint16_t, 2, 2>(step, address, result); break;
        case LoadDist::DIST_DS_B8: spread = Distribute<uint8_t, 1, 1, 2>(step, address, result); break;
        case LoadDist::DIST_DS_B16: spread = Distribute<uint16_t, 1, 1, 2>(step, address, result); break;
        case LoadDist::DIST_UNPACK_B8: spread = Distribute<uint8_t, 1, 2>(step, address, result); break;
        case LoadDist::DIST_UNPACK_B16: spread = Distribute<uint16_t, 1, 2>(step, address, result); break;
        case LoadDist::DIST_UNPACK_B32: spread = Distribute<uint32_t, 1, 2>(step, address, result); break;
        case LoadDist::DIST_UNPACK4_B8: spread = Distribute<uint8_t, 1, 4>(step, address, result); break;
        case LoadDist::DIST_E2B_B16: spread = Distribute<uint16_t, 16, 16>(step, address, result); break;
        case LoadDist::DIST_E2B_B32: spread = Distribute<uint32_t, 8, 8>(step, address, result); break;
        case LoadDist::DIST_BLK:
            Fetch(step, address, kBlock, kBlock, BufferEnd(step, address, kBlock), reg);
            for (int at = 0; at < kBytes; at += kBlock) std::memcpy(result.at + at, Memory(address), kBlock);
            break;
        default: return Report(step, kBadDistribution, address, 0);
    }
    Result(step, reg, step.shape, result.at);
    if (spread.span == 0) return;
    Loaded(step, reg, 1, address, spread.span, spread.unit);
    if (spread.span <= 4) reg->good = reg->inside ? kBytes : 0;
}

bool WholeLoad(const Request& it, uint64_t pc, uint64_t path)
{
    auto dist = LoadDist(it.Part(kFirstPart));
    bool unpacks = dist == LoadDist::DIST_UNPACK_B16;
    uint64_t address = it.operands[1], span = unpacks ? kBytes / 2 : kBytes;
    if ((dist != LoadDist::DIST_NORM && !unpacks) || !IsInBounds(it.call, path, address, span)) return false;
    if (HasUndefined(it.call, address, span)) return false;
    BufferEnd(it.call, path, address, span);
    Register& reg = it.Reg(0);
    unpacks ? PlaceParts<uint16_t, uint32_t>(reg.bytes, Memory(address), 0) : CopyRegister(reg.bytes, Memory(address));
    MarkSound(reg, 0);
    MarkLoaded(reg, address - it.call.ub, span, span, unpacks ? 2 : 1, Tick(), pc);
    return true;
}

void LoadPair(Step& step)
{
    auto dist = LoadDist(step.first);
    int size = dist == LoadDist::DIST_DINTLV_B8 ? 1 : dist == LoadDist::DIST_DINTLV_B16 ? 2 : 4;
    uint64_t address = step.operands[2];
    if (step.shape.pair || (size == 4 && dist != LoadDist::DIST_DINTLV_B32))
        return Report(step, kBadDistribution, address, 0);
    RequireInUb(step, address, 2 * kBytes, kBlock);
    for (int half = 0; half < 2; ++half) {
        Bytes result;
        Unzip(result.at, Memory(address), size, half);
        Result(step, step.Reg(half), step.shape, result.at);
        step.path += half;
        Loaded(step, step.Reg(half), 1, address, 2 * kBytes);
    }
    step.Reg(0)->after = step.Reg(1)->after;
}

void LoadUnaligned(Step& step)
{
    uint64_t address = step.operands[2];
    RequireInUb(step, address, step.shape.Bytes(), step.shape.stride);
    if (step.At<Unaligned>(1) && !step.At<Unaligned>(1)->primed && address % kBlock)
        Report(step, kNotPrimed, address, 0);
    Result(step, step.Reg(0), step.shape, Memory(address));
    Loaded(step, step.Reg(0), 1 + step.shape.pair, address, step.shape.Bytes());
}

void LoadBlocks(Step& step)
{
    Active active(step, step.At<Mask>(1), step.shape.stride);
    uint64_t address = step.operands[2], end = BufferEnd(step, address, kBlock);
    Bytes result = {};
    for (int i = 0; i < kBytes / kBlock; ++i) {
        if (!Get(active.bits, 4, i)) continue;
        uint64_t from = address + i * int16_t(step.operands[3]) * kBlock;
        std::memcpy(result.at + i * kBlock, Fetch(step, from, kBlock, kBlock, end, step.Reg(0)), kBlock);
    }
    Result(step, step.Reg(0), step.shape, result.at);
}

void Gather(Step& step)
{
    Shape shape = step.shape;
    Active active(step, step.At<Mask>(1), shape.stride);
    Bytes scratch, result = {};
    const uint8_t* indices = Source(step, step.Reg(3), step.other, active.top, scratch);
    uint64_t base = step.operands[2], end = BufferEnd(step, base, 0);
    int size = step.first;
    RequireInUb(step, base, 0, kBlock);
    for (int i = 0; i < std::min(shape.lanes, step.other.lanes); ++i) {
        if (!active[i]) continue;
        const uint8_t* element =
            Fetch(step, base + Get(indices, step.other.size, i) * size, size, size, end, step.Reg(0));
        Put(result.at, shape.size, i, Get(element, size, 0));
    }
    Result(step, step.Reg(0), shape, result.at);
}

void GatherBlocks(Step& step)
{
    Active active(step, step.At<Mask>(1), 4);
    Bytes scratch, result = {};
    const uint8_t* offsets = Source(step, step.Reg(3), kUint32, std::min(active.top, kBlock), scratch);
    uint64_t base = step.operands[2], end = BufferEnd(step, base, 0);
    for (int i = 0; i < kBytes / kBlock; ++i) {
        if (active[i])
            std::memcpy(result.at + i * kBlock,
                        Fetch(step, base + Get(offsets, 4, i), kBlock, kBlock, end, step.Reg(0)), kBlock);
    }
    Result(step, step.Reg(0), step.shape, result.at);
}

void LoadMask(Step& step)
{
    uint64_t address = step.operands[1], bits[4] = {};
    int span = step.first == 1 ? 16 : step.first == 2 ? 64 : 32;
    RequireInUb(step, address, span, std::min(span, kBlock));
    uint64_t inside = std::min<uint64_t>(span, std::max(BufferEnd(step, address, span), address) - address);
    NoteLoad(step.call, address, inside, step.operands[0], step.after = Tick(), step.pc);
    for (int i = 0; i < kBytes; ++i) SetBit(bits, i, Bit(Memory(address), i * span / 32));
    Result(step, step.At<Mask>(0), bits);
}

void Store(Step& step)
{
    Shape shape = step.shape;
    Register* reg = step.Reg(0);
    uint64_t address = step.operands[2];
    int stride = shape.stride, width = shape.size,
        dist = step.first;  // an element's bytes in the register; those stored
    bool onlyFirst = dist >= int(StoreDist::DIST_FIRST_ELEMENT_B8) && dist <= int(StoreDist::DIST_FIRST_ELEMENT_B32);
    if (dist <= int(StoreDist::DIST_FIRST_ELEMENT_B32))
        stride = width = 1 << dist % 3;
    else if (StoreDist(dist) == StoreDist::DIST_PACK_B16)
        stride = 2, width = 1;
    else if (StoreDist(dist) == StoreDist::DIST_PACK_B32)
        stride = 4, width = 2;
    else if (StoreDist(dist) == StoreDist::DIST_PACK_B64)
        stride = 8, width = 4;
    else if (StoreDist(dist) == StoreDist::DIST_PACK4_B32)
        stride = 4, width = 1;
    else if (StoreDist(dist) != StoreDist::DIST_NORM)
        return Report(step, kBadDistribution, address, 0);
    if (shape.pair && StoreDist(dist) != StoreDist::DIST_NORM) return Report(step, kBadDistribution, address, 0);
    Active active(step, onlyFirst ? nullptr : step.At<Mask>(1), stride);
    int count = onlyFirst ? 1 : active.top / stride;
    uint64_t end = BufferEnd(step, address, onlyFirst ? width : kBytes / stride * width);
    if (count == 0) return;
    Bytes scratch, packed;
    const uint8_t* bytes = Source(step, reg, shape, count * stride, scratch);
    if (width < stride) {
        Pick(packed.at, bytes, width, stride / width, 0);
        bytes = packed.at;
    }
    CheckStore(step, address, count * width, onlyFirst ? width : kBlock, end, count * stride < kBytes);
    StoreActive(step, address, bytes, active, width, 0, count, HomeOf(reg));
}

bool WholeStore(const Request& it, uint64_t pc, uint64_t path)
{
    auto dist = StoreDist(it.Part(kFirstPart));
    bool packs = dist == StoreDist::DIST_PACK_B32;
    int stride = packs                              ? 4
                 : dist == StoreDist::DIST_NORM     ? kSizes[it.Part(kShapePart)]
                 : dist <= StoreDist::DIST_NORM_B32 ? 1 << int(dist)
                                                    : 0;
    uint64_t address = it.operands[2], size = packs ? kBytes / 2 : kBytes;
    Register& reg = it.Reg(0);
    if (stride == 0 || !IsFull(it.MaskAt(1), stride) || !IsSound(reg) || !IsInBounds(it.call, path, address, size))
        return false;
    BufferEnd(it.call, path, address, size);
    uint64_t after = std::max(AfterOf(it.MaskAt(1)), UseSound(it.call, reg));
    alignas(kBlock) uint8_t packed[kBytes / 2];
    if (packs) PickParts<uint16_t, uint32_t>(packed, reg.bytes, 0);
    StoreBytes(it.call, address, packs ? packed : reg.bytes, size, reg.home, after, pc);
    return true;
}

void StorePair(Step& step)
{
    auto dist = StoreDist(step.first);
    int size = dist == StoreDist::DIST_INTLV_B8 ? 1 : dist == StoreDist::DIST_INTLV_B16 ? 2 : 4;
    uint64_t address = step.operands[2];
    if (step.shape.pair || (size == 4 && dist != StoreDist::DIST_INTLV_B32))
        return Report(step, kBadDistribution, address, 0);
    Bytes scratch, result;
    const uint8_t* even = Source(step, step.Reg(0), step.shape, kBytes, scratch);
    Zip(result.at, even, Source(step, step.Reg(1), step.shape, kBytes, scratch), size);
    CheckStore(step, address, 2 * kBytes, kBlock, BufferEnd(step, address, 2 * kBytes), false);
    StoreBytes(step, address, result.at, 2 * kBytes, HomeOf(step.Reg(0)));
}

void StoreBlocks(Step& step)
{
    int size = step.shape.size, each = kBlock / size;
    Active active(step, step.At<Mask>(1), size);
    Bytes scratch;
    const uint8_t* bytes = Source(step, step.Reg(0), step.shape, active.top, scratch);
    uint64_t address = step.operands[2], end = BufferEnd(step, address, kBlock);
    for (int i = 0; i < kBytes / kBlock; ++i) {
        if (!Get(active.bits, 4, i)) continue;
        uint64_t to = address + i * int16_t(step.operands[3]) * kBlock;
        CheckStore(step, to, kBlock, kBlock, end, active.top < kBytes);
        StoreActive(step, to, bytes, active, size, i * each, std::min((i + 1) * each, active.top / size),
                    HomeOf(step.Reg(0)));
    }
}

void Scatter(Step& step)
{
    Shape shape = step.shape;
    int pitch = shape.size == 1 ? 2 : 1;  // of bytes, only every other one has an index
    Active active(step, step.At<Mask>(1), shape.stride * pitch);
    Bytes scratch[2];
    const uint8_t* bytes = Source(step, step.Reg(0), shape, active.top, scratch[0]);
    const uint8_t* indices = Source(step, step.Reg(3), step.other, active.top, scratch[1]);
    uint64_t base = step.operands[2], end = BufferEnd(step, base, 0);
    RequireInUb(step, base, 0, kBlock);
    for (int i = 0; i < std::min(shape.lanes, step.other.lanes); ++i) {
        if (!active[i]) continue;
        uint64_t to = base + Get(indices, step.other.size, i) * shape.size;
        CheckStore(step, to, shape.size, shape.size, end, true);
        StoreBytes(step, to, bytes + i * pitch * shape.size, shape.size, HomeOf(step.Reg(0)));
    }
}

void StoreUnaligned(Step& step)
{
    uint64_t size = step.operands[3];
    if (size > uint64_t(step.shape.Bytes()))
        return Report(step, kTooMany, step.operands[2], size, 0, step.shape.Bytes());
    Bytes scratch;
    const uint8_t* bytes = Source(step, step.Reg(0), step.shape, size >> step.shape.pair, scratch);
    StoreHoldingBack(step, step.At<Unaligned>(1), step.operands[2], bytes, size, HomeOf(step.Reg(0)));
}

void StoreSqueezed(Step& step)
{
    device::CoreRegisters& core = *step.call.core;
    Bytes scratch;
    const uint8_t* bytes = Source(step, step.Reg(0), step.shape, core.squeezed, scratch);
    StoreHoldingBack(step, step.At<Unaligned>(1), step.operands[2] + core.count - core.squeezed, bytes, core.squeezed,
                     HomeOf(step.Reg(0)));
    if (step.first == 0) core.count -= core.squeezed;  // POST_MODE_NORMAL
    core.squeezed = 0;
}

void StoreTail(Step& step) { Flush(step, *step.At<Unaligned>(0)); }

void End(Step& step)
{
    if ((step.pc = step.call.heldBackAt)) Report(step, kTailLost, 0, 0);
}

void StoreMask(Step& step)
{
    Active mask(step, step.At<Mask>(0), 1);
    uint64_t address = step.operands[1], bits[4] = {};
    int skip = step.first ? 2 : 1, size = kBlock / skip;
    for (int i = 0; i < kBytes / skip; ++i) SetBit(bits, i, mask[i * skip]);
    CheckStore(step, address, size, size, BufferEnd(step, address, size), false);
    StoreBytes(step, address, bits, size, step.operands[0]);
}

void StoreMaskUnaligned(Step& step)
{
    Active mask(step, step.At<Mask>(0), step.shape.size);
    uint8_t bits[kBlock] = {};
    for (int i = 0; i < step.shape.lanes; ++i) SetBit(bits, i, mask[i]);
    StoreHoldingBack(step, step.At<Unaligned>(1), step.operands[2], bits, step.shape.lanes / 8, step.operands[0]);
}

}  // namespace ascendsim::lanes
