// The lane library: what register-level functions compute and access. isa/reg/lane_library.py generates its tables.
#pragma once
#include <algorithm>
#include <cstring>

#include "elements.h"
#include "register_link.h"
#include "../include/ascendsim/register_layout.h"
#include "tables.h"

namespace ascendsim::lanes {

enum ControlBit {
    kFloatsOverflow = 48,
    kKeepNan = 50,
    kIntegersSaturate = 53,
    kCastsWrap = 59,
    kGlobalSaturation = 60
};
// executor/register_functions.py words these.
enum Problem {
    kOutsideUb,
    kMisaligned,
    kStorePastBuffer,
    kLoadPastBuffer,
    kHazard,
    kTailLost,
    kNotPrimed,
    kBadDistribution,
    kTooMany
};

struct Shape {
    Type type;
    bool pair;
    int size, lanes, stride;  // an element's bytes; elements; mask bits for each

    Shape(uint64_t code)
        : type(Type(code % kPair)),
          pair(code & kPair),
          size(kSizes[type]),
          lanes(kBytes << pair >> __builtin_ctz(size)),
          stride(size >> pair)
    {
    }
    int Bytes() const { return kBytes << pair; }
    bool IsSigned() const { return kSignedTypes >> type & 1; }
    bool IsInteger() const { return kIntegerTypes >> type & 1; }
};

static_assert(device::kMemoryRoutines == kScatter + 1);
constexpr uint32_t kNeverWritten = ~0u;

// What an operation may overwrite, and following its undefined bytes needs.
struct Before {
    struct {
        const Register* reg;
        uint32_t number;  // its `undefined`, or kNeverWritten
    } undefined[12];
    int usedUndefined;
    bool loadsUndefined;
    uint64_t count, squeezed;
    Register indices[2];
};

// One operation, and what its result stems from.
struct Step {
    device::RegisterCall& call;
    const uint64_t* operands;
    uint64_t pc, path;
    Shape shape, other;
    uint8_t flags, first, second, third;
    Before* before = nullptr;  // unless undefined bytes are not followed
    uint64_t after = 0, strayPc = 0;
    int good = kBytes;

    template <typename T> T* At(int index) const { return reinterpret_cast<T*>(operands[index]); }
    Register* Reg(int index) const { return At<Register>(index); }
    bool Control(ControlBit bit) const { return call.control >> bit & 1; }
};

struct alignas(32) Bytes {
    uint8_t at[2 * kBytes];
};

inline uint64_t Get(const void* bytes, int size, int index)
{
    uint64_t value = 0;
    const char* from = static_cast<const char*>(bytes) + index * size;
    size == 4   ? memcpy(&value, from, 4)
    : size == 2 ? memcpy(&value, from, 2)
    : size == 1 ? memcpy(&value, from, 1)
                : memcpy(&value, from, 8);
    return value;
}
inline void Put(void* bytes, int size, int index, uint64_t value)
{
    char* to = static_cast<char*>(bytes) + index * size;
    size == 4   ? memcpy(to, &value, 4)
    : size == 2 ? memcpy(to, &value, 2)
    : size == 1 ? memcpy(to, &value, 1)
                : memcpy(to, &value, 8);
}
// The C library's would cost more than the copy.
template <int size = kBytes> inline void CopyRegister(void* to, const void* from)
{
#pragma GCC unroll 8
    for (int i = 0; i < size / kBlock; ++i) static_cast<Words*>(to)[i] = static_cast<const Words*>(from)[i];
}
inline void CopyBytes(void* to, const void* from, uint64_t size)
{
    size == kBytes       ? CopyRegister(to, from)
    : size == kBytes / 2 ? CopyRegister<kBytes / 2>(to, from)
                         : void(std::memcpy(to, from, size));
}
inline int64_t Extended(uint64_t bits, Shape shape)
{
    return shape.IsSigned() ? int64_t(bits << (64 - 8 * shape.size)) >> (64 - 8 * shape.size) : bits;
}
inline bool Bit(const void* bits, int index) { return static_cast<const uint8_t*>(bits)[index / 8] >> index % 8 & 1; }
inline void SetBit(void* bits, int index, bool value) { static_cast<uint8_t*>(bits)[index / 8] |= value << index % 8; }
inline uint64_t FirstBits(int stride)
{
    return stride == 1 ? ~0ull : stride == 2 ? ~0ull / 3 : stride == 4 ? ~0ull / 15 : ~0ull / 255;
}

// Whether every element of `stride` bytes is active.
inline bool IsFull(const Mask* mask, int stride)
{
    return mask == nullptr || !(~(mask->bits[0] & mask->bits[1] & mask->bits[2] & mask->bits[3]) & FirstBits(stride));
}

// A mask for elements of one size: a bit for each of their bytes.
struct Active {
    uint64_t bits[4];
    int stride, top = 0;  // `top` bytes hold all the active elements

