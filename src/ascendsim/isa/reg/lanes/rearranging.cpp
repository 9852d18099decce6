// Operations that make masks, or move elements between lanes.
#include "whole.h"

namespace ascendsim::lanes {
namespace {

// Where element i of two interleaved registers, of `lanes` each, is when they lie one after the other.
inline int Apart(int i, int lanes) { return i % 2 * lanes + i / 2; }

// Each bit of `bits` becomes a whole element's.
void SpreadBits(Step& step, const void* bits)
{
    uint64_t spread[4] = {};
    for (int i = 0; i < kBytes; ++i) SetBit(spread, i, Bit(bits, i / step.shape.size));
    Result(step, step.At<Mask>(0), spread);
}

// For results whose lanes do not line up with their sources'.
const uint8_t* Shuffled(Step& step, int operand, Shape shape, Bytes& scratch, int top = kBytes)
{
    const uint8_t* bytes = Source(step, step.Reg(operand), shape, top, scratch);
    if (step.good > 0) step.good = kBytes;
    return bytes;
}

}  // namespace

void MakeMask(Step& step)
{
    using AscendC::Reg::MaskPattern;
    int lanes = step.shape.lanes, stride = step.shape.stride;
    const int counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, 0, 0, lanes / 2, lanes / 4, 0, 0};
    int top = std::min<uint64_t>(std::min(counts[step.first], lanes), step.operands[1]) * stride;
    uint64_t bits[4] = {};
    for (int i = 0; 64 * i < top; ++i) bits[i] = FirstBits(stride) & ~0ull >> std::max(0, 64 * i + 64 - top);
    int every = MaskPattern(step.first) == MaskPattern::M3 ? 3 : MaskPattern(step.first) == MaskPattern::M4 ? 4 : 0;
    for (int i = 0; every && i < lanes; i += every) SetBit(bits, i * stride, true);
    Result(step, step.At<Mask>(0), bits);
}

bool WholeMask(const Request& it)
{
    int size = kSizes[it.Part(kShapePart)];
    if (it.Part(kFirstPart) != 0 || it.operands[1] < uint64_t(kBytes) >> __builtin_ctz(size)) return false;
    uint64_t bits = FirstBits(size);
    *reinterpret_cast<Mask*>(it.operands[0]) = {{bits, bits, bits, bits}, 0};
    return true;
}

void MaskLogic(Step& step)
{
    Active mask(step, step.At<Mask>(1), 1), one(step, step.At<Mask>(2), 1), other(step, step.At<Mask>(3), 1);
    uint64_t bits[4] = {};
    for (int row = 0; row < 8; ++row) {
        auto where = [row](const Active& input, int bit, int i) { return row & bit ? input.bits[i] : ~input.bits[i]; };
        for (int i = 0; i < 4 && step.first >> row & 1; ++i)
            bits[i] |= where(mask, 4, i) & where(other, 2, i) & where(one, 1, i);
    }
    Result(step, step.At<Mask>(0), bits);
}

void MaskFromRegister(Step& step)
{
    Bytes scratch;
    int size = step.shape.lanes / 8;
    SpreadBits(step, Source(step, step.Reg(1), step.shape, (step.first + 1) * size, scratch) + step.first * size);
}

void MaskFromCore(Step& step)
{
    uint64_t bits[4] = {step.call.mask[0], step.call.mask[1]};
    SpreadBits(step, bits);
}

void InterleaveMasks(Step& step)
{
    uint64_t in[8], out[8] = {};
    for (int i = 0; i < 2; ++i) std::memcpy(in + 4 * i, Active(step, step.At<Mask>(2 + i), 1).bits, kBlock);
    int size = step.shape.size;
    for (int bit = 0; bit < 2 * kBytes; ++bit) {
        int apart = Apart(bit / size, step.shape.lanes) * size + bit % size;
        step.first ? SetBit(out, apart, Bit(in, bit)) : SetBit(out, bit, Bit(in, apart));
    }
    for (int i = 0; i < 2; ++i) Result(step, step.At<Mask>(i), out + 4 * i);
}

void PackMask(Step& step)
{
    Active source(step, step.At<Mask>(1), 1);
    uint64_t bits[4] = {};
    for (int i = 0, half = step.first * kBytes / 2; i < kBytes / 2; ++i) {
        step.second ? SetBit(bits, 2 * i, source[half + i]) : SetBit(bits, half + i, source[2 * i]);
    }
    Result(step, step.At<Mask>(0), bits);
}

void Select(Step& step)
{
    Active chosen(step, step.At<Mask>(1), step.shape.stride);
    Bytes scratch[2];
    Register result[2];
    const uint8_t* one = Source(step, step.Reg(2), step.shape, chosen.top, scratch[0]);
    const uint8_t* other = Source(step, step.Reg(3), step.shape, chosen.TopOfRest(), scratch[1]);
    Result(step, result, step.shape, other);
    step.flags = kMerges;
    Result(step, result, step.shape, one, &chosen);
    Result(step, step.Reg(0), step.shape, Source(step, result, step.shape, 0, scratch[1]));
}

// Here the mask need not be full: it chooses, and every lane is written.
bool WholeSelect(const Request& it)
{
    const Mask* mask = it.MaskAt(1);
    Register &one = it.Reg(2), &other = it.Reg(3);
    if (mask == nullptr || !IsSound(one) || !IsSound(other)) return false;
    Active chosen(mask, kSizes[it.Part(kShapePart)]);
    uint64_t after = std::max(mask->after, UseSound(it.call, one, chosen.top));
    after = std::max(after, UseSound(it.call, other, chosen.TopOfRest()));
    Words picks[kBytes / kBlock], *result = reinterpret_cast<Words*>(it.Reg(0).bytes);
    BytesFromBits(chosen.bits, picks);
    for (int i = 0; i < kBytes / kBlock; ++i)
        result[i] = (reinterpret_cast<Words*>(one.bytes)[i] & picks[i]) |
                    (reinterpret_cast<Words*>(other.bytes)[i] & ~picks[i]);
    MarkSound(it.Reg(0), after);
    return true;
}

