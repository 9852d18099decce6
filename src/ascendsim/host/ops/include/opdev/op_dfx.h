// The macros that open an aclnn function. Phase 1 names its arguments, by which plans are cached and addresses found.
#pragma once
#include <atomic>
#include <functional>
#include <mutex>

#include "acl/acl_rt.h"
#include "opdev/format_utils.h"
#include "opdev/op_log.h"
#include "opdev/shape_utils.h"

namespace ascendsim::opdev {

class PhaseOne {
public:
    // `function` is null if the plan is not to be cached.
    PhaseOne(const char* name, const void* function, const Values& inputs, const Values& outputs)
    {
        ++Mirrors::Get().depth;
        Change("EnterPhaseOne", name);
        status_ = Call(cached_, "BeginPhaseOne", name, function, inputs, outputs);
    }
    ~PhaseOne() { Change("EndPhaseOne"), --Mirrors::Get().depth; }
    PhaseOne(const PhaseOne&) = delete;

    // Whether the function has nothing left to do, since its arguments are refused or the cache has its plan.
    bool IsDone(uint64_t* workspaceSize, aclOpExecutor** executor)
    {
        if (!workspaceSize || !executor) status_ = ACLNN_ERR_PARAM_NULLPTR;
        if (status_ == 0 && cached_[0])
            *executor = reinterpret_cast<aclOpExecutor*>(cached_[0]), *workspaceSize = cached_[1];
        return status_ != 0 || cached_[0];
    }
    aclnnStatus status() const { return status_; }

private:
    Words cached_;
    aclnnStatus status_;
};

}  // namespace ascendsim::opdev

#define DFX_IN(...) (::ascendsim::opdev::Values{#__VA_ARGS__, __VA_ARGS__})
#define DFX_OUT(...) (::ascendsim::opdev::Values{#__VA_ARGS__, __VA_ARGS__})
#define ASCENDSIM_PHASE_ONE(name, function, inputs, outputs) \
    ::ascendsim::opdev::PhaseOne ascendsimPhaseOne(name, function, inputs, outputs); \
    if (ascendsimPhaseOne.IsDone(workspaceSize, executor)) return ascendsimPhaseOne.status()
#define L2_DFX_PHASE_1(Name, inputs, outputs) ASCENDSIM_PHASE_ONE(#Name, __func__, inputs, outputs)
#define L2_DFX_PHASE_1_WITHOUT_CACHE(Name, inputs, outputs) ASCENDSIM_PHASE_ONE(#Name, nullptr, inputs, outputs)
// These only feed the vendor's profiler.
#define L2_DFX_PHASE_2(Name) static_assert(true);
#define L0_DFX(...) static_assert(true);

// OP_ADD defines the function, if the operator is in a loaded library.
#define OP_TYPE_REGISTER(Type) \
    extern "C" __attribute__((weak, visibility("default"))) const void* ascendsim_operator_##Type(); \
    extern "C" __attribute__((weak, visibility("default"))) const int64_t ascendsim_aicpu_operator_##Type;
