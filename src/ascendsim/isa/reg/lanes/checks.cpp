// Checks within one function: the bounds of buffers, and accesses to UB that need a LocalMemBar between them.
#include <array>
#include <unordered_map>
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
    uint64_t after = 0;  // of a store: the time of the latest load that its data stems from
};

// The buffer that a code address works in.
struct Binding {
    uint64_t path, serial, start, end, last, stride;
};

// Functions rarely take turns, so they share these. One that comes back starts as if after a barrier.
uint64_t owner, began, now, latestStore, barriers[4][4];
std::vector<std::array<Mark, 2>> blocks;
std::vector<std::array<uint64_t, 3>> reported;
Binding bindings[1024];
std::unordered_map<uint64_t, Binding> displaced;  // by path: those whose slot another has taken

__attribute__((noinline)) void GiveSlot(Binding& slot, uint64_t path)
{
    if (slot.serial == owner) displaced[slot.path] = slot;
    auto known = displaced.find(path);
    slot = known == displaced.end() ? Binding{path} : known->second;
}

inline Binding& BindingOf(uint64_t path)
{
    Binding& slot = bindings[path * 0x9e3779b97f4a7c15 >> 54];
    if (slot.path != path) GiveSlot(slot, path);
    return slot;
}

inline bool Unordered(const Mark& mark, uint32_t bytes, Access access, uint64_t home)
{
    return mark.time > barriers[mark.access][access] && (mark.bytes & bytes) && mark.home != home;
}

__attribute__((noinline)) void ReportHazard(device::RegisterCall& call, const Mark& mark, Access access,
                                            uint64_t address, uint64_t pc)
{
    Report(call, pc, kHazard, address, access, mark.pc, mark.access);
}

inline void Remember(Mark& mark, Mark latest)
{
    bool adds = mark.home == latest.home && mark.pc == latest.pc &&
                mark.time > barriers[mark.access][mark.access != kVectorLoad];
    latest.bytes |= adds ? mark.bytes : 0;
    mark = latest;
}

// What most loads come to: whole blocks, of which no store since the last barrier has changed any.
inline bool CheckPlainLoad(device::RegisterCall& call, uint64_t address, uint64_t size, uint64_t home, uint64_t time,
                           uint64_t pc)
{
    if ((address | size) % kBlock) return false;
    auto *first = &blocks[(address - call.ub) / kBlock], *end = first + size / kBlock;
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

// What most stores come to: whole blocks that the function has not accessed yet.
inline bool CheckFirstStore(device::RegisterCall& call, uint64_t address, uint64_t size, Mark store)
{
    if ((address | size) % kBlock) return false;
    auto *first = &blocks[(address - call.ub) / kBlock], *end = first + size / kBlock;
    for (auto* block = first; block < end; ++block) {
        if ((*block)[0].time > began || (*block)[1].time > began) return false;
    }
    for (auto* block = first; block < end; ++block) (*block)[0] = store;
    return true;
}

// `stored` is null for a load, or if the new bytes are not known. They stem from a load at the time `after`.
__attribute__((always_inline)) inline void Check(device::RegisterCall& call, Access access, uint64_t address,
                                                 uint64_t size, uint64_t home, uint64_t time, uint64_t pc,
                                                 const uint8_t* stored = nullptr, uint64_t after = 0)
{
    for (uint64_t at = address, next; at < address + size; at = next) {
        next = std::min(address + size, (at | (kBlock - 1)) + 1);
        uint32_t bytes = ~0u >> (kBlock - (next - at)) << at % kBlock;
        auto& [store, load] = blocks[(at - call.ub) / kBlock];
        if (access == kVectorLoad || access == kScalarLoad) {
            if (store.time < time && Unordered(store, bytes, access, home))
                ReportHazard(call, store, access, at, pc);
            else if (store.home == home && store.time < time)
                store.bytes &= ~bytes;  // loads keep their order
            if (access == kVectorLoad && time >= load.time) Remember(load, {time, pc, home, bytes, access});
            continue;
        }
        // A store waits for the loads that its data comes from, and so for whatever those came after.
        const Mark* earlier = after < load.time && Unordered(load, bytes, access, home)     ? &load
                              : after < store.time && Unordered(store, bytes, access, home) ? &store
                                                                                            : nullptr;
        if (earlier != nullptr) {
            bool changes = stored == nullptr;
            for (uint64_t byte = at; byte < next && !changes; ++byte) {
                changes =
                    earlier->bytes >> byte % kBlock & 1 && *reinterpret_cast<uint8_t*>(byte) != stored[byte - address];
            }
            if (changes) ReportHazard(call, *earlier, access, at, pc);
        }
        Remember(store, {time, pc, home, bytes, access, after});
    }
}

}  // namespace

uint64_t Tick() { return ++now; }

