// Operations that combine lanes, or have two results.
#include "formulas.h"

namespace ascendsim::lanes {
namespace {

enum Reduction { kSum, kLargest, kSmallest };

// The source of a reduction: no lane of it is padding.
const uint8_t* Combined(Step& step, const Active& active, Bytes& scratch)
{
    const uint8_t* bytes = Source(step, step.Reg(2), step.shape, active.top, scratch);
    if (step.good < kBytes) ReportStrayLanes(step);
    return bytes;
}

// Adds neighbours, rounding to the type at each level of the tree, until `left` sums are left.
void SumFloats(Step& step, const uint8_t* bytes, const Active& active, int left, Bytes& result)
{
    Type type = step.shape.type;
    float numbers[kBytes / 2];
    Widen(type, bytes, numbers, step.shape.lanes);
    for (int i = 0; i < step.shape.lanes && !active.All(); ++i) numbers[i] = active[i] ? numbers[i] : 0;
    for (int count = step.shape.lanes / 2; count >= left; count /= 2) {
        for (int i = 0; i < count; ++i) numbers[i] = numbers[2 * i] + numbers[2 * i + 1];
        if (type == kFloat32) continue;
        Bytes rounded;
        Narrow(type, numbers, rounded.at, std::max(count, 8));
        Widen(type, rounded.at, numbers, std::max(count, 8));
    }
    std::fill(numbers + left, numbers + std::max(left, 8), 0);
    Narrow(type, numbers, result.at, std::max(left, 8));
}

// Orders the elements of any type as unsigned numbers, the wanted one last. NaN is the most wanted.
inline uint64_t Rank(uint64_t bits, Shape shape, bool least)
{
    uint64_t sign = 1ull << (8 * shape.size - 1), all = 2 * sign - 1;
    if (!shape.IsInteger() && (bits & ~sign) > (shape.size == 2 ? 0x7c00 : 0x7f800000)) return ~0ull;
    uint64_t rank = shape.IsInteger() ? bits ^ (shape.IsSigned() ? sign : 0) : bits & sign ? all - bits : bits | sign;
    return least ? all - rank : rank;
}

uint64_t LeastWanted(Shape shape, bool least)
{
    uint64_t sign = 1ull << (8 * shape.size - 1);
    if (!shape.IsInteger()) return (shape.size == 2 ? 0x7c00 : 0x7f800000) | (least ? 0 : sign);
    return (shape.IsSigned() ? sign : 0) - least;
}

}  // namespace

void Reduce(Step& step)
{
    Shape shape = step.shape;
    Active active(step, step.At<Mask>(1), shape.stride);
    Bytes scratch, result = {};
    const uint8_t* bytes = Combined(step, active, scratch);
    int groups = step.second ? kBytes / kBlock : 1, each = shape.lanes / groups;
    bool least = step.first == kSmallest;
    if (step.first == kSum && !shape.IsInteger()) {
        SumFloats(step, bytes, active, groups, result);
        groups = 0;
    }
    for (int group = 0; group < groups; ++group) {
        uint64_t value = step.first == kSum ? 0 : LeastWanted(shape, least), best = 0;
        int place = -1;
        for (int i = group * each; i < (group + 1) * each; ++i) {
            if (!active[i]) continue;
            uint64_t bits = Get(bytes, shape.size, i);
            if (step.first == kSum)
                value += Extended(bits, shape);
            else if (uint64_t rank = Rank(bits, shape, least); place < 0 || rank > best)
                value = bits, best = rank, place = i;
        }
        Put(result.at, step.other.size, group, value);
        if (groups == 1 && place > 0) Put(result.at, step.other.size, 1, place);
    }
    Result(step, step.Reg(0), step.other, result.at);
}

void ReducePairs(Step& step)
{
    Active active(step, step.At<Mask>(1), step.shape.stride);
    Bytes scratch, result = {};
    SumFloats(step, Source(step, step.Reg(2), step.shape, active.top, scratch), active, step.shape.lanes / 2, result);
    step.good = step.good < kBytes ? step.good / 2 : kBytes;
    Result(step, step.Reg(0), step.shape, result.at);
}

void Histogram(Step& step)
{
    Active active(step, step.At<Mask>(1), 1);
    Bytes scratch[2], result;
    const uint8_t* bytes = Combined(step, active, scratch[0]);
    const uint8_t* before = Source(step, step.Reg(0), kUint16, kBytes, scratch[1]);
    int counts[256] = {};
    for (int i = 0; i < kBytes; ++i) counts[bytes[i]] += active[i];
    for (int i = 1; i < 256 && step.second; ++i) counts[i] += counts[i - 1];
    for (int i = 0; i < 128; ++i) Put(result.at, 2, i, Get(before, 2, i) + counts[128 * step.first + i]);
    Result(step, step.Reg(0), kUint16, result.at);
}

void Carry(Step& step)
{
    Active active(step, step.At<Mask>(1), 4), carried(step, step.At<Mask>(5), 4);
    Bytes scratch, result;
    const uint8_t *a = Source(step, step.Reg(2), kUint32, active.top, scratch),
                  *b = Source(step, step.Reg(3), kUint32, active.top, scratch);
    uint64_t carries[4] = {};
    for (int i = 0; i < kBytes / 4; ++i) {
        uint64_t sum = Get(a, 4, i) + (Get(b, 4, i) ^ (step.first ? 0xffffffff : 0)) +
                       (step.operands[5] ? carried[i] : step.first);
        Put(result.at, 4, i, sum);
        SetBit(carries, 4 * i, active[i] && sum >> 32);
    }
    Result(step, step.Reg(0), kUint32, result.at, &active);
    Result(step, step.At<Mask>(4), carries);
}

void MultiplyLong(Step& step)
{
    Shape shape = step.shape;
    Active active(step, step.At<Mask>(1), 4);
    Bytes scratch, low, high;
    const uint8_t *a = Source(step, step.Reg(2), shape, active.top, scratch),
                  *b = Source(step, step.Reg(3), shape, active.top, scratch);
    for (int i = 0; i < shape.lanes; ++i) {
        uint64_t product = Extended(Get(a, 4, i), shape) * Extended(Get(b, 4, i), shape);
        Put(low.at, 4, i, product), Put(high.at, 4, i, product >> 32);
    }
    Result(step, step.Reg(0), shape, low.at, &active);
    Result(step, step.Reg(4), shape, high.at, &active);
}

void Modulus(Step& step)
{
    Shape shape = step.shape;
    Active active(step, step.At<Mask>(1), shape.stride);
    Bytes scratch, result = {};
    float parts[kBytes];
    Widen(step.other.type, Source(step, step.Reg(2), shape, active.top, scratch), parts, 2 * shape.lanes);
    for (int i = 0; i < shape.lanes; ++i) parts[i] = active[i] ? std::hypot(parts[2 * i], parts[2 * i + 1]) : 0;
    Narrow(step.other.type, parts, result.at, shape.lanes);
    Result(step, step.Reg(0), step.other, result.at);
}

void ExpSub(Step& step)
{
    Shape shape = step.shape;
    Active active(step, step.At<Mask>(1), 4);
    Bytes scratch;
    float a[kBytes / 2], b[kBytes / 2], result[kBytes / 4];
    Widen(shape.type, Source(step, step.Reg(2), shape, active.top, scratch), a, shape.lanes);
    Widen(shape.type, Source(step, step.Reg(3), shape, active.top, scratch), b, shape.lanes);
    for (int i = 0; i < kBytes / 4 && shape.size == 2; ++i)
        a[i] = a[2 * i + step.first % 2], b[i] = b[2 * i + step.first % 2];
    for (int i = 0; i < kBytes / 4; ++i) a[i] -= b[i];
    kFormulas[kExp - kFirstFormula].kernels[kFloat32](a, a, a, result, kBytes / 4);
    FlushSubnormals(kFloat32, result, kBytes / 4);
    Result(step, step.Reg(0), kFloat32, result, &active);
}

}  // namespace ascendsim::lanes
