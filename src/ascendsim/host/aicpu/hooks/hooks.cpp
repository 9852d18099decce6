// What -fsanitize=thread makes a kernel call. There is no sanitizer runtime: accesses are merged for the machine.
#include <cstring>

#include "kernel.h"

namespace ascendsim::aicpu {
namespace {

constexpr uint64_t NULL_PAGE = 4096, LONGEST_ACCESS = 1 << 30, STACK_BYTES = 8 << 20;
constexpr uint32_t LATER_ACCESSES_SEEN = 32, QUICK_POLLS = 64, MOST_PATIENCE = 1 << 22;

uint64_t End(const Access& access)
{
    return access.address + uint64_t{access.count - 1} * access.stride + access.width;
}

bool Covers(const Access& access, uint64_t address, uint64_t size)
{
    if (address < access.address || address + size > End(access)) return false;
    return access.count == 1 || (address - access.address) % access.stride + size <= access.width;
}

bool Extend(Access& access, uint64_t address, uint32_t size)
{
    if (access.count == 1 && access.width < LONGEST_ACCESS) {
        if (address == End(access) || address + size == access.address) {
            access.address = address < access.address ? address : access.address;
            access.width += size;
            return true;
        }
        if (size != access.width || address < End(access)) return false;
        access.stride = address - access.address;
    }
    if (size != access.width || address != access.address + uint64_t{access.count} * access.stride) return false;
    ++access.count;
    return true;
}

// A hash of the kernel's registers and stack. A loop in which they repeat will never end by itself.
__attribute__((noinline)) uint64_t HashStack(const Kernel& kernel)
{
    uint64_t hash = 1;
    auto* word = static_cast<const uint64_t*>(__builtin_frame_address(0));
    for (; word < reinterpret_cast<const uint64_t*>(kernel.stackBase); ++word)
        hash = (hash ^ *word) * 0x100000001b3 + (hash >> 29);
    return hash | 1;
}

__attribute__((noinline)) void Poll(Kernel& kernel, const void* pc)
{
    __builtin_unwind_init();
    uint64_t fingerprint = 0;
    if (!kernel.wrotePrivately) fingerprint = HashStack(kernel);
    kernel.wrotePrivately = false;
    // A long loop that only reloads its bound must not spend its time asking.
    if (++kernel.polls > QUICK_POLLS && kernel.patience < MOST_PATIENCE) kernel.patience *= 2;
    uint64_t poll[] = {fingerprint, /* may_leave */ 1};
    bool hasChanged = kernel.Ask(POLL, poll, sizeof poll, kernel.SiteOf(pc));
    if (hasChanged) kernel.polls = 0, kernel.patience = FIRST_PATIENCE;
}

uint32_t WindowFor(Kernel& kernel, uint64_t address, uint64_t size, uint32_t flags, const void* pc)
{
    auto holds = [&](const Window& window) {
        return address >= window.start && address + size <= (flags & WRITES ? window.writeEnd : window.readEnd);
    };
    if (kernel.windowCount > 0 && holds(kernel.windows[kernel.lastWindow])) return kernel.lastWindow;
    for (uint32_t i = 0; i < kernel.windowCount; ++i) {
        if (holds(kernel.windows[i])) return kernel.lastWindow = i;
    }
    return kernel.lastWindow = kernel.Open(address, size, flags, kernel.SiteOf(pc));
}

// Accesses are shown in the order of their first byte, so a read may not grow over what was written after it began.
bool MayGrow(const Kernel& kernel, uint32_t index, uint64_t address, uint64_t size, bool& isOwn)
{
    if (kernel.accessCount - index > LATER_ACCESSES_SEEN) return false;
    for (uint32_t i = index + 1; i < kernel.accessCount; ++i) {
        const Access& later = kernel.accesses[i];
        if (!(later.flags & WRITES) || address >= End(later) || address + size <= later.address) continue;
        isOwn = Covers(later, address, size);
        if (isOwn || later.count == 1) return false;
    }
    return true;
}

__attribute__((noinline)) void Record(Kernel& kernel, uint64_t address, uint32_t size, uint32_t flags, const void* pc)
{
    uint32_t window = WindowFor(kernel, address, size, flags, pc);
    if (flags & UPDATES && !kernel.showsLatest[window]) {
        kernel.Ask(SETTLE, nullptr, 0, kernel.SiteOf(pc));
        window = WindowFor(kernel, address, size, flags, pc);
    }
    uint16_t& slot =
        kernel.latest[(reinterpret_cast<uintptr_t>(pc) * 0x9E3779B1 >> 12 ^ (flags & WRITES)) % SITE_SLOTS];
    Access& last = kernel.accesses[slot];
    bool isSameSite =
        slot < kernel.accessCount && last.site.frames[0] == reinterpret_cast<uintptr_t>(pc) &&
        kernel.windowOf[slot] == window && (last.flags & ~REPEATED) == flags &&
        (kernel.depth < 2 || kernel.depth > MOST_CALLERS || last.site.frames[1] == kernel.callers[kernel.depth - 1]);
    if (isSameSite && Covers(last, address, size)) {
        if (flags & WRITES && !(flags & UPDATES)) {
            kernel.repeats = 0;
        } else if (address == last.address) {
            last.flags |= REPEATED;
            ++kernel.repeats;
        }
        return;
    }
    kernel.repeats = 0;
    bool isOwn = false;
    if (isSameSite && (flags & WRITES || MayGrow(kernel, slot, address, size, isOwn)) && Extend(last, address, size))
        return;
    if (isOwn) return;
    kernel.windowOf[kernel.accessCount] = window;
    kernel.accesses[slot = kernel.accessCount++] = {address, size, 1, 0, flags, kernel.SiteOf(pc)};
}

// Windows close only here, before the accesses of one operation: those must find theirs still open.
inline void Prepare(Kernel& kernel, const void* pc)
{
    if (kernel.repeats >= kernel.patience) Poll(kernel, pc);
    if (kernel.accessCount + 16 > MOST_ACCESSES || kernel.windowCount + 16 > MOST_WINDOWS) {
        kernel.Ask(SETTLE, nullptr, 0, kernel.SiteOf(pc));
    }
}

inline void Note(const volatile void* pointer, uint64_t size, uint32_t flags, const void* pc, bool isFirst = true)
{
    Kernel* kernel = thisKernel;
    auto address = reinterpret_cast<uint64_t>(pointer);
    if (kernel == nullptr || size == 0 || mailbox.Holds(address)) return;
    if (!deviceMemory.Holds(address) && address >= NULL_PAGE) {
        if (flags & WRITES && reinterpret_cast<uint64_t>(kernel->stackBase) - address > STACK_BYTES)
            kernel->wrotePrivately = true;
        return;
    }
    if (isFirst) Prepare(*kernel, pc);
    kernel->hasStored |= flags & WRITES && !(flags & ATOMIC);
    for (; size > LONGEST_ACCESS; address += LONGEST_ACCESS, size -= LONGEST_ACCESS) {
        Record(*kernel, address, LONGEST_ACCESS, flags, pc);
    }
    Record(*kernel, address, size, flags, pc);
}

void Fence(int order, const void* pc)
{
    bool releases = order >= __ATOMIC_RELEASE;
    Kernel* kernel = thisKernel;
    if (!releases || kernel == nullptr || !kernel->hasStored) return;
    kernel->hasStored = false;
    kernel->Ask(BARRIER, nullptr, 0, kernel->SiteOf(pc));
}

void NoteAtomicWrite(const volatile void* pointer, uint64_t size, int order, bool alsoReads, const void* pc)
{
    if (deviceMemory.Holds(reinterpret_cast<uint64_t>(pointer))) Fence(order, pc);
    Note(pointer, size, ATOMIC | WRITES | (alsoReads ? UPDATES : 0), pc);
}

void* Move(void* to, const void* from, size_t size, const void* pc)
{
    Note(from, size, BULK, pc);
    Note(to, size, BULK | WRITES, pc, !deviceMemory.Holds(reinterpret_cast<uint64_t>(from)));
    return std::memmove(to, from, size);
}

}  // namespace

#define PC __builtin_return_address(0)
#define HOOK(name, size, flags) \
    ASCENDSIM_EXPORT void __tsan_##name##size(void* address) \
    { \
        Note(address, size, (flags) | (size > 8 ? BULK : 0), PC); \
    }
#define HOOKS(size) \
    HOOK(read, size, 0) \
    HOOK(write, size, WRITES) \
    HOOK(unaligned_read, size, 0) \
    HOOK(unaligned_write, size, WRITES)
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

#define UPDATE(bits, name, builtin) \
    ASCENDSIM_EXPORT uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t* at, uint##bits##_t value, \
                                                                 int order) \
    { \
        NoteAtomicWrite(at, bits / 8, order, true, PC); \
        return builtin(at, value, __ATOMIC_SEQ_CST); \
    }
