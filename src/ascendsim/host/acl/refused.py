"""Calls that compile and link, and return the not-supported code with their name."""

from __future__ import annotations

from ascendsim.runtime.c_types import Header
from ascendsim.runtime.errors import ACL
from ascendsim.runtime.headers import ALL_BASE, RT
from ascendsim.runtime.host_calls import unsupported

RT.opaque("aclrtGroupInfo", "aclmdlRITaskParams", "aclrtTaskUpdateInfo", "aclrtBarrierTaskInfo")
RT.enumerators("aclrtTsId", "ACL_TS_ID_", "AICORE AIVECTOR RESERVED")
RT.enumerators("aclrtGroupAttr", "ACL_GROUP_", "AICORE_INT AIV_INT AIC_INT SDMANUM_INT ASQNUM_INT GROUPID_INT")
RT.enumerators("aclrtHacType", "ACL_RT_HAC_TYPE_", "STARS AICPU AIC AIV PCIEDMA RDMA SDMA DVPP UDMA CCU")
RT.enumerators("aclrtHostMemMapCapability", "ACL_RT_HOST_MEM_MAP_", "NOT_SUPPORTED SUPPORTED")
RT.enumerators("aclrtIpcMemAttrType", "ACL_RT_IPC_MEM_ATTR_", "ACCESS_LINK")
RT.enumerators("aclrtMemLinkType", "ACL_RT_MEM_ACCESS_", "LINK_SIO LINK_HCCS UB_ONE_PORT_PATH UB_MULTI_PORT_PATH")
RT.enumerators(
    "aclrtMemManagedLocationType", "ACL_MEM_LOCATIONTYPE_", "INVALID DEVICE HOST HOST_NUMA HOST_NUMA_CURRENT"
)
RT.enumerators(
    "aclrtMemManagedAdviseType",
    "ACL_MEM_ADVISE_",
    """SET_READ_MOSTLY UNSET_READ_MOSTLY SET_PREFERRED_LOCATION UNSET_PREFERRED_LOCATION SET_ACCESSED_BY
    UNSET_ACCESSED_BY""",
)
RT.enumerators(
    "aclrtMemManagedRangeAttribute",
    "ACL_MEM_RANGE_ATTRIBUTE_",
    """READ_MOSTLY=1 PREFERRED_LOCATION ACCESSED_BY PREFERRED_LOCATION_TYPE PREFERRED_LOCATION_ID LAST_PREFETCH_LOCATION
    LAST_PREFETCH_LOCATION_TYPE LAST_PREFETCH_LOCATION_ID""",
)
RT.enumerators(
    "aclmdlRITaskType",
    "ACL_MODEL_RI_TASK_",
    "DEFAULT KERNEL EVENT_RECORD EVENT_WAIT EVENT_RESET VALUE_WRITE VALUE_WAIT",
)
RT.enumerators(
    "aclrtAtomicOperation",
    "ACL_RT_ATOMIC_OPERATION_",
    """INTEGER_ADD INTEGER_MIN INTEGER_MAX INTEGER_INCREMENT INTEGER_DECREMENT AND OR XOR EXCHANGE CAS FLOAT_ADD
    FLOAT_MIN FLOAT_MAX DMA_ADD=30 DMA_MIN DMA_MAX SIMD_SCALAR_ADD=40 SIMD_SCALAR_MIN SIMD_SCALAR_MAX SIMD_SCALAR_CAS
    SIMD_SCALAR_EXCH""",
)
RT.enumerators(
    "aclRegisterCallbackType",
    "ACL_REG_TYPE_",
    """ACL_MODEL ACL_OP_EXECUTOR ACL_OP_CBLAS ACL_OP_COMPILER ACL_TDT_CHANNEL ACL_TDT_QUEUE ACL_DVPP ACL_RETR
    OTHER=0xFFFF""",
)
RT.enumerators(
    "aclrtSnapShotStage", "ACL_RT_SNAPSHOT_", "LOCK_PRE BACKUP_PRE BACKUP_POST RESTORE_PRE RESTORE_POST UNLOCK_POST"
)
RT.constants("ACL_RT_MEM_", TYPE_DEV=2, TYPE_DVPP=8, TYPE_RSVD=16, LINK_IDX_0=0, LINK_IDX_1=1)
RT.constants("ACL_RT_IPC_MEM_ATTR_ACCESS_LINK_", SIO=0, HCCS=1, UB_ONE_PORT_PATH=2, UB_MULTI_PORT_PATH=3)
RT.struct("aclrtMemManagedLocation", "aclrtMemManagedLocationType type; int32_t id")
RT.struct("aclrtServerPid", "uint32_t sdid; int32_t* pid; size_t num")
RT.struct("aclrtMemUsageInfo", "char name[32]; uint64_t curMemSize; uint64_t memPeakSize; size_t reserved[8]")
RT.struct("aclrtSnapShotBackupArgs", "uint32_t backupFlags; char reserved[60]")
RT.struct("aclrtSnapShotRestoreArgs", "uint32_t restoreFlags; char reserved[60]")
RT.callback("uint32_t aclrtSnapShotCallBack(int32_t deviceId, void* args)")
RT.callback("aclError aclInitCallbackFunc(const char* configStr, size_t len, void* userData)")
RT.callback("aclError aclFinalizeCallbackFunc(void* userData)")

