// The quick way of the commonest operations: on single registers, with every lane active and every byte defined.
// It writes its result in place. If a condition fails it changes nothing, and the general routine does the work.
// The reference engine never takes it, and tests/executor/test_engines.py holds the two together.
#pragma once
#include "lanes.h"

namespace ascendsim::lanes {

// An operation's word and operands. A Step has the same, and what only the general routines need.
struct Request {
    device::RegisterCall& call;
    uint64_t word;
    const uint64_t* operands;

    uint8_t Part(int index) const { return word >> 8 * index; }
    Register& Reg(int index) const { return *reinterpret_cast<Register*>(operands[index]); }
    const Mask* MaskAt(int index) const { return reinterpret_cast<const Mask*>(operands[index]); }
};
enum WordPart { kCodePart, kShapePart, kOtherPart, kFlagsPart, kFirstPart, kSecondPart, kThirdPart };

inline uint64_t AfterOf(const Mask* mask) { return mask == nullptr ? 0 : mask->after; }

// Whether all its bytes are defined, and none stems from past the end of a buffer.
inline bool IsSound(const Register& reg) { return reg.home != 0 && reg.undefined == 0 && reg.good == kBytes; }

// Its first `top` bytes are used. Gives the time of the load that they depend on.
inline uint64_t UseSound(device::RegisterCall& call, Register& reg, int top = kBytes)
{
    if (reg.span != 0 && reg.seen < top) NoteUsedBytes(call, reg, top);
    return reg.after;
}

inline void MarkSound(Register& reg, uint64_t after)
{
    reg.home = reinterpret_cast<uint64_t>(&reg), reg.after = after, reg.undefined = 0, reg.pc = 0;
    reg.span = 0, reg.good = kBytes;
}

inline bool HasSubnormals(const uint8_t* floats)
{
    uint32_t any = 0;
    for (int i = 0; i < kBytes / 4; ++i)
        any |= (reinterpret_cast<const uint32_t*>(floats)[i] & 0x7fffffff) - 1 < 0x7fffff;
    return any;
}

// A formula on elements of four bytes. The other parameters are the formula's traits.
template <typename T, T (*lane)(T, T, T), bool accumulates, bool flushes, bool saturates, bool isTest>
bool WholeFormula(const Request& it)
{
    const Mask* mask = it.MaskAt(1);
    bool hasScalar = it.Part(kFlagsPart) & kScalar;
    if (!IsFull(mask, sizeof(T)) || it.operands[2] == 0) return false;
    Register &one = it.Reg(2), &other = hasScalar || it.operands[3] == 0 ? one : it.Reg(3);
    if (!IsSound(one) || !IsSound(other) || (accumulates && !IsSound(it.Reg(0)))) return false;
    if (saturates && std::is_integral_v<T> && it.call.control >> kIntegersSaturate & 1) return false;
    bool isFlushed = flushes && std::is_same_v<T, float> && !(it.Part(kFlagsPart) & kKeepsSubnormals);
    if (isFlushed && (hasScalar || HasSubnormals(one.bytes) || (&other != &one && HasSubnormals(other.bytes))))
        return false;

    uint64_t after = std::max(AfterOf(mask), UseSound(it.call, one));
    after = std::max(after, UseSound(it.call, other));
    if (accumulates) after = std::max(after, UseSound(it.call, it.Reg(0)));
    alignas(kBlock) T passed[isTest ? kBytes / sizeof(T) : 1];
    const T *a = reinterpret_cast<const T*>(one.bytes), *b = reinterpret_cast<const T*>(other.bytes);
    T* result = isTest ? passed : reinterpret_cast<T*>(it.Reg(0).bytes);
    if (hasScalar) {
        T scalar = __builtin_bit_cast(T, uint32_t(it.operands[3]));
#pragma GCC ivdep
        for (size_t i = 0; i < kBytes / sizeof(T); ++i) result[i] = lane(a[i], scalar, accumulates ? result[i] : T{});
    } else {
#pragma GCC ivdep
        for (size_t i = 0; i < kBytes / sizeof(T); ++i) result[i] = lane(a[i], b[i], accumulates ? result[i] : T{});
    }
    if constexpr (isTest) {
        Mask& bits = *reinterpret_cast<Mask*>(it.operands[0]);
        BitsFromWords(passed, bits.bits), bits.after = after;
    } else {
        if (isFlushed && HasSubnormals(it.Reg(0).bytes))
            FlushSubnormals(kFloat32, reinterpret_cast<float*>(result), kBytes / 4);
        MarkSound(it.Reg(0), after);
    }
    return true;
}

// In the file of their general routine.
bool WholeCast(const Request& it);
bool WholeSelect(const Request& it);
bool WholeLoad(const Request& it, uint64_t pc, uint64_t path);
bool WholeStore(const Request& it, uint64_t pc, uint64_t path);
bool WholeMask(const Request& it);

}  // namespace ascendsim::lanes
