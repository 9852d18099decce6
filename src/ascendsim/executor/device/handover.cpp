// Writes a vector function's footprints for Python, in as few and as regular pieces as they allow.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "call.h"

namespace ascendsim::device {
namespace {

constexpr size_t kUndoneExtent = 4096, kManyRuns = 256, kMostStretches = 8, kRunsWorthPooling = 1 << 14;

constexpr auto StartsBefore = [](const Run& one, const Run& other) { return one.start < other.start; };

// Where the runs of one width and one spacing end that start at `first`.
size_t EndOfStretch(const std::vector<Run>& runs, size_t first)
{
    size_t end = first + 1;
    while (end < runs.size() && runs[end].end - runs[end].start == runs[first].end - runs[first].start &&
           runs[end].start - runs[end - 1].start == runs[first + 1].start - runs[first].start) {
        ++end;
    }
    return end;
}

bool HasAtMost(size_t stretches, const std::vector<Run>& runs)
{
    size_t at = 0;
    while (stretches-- > 0 && at < runs.size()) at = EndOfStretch(runs, at);
    return at == runs.size();
}

// The bytes from the site's first to its last as they were before it wrote, if few enough to have been kept.
bool KeepsPrevious(const Site& site)
{
    return !site.undo.empty() && site.undo.size() <= kUndoneWrites &&
           site.runs.back().end - site.runs.front().start <= kUndoneExtent;
}

void HandOverPrevious(const Site& site, std::vector<uint64_t>& words)
{
    uint64_t start = site.runs.front().start, extent = site.runs.back().end - start;
    words.push_back(KeepsPrevious(site) ? extent : 0);
    if (!KeepsPrevious(site)) return;
    size_t first = words.size();
    words.resize(first + (extent + 7) / 8);
    auto* bytes = reinterpret_cast<char*>(&words[first]);
    std::memcpy(bytes, reinterpret_cast<const char*>(start), extent);
    for (auto undo = site.undo.rbegin(); undo != site.undo.rend(); ++undo) {
        std::memcpy(bytes + (undo->first.start - start), &undo->second, undo->first.end - undo->first.start);
    }
}

// Pieces of one width: evenly spaced, or else each at a listed offset in the space, with their bounds and a digest.
void HandOver(Site& site, std::vector<uint64_t>& words)
{
    std::vector<Run>& runs = site.runs;
    uint64_t base = site.space->address, flags = site.flags | site.polled * kPolled;
    // Sorting the reads of a gather would cost more than making them.
    bool sparse = !(site.flags & kWrite) && runs.size() > kManyRuns && runs[0].end - runs[0].start <= 8 &&
                  !std::is_sorted(runs.begin(), runs.end(), StartsBefore);
    if (!sparse) Compact(runs);
    // A ragged end would turn a large, regular footprint into a list of its elements.
    if (!sparse &&
        HasAtMost(site.Synchronises() || runs.back().end - runs[0].start <= kUndoneExtent ? 1 : kMostStretches, runs)) {
        for (size_t first = 0, end; first < runs.size(); first = end) {
            end = EndOfStretch(runs, first);
            uint64_t width = runs[first].end - runs[first].start,
                     stride = runs[std::min(first + 1, end - 1)].start - runs[first].start;
            words.insert(words.end(), {site.pc, flags, base, width, runs[first].start - base, stride, end - first, 0});
            HandOverPrevious(site, words);
        }
        return;
    }
    uint64_t width = runs[0].end - runs[0].start, bytes = 0;
    for (const Run& run : runs) {
        uint64_t length = run.end - run.start;
        if (length != width && (width & (width - 1) || length & (width - 1))) width = std::gcd(width, length);
        bytes += length;
    }
    size_t head = words.size();
    words.resize(head + 8 + bytes / width);
    uint64_t *offset = &words[head + 8], low = ~uint64_t{0}, high = 0, digest = 0;
    for (const Run& run : runs) {
        for (uint64_t at = run.start; at < run.end; at += width) *offset++ = at - base;
        low = std::min(low, run.start), high = std::max(high, run.end);
        digest = ((digest << 29 | digest >> 35) ^ (run.start + (run.end << 32))) * 0x9e3779b97f4a7c15;
    }
    std::initializer_list<uint64_t> fields = {site.pc,    flags,       base,   width,
                                              low - base, high - base, digest, bytes / width};
    std::copy(fields.begin(), fields.end(), &words[head]);
    HandOverPrevious(site, words);
}

// The branches of a large loop may each access scraps, and together a regular pattern. The first then stands for all.
void Pool(Call& call, Site& first)
{
    std::vector<Site*> others;
    for (size_t i = first.number + 1; i < call.usedSites; ++i) {
        Site* site = call.sites[i];
        if (site->space == first.space && site->flags == first.flags && !site->polled && !site->runs.empty())
            others.push_back(site);
    }
    if (others.empty()) return;
    Compact(first.runs);
    if (first.runs.size() < kRunsWorthPooling || HasAtMost(kMostStretches, first.runs)) return;
    std::vector<Run> all = first.runs;
    for (Site* site : others) {
        Compact(site->runs);
        auto middle = all.insert(all.end(), site->runs.begin(), site->runs.end());
        std::inplace_merge(all.begin(), middle, all.end(), StartsBefore);
    }
    Compact(all);
    if (!HasAtMost(kMostStretches, all)) return;
    first.runs.swap(all);
    for (Site* site : others) site->runs.clear();
}

}  // namespace

void Compact(std::vector<Run>& runs)
{
    if (!std::is_sorted(runs.begin(), runs.end(), StartsBefore)) std::sort(runs.begin(), runs.end(), StartsBefore);
    size_t last = 0;
    for (const Run& run : runs) {
        if (run.start > runs[last].end) runs[++last] = run;
        runs[last].end = std::max(runs[last].end, run.end);
    }
    runs.resize(last + 1);
}

void HandOverSites(Call& call)
{
    for (size_t i = 0; i < call.usedSites; ++i) {
        Site& site = *call.sites[i];
        if (site.runs.size() >= kRunsWorthPooling && !site.Synchronises()) Pool(call, site);
        if (!site.runs.empty()) HandOver(site, call.handover);
        site.runs.clear(), site.jumps = 0;
        site.undo.clear();
    }
}

}  // namespace ascendsim::device