unsupported(
    RT,
    "aclError aclrtSetTsDevice(aclrtTsId tsId)",
    """aclError aclrtMemManagedGetAttr(aclrtMemManagedRangeAttribute attribute, const void* ptr, size_t size,
    void* data, size_t dataSize)""",
    """aclError aclrtMemManagedGetAttrs(aclrtMemManagedRangeAttribute* attributes, size_t numAttributes,
    const void* ptr, size_t size, void** data, size_t* dataSizes)""",
    """aclError aclrtHostMemMapCapabilities(uint32_t deviceId, aclrtHacType hacType,
    aclrtHostMemMapCapability* capabilities)""",
    "aclError aclrtGetSymbolAddress(const void* symbol, void** devPtr)",
    "aclError aclrtGetSymbolSize(const void* symbol, size_t* size)",
    """aclError aclrtMemcpyFromSymbol(void* dst, size_t dstMax, const void* symbol, size_t count, size_t offset,
    aclrtMemcpyKind kind)""",
    """aclError aclrtMemcpyFromSymbolAsync(void* dst, size_t dstMax, const void* symbol, size_t count,
    size_t offset, aclrtMemcpyKind kind, aclrtStream stream)""",
    """aclError aclrtMemcpyToSymbol(const void* symbol, const void* src, size_t count, size_t offset,
    aclrtMemcpyKind kind)""",
    """aclError aclrtMemcpyToSymbolAsync(const void* symbol, const void* src, size_t count, size_t offset,
    aclrtMemcpyKind kind, aclrtStream stream)""",
    """aclError aclrtMemManagedAdvise(const void* ptr, uint64_t size, aclrtMemManagedAdviseType advise,
    aclrtMemManagedLocation location)""",
    "aclError aclrtSetGroup(int32_t groupId)",
    "aclError aclrtGetGroupCount(uint32_t* count)",
    "aclrtGroupInfo* aclrtCreateGroupInfo()",
    "aclError aclrtDestroyGroupInfo(aclrtGroupInfo* groupInfo)",
    "aclError aclrtGetAllGroupInfo(aclrtGroupInfo* groupInfo)",
    """aclError aclrtGetGroupInfoDetail(const aclrtGroupInfo* groupInfo, int32_t groupIndex, aclrtGroupAttr attr,
    void* attrValue, size_t valueLen, size_t* paramRetSize)""",
    """aclError aclrtGetMemUsageInfo(int32_t deviceId, aclrtMemUsageInfo* memUsageInfo, size_t inputNum,
    size_t* outputNum)""",
    "aclError aclrtSetOpExecuteTimeOutWithMs(uint32_t timeout)",
    """aclError aclrtGetMemUceInfo(int32_t deviceId, aclrtMemUceInfo* memUceInfoArray, size_t arraySize,
    size_t* retSize)""",
    "aclError aclrtMemUceRepair(int32_t deviceId, aclrtMemUceInfo* memUceInfoArray, size_t arraySize)",
    "aclError aclrtBinaryGetDevAddress(const aclrtBinHandle binHandle, void** binAddr, size_t* binSize)",
    """aclError aclrtBinaryGetFunctionByEntry(aclrtBinHandle binHandle, uint64_t funcEntry,
    aclrtFuncHandle* funcHandle)""",
    "aclError aclrtBinaryGetGlobal(aclrtBinHandle binHandle, const char* name, void** dptr, size_t* size)",
    "aclError aclrtGetFunctionAddr(aclrtFuncHandle funcHandle, void** aicAddr, void** aivAddr)",
    "aclError aclrtGetFunctionSize(aclrtFuncHandle funcHandle, size_t* aicSize, size_t* aivSize)",
    "aclError aclrtGetMemcpyDescSize(aclrtMemcpyKind kind, size_t* descSize)",
    """aclError aclrtSetMemcpyDesc(void* desc, aclrtMemcpyKind kind, void* srcAddr, void* dstAddr, size_t count,
    void* config)""",
    """aclError aclrtMemcpyAsyncWithOffset(void** dst, size_t destMax, size_t dstDataOffset, const void** src,
    size_t count, size_t srcDataOffset, aclrtMemcpyKind kind, aclrtStream stream)""",
    "aclError aclrtMemcpyAsyncWithDesc(void* desc, aclrtMemcpyKind kind, aclrtStream stream)",
    "aclError aclmdlRITaskGetParams(aclmdlRITask task, aclmdlRITaskParams* params)",
    "aclError aclmdlRITaskSetParams(aclmdlRITask task, aclmdlRITaskParams* params)",
    """aclError aclmdlRIKernelTaskGetAttribute(aclmdlRITask task, aclrtLaunchKernelAttrId attrId,
    aclrtLaunchKernelAttrValue* attrValue)""",
    "aclError aclmdlRIUpdate(aclmdlRI modelRI)",
    "aclError aclmdlRITaskDisable(aclmdlRITask task)",
    "aclError aclrtDeviceGetPCIBusId(int32_t deviceId, char* pciBusId, int32_t len)",
    "aclError aclrtDeviceGetByPCIBusId(const char* pciBusId, int32_t* deviceId)",
    """aclError aclrtDeviceGetHostAtomicCapabilities(uint32_t* capabilities,
    const aclrtAtomicOperation* operations, const uint32_t count, int32_t deviceId)""",
    """aclError aclrtDeviceGetP2PAtomicCapabilities(uint32_t* capabilities,
    const aclrtAtomicOperation* operations, const uint32_t count, int32_t srcDeviceId, int32_t dstDeviceId)""",
    "aclError aclrtGetBufFromChain(aclrtMbuf headBuf, uint32_t index, aclrtMbuf* buf)",
    "aclError aclrtGetBufChainNum(aclrtMbuf headBuf, uint32_t* num)",
    "aclError aclrtAppendBufChain(aclrtMbuf headBuf, aclrtMbuf buf)",
    "aclError aclrtCopyBufRef(const aclrtMbuf buf, aclrtMbuf* newBuf)",
    "aclError aclrtGetBufUserData(const aclrtMbuf buf, void* dataPtr, size_t size, size_t offset)",
    "aclError aclrtSetBufUserData(aclrtMbuf buf, const void* dataPtr, size_t size, size_t offset)",
    "aclError aclrtGetBufData(const aclrtMbuf buf, void** dataPtr, size_t* size)",
    "aclError aclrtGetBufDataLen(aclrtMbuf buf, size_t* len)",
    "aclError aclrtSetBufDataLen(aclrtMbuf buf, size_t len)",
    "aclError aclrtFreeBuf(aclrtMbuf buf)",
    "aclError aclrtAllocBuf(aclrtMbuf* buf, size_t size)",
    """aclError aclrtRegisterCpuFunc(const aclrtBinHandle handle, const char* funcName, const char* kernelName,
    aclrtFuncHandle* funcHandle)""",
    """aclError aclrtCmoAsyncWithBarrier(void* src, size_t size, aclrtCmoType cmoType, uint32_t barrierId,
    aclrtStream stream)""",
    "aclError aclrtCmoWaitBarrier(aclrtBarrierTaskInfo* taskInfo, aclrtStream stream, uint32_t flag)",
    "aclError aclrtIpcMemSetAttr(const char* key, aclrtIpcMemAttrType type, uint64_t attr)",
    "aclError aclrtIpcMemImportPidInterServer(const char* key, aclrtServerPid* serverPids, size_t num)",
    "aclError aclrtNotifySetImportPidInterServer(aclrtNotify notify, aclrtServerPid* serverPids, size_t num)",
    "aclError aclmdlInitDump()",
    "aclError aclmdlSetDump(const char* dumpCfgPath)",
    "aclError aclmdlFinalizeDump()",
    "aclError aclmdlRIGetStreams(aclmdlRI modelRI, aclrtStream* streams, uint32_t* numStreams)",
    "aclError aclmdlRIGetTasksByStream(aclrtStream stream, aclmdlRITask* tasks, uint32_t* numTasks)",
    "aclError aclmdlRITaskGetType(aclmdlRITask task, aclmdlRITaskType* type)",
    "aclError aclmdlRITaskGetSeqId(aclmdlRITask task, uint32_t* id)",
    "aclError aclInitCallbackRegister(aclRegisterCallbackType type, aclInitCallbackFunc cbFunc, void* userData)",
    "aclError aclInitCallbackUnRegister(aclRegisterCallbackType type, aclInitCallbackFunc cbFunc)",
    """aclError aclFinalizeCallbackRegister(aclRegisterCallbackType type, aclFinalizeCallbackFunc cbFunc,
    void* userData)""",
    "aclError aclFinalizeCallbackUnRegister(aclRegisterCallbackType type, aclFinalizeCallbackFunc cbFunc)",
    """aclError aclrtCheckMemType(void** addrList, uint32_t size, uint32_t memType, uint32_t* checkResult,
    uint32_t reserve)""",
    "aclError aclrtProfTrace(void* userdata, int32_t length, aclrtStream stream)",
    "aclError aclrtCtxGetFloatOverflowAddr(void** overflowAddr)",
    "aclError aclrtGetFloatOverflowStatus(void* outputAddr, uint64_t outputSize, aclrtStream stream)",
    "aclError aclrtResetFloatOverflowStatus(aclrtStream stream)",
    """aclError aclrtNpuGetFloatOverFlowStatus(void* outputAddr, uint64_t outputSize, uint32_t checkMode,
    aclrtStream stream)""",
    "aclError aclrtNpuClearFloatOverFlowStatus(uint32_t checkMode, aclrtStream stream)",
    """aclError aclrtTaskUpdateAsync(aclrtStream taskStream, uint32_t taskId, aclrtTaskUpdateInfo* info,
    aclrtStream execStream)""",
    "aclError aclrtCmoGetDescSize(size_t* size)",
    "aclError aclrtCmoSetDesc(void* cmoDesc, void* src, size_t size)",
    "aclError aclrtCmoAsyncWithDesc(void* cmoDesc, aclrtCmoType cmoType, aclrtStream stream, const void* reserve)",
    "aclError aclrtSnapShotProcessLock(int pid, void* reserve)",
    "aclError aclrtSnapShotProcessUnlock(int pid, void* reserve)",
    "aclError aclrtSnapShotProcessBackup(int pid, aclrtSnapShotBackupArgs* args)",
    "aclError aclrtSnapShotProcessRestore(int pid, aclrtSnapShotRestoreArgs* args)",
    "aclError aclrtSnapShotCallbackRegister(aclrtSnapShotStage stage, aclrtSnapShotCallBack callback, void* args)",
    "aclError aclrtSnapShotCallbackUnregister(aclrtSnapShotStage stage, aclrtSnapShotCallBack callback)",
    "aclError aclrtCacheLastTaskOpInfo(const void* infoPtr, const size_t infoSize)",
    "aclError aclrtCacheLastTaskExtendInfo(const char* extendInfoPtr, const size_t infoSize)",
    "aclError aclrtFunctionGetAvailDynUbufPerBlock(void* func, uint32_t flags, size_t* dynamicUbufSize)",
    """aclError aclrtReserveMemAddressNoUCMemory(void** virPtr, size_t size, size_t alignment, void* expectPtr,
    uint64_t flags)""",
    "aclError aclrtMemP2PMap(void* devPtr, size_t size, int32_t dstDevId, uint64_t flags)",
    """aclError aclrtMemManagedPrefetchAsync(const void* ptr, size_t size, aclrtMemManagedLocation location,
    uint32_t flags, aclrtStream stream)""",
    """aclError aclrtMemManagedPrefetchBatchAsync(const void** ptrs, size_t* sizes, size_t count,
    aclrtMemManagedLocation* prefetchLocs, size_t* prefetchLocIdxs,
    size_t numPrefetchLocs, uint64_t flags, aclrtStream stream)""",
    "aclError aclrtMemMapSelectedLink(void* virPtrDst, size_t size, void* virPtrSrc, uint32_t linkIdx)",
    "aclError aclrtDeviceL2CacheFlush(void* rsv)",
    "aclError aclrtMemMapSetLink(aclrtDrvMemHandle handle, aclrtMemLinkType adviceLink)",
)

