// What a vector function reads and writes: checked against windows, merged by site, and handed to Python in pieces.
#include <algorithm>
#include <cstring>

#include "call.h"

namespace ascendsim::device {
namespace {

constexpr size_t kFirstCompaction = 1 << 18, kEndings = 1 << 12, kFirstLines = 1 << 10;
constexpr size_t kLargestCompared = 64, kLookAhead = 12, kMostWindows = 64;

inline uint64_t Mixed(uint64_t value) { return value * 0x9e3779b97f4a7c15 >> 40; }

// Threads run one after another, so the run that an access continues is often an earlier thread's.
__attribute__((noinline)) void RecordJump(Call& call, Site& site, uint64_t start, uint64_t end)
{
    std::vector<Run>& runs = site.runs;
    if (!runs.empty()) call.runEnding[Mixed(runs.back().end + site.number) % kEndings] = runs.size() - 1;
    size_t index = call.runEnding[Mixed(start + site.number) % kEndings];
    if (index < runs.size() && runs[index].end == start) {
        site.jumps = 0, runs[index].end = end;
        call.runEnding[Mixed(end + site.number) % kEndings] = index;
        return;
    }
    if (runs.size() >= site.compactAt) {
        Compact(runs);
        site.compactAt = std::max(site.compactAt, 2 * runs.size());
    }
    index = runs.size();
    bool strides = index > 1 && start - runs[index - 1].start == runs[index - 1].start - runs[index - 2].start;
    site.jumps = strides ? 0 : site.jumps + 1;
    Run& run = runs.emplace_back();
    run.start = start, run.end = end;
}

__attribute__((always_inline)) inline void Record(Call& call, Site& site, uint64_t start, uint64_t end)
{
    if (site.runs.empty()) return RecordJump(call, site, start, end);
    Run& last = site.runs.back();
    if (start - last.start > last.end - last.start) return RecordJump(call, site, start, end);
    last.end = std::max(last.end, end), site.jumps = 0;
}

inline Line& LineOf(Call& call, Site& site, uint64_t number)
{
    if (site.lineEpoch == call.lineEpoch) {
        if (site.line->number == number) return *site.line;
        Line* next = site.line + 1;
        if (next <= &call.lines.back() && next->number == number && next->generation == call.generation)
            return *(site.line = next);
    }
    site.line = &LineAt(call, number);
    site.lineEpoch = call.lineEpoch;
    return *site.line;
}

// Whether the call has already written some of a write's bytes, which this notes, or all of a read's.
__attribute__((always_inline)) inline bool Written(Call& call, Site& site, uint64_t start, uint64_t end, bool write)
{
    bool some = false, all = true;
    for (uint64_t next; start < end; start = next) {
        next = std::min(end, (start | 63) + 1);
        uint64_t bytes = ~uint64_t{0} >> (64 - (next - start)) << start % 64;
        Line& line = LineOf(call, site, start / 64);
        some |= (bytes & line.written) != 0, all &= !(bytes & ~line.written);
        if (write) line.written |= bytes;
    }
    return write ? some : all;
}

inline void EnterLatestStores(Call& call, Site& site)
{
    Written(call, site, call.latestStores.start, call.latestStores.end, true);
    call.latestStores.start = call.latestStores.end;
}

// As Written, for a function that has no threads. Most store in order, and load from other buffers.
inline bool WrittenByLanes(Call& call, Site& site, uint64_t start, uint64_t end, bool write)
{
    Run &latest = call.latestStores, &bounds = call.storeBounds;
    if (write) {
        if (start != latest.end) EnterLatestStores(call, site), latest.start = start;
        latest.end = end, bounds = {std::min(bounds.start, start), std::max(bounds.end, end)};
        return false;
    }
    if (end <= bounds.start || start >= bounds.end) return false;
    EnterLatestStores(call, site);
    return Written(call, site, start, end, false);
}

template <typename T> T& NextOf(std::vector<T*>& pool, size_t& used)
{
    if (used == pool.size()) pool.push_back(new T());
    return *pool[used++];
}

Site& SiteIn(Call& call, Space& space, uint64_t flags, uint64_t pc)
{
    Site*& first = call.buckets[pc % 256];
    for (Site* site = first; site != nullptr; site = site->next) {
        if (site->pc == pc && site->flags == flags && site->space == &space) return *site;
    }
    NoteCallers(*current, pc);
    Site& site = NextOf(call.sites, call.usedSites);
    site.pc = pc, site.flags = flags, site.number = call.usedSites - 1;
    site.space = &space, site.next = first, site.polled = false, site.compactAt = kFirstCompaction,
    site.lineEpoch = site.jumps = 0;
    site.runs.clear();
    site.undo.clear();
    return *(first = &site);
}

__attribute__((noinline)) Site& FindSite(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    for (;;) {
        for (size_t i = 0; i < call.usedSpaces; ++i) {
            for (const Window& window : call.spaces[i]->windows[flags & kWrite]) {
                if (!Holds(window, address, size)) continue;
                Site& site = SiteIn(call, *call.spaces[i], flags, pc);
                site.window = window;
                return site;
            }
        }
        ComeBack(kMiss, address, size, flags, pc);
    }
}

inline Site* KnownSite(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    Site* site = call.buckets[pc % 256];
    while (site != nullptr && !(site->pc == pc && site->flags == flags && Holds(site->window, address, size)))
        site = site->next;
    return site;
}

inline Site& SiteOf(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    Site* site = KnownSite(call, address, size, flags, pc);
    return site != nullptr ? *site : FindSite(call, address, size, flags, pc);
}

// Changes when the bytes do.
inline uint64_t Digest(uint64_t address, uint64_t size)
{
    const auto* bytes = reinterpret_cast<const uint8_t*>(address);
    uint64_t digest = 0;
    if (size == 4) return std::memcpy(&digest, bytes, 4), digest;
    for (uint32_t word; size >= 4; bytes += 4, size -= 4) {
        std::memcpy(&word, bytes, 4);
        digest = (digest << 32 | digest >> 32) * 0x9e3779b97f4a7c15 + word;
    }
    for (; size > 0; --size) digest = (digest << 8 | digest >> 56) ^ *bytes++;
    return digest;
}

__attribute__((noinline)) void KeepOldBytes(Site& site, uint64_t address, uint64_t size)
{
    auto& undo = site.undo;
    // Those of a site that writes much are not used, so a store of a register need not copy all its words.
    if (undo.size() + size / 8 > kUndoneWrites + 1) return undo.resize(kUndoneWrites + 1);
    for (uint64_t at = address; at < address + size && undo.size() <= kUndoneWrites; at += 8) {
        if (!undo.empty() && undo.back().first.start == at) continue;
        undo.push_back({{at, std::min(at + 8, address + size)}, 0});
        std::memcpy(&undo.back().second, reinterpret_cast<const char*>(at), undo.back().first.end - at);
    }
}

inline void BeforeWrite(Call& call, Site& site, uint64_t address, uint64_t size)
{
    if (size <= kLargestCompared) {
        call.pending.address = address, call.pending.size = size;
        call.pending.before = Digest(address, size);
    } else {
        ++call.version;
    }
    if (site.undo.size() <= kUndoneWrites) KeepOldBytes(site, address, size);
    site.space->written = true;
}

// If the thread has just read an index, a later thread will read one further on, and then come here with that.
// Unless it is inlined, g++ takes this for a function with no effect.
__attribute__((always_inline)) inline void PrefetchGather(const Thread& thread, const Site& site, uint64_t address,
                                                          uint64_t size)
{
    if (thread.lastReadSite == nullptr || !Holds(thread.lastReadSite->window, thread.lastRead, 4 * kLookAhead + 4))
        return;
    int32_t now, later;
    std::memcpy(&now, reinterpret_cast<const char*>(thread.lastRead), 4);
    std::memcpy(&later, reinterpret_cast<const char*>(thread.lastRead) + 4 * kLookAhead, 4);
    // A wrong guess at an address that is not mapped would cost a walk through the page tables.
    uint64_t guess = address + (int64_t{later} - now) * size;
    if (Holds(site.window, guess, size)) __builtin_prefetch(reinterpret_cast<const void*>(guess));
}

void ForgetLines(Call& call)
{
    call.usedLines = 0, ++call.lineEpoch;
    call.usedMarks = 1;
    if (++call.generation == 0) {
        call.lines.assign(kFirstLines, Line{});
        call.generation = 1;
    }
}

void ForgetUse(Space& space)
{
    space.read = space.written = space.marked = false;
    space.usedPostponed = 0;
}

__attribute__((noinline)) void GrowLines(Call& call)
{
    std::vector<Line> old(4 * call.lines.size());
    old.swap(call.lines);
    call.usedLines = 0, ++call.lineEpoch;
    for (const Line& line : old) {
        if (line.generation == call.generation) LineAt(call, line.number) = line;
    }
}

}  // namespace

Line& LineAt(Call& call, uint64_t number)
{
    if (2 * call.usedLines > call.lines.size()) GrowLines(call);
    size_t mask = call.lines.size() - 1;
    // Neighbours stay together, for the host's cache.
    for (size_t slot = Mixed(number / 8) * 8 + number % 8;; slot += 9) {
        Line& line = call.lines[slot & mask];
        if (line.generation != call.generation) {
            ++call.usedLines;
            return line = {number, 0, call.generation, 0};
        }
        if (line.number == number) return line;
    }
}

void ForgetCall(Call& call)
{
    call.runEnding.resize(kEndings);
    if (call.lines.empty() || call.lines.size() > 16 * kFirstLines) call.lines.assign(kFirstLines, Line{});
    ForgetLines(call);
    std::fill(std::begin(call.buckets), std::end(call.buckets), nullptr);
    call.usedSites = call.usedSpaces = call.version = call.handedVersion = 0;
    call.pending = {};
    call.latestStores = {}, call.storeBounds = {~uint64_t{0}, 0};
    call.races.clear();
}

inline void SettleWrite(Call& call)
{
    auto& pending = call.pending;
    if (pending.size == 0) return;
    if (pending.before != Digest(pending.address, pending.size)) {
        ++call.version;
        if (pending.race.count) NoteRace(call, pending.race);
    }
    pending.size = pending.race.count = 0;
}

__attribute__((noinline)) static void Access(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    if (size == 0 || IsPrivate(*current, address) || IsPrivate(*current->scalar, address)) return;
    if (current->scalar->heap->Holds(address, size)) return;
    if (address - reinterpret_cast<uint64_t>(ascendsim_thread_place) < sizeof ascendsim_thread_place) return;
    bool write = flags & kWrite;
    // Not at a read: both hooks of a structure's copy come before the copy.
    if (write) SettleWrite(call);
    if (Thread* thread = call.thread) {
        if (!(flags & kBulk) && address & (size - 1)) ComeBack(kMisaligned, address, size, flags, pc);
        if (++thread->accesses >= kAccessesPerTurn && (write || !(flags & kBulk))) Rest(call);
        if (flags & kVolatile && !(flags & kAtomic)) KeepStep(call);
        if (!write || flags & kAtomic) Watch(call, SiteOf(call, address, size, flags, pc), address, size);
        if (write && thread->justFenced && !(flags & kAtomic)) flags |= kAfterFence;
        if (write) thread->justFenced = false;
    } else if (call.threads == 0 && call.checked) {
        call.registers.noteScalar(call.registers, address, size, flags, pc);
    }
    Site& site = SiteOf(call, address, size, flags, pc);
    if (write) BeforeWrite(call, site, address, size);
    bool own = call.checked && site.space->written && !(flags & kAtomic) &&
               (call.threads ? Written : WrittenByLanes)(call, site, address, address + size, write);
    if (call.checked && call.thread != nullptr) CheckThread(call, site, address, size, write && own);
    // No check needs to see a read of the call's own bytes.
    if (write || !own || site.Synchronises()) Record(call, site, address, address + size);
}

// The same for a thread's plain access at a known site, which needs no wait and so keeps its window.
template <bool write>
__attribute__((noinline)) static void PlainAccess(Call& call, Site& site, uint64_t address, uint64_t size)
{
    Thread& thread = *call.thread;
    Space& space = *site.space;
    ++thread.accesses;
    if (write) {
        if (call.pending.size) SettleWrite(call);
        BeforeWrite(call, site, address, size);
    } else {
        Watch(call, site, address, size);
        if (site.jumps >= kJumpsOfAGather) PrefetchGather(thread, site, address, size);
    }
    bool own = call.checked && space.written && Written(call, site, address, address + size, write);
    if (!call.checked) {
        if (!write) thread.lastRead = address, thread.lastReadSite = &site;
    } else {
        bool mayRace = space.marked || (write ? own || space.read : space.written);
        if (mayRace || site.number >= kMostSites || !Postpone(call, site, address, size))
            CheckThread(call, site, address, size, write && own);
        else if (!write)
            space.read = true, thread.lastRead = address, thread.lastReadSite = &site;
    }
    if (!write && own) return;
    // Looking for a run that a gather's read continues would be in vain.
    if (write || site.jumps < kJumpsOfAGather || site.runs.size() >= kMostThreads)
        return Record(call, site, address, address + size);
    Run& run = site.runs.emplace_back();
    run.start = address, run.end = address + size;
}

// Most reads: of memory that the call has not written, by a thread that is not going round the same reads.
__attribute__((always_inline)) static inline void PlainRead(Call& call, Site& site, uint64_t address, uint64_t size)
{
    Thread& thread = *call.thread;
    Space& space = *site.space;
    if (space.written || space.marked || site.jumps >= kJumpsOfAGather || !call.checked || site.number >= kMostSites ||
        !Postpone(call, site, address, size)) {
        return PlainAccess<false>(call, site, address, size);
    }
    ++thread.accesses;
    Follow(thread, site, address, size);
    space.read = true, thread.lastRead = address, thread.lastReadSite = &site;
    Record(call, site, address, address + size);
}

// A volatile store at a known site, which is how many operators write their results.
__attribute__((noinline)) static void StoreAfterWait(Call& call, uint64_t address, uint64_t size, uint64_t pc)
{
    SettleWrite(call);
    Site& site = SiteOf(call, address, size, kWrite | kVolatile, pc);  // its window may have closed meanwhile
    Space& space = *site.space;
    // In a strided loop, the thread's next store is a block's worth further on.
    if (uint64_t next = address + call.threads * size; address % 64 == 0 && Holds(site.window, next, size))
        __builtin_prefetch(reinterpret_cast<const void*>(next), 1);
    BeforeWrite(call, site, address, size);
    if (call.checked) {
        bool rewrites = Written(call, site, address, address + size, true);
        if (rewrites || space.marked || space.read || site.number >= kMostSites || !HasRoomToPostpone(space))
            CheckThread(call, site, address, size, rewrites);
        else
            NoteFlag(call, site), Postpone(call, site, address, size);
    }
    Record(call, site, address, address + size);
}

// Its frame is small, since a wait copies it.
__attribute__((noinline)) static void StoreInStep(Call& call, uint64_t address, uint64_t size, uint64_t pc)
{
    ++call.thread->accesses;
    KeepStep(call);
    StoreAfterWait(call, address, size, pc);
}

__attribute__((noinline)) static void SuspectedPoll(Call& call, uint64_t address, uint64_t size, uint64_t flags,
                                                    uint64_t pc)
{
    NoteState(call);  // before any frame of ours is in its stack
    Access(call, address, size, flags, pc);
}

// With its flags fixed, this needs no frame.
template <uint64_t flags>
__attribute__((noinline)) void TouchInCall(Call& call, uint64_t address, uint64_t size, uint64_t pc)
{
    const Thread* thread = call.thread;
    if (thread == nullptr) return Access(call, address, size, flags, pc);
    if (address == call.suspect) return SuspectedPoll(call, address, size, flags, pc);
    Site* site = KnownSite(call, address, size, flags, pc);
    bool isAligned = flags & kBulk ? size != 0 : !(address & (size - 1));
    if (site == nullptr || site->polled || !isAligned || thread->accesses + 1 >= kAccessesPerTurn ||
        (flags & kWrite ? thread->justFenced : thread->watch.address == address)) {
        return Access(call, address, size, flags, pc);
    }
    if (flags & kVolatile) return StoreInStep(call, address, size, pc);
    flags& kWrite ? PlainAccess<true>(call, *site, address, size) : PlainRead(call, *site, address, size);
}

__attribute__((always_inline)) inline void TouchInCall(Call& call, uint64_t address, uint64_t size, uint64_t flags,
                                                       uint64_t pc)
{
    switch (flags) {
        case 0: return TouchInCall<0>(call, address, size, pc);
        case kBulk: return TouchInCall<kBulk>(call, address, size, pc);
        case kWrite: return TouchInCall<kWrite>(call, address, size, pc);
        case kWrite | kBulk: return TouchInCall<kWrite | kBulk>(call, address, size, pc);
        case kWrite | kVolatile: return TouchInCall<kWrite | kVolatile>(call, address, size, pc);
    }
    if (address == call.suspect && call.thread != nullptr) return SuspectedPoll(call, address, size, flags, pc);
    Access(call, address, size, flags, pc);
}

// A register load or store. Those have checked their bounds, and are no polls.
void TouchLanes(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    if (size == 0) return;
    Site& site = SiteOf(call, address, size, flags, pc);
    if (flags & kWrite) SettleWrite(call), BeforeWrite(call, site, address, size);
    bool own = call.checked && WrittenByLanes(call, site, address, address + size, flags & kWrite);
    if (flags & kWrite || !own) Record(call, site, address, address + size);
}

// For libraries that access memory on behalf of a vector function. `flags` are AccessFlags.
ASCENDSIM_EXPORT void ascendsim_touch(const void* address, size_t size, uint64_t flags, uint64_t pc)
{
    TouchInCall(*current->call, reinterpret_cast<uint64_t>(address), size, flags | kBulk, pc);
}

ASCENDSIM_EXPORT void ascendsim_call_grant(Fiber* fiber, uint64_t address, uint64_t start, uint64_t end, bool write)
{
    Call& call = *fiber->call;
    auto known = std::find_if(call.spaces.begin(), call.spaces.begin() + call.usedSpaces,
                              [address](const Space* space) { return space->address == address; });
    bool isNew = known == call.spaces.begin() + call.usedSpaces;
    Space& space = isNew ? NextOf(call.spaces, call.usedSpaces) : **known;
    if (isNew) {
        space.address = address, space.windows[0].clear(), space.windows[1].clear();
        ForgetUse(space);
    }
    if (space.windows[write].size() >= kMostWindows) space.windows[write].clear();  // they can be asked for again
    space.windows[write].push_back({address + start, address + end});
}

// The footprints and races since the last time; executor/vector_functions.py reads them. Others may run next, so the
// windows close.
ASCENDSIM_EXPORT const uint64_t* ascendsim_call_hand_over(Fiber* fiber)
{
    Call& call = *fiber->call;
    SettleWrite(call);
    std::vector<uint64_t>& words = call.handover;
    words.assign({0, call.version != call.handedVersion, call.fencedDevice, 0});
    call.handedVersion = ++call.version;
    call.latestStores = {};
    for (const Race& race : call.races) {
        if (IsExcused(race)) continue;
        ++words[3];
        words.insert(words.end(), {race.address, race.count});
        for (int i = 0; i < 2; ++i)
            words.insert(words.end(), {race.sites[i]->pc, race.sites[i]->flags, race.threads[i]});
    }
    call.races.clear();
    HandOverSites(call);
    for (size_t i = 0; i < call.usedSites; ++i) call.sites[i]->window = {};
    for (size_t i = 0; i < call.usedSpaces; ++i) call.spaces[i]->windows[0].clear(), call.spaces[i]->windows[1].clear();
    if (fiber->reason == kCrowded) {
        ForgetLines(call);
        for (size_t i = 0; i < call.usedSpaces; ++i) ForgetUse(*call.spaces[i]);
    } else if (fiber->reason != kEnded) {
        for (Line& line : call.lines) line.written = 0;
        for (size_t i = 0; i < call.usedSpaces; ++i) call.spaces[i]->marked |= call.spaces[i]->written;
    }
    words[0] = words.size();
    return words.data();
}

}  // namespace ascendsim::device
