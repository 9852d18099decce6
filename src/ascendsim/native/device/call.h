// A vector function: native code that the vector pipe runs, on a fiber of its own, as one thread or as a block of them.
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

struct Extents {
    uint32_t x, y, z;
};
ASCENDSIM_EXPORT Extents ascendsim_thread_place[4];  // threadIdx, blockDim, blockIdx and gridDim

struct Run {
    uint64_t start, end;
};

// The accesses of one code address, of one kind, to one allocation or buffer.
struct Site {
    uint64_t pc;
    uint32_t flags, number;  // as the hook gave them; its place among the call's sites
    Window window;
    struct Space* space;
    Site* next;  // with the same hash
    bool polled;
    size_t compactAt;
    std::vector<Run> runs;                   // since the last handover
    std::vector<std::pair<Run, uint64_t>> undo;  // what its first few writes overwrote

    bool Synchronises() const { return polled || (flags & (kVolatile | kAtomic | kAfterFence)); }
};

// One access to a word, as the race check remembers it.
struct Mark {
    uint64_t time : 32, thread : 16, site : 12, bytes : 4;
};

struct Postponed {
    Postponed(uint64_t address, uint64_t size, Mark mark) : address(address), size(size), mark(mark) {}
    uint64_t address : 48, size : 16;
    Mark mark;
};

struct Space {
    uint64_t address;
    bool read, written, marked;
    std::vector<Window> windows[2];
    std::vector<Postponed> postponed;  // while it is only read, or each byte written once, nothing can race
};

struct Thread {
    uint32_t index, accesses;
    uint32_t knowsWarpUpTo, acquiredAt;  // in the call's time
    bool justFenced;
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
    size_t usedLines;
    uint32_t generation;
    std::vector<Mark> marks;
    size_t usedMarks;
    std::vector<Race> races;
    std::vector<uint32_t> runEnding;  // by a hash of an address: a run that may end there
    std::vector<uint64_t> handover;
    struct Block* block;
    RegisterCall registers;
};

// footprints.cpp
void ForgetCall(Call& call);
void TouchInCall(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc);
void SettleWrite(Call& call);
Line& LineAt(Call& call, uint64_t number);

// thread_races.cpp
void CheckThread(Call& call, Site& site, uint64_t address, uint64_t size, bool rewrites);
void NoteRace(Call& call, const Race& race);
bool IsExcused(const Race& race);

// threads.cpp
void RunThreads(const void* arguments);
void Watch(Call& call, Site& site, uint64_t address, uint64_t size);
void NoteState(Call& call);
void KeepStep(Call& call);
void Rest(Call& call);
void ShowThread(const Call& call);

}  // namespace ascendsim::device
