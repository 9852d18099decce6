// A vector function: native code that the vector pipe runs, on a fiber of its own, as one thread or as a block of them.
// The sources of this folder are compiled as one unit, so an inline function may be defined in any of them.
#pragma once
#include <cstdint>
#include <vector>

#include "fiber.h"

namespace ascendsim::device {

constexpr uint32_t kWarpSize = 32, kMostThreads = 2048;
// Beyond this many lines a block hands over its footprints and forgets them, which bounds its memory.
constexpr size_t kMostLines = 1 << 17;
// Threads that stride through an array take turns, so that they share the host's cache as they would the chip's.
constexpr uint32_t kAccessesPerTurn = 128;
constexpr uint32_t kLongestWatch = 1024;
constexpr uint32_t kJumpsOfAGather = 64;
constexpr size_t kMostSites = 1 << 12, kUndoneWrites = 128;

struct Extents {
    uint32_t x, y, z;
};
ASCENDSIM_EXPORT Extents ascendsim_thread_place[4];  // threadIdx, blockDim, blockIdx and gridDim

struct Run {
    uint64_t start, end;
};

struct Line;

// The accesses of one code address, of one kind, to one allocation or buffer.
struct Site {
    uint64_t pc;
    uint32_t flags, number;  // as the hook gave them; its place among the call's sites
    Window window;
    struct Space* space;
    Site* next;  // with the same hash
    bool polled;
    size_t compactAt;
    uint32_t jumps;  // how many of its latest reads in a row have followed no run and no stride
    Line* line;  // that it last accessed, perhaps; see LineOf
    size_t lineEpoch;
    std::vector<Run> runs;  // since the last handover
    std::vector<std::pair<Run, uint64_t>> undo;  // what its first few writes overwrote

    bool Synchronises() const { return polled || (flags & (kVolatile | kAtomic | kAfterFence)); }
};

// One access to a word, as the race check remembers it.
struct Mark {
    uint64_t time : 32, thread : 16, site : 12, bytes : 4;
};

// Whole fields, since storing a bit field would first wait for the cold memory that it goes to.
struct Postponed {
    uint32_t addressLow;
    uint16_t addressHigh, size;
    uint32_t time;
    uint16_t thread, site;
};

struct Space {
    uint64_t address;
    bool read, written, marked;
    std::vector<Window> windows[2];
    std::vector<Postponed> postponed;  // while it is only read, or each byte written once, nothing can race
    size_t usedPostponed;
};

struct Thread {
    uint32_t index, accesses;
    uint32_t knowsWarpUpTo, acquiredAt;  // in the call's time
    bool justFenced, hasWaited;
    // A read that it may be repeating, and what it has read since: a poll comes back to it by the same way.
    struct {
        const Site* site;
        uint64_t address, path, lastPath, state, lastState, version;
        uint32_t size, reads, patience, repeats;
    } watch;
    Site* lastReadSite;
    uint64_t lastRead;
};

// When a warp last fenced, and up to when a flag has published its writes and its reads.
struct WarpOrder {
    uint32_t fencedAt, writesPublished, readsPublished;
};

struct Race {
    uint64_t address, count;
    const Site* sites[2];  // the earlier access, the later one
    uint32_t threads[2];
};

// Sixty-four bytes that the call has touched.
struct Line {
    uint64_t number, written;  // which bytes, since the last handover
    uint32_t generation, marks;  // where its marks are, or 0
};

struct Call {
    uint32_t threads;  // 0 for a function that is no block of threads
    bool checked, fencedDevice;
    Thread* thread;
    uint64_t suspect;  // the address that the running thread may be polling with plain reads
    uint32_t time, barrierAt;
    uint64_t version, handedVersion;  // rises whenever memory changes
    WarpOrder warps[kMostThreads / kWarpSize];

    // The latest write, until it is known what it changed.
    struct {
        uint64_t address, size, before;
        Race race;
    } pending;

    Site* buckets[256];
    std::vector<Site*> sites;
    std::vector<Space*> spaces;
    size_t usedSites, usedSpaces;
    std::vector<Line> lines;
    size_t usedLines, lineEpoch;  // the latter rises whenever lines move or are forgotten
    uint32_t generation;
    std::vector<Mark> marks;
    size_t usedMarks;
    std::vector<Race> races;
    std::vector<uint32_t> runEnding;  // by a hash of an address: a run that may end there
    std::vector<uint64_t> handover;
    struct Block* block;
    RegisterCall registers;
    Run latestStores, storeBounds;  // of registers; the former are adjacent, and not yet in `lines`
};

// footprints.cpp
void ForgetCall(Call& call);
inline void TouchInCall(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc);
void TouchLanes(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc);
inline void SettleWrite(Call& call);
Line& LineAt(Call& call, uint64_t number);

// handover.cpp
void Compact(std::vector<Run>& runs);
void HandOverSites(Call& call);

// thread_races.cpp
void CheckThread(Call& call, Site& site, uint64_t address, uint64_t size, bool rewrites);
void NoteRace(Call& call, const Race& race);
bool IsExcused(const Race& race);

// threads.cpp
void RunThreads(const void* arguments);
void Repeated(Call& call, Site& site);
void NoteState(Call& call);
inline void KeepStep(Call& call);
void Rest(Call& call);
void ShowThread(const Call& call);

inline void Follow(Thread& thread, const Site& site, uint64_t address, uint64_t size)
{
    auto& watch = thread.watch;
    watch.path = (watch.path + address) * 0x100000001b3;
    // Brent's search for a cycle, which prefers a read that is made to be polled.
    if (++watch.reads > watch.patience || (site.Synchronises() && !watch.site->Synchronises())) {
        watch.site = &site, watch.address = address, watch.size = size, watch.reads = 0, watch.lastPath = 1;
        watch.patience = watch.patience < kLongestWatch / 2 ? 2 * watch.patience + 2 : kLongestWatch;
    }
}

inline void Watch(Call& call, Site& site, uint64_t address, uint64_t size)
{
    const auto& watch = call.thread->watch;
    if (watch.address == address && watch.site == &site) return Repeated(call, site);
    Follow(*call.thread, site, address, size);
}

// The running thread makes an access that synchronises.
inline void NoteFlag(Call& call, const Site& site)
{
    ++call.time;
    if (!(site.flags & kWrite) || site.flags & kAtomic) call.thread->acquiredAt = call.time;
    WarpOrder& warp = call.warps[call.thread->index / kWarpSize];
    if (site.flags & kWrite) warp.writesPublished = warp.fencedAt, warp.readsPublished = call.time;
}

inline bool HasRoomToPostpone(const Space& space) { return space.usedPostponed != space.postponed.size(); }

// False if there is no room.
inline bool Postpone(const Call& call, const Site& site, uint64_t address, uint64_t size)
{
    Space& space = *site.space;
    if (!HasRoomToPostpone(space)) return false;
    space.postponed[space.usedPostponed++] = {
        uint32_t(address), uint16_t(address >> 32),      uint16_t(size < 0xffff ? size : 0xffff),
        call.time,         uint16_t(call.thread->index), uint16_t(site.number)};
    return true;
}

}  // namespace ascendsim::device
