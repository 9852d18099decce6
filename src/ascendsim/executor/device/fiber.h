// A core's scalar unit: native code on a fiber, which hands its instructions and raw accesses to Python in batches.
#pragma once
#include <setjmp.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdint>

#include "../../isa/reg/lanes/register_link.h"
#include "heap.h"
#include "variables.h"

#define ASCENDSIM_EXPORT extern "C" __attribute__((visibility("default")))
#define ASCENDSIM_CALLER reinterpret_cast<uint64_t>(__builtin_return_address(0))

namespace ascendsim::device {

constexpr size_t kWindows = 8, kFootprints = 2048, kWords = 65536, kResults = 32, kTrails = 64, kConstants = 8,
                 kArrays = 64;

// Why a fiber came back.
enum Reason : uint64_t {
    kEnded,
    kFull,
    kCall,
    kMiss,
    kStalled,
    kPreempted,
    kCrashed,
    kArray,
    kYielded,
    kMisaligned,
    kDiverged,
    kOverBound,
    kBadAtomic,
    kNoThread,
    kCrowded,
    kRegisterProblem,
    kVariable,
    kDividedByZero
};
enum AccessFlags : uint64_t {
    kWrite = 1,
    kTensor = 2,
    kBulk = 4,
    kVolatile = 8,
    kAtomic = 16,
    kAfterFence = 32,
    kPolled = 64
};

// Addresses that Python has checked and made ready; they may be used until the next instruction is issued.
struct Window {
    uint64_t start, end;
};

// The accesses of one code address: `count` pieces of `width` bytes, `stride` apart.
struct Footprint {
    uint64_t pc, flags, start, width, stride, count;
};

// What Python sees of a fiber; executor/fiber.py mirrors it. Footprints come before the words in time.
struct Mailbox {
    uint64_t pc, address, size, flags;  // of the miss, crash or array that brought it back
    uint64_t usedWords, usedFootprints, granted, storage;
    uint64_t results[kResults];
    Window windows[2][kWindows];  // for reads, for writes
    Footprint footprints[kFootprints];
    uint64_t words[kWords];  // records: their length, the code address, the operation's key, its arguments
};

struct Fiber;
struct Call;

// A loaded device pass. Its writable data belongs to one fiber at a time.
struct Module {
    uint64_t start, end, data, dataBytes;
    const char* initialData;
    Fiber* owner;
};

// The footprint that a code address is still extending.
struct Trail {
    uint64_t pc;
    Footprint* footprint;
    Window window;
};

struct Fiber {
    Mailbox mailbox;
    Trail trails[kTrails];
    struct {
        const char* key;
        uint64_t value;
    } constants[kConstants];
    struct {
        const void* key;
        void* address;
    } arrays[kArrays];
    uint64_t tensorElements[4];  // the latest that operator() referred to
    uint64_t repeats;
    uint64_t start, bytes;  // its own memory: the stack, then this structure
    const char* stackPointer;
    const char* stackTop;
    Module* module;
    Heap* heap;
    char* data;  // the module's, while another fiber owns that
    void (*entry)(const void*);
    const void* arguments;
    Reason reason;
    Fiber* scalar;  // itself, or the one whose vector function it runs: they share the module's data
    Call* call;  // while it runs a vector function
    Call* kept;  // for the next one
    void (*function)(const void*);
    CoreRegisters registers;
    // Only its start needs a context. A jump is ten times quicker, since it leaves the signal mask alone.
    ucontext_t beginning;
    bool hasBegun;
    jmp_buf inside, outside;
    StackVariables variables;
};

extern Fiber* current;

void Prepare(Fiber& fiber, void (*entry)(const void*), const char* arguments, size_t size);
void Leave(Reason reason);
void ComeBack(Reason reason, uint64_t address, uint64_t size, uint64_t flags, uint64_t pc);
void TakeData(Fiber& fiber);
void CloseWindows(Fiber& fiber);
void ForgetFootprints(Fiber& fiber);
void CatchSignals();
void NoteCallers(const Fiber& fiber, uint64_t pc, const void* frame = nullptr);
ASCENDSIM_EXPORT void ascendsim_note_extent(uint64_t start, uint64_t bytes);

inline bool Holds(const Window& window, uint64_t address, uint64_t size)
{
    return address >= window.start && address < window.end && size <= window.end - address;
}

inline bool IsPrivate(const Fiber& fiber, uint64_t address)
{
    return address - fiber.start < fiber.bytes || (address >= fiber.module->start && address < fiber.module->end);
}

}  // namespace ascendsim::device
