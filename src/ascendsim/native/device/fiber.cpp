// Making, switching and ending fibers, and the calls by which a kernel issues operations.
#include "fiber.h"

#include <sys/mman.h>

#include <cstdarg>
#include <cstdlib>
#include <cstring>

namespace ascendsim::device {

Fiber* current = nullptr;

namespace {

constexpr size_t kGuardBytes = 1 << 20, kStackBytes = 1 << 20;
constexpr int kKindShift = 24;

void Main()
{
    current->entry(current->arguments);
    Leave(kEnded);
}

void TakeData(Fiber& fiber)
{
    Module& module = *fiber.module;
    if (module.owner == &fiber) return;
    auto* live = reinterpret_cast<char*>(module.data);
    if (module.owner != nullptr) std::memcpy(module.owner->data, live, module.dataBytes);
    std::memcpy(live, fiber.data, module.dataBytes);
    module.owner = &fiber;
}

__attribute__((noinline)) void Switch(Fiber& fiber)
{
    fiber.stackPointer = static_cast<const char*>(__builtin_frame_address(0));
    swapcontext(&fiber.context, &fiber.caller);
}

void Append(uint64_t pc, const char* key, unsigned count, va_list words)
{
    Fiber& fiber = *current;
    Mailbox& box = fiber.mailbox;
    if (box.usedWords + count + 3 > kWords) Leave(kFull);
    if (box.granted) CloseWindows(fiber);
    uint64_t* record = box.words + box.usedWords;
    box.usedWords += record[0] = count + 3;
    record[1] = pc;
    record[2] = reinterpret_cast<uint64_t>(key);
    for (unsigned i = 0; i < count; ++i) record[3 + i] = va_arg(words, uint64_t);
}

const uint64_t* Call(uint64_t pc, const char* key, ...)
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

__attribute__((noinline)) void Leave(Reason reason)
{
    __builtin_unwind_init();  // puts the kernel's registers on the stack, where a fingerprint sees them
    current->reason = reason;
    Switch(*current);
    asm volatile("");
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
    return fiber;
}

ASCENDSIM_EXPORT void ascendsim_fiber_start(Fiber* fiber, Module* module, void (*entry)(const void*), const char* arguments, size_t size)
{
    CatchSignals();
    CloseWindows(*fiber);
    ForgetFootprints(*fiber);
    fiber->mailbox.usedWords = 0;
    std::memset(fiber->constants, 0, sizeof fiber->constants);
    std::memset(fiber->tensorElements, 0, sizeof fiber->tensorElements);
    fiber->module = module;
    fiber->data = static_cast<char*>(std::malloc(module->dataBytes));
    std::memcpy(fiber->data, module->initialData, module->dataBytes);
    char* top = reinterpret_cast<char*>((reinterpret_cast<uint64_t>(fiber) - size) & ~uint64_t{63});
    fiber->entry = entry;
    fiber->arguments = std::memcpy(top, arguments, size);
    fiber->stackTop = fiber->stackPointer = top;
    getcontext(&fiber->context);
    fiber->context.uc_stack.ss_sp = reinterpret_cast<char*>(fiber->start + kGuardBytes);
    fiber->context.uc_stack.ss_size = top - static_cast<char*>(fiber->context.uc_stack.ss_sp);
    fiber->context.uc_link = nullptr;
    makecontext(&fiber->context, Main, 0);
}

ASCENDSIM_EXPORT uint64_t ascendsim_fiber_resume(Fiber* fiber)
{
    fiber->mailbox.usedWords = 0;
    ForgetFootprints(*fiber);
    TakeData(*fiber);
    current = fiber;
    swapcontext(&fiber->caller, &fiber->context);
    current = nullptr;
    return fiber->reason;
}

ASCENDSIM_EXPORT void ascendsim_fiber_close_windows(Fiber* fiber) { CloseWindows(*fiber); }

// The fiber may have stopped anywhere. It holds nothing but its stack, so there is nothing to unwind.
ASCENDSIM_EXPORT void ascendsim_fiber_end(Fiber* fiber)
{
    if (fiber->module->owner == fiber) fiber->module->owner = nullptr;
    std::free(fiber->data);
    fiber->data = nullptr;
}

ASCENDSIM_EXPORT uint64_t ascendsim_fiber_fingerprint(Fiber* fiber)
{
    const Module& module = *fiber->module;
    const char* data = module.owner == fiber ? reinterpret_cast<const char*>(module.data) : fiber->data;
    return Hash(Hash(0xcbf29ce484222325, fiber->stackPointer, fiber->stackTop), data, data + module.dataBytes);
}

ASCENDSIM_EXPORT void ascendsim_issue(const char* key, unsigned count, ...)
{
    va_list words;
    va_start(words, count);
    Append(ASCENDSIM_CALLER, key, count, words);
    va_end(words);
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
    for (auto& known : current->constants) {
        if (known.key == nullptr) known = {key, Call(ASCENDSIM_CALLER, key)[1]};
        if (known.key == key) return known.value;
    }
    return Call(ASCENDSIM_CALLER, key)[1];
}

ASCENDSIM_EXPORT uintptr_t ascendsim_onchip_address(int space, uintptr_t value)
{
    if (value >> 32) return value;
    return current->mailbox.storage + (uintptr_t(space) << kKindShift) + (value & ((1 << kKindShift) - 1));
}

ASCENDSIM_EXPORT void* ascendsim_onchip_array(int space, const void* key, size_t bytes, size_t alignment)
{
    Mailbox& box = current->mailbox;
    box.pc = ASCENDSIM_CALLER;
    box.address = reinterpret_cast<uint64_t>(key);
    box.size = bytes;
    box.flags = alignment << 8 | space;
    Leave(kArray);
    return reinterpret_cast<void*>(ascendsim_onchip_address(space, box.results[1]));
}

}  // namespace ascendsim::device
