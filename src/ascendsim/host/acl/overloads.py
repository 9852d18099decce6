"""The C++ overloads of `acl_rt_api.h`, each of which forwards to a C call, and headers that only include others."""

from __future__ import annotations

from ascendsim.runtime.c_types import Header
from ascendsim.runtime.errors import ACL
from ascendsim.runtime.headers import ALL_BASE, RT

for _path in ("acl/acl_mdl.h", "acl/acl_op.h", "acl/acl_base_mdl.h"):
    Header(_path, ACL, (ALL_BASE.path, RT.path))

_BATCH = "T** dsts, size_t* destMaxs, U** srcs, size_t* sizes, size_t count"
_UNTYPED_BATCH = "(void**)dsts, destMaxs, (void**)srcs, sizes, count"
_ATTRIBUTES = "aclrtMemcpyBatchAttr* attrs, size_t* indexes, size_t attrCount"
_CONFIG = "aclrtMallocConfig* cfg = nullptr"

# Copies and queries of typed pointers need no overload: those convert to void* by themselves.
_OVERLOADS = {
    "aclrtSynchronizeDevice(int32_t timeout)": "aclrtSynchronizeDeviceWithTimeout(timeout)",
    "aclrtSynchronizeStream(aclrtStream stream, int32_t timeout)": "aclrtSynchronizeStreamWithTimeout(stream, timeout)",
    "aclrtSynchronizeEvent(aclrtEvent event, int32_t timeout)": "aclrtSynchronizeEventWithTimeout(event, timeout)",
    "aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event, int32_t timeout)": (
        "aclrtStreamWaitEventWithTimeout(stream, event, timeout)"
    ),
    "aclrtCreateStream(aclrtStream* stream, uint32_t priority, uint32_t flag)": (
        "aclrtCreateStreamWithConfig(stream, priority, flag)"
    ),
    "aclrtCreateEvent(aclrtEvent* event, uint32_t flag)": "aclrtCreateEventExWithFlag(event, flag)",
    "aclrtSetOpExecuteTimeOut(uint64_t timeout, uint64_t* actual)": "aclrtSetOpExecuteTimeOutV2(timeout, actual)",
    f"aclrtMalloc(T** ptr, size_t size, {_CONFIG})": (
        "aclrtMallocWithCfg((void**)ptr, size, ACL_MEM_MALLOC_HUGE_FIRST, cfg)"
    ),
    f"aclrtMalloc(T** ptr, size_t size, aclrtMemMallocPolicy policy, {_CONFIG})": (
        "aclrtMallocWithCfg((void**)ptr, size, policy, cfg)"
    ),
    f"aclrtMallocHost(T** ptr, size_t size, {_CONFIG})": "aclrtMallocHostWithCfg((void**)ptr, size, cfg)",
    "aclrtMemAllocManaged(T** ptr, size_t size, uint32_t flags = ACL_RT_MEM_ATTACH_GLOBAL)": (
        "aclrtMemAllocManaged((void**)ptr, (uint64_t)size, flags)"
    ),
    "aclrtHostRegister(T* ptr, uint64_t size, aclrtHostRegisterType type, T** mapped)": (
        "aclrtHostRegister((void*)ptr, size, type, (void**)mapped)"
    ),
    "aclrtHostRegister(T* ptr, uint64_t size, uint32_t flag)": "aclrtHostRegisterV2(ptr, size, flag)",
    "aclrtHostGetDevicePointer(T* ptr, T** mapped, uint32_t flag)": (
        "aclrtHostGetDevicePointer((void*)ptr, (void**)mapped, flag)"
    ),
    f"aclrtMemcpyBatch({_BATCH}, {_ATTRIBUTES}, size_t* = nullptr)": (
        f"aclrtMemcpyBatchV2({_UNTYPED_BATCH}, attrs, indexes, attrCount)"
    ),
    f"aclrtMemcpyBatch({_BATCH}, aclrtMemcpyBatchAttr attr, size_t* = nullptr)": (
        f"aclrtMemcpyBatchV2({_UNTYPED_BATCH}, &attr, ascendsim::FromFirstCopy(), 1)"
    ),
    f"aclrtMemcpyBatchAsync({_BATCH}, {_ATTRIBUTES}, aclrtStream stream)": (
        f"aclrtMemcpyBatchAsyncV2({_UNTYPED_BATCH}, attrs, indexes, attrCount, stream)"
    ),
    f"aclrtMemcpyBatchAsync({_BATCH}, {_ATTRIBUTES}, size_t* failed, aclrtStream stream)": (
        f"aclrtMemcpyBatchAsync({_UNTYPED_BATCH}, attrs, indexes, attrCount, failed, stream)"
    ),
    f"aclrtMemcpyBatchAsync({_BATCH}, aclrtMemcpyBatchAttr attr, aclrtStream stream)": (
        f"aclrtMemcpyBatchAsyncV2({_UNTYPED_BATCH}, &attr, ascendsim::FromFirstCopy(), 1, stream)"
    ),
    f"aclrtMemcpyBatchAsync({_BATCH}, aclrtMemcpyBatchAttr attr, size_t* failed, aclrtStream stream)": (
        f"aclrtMemcpyBatchAsync({_UNTYPED_BATCH}, &attr, ascendsim::FromFirstCopy(), 1, failed, stream)"
    ),
}


def _overload(head: str, call: str) -> str:
    types = ", ".join(f"typename {name}" for name in "TU" if f"({name}*" in head or f" {name}*" in head)
    return f"{f'template <{types}> ' if types else ''}inline aclError {head} {{ return {call}; }}"


Header("acl/acl_rt_api.h", ACL, (RT.path,)).verbatim(
    "\n".join(
        [
            '#ifdef __cplusplus\nextern "C++" {',
            "namespace ascendsim { inline size_t* FromFirstCopy() { static size_t index = 0; return &index; } }",
            *(_overload(head, call) for head, call in _OVERLOADS.items()),
            "}\n#endif",
        ]
    )
)