inline void Enter(device::RegisterCall& call)
{
    if (owner == call.serial) return;
    if (call.undefined == nullptr && call.checked) StartShadows(call);
    owner = call.serial, began = now;
    std::fill_n(&barriers[0][0], 16, now);
    reported.clear();
    if (!displaced.empty()) displaced = decltype(displaced)();
    if (blocks.size() < call.ubBytes / kBlock) blocks.resize(call.ubBytes / kBlock);
}

void Barrier(Step& step)
{
    auto covers = [](int type, int access) { return type == access || type == 4 + access / 2; };
    for (int i = 0; i < 16; ++i) {
        if (covers(step.first, i / 4) && covers(step.second, i % 4)) barriers[i / 4][i % 4] = now;
    }
}

void Report(device::RegisterCall& call, uint64_t pc, Problem problem, uint64_t address, uint64_t size, uint64_t otherPc,
            uint64_t detail)
{
    std::array<uint64_t, 3> key = {problem, pc, otherPc};
    if (std::find(reported.begin(), reported.end(), key) != reported.end()) return;
    reported.push_back(key);
    call.report(problem, pc, otherPc, address, size, detail);
}

void RequireInUb(Step& step, uint64_t address, uint64_t size, uint64_t alignment)
{
    uint64_t offset = address - step.call.ub;
    if (offset > step.call.ubBytes || size > step.call.ubBytes - offset) Report(step, kOutsideUb, address, size);
    if (offset & (alignment - 1)) Report(step, kMisaligned, address, size, 0, alignment);
}

// An access stays with the buffer of the one before it if it carries on from there.
uint64_t BufferEnd(device::RegisterCall& call, uint64_t path, uint64_t address, uint64_t span)
{
    if (!call.checked) return ~0ull;
    Binding& known = BindingOf(path);
    uint64_t stride = address - known.last;
    bool carriesOn = address >= known.last && (stride <= span || stride == known.stride);
    bool same = known.serial == call.serial && known.end != 0;
    if (!same || address < known.start || (address >= known.end && !carriesOn)) {
        known = {path, call.serial, 0, 0, 0, 0}, stride = 0;
        for (auto [start, end] : *call.core->extents) {
            if (start <= address && address < end && end > known.end) known.start = start, known.end = end;
        }
    }
    known.last = address, known.stride = stride;
    return known.end ? known.end : ~0ull;
}

bool IsInSameBuffer(const device::RegisterCall& call, uint64_t path, uint64_t address, uint64_t size)
{
    if (!call.checked) return true;
    const Binding& known = BindingOf(path);
    return known.serial == call.serial && known.start <= address && address + size <= known.end;
}

void ReportStrayLanes(Step& step)
{
    Step load = step;
    load.pc = step.strayPc;
    Report(load, kLoadPastBuffer, 0, 0, step.pc);
    step.good = kBytes;
}

void NoteLoad(device::RegisterCall& call, uint64_t address, uint64_t size, uint64_t home, uint64_t time, uint64_t pc)
{
    call.touch(reinterpret_cast<void*>(address), size, 0, pc);
    if (call.checked && !CheckPlainLoad(call, address, size, home, time, pc))
        Check(call, kVectorLoad, address, size, home, time, pc);
}

// A load is noted only as its lanes are used, so the stores in between have not met it. `reg` is a plain copy of UB.
void CheckStoresSinceLoad(device::RegisterCall& call, const Register& reg, int start, int end)
{
    if (!call.checked || latestStore < reg.after) return;
    const auto* ub = reinterpret_cast<const uint8_t*>(call.ub);
    if (std::memcmp(reg.bytes + start, ub + reg.from + start, end - start) == 0) return;
    for (int i = start; i < end; ++i) {
        uint64_t offset = reg.from + i;
        const Mark &store = blocks[offset / kBlock][0], load = {reg.after, reg.pc, reg.home, ~0u, kVectorLoad};
        bool mayOvertake = store.after < load.time && load.time < store.time &&
                           Unordered(load, store.bytes & 1u << offset % kBlock, store.access, store.home);
        if (mayOvertake && reg.bytes[i] != ub[offset])
            return ReportHazard(call, load, store.access, call.ub + offset, store.pc);
    }
}

void StoreBytes(device::RegisterCall& call, uint64_t address, const void* bytes, uint64_t size, uint64_t home,
                uint64_t after, uint64_t pc)
{
    call.touch(reinterpret_cast<void*>(address), size, 1, pc);
    if (call.checked && !CheckFirstStore(call, address, size, {Tick(), pc, home, ~0u, kVectorStore, after}))
        Check(call, kVectorStore, address, size, home, now, pc, static_cast<const uint8_t*>(bytes), after);
    latestStore = now;
    CopyBytes(reinterpret_cast<void*>(address), bytes, size);
    if (call.undefined != nullptr) Define(call, address, size);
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
    if (write) Define(call, address, size);
    if (flags & isBulk) return;
    Check(call, write ? kScalarStore : kScalarLoad, address, size, 1, Tick(), pc);
    if (write) latestStore = now;
}

}  // namespace ascendsim::lanes
