"""What the hand-written aclnn functions of communication operators call. They declare these themselves."""

from __future__ import annotations

from ascendsim.host.ops.executors import Executor
from ascendsim.host.ops.headers import ACLNN, META
from ascendsim.host.ops.objects import Layout, Tensor
from ascendsim.runtime.c_types import Header
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread

_UNDECLARED = Header("ascendsim/undeclared_calls.h", ACLNN, (META.path,))


@host_call("void NnopbaseSetHcclServerType(aclOpExecutor* executor, int32_t serverType)", _UNDECLARED)
def set_server_type(host: HostThread, executor: Executor, server_type: int) -> None:
    """A hint: the server starts when the kernel first gives it a task."""


@host_call("uint64_t NnopbaseMsprofSysTime()", _UNDECLARED)
def profiler_time(host: HostThread) -> int:
    """As the real call answers while profiling is off."""
    return 0


@host_call("void NnopbaseReportApiInfo(uint64_t beginTime, void* dfxId)", _UNDECLARED)
def report_to_profiler(host: HostThread, begin_time: int, dfx_id: int) -> None:
    """Does nothing while profiling is off."""


@host_call("bool IsTransposeLastTwoDims(const aclTensor* tensor)", _UNDECLARED)
def is_transposed(host: HostThread, tensor: Tensor) -> bool:
    """Whether it is a dense tensor with its last two axes swapped."""
    shape, strides = tensor.layout.shape, tuple(tensor.layout.strides)
    if not 2 <= len(shape) <= 6 or shape[-2:] == (1, 1):
        return False
    *outer, columns, rows = Layout.dense(tensor.layout.dtype, (*shape[:-2], shape[-1], shape[-2])).strides
    return strides == (*outer, rows, columns)
