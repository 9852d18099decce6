// The state of a block's threads and warps. threads.cpp schedules them, and thread_calls.cpp has what they call.
#pragma once
#include <setjmp.h>

#include "call.h"

namespace ascendsim::device {

// What is kept of a thread that waits.
struct Waiter {
    jmp_buf registers;
    std::vector<char> stack;
    KeptMarks marks;  // of the variables on the stack
    uint64_t pc, offer;  // where it waits; what it brings to a warp operation
    uint32_t depth;  // of the statements around it that its warp leaves together
};

// Each mask has a bit for each lane.
struct Warp {
    uint32_t unstarted, ready, converging, atBarrier, spinning, resting;
    uint32_t mayGoAlone;  // converging, but for no exchange
    uint64_t spinningSince;
    uint32_t group;  // the lanes that converged last, and what they brought
    uint64_t offers[kWarpSize], reduced;
    bool isReduced;
};

struct Block {
    Extents shape[3];  // blockDim, blockIdx, gridDim
    uint32_t warpCount, live, warp, lane, passes;
    uint64_t freeTries;
    bool repeats;  // a thread has been going round the same reads, perhaps in wait for another core
    bool lenient;  // lanes that wait for nothing but a spinning lane of their warp go on without it
    char* stackBase;
    jmp_buf scheduler;
    Warp warps[kMostThreads / kWarpSize];
    Thread threads[kMostThreads], unused;  // copying the latter is faster than what g++ makes of clearing one
    Extents indices[kMostThreads], indicesFor;
    std::vector<Waiter> waiters;
    uint32_t depths[kMostThreads];
    uint16_t barrierSizes[kMostThreads];
};

inline uint32_t LaneBit(const Thread& thread) { return 1u << thread.index % kWarpSize; }

template <typename Visit> inline void EachLane(uint32_t mask, Visit visit)
{
    for (; mask != 0; mask &= mask - 1) visit(__builtin_ctz(mask));
}

// The running thread joins those of its warp that are in `state`, and others run.
void Wait(Call& call, uint32_t Warp::* state, uint64_t pc = 0, uint64_t offer = 0);

}  // namespace ascendsim::device
