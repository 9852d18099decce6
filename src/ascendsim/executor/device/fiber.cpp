// Making, switching and ending fibers, and the calls by which a kernel issues operations.
#include <sys/mman.h>

#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "call.h"

namespace ascendsim::device {

Fiber* current = nullptr;

namespace {

constexpr int kKindShift = 24;

void Main()
{
    current->entry(current->arguments);
    Leave(kEnded);
}

__attribute__((noinline)) void Switch(Fiber& fiber)
{
    fiber.stackPointer = static_cast<const char*>(__builtin_frame_address(0));
    if (!_setjmp(fiber.inside)) _longjmp(fiber.outside, 1);
}

uint64_t* NewRecord(uint64_t pc, const char* key, size_t count)
{
    Fiber& fiber = *current;
    Mailbox& box = fiber.mailbox;
    if (box.usedWords + count + 3 > kWords) Leave(kFull);
    if (box.granted) CloseWindows(fiber);
    NoteCallers(fiber, pc);
    uint64_t* record = box.words + box.usedWords;
    box.usedWords += record[0] = count + 3;
    record[1] = pc;
    record[2] = reinterpret_cast<uint64_t>(key);
    return record + 3;
}

void Append(uint64_t pc, const char* key, unsigned count, va_list words)
{
    uint64_t* record = NewRecord(pc, key, count);
    for (unsigned i = 0; i < count; ++i) record[i] = va_arg(words, uint64_t);
}

const uint64_t* Ask(uint64_t pc, const char* key, ...)
{
    va_list none;
    va_start(none, key);
    Append(pc, key, 0, none);
    va_end(none);
    Leave(kCall);
    return current->mailbox.results;
}

uint64_t Hash(uint64_t hash, const char* start, const char* end)
{
    for (; start < end; ++start) hash = (hash ^ static_cast<uint8_t>(*start)) * 0x100000001b3;
    return hash;
}

}  // namespace

void TakeData(Fiber& fiber)
{
    Module& module = *fiber.module;
    if (module.owner == &fiber) return;
    auto* live = reinterpret_cast<char*>(module.data);
    if (module.owner != nullptr) std::memcpy(module.owner->data, live, module.dataBytes);
    std::memcpy(live, fiber.data, module.dataBytes);
    module.owner = &fiber;
}

__attribute__((noinline)) void Leave(Reason reason)
{
    __builtin_unwind_init();  // puts the kernel's registers on the stack, where a fingerprint sees them
    current->reason = reason;
    Switch(*current);
    asm volatile("");
}

void ComeBack(Reason reason, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc)
{
    Mailbox& box = current->mailbox;
    NoteCallers(*current, pc);
    box.pc = pc;
    box.address = address;
    box.size = size;
    box.flags = flags;
    Leave(reason);
}

void Prepare(Fiber& fiber, void (*entry)(const void*), const char* arguments, size_t size)
{
    CloseWindows(fiber);
    ForgetFootprints(fiber);
    ForgetVariables(fiber.variables);
    char* top = reinterpret_cast<char*>((reinterpret_cast<uint64_t>(&fiber) - size) & ~uint64_t{63});
    fiber.entry = entry;
    fiber.arguments = std::memcpy(top, arguments, size);
    fiber.stackTop = fiber.stackPointer = top;
    fiber.hasBegun = false;
    getcontext(&fiber.beginning);
    fiber.beginning.uc_stack.ss_sp = reinterpret_cast<char*>(fiber.start + kGuardBytes);
    fiber.beginning.uc_stack.ss_size = top - static_cast<char*>(fiber.beginning.uc_stack.ss_sp);
    fiber.beginning.uc_link = nullptr;
    makecontext(&fiber.beginning, Main, 0);
}

ASCENDSIM_EXPORT Fiber* ascendsim_fiber_new()
{
    size_t bytes = kGuardBytes + kStackBytes + sizeof(Fiber);
    void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    mprotect(mapped, kGuardBytes, PROT_NONE);
    auto* fiber = reinterpret_cast<Fiber*>(static_cast<char*>(mapped) + kGuardBytes + kStackBytes);
    fiber->start = reinterpret_cast<uint64_t>(mapped);
    fiber->bytes = bytes;
    fiber->heap = new Heap;
    fiber->registers.extents = new std::vector<Extent>;
    return fiber;
}

ASCENDSIM_EXPORT void ascendsim_fiber_start(Fiber* fiber, Module* module, void (*entry)(const void*),
                                            const char* arguments, size_t size, uint64_t storage)
{
    CatchSignals();
    fiber->mailbox.storage = storage, fiber->mailbox.pc = reinterpret_cast<uint64_t>(entry) + 1;
    fiber->scalar = fiber;
    fiber->call = nullptr;
    std::memset(fiber->arrays, 0, sizeof fiber->arrays);
    std::memset(fiber->constants, 0, sizeof fiber->constants);
    std::memset(fiber->tensorElements, 0, sizeof fiber->tensorElements);
    fiber->registers.extents->clear();
    fiber->registers.count = fiber->registers.squeezed = 0;
    fiber->module = module;
    fiber->data = static_cast<char*>(std::malloc(module->dataBytes));
    std::memcpy(fiber->data, module->initialData, module->dataBytes);
    Prepare(*fiber, entry, arguments, size);
}

ASCENDSIM_EXPORT uint64_t ascendsim_fiber_resume(Fiber* fiber)
{
    fiber->mailbox.usedWords = 0;
    ForgetFootprints(*fiber);
    TakeData(*fiber->scalar);
    if (fiber->call != nullptr && fiber->call->threads) ShowThread(*fiber->call);
    current = fiber;
    if (!_setjmp(fiber->outside)) {
        if (std::exchange(fiber->hasBegun, true)) _longjmp(fiber->inside, 1);
        setcontext(&fiber->beginning);
    }
    current = nullptr;
    return fiber->reason;
}

ASCENDSIM_EXPORT void ascendsim_fiber_close_windows(Fiber* fiber) { CloseWindows(*fiber); }

// The fiber may have stopped anywhere. It holds nothing but its stack and its heap, so there is nothing to unwind.
ASCENDSIM_EXPORT void ascendsim_fiber_end(Fiber* fiber)
{
    if (fiber->module->owner == fiber) fiber->module->owner = nullptr;
    std::free(fiber->data);
    fiber->data = nullptr;
    fiber->heap->Clear();
}

ASCENDSIM_EXPORT uint64_t ascendsim_fiber_fingerprint(Fiber* fiber)
{
    const Module& module = *fiber->module;
    const char* data = module.owner == fiber ? reinterpret_cast<const char*>(module.data) : fiber->data;
    uint64_t hash = Hash(0xcbf29ce484222325, fiber->stackPointer, fiber->stackTop);
    for (auto [block, bytes] : fiber->heap->blocks()) hash = Hash(hash, block, block + bytes);
    return Hash(hash, data, data + module.dataBytes);
}

ASCENDSIM_EXPORT void ascendsim_issue(const char* key, unsigned count, ...)
{
    va_list words;
    va_start(words, count);
    Append(ASCENDSIM_CALLER, key, count, words);
    va_end(words);
}

// Queues `function(arguments)` on the vector pipe. Its record has no key, and holds a copy of the arguments.
ASCENDSIM_EXPORT void ascendsim_vector_call(void (*function)(const void*), const void* arguments, size_t size, int kind,
                                            uint32_t x, uint32_t y, uint32_t z)
{
    uint64_t head[] = {reinterpret_cast<uint64_t>(function), uint64_t(kind), x, y, z};
    size_t count = std::size(head) + (size + 7) / 8;
    uint64_t* record = NewRecord(ASCENDSIM_CALLER, nullptr, count);
    record[count - 1] = 0;
    std::memcpy(record, head, sizeof head);
    std::memcpy(record + std::size(head), arguments, size);
}

ASCENDSIM_EXPORT const uint64_t* ascendsim_call(const char* key, unsigned count, ...)
{
    va_list words;
    va_start(words, count);
    Append(ASCENDSIM_CALLER, key, count, words);
    va_end(words);
    Leave(kCall);
    return current->mailbox.results;
}

ASCENDSIM_EXPORT uint64_t ascendsim_constant(const char* key)
{
    for (auto& known : current->scalar->constants) {
        if (known.key == nullptr) known = {key, Ask(ASCENDSIM_CALLER, key)[1]};
        if (known.key == key) return known.value;
    }
    return Ask(ASCENDSIM_CALLER, key)[1];
}

ASCENDSIM_EXPORT uintptr_t ascendsim_onchip_address(int space, uintptr_t value)
{
    if (value >> 32) return value;
    return current->mailbox.storage + (uintptr_t(space) << kKindShift) + (value & ((1 << kKindShift) - 1));
}

ASCENDSIM_EXPORT void* ascendsim_onchip_array(int space, const void* key, size_t bytes, size_t alignment)
{
    auto& known = current->scalar->arrays[reinterpret_cast<uintptr_t>(key) % kArrays];
    if (known.key != key) {
        ComeBack(kArray, reinterpret_cast<uint64_t>(key), bytes, alignment << 8 | space, ASCENDSIM_CALLER);
        known = {key, reinterpret_cast<void*>(ascendsim_onchip_address(space, current->mailbox.results[1]))};
        ascendsim_note_extent(reinterpret_cast<uint64_t>(known.address), bytes ? bytes : kUnknownExtent);
    }
    return known.address;
}

}  // namespace ascendsim::device