PROFILING = Header("acl/acl_prof.h", ACL, (ALL_BASE.path,))
PROFILING.opaque("aclprofConfig", "aclprofAicoreEvents", "aclprofSubscribeConfig", "aclprofStepInfo")
PROFILING.constants("ACL_PROF_", ACL_API=1, TASK_TIME=2, AICORE_METRICS=4, AICPU=8, L2CACHE=0x10, HCCL_TRACE=0x20)
PROFILING.constants("ACL_PROF_", TRAINING_TRACE=0x40, MSPROFTX=0x80, RUNTIME_API=0x100, TASK_TIME_L0=0x800)
PROFILING.constants("ACL_PROF_", TASK_MEMORY=0x1000, OP_ATTR=0x4000, EVENT_ATTR_VERSION=1)
PROFILING.enumerators(
    "aclprofAicoreMetrics",
    "ACL_AICORE_",
    """ARITHMETIC_UTILIZATION PIPE_UTILIZATION MEMORY_BANDWIDTH L0B_AND_WIDTH RESOURCE_CONFLICT_RATIO MEMORY_UB L2_CACHE
    PIPE_EXECUTE_UTILIZATION MEMORY_ACCESS NONE=0xFF""",
)
PROFILING.enumerators(
    "aclprofConfigType",
    "ACL_PROF_",
    """ARGS_MIN STORAGE_LIMIT SYS_HARDWARE_MEM_FREQ=3 LLC_MODE SYS_IO_FREQ SYS_INTERCONNECTION_FREQ DVPP_FREQ HOST_SYS
    HOST_SYS_USAGE HOST_SYS_USAGE_FREQ""",
)
PROFILING.enumerators("aclprofStepTag", "ACL_STEP_", "START END")
PROFILING.enumerators("aclprofSubscribeOpFlag", "ACL_SUBSCRIBE_", "OP SUBGRAPH OP_THREAD NONE=0xFF")
PROFILING.enumerators("aclprofSubscribeOpAttri", "ACL_SUBSCRIBE_ATTRI_", "THREADID NONE")
PROFILING.enumerators("aclprofMessageType", "ACL_PROF_MESSAGE_TYPE_", "TENSOR_INFO")
# Programs define these three themselves for older toolkits, under the same guard.
PROFILING.verbatim("#ifndef ACL_PROF_TENSOR_INFO_DEFINED\n#define ACL_PROF_TENSOR_INFO_DEFINED")
PROFILING.struct(
    "aclprofTensor", "uint32_t type; uint32_t format; uint32_t dataType; uint32_t shapeDim; uint32_t shape[8]"
)
PROFILING.struct(
    "aclprofTensorInfo",
    """uint64_t opNameId; uint64_t opTypeId; uint32_t resv; uint32_t tensorNum; uint32_t kernelType; uint32_t blockNums;
    void* stream; aclprofTensor* tensors""",
)
PROFILING.struct(
    "aclprofEventAttributes",
    "uint16_t version; uint16_t size; uint32_t messageType; union { aclprofTensorInfo* tensorInfo; } message",
)
PROFILING.verbatim("#endif")

