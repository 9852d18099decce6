// What threads call through ascendsim/simt.h: barriers, fences, warp operations and atomics.
#include <cstring>

#include "block.h"

namespace ascendsim::device {
namespace {

enum Reduction { kSum, kLargest, kSmallest, kBallot };
enum Number { kSigned, kUnsigned, kFloat };

Call& RunningCall(const char* what, uint64_t pc)
{
    if (current->call == nullptr || current->call->thread == nullptr) {
        ComeBack(kNoThread, reinterpret_cast<uint64_t>(what), 0, 0, pc);
    }
    return *current->call;
}

template <typename T> uint64_t Reduce(const Warp& warp, int reduction)
{
    T values[kWarpSize], *end = values;
    EachLane(warp.group, [&](int lane) { std::memcpy(end++, &warp.offers[lane], sizeof(T)); });
    T result = values[0];
    for (T* value = values + 1; value < end; ++value) {
        bool replaces = result != result || (reduction == kLargest ? *value > result : *value < result);
        result = reduction == kSum ? result + *value : replaces ? *value : result;
    }
    return __builtin_bit_cast(uint32_t, result);
}

Warp& Exchange(const char* what, uint64_t offer, uint64_t pc)
{
    Call& call = RunningCall(what, pc);
    Wait(call, &Warp::converging, pc, offer);
    return call.block->warps[call.thread->index / kWarpSize];
}

void Gather(Call& call, uint64_t pc)
{
    call.block->warps[call.thread->index / kWarpSize].mayGoAlone |= LaneBit(*call.thread);
    Wait(call, &Warp::converging, pc);
}

}  // namespace

ASCENDSIM_EXPORT int ascendsim_thread_rank()
{
    return current->call && current->call->thread ? int(current->call->thread->index) : -1;
}

ASCENDSIM_EXPORT void ascendsim_thread_bound(uint32_t most)
{
    Call& call = RunningCall("a SIMT function", ASCENDSIM_CALLER);
    if (call.threads > most) ComeBack(kOverBound, 0, most, 0, ASCENDSIM_CALLER);
}

ASCENDSIM_EXPORT void ascendsim_thread_barrier(uint32_t tileSize)
{
    Call& call = RunningCall("a thread barrier", ASCENDSIM_CALLER);
    call.block->barrierSizes[call.thread->index] = tileSize;
    Wait(call, &Warp::atBarrier, ASCENDSIM_CALLER);
}

ASCENDSIM_EXPORT void ascendsim_thread_fence(bool device)
{
    Call& call = RunningCall("a thread fence", ASCENDSIM_CALLER);
    // The lanes of a warp fence together, so any of them may then raise a flag for all.
    uint32_t knew = call.thread->knowsWarpUpTo;
    Gather(call, ASCENDSIM_CALLER);
    call.thread->knowsWarpUpTo = knew;
    call.warps[call.thread->index / kWarpSize].fencedAt = ++call.time;
    call.thread->justFenced = true;
    call.fencedDevice |= device;
}

ASCENDSIM_EXPORT void ascendsim_thread_enter()
{
    if (current->call && current->call->thread) ++current->call->block->depths[current->call->thread->index];
}

ASCENDSIM_EXPORT void ascendsim_thread_leave()
{
    if (current->call == nullptr || current->call->thread == nullptr) return;
    Call& call = *current->call;
    --call.block->depths[call.thread->index];
    Gather(call, 0);
}

// A lane that takes no part gives arbitrary bits.
ASCENDSIM_EXPORT uint64_t ascendsim_warp_shuffle(uint64_t bits, uint32_t lane)
{
    const Warp& warp = Exchange("a warp shuffle", bits, ASCENDSIM_CALLER);
    return warp.group >> lane % kWarpSize & 1 ? warp.offers[lane % kWarpSize] : ~uint64_t{0};
}

ASCENDSIM_EXPORT uint32_t ascendsim_warp_reduce(uint32_t bits, int reduction, int number)
{
    Warp& warp = Exchange("a warp vote or reduction", bits, ASCENDSIM_CALLER);
    if (warp.isReduced) return warp.reduced;
    warp.isReduced = true;
    if (reduction == kBallot) {
        warp.reduced = 0;
        EachLane(warp.group, [&](int lane) { warp.reduced |= uint64_t{warp.offers[lane] != 0} << lane; });
        return warp.reduced;
    }
    if (number == kFloat) return warp.reduced = Reduce<float>(warp, reduction);
    return warp.reduced = number == kSigned && reduction != kSum ? Reduce<int32_t>(warp, reduction)
                                                                 : Reduce<uint32_t>(warp, reduction);
}

// Begins an atomic. No other thread runs before the caller has stored the new value. An exchange `overwrites`.
ASCENDSIM_EXPORT void ascendsim_thread_atomic(void* address, size_t size, bool overwrites)
{
    Call& call = RunningCall("a SIMT atomic", ASCENDSIM_CALLER);
    auto at = reinterpret_cast<uint64_t>(address);
    uint64_t flags = kWrite | kAtomic | (overwrites ? kVolatile : 0);
    if (IsPrivate(*current, at) || (size == 8 && at >> 32 == current->mailbox.storage >> 32)) {
        ComeBack(kBadAtomic, at, size, flags, ASCENDSIM_CALLER);
    }
    TouchInCall(call, at, size, flags, ASCENDSIM_CALLER);
}

// 0 for device memory, 1 for UB, 2 for a thread's own.
ASCENDSIM_EXPORT int ascendsim_space_of(const volatile void* address)
{
    auto at = reinterpret_cast<uint64_t>(address);
    return IsPrivate(*current, at) ? 2 : at >> 32 == current->mailbox.storage >> 32;
}

}  // namespace ascendsim::device
