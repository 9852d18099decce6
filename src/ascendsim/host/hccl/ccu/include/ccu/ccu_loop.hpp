// Functions, and the loops that the CCU copies and runs side by side.
#pragma once
#include <functional>
#include <utility>
#include <vector>

#include "ccu/ccu_array.hpp"

namespace AscendC {
namespace ccu {

// A lambda that takes variables and returns nothing.
class Func {
public:
    template <typename Lambda> explicit Func(Lambda body) : Func(std::move(body), Indices(&Lambda::operator())) {}
    Func(const Func&) = delete;
    Func& operator=(const Func&) = delete;

    uint32_t NumIn() const { return count_; }
    void Record(Variable* parameters) const { record_(parameters); }

private:
    template <typename Lambda, typename... Parameters>
    static std::index_sequence_for<Parameters...> Indices(void (Lambda::*)(Parameters...) const)
    {
        return {};
    }

    template <typename Lambda, size_t... index>
    Func(Lambda body, std::index_sequence<index...>)
        : count_(sizeof...(index)), record_([body](Variable* each __attribute__((unused))) { body(each[index]...); })
    {
    }

    uint32_t count_;
    std::function<void(Variable*)> record_;
};

// The function gets copies of the variables' values.
template <Func& function, typename... Variables> CcuResult CallFunc(Variables... arguments)
{
    const uint64_t handles[] = {static_cast<const Variable&>(arguments).handle..., 0};
    constexpr uint32_t count = sizeof...(arguments);
    bool isKnown = false;
    CcuResult status = ascendsimCcuCall(&function, function.NumIn(), handles, count, &isKnown);
    if (status != CCU_SUCCESS || isKnown) return status;
    Array<Variable> parameters(count);
    if ((status = ascendsimCcuOpenFunction(&function, parameters[0].handle, count)) != CCU_SUCCESS) return status;
    function.Record(parameters.data());
    ascendsimCcuClose(ASCENDSIM_CCU_FUNCTION, nullptr);
    return ascendsimCcuCall(&function, count, handles, count, &isKnown);
}

// It records its body at once, and runs only as part of a LoopGroup.
class Loop {
public:
    Loop(const CcuLoopConfig& loopCfg, const Func& func) : loop_{Record(func), 0, loopCfg} {}
    Loop(Variable& loopCfg, const Func& func) : loop_{Record(func), 0, {}}, variable_(&loopCfg) {}
    Loop(Variable&, Variable&, const Func&) : loop_{detail::FAILED, 0, {}}
    {
        ascendsimCcuRefuse("Loop with two variables");
    }

private:
    friend class LoopGroup;

    static uint64_t Record(const Func& func)
    {
        uint64_t body = detail::FAILED;
        if (ascendsimCcuOpenLoop(func.NumIn()) != CCU_SUCCESS) return body;
        func.Record(nullptr);
        ascendsimCcuClose(ASCENDSIM_CCU_LOOP, &body);
        return body;
    }

    ascendsimCcuLoop loop_;
    const Variable* variable_ = nullptr;  // which register it names counts only when the group is made
};

class LoopGroup {
public:
    LoopGroup(const CcuLoopGroupConfig& loopGroupCfg, uint32_t maxLoopNum, const std::vector<Loop>& loops)
    {
        Add(&loopGroupCfg, 0, 0, maxLoopNum, loops);
    }
    LoopGroup(Variable& parallelCfg, Variable& offsetCfg, uint32_t maxLoopNum, const std::vector<Loop>& loops)
    {
        Add(nullptr, parallelCfg.handle, offsetCfg.handle, maxLoopNum, loops);
    }
    LoopGroup(Variable&, Variable&, Variable&, uint32_t, const std::vector<Loop>&)
    {
        ascendsimCcuRefuse("LoopGroup with three variables");
    }

private:
    static void Add(const CcuLoopGroupConfig* config, uint64_t parallel, uint64_t offsets, uint32_t most,
                    const std::vector<Loop>& loops)
    {
        std::vector<ascendsimCcuLoop> members;
        for (const Loop& loop : loops) {
            members.push_back(loop.loop_);
            members.back().variable = loop.variable_ ? loop.variable_->handle : 0;
        }
        ascendsimCcuLoopGroup(config, parallel, offsets, most, members.data(), static_cast<uint32_t>(members.size()));
    }
};

using LoopConfig = CcuLoopConfig;
using LoopGroupConfig = CcuLoopGroupConfig;

}  // namespace ccu
}  // namespace AscendC
