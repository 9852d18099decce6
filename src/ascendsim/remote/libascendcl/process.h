// This process's place in its job. Private to libascendcl.so.
#pragma once
#include <optional>

#include "wire.h"

#pragma GCC visibility push(hidden)
namespace ascendsim::client {

struct MachineMemory {
    int file = -1;
    uint64_t base = 0, size = 0;

    bool Holds(uint64_t address) const { return address - base < size; }
};
extern MachineMemory memory;

// The calling thread's connection; the first in a process finds or starts the machine. Null once the process has left.
Channel* ThreadChannel();

// Tells the machine where code is loaded, if that changed, so that it can place return addresses.
void SendModules(Channel& channel);

// Does what the machine asks, until it sends RETURN. Nothing if the connection ends first.
std::optional<Message> AnswerRequests(Channel& channel);

// Ends the process if it has loaded a file that was built by another release.
void RefuseOtherBuildFormats();

[[noreturn]] void LoseMachine();
[[noreturn]] void Die(const std::string& why);

// Has a touch of device memory reported with its line, unless the program handles faults itself.
void WatchForFaults();

// Has the pinned pages among these bytes opened, before Linux reads or writes them for the program.
void BeforeFileAccess(const void* data, size_t size, bool written);

}  // namespace ascendsim::client
#pragma GCC visibility pop
