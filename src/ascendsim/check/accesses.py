"""What the checks remember of an access."""

from __future__ import annotations

from ascendsim.check.clocks import Component, VectorClock
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.problems.races import Side
from ascendsim.machine.regions import Region


class Access:
    """It keeps no reference to the instruction, whose closures would keep much else alive."""

    def __init__(self, component: Component, tick: int, instruction: Instruction, region: Region, write: bool) -> None:
        self.component, self.tick, self.region, self.write = component, tick, region, write
        self.name, self.site = instruction.name, instruction.site
        self.cached, self.flag, self.tensors = instruction.cached, instruction.flag, instruction.tensors
        self.fetches = instruction.atomic and instruction.consumes  # an atomic that returns the old value
        # The rest is for a write.
        self.release: VectorClock | None = None  # what a poll that waits for it comes after; None while in a cache
        self.equal_writes: list[Access] | None = None  # unordered writes of the same bytes, this one among them
        self.first_round: Access | None = None  # the first write of these bytes by this line, if it is another
        self.logged: list[Region] | None = None  # the parts of it that the machine can hold back

    def side(self) -> Side:
        component = self.component
        group = component.group
        return Side(
            self.name,
            self.site,
            self.region,
            self.write,
            component.label,
            component.pipe,
            group.place,
            group.task,
            group,
        )
