// The C++ overloads of the runtime's calls. Each forwards to a C call.
// Copies and queries of typed pointers need no overload: those convert to void* by themselves.
#pragma once
#include "acl/acl_rt.h"

#ifdef __cplusplus
extern "C++" {
namespace ascendsim {
inline size_t* FromFirstCopy()
{
    static size_t index = 0;
    return &index;
}
}

inline aclError aclrtSynchronizeDevice(int32_t timeout) { return aclrtSynchronizeDeviceWithTimeout(timeout); }
inline aclError aclrtSynchronizeStream(aclrtStream stream, int32_t timeout)
{
    return aclrtSynchronizeStreamWithTimeout(stream, timeout);
}
inline aclError aclrtSynchronizeEvent(aclrtEvent event, int32_t timeout)
{
    return aclrtSynchronizeEventWithTimeout(event, timeout);
}
inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event, int32_t timeout)
{
    return aclrtStreamWaitEventWithTimeout(stream, event, timeout);
}
inline aclError aclrtCreateStream(aclrtStream* stream, uint32_t priority, uint32_t flag)
{
    return aclrtCreateStreamWithConfig(stream, priority, flag);
}
inline aclError aclrtCreateEvent(aclrtEvent* event, uint32_t flag) { return aclrtCreateEventExWithFlag(event, flag); }
inline aclError aclrtSetOpExecuteTimeOut(uint64_t timeout, uint64_t* actual)
{
    return aclrtSetOpExecuteTimeOutV2(timeout, actual);
}
template <typename T> inline aclError aclrtMalloc(T** ptr, size_t size, aclrtMallocConfig* cfg = nullptr)
{
    return aclrtMallocWithCfg((void**)ptr, size, ACL_MEM_MALLOC_HUGE_FIRST, cfg);
}
template <typename T>
inline aclError aclrtMalloc(T** ptr, size_t size, aclrtMemMallocPolicy policy, aclrtMallocConfig* cfg = nullptr)
{
    return aclrtMallocWithCfg((void**)ptr, size, policy, cfg);
}
template <typename T> inline aclError aclrtMallocHost(T** ptr, size_t size, aclrtMallocConfig* cfg = nullptr)
{
    return aclrtMallocHostWithCfg((void**)ptr, size, cfg);
}
template <typename T>
inline aclError aclrtMemAllocManaged(T** ptr, size_t size, uint32_t flags = ACL_RT_MEM_ATTACH_GLOBAL)
{
    return aclrtMemAllocManaged((void**)ptr, (uint64_t)size, flags);
}
template <typename T> inline aclError aclrtHostRegister(T* ptr, uint64_t size, aclrtHostRegisterType type, T** mapped)
{
    return aclrtHostRegister((void*)ptr, size, type, (void**)mapped);
}
template <typename T> inline aclError aclrtHostRegister(T* ptr, uint64_t size, uint32_t flag)
{
    return aclrtHostRegisterV2(ptr, size, flag);
}
template <typename T> inline aclError aclrtHostGetDevicePointer(T* ptr, T** mapped, uint32_t flag)
{
    return aclrtHostGetDevicePointer((void*)ptr, (void**)mapped, flag);
}
template <typename T, typename U>
inline aclError aclrtMemcpyBatch(T** dsts, size_t* destMaxs, U** srcs, size_t* sizes, size_t count,
                                 aclrtMemcpyBatchAttr* attrs, size_t* indexes, size_t attrCount, size_t* = nullptr)
{
    return aclrtMemcpyBatchV2((void**)dsts, destMaxs, (void**)srcs, sizes, count, attrs, indexes, attrCount);
}
template <typename T, typename U>
inline aclError aclrtMemcpyBatch(T** dsts, size_t* destMaxs, U** srcs, size_t* sizes, size_t count,
                                 aclrtMemcpyBatchAttr attr, size_t* = nullptr)
{
    return aclrtMemcpyBatchV2((void**)dsts, destMaxs, (void**)srcs, sizes, count, &attr, ascendsim::FromFirstCopy(), 1);
}
template <typename T, typename U>
inline aclError aclrtMemcpyBatchAsync(T** dsts, size_t* destMaxs, U** srcs, size_t* sizes, size_t count,
                                      aclrtMemcpyBatchAttr* attrs, size_t* indexes, size_t attrCount,
                                      aclrtStream stream)
{
    return aclrtMemcpyBatchAsyncV2((void**)dsts, destMaxs, (void**)srcs, sizes, count, attrs, indexes, attrCount,
                                   stream);
}
template <typename T, typename U>
inline aclError aclrtMemcpyBatchAsync(T** dsts, size_t* destMaxs, U** srcs, size_t* sizes, size_t count,
                                      aclrtMemcpyBatchAttr* attrs, size_t* indexes, size_t attrCount, size_t* failed,
                                      aclrtStream stream)
{
    return aclrtMemcpyBatchAsync((void**)dsts, destMaxs, (void**)srcs, sizes, count, attrs, indexes, attrCount, failed,
                                 stream);
}
template <typename T, typename U>
inline aclError aclrtMemcpyBatchAsync(T** dsts, size_t* destMaxs, U** srcs, size_t* sizes, size_t count,
                                      aclrtMemcpyBatchAttr attr, aclrtStream stream)
{
    return aclrtMemcpyBatchAsyncV2((void**)dsts, destMaxs, (void**)srcs, sizes, count, &attr,
                                   ascendsim::FromFirstCopy(), 1, stream);
}
template <typename T, typename U>
inline aclError aclrtMemcpyBatchAsync(T** dsts, size_t* destMaxs, U** srcs, size_t* sizes, size_t count,
                                      aclrtMemcpyBatchAttr attr, size_t* failed, aclrtStream stream)
{
    return aclrtMemcpyBatchAsync((void**)dsts, destMaxs, (void**)srcs, sizes, count, &attr, ascendsim::FromFirstCopy(),
                                 1, failed, stream);
}
}
#endif
