// A probe file holds a count, that many addresses in rising order, and a byte for each that is 1 once it has fired.
// Every process maps the same file.
#include "probes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <string>
#include <vector>

namespace ascendsim::device {
namespace {

#if defined(__x86_64__)
using Code = uint8_t;
constexpr Code kTrap = 0xCC;  // int3
constexpr uint64_t kPassed = 1;  // how far the program counter has moved on
auto& ProgramCounter(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]; }
#else
using Code = uint32_t;
constexpr Code kTrap = 0xD4200000;  // brk #0
constexpr uint64_t kPassed = 0;
auto& ProgramCounter(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.pc; }
#endif

struct Probes {
    uint64_t base;
    const uint64_t *addresses, *end;
    uint8_t* hits;
    std::vector<Code> replaced;
    Probes* next;
};

std::atomic<Probes*> planted;
struct sigaction earlier;

void Patch(uint64_t address, Code code)
{
    *reinterpret_cast<volatile Code*>(address) = code;
    __builtin___clear_cache(reinterpret_cast<char*>(address), reinterpret_cast<char*>(address + sizeof(Code)));
}

void OnTrap(int number, siginfo_t* info, void* context)
{
    if (TakeProbe(context)) return;
    if (earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(number, info, context);
    sigaction(number, &earlier, nullptr);
    raise(number);
}

void CatchTraps()
{
    struct sigaction action = {};
    action.sa_sigaction = OnTrap;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigfillset(&action.sa_mask);
    sigaction(SIGTRAP, &action, &earlier);
}

}  // namespace

bool TakeProbe(void* context)
{
    const uint64_t address = ProgramCounter(context) - kPassed;
    for (Probes* each = planted; each != nullptr; each = each->next) {
        const uint64_t* found = std::lower_bound(each->addresses, each->end, address - each->base);
        if (found == each->end || *found != address - each->base) continue;
        const size_t index = found - each->addresses;
        each->hits[index] = 1;
        if (each->replaced[index] == kTrap) return false;  // the program's own
        Patch(address, each->replaced[index]);
        ProgramCounter(context) = address;
        return true;
    }
    return false;
}

// Plants the probes of one file in the loaded code that holds the address `inside`. Gives 0, or an errno.
extern "C" __attribute__((visibility("default"))) uint64_t ascendsim_plant_probes(uint64_t inside, uint64_t number)
{
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    Dl_info info;
    link_map* code = nullptr;
    const char* folder = std::getenv("ASCENDSIM_COVERAGE_FOLDER");
    if (!folder || !dladdr1(reinterpret_cast<void*>(inside), &info, reinterpret_cast<void**>(&code), RTLD_DL_LINKMAP))
        return EINVAL;
    for (Probes* each = planted; each != nullptr; each = each->next) {
        if (each->base == code->l_addr) return 0;
    }
    dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);  // no other code may come to these addresses

    const int file = open((std::string(folder) + "/" + std::to_string(number) + ".probes").c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return errno;
    void* mapped = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped == MAP_FAILED) return ENOMEM;
    const uint64_t count = *static_cast<uint64_t*>(mapped), base = code->l_addr;
    uint64_t* addresses = static_cast<uint64_t*>(mapped) + 1;
    if (count == 0) return 0;
    const uint64_t start = (base + addresses[0]) / getpagesize() * getpagesize();
    const uint64_t bytes = base + addresses[count - 1] + sizeof(Code) - start;
    if (mprotect(reinterpret_cast<void*>(start), bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return errno;

    auto* probes =
        new Probes{base, addresses, addresses + count, reinterpret_cast<uint8_t*>(addresses + count), {}, planted};
    for (uint64_t at = 0; at < count; ++at) probes->replaced.push_back(*reinterpret_cast<Code*>(base + addresses[at]));
    if (planted.exchange(probes) == nullptr) CatchTraps();
    for (uint64_t at = 0; at < count; ++at) {
        if (!probes->hits[at]) Patch(base + addresses[at], kTrap);
    }
    return 0;
}

}  // namespace ascendsim::device
