// Branches and loops that the CCU decides at each launch. Each body is recorded once, whatever its condition.
#pragma once
#include "ccu/ccu_variable.hpp"

namespace AscendC {
namespace ccu {
namespace detail {

class Body {
public:
    explicit Body(ascendsimCcuBody kind) : kind_(kind), isOpen_(ascendsimCcuOpen(kind) == CCU_SUCCESS) {}
    Body(ascendsimCcuBody kind, const CondExpr& test) : kind_(kind)
    {
        CcuResult status = test.lacked ? ascendsimCcuRefuse(test.lacked)
                                       : ascendsimCcuOpenIf(kind, test.variable, test.number, test.isEqual);
        isOpen_ = status == CCU_SUCCESS;
    }

    bool IsOpen() const { return isOpen_; }

    // Not the destructor, so that a body which is left early stays open, and is reported.
    void Close()
    {
        ascendsimCcuClose(kind_, nullptr);
        isOpen_ = false;
    }

private:
    ascendsimCcuBody kind_;
    bool isOpen_;
};

}  // namespace detail
}  // namespace ccu
}  // namespace AscendC

#define ASCENDSIM_CCU_NAMED(name, ...) for (::AscendC::ccu::detail::Body name(__VA_ARGS__); name.IsOpen(); name.Close())
#define ASCENDSIM_CCU_NUMBERED(number, ...) ASCENDSIM_CCU_NAMED(ascendsimBody##number, __VA_ARGS__)
#define ASCENDSIM_CCU_BODY(number, ...) ASCENDSIM_CCU_NUMBERED(number, __VA_ARGS__)

#define CCU_IF(condition) ASCENDSIM_CCU_BODY(__COUNTER__, ASCENDSIM_CCU_IF, (condition))
#define CCU_ELSE ASCENDSIM_CCU_BODY(__COUNTER__, ASCENDSIM_CCU_ELSE)
#define CCU_WHILE(condition) ASCENDSIM_CCU_BODY(__COUNTER__, ASCENDSIM_CCU_WHILE, (condition))
#define CCU_DO ASCENDSIM_CCU_BODY(__COUNTER__, ASCENDSIM_CCU_DO)
