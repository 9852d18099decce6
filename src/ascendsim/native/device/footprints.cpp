// What a vector function reads and writes: checked against windows, merged by site, and handed to Python in pieces.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "call.h"

namespace ascendsim::device {
namespace {

constexpr size_t kFirstCompaction = 1 << 18, kEndings = 1 << 12, kFirstLines = 1 << 10;
constexpr size_t kUndoneWrites = 128, kUndoneExtent = 4096, kSortedAtHandover = 256, kLargestCompared = 64;

inline uint64_t Mixed(uint64_t value) { return value * 0x9e3779b97f4a7c15 >> 40; }

inline bool StartsBefore(const Run& one, const Run& other) { return one.start < other.start; }

void Compact(std::vector<Run>& runs)
{
    if (!std::is_sorted(runs.begin(), runs.end(), StartsBefore)) {
        std::sort(runs.begin(), runs.end(), [](const Run& one, const Run& other) { return one.start < other.start; });
    }
    size_t last = 0;
    for (const Run& run : runs) {
        if (run.start > runs[last].end) runs[++last] = run;
        runs[last].end = std::max(runs[last].end, run.end);
    }
    runs.resize(last + 1);
}

// Threads run one after another, so the run that an access continues is often an earlier thread's.
inline void Record(Call& call, Site& site, uint64_t start, uint64_t end)
{
    std::vector<Run>& runs = site.runs;
    size_t index = runs.size() - 1;
    if (runs.empty() || start - runs[index].start > runs[index].end - runs[index].start) {
        index = call.runEnding[Mixed(start + site.number) % kEndings];
        if (index >= runs.size() || runs[index].end != start) {
            if (runs.size() >= site.compactAt) {
                Compact(runs);
                site.compactAt = std::max(site.compactAt, 2 * runs.size());
            }
            index = runs.size();
            runs.emplace_back().start = start;
        }
    }
    if (end < runs[index].end) return;
    runs[index].end = end;
    call.runEnding[Mixed(end + site.number) % kEndings] = index;
}

// Whether the call has already written some of a write's bytes, which this notes, or all of a read's.
inline bool Written(Call& call, uint64_t start, uint64_t end, bool write)
{
    bool some = false, all = true;
    for (uint64_t next; start < end; start = next) {
        next = std::min(end, (start | 63) + 1);
        uint64_t bytes = ~uint64_t{0} >> (64 - (next - start)) << start % 64;
        Line& line = LineAt(call, start / 64);
        some |= (bytes & line.written) != 0, all &= !(bytes & ~line.written);
        if (write) line.written |= bytes;
    }
    return write ? some : all;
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
    Site& site = NextOf(call.sites, call.usedSites);
    site.pc = pc, site.flags = flags, site.number = call.usedSites - 1;
    site.space = &space, site.next = first, site.polled = false, site.compactAt = kFirstCompaction;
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

inline Site& SiteOf(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    for (Site* site = call.buckets[pc % 256]; site != nullptr; site = site->next) {
        if (site->pc == pc && site->flags == flags && Holds(site->window, address, size)) return *site;
    }
    return FindSite(call, address, size, flags, pc);
}

// Changes when the bytes do.
inline uint64_t Digest(uint64_t address, uint64_t size)
{
    const auto* bytes = reinterpret_cast<const uint8_t*>(address);
    uint64_t digest = 0;
    for (uint32_t word; size >= 4; bytes += 4, size -= 4) {
        std::memcpy(&word, bytes, 4);
        digest = (digest << 32 | digest >> 32) * 0x9e3779b97f4a7c15 + word;
    }
    for (; size > 0; --size) digest = (digest << 8 | digest >> 56) ^ *bytes++;
    return digest;
}

void BeforeWrite(Call& call, Site& site, uint64_t address, uint64_t size)
{
    if (size <= kLargestCompared) {
        call.pending.address = address, call.pending.size = size;
        call.pending.before = Digest(address, size);
    } else {
        ++call.version;
    }
    auto& undo = site.undo;
    for (uint64_t at = address; at < address + size && undo.size() <= kUndoneWrites; at += 8) {
        if (!undo.empty() && undo.back().first.start == at) continue;
        undo.push_back({{at, std::min(at + 8, address + size)}, 0});
        std::memcpy(&undo.back().second, reinterpret_cast<const char*>(at), undo.back().first.end - at);
    }
}

// The bytes from the site's first to its last as they were before it wrote, if few enough to have been kept.
void HandOverPrevious(const Site& site, std::vector<uint64_t>& words)
{
    uint64_t start = site.runs.front().start, extent = site.runs.back().end - start;
    bool kept = !site.undo.empty() && site.undo.size() <= kUndoneWrites && extent <= kUndoneExtent;
    words.push_back(kept ? extent : 0);
    if (!kept) return;
    size_t first = words.size();
    words.resize(first + (extent + 7) / 8);
    auto* bytes = reinterpret_cast<char*>(&words[first]);
    std::memcpy(bytes, reinterpret_cast<const char*>(start), extent);
    for (auto undo = site.undo.rbegin(); undo != site.undo.rend(); ++undo) {
        std::memcpy(bytes + (undo->first.start - start), &undo->second, undo->first.end - undo->first.start);
    }
}

// Pieces of one width: evenly spaced, or else each at a listed offset in the space.
void HandOver(Site& site, std::vector<uint64_t>& words)
{
    std::vector<Run>& runs = site.runs;
    // Sorting the reads of a gather would cost more than making them.
    bool sparse = !(site.flags & kWrite) && runs.size() > kSortedAtHandover && runs[0].end - runs[0].start <= 8 &&
                  !std::is_sorted(runs.begin(), runs.end(), StartsBefore);
    if (!sparse) Compact(runs);
    uint64_t width = runs[0].end - runs[0].start, stride = runs.size() > 1 ? runs[1].start - runs[0].start : 0;
    bool even = !sparse;
    for (size_t i = 1; i < runs.size(); ++i) {
        uint64_t length = runs[i].end - runs[i].start;
        even = even && length == width && runs[i].start - runs[i - 1].start == stride;
        if (length != width) width = std::gcd(width, length);
    }
    words.insert(words.end(), {site.pc, site.flags | site.polled * kPolled, site.space->address, width});
    if (even) {
        words.insert(words.end(), {runs[0].start - site.space->address, stride, runs.size(), 0});
    } else {
        words.insert(words.end(), {0, 0, 0, 0});
        size_t first = words.size();
        for (const Run& run : runs) {
            for (uint64_t at = run.start; at < run.end; at += width) words.push_back(at - site.space->address);
        }
        words[first - 1] = words.size() - first;
    }
    HandOverPrevious(site, words);
    runs.clear();
    site.undo.clear();
}

void ForgetLines(Call& call)
{
    call.usedLines = 0;
    call.usedMarks = 1;
    if (++call.generation == 0) {
        call.lines.assign(kFirstLines, Line{});
        call.generation = 1;
    }
}

void ForgetUse(Space& space)
{
    space.read = space.written = space.marked = false;
    space.postponed.clear();
}

__attribute__((noinline)) void GrowLines(Call& call)
{
    std::vector<Line> old(4 * call.lines.size());
    old.swap(call.lines);
    call.usedLines = 0;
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
    call.races.clear();
}

void SettleWrite(Call& call)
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
    if (address - reinterpret_cast<uint64_t>(ascendsim_thread_place) < sizeof ascendsim_thread_place) return;
    __builtin_prefetch(reinterpret_cast<const void*>(address));  // a gather's wait for memory then overlaps the checks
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
    } else if (call.threads == 0 && call.checked && !(flags & kBulk)) {
        call.registers.noteScalar(call.registers, address, size, write, pc);
    }
    Site& site = SiteOf(call, address, size, flags, pc);
    if (write) BeforeWrite(call, site, address, size);
    if (write) site.space->written = true;
    bool own = call.checked && site.space->written && !(flags & kAtomic) && Written(call, address, address + size, write);
    if (call.checked && call.thread != nullptr) CheckThread(call, site, address, size, write && own);
    // No check needs to see a read of the call's own bytes.
    if (write || !own || site.Synchronises()) Record(call, site, address, address + size);
}

void TouchInCall(Call& call, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    if (address == call.suspect && call.thread != nullptr) NoteState(call);  // before any frame of ours is in its stack
    Access(call, address, size, flags, pc);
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
    space.windows[write].push_back({address + start, address + end});
}

// The footprints and races since the last time; native/vector_calls.py reads them. Others may run next, so the
// windows close.
ASCENDSIM_EXPORT const uint64_t* ascendsim_call_hand_over(Fiber* fiber)
{
    Call& call = *fiber->call;
    SettleWrite(call);
    std::vector<uint64_t>& words = call.handover;
    words.assign({0, call.version != call.handedVersion, call.fencedDevice, 0});
    call.handedVersion = ++call.version;
    for (const Race& race : call.races) {
        if (IsExcused(race)) continue;
        ++words[3];
        words.insert(words.end(), {race.address, race.count});
        for (int i = 0; i < 2; ++i) words.insert(words.end(), {race.sites[i]->pc, race.sites[i]->flags, race.threads[i]});
    }
    call.races.clear();
    for (size_t i = 0; i < call.usedSites; ++i) {
        if (!call.sites[i]->runs.empty()) HandOver(*call.sites[i], words);
        call.sites[i]->window = {};
    }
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
