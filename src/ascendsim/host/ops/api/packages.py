"""The calls of operator packages' generated functions and host code."""

from __future__ import annotations

from ascendsim.host.ops.executors import Executor
from ascendsim.host.ops.headers import INTERNAL
from ascendsim.host.ops.host_log import HostLog
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread


# The archive stays first, so that a package of another version is refused before anything else is read.
@host_call(
    """aclnnStatus ascendsimPlanOperator(const void* archive, bool allTensors, const uint64_t* arguments, size_t count,
    const void* definition, uint64_t* workspaceSize, aclOpExecutor** executor)""",
    INTERNAL,
    counts={"arguments": "count"},
)
def plan(
    host: HostThread, archive: int, all_tensors: bool, arguments: list[int], definition: int
) -> tuple[int, Executor]:
    from ascendsim.host.ops.generated_calls import plan_generated
    from ascendsim.host.ops.packages import packaged_operator

    try:
        executor = plan_generated(host, packaged_operator(host, definition, archive), all_tensors, arguments)
    except CallError as error:
        host.say(error.message)  # programs print the status alone
        raise
    return executor.plan.workspace_bytes, executor


@host_call("void ascendsimLogError(const char* text)", INTERNAL)
def log_error(host: HostThread, text: str) -> None:
    host.state(HostLog).add(text)
