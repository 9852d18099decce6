// Everything that a CCU kernel function uses. Each call adds a step to the program that is being recorded.
#pragma once
#include <string>
#include <type_traits>

#include "ccu/ccu_control_flow_macro.h"
#include "ccu/ccu_loop.hpp"

namespace AscendC {
namespace ccu {
namespace detail {

inline ascendsimCcuPlace Place(const CcuBuffer& buffer) { return {buffer.handle, 0, 0, false}; }
inline ascendsimCcuPlace Place(const LocalAddr& memory) { return {0, memory.addr.handle, memory.token.handle, false}; }
inline ascendsimCcuPlace Place(const RemoteAddr& memory) { return {0, memory.addr.handle, memory.token.handle, true}; }

template <typename To, typename From>
CcuResult Copy(const char* name, ChannelHandle channel, To to, From from, Variable len, Event event, uint16_t mask)
{
    return ascendsimCcuTransfer(name, channel, Place(to), Place(from), false, 0, 0, len.handle, event.handle, mask);
}

template <typename To, typename From>
CcuResult Reduce(const char* name, ChannelHandle channel, To to, From from, Variable len, HcclDataType type,
                 HcclReduceOp op, Event event, uint16_t mask)
{
    return ascendsimCcuTransfer(name, channel, Place(to), Place(from), true, type, op, len.handle, event.handle, mask);
}

// The address of Load and Store: a number, or what a variable holds at that time.
struct WordAddress {
    WordAddress(uint64_t address) : number(address) {}
    WordAddress(const Variable& holder) : variable(holder.handle) {}

    CcuResult Move(bool stores, const Variable& first, uint32_t count) const
    {
        return ascendsimCcuMoveWords(stores, number, variable, first.handle, count);
    }

    uint64_t number = 0, variable = 0;
};

}  // namespace detail

template <typename T> T GetResByChannel(ChannelHandle channel, uint32_t varIndex)
{
    static_assert(std::is_same<T, Variable>::value, "GetResByChannel gives only a Variable");
    uint64_t handle = detail::FAILED;
    ascendsimCcuChannelVariable(channel, varIndex, &handle);
    return T(detail::Existing{handle});
}

// Arguments and memory

inline CcuResult LoadArg(Variable v, uint32_t argId) { return ascendsimCcuLoadArg(v.handle, argId); }
inline CcuResult Load(detail::WordAddress addr, Variable v) { return addr.Move(false, v, 1); }
inline CcuResult Store(detail::WordAddress addr, Variable v) { return addr.Move(true, v, 1); }
inline CcuResult Load(detail::WordAddress addr, Array<Variable>& v, uint32_t num) { return addr.Move(false, v[0], num); }
inline CcuResult Store(detail::WordAddress addr, Array<Variable>& v, uint32_t num) { return addr.Move(true, v[0], num); }

// Synchronisation: within a kernel, between the kernels of an instance, and with a peer

inline CcuResult EventRecord(Event e, uint16_t mask = 1) { return ascendsimCcuEvent(false, e.handle, mask); }
inline CcuResult EventWait(Event e, uint16_t mask = 1) { return ascendsimCcuEvent(true, e.handle, mask); }
inline CcuResult EventRecord(const char* notifyTag, uint16_t mask = 1) { return ascendsimCcuTag(false, notifyTag, mask); }
inline CcuResult EventWait(const char* notifyTag, uint16_t mask = 1) { return ascendsimCcuTag(true, notifyTag, mask); }

inline CcuResult NotifyRecord(ChannelHandle channel, uint32_t remoteNotifyIdx, uint16_t mask = 1)
{
    return ascendsimCcuNotify(false, channel, remoteNotifyIdx, mask);
}

inline CcuResult NotifyWait(ChannelHandle channel, uint32_t localNotifyIdx, uint16_t mask = 1)
{
    return ascendsimCcuNotify(true, channel, localNotifyIdx, mask);
}

inline CcuResult WriteVariableWithNotify(ChannelHandle channel, Variable var, uint32_t remoteVarIdx,
                                         uint32_t remoteNotifyIdx, uint16_t mask = 1)
{
    CcuResult status = ascendsimCcuSendVariable(channel, var.handle, remoteVarIdx);
    return status == CCU_SUCCESS ? NotifyRecord(channel, remoteNotifyIdx, mask) : status;
}

// Transfers. Each sets the bits of `mask` in `event` when it is complete.

inline CcuResult LocalCopy(LocalAddr dst, LocalAddr src, Variable len, Event event, uint16_t mask = 1)
{
    return detail::Copy("ccu::LocalCopy", 0, dst, src, len, event, mask);
}

inline CcuResult LocalCopy(CcuBuffer dst, LocalAddr src, Variable len, Event event, uint16_t mask = 1)
{
    return detail::Copy("ccu::LocalCopy", 0, dst, src, len, event, mask);
}

inline CcuResult LocalCopy(LocalAddr dst, CcuBuffer src, Variable len, Event event, uint16_t mask = 1)
{
    return detail::Copy("ccu::LocalCopy", 0, dst, src, len, event, mask);
}

inline CcuResult Read(ChannelHandle ch, LocalAddr local, RemoteAddr remote, Variable len, Event event, uint16_t mask = 1)
{
    return detail::Copy("ccu::Read", ch, local, remote, len, event, mask);
}

inline CcuResult Read(ChannelHandle ch, CcuBuffer local, RemoteAddr remote, Variable len, Event event, uint16_t mask = 1)
{
    return detail::Copy("ccu::Read", ch, local, remote, len, event, mask);
}

inline CcuResult Write(ChannelHandle ch, RemoteAddr remote, LocalAddr local, Variable len, Event event, uint16_t mask = 1)
{
    return detail::Copy("ccu::Write", ch, remote, local, len, event, mask);
}

inline CcuResult Write(ChannelHandle ch, RemoteAddr remote, CcuBuffer local, Variable len, Event event, uint16_t mask = 1)
{
    return detail::Copy("ccu::Write", ch, remote, local, len, event, mask);
}

inline CcuResult LocalReduce(LocalAddr dst, LocalAddr src, Variable len, HcclDataType dataType, HcclReduceOp opType,
                             Event event, uint16_t mask = 1)
{
    return detail::Reduce("ccu::LocalReduce", 0, dst, src, len, dataType, opType, event, mask);
}

inline CcuResult ReadReduce(ChannelHandle ch, LocalAddr local, RemoteAddr remote, Variable len, HcclDataType dataType,
                            HcclReduceOp opType, Event event, uint16_t mask = 1)
{
    return detail::Reduce("ccu::ReadReduce", ch, local, remote, len, dataType, opType, event, mask);
}

inline CcuResult WriteReduce(ChannelHandle ch, RemoteAddr remote, LocalAddr local, Variable len, HcclDataType dataType,
                             HcclReduceOp opType, Event event, uint16_t mask = 1)
{
    return detail::Reduce("ccu::WriteReduce", ch, remote, local, len, dataType, opType, event, mask);
}

// Into buffers[0].
inline CcuResult LocalReduce(CcuBuffer* buffers, uint32_t count, HcclDataType dataType, HcclDataType outputDataType,
                             HcclReduceOp opType, Variable len, Event event, uint16_t mask = 1)
{
    std::vector<uint64_t> handles;
    for (uint32_t index = 0; buffers && index < count; ++index) handles.push_back(buffers[index].handle);
    return ascendsimCcuReduceBuffers(handles.data(), static_cast<uint32_t>(handles.size()), dataType, outputDataType,
                                     opType, len.handle, event.handle, mask);
}

}  // namespace ccu
}  // namespace AscendC
