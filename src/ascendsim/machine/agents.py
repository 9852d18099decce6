"""Agents: whatever accesses memory in an order of its own. A pipe, a task, an AI CPU worker, the hosts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, Final

from ascendsim.machine.costs import on_chip_cycles, task_nanoseconds
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.memory import Surroundings
from ascendsim.machine.overruns import clipped

if TYPE_CHECKING:
    from ascendsim.machine.core import Core
    from ascendsim.machine.system import System
    from ascendsim.machine.tasks import Task

# What a signal hands to whoever waits for it: its estimated time, the observer's own record, and the slice of the
# timeline that it follows.
Stamp = tuple[float, Any, int | None]
_SERIALS: Final = count()


def join_stamps(system: System, stamps: Sequence[Stamp]) -> Stamp:
    """For a rendezvous of many: each then waits for one stamp."""
    time, _, latest = max(stamps, key=lambda stamp: stamp[0])
    return time, system.observer.join([stamp[1] for stamp in stamps]), latest


class Agent:
    __slots__ = (
        "clock",
        "core",
        "label",
        "latest",
        "observer",
        "pipe",
        "serial",
        "system",
        "task",
        "time",
        "waited_for",
    )

    def __init__(self, system: System, label: str, task: Task | None = None) -> None:
        self.system = system
        self.observer = system.observer
        self.label = label  # completes "reads, on ...": "MTE2", "the host", "stream 3"
        self.task = task
        self.serial = next(_SERIALS)  # names it without keeping it alive
        self.core: Core | None = None
        self.pipe: PipeId | None = None
        self.time = 0.0  # estimated nanoseconds
        self.clock: Any = None  # for the observer
        self.latest: int | None = None  # its slice of the timeline, if there is one
        self.waited_for: list[int] = []  # others' slices, since then

    @property
    def where(self) -> str:
        if self.task is None:
            return self.label
        place = self.core.name if self.core else self.label
        return f"{self.task.name}, device {self.task.queue.device.index}, {place}"

    def signal(self) -> Stamp:
        return self.time, self.observer.signal(self), self.latest

    def wait(self, stamp: Stamp) -> None:
        time, signal, source = stamp
        if time > self.time:
            self.time = time
        if source is not None and self.system.timeline is not None:
            self.system.timeline.link(self, source)
        self.observer.wait(self, signal)

    def perform(self, instruction: Instruction) -> None:
        """Execute an instruction now, in view of the observer. Raises Fault if its memory was freed."""
        if instruction.late is not None:
            site, instruction = instruction.site, instruction.late()
            instruction.site = site
        for region in instruction.reads:
            if not region.space.ready:
                if isinstance(region.space, Surroundings):
                    self.perform(clipped(instruction))
                    return
                region.space.prepare(region.start, region.end)
        watcher = None
        for region in instruction.writes:
            if not region.space.ready:
                if isinstance(region.space, Surroundings):
                    self.perform(clipped(instruction))
                    return
                watcher = region.space.watcher
                region.space.prepare(region.start, region.end, overwritten=region.dense and not instruction.atomic)
        self.observer.access(self, instruction)
        log = self.system.write_log
        logging = log.begin(self, instruction) if log.is_on else None
        try:
            if instruction.run is not None:
                instruction.run()
        finally:
            if logging is not None:
                logging.finish()
            self.observer.accessed(self)
        start = self.time
        self.time = self._end_of(instruction)
        if self.system.timeline is not None:
            self.system.timeline.add(self, start, instruction.name, instruction.site)
        if watcher is not None:
            watcher(self, instruction)

    def _end_of(self, instruction: Instruction) -> float:
        if not instruction.cycles:
            if self.core is None:
                return self.time + task_nanoseconds(self.system.chip, instruction)
            for regions in (instruction.writes, instruction.reads) if instruction.pipe else ():
                if regions and not regions[0].space.on_chip:
                    share, write = self.core.memory_share, regions is instruction.writes
                    return share.end_of(share.traffic(regions[0].space), regions[0].size, self.time, write=write)
            instruction.cycles = on_chip_cycles(self.system.chip, instruction)
        return self.time + instruction.cycles * self.system.cycle_time
