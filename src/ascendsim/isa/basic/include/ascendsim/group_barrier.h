// One group of vector cores waits for another. isa/basic/sync/group_barrier.py has the protocol.
#pragma once
#include "ascendsim/builtins.h"

namespace AscendC {

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode pipeMode> class GroupBarrier {
    static_assert(pipeMode == PipeMode::MTE3_MODE, "GroupBarrier takes only PipeMode::MTE3_MODE");

public:
    GroupBarrier(GM_ADDR workspace, uint32_t arrivers, uint32_t waiters)
        : workspace_(workspace), arrivers_(arrivers), waiters_(waiters)
    {
    }
    ASCENDSIM_INLINE void Arrive(uint32_t index)
    {
        ascendsim::GroupArrive(workspace_, index, arrivers_, waiters_, ++arrived_);
    }
    ASCENDSIM_INLINE void Wait(uint32_t index)
    {
        ascendsim::GroupWait(workspace_, index, arrivers_, waiters_, ++passed_);
    }
    uint64_t GetWorkspaceLen() const { return 512 * uint64_t(arrivers_ > waiters_ ? arrivers_ : waiters_); }

private:
    GM_ADDR workspace_;
    uint32_t arrivers_, waiters_;
    int32_t arrived_ = 0, passed_ = 0;
};

}  // namespace AscendC
