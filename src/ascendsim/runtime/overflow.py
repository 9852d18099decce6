"""A process's saturation mode and overflow status on each device, and the tasks that read and clear the status."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ascendsim.isa.saturation_mode import OverflowStatus
from ascendsim.runtime.sqe import Command, SqeType, task_kind
from ascendsim.runtime.transfers import store_bytes

if TYPE_CHECKING:
    from ascendsim.runtime.hosts import HostProcess
    from ascendsim.runtime.task_runs import TaskRun

STATUS_BYTES = 64


class DeviceOverflows:
    def __init__(self, process: HostProcess) -> None:
        self.saturates: dict[int, bool] = defaultdict(bool)  # for the streams created from now on
        self.status: dict[int, OverflowStatus] = defaultdict(OverflowStatus)


@task_kind(SqeType.PLACE_HOLDER, "Q")
@dataclass
class ReadOverflow(Command):
    address: int

    def run(self, run: TaskRun) -> None:
        raised = run.process.state(DeviceOverflows).status[run.stream.device].raised
        store_bytes(run.agent, run.task.name, run.site, self.address, raised.to_bytes(STATUS_BYTES, "little"))


@task_kind(SqeType.PLACE_HOLDER, "")
@dataclass
class ResetOverflow(Command):
    def run(self, run: TaskRun) -> None:
        run.process.state(DeviceOverflows).status[run.stream.device].raised = False
