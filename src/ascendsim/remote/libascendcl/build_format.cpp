// Refuses a program or a library that another release's headers were compiled into.
// Our headers leave an ELF note with their build format. Their inline code calls functions named ascendsimSomething.
#include <link.h>

#include <cctype>
#include <cstdlib>
#include <cstring>

#include "ascendsim/build_format.h"
#include "process.h"

namespace ascendsim::client {

namespace {

using Segment = ElfW(Phdr);

bool CallsOurFunctions(const dl_phdr_info& module, const Segment& dynamic)
{
    uint64_t names = 0, size = 0;
    for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(module.dlpi_addr + dynamic.p_vaddr); entry->d_tag; ++entry) {
        if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
    }
    if (names < module.dlpi_addr) names += module.dlpi_addr;  // the loader leaves a read-only table as it is
    const char *name = reinterpret_cast<const char*>(names), *end = name + size;
    for (; name < end; name += strlen(name) + 1) {
        if (!strncmp(name, "ascendsim", 9) && isupper(static_cast<unsigned char>(name[9]))) return true;
    }
    return false;
}

void CountStamps(const dl_phdr_info& module, const Segment& notes, int& current, int& others)
{
    auto padded = [&](uint64_t bytes) { return notes.p_align == 8 ? (bytes + 7) & ~7ull : (bytes + 3) & ~3ull; };
    const char *at = reinterpret_cast<const char*>(module.dlpi_addr + notes.p_vaddr), *end = at + notes.p_memsz;
    while (at + sizeof(ElfW(Nhdr)) <= end) {
        auto* note = reinterpret_cast<const AscendsimBuildNote*>(at);
        if (note->nameSize == sizeof "ascendsim" && !strcmp(note->name, "ascendsim")) {
            ++(note->format == ASCENDSIM_BUILD_FORMAT ? current : others);
        }
        at += padded(sizeof(ElfW(Nhdr)) + note->nameSize) + padded(note->contentSize);
    }
}

int FindOutdated(dl_phdr_info* module, size_t, void* path)
{
    bool callsUs = false;
    int current = 0, others = 0;
    for (const Segment* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; ++segment) {
        if (segment->p_type == PT_DYNAMIC) callsUs = CallsOurFunctions(*module, *segment);
        if (segment->p_type == PT_NOTE) CountStamps(*module, *segment, current, others);
    }
    if (!others && (current || !callsUs)) return 0;
    *static_cast<const char**>(path) = *module->dlpi_name ? module->dlpi_name : "/proc/self/exe";
    return 1;
}

}  // namespace

// It runs before the program's own constructors, and again whenever a library was loaded.
__attribute__((constructor)) void RefuseOtherBuildFormats()
{
    const char* name = nullptr;
    if (!dl_iterate_phdr(FindOutdated, &name)) return;
    const char* path = realpath(name, nullptr);
    Die(std::string(path ? path : name) + " was built by another release of ascendsim; rebuild it");
}

}  // namespace ascendsim::client
