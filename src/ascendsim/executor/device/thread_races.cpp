// Races among the threads of one block. check/threads.py states the rules, and applies them to Python's threads.
#include <algorithm>

#include "call.h"

namespace ascendsim::device {
namespace {

constexpr size_t kMarksPerWord = 4, kMarksPerLine = 16 * kMarksPerWord, kMostMarks = 1 << 24;
constexpr size_t kMostPostponed = 1 << 20, kMostRaces = 256;

Mark* MarksOf(Call& call, uint64_t word)
{
    Line& line = LineAt(call, word / 16);
    if (line.marks == 0) {
        size_t end = (call.usedMarks + 1) * kMarksPerLine;
        if (end > kMostMarks) return nullptr;
        if (end > call.marks.size()) call.marks.resize(std::min(2 * end, kMostMarks));
        line.marks = call.usedMarks++;
        std::fill_n(&call.marks[line.marks * kMarksPerLine], kMarksPerLine, Mark{});
    }
    return &call.marks[line.marks * kMarksPerLine + word % 16 * kMarksPerWord];
}

inline bool IsBefore(const Call& call, const Mark& mark, bool wrote)
{
    const Thread& thread = *call.thread;
    if (mark.thread == thread.index) return true;
    if (mark.thread / kWarpSize == thread.index / kWarpSize && mark.time < thread.knowsWarpUpTo) return true;
    const WarpOrder& warp = call.warps[mark.thread / kWarpSize];
    return mark.time < thread.acquiredAt && mark.time < (wrote ? warp.writesPublished : warp.readsPublished);
}

// With `site`, which is the running thread's, also weighs the access against the word's marks.
inline void Remember(Call& call, uint64_t word, Mark now, const Site* site)
{
    Mark* marks = MarksOf(call, word);
    if (marks == nullptr) return;
    bool write = site != nullptr && site->flags & kWrite;
    Mark *spare = nullptr, *lastReader = nullptr;
    for (Mark* mark = marks; mark < marks + kMarksPerWord; ++mark) {
        if (mark->time < call.barrierAt) {
            spare = mark;
            continue;
        }
        const Site& other = *call.sites[mark->site];
        bool wrote = other.flags & kWrite;
        if (mark->bytes & now.bytes && (write || wrote) && site != nullptr && !IsBefore(call, *mark, wrote)) {
            Race race = {word * 4 + __builtin_ctz(mark->bytes & now.bytes),
                         1,
                         {&other, site},
                         {uint32_t(mark->thread), uint32_t(now.thread)}};
            if (!write && other.flags & kAfterFence) {
                call.thread->acquiredAt = ++call.time;
            } else if (!IsExcused(race)) {
                bool mayChangeNothing = write && call.pending.size;
                mayChangeNothing ? void(call.pending.race = race) : NoteRace(call, race);
            }
        }
        bool covered = !(mark->bytes & ~now.bytes);
        // A plain write stands for all before it; any other access only for its like, and an atomic for its own read.
        bool plainWrite = write && !site->Synchronises(), own = mark->thread == now.thread;
        if (covered && (plainWrite || (own && !wrote) || (write && wrote && other.Synchronises()))) {
            mark->time = 0;
            spare = mark;
        } else if (!wrote && (lastReader == nullptr || mark->thread > lastReader->thread)) {
            lastReader = mark;
        }
    }
    *(spare ? spare : lastReader ? lastReader : marks + now.thread % kMarksPerWord) = now;
}

inline void RememberBytes(Call& call, uint64_t address, uint64_t size, Mark mark, const Site* site)
{
    for (uint64_t end = address + size, next; address < end; address = next) {
        next = std::min(end, (address | 3) + 1);
        mark.bytes = ((1 << (next - address)) - 1) << address % 4;
        Remember(call, address / 4, mark, site);
    }
}

}  // namespace

bool IsExcused(const Race& race)
{
    const Site &earlier = *race.sites[0], &later = *race.sites[1];
    if (!(earlier.flags & kWrite)) return earlier.Synchronises() || later.flags & kAfterFence;
    if (!(later.flags & kWrite)) return later.Synchronises();
    return earlier.Synchronises() && later.Synchronises();
}

void NoteRace(Call& call, const Race& race)
{
    for (Race& known : call.races) {
        if (known.sites[0] == race.sites[0] && known.sites[1] == race.sites[1]) return void(++known.count);
    }
    if (call.races.size() < kMostRaces) call.races.push_back(race);
}

void CheckThread(Call& call, Site& site, uint64_t address, uint64_t size, bool rewrites)
{
    Thread& thread = *call.thread;
    Space& space = *site.space;
    bool write = site.flags & kWrite;
    // The first guess of a compare-and-swap loop is a plain read.
    if (site.flags & kAtomic && thread.lastRead == address) thread.lastReadSite->polled = true;
    if (!write) thread.lastRead = address, thread.lastReadSite = &site;
    if (site.Synchronises()) NoteFlag(call, site);
    if (site.number >= kMostSites) return;
    Mark mark = {call.time, thread.index, site.number, 0};
    space.read |= !write;
    space.marked |= rewrites || site.flags & kAtomic || (space.read && space.written);
    if (!space.marked) {
        if (Postpone(call, site, address, size) || space.usedPostponed >= kMostPostponed) return;
        space.postponed.resize(std::max<size_t>(2 * space.usedPostponed, 256));
        return void(Postpone(call, site, address, size));
    }
    for (size_t i = 0; i < space.usedPostponed; ++i) {
        const Postponed& each = space.postponed[i];
        RememberBytes(call, uint64_t{each.addressHigh} << 32 | each.addressLow, each.size,
                      {each.time, each.thread, each.site, 0}, nullptr);
    }
    space.usedPostponed = 0;
    RememberBytes(call, address, size, mark, &site);
}

}  // namespace ascendsim::device
