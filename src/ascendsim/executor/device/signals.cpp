// Brings a fiber back when its kernel crashes, or computes for long without touching the machine.
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <cstdlib>

#include "fiber.h"
#include "probes.h"

namespace ascendsim::device {
namespace {

constexpr int kCrashSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
constexpr int kTick = SIGURG;  // debuggers let it pass, and by default it is ignored
constexpr long kTickNanoseconds = 100'000'000, kRetryNanoseconds = 2'000'000;
constexpr size_t kSignalStackBytes = 1 << 16;

struct sigaction earlierActions[NSIG];
thread_local __attribute__((tls_model("initial-exec"))) bool runsFibers = false;

uint64_t CodeAddress(void* context)
{
    const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    return registers.gregs[REG_RIP];
#elif defined(__aarch64__)
    return registers.pc;
#else
#error "ascendsim runs C++ kernels on x86-64 and AArch64"
#endif
}

// The kernel's code keeps frame pointers.
const void* FramePointer(void* context)
{
    const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    return reinterpret_cast<const void*>(registers.gregs[REG_RBP]);
#else
    return reinterpret_cast<const void*>(registers.regs[29]);
#endif
}

void PassOn(int number, siginfo_t* info, void* context)
{
    const struct sigaction& next = earlierActions[number];
    if (next.sa_handler == SIG_IGN || (next.sa_handler == SIG_DFL && number == kTick)) return;
    if (next.sa_handler == SIG_DFL) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (next.sa_flags & SA_SIGINFO) {
        next.sa_sigaction(number, info, context);
    } else {
        next.sa_handler(number);
    }
}

void OnCrash(int number, siginfo_t* info, void* context)
{
    if (number == SIGTRAP && TakeProbe(context)) return;
    if (current == nullptr || !runsFibers) return PassOn(number, info, context);
    Mailbox& box = current->mailbox;
    uint64_t pc = CodeAddress(context);
    // As a return address would be; else the last one stands.
    if (IsPrivate(*current, pc)) NoteCallers(*current, box.pc = pc + 1, FramePointer(context));
    box.address = reinterpret_cast<uint64_t>(info->si_addr);
    box.flags = number;
    box.size = box.address - current->start < current->bytes;  // in the guard below its stack
    current->reason = kCrashed;
    pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
    _longjmp(current->outside, 1);
}

#if defined(__x86_64__)
// Does what the division at the program counter would have done, if it gave a result: all ones, and the dividend as
// the remainder. C++ divides only integers of 32 and 64 bits, but compilers narrow some to 16 or 8.
void SkipDivision(mcontext_t& registers)
{
    const auto* code = reinterpret_cast<const uint8_t*>(registers.gregs[REG_RIP]);
    uint64_t width = 0xFFFFFFFF;
    for (; (*code & 0xFE) != 0xF6; ++code) {  // the prefixes
        if (*code == 0x66) width = 0xFFFF;
        if ((*code & 0xF8) == 0x48) width = ~uint64_t(0);
    }
    const bool dividesByte = *code++ == 0xF6;
    const uint8_t mode = *code >> 6, operand = *code++ & 7;
    const uint8_t base = mode != 3 && operand == 4 ? *code++ & 7 : operand;
    code += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;  // the displacement

    greg_t &quotient = registers.gregs[REG_RAX], &remainder = registers.gregs[REG_RDX];
    if (dividesByte)
        quotient = (quotient & 0xFF) << 8 | 0xFF;
    else
        remainder = quotient & width, quotient = width;
    registers.gregs[REG_RIP] = reinterpret_cast<greg_t>(code);
}

// A card does not stop on a division by zero, nor does AArch64.
void OnDivision(int number, siginfo_t* info, void* context)
{
    if (current == nullptr || !runsFibers) return PassOn(number, info, context);
    uint64_t pc = CodeAddress(context);
    if (IsPrivate(*current, pc)) NoteCallers(*current, current->mailbox.pc = pc + 1, FramePointer(context));
    SkipDivision(static_cast<ucontext_t*>(context)->uc_mcontext);
    Leave(kDividedByZero);
}
#endif

void OnTick(int number, siginfo_t* info, void* context)
{
    if (info->si_code != SI_TIMER) return PassOn(number, info, context);
    uint64_t pc = CodeAddress(context);
    if (current == nullptr) return;
    if (!IsPrivate(*current, pc)) {  // in a hook, where it cannot be left: try again soon
        itimerspec period = {{0, kTickNanoseconds}, {0, kRetryNanoseconds}};
        timer_settime(*static_cast<timer_t*>(info->si_value.sival_ptr), 0, &period, nullptr);
        return;
    }
    NoteCallers(*current, current->mailbox.pc = pc + 1, FramePointer(context));
    Leave(kPreempted);
}

void Install(int number, void (*handler)(int, siginfo_t*, void*), int flags)
{
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_RESTART | flags;
    struct sigaction before;
    sigaction(number, &action, &before);
    if (before.sa_sigaction != handler) earlierActions[number] = before;
}

// What each thread that runs fibers needs.
class ThreadSetup {
public:
    ThreadSetup()
    {
        // Again for each thread: a test runner may have put its own handlers back since.
        for (int number : kCrashSignals) Install(number, OnCrash, SA_ONSTACK);
        Install(kTick, OnTick, SA_NODEFER);  // its handler may leave the fiber for long
#if defined(__x86_64__)
        Install(SIGFPE, OnDivision, SA_NODEFER);
#endif
        runsFibers = true;
        stack_t stack = {stack_, 0, kSignalStackBytes};
        sigaltstack(&stack, nullptr);
        sigevent event = {};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = kTick;
        event.sigev_value.sival_ptr = &timer_;
        event._sigev_un._tid = syscall(SYS_gettid);
        itimerspec period = {{0, kTickNanoseconds}, {0, kTickNanoseconds}};
        ticking_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
        if (ticking_) timer_settime(timer_, 0, &period, nullptr);
    }
    ~ThreadSetup()
    {
        if (ticking_) timer_delete(timer_);
        stack_t none = {nullptr, SS_DISABLE, 0};
        sigaltstack(&none, nullptr);
        std::free(stack_);
    }

private:
    void* stack_ = std::malloc(kSignalStackBytes);
    timer_t timer_{};
    bool ticking_ = false;
};

}  // namespace

void CatchSignals() { static thread_local ThreadSetup setup; }

}  // namespace ascendsim::device
