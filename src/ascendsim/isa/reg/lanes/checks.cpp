// Checks within one function: the bounds of buffers, and accesses to UB that need a LocalMemBar between them.
#include <array>
#include <vector>

#include "lanes.h"

namespace ascendsim::lanes {
namespace {

enum Access { kVectorStore, kVectorLoad, kScalarStore, kScalarLoad };  // as MemType

// The latest store to a block, or load from it.
struct Mark {
    uint64_t time, pc, home;
    uint32_t bytes;
    Access access;
};

// The buffer that a code address works in.
struct Binding {
    uint64_t path, serial, start, end, last, stride;
};

// Functions rarely take turns, so they share these. One that comes back starts as if after a barrier.
uint64_t owner, now, barriers[4][4];
std::vector<std::array<Mark, 2>> blocks;
std::vector<std::array<uint64_t, 3>> reported;
Binding bindings[1024];

inline bool Unordered(const Mark& mark, uint32_t bytes, Access access, uint64_t home)
{
    return mark.time > barriers[mark.access][access] && (mark.bytes & bytes) && mark.home != home;
}

__attribute__((noinline)) void ReportHazard(Step& step, const Mark& mark, Access access, uint64_t address, uint64_t pc)
{
    Step later = step;
    later.pc = pc;
    Report(later, kHazard, address, access, mark.pc, mark.access);
}

inline void Remember(Mark& mark, Mark latest)
{
    bool adds = mark.home == latest.home && mark.pc == latest.pc &&
                mark.time > barriers[mark.access][mark.access != kVectorLoad];
    latest.bytes |= adds ? mark.bytes : 0;
    mark = latest;
}

// What most loads come to: whole blocks, of which no store since the last barrier has changed any.
inline bool CheckPlainLoad(Step& step, uint64_t address, uint64_t size, uint64_t home, uint64_t time, uint64_t pc)
{
    if ((address | size) % kBlock) return false;
    auto *first = &blocks[(address - step.call.ub) / kBlock], *end = first + size / kBlock;
    uint64_t fenced = std::min(barriers[kVectorStore][kVectorLoad], barriers[kScalarStore][kVectorLoad]), latest = 0;
    for (auto* block = first; block < end; ++block) latest = std::max(latest, (*block)[0].time);
    if (latest > fenced) return false;
    for (auto* block = first; block < end; ++block) {
        auto& [store, load] = *block;
        if (store.home == home && store.time < time) store.bytes = 0;
        if (time >= load.time) load = {time, pc, home, ~0u, kVectorLoad};
    }
    return true;
}

// `stored` is null for a load, or if the new bytes are not known.
__attribute__((always_inline)) inline void Check(Step& step, Access access, uint64_t address, uint64_t size,
                                                 uint64_t home, uint64_t time, uint64_t pc, const uint8_t* stored)
{
    for (uint64_t at = address, next; at < address + size; at = next) {
        next = std::min(address + size, (at | (kBlock - 1)) + 1);
        uint32_t bytes = ~0u >> (kBlock - (next - at)) << at % kBlock;
        auto& [store, load] = blocks[(at - step.call.ub) / kBlock];
        if (access == kVectorLoad || access == kScalarLoad) {
            if (store.time < time && Unordered(store, bytes, access, home))
                ReportHazard(step, store, access, at, pc);
            else if (store.home == home && store.time < time)
                store.bytes &= ~bytes;  // loads keep their order
            if (access == kVectorLoad && time >= load.time) Remember(load, {time, pc, home, bytes, access});
            continue;
        }
        // A store waits for the loads that its data comes from, and so for whatever those came after.
        const Mark* earlier = step.after < load.time && Unordered(load, bytes, access, home)     ? &load
                              : step.after < store.time && Unordered(store, bytes, access, home) ? &store
                                                                                                 : nullptr;
        if (earlier != nullptr) {
            bool changes = stored == nullptr;
            for (uint64_t byte = at; byte < next && !changes; ++byte) {
                changes =
                    earlier->bytes >> byte % kBlock & 1 && *reinterpret_cast<uint8_t*>(byte) != stored[byte - address];
            }
            if (changes) ReportHazard(step, *earlier, access, at, pc);
        }
        Remember(store, {time, pc, home, bytes, access});
    }
}

}  // namespace

uint64_t Tick() { return ++now; }

void Enter(device::RegisterCall& call)
{
    if (call.undefined == nullptr && call.checked) StartShadows(call);
    if (owner == call.serial) return;
    owner = call.serial;
    std::fill_n(&barriers[0][0], 16, now);
    reported.clear();
    if (blocks.size() < call.ubBytes / kBlock) blocks.resize(call.ubBytes / kBlock);
}

void Barrier(Step& step)
{
    auto covers = [](int type, int access) { return type == access || type == 4 + access / 2; };
    for (int i = 0; i < 16; ++i) {
        if (covers(step.first, i / 4) && covers(step.second, i % 4)) barriers[i / 4][i % 4] = now;
    }
}

void Report(Step& step, Problem problem, uint64_t address, uint64_t size, uint64_t otherPc, uint64_t detail)
{
    std::array<uint64_t, 3> key = {problem, step.pc, otherPc};
    if (std::find(reported.begin(), reported.end(), key) != reported.end()) return;
    reported.push_back(key);
    step.call.report(problem, step.pc, otherPc, address, size, detail);
}

void RequireInUb(Step& step, uint64_t address, uint64_t size, uint64_t alignment)
{
    uint64_t offset = address - step.call.ub;
    if (offset > step.call.ubBytes || size > step.call.ubBytes - offset) Report(step, kOutsideUb, address, size);
    if (offset & (alignment - 1)) Report(step, kMisaligned, address, size, 0, alignment);
}

// An access stays with the buffer of the one before it if it carries on from there.
uint64_t BufferEnd(Step& step, uint64_t address, uint64_t span)
{
    const device::CoreRegisters& core = *step.call.core;
    if (!step.call.checked || core.overflowed) return ~0ull;
    Binding& known = bindings[step.path * 0x9e3779b97f4a7c15 >> 54];
    uint64_t stride = address - known.last;
    bool carriesOn = address >= known.last && (stride <= span || stride == known.stride);
    bool same = known.path == step.path && known.serial == step.call.serial && known.end != 0;
    if (!same || address < known.start || (address >= known.end && !carriesOn)) {
        known = {step.path, step.call.serial, 0, 0, 0, 0}, stride = 0;
        for (uint32_t i = 0; i < core.usedExtents; ++i) {
            auto [start, end] = core.extents[i];
            if (start <= address && address < end && end > known.end) known.start = start, known.end = end;
        }
    }
    known.last = address, known.stride = stride;
    return known.end ? known.end : ~0ull;
}

void ReportStrayLanes(Step& step)
{
    Step load = step;
    load.pc = step.strayPc;
    Report(load, kLoadPastBuffer, 0, 0, step.pc);
    step.good = kBytes;
}

void NoteLoad(Step& step, uint64_t address, uint64_t size, uint64_t home, uint64_t time, uint64_t pc)
{
    step.call.touch(reinterpret_cast<void*>(address), size, 0, pc);
    if (step.call.checked && !CheckPlainLoad(step, address, size, home, time, pc))
        Check(step, kVectorLoad, address, size, home, time, pc, nullptr);
}

void StoreBytes(Step& step, uint64_t address, const void* bytes, uint64_t size, uint64_t home)
{
    step.call.touch(reinterpret_cast<void*>(address), size, 1, step.pc);
    if (step.call.checked)
        Check(step, kVectorStore, address, size, home, Tick(), step.pc, static_cast<const uint8_t*>(bytes));
    static constexpr uint8_t defined[2 * kBytes] = {};
    auto copy = [size](void* to, const void* from) {
        size == kBytes ? CopyRegister(to, from) : void(std::memcpy(to, from, size));
    };
    copy(reinterpret_cast<void*>(address), bytes);
    if (step.call.undefined != nullptr) copy(step.call.undefined + (address - step.call.ub), defined);
}

// Scalar accesses keep their order among themselves, as if they shared a register.
extern "C" __attribute__((visibility("default"))) void ascendsim_lanes_scalar(device::RegisterCall& call,
                                                                              uint64_t address, uint64_t size,
                                                                              uint64_t flags, uint64_t pc)
{
    if (address < call.ub || address + size > call.ub + call.ubBytes) return;
    Enter(call);
    constexpr uint64_t writes = 1, isBulk = 4;  // of device/fiber.h
    bool write = flags & writes;
    if (write) std::memset(call.undefined + (address - call.ub), 0, size);
    if (flags & isBulk) return;
    Step step{call, nullptr, pc, 0, 0, 0, 0, 0, 0, 0};
    Check(step, write ? kScalarStore : kScalarLoad, address, size, 1, Tick(), pc, nullptr);
}

}  // namespace ascendsim::lanes
