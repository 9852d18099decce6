"""Agents: whatever accesses memory in an order of its own. A pipe, a task, an AI CPU worker, the hosts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ascendsim.machine.costs import estimate_cycles
from ascendsim.machine.instructions import Instruction, PipeId

if TYPE_CHECKING:
    from ascendsim.machine.core import Core
    from ascendsim.machine.system import System
    from ascendsim.machine.tasks import Task

# What a signal hands to whoever waits for it: its estimated time, and the observer's own record.
Stamp = tuple[float, Any]


def join_stamps(system: System, stamps: Sequence[Stamp]) -> Stamp:
    """For a meeting of many: each then waits for one stamp."""
    return max(time for time, _ in stamps), system.observer.join([signal for _, signal in stamps])


class Agent:
    __slots__ = ("clock", "core", "label", "observer", "pipe", "system", "task", "time")

    def __init__(self, system: System, label: str, task: Task | None = None) -> None:
        self.system = system
        self.observer = system.observer
        self.label = label  # completes "reads, on ...": "MTE2", "the host", "stream 3"
        self.task = task
        self.core: Core | None = None
        self.pipe: PipeId | None = None
        self.time = 0.0  # estimated nanoseconds
        self.clock: Any = None  # for the observer

    @property
    def where(self) -> str:
        if self.task is None:
            return self.label
        place = self.core.name if self.core else self.label
        return f"{self.task.name}, device {self.task.queue.device.index}, {place}"

    def signal(self) -> Stamp:
        return self.time, self.observer.signal(self)

    def wait(self, stamp: Stamp) -> None:
        if stamp[0] > self.time:
            self.time = stamp[0]
        self.observer.wait(self, stamp[1])

    def perform(self, instruction: Instruction) -> None:
        """Execute an instruction now, in view of the observer. Raises Fault if its memory was freed."""
        if instruction.late is not None:
            site, instruction = instruction.site, instruction.late()
            instruction.site = site
        for region in instruction.reads:
            if not region.space.ready:
                region.space.prepare(region.start, region.end)
        for region in instruction.writes:
            if not region.space.ready:
                region.space.prepare(region.start, region.end, overwritten=region.dense and not instruction.atomic)
        afterwards = self.observer.access(self, instruction)
        try:
            if instruction.run is not None:
                instruction.run()
        finally:
            if afterwards is not None:
                afterwards()
        if not instruction.cycles:
            instruction.cycles = estimate_cycles(self.system.chip, instruction)
        self.time += instruction.cycles * self.system.cycle_time
