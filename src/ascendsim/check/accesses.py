"""What the checks remember of an access."""

from __future__ import annotations

from ascendsim.check.clocks import Knowledge, Lane
from ascendsim.machine.findings import Note
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.regions import Region


class Access:
    """It keeps no reference to the instruction, whose closures would keep much else alive."""

    __slots__ = ("cached", "flag", "lane", "name", "region", "release", "site", "tensors", "tick", "twins", "write")

    def __init__(self, lane: Lane, tick: int, instruction: Instruction, region: Region, write: bool) -> None:
        self.lane, self.tick, self.region, self.write = lane, tick, region, write
        self.name, self.site = instruction.name, instruction.site
        self.cached, self.flag, self.tensors = instruction.cached, instruction.flag, instruction.tensors
        self.release: Knowledge | None = None  # of a write: what whoever polls for it learns
        self.twins: list[Access] | None = None  # unordered writes of the same bytes, this one among them

    @property
    def verb(self) -> str:
        return "writes" if self.write else "reads"

    def note(self, other: Access | None = None) -> Note:
        """Names as much of its place as sets it apart from `other`."""
        group, place = self.lane.group, self.lane.label
        if other is not None and other.lane.group is not group and group.task is not None:
            if group.place:
                place += f" of {group.place}"
            if other.lane.group.task is not group.task:
                place += f", device {group.task.queue.device.index}"
        return Note(self.site, f"{self.verb}, on {place}")