#define EXCHANGE_IF(bits, name, Result, Expected, expectedAt, result) \
    ASCENDSIM_EXPORT Result __tsan_atomic##bits##_compare_exchange_##name( \
        volatile uint##bits##_t* at, Expected expected, uint##bits##_t value, int order, int) \
    { \
        NoteAtomicWrite(at, bits / 8, order, true, PC); \
        [[maybe_unused]] bool done = \
            __atomic_compare_exchange_n(at, expectedAt, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
        return result; \
    }
#define ATOMICS(bits) \
    ASCENDSIM_EXPORT uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t* at, int) \
    { \
        Note(at, bits / 8, ATOMIC, PC); \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST); \
    } \
    ASCENDSIM_EXPORT void __tsan_atomic##bits##_store(volatile uint##bits##_t* at, uint##bits##_t value, int order) \
    { \
        NoteAtomicWrite(at, bits / 8, order, false, PC); \
        __atomic_store_n(at, value, __ATOMIC_SEQ_CST); \
    } \
    UPDATE(bits, exchange, __atomic_exchange_n) \
    UPDATE(bits, fetch_add, __atomic_fetch_add) \
    UPDATE(bits, fetch_sub, __atomic_fetch_sub) \
    UPDATE(bits, fetch_and, __atomic_fetch_and) \
    UPDATE(bits, fetch_or, __atomic_fetch_or) \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor) \
    UPDATE(bits, fetch_nand, __atomic_fetch_nand) \
    EXCHANGE_IF(bits, strong, int, uint##bits##_t*, expected, done) \
    EXCHANGE_IF(bits, weak, int, uint##bits##_t*, expected, done) \
    EXCHANGE_IF(bits, val, uint##bits##_t, uint##bits##_t, &expected, expected)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

ASCENDSIM_EXPORT void __tsan_atomic_thread_fence(int order) { Fence(order, PC); }
ASCENDSIM_EXPORT void __tsan_atomic_signal_fence(int) {}
ASCENDSIM_EXPORT void __tsan_read_range(void* address, size_t size) { Note(address, size, BULK, PC); }
ASCENDSIM_EXPORT void __tsan_write_range(void* address, size_t size) { Note(address, size, BULK | WRITES, PC); }
ASCENDSIM_EXPORT void __tsan_vptr_read(void** address) { Note(address, sizeof *address, 0, PC); }
ASCENDSIM_EXPORT void __tsan_vptr_update(void** address, void*) { Note(address, sizeof *address, WRITES, PC); }
ASCENDSIM_EXPORT void __tsan_init() {}

ASCENDSIM_EXPORT void __tsan_func_entry(void* caller)
{
    if (Kernel* kernel = thisKernel) {
        if (kernel->depth < MOST_CALLERS) kernel->callers[kernel->depth] = reinterpret_cast<uintptr_t>(caller);
        ++kernel->depth;
    }
}

ASCENDSIM_EXPORT void __tsan_func_exit()
{
    if (thisKernel != nullptr && thisKernel->depth > 0) --thisKernel->depth;
}

#define MEMORY_FUNCTIONS(prefix) \
    ASCENDSIM_EXPORT void* prefix##memcpy(void* to, const void* from, size_t size) \
    { \
        return Move(to, from, size, PC); \
    } \
    ASCENDSIM_EXPORT void* prefix##memmove(void* to, const void* from, size_t size) \
    { \
        return Move(to, from, size, PC); \
    } \
    ASCENDSIM_EXPORT void* prefix##memset(void* to, int value, size_t size) \
    { \
        Note(to, size, BULK | WRITES, PC); \
        return std::memset(to, value, size); \
    }
MEMORY_FUNCTIONS(__wrap_)
MEMORY_FUNCTIONS(__tsan_)

ASCENDSIM_EXPORT int __wrap_memcmp(const void* one, const void* other, size_t size)
{
    Note(one, size, BULK, PC);
    Note(other, size, BULK, PC, !deviceMemory.Holds(reinterpret_cast<uint64_t>(one)));
    return std::memcmp(one, other, size);
}

}  // namespace ascendsim::aicpu
