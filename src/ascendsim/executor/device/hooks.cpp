// A kernel's raw loads and stores, seen through the thread sanitizer's instrumentation and merged into footprints.
#include <algorithm>
#include <cstring>
#include <iterator>

#include "call.h"
#include "written_bytes.h"

namespace ascendsim::device {

static WrittenBytes written;  // one serves all fibers, since each switch clears it

void ForgetFootprints(Fiber& fiber)
{
    written.Clear();
    Mailbox& box = fiber.mailbox;
    for (uint64_t i = 0; i < box.usedFootprints; ++i) fiber.trails[box.footprints[i].pc % kTrails].pc = 0;
    box.usedFootprints = fiber.repeats = 0;
}

void CloseWindows(Fiber& fiber)
{
    written.Clear();
    Mailbox& box = fiber.mailbox;
    for (uint64_t i = 0; i < box.usedFootprints; ++i) fiber.trails[box.footprints[i].pc % kTrails].pc = 0;
    std::memset(box.windows, 0, sizeof box.windows);
    box.granted = 0;
}

namespace {

constexpr uint64_t kRepeatsPerStall = 1 << 16;

// False if the access does not fit the footprint's pattern.
bool Absorb(Fiber& fiber, Footprint& print, uint64_t address, uint64_t size)
{
    uint64_t offset = address - print.start;
    if (print.count == 1) {
        if (offset < print.width && offset + size <= print.width) {
            ++fiber.repeats;
        } else if (offset <= print.width || address + size == print.start) {
            uint64_t end = std::max(print.start + print.width, address + size);
            print.start = std::min(print.start, address);
            print.width = end - print.start;
        } else if (size == print.width) {
            print.stride = offset;
            print.count = 2;
        } else {
            return false;
        }
        return true;
    }
    if (size != print.width) return false;
    auto stride = static_cast<int64_t>(print.stride), distance = static_cast<int64_t>(offset);
    if (offset == print.stride * print.count) {
        ++print.count;
    } else if (distance % stride == 0 && static_cast<uint64_t>(distance / stride) < print.count) {
        ++fiber.repeats;
    } else {
        return false;
    }
    return true;
}

__attribute__((noinline)) void TouchSlowly(uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    Fiber& fiber = *current;
    Mailbox& box = fiber.mailbox;
    if (fiber.repeats >= kRepeatsPerStall) ComeBack(kStalled, address, size, flags, pc);
    Trail& trail = fiber.trails[pc % kTrails];
    if (trail.pc == pc && Holds(trail.window, address, size) && (trail.footprint->flags & kWrite) == (flags & kWrite)) {
        if (Absorb(fiber, *trail.footprint, address, size)) return;
    }
    if (std::count(std::begin(fiber.tensorElements), std::end(fiber.tensorElements), address)) flags |= kTensor;
    if (box.usedFootprints == kFootprints) ComeBack(kStalled, address, size, flags, pc);
    for (;;) {
        for (const Window& window : box.windows[flags & kWrite]) {
            if (!Holds(window, address, size)) continue;
            Footprint* print = &box.footprints[box.usedFootprints++];
            *print = {pc, flags, address, size, 0, 1};
            trail = {pc, print, window};
            NoteCallers(fiber, pc);
            return;
        }
        ComeBack(kMiss, address, size, flags, pc);
    }
}

// False unless the access is the next of its footprint's run.
inline bool Extend(Fiber& fiber, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    Trail& trail = fiber.trails[pc % kTrails];
    if (trail.pc != pc || flags & kBulk) return false;
    Footprint& print = *trail.footprint;
    if (address != print.start + print.width || print.count != 1 || address + size > trail.window.end) return false;
    print.width += size;
    return true;
}

inline void Record(Fiber& fiber, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    if (!Extend(fiber, address, size, flags, pc)) TouchSlowly(address, size, flags, pc);
}

__attribute__((noinline)) void HandOver(Fiber& fiber)
{
    CloseWindows(fiber);
    Leave(kFull);
}

// Footprints lose the order of their accesses. So a read of what the batch has written is left out, and every read
// that Python sees comes before the batch's writes to its bytes.
__attribute__((noinline)) void TouchMemory(Fiber& fiber, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    if (size == 0 || IsPrivate(fiber, address) || fiber.heap->Holds(address, size)) return;
    if (written.IsFull()) HandOver(fiber);
    if (flags & kWrite) {
        Record(fiber, address, size, flags, pc);
        return written.Add(address, address + size);
    }
    WrittenBytes::Share own = written.ShareOf(address, address + size);
    if (own == WrittenBytes::kAll && ++fiber.repeats < kRepeatsPerStall) return;
    if (own == WrittenBytes::kAll) ComeBack(kStalled, address, size, flags, pc);
    if (own == WrittenBytes::kSome && !(flags & kBulk)) HandOver(fiber);
    Record(fiber, address, size, flags, pc);
}

__attribute__((always_inline)) inline void TouchStack(Fiber& fiber, uint64_t address, uint64_t size, uint64_t flags,
                                                      uint64_t pc)
{
    StackVariables& variables = fiber.variables;
    uint64_t offset = address - fiber.start - kGuardBytes;
    if ((flags & (kWrite | kBulk)) == kWrite)
        variables.writes[variables.writeCount++ % StackVariables::kWrites] = {uint32_t(offset), uint32_t(size)};
    if (MayBeMarked(variables, offset, size)) TouchMarked(fiber, offset, size, flags, pc);
}

__attribute__((always_inline)) inline void Touch(const volatile void* pointer, uint64_t size, uint64_t flags,
                                                 uint64_t pc)
{
    auto address = reinterpret_cast<uint64_t>(pointer);
    Fiber* fiber = current;
    if (fiber == nullptr) return;
    if (address - fiber->start < fiber->bytes) return TouchStack(*fiber, address, size, flags, pc);
    if (fiber->call != nullptr) return TouchInCall(*fiber->call, address, size, flags, pc);
    bool isPlain = flags & kWrite ? written.ContinuesRun(address) : !written.MayHold(address, address + size);
    if (isPlain && Extend(*fiber, address, size, flags, pc)) {
        if (flags & kWrite) written.ExtendRun(address + size);
        return;
    }
    TouchMemory(*fiber, address, size, flags, pc);
}

template <typename T> inline T Load(const void* address, uint64_t pc)
{
    Touch(address, sizeof(T), kTensor, pc);
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

template <typename T> inline void Store(void* address, T value, uint64_t pc)
{
    Touch(address, sizeof(T), kTensor | kWrite, pc);
    std::memcpy(address, &value, sizeof value);
}

}  // namespace

#define ASCENDSIM_HOOKS(kind, size, flags) \
    ASCENDSIM_EXPORT void __tsan_##kind##read##size(void* at) { Touch(at, size, flags, ASCENDSIM_CALLER); } \
    ASCENDSIM_EXPORT void __tsan_##kind##write##size(void* at) { Touch(at, size, flags | kWrite, ASCENDSIM_CALLER); }
#define ASCENDSIM_HOOKS_OF_EACH_SIZE(kind, flags) \
    ASCENDSIM_HOOKS(kind, 1, flags) \
    ASCENDSIM_HOOKS(kind, 2, flags) \
    ASCENDSIM_HOOKS(kind, 4, flags) ASCENDSIM_HOOKS(kind, 8, flags) ASCENDSIM_HOOKS(kind, 16, flags | kBulk)
ASCENDSIM_HOOKS_OF_EACH_SIZE(, 0)
ASCENDSIM_HOOKS_OF_EACH_SIZE(unaligned_, kBulk)
ASCENDSIM_HOOKS_OF_EACH_SIZE(volatile_, kVolatile)
ASCENDSIM_HOOKS_OF_EACH_SIZE(unaligned_volatile_, kBulk | kVolatile)

ASCENDSIM_EXPORT void __tsan_read_range(void* at, size_t size) { Touch(at, size, kBulk, ASCENDSIM_CALLER); }
ASCENDSIM_EXPORT void __tsan_write_range(void* at, size_t size) { Touch(at, size, kBulk | kWrite, ASCENDSIM_CALLER); }
ASCENDSIM_EXPORT void ascendsim_read_structure(const volatile void* at, size_t size)
{
    Touch(at, size, kBulk, ASCENDSIM_CALLER);
}
ASCENDSIM_EXPORT void __tsan_init() {}
ASCENDSIM_EXPORT void __tsan_func_entry(void*) {}
ASCENDSIM_EXPORT void __tsan_func_exit() {}
ASCENDSIM_EXPORT void __tsan_vptr_read(void**) {}
ASCENDSIM_EXPORT void __tsan_vptr_update(void**, void*) {}
// Only the guards of local statics use it, and those are a core's own.
ASCENDSIM_EXPORT char __tsan_atomic8_load(const volatile char* at, int) { return *at; }

// For the C++ library's reference counts, in CPU debug mode. Between cores it is a plain store, and so may race.
ASCENDSIM_EXPORT int __wrap___tsan_atomic32_fetch_add(int* at, int value, int)
{
    Touch(at, sizeof *at, kWrite, ASCENDSIM_CALLER);
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
}

ASCENDSIM_EXPORT void* __wrap_memmove(void* to, const void* from, size_t size)
{
    Touch(from, size, kBulk, ASCENDSIM_CALLER);
    Touch(to, size, kBulk | kWrite, ASCENDSIM_CALLER);
    return std::memmove(to, from, size);
}

ASCENDSIM_EXPORT void* __wrap_memset(void* to, int value, size_t size)
{
    Touch(to, size, kBulk | kWrite, ASCENDSIM_CALLER);
    return std::memset(to, value, size);
}

ASCENDSIM_EXPORT int __wrap_memcmp(const void* one, const void* other, size_t size)
{
    Touch(one, size, kBulk, ASCENDSIM_CALLER);
    Touch(other, size, kBulk, ASCENDSIM_CALLER);
    return std::memcmp(one, other, size);
}

ASCENDSIM_EXPORT void* __wrap_memcpy(void*, const void*, size_t) __attribute__((alias("__wrap_memmove")));
ASCENDSIM_EXPORT void* __tsan_memcpy(void*, const void*, size_t) __attribute__((alias("__wrap_memmove")));
ASCENDSIM_EXPORT void* __tsan_memmove(void*, const void*, size_t) __attribute__((alias("__wrap_memmove")));
ASCENDSIM_EXPORT void* __tsan_memset(void*, int, size_t) __attribute__((alias("__wrap_memset")));

// GetValue, SetValue and operator(): automatic synchronisation covers these, and not raw pointers.
ASCENDSIM_EXPORT uint64_t ascendsim_load(const void* at, size_t size)
{
    if (size == 4) return Load<uint32_t>(at, ASCENDSIM_CALLER);
    if (size == 2) return Load<uint16_t>(at, ASCENDSIM_CALLER);
    return size == 1 ? Load<uint8_t>(at, ASCENDSIM_CALLER) : Load<uint64_t>(at, ASCENDSIM_CALLER);
}

ASCENDSIM_EXPORT void ascendsim_store(void* at, size_t size, uint64_t bits)
{
    if (size == 4) return Store<uint32_t>(at, bits, ASCENDSIM_CALLER);
    if (size == 2) return Store<uint16_t>(at, bits, ASCENDSIM_CALLER);
    return size == 1 ? Store<uint8_t>(at, bits, ASCENDSIM_CALLER) : Store<uint64_t>(at, bits, ASCENDSIM_CALLER);
}

ASCENDSIM_EXPORT void* ascendsim_element(void* at)
{
    uint64_t* latest = current->tensorElements;
    std::copy_backward(latest, latest + 3, latest + 4);
    latest[0] = reinterpret_cast<uint64_t>(at);
    return at;
}

}  // namespace ascendsim::device