    Active(Step& step, const Mask* mask, int stride) : Active(mask, stride)
    {
        if (mask != nullptr) step.after = std::max(step.after, mask->after);
    }
    Active(const Mask* mask, int stride) : stride(stride)
    {
        if (IsFull(mask, stride)) {
            bits[0] = bits[1] = bits[2] = bits[3] = ~0ull, top = kBytes;
            return;
        }
        for (int i = 0; i < 4; ++i) {
            bits[i] = (mask->bits[i] & FirstBits(stride)) * ((1 << stride) - 1);
            if (bits[i]) top = 64 * i + 64 - __builtin_clzll(bits[i]);
        }
    }
    bool operator[](int element) const { return Bit(bits, element * stride); }
    // As `top`, for the elements that are not active.
    int TopOfRest() const
    {
        int i = 3;
        while (i >= 0 && !~bits[i]) --i;
        return i < 0 ? 0 : 64 * i + 64 - __builtin_clzll(~bits[i]);
    }
    bool All() const { return !~(bits[0] & bits[1] & bits[2] & bits[3]); }
};

// registers.cpp. A source's elements in order, of which `top` bytes (in each of a pair) matter; a result's likewise.
const uint8_t* Source(Step& step, Register* reg, Shape shape, int top, Bytes& scratch);
void Result(Step& step, Register* reg, Shape shape, const void* elements, const Active* active = nullptr);
void Result(Step& step, Mask* mask, const uint64_t* bits);
void NoteUsedBytes(device::RegisterCall& call, Register& reg, int top);
void Repeat(void* to, const void* pattern, int size, int bytes);

// numbers.cpp
void Widen(Type type, const void* from, float* to, int count);
void Narrow(Type type, const float* from, void* to, int count);
void FlushSubnormals(Type type, float* numbers, int count);
void CastUndefined(Step& step);

// undefined.cpp
void StartShadows(device::RegisterCall& call);
bool HasUndefined(const device::RegisterCall& call, uint64_t address, uint64_t size);
void Define(device::RegisterCall& call, uint64_t address, uint64_t size);
void NoteUndefined(Step& step, uint64_t address, uint64_t size);
void FollowUndefined(const Step& step, int code);

// checks.cpp
uint64_t Tick();
inline void Enter(device::RegisterCall& call);
void Report(device::RegisterCall& call, uint64_t pc, Problem problem, uint64_t address, uint64_t size, uint64_t otherPc,
            uint64_t detail);
inline void Report(Step& step, Problem problem, uint64_t address, uint64_t size, uint64_t otherPc = 0,
                   uint64_t detail = 0)
{
    Report(step.call, step.pc, problem, address, size, otherPc, detail);
}
void RequireInUb(Step& step, uint64_t address, uint64_t size, uint64_t alignment);
uint64_t BufferEnd(device::RegisterCall& call, uint64_t path, uint64_t address, uint64_t span);
inline uint64_t BufferEnd(Step& step, uint64_t address, uint64_t span)
{
    return BufferEnd(step.call, step.path, address, span);
}
bool IsInSameBuffer(const device::RegisterCall& call, uint64_t path, uint64_t address, uint64_t size);
void ReportStrayLanes(Step& step);
void NoteLoad(device::RegisterCall& call, uint64_t address, uint64_t size, uint64_t home, uint64_t time, uint64_t pc);
void CheckStoresSinceLoad(device::RegisterCall& call, const Register& reg, int start, int end);
void StoreBytes(device::RegisterCall& call, uint64_t address, const void* bytes, uint64_t size, uint64_t home,
                uint64_t after, uint64_t pc);
inline void StoreBytes(Step& step, uint64_t address, const void* bytes, uint64_t size, uint64_t home)
{
    StoreBytes(step.call, address, bytes, size, home, step.after, step.pc);
}

using Kernel = void (*)(const void* a, const void* b, const void* d, void* result, int count);
struct Request;
struct Formula {
    Kernel kernels[kTypes];
    bool (*onWholeFloats)(const Request&),
        (*onWholeIntegers)(const Request&);  // of float and int32_t, if it takes them
    bool onBits, flushes, saturates, isTest;
};
extern const Formula kFormulas[];

#define ASCENDSIM_DECLARE(name) void name(Step& step);
ASCENDSIM_ROUTINES(ASCENDSIM_DECLARE)
#define ASCENDSIM_LIST(name) name,
inline constexpr void (*kRoutines[])(Step&) = {ASCENDSIM_ROUTINES(ASCENDSIM_LIST)};

}  // namespace ascendsim::lanes
