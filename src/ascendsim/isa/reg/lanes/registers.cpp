// Reads and writes registers, and applies formulas to them.
#include "whole.h"

namespace ascendsim::lanes {
namespace {

// A load reads a whole register, often beyond the data. Only what is used of it can race or be out of bounds.
inline void Use(Step& step, Register& reg, int top)
{
    if ((reg.home == 0 || reg.undefined != 0) && step.before != nullptr) {
        step.before->undefined[step.before->usedUndefined++] = {&reg, reg.home == 0 ? kNeverWritten : reg.undefined};
    }
    if (reg.home == 0) return;
    step.after = std::max(step.after, reg.after);
    if (reg.good < std::min(top, step.good)) step.good = reg.good, step.strayPc = reg.pc;
    if (reg.span != 0 && reg.seen < top) NoteUsedBytes(step.call, reg, top);
}

void Write(Step& step, Register& reg, const uint8_t* bytes, const Active* active)
{
    if (active == nullptr || active->All()) {
        CopyRegister(reg.bytes, bytes);
    } else {
        uint32_t keeps = step.flags & kMerges ? ~0u : 0;
        if (keeps) Use(step, reg, active->TopOfRest());
        Words chosen[kBytes / kBlock], *old = reinterpret_cast<Words*>(reg.bytes);
        BytesFromBits(active->bits, chosen);
        for (int i = 0; i < kBytes / kBlock; ++i)
            old[i] = (reinterpret_cast<const Words*>(bytes)[i] & chosen[i]) | (old[i] & ~chosen[i] & keeps);
    }
    reg.home = reinterpret_cast<uint64_t>(&reg), reg.after = step.after, reg.span = reg.undefined = 0;
    reg.good = step.good, reg.pc = step.strayPc;
}

void Saturate(const Formula& formula, Shape shape, const uint8_t* a, const uint8_t* b, uint8_t* result)
{
    int64_t high = (int64_t{1} << (8 * shape.size - shape.IsSigned())) - 1, low = shape.IsSigned() ? -high - 1 : 0;
    for (int i = 0; i < shape.lanes; ++i) {
        int64_t one = Extended(Get(a, shape.size, i), shape), other = Extended(Get(b, shape.size, i), shape), exact;
        formula.kernels[kInt64](&one, &other, &one, &exact, 1);
        Put(result, shape.size, i, std::clamp(exact, low, high));
    }
}

// Operands: the result, the mask, and up to two sources, of which the second may be a scalar.
void Apply(Step& step, const Formula& formula)
{
    Shape shape = step.shape;
    Active active(step, step.At<Mask>(1), shape.stride);
    Bytes scratch[3], result;
    const uint8_t* in[3] = {scratch[1].at, scratch[1].at, scratch[1].at};
    if (step.Reg(2)) in[0] = in[1] = in[2] = Source(step, step.Reg(2), shape, active.top, scratch[0]);
    if (step.flags & kScalar)
        Repeat(scratch[1].at, &step.operands[3], shape.size, shape.Bytes()), in[1] = scratch[1].at;
    else if (step.Reg(3))
        in[1] = Source(step, step.Reg(3), shape, active.top, scratch[1]);
    bool accumulates = kAccumulating >> (&formula - kFormulas) & 1;
    if (accumulates) in[2] = Source(step, step.Reg(0), shape, active.top, scratch[2]);

    Type part = shape.type == kComplex32 ? kFloat16 : shape.type;
    bool narrow = part == kFloat16 || part == kBfloat16, flushes = formula.flushes && !(step.flags & kKeepsSubnormals);
    alignas(32) float wide[4][kBytes];
    if (formula.onBits) {
        formula.kernels[kUint64](in[0], in[1], in[2], result.at, shape.Bytes() / 8);
    } else if (narrow || (flushes && part == kFloat32 && (HasSubnormals(in[0]) || HasSubnormals(in[1])))) {
        int count = shape.Bytes() / kSizes[part];
        const float* numbers[3];
        for (int i = 0; i < 3; ++i) {
            numbers[i] = i && in[i] == in[0] ? wide[0] : wide[i];
            if (numbers[i] != wide[i]) continue;
            Widen(part, in[i], wide[i], count);
            if (flushes) FlushSubnormals(part, wide[i], count);
        }
        formula.kernels[shape.type](numbers[0], numbers[1], numbers[2], wide[3], shape.lanes);
        if (flushes) FlushSubnormals(part, wide[3], count);
        if (part == kFloat16 && step.Control(kGlobalSaturation) && !step.Control(kFloatsOverflow)) {
            for (int i = 0; i < count; ++i)
                wide[3][i] = wide[3][i] == wide[3][i] ? std::clamp(wide[3][i], -65504.f, 65504.f) : 0;
        }
        Narrow(part, wide[3], result.at, count);
    } else if (formula.saturates && shape.IsInteger() && shape.size < 8 && step.Control(kIntegersSaturate)) {
        Saturate(formula, shape, in[0], in[1], result.at);
    } else {
        formula.kernels[shape.type](in[0], in[1], in[2], result.at, shape.lanes);
        if (flushes && part == kFloat32 && HasSubnormals(result.at))
            FlushSubnormals(part, reinterpret_cast<float*>(result.at), shape.lanes);
    }
    if (!formula.isTest) return Result(step, step.Reg(0), shape, result.at, &active);
    uint64_t bits[4] = {};
    if (shape.pair) {
        for (int i = 0; i < shape.lanes; ++i) SetBit(bits, i * shape.stride, Get(result.at, shape.size, i) != 0);
    } else {
        uint8_t passed[kBytes] = {};
        MarkNonZero(passed, result.at, shape.size);
        BitsFromBytes(passed, bits);
    }
    for (int i = 0; i < 4; ++i) bits[i] &= active.bits[i] & FirstBits(shape.stride);
    Result(step, step.At<Mask>(0), bits);
}

inline void KeepBefore(Step& step, int code, Before& before)
{
    step.before = &before;
    before.usedUndefined = 0, before.loadsUndefined = false, before.count = step.call.core->count,
    before.squeezed = step.call.core->squeezed;
    if (code != kGather && code != kGatherBlocks && code != kScatter && code != kPermute) return;
    for (int half = 0; half <= step.other.pair; ++half) {
        before.indices[half] = step.Reg(code == kPermute ? 2 : 3)[half];
        before.indices[half].home = 0;
    }
}

__attribute__((noinline)) void RunGenerally(device::RegisterCall& call, uint64_t word, const uint64_t* operands,
                                            uint64_t pc, uint64_t path)
{
    auto part = [word](int index) { return uint8_t(word >> 8 * index); };
    Step step{call, operands, pc, path, part(1), part(2), part(3), part(4), part(5), part(6)};
    int code = part(0);
    Before before;
    if (call.undefined != nullptr) KeepBefore(step, code, before);
    code < int(kFirstFormula) ? kRoutines[code](step) : Apply(step, kFormulas[code - kFirstFormula]);
    if (step.before != nullptr && (before.usedUndefined || before.loadsUndefined)) FollowUndefined(step, code);
}

inline bool RunWhole(const Request& it, uint64_t pc, uint64_t path)
{
    uint8_t code = it.Part(kCodePart), shape = it.Part(kShapePart);
    if (code >= kFirstFormula) {
        const Formula& formula = kFormulas[code - kFirstFormula];
        auto* run = shape == kFloat32 ? formula.onWholeFloats : shape == kInt32 ? formula.onWholeIntegers : nullptr;
        return run != nullptr && run(it);
    }
    if (shape & kPair) return false;
    switch (code) {
        case kLoad: return WholeLoad(it, pc, path);
        case kStore: return WholeStore(it, pc, path);
        case kCast: return WholeCast(it);
        case kSelect: return WholeSelect(it);
        case kMakeMask: return WholeMask(it);
        default: return false;
    }
}

}  // namespace

void NoteUsedBytes(device::RegisterCall& call, Register& reg, int top)
{
    auto loadedFor = [&](unsigned bytes) {
        return int((bytes * reg.span + kBytes - 1) / kBytes + reg.unit - 1) & -reg.unit;
    };
    int start = loadedFor(reg.seen), end = std::min<int>(loadedFor(top), reg.inside);
    reg.seen = top;
    if (start >= end) return;
    NoteLoad(call, call.ub + reg.from + start, end - start, reg.home, reg.after, reg.pc);
    if (reg.span == kBytes) CheckStoresSinceLoad(call, reg, start, end);
}

const uint8_t* Source(Step& step, Register* reg, Shape shape, int top, Bytes& scratch)
{
    Use(step, reg[0], top);
    if (!shape.pair) return reg->bytes;
    Use(step, reg[1], top);
    Zip(scratch.at, reg[0].bytes, reg[1].bytes, shape.stride);
    return scratch.at;
}

void Result(Step& step, Register* reg, Shape shape, const void* elements, const Active* active)
{
    if (!shape.pair) return Write(step, *reg, static_cast<const uint8_t*>(elements), active);
    Bytes halves;
    for (int i = 0; i < 2; ++i) Unzip(halves.at + i * kBytes, static_cast<const uint8_t*>(elements), shape.stride, i);
    for (int i = 0; i < 2; ++i) Write(step, reg[i], halves.at + i * kBytes, active);
}

void Result(Step& step, Mask* mask, const uint64_t* bits)
{
    std::memcpy(mask->bits, bits, sizeof mask->bits);
    mask->after = step.after;
}

void Repeat(void* to, const void* pattern, int size, int bytes)
{
    uint64_t word = Get(pattern, size, 0) * (size == 8 ? 1 : ~0ull / ((1ull << 8 * size) - 1));
    using Piece = uint64_t __attribute__((vector_size(kBlock), aligned(1)));
    for (int i = 0; i < bytes / kBlock; ++i) static_cast<Piece*>(to)[i] = Piece{} + word;
}

extern "C" __attribute__((visibility("default"))) void ascendsim_lanes_run(device::RegisterCall& call, uint64_t word,
                                                                           const uint64_t* operands, uint64_t pc,
                                                                           uint64_t path)
{
    Enter(call);
    if (!call.hasQuickWay || !RunWhole({call, word, operands}, pc, path)) RunGenerally(call, word, operands, pc, path);
}

}  // namespace ascendsim::lanes