unsupported(
    PROFILING,
    "aclError aclprofInit(const char* profilerResultPath, size_t length)",
    "aclError aclprofFinalize()",
    "aclError aclprofStart(const aclprofConfig* profilerConfig)",
    """aclprofConfig* aclprofCreateConfig(uint32_t* deviceIdList, uint32_t deviceNums,
    aclprofAicoreMetrics aicoreMetrics, const aclprofAicoreEvents* aicoreEvents, uint64_t dataTypeConfig)""",
    "aclError aclprofDestroyConfig(const aclprofConfig* profilerConfig)",
    "aclError aclprofStop(const aclprofConfig* profilerConfig)",
    "aclError aclprofSetConfig(aclprofConfigType configType, const char* config, size_t configLength)",
    "aclError aclprofModelSubscribe(uint32_t modelId, const aclprofSubscribeConfig* profSubscribeConfig)",
    "aclError aclprofModelUnSubscribe(uint32_t modelId)",
    """aclprofSubscribeConfig* aclprofCreateSubscribeConfig(int8_t timeInfoSwitch,
    aclprofAicoreMetrics aicoreMetrics, void* fd)""",
    "aclError aclprofDestroySubscribeConfig(const aclprofSubscribeConfig* profSubscribeConfig)",
    "aclError aclprofGetOpDescSize(size_t* opDescSize)",
    "aclError aclprofGetOpNum(const void* opInfo, size_t opInfoLen, uint32_t* opNumber)",
    "aclError aclprofGetOpTypeLen(const void* opInfo, size_t opInfoLen, uint32_t index, size_t* opTypeLen)",
    "aclError aclprofGetOpType(const void* opInfo, size_t opInfoLen, uint32_t index, char* opType, size_t opTypeLen)",
    "aclError aclprofGetOpNameLen(const void* opInfo, size_t opInfoLen, uint32_t index, size_t* opNameLen)",
    "aclError aclprofGetOpName(const void* opInfo, size_t opInfoLen, uint32_t index, char* opName, size_t opNameLen)",
    "uint64_t aclprofGetOpStart(const void* opInfo, size_t opInfoLen, uint32_t index)",
    "uint64_t aclprofGetOpEnd(const void* opInfo, size_t opInfoLen, uint32_t index)",
    "uint64_t aclprofGetOpDuration(const void* opInfo, size_t opInfoLen, uint32_t index)",
    "size_t aclprofGetModelId(const void* opInfo, size_t opInfoLen, uint32_t index)",
    "aclprofSubscribeOpFlag aclprofGetOpFlag(const void* opInfo, size_t opInfoLen, uint32_t index)",
    """const char* aclprofGetOpAttriValue(const void* opInfo, size_t opInfoLen, uint32_t index,
    aclprofSubscribeOpAttri attri)""",
    "aclError aclprofGetStepTimestamp(aclprofStepInfo* stepInfo, aclprofStepTag tag, aclrtStream stream)",
    "aclprofStepInfo* aclprofCreateStepInfo()",
    "void aclprofDestroyStepInfo(aclprofStepInfo* stepinfo)",
    "void* aclprofCreateStamp()",
    "void aclprofDestroyStamp(void* stamp)",
    "aclError aclprofPush(void* stamp)",
    "aclError aclprofPop()",
    "aclError aclprofRangeStart(void* stamp, uint32_t* rangeId)",
    "aclError aclprofRangeStop(uint32_t rangeId)",
    "aclError aclprofSetStampTraceMessage(void* stamp, const char* msg, uint32_t msgLen)",
    "aclError aclprofMark(void* stamp)",
    "aclError aclprofMarkEx(const char* msg, size_t msgLen, aclrtStream stream)",
    "uint64_t aclprofStr2Id(const char* message)",
    "aclError aclprofRangePushEx(aclprofEventAttributes* attr)",
    "aclError aclprofRangePop()",
)

