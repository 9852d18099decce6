// What the compiler for dav-3510 knows of SIMT with no include, and what the simt_api headers are built on.
#pragma once
#include "ascendsim/generated/simt_private.h"
#include "ascendsim/vector_call.h"

#define __BISHENG_CCEC__ 1  // acl_rt.h then leaves dim3 to the compiler

struct dim3 {
    uint32_t x, y, z;
    constexpr dim3(uint32_t wide = 1, uint32_t high = 1, uint32_t deep = 1) : x(wide), y(high), z(deep) {}
};
namespace cce {
using ::dim3;
}

// With no constructor and constant to each thread, so that g++ does not trace reading it.
struct ascendsim_extents {
    uint32_t x, y, z;
    ASCENDSIM_INLINE operator dim3() const { return {x, y, z}; }
};
ASCENDSIM_DEVICE_CALL const ascendsim_extents ascendsim_thread_place[4];
static constexpr const ascendsim_extents &threadIdx = ascendsim_thread_place[0], &blockDim = ascendsim_thread_place[1],
                                         &blockIdx = ascendsim_thread_place[2], &gridDim = ascendsim_thread_place[3];
constexpr int32_t warpSize = 32;

ASCENDSIM_DEVICE_CALL int ascendsim_thread_rank();  // in its block; -1 on the scalar unit
ASCENDSIM_DEVICE_CALL void ascendsim_thread_bound(uint32_t most);
ASCENDSIM_DEVICE_CALL void ascendsim_thread_barrier(uint32_t tileSize);
ASCENDSIM_DEVICE_CALL void ascendsim_thread_fence(bool device);
ASCENDSIM_DEVICE_CALL void ascendsim_thread_enter();
ASCENDSIM_DEVICE_CALL void ascendsim_thread_leave();
ASCENDSIM_DEVICE_CALL void ascendsim_thread_atomic(const volatile void* address, size_t size, bool overwrites);
ASCENDSIM_DEVICE_CALL uint64_t ascendsim_warp_shuffle(uint64_t bits, uint32_t lane);
ASCENDSIM_DEVICE_CALL uint32_t ascendsim_warp_reduce(uint32_t bits, int reduction, int number);
ASCENDSIM_DEVICE_CALL int ascendsim_space_of(const volatile void* address);

#include "ascendsim/generated/short_vectors.h"

namespace ascendsim {

struct SimtShape;
template <typename Thread> ASCENDSIM_INLINE void RunSimtKernel(const SimtShape&, Thread thread)
{
    CallOnVectorPipe(kKernelThreads, thread);  // the machine has the shape from the launch
}

}  // namespace ascendsim

