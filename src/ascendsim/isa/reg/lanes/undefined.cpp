// Follows undefined bytes through registers. An operation that meets some runs again, on shadows of its registers and
// of UB, in which an undefined byte is all ones. Masks and indices always count as defined.
#include <array>
#include <iterator>
#include <map>
#include <vector>

#include "lanes.h"

namespace ascendsim::lanes {

using Bits = std::array<uint32_t, kBytes / 32>;

struct Shadows {
    std::vector<uint8_t> ub;
    // So that the next function repaints little: the edges that `ub` was painted with, and what has been stored since.
    std::vector<uint64_t> edges;
    uint64_t storedFrom = 0, storedTo = 0;
    std::vector<Bits> patterns;  // which bytes of a register; a register holds the number of its own
    std::map<Bits, uint32_t> numbers;
};

namespace {

constexpr uint32_t kPatternBits = 20, kMostPatterns = (1 << kPatternBits) - 1;

// A register that outlives its function, in a __VEC_SCOPE__, must not pass for one of the next function's.
inline uint32_t TagOf(const device::RegisterCall& call) { return call.serial << kPatternBits; }

void Unfold(const Step& step, const Register* reg, Register& shadow)
{
    uint32_t number = 0;
    for (int i = 0; i < step.before->usedUndefined; ++i) {
        if (step.before->undefined[i].reg == reg) number = step.before->undefined[i].number;
    }
    const std::vector<Bits>& patterns = step.call.shadows->patterns;
    uint32_t index = (number ^ TagOf(step.call)) - 1;
    if (number != 0 && index < patterns.size())
        BytesFromBits(patterns[index].data(), shadow.bytes);
    else
        std::memset(shadow.bytes, number == kNeverWritten ? 0xff : 0, kBytes);
    shadow.home = 1, shadow.after = shadow.span = shadow.undefined = 0, shadow.good = kBytes;
}

uint32_t Fold(const Step& step, const Register& shadow)
{
    Bits bits;
    BitsFromBytes(shadow.bytes, bits.data());
    Shadows& shadows = *step.call.shadows;
    if (bits == Bits{} || shadows.patterns.size() == kMostPatterns - 1) return 0;
    auto [known, isNew] = shadows.numbers.try_emplace(bits, shadows.patterns.size() + 1);
    if (isNew) shadows.patterns.push_back(bits);
    return TagOf(step.call) | known->second;
}

// Each element of the result depends on that element of these operands. Of halves, it may take every other one.
void ByElement(Step& step, Shape result, std::initializer_list<int> sources, std::initializer_list<int> targets = {0})
{
    Active active(step, step.At<Mask>(1), result.stride);
    Bytes scratch, undefined = {};
    int pitch = step.shape.lanes / result.lanes;
    for (int source : sources) {
        if (step.Reg(source) == nullptr) continue;
        const uint8_t* bytes = Source(step, step.Reg(source), step.shape, 0, scratch);
        if (step.shape.size == result.size && !result.pair && pitch == 1) {
            MarkNonZero(undefined.at, bytes, result.size);
            continue;
        }
        for (int i = 0; i < result.lanes; ++i) {
            if (Get(bytes, step.shape.size, i * pitch + step.first % pitch)) Put(undefined.at, result.size, i, ~0ull);
        }
    }
    for (int target : targets) Result(step, step.Reg(target), result, undefined.at, &active);
}

void ThroughFormula(Step& step, int code, bool oneSource, uint64_t scalar)
{
    bool exact = step.shape.IsInteger();
    // These clear a register, whatever it held.
    if ((oneSource && (code == kXor || (code == kSub && exact))) || (code == kMul && exact && scalar == 0))
        return ByElement(step, step.shape, {});
    if (kAccumulating >> (code - kFirstFormula) & 1) return ByElement(step, step.shape, {0, 2, 3});
    if (!kFormulas[code - kFirstFormula].onBits) return ByElement(step, step.shape, {2, 3});
    Active active(step, step.At<Mask>(1), step.shape.stride);
    Bytes scratch, undefined = {};
    if (step.Reg(2)) std::memcpy(undefined.at, Source(step, step.Reg(2), step.shape, 0, scratch), step.shape.Bytes());
    const uint8_t* other = step.Reg(3) ? Source(step, step.Reg(3), step.shape, 0, scratch) : undefined.at;
    // And with defined bytes may be what clears the undefined ones.
    for (int i = 0; i < step.shape.Bytes(); ++i)
        undefined.at[i] = code == kAnd ? undefined.at[i] & other[i] : undefined.at[i] | other[i];
    Result(step, step.Reg(0), step.shape, undefined.at, &active);
}

// Element i of the result stems from the ith of `groups` equal parts of the source.
void ByGroup(Step& step, Shape result, int groups)
{
    Active active(step, step.At<Mask>(1), step.shape.stride);
    Bytes scratch, undefined = {};
    const uint8_t* bytes = Source(step, step.Reg(2), step.shape, 0, scratch);
    for (int i = 0; i < step.shape.lanes; ++i) {
        if (active[i] && Get(bytes, step.shape.size, i))
            Put(undefined.at, result.size, i * groups / step.shape.lanes, ~0ull);
    }
    Result(step, step.Reg(0), result, undefined.at);
}

void ThroughHistogram(Step& step)
{
    Register before = *step.Reg(0);
    ByGroup(step, kUint8, 1);
    bool everywhere = step.Reg(0)->bytes[0];
    for (int i = 0; i < kBytes; ++i) step.Reg(0)->bytes[i] = everywhere ? 0xff : before.bytes[i];
}

// Its operands in order: r a register of data, i one of indices, a an address, h what holds bytes back, . any other.
const char* RolesIn(int code)
{
    switch (code) {
        case kLoad: return "ra";
        case kLoadPair:
        case kStorePair: return "rra";
        case kLoadUnaligned:
        case kStoreUnaligned:
        case kStoreSqueezed: return "rha";
        case kLoadBlocks:
        case kStore:
        case kStoreBlocks: return "r.a";
        case kGather:
        case kGatherBlocks:
        case kScatter: return "r.ai";
        case kPack:
        case kUnpack: return "rr";
        case kPermute: return "rri";
        case kInterleave: return "rrrr";
        case kSelect:
        case kCarry:
        case kExpSub: return "r.rr";
        case kMultiplyLong: return "r.rrr";
        case kBroadcast:
        case kSqueeze:
        case kHistogram:
        case kReduce:
        case kReducePairs:
        case kModulus:
        case kCast:
        case kTruncate:
        case kMulsCast: return "r.r";
        default: return code >= int(kFirstFormula) && !kFormulas[code - kFirstFormula].isTest ? "r.rr" : "";
    }
}

void Paint(Shadows& shadows, uint64_t start, uint64_t end)
{
    end = std::min<uint64_t>(end, shadows.ub.size());
    size_t index = std::upper_bound(shadows.edges.begin(), shadows.edges.end(), start) - shadows.edges.begin();
    for (uint64_t next; start < end; start = next, ++index) {
        next = index < shadows.edges.size() ? std::min(shadows.edges[index], end) : end;
        std::memset(shadows.ub.data() + start, index % 2 ? 0xff : 0, next - start);
    }
}

}  // namespace

void StartShadows(device::RegisterCall& call)
{
    if (call.shadows == nullptr) call.shadows = new Shadows();
    Shadows& shadows = *call.shadows;
    shadows.patterns.clear(), shadows.numbers.clear();
    if (shadows.ub.size() != call.ubBytes) shadows.ub.assign(call.ubBytes, 0), shadows.edges.clear();
    std::vector<uint64_t> edges(call.undefinedEdges, call.undefinedEdges + call.edgeCount), changes;
    std::set_symmetric_difference(edges.begin(), edges.end(), shadows.edges.begin(), shadows.edges.end(),
                                  std::back_inserter(changes));
    shadows.edges.swap(edges);
    for (size_t i = 0; i < changes.size(); i += 2) Paint(shadows, changes[i], changes[i + 1]);
    Paint(shadows, shadows.storedFrom, shadows.storedTo);
    shadows.storedFrom = call.ubBytes, shadows.storedTo = 0;
    call.undefined = shadows.ub.data();
}

bool HasUndefined(const device::RegisterCall& call, uint64_t address, uint64_t size)
{
    if (call.undefined == nullptr) return false;
    const uint8_t* shadow = call.undefined + (address - call.ub);
    using Pairs = uint64_t __attribute__((vector_size(kBlock), aligned(1)));
    Pairs blocks = {};
    for (; size >= kBlock; size -= kBlock, shadow += kBlock) blocks |= *reinterpret_cast<const Pairs*>(shadow);
    uint64_t any = blocks[0] | blocks[1] | blocks[2] | blocks[3];
    for (uint64_t i = 0; i < size; ++i) any |= shadow[i];
    return any != 0;
}

void NoteUndefined(Step& step, uint64_t address, uint64_t size)
{
    if (step.before != nullptr) step.before->loadsUndefined |= HasUndefined(step.call, address, size);
}

void Define(device::RegisterCall& call, uint64_t address, uint64_t size)
{
    static constexpr uint8_t zeros[kBytes] = {};
    uint64_t offset = address - call.ub;
    size <= kBytes ? CopyBytes(call.undefined + offset, zeros, size)
                   : void(std::memset(call.undefined + offset, 0, size));
    Shadows& shadows = *call.shadows;
    shadows.storedFrom = std::min(shadows.storedFrom, offset),
    shadows.storedTo = std::max(shadows.storedTo, offset + size);
}

void FollowUndefined(const Step& real, int code)
{
    const Before& before = *real.before;
    device::CoreRegisters core;
    core.count = before.count, core.squeezed = before.squeezed;
    device::RegisterCall call = real.call;
    call.ub = reinterpret_cast<uint64_t>(call.undefined), call.checked = false, call.undefined = nullptr,
    call.core = &core;
    call.touch = [](const void*, uint64_t, uint64_t, uint64_t) {};
    call.report = [](uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t) {};
    uint64_t operands[6];
    std::copy_n(real.operands, 6, operands);
    Register shadows[6][2];
    const char* roles = RolesIn(code);
    if (!*roles) return;
    bool hasScalar = code >= int(kFirstFormula) && real.flags & kScalar;
    if (hasScalar) operands[3] = 0;
    int halves = 1 + (real.shape.pair || real.other.pair);
    for (int i = 0; roles[i]; ++i) {
        if (roles[i] == 'a') operands[i] += call.ub - real.call.ub;
        if (roles[i] == 'h') operands[i] = 0;
        if (roles[i] == 'i') operands[i] = reinterpret_cast<uint64_t>(before.indices);
        if (roles[i] != 'r' || operands[i] == 0) continue;
        for (int half = 0; half < halves; ++half) Unfold(real, real.Reg(i) + half, shadows[i][half]);
        operands[i] = reinterpret_cast<uint64_t>(shadows[i]);
    }
    Step step{call,       operands,   real.pc,    real.path,   real.shape,
              real.other, real.flags, real.first, real.second, real.third};
    if (code >= int(kFirstFormula))
        ThroughFormula(step, code, !hasScalar && real.Reg(2) == real.Reg(3), hasScalar ? real.operands[3] : 1);
    else if (code == kCast || code == kMulsCast)
        CastUndefined(step);
    else if (code == kTruncate)
        ByElement(step, step.shape, {2});
    else if (code == kExpSub)
        ByElement(step, kFloat32, {2, 3});
    else if (code == kCarry)
        ByElement(step, step.shape, {2, 3});
    else if (code == kMultiplyLong)
        ByElement(step, step.shape, {2, 3}, {0, 4});
    else if (code == kModulus)
        ByGroup(step, step.other, step.shape.lanes);
    else if (code == kReduce)
        ByGroup(step, step.other, step.second ? kBytes / kBlock : 1);
    else if (code == kReducePairs)
        ByGroup(step, step.shape, step.shape.lanes / 2);
    else if (code == kHistogram)
        ThroughHistogram(step);
    else
        kRoutines[code](step);
    for (int i = 0; roles[i]; ++i) {
        for (int half = 0; half < halves && roles[i] == 'r' && operands[i] != 0; ++half) {
            if (shadows[i][half].home != 1) real.Reg(i)[half].undefined = Fold(real, shadows[i][half]);
        }
    }
    if (code < kStore || code > kScatter) return;
    // A shadow's unaligned store holds nothing back, so it may change more than the real one has.
    real.call.storedUndefined = true, real.call.shadows->storedFrom = 0, real.call.shadows->storedTo = call.ubBytes;
}

}  // namespace ascendsim::lanes
