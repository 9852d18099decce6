"""What the scheduler is told besides control messages: kernel descriptors, sub-events and their arguments."""

from __future__ import annotations

from enum import IntEnum

from ascendsim.host.aicpu.daemon.layout import Layout


class KernelType(IntEnum):
    CCE = 0
    FWK = 1
    AICPU = 2
    AICPU_CUSTOM = 4
    AICPU_KFC = 5
    AICPU_CUSTOM_KFC = 6
    HWTS = 10


CUSTOM_TYPES = (KernelType.AICPU_CUSTOM, KernelType.AICPU_CUSTOM_KFC)
KFC_TYPES = (KernelType.AICPU_KFC, KernelType.AICPU_CUSTOM_KFC)


class RunMode(IntEnum):
    PROCESS_PCIE = 0
    PROCESS_SOCKET = 1
    THREAD = 2


class SchedulingMode(IntEnum):
    INTERRUPT = 0
    MESSAGE_QUEUE = 1


class SubEvent(IntEnum):
    ACTIVE_STREAM = 0
    EXECUTE_MODEL = 1
    REPEAT_MODEL = 2
    RECOVERY_STREAM = 3
    UPDATE_PROFILING_MODE = 4
    LOAD_SO = 5
    END_GRAPH = 6
    ACTIVE_MODEL = 7
    PREPARE_MEM = 8
    TABLE_UNLOCK = 9
    SUPPLY_ENQUEUE = 10


class CustomEvent(IntEnum):
    """What the standard scheduler tells the custom one."""

    BIND_SD_PID = 10
    OPEN_CUSTOM_SO = 11
    UPDATE_PROFILING_MODE = 12
    LOAD_PLATFORM = 16
    CLOSE_MONITOR = 17
    SET_DFX_INFO = 18


class ModelOperation(IntEnum):
    LOAD = 1
    EXECUTE = 2
    DESTROY = 3
    ABORT = 4


# A kernel event is a TASK, then a KERNEL. A framework kernel has its address and size in the first two fields.
TASK = Layout("a kernel event", "mailbox_id:I stream_id:I serial_no:Q task_id:I timeout_ms:I")
KERNEL = Layout(
    "HwtsTsKernel",
    "kernel_type:I 4x kernel_name:Q kernel_so:Q param_base:Q l2_base:Q block_id:I block_num:I l2_size:I l2_in_main:I",
)
# The union holds a stream, a table or a result in `value`, or a device, a host pid and a profiling flag.
SUB_EVENT = Layout("AICPUSubEventInfo", "model_id:I 4x value:I host_pid:I flag:I 4x")

MOST_LIBRARIES, MOST_NAME_BYTES = 1024, 128
LIBRARY = Layout("LoadOpFromBufArgs", "buffer:Q length:I name:Q name_length:I")
LIBRARIES = Layout("BatchLoadOpFromBufArgs", "count:I libraries:Q")
PYTHON_LIBRARY_MAGIC = b"ascendsim python kernels 1\n"

NUMBER = Layout("a number", "value:I")
ADDRESS = Layout("an address", "value:Q")
MODEL_LIST = Layout("ReDeployConfig", "model_ids:Q count:I 4x")
EXTENDED_INFO = Layout("AicpuExtendInfo", "message_type:B version:B 2x model_id:I extended_id:I 52x")
KERNEL_QUERY = Layout("CheckKernelSupportedConfig", "name:Q name_length:I result:Q result_length:I")
DATA_EXCEPTION = Layout("DataFlowExceptionNotify", "transaction:Q expired:I count:I model_ids:Q 40x")
LOG_BUFFER = Layout("AicpuConfigMsg", "message_type:B x length:H offset:I address:Q ts_id:I 4x")
ERROR_RECORD = Layout(
    "AicpuErrMsgInfo",
    "error_type:B version:B 2x code:I model_id:I stream_id:I transaction:Q name:64s reason:128s 40x",
)
DIAGNOSTICS = Layout("AicpuDfxInfo", "custom:B address:Q")
POOL_REQUEST = Layout("SomaMemMng", "size:Q address:Q pool:Q device:I frees:i strategy:i 4x")

# The vendor publishes no layout for these; they are ascendsim's own.
MODEL_VERSION = 1
MODEL = Layout("a model", "version:I stream_count:I streams:Q queue_count:I queues:Q")
MODEL_STREAM = Layout("a model's stream", "stream_id:I flags:I task_count:I tasks:Q")  # the tasks are KERNELs
HEAD_STREAM, TS_STREAM = 1, 2  # starts with the model; belongs to the task scheduler
MODEL_CONFIG = Layout("a model's configuration", "model_id:I buffer_count:I buffer_size:Q buffers:Q")
MODEL_SHAPE = Layout("a model's input shape", "model_id:I element_size:I rank:I dims:Q")
MODEL_PRIORITY = Layout("a model's priority", "model_id:I check:H priority:i")
PRIORITY_CHECK = 0xABCD
QUEUE_REQUEST = Layout("a queue request", "depth:I result:Q")
QUEUE_SLOT = Layout("a queue task", "queue_id:I slot:Q")  # the slot holds a BUFFER
BUFFER = Layout("a buffer", "address:Q size:Q")
DUMP_REQUEST = Layout("a dump request", "description:Q length:I")
LAST_KERNEL = Layout("a diagnostics record", "kernels_run:I code:I name:56s")
