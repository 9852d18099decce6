// The state of one running AI CPU kernel.
//
// Device memory is closed to kernels. The machine opens a window for each access that falls outside the open ones,
// and is shown the accesses, merged into ranges, whenever the windows close again.
#pragma once
#include <atomic>

#include "link.h"

namespace ascendsim::aicpu {

constexpr uint32_t MOST_WINDOWS = 128, MOST_ACCESSES = 2048, MOST_CALLERS = 256, SITE_SLOTS = 256;
constexpr uint32_t FIRST_PATIENCE = 32;  // repeated reads that look like a poll

struct Kernel {
    int fd;
    volatile uint32_t* waiting;  // the monitor does not count this time
    const char* name;
    const void* arguments;
    uint32_t blockIndex, blockCount;
    const char* stackBase;
    std::atomic_flag linkBusy;  // threads that the kernel starts share its link
    bool wrotePrivately;  // to the heap or a global, since the last poll
    bool hasStored;  // to device memory, since the last fence
    uint32_t windowCount, accessCount, depth, lastWindow;
    uint32_t repeats, patience, polls;
    Window windows[MOST_WINDOWS];
    bool showsLatest[MOST_WINDOWS];  // else the machine holds back writes that the kernel need not see yet
    Access accesses[MOST_ACCESSES];
    uint8_t windowOf[MOST_ACCESSES];
    uint16_t latest[SITE_SLOTS];  // the last access of each instruction, by a hash of its address
    uintptr_t callers[MOST_CALLERS];

    Site SiteOf(const void* pc) const;
    uint32_t Open(uint64_t address, uint64_t size, uint32_t flags, const Site& site);
    // Closes the windows, shows the accesses, and makes a request.
    uint64_t Ask(Kind kind, const void* fields, size_t size, const Site& site);
};

struct Range {
    uint64_t start, size;
    bool Holds(uint64_t address) const { return address - start < size; }
};

extern Range deviceMemory, mailbox;
extern __thread Kernel* thisKernel __attribute__((tls_model("initial-exec")));

}  // namespace ascendsim::aicpu

#define ASCENDSIM_EXPORT extern "C" __attribute__((visibility("default")))
