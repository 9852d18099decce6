"""The phase 1 that the generated calls of operator packages share. Built packages call it: never change its form."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendsim.host.ops.executors import Executor
from ascendsim.host.ops.headers import INTERNAL
from ascendsim.host.ops.operators import plan_call
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostProcess, HostThread

if TYPE_CHECKING:
    from ascendsim.host.ops.packages import PackagedOperator

_IDENTIFYING_BYTES = 32  # an archive's header, with its checksum: another library may come to the same address


def _loaded(process: HostProcess) -> dict[tuple[int, bytes], PackagedOperator]:
    return {}


@host_call(
    """aclnnStatus ascendsimPlanOperator(const void* archive, bool allTensors, const uint64_t* arguments, size_t count,
    uint64_t tile, uint64_t entry, void* scratch, size_t capacity, uint64_t* workspaceSize,
    aclOpExecutor** executor)""",
    INTERNAL,
    counts={"arguments": "count"},
)
def plan(
    host: HostThread,
    archive: int,
    all_tensors: bool,
    arguments: list[int],
    tile: int,
    entry: int,
    scratch: int,
    capacity: int,
) -> tuple[int, Executor]:
    from ascendsim.host.ops.packages import PackagedOperator, Tiler

    loaded, key = (
        host.process.state(_loaded),
        (archive, host.memory.read(archive, _IDENTIFYING_BYTES) if archive else b""),
    )
    if key not in loaded:
        loaded[key] = PackagedOperator(host, archive)
    executor = plan_call(host, *loaded[key].bind(host, all_tensors, arguments, Tiler(tile, entry, scratch, capacity)))
    return executor.plan.workspace_bytes, executor
