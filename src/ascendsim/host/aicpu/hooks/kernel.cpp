// Runs a kernel, serves its calls, and catches what the hooks cannot: accesses by other code, and crashes.
#include "kernel.h"

#include <execinfo.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>

namespace ascendsim::aicpu {

Range deviceMemory, mailbox;
__thread Kernel* thisKernel __attribute__((tls_model("initial-exec")));

namespace {

constexpr int TRACE_DEPTH = 32;
constexpr size_t SIGNAL_STACK_BYTES = 1 << 17;
int logFd;
uint64_t pageBytes;
std::atomic<Kernel*> running;  // the machine lets one kernel run at a time

struct LinkLock {
    Kernel& kernel;
    explicit LinkLock(Kernel& kernel) : kernel(kernel)
    {
        while (kernel.linkBusy.test_and_set()) sched_yield();
    }
    ~LinkLock() { kernel.linkBusy.clear(); }
};

void Protect(uint64_t start, uint64_t end, int access)
{
    start -= start % pageBytes;
    mprotect(reinterpret_cast<void*>(start), end - start, access);
}

void CloseDeviceMemory()
{
    Protect(deviceMemory.start, mailbox.start, PROT_NONE);
    Protect(mailbox.start + mailbox.size, deviceMemory.start + deviceMemory.size, PROT_NONE);
}

void CloseWindows(Kernel& kernel)
{
    if (kernel.windowCount > 0) CloseDeviceMemory();
    if (kernel.accessCount > 0) Send(kernel.fd, ACCESSES, kernel.accesses, kernel.accessCount * sizeof(Access));
    kernel.windowCount = kernel.accessCount = kernel.lastWindow = kernel.repeats = 0;
}

void OpenForUnseenCode(Kernel& kernel, uint64_t address, const uintptr_t* frames)
{
    Site site;
    std::memcpy(&site, frames, sizeof site);
    for (uint32_t i = 0; i < kernel.windowCount; ++i) {
        // Open, yet it faults: the monitor has closed it, to give the rest of the machine a turn.
        if (address >= kernel.windows[i].start && address < kernel.windows[i].readEnd)
            kernel.Ask(YIELD, nullptr, 0, site);
    }
    kernel.Open(address, 1, UNSEEN, site);
}

void OnSignal(int number, siginfo_t* info, void*)
{
    int savedErrno = errno;
    Kernel* kernel = thisKernel ? thisKernel : running.load();
    uint64_t address = info->si_code > 0 ? reinterpret_cast<uint64_t>(info->si_addr) : 0;
    void* all[TRACE_DEPTH] = {};
    int count = backtrace(all, TRACE_DEPTH);
    // Past this handler and the signal's own frame comes an exact address; the rest are return addresses.
    uintptr_t* frames = reinterpret_cast<uintptr_t*>(all) + 2;
    frames[0] += 1;
    if (kernel != nullptr && number == SIGSEGV && deviceMemory.Holds(address)) {
        OpenForUnseenCode(*kernel, address, frames);
        errno = savedErrno;
        return;
    }
    if (number != SIGXCPU) {
        dprintf(logFd, "last words: signal %d%s%s\n", number, kernel ? " in " : "", kernel ? kernel->name : "");
    }
    if (kernel != nullptr) {
        struct {
            uint64_t number, address;
        } crash = {static_cast<uint64_t>(number), address};
        Send(kernel->fd, CRASH, &crash, sizeof crash, frames, count > 2 ? (count - 2) * sizeof *frames : 0);
    }
    signal(number, SIG_DFL);
    raise(number);
}

}  // namespace

Site Kernel::SiteOf(const void* pc) const
{
    Site site = {{reinterpret_cast<uintptr_t>(pc)}};
    uint32_t known = depth < MOST_CALLERS ? depth : MOST_CALLERS;
    for (uint32_t i = 1; i < 5 && i < known; ++i) site.frames[i] = callers[known - i];
    if (known > 5) site.frames[5] = callers[1];  // deep in a library, this is still the user's
    return site;
}

uint32_t Kernel::Open(uint64_t address, uint64_t size, uint32_t flags, const Site& site)
{
    if (windowCount == MOST_WINDOWS) Ask(SETTLE, nullptr, 0, site);
    LinkLock lock(*this);
    uint64_t fields[] = {address, size, flags};
    Window& window = windows[windowCount];
    Send(fd, OPEN, fields, sizeof fields, &site, sizeof site);
    AwaitAnswer(fd, &window);
    Protect(window.start, window.readEnd, PROT_READ | PROT_WRITE);
    showsLatest[windowCount] = flags & (UNSEEN | UPDATES);
    return windowCount++;
}

uint64_t Kernel::Ask(Kind kind, const void* fields, size_t size, const Site& site)
{
    LinkLock lock(*this);
    uint64_t answer = 0;
    CloseWindows(*this);
    *waiting = 1;
    Send(fd, kind, fields, size, &site, sizeof site);
    AwaitAnswer(fd, &answer);
    *waiting = 0;
    running = this;
    return answer;
}

ASCENDSIM_EXPORT void ascendsim_aicpu_attach(uint64_t base, uint64_t size, uint64_t open, uint64_t openSize, int log)
{
    deviceMemory = {base, size}, mailbox = {open, openSize}, logFd = log, pageBytes = sysconf(_SC_PAGESIZE);
    CloseDeviceMemory();
    setvbuf(stdout, nullptr, _IONBF, 0);
    void* frame;
    backtrace(&frame, 1);  // loads the unwinder, which a handler could not
    struct sigaction action = {};
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGXCPU}) sigaction(number, &action, nullptr);
}

