// The threads of a block. They take turns on one stack; one that must wait has its part of that stack set aside.
#include <alloca.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "block.h"

namespace ascendsim::device {

Extents ascendsim_thread_place[4];

namespace {

// The scheduler's own calls, and signal handlers, run here while a thread's stack is being put back.
constexpr size_t kSchedulerStackBytes = 1 << 16;
constexpr uint32_t kPassesPerYield = 256;

inline void TakeLane(Call& call, uint32_t lane, bool fresh)
{
    Block& block = *call.block;
    Warp& warp = block.warps[block.warp];
    uint32_t index = block.warp * kWarpSize + lane;
    warp.ready &= ~(1u << lane), warp.unstarted &= ~(1u << lane);
    block.lane = (lane + 1) % kWarpSize;
    call.thread = &block.threads[index];
    ascendsim_thread_place[0] = block.indices[index];
    if (fresh) *call.thread = block.unused, call.thread->index = index, block.depths[index] = 0;
}

// The lane of the running warp whose turn is next, or -1.
inline int NextLane(const Block& block)
{
    const Warp& warp = block.warps[block.warp];
    uint32_t lanes = warp.ready | warp.unstarted, later = lanes & (~0u << block.lane);
    return lanes ? __builtin_ctz(later ? later : lanes) : -1;
}

// Returns only as the next lane, if that has waited just as deep in its stack. Lanes in step do, and a return is much
// faster than a jump, after which the host mispredicts every return.
__attribute__((noinline)) void SetStackAside(Call& call, Waiter& waiter)
{
    Block& block = *call.block;
    char* stack = static_cast<char*>(__builtin_dwarf_cfa());
    size_t size = block.stackBase - stack;
    waiter.stack.resize(size);
    std::memcpy(waiter.stack.data(), stack, size);
    bool hasMarks = current->variables.markedTo != 0;
    hasMarks ? SetMarksAside(current->variables, waiter.marks) : waiter.marks.marks.clear();
    int lane = NextLane(block);
    if (lane < 0 || block.warps[block.warp].unstarted >> lane & 1) _longjmp(block.scheduler, 1);
    const Waiter& next = block.waiters[block.warp * kWarpSize + lane];
    if (next.stack.size() != size) _longjmp(block.scheduler, 1);
    SettleWrite(call);
    TakeLane(call, lane, false);
    if (hasMarks) PutMarksBack(current->variables, next.marks);
    std::memcpy(stack, next.stack.data(), size);
    asm volatile("" : : : "memory");
}

// The deepest lanes go first: the others wait for them at the end of a branch or a loop.
void Converge(Call& call, uint32_t index, uint32_t among)
{
    Block& block = *call.block;
    Warp& warp = block.warps[index];
    const Waiter* waiters = &block.waiters[index * kWarpSize];
    const Waiter* first = &waiters[__builtin_ctz(among)];
    EachLane(among, [&](int lane) {
        const Waiter& waiter = waiters[lane];
        if (waiter.depth > first->depth || (waiter.depth == first->depth && waiter.pc < first->pc)) first = &waiter;
    });
    uint32_t acquiredAt = 0;
    warp.group = 0, warp.isReduced = false;
    Thread* threads = &block.threads[index * kWarpSize];
    EachLane(among, [&](int lane) {
        if (waiters[lane].depth != first->depth || waiters[lane].pc != first->pc) return;
        warp.group |= 1u << lane;
        warp.offers[lane] = waiters[lane].offer;
        acquiredAt = std::max(acquiredAt, threads[lane].acquiredAt);
    });
    if (first->pc != 0) {
        ++call.time;
        EachLane(warp.group,
                 [&](int lane) { threads[lane].acquiredAt = acquiredAt, threads[lane].knowsWarpUpTo = call.time; });
    }
    warp.converging &= ~warp.group, warp.mayGoAlone &= ~warp.group, warp.ready |= warp.group;
}

uint32_t LanesOf(const Call& call, uint32_t warp)
{
    return ~0u >> (kWarpSize - std::min(kWarpSize, call.threads - warp * kWarpSize));
}

// Tiles of several warps have barriers of their own. Their order is counted as the whole block's.
bool OpenTileBarriers(Call& call)
{
    Block& block = *call.block;
    bool opened = false;
    for (uint32_t first = 0; first < block.warpCount; ++first) {
        uint32_t size = block.warps[first].atBarrier ? block.barrierSizes[first * kWarpSize] / kWarpSize : 0;
        bool full = size != 0 && first % size == 0 && first + size <= block.warpCount;
        for (uint32_t i = first; full && i < first + size; ++i) full = block.warps[i].atBarrier == LanesOf(call, i);
        for (uint32_t i = first; full && i < first + size; ++i)
            std::swap(block.warps[i].ready, block.warps[i].atBarrier);
        opened |= full;
    }
    if (opened) call.barrierAt = ++call.time;
    return opened;
}

void OpenBarrier(Call& call)
{
    Block& block = *call.block;
    uint64_t* told = current->mailbox.results;
    uint32_t first = kMostThreads, stray = kMostThreads, arrived = 0;
    for (uint32_t index = 0; index < call.threads; ++index) {
        bool waits = block.warps[index / kWarpSize].atBarrier >> index % kWarpSize & 1;
        if (waits && first == kMostThreads) first = index;
        bool together = waits && block.waiters[index].pc == block.waiters[first].pc;
        arrived += together;
        if (!together && stray == kMostThreads) stray = index, told[3] = waits ? block.waiters[index].pc : 0;
    }
    if (stray != kMostThreads && call.checked) {
        told[0] = first, told[1] = arrived, told[2] = stray;
        ComeBack(kDiverged, 0, 0, 0, block.waiters[first].pc);
    }
    for (uint32_t i = 0; i < block.warpCount; ++i) std::swap(block.warps[i].ready, block.warps[i].atBarrier);
    for (size_t i = 0; i < call.usedSpaces; ++i) call.spaces[i]->usedPostponed = 0;
    call.barrierAt = ++call.time;
}

// Every warp has had its turn.
void EndPass(Call& call)
{
    Block& block = *call.block;
    bool resting = false, spinning = false, woken = false;
    for (uint32_t i = 0; i < block.warpCount; ++i) {
        Warp& warp = block.warps[i];
        resting |= warp.resting != 0, spinning |= warp.spinning != 0;
        woken |= warp.spinning != 0 && warp.spinningSince != call.version;
        warp.ready |= warp.resting, warp.resting = 0;
    }
    if (call.usedLines > kMostLines) Leave(kCrowded);
    if (OpenTileBarriers(call)) return;
    if (resting || woken) {
        if ((std::exchange(block.repeats, false) || woken) && ++block.passes % kPassesPerYield == 0) Leave(kYielded);
    } else if (spinning) {
        const Warp* warp =
            std::find_if(block.warps, block.warps + block.warpCount, [](Warp& each) { return each.spinning; });
        call.thread = &block.threads[(warp - block.warps) * kWarpSize + __builtin_ctz(warp->spinning)];
        ComeBack(kStalled, call.thread->watch.address, call.thread->watch.size, 0, call.thread->watch.site->pc);
    } else {
        OpenBarrier(call);
    }
}

// Chooses the next thread, and says whether it has yet to start.
bool Choose(Call& call)
{
    Block& block = *call.block;
    for (;;) {
        Warp& warp = block.warps[block.warp];
        if (int lane = NextLane(block); lane >= 0) {
            bool fresh = warp.unstarted >> lane & 1;
            TakeLane(call, lane, fresh);
            return fresh;
        }
        block.lane = 0;
        uint32_t free = warp.resting ? 0 : !warp.spinning ? warp.converging : block.lenient ? warp.mayGoAlone : 0;
        if (free) {
            Converge(call, block.warp, free);
            continue;
        }
        if (++block.warp == block.warpCount) {
            block.warp = 0;
            EndPass(call);
        }
        Warp& next = block.warps[block.warp];
        if (next.spinningSince != call.version) next.ready |= next.spinning, next.spinning = 0;
    }
}

// And the rest of its warp, while there is no other choice.
__attribute__((noinline)) void RunThread(Call& call, const void* arguments)
{
    for (Block& block = *call.block;;) {
        current->function(arguments);
        --block.live;
        // The frames above are gone if it has waited.
        if (call.thread->hasWaited) _longjmp(block.scheduler, 1);
        const Warp& warp = block.warps[block.warp];
        if (warp.ready || !warp.unstarted) return;
        SettleWrite(call);
        TakeLane(call, __builtin_ctz(warp.unstarted), true);
    }
}

__attribute__((noinline)) void StartThread(Call& call, const void* arguments)
{
    call.block->stackBase = static_cast<char*>(alloca(kSchedulerStackBytes));
    RunThread(call, arguments);
    asm volatile("");
}

__attribute__((noinline)) void Schedule(Call& call, const void* arguments)
{
    Block& block = *call.block;
    while (SettleWrite(call), block.live) {
        if (Choose(call)) {
            StartThread(call, arguments);
            continue;
        }
        Waiter& waiter = block.waiters[call.thread->index];
        std::memcpy(block.stackBase - waiter.stack.size(), waiter.stack.data(), waiter.stack.size());
        PutMarksBack(current->variables, waiter.marks);
        _longjmp(waiter.registers, 1);
    }
}

__attribute__((noinline)) uint64_t HashOfStack(const Block& block)
{
    uint64_t hash = 0;
    auto* word = static_cast<const uint64_t*>(__builtin_frame_address(0)) + 2;
    for (; word < reinterpret_cast<const uint64_t*>(block.stackBase); ++word) hash = (hash ^ *word) * 0x100000001b3;
    return hash;
}

// So that the unused words of the next frames hold nothing that changes.
__attribute__((noinline)) void ClearStackBelow()
{
    uint64_t words[32] = {};
    asm volatile("" : : "r"(words) : "memory");
}

__attribute__((noinline)) uint64_t StateOfThread(const Block& block)
{
    __builtin_unwind_init();  // puts its registers on the stack
    uint64_t hash = HashOfStack(block);
    asm volatile("" : "+r"(hash));
    return hash;
}

}  // namespace

__attribute__((noinline)) void Wait(Call& call, uint32_t Warp::* state, uint64_t pc, uint64_t offer)
{
    Block& block = *call.block;
    uint32_t index = call.thread->index;
    if (block.waiters.size() < call.threads) block.waiters.resize(call.threads);
    Waiter& waiter = block.waiters[index];
    call.thread->hasWaited = true;
    waiter.pc = pc, waiter.offer = offer, waiter.depth = block.depths[index];
    block.warps[index / kWarpSize].*state |= LaneBit(*call.thread);
    __builtin_unwind_init();  // puts the thread's registers on its stack
    if (_setjmp(waiter.registers) == 0) SetStackAside(call, waiter);
}

__attribute__((noinline)) void Repeated(Call& call, Site& site)
{
    Block& block = *call.block;
    auto& watch = call.thread->watch;
    SettleWrite(call);
    bool sameWay = watch.path == watch.lastPath, quiet = sameWay && watch.version == call.version;
    watch.lastPath = watch.path, watch.path = watch.reads = 0, watch.version = call.version;
    if (!sameWay) return;
    // A plain loop may only be reloading its bound. It is a poll if the thread's state repeats too.
    bool polls = site.Synchronises();
    if (quiet && !polls && watch.state != 0) polls = site.polled = watch.state == watch.lastState;
    watch.lastState = std::exchange(watch.state, 0);
    call.suspect = quiet && !polls && watch.repeats++ % 64 < 4 ? watch.address : 0;
    if (quiet && polls && (block.freeTries == 0 || --block.freeTries == 0)) {
        Warp& warp = block.warps[call.thread->index / kWarpSize];
        if (warp.spinningSince != call.version) warp.ready |= warp.spinning, warp.spinning = 0;
        warp.spinningSince = call.version;
        Wait(call, &Warp::spinning);
    }
    block.repeats = true;
}

void NoteState(Call& call)
{
    ClearStackBelow();
    uint64_t state = StateOfThread(*call.block);
    call.thread->watch.state = state;
}

// A warp's lanes make a volatile access together, each before any goes on to the next.
inline void KeepStep(Call& call)
{
    const Warp& warp = call.block->warps[call.thread->index / kWarpSize];
    if (warp.ready | warp.unstarted) Wait(call, &Warp::ready);
}

void Rest(Call& call)
{
    call.thread->accesses = 0;
    Wait(call, &Warp::resting);
}

void ShowThread(const Call& call)
{
    const Block& block = *call.block;
    std::copy_n(block.shape, 3, ascendsim_thread_place + 1);
    if (call.thread != nullptr) ascendsim_thread_place[0] = block.indices[call.thread->index];
}

void RunThreads(const void*)
{
    _setjmp(current->call->block->scheduler);
    Schedule(*current->call, current->arguments);
}

// `shape` is blockDim, blockIdx and gridDim; without it the function runs once, and is no thread.
ASCENDSIM_EXPORT void ascendsim_call_start(Fiber* fiber, Fiber* scalar, void (*function)(const void*),
                                           const char* arguments, size_t size, const uint32_t* shape, bool checked)
{
    if (fiber->kept == nullptr) fiber->kept = new Call();
    Call& call = *(fiber->call = fiber->kept);
    ForgetCall(call);
    call.checked = checked, call.fencedDevice = false, call.thread = nullptr, call.suspect = 0,
    call.time = call.barrierAt = 1;
    call.threads = shape ? shape[0] * shape[1] * shape[2] : 0;
    fiber->scalar = scalar, fiber->module = scalar->module, fiber->function = function;
    fiber->mailbox.storage = scalar->mailbox.storage, fiber->mailbox.pc = reinterpret_cast<uint64_t>(function) + 1;
    Prepare(*fiber, shape ? RunThreads : function, arguments, size);
    if (shape == nullptr) return;
    if (call.block == nullptr) call.block = new Block();
    Block& block = *call.block;
    std::memcpy(block.shape, shape, sizeof block.shape);
    if (std::memcmp(&block.indicesFor, shape, sizeof block.indicesFor)) {
        for (uint32_t i = 0; i < call.threads; ++i)
            block.indices[i] = {i % shape[0], i / shape[0] % shape[1], i / shape[0] / shape[1]};
        block.indicesFor = block.shape[0];
    }
    block.live = call.threads, block.warpCount = (call.threads + kWarpSize - 1) / kWarpSize;
    block.warp = block.lane = block.passes = block.freeTries = 0, block.lenient = false;
    for (uint32_t i = 0; i < block.warpCount; ++i) {
        Warp& warp = block.warps[i];
        warp.unstarted = LanesOf(call, i);
        warp.ready = warp.converging = warp.atBarrier = warp.spinning = warp.resting = warp.mayGoAlone = 0;
        call.warps[i] = {};
    }
}

// Nothing else can happen. The polls may be bounded, or may hold up lanes of their own warp.
ASCENDSIM_EXPORT void ascendsim_call_nudge(Fiber* fiber, uint64_t tries)
{
    fiber->call->block->freeTries = tries;
    fiber->call->block->lenient = true;
}

// A hash of the registers and stacks of the threads that spin. If it repeats, their loops are endless.
ASCENDSIM_EXPORT uint64_t ascendsim_call_fingerprint(Fiber* fiber)
{
    const Block& block = *fiber->call->block;
    uint64_t hash = 1;
    auto add = [&](const void* start, size_t size) {
        for (size_t i = 0; i < size; ++i) hash = (hash ^ static_cast<const uint8_t*>(start)[i]) * 0x100000001b3;
    };
    for (uint32_t warp = 0; warp < block.warpCount; ++warp) {
        EachLane(block.warps[warp].spinning, [&](int lane) {
            const Waiter& waiter = block.waiters[warp * kWarpSize + lane];
            add(waiter.registers, sizeof waiter.registers);
            add(waiter.stack.data(), waiter.stack.size());
        });
    }
    return hash | 1;
}

ASCENDSIM_EXPORT int ascendsim_call_thread(Fiber* fiber)
{
    return fiber->call->thread ? int(fiber->call->thread->index) : -1;
}

}  // namespace ascendsim::device