void Broadcast(Step& step)
{
    Shape shape = step.shape;
    Active active(step, step.At<Mask>(1), shape.stride);
    Bytes scratch, result;
    const uint8_t* bytes = Shuffled(step, 2, shape, scratch, step.first ? kBytes : shape.stride);
    Repeat(result.at, bytes + step.first * (shape.Bytes() - shape.size), shape.size, shape.Bytes());
    Result(step, step.Reg(0), shape, result.at, &active);
}

void Arange(Step& step)
{
    Shape shape = step.shape;
    auto offset = [&](int i) { return step.first ? shape.lanes - 1 - i : i; };
    Bytes result;
    if (shape.IsInteger()) {
        for (int i = 0; i < shape.lanes; ++i) Put(result.at, shape.size, i, step.operands[1] + offset(i));
    } else {
        float numbers[kBytes / 2];
        Repeat(result.at, &step.operands[1], shape.size, kBytes);
        Widen(shape.type, result.at, numbers, shape.lanes);
        for (int i = 0; i < shape.lanes; ++i) numbers[i] += offset(i);
        Narrow(shape.type, numbers, result.at, shape.lanes);
    }
    Result(step, step.Reg(0), shape, result.at);
}

void Interleave(Step& step)
{
    Shape shape = step.shape;
    Bytes scratch, in[2], out[2];
    auto *from = in[0].at, *to = out[0].at;
    for (int i = 0; i < 2; ++i)
        std::memcpy(from + i * shape.Bytes(), Source(step, step.Reg(2 + i), shape, kBytes, scratch), shape.Bytes());
    step.good = kBytes;
    if (shape.pair) {
        for (int i = 0; i < 2 * shape.lanes; ++i) {
            int apart = Apart(i, shape.lanes);
            Put(to, shape.size, step.first ? apart : i, Get(from, shape.size, step.first ? i : apart));
        }
    } else if (step.first) {
        for (int i = 0; i < 2; ++i) Unzip(to + i * kBytes, from, shape.size, i);
    } else {
        Zip(to, from, from + kBytes, shape.size);
    }
    for (int i = 0; i < 2; ++i) Result(step, step.Reg(i), shape, to + i * shape.Bytes());
}

void Pack(Step& step)
{
    Bytes scratch, result = {};
    const uint8_t* bytes = Shuffled(step, 1, step.shape, scratch);
    int start = step.first * (step.other.lanes - step.shape.lanes);
    for (int i = 0; i < step.shape.lanes; ++i)
        Put(result.at, step.other.size, start + i, Get(bytes, step.shape.size, i));
    Result(step, step.Reg(0), step.other, result.at);
}

void Unpack(Step& step)
{
    Bytes scratch, result;
    int start = step.first * (step.shape.lanes - step.other.lanes);
    const uint8_t* bytes = Shuffled(step, 1, step.shape, scratch, (start + step.other.lanes) * step.shape.stride);
    for (int i = 0; i < step.other.lanes; ++i)
        Put(result.at, step.other.size, i, Extended(Get(bytes, step.shape.size, start + i), step.shape));
    Result(step, step.Reg(0), step.other, result.at);
}

void Squeeze(Step& step)
{
    Active active(step, step.At<Mask>(1), step.shape.stride);
    Bytes scratch, result = {};
    const uint8_t* bytes = Shuffled(step, 2, step.shape, scratch, active.top);
    int count = 0, size = step.shape.size;
    for (int i = 0; i < step.shape.lanes; ++i) {
        if (active[i]) Put(result.at, size, count++, Get(bytes, size, i));
    }
    if (step.first) step.call.core->count += step.call.core->squeezed = count * size;
    Result(step, step.Reg(0), step.shape, result.at);
}

void ClearCount(Step& step) { step.call.core->count = step.call.core->squeezed = 0; }
void ReadCount(Step& step) { *step.At<uint64_t>(0) = step.call.core->count; }

void Unsqueeze(Step& step)
{
    Active active(step, step.At<Mask>(1), step.shape.stride);
    Bytes result;
    for (int i = 0, count = 0; i < step.shape.lanes; count += active[i++]) Put(result.at, step.shape.size, i, count);
    Result(step, step.Reg(0), step.shape, result.at);
}

void Permute(Step& step)
{
    Shape shape = step.shape;
    Bytes scratch[2], result;
    const uint8_t* indices = Source(step, step.Reg(2), shape, kBytes, scratch[0]);
    auto index = [&](int i) { return int(Get(indices, shape.size, i) % shape.lanes); };
    int last = 0;
    for (int i = 0; i < shape.lanes; ++i) last = std::max(last, index(i));
    const uint8_t* bytes = Shuffled(step, 1, shape, scratch[1], (last + 1) * shape.stride);
    for (int i = 0; i < shape.lanes; ++i) Put(result.at, shape.size, i, Get(bytes, shape.size, index(i)));
    Result(step, step.Reg(0), shape, result.at);
}

void Peek(Step& step)
{
    Bytes scratch;
    std::memcpy(step.At<void>(1), Source(step, step.Reg(0), step.shape, 0, scratch), step.shape.Bytes());
}

}  // namespace ascendsim::lanes