ASCENDSIM_EXPORT uint32_t ascendsim_aicpu_run(uint32_t (*entry)(const void*), const void* arguments, int fd,
                                              uint32_t* waiting, uint32_t block, uint32_t blocks, const char* name)
{
    static thread_local Kernel* ofThisWorker = nullptr;
    if (ofThisWorker == nullptr) {
        ofThisWorker = new Kernel();
        stack_t stack = {new char[SIGNAL_STACK_BYTES], 0, SIGNAL_STACK_BYTES};
        sigaltstack(&stack, nullptr);
    }
    Kernel& kernel = *ofThisWorker;
    kernel.fd = fd, kernel.waiting = waiting, kernel.name = name, kernel.arguments = arguments;
    kernel.blockIndex = block, kernel.blockCount = blocks;
    kernel.stackBase = static_cast<const char*>(__builtin_frame_address(0));
    kernel.depth = kernel.polls = 0, kernel.patience = FIRST_PATIENCE;
    running = thisKernel = &kernel;
    uint32_t result = entry(arguments);
    running = thisKernel = nullptr;
    CloseWindows(kernel);
    return result;
}

ASCENDSIM_EXPORT void ascendsim_aicpu_preempt() { CloseDeviceMemory(); }

ASCENDSIM_EXPORT const void* ascendsim_aicpu_arguments() { return thisKernel->arguments; }

ASCENDSIM_EXPORT void ascendsim_aicpu_barrier()
{
    if (Kernel* kernel = thisKernel) kernel->Ask(BARRIER, nullptr, 0, kernel->SiteOf(__builtin_return_address(0)));
}

// What the generated stubs call. host/aicpu/device_calls.py limits the name and the count.
ASCENDSIM_EXPORT uint64_t ascendsim_aicpu_call(const char* name, const uint64_t* words, uint64_t count, const void* pc)
{
    struct {
        char name[64];
        uint64_t count, words[16];
    } call = {{}, count, {}};
    std::strncpy(call.name, name, sizeof call.name - 1);
    std::memcpy(call.words, words, count * sizeof *words);
    Kernel* kernel = thisKernel;
    if (kernel == nullptr) {
        dprintf(STDERR_FILENO, "ascendsim: %s works only on the thread that runs a kernel\n", name);
        raise(SIGABRT);
    }
    return kernel->Ask(CALL, &call, offsetof(decltype(call), words) + count * sizeof *words, kernel->SiteOf(pc));
}

}  // namespace ascendsim::aicpu

namespace aicpu {

using ascendsim::aicpu::thisKernel;
__attribute__((visibility("default"))) uint32_t GetBlockIdx() { return thisKernel ? thisKernel->blockIndex : 0; }
__attribute__((visibility("default"))) uint32_t GetBlockNum() { return thisKernel ? thisKernel->blockCount : 0; }

}  // namespace aicpu
