"""Data on its way between ranks.

A rank's task touches only its own buffers, so the checks order them by that rank's stream alone. What lies between
is a space of its own, through which undefined bytes travel too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ascendsim.host.hccl.elements import Reduction, moving
from ascendsim.machine.findings import Fault
from ascendsim.machine.memory import Allocation
from ascendsim.machine.problems.ranks import MisalignedReduction
from ascendsim.machine.regions import Region
from ascendsim.runtime.task_runs import TaskRun


class Span(NamedTuple):
    address: int
    size: int

    def part(self, index: int, size: int) -> Span:
        return Span(self.address + index * size, size)

    def region(self, run: TaskRun, *, write: bool = False, how: Reduction | None = None) -> Region:
        region = run.system.memory.region(self.address, self.size, write=write)
        if how is not None and self.address % how.element_size:
            raise Fault(MisalignedReduction(run.task.name, how.data_type.name, self.address, how.element_size))
        return region


class Transit(Allocation):
    """It lies outside the machine's mapping, where no program can reach it."""

    __slots__ = ()

    def __init__(self, run: TaskRun, size: int) -> None:
        array = np.empty(size, np.uint8)
        super().__init__("data between ranks", array.ctypes.data, size, size, run.stream.device, run.site)
        self.hold(array)
        run.system.observer.allocate(self, defined=True)

    def release(self) -> None:
        """The checks keep a space until a host has waited, and its bytes need not last that long."""
        self.hold(np.empty(0, np.uint8))


def carry(run: TaskRun, destination: Region, source: Region, how: Reduction | None = None) -> None:
    run.agent.perform(moving(run.task.name, run.site, destination, source, how))


def dispatch(run: TaskRun, span: Span) -> Transit:
    """Takes what a rank sends out of its buffer."""
    source = span.region(run)
    sent = Transit(run, span.size)
    carry(run, Region(sent, 0, span.size), source)
    return sent


def deliver(run: TaskRun, span: Span, sent: Transit, offset: int = 0, how: Reduction | None = None) -> None:
    carry(run, span.region(run, write=True, how=how), Region(sent, offset, span.size))
