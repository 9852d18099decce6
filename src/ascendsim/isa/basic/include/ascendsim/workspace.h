// A kernel's workspace: the system's 16 MiB, which the real library uses for its messages, and then the user's part.
#pragma once
#include "ascendsim/boundary.h"

namespace ascendsim {

constexpr uint64_t kSystemWorkspaceBytes = 16 << 20;
inline uint8_t* systemWorkspace = nullptr;
inline bool systemWorkspaceIsApart = false;  // under ICPU_RUN_KF, where all of a kernel's workspace is the user's

template <typename Pointer> Pointer EnterWorkspace(Pointer workspace, bool skipSystemPart)
{
    if (systemWorkspaceIsApart) return workspace;
    systemWorkspace = (uint8_t*)workspace;
    return skipSystemPart && workspace != nullptr ? (Pointer)(systemWorkspace + kSystemWorkspaceBytes) : workspace;
}

}  // namespace ascendsim

inline uint8_t* GetSysWorkSpacePtr() { return ascendsim::systemWorkspace; }

namespace AscendC {

using ::GetSysWorkSpacePtr;
inline void SetSysWorkspaceForce(uint8_t* workspace) { ascendsim::systemWorkspace = workspace; }
inline void SetSysWorkspace(uint8_t* workspace)
{
    if (ascendsim::systemWorkspace == nullptr) ascendsim::systemWorkspace = workspace;
}
// A kernel whose workspace is managed for it is handed the user's part already.
inline uint8_t* GetUserWorkspace(uint8_t* workspace)
{
    if (ascendsim::systemWorkspaceIsApart) return workspace;
    return (ascendsim::systemWorkspace ? ascendsim::systemWorkspace : workspace) + ascendsim::kSystemWorkspaceBytes;
}

}  // namespace AscendC