DUMPS = Header("acl/acl_dump.h", ACL, (ALL_BASE.path,))
DUMPS.constants("ACL_", DUMP_MAX_FILE_PATH_LENGTH=4096, DUMP_MAX_SHAPE_NUM=25, OP_DUMP_OP_AICORE_ARGS=1)
DUMPS.enumerators(
    "acldumpType", "", "AIC_ERR_BRIEF_DUMP=1 AIC_ERR_NORM_DUMP AIC_ERR_DETAIL_DUMP DATA_DUMP OVERFLOW_DUMP"
)
DUMPS.enumerators("acldumpTensorType", "ACL_DUMP_TENSOR_", "INPUT OUTPUT WORKSPACE")
DUMPS.enumerators("acldumpTensorAddressType", "ACL_DUMP_ADDR_", "PTR PTR_PTR RAW")
DUMPS.enumerators("acldumpTensorPlacement", "ACL_DUMP_PLACEMENT_", "DEVICE HOST END")
DUMPS.struct(
    "acldumpChunk",
    "char fileName[4096]; uint32_t bufLen; uint32_t isLastChunk; int64_t offset; int32_t flag; uint8_t dataBuf[0]",
)
DUMPS.struct(
    "acldumpTensorInfo",
    """acldumpTensorType type; size_t tensorSize; int32_t format; int32_t dataType; int64_t* tensorAddr;
    acldumpTensorAddressType addrType; acldumpTensorPlacement placement; uint32_t argsOffset; uint32_t shapeNum;
    uint32_t originShapeNum; uint64_t shape[25]; uint64_t originShape[25]""",
)
DUMPS.callback("int32_t acldumpCallback(const acldumpChunk* chunk, int32_t size)")

unsupported(
    DUMPS,
    "aclError acldumpRegCallback(acldumpCallback messageCallback, int32_t flag)",
    "void acldumpUnregCallback()",
    "aclError aclopStartDumpArgs(uint32_t dumpType, const char* path)",
    "aclError aclopStopDumpArgs(uint32_t dumpType)",
    "const char* acldumpGetPath(acldumpType dumpType)",
    """aclError acldumpSaveExceptionInfo(const char* fileName, const char* userTag, const acldumpTensorInfo* tensors,
    size_t tensorCount)""",
    "aclError acldumpGetExceptionInfoPath(char* path, size_t maxLen)",
)