namespace ascendsim::simt {

// The translator puts this first in each SIMT function.
template <int64_t most> ASCENDSIM_INLINE void LaunchBound()
{
    static_assert(most >= 1 && most <= 2048, "__launch_bounds__ takes 1 to 2048 threads");
    if (ascendsim_thread_rank() <= 0) ascendsim_thread_bound(most);
}

// The translator puts one around each branch and loop that has a warp operation in it: lanes leave it together.
struct Together {
    ASCENDSIM_INLINE Together() { ascendsim_thread_enter(); }
    ASCENDSIM_INLINE ~Together() { ascendsim_thread_leave(); }
};

template <typename T> using Plain = std::remove_cv_t<T>;
template <typename T, typename... Choices> constexpr bool kAmong = (std::is_same_v<T, Choices> || ...);

enum AtomicKind { kAdd, kSub, kExch, kMax, kMin, kInc, kDec, kCas, kAnd, kOr, kXor };

template <AtomicKind kind, typename T> constexpr bool HasAtomic()
{
    if (std::is_integral_v<T>) return sizeof(T) >= 4 && (std::is_unsigned_v<T> || (kind != kInc && kind != kDec));
    if (kAmong<T, half, bfloat16_t>) return kind == kAdd || kind == kMax || kind == kMin;
    return kAmong<T, float, half2, bfloat16x2_t> && (kind <= kMin || kind == kCas);
}

template <AtomicKind kind, typename T> ASCENDSIM_INLINE T Combined(T old, T value)
{
    if constexpr (kind == kExch)
        return value;
    else if constexpr (kAmong<T, half2, bfloat16x2_t>)
        return {Combined<kind>(old.x, value.x), Combined<kind>(old.y, value.y)};
    else if constexpr (kind == kAdd)
        return old + value;
    else if constexpr (kind == kSub)
        return old - value;
    else if constexpr (kind == kMax)
        return value > old ? value : old;
    else if constexpr (kind == kMin)
        return value < old ? value : old;
    else if constexpr (kind == kInc)
        return old >= value ? 0 : old + 1;
    else if constexpr (kind == kDec)
        return old == 0 || old > value ? value : old - 1;
    else if constexpr (kind == kAnd)
        return old & value;
    else if constexpr (kind == kOr)
        return old | value;
    else
        return old ^ value;
}

template <typename Bits> ASCENDSIM_UNTRACED Bits Peek(const volatile void* address)
{
    return *static_cast<const volatile Bits*>(address);
}
template <typename Bits> ASCENDSIM_UNTRACED void Poke(volatile void* address, Bits bits)
{
    *static_cast<volatile Bits*>(address) = bits;
}

// The C API has the same atomics on the scalar unit, whose compare-and-swap serves for them all.
template <AtomicKind kind, typename T> T ScalarAtomic(volatile void* address, T value, T expected)
{
    using Bits = Unsigned<sizeof(T)>;
    for (Bits guess = BitsOf(expected);;) {
        Bits wanted = BitsOf(Combined<kind == kCas ? kExch : kind>(FromBits<T>(guess), value));
        Bits held = AscendC::AtomicCas<Bits>((Bits*)address, guess, wanted);
        if (held == guess || kind == kCas) return FromBits<T>(held);
        guess = held;
    }
}

template <AtomicKind kind, typename T>
ASCENDSIM_INLINE Plain<T> Atomic(T* address, Plain<T> value, Plain<T> expected = {})
{
    static_assert(HasAtomic<kind, Plain<T>>(), "the chip has no such atomic for this type");
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 4) {
        if (ascendsim_thread_rank() < 0) return ScalarAtomic<kind, Plain<T>>(address, value, expected);
    }
    ascendsim_thread_atomic(address, sizeof(T), kind == kExch);
    auto old = FromBits<Plain<T>>(Peek<Unsigned<sizeof(T)>>(address));
    if constexpr (kind != kCas)
        Poke<Unsigned<sizeof(T)>>(address, BitsOf(Combined<kind>(old, value)));
    else if (BitsOf(old) == BitsOf(expected))
        Poke<Unsigned<sizeof(T)>>(address, BitsOf(value));
    return old;
}

enum Reduction { kSum, kLargest, kSmallest, kBallot };
enum ShuffleKind { kIndex, kUp, kDown, kButterfly };

ASCENDSIM_INLINE uint32_t Lane() { return ascendsim_thread_rank() % warpSize; }
ASCENDSIM_INLINE uint32_t Ballot(bool vote) { return ascendsim_warp_reduce(vote, kBallot, 1); }

// Integers narrower than int are promoted, as overloads would have it.
template <typename T> using Promoted = std::conditional_t<std::is_integral_v<T> && sizeof(T) < 4, int32_t, T>;

template <Reduction reduction, typename T> ASCENDSIM_INLINE T Reduce(T value)
{
    static_assert(kAmong<T, int32_t, uint32_t, float, half>, "warp reductions take int32_t, uint32_t, float or half");
    if constexpr (std::is_integral_v<T>)
        return ascendsim_warp_reduce(value, reduction, std::is_unsigned_v<T>);
    else
        return FromBits<float>(ascendsim_warp_reduce(BitsOf(float(value)), reduction, 2));
}

template <ShuffleKind kind, typename T> ASCENDSIM_INLINE T Shuffle(T value, uint32_t operand, uint32_t width)
{
    if (width < 1 || width > warpSize || width & (width - 1)) BadShuffleWidth(width);
    uint32_t lane = Lane(), first = lane & -width, source = first + operand % width;
    if (kind == kUp) source = lane - first >= operand ? lane - operand : lane;
    if (kind == kDown) source = operand < first + width - lane ? lane + operand : lane;
    if (kind == kButterfly) source = (lane ^ operand) < first + width ? lane ^ operand : lane;
    return FromBits<T>(ascendsim_warp_shuffle(BitsOf(value), source));
}

}  // namespace ascendsim::simt

#include "ascendsim/generated/simt_threads.h"

template <auto function, typename... Arguments>
ASCENDSIM_INLINE void asc_vf_call(dim3 threads, Arguments&&... arguments)
{
#ifndef __DAV_CUBE__
    ascendsim::CallOnVectorPipe(ascendsim::kThreads, ascendsim::Bound<function>::To(arguments...), threads.x, threads.y,
                                threads.z);
#endif
}

namespace AscendC::Simt {
template <auto function, typename... Arguments> ASCENDSIM_INLINE void VF_CALL(Dim3 threads, Arguments&&... arguments)
{
    ::asc_vf_call<function>(threads, arguments...);
}
}  // namespace AscendC::Simt
