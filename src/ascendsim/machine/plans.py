"""Plans: instructions that are prepared once and replayed many times.

A plan belongs to one set of on-chip buffers, and serves every core that runs on them. What it has looked up for the
running core is dropped when that core ends.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Final, final

from mypy_extensions import i64, mypyc_attr

from ascendsim.machine.buffers import Bound
from ascendsim.machine.costs import Traffic
from ascendsim.machine.instructions import SCALAR, Instruction
from ascendsim.machine.memory import Allocation, Memory
from ascendsim.machine.modes import Modes
from ascendsim.machine.regions import Region
from ascendsim.machine.steps import Steps

if TYPE_CHECKING:
    from ascendsim.machine.pipes import Pipe
    from ascendsim.machine.tasks import Task

Ticks = tuple[i64, i64, i64, i64, i64, i64, i64, i64]
NO_WORK: Final = Instruction("")  # the instruction of a call that has nothing to do


@final
class Plan(Bound):
    def __init__(self, instruction: Instruction, modes: Modes, address: int = 0) -> None:
        """Make it just after preparing `instruction`. `address` is that of the call's tensor in device memory."""
        self.instruction: Final = instruction
        run = instruction.run
        self.steps: Final = run if isinstance(run, Steps) else None
        self._conditions: Final = modes.conditions()
        self._suits_version: i64 = modes.version

        # Its regions in device memory, as they were prepared. `outside` is the first.
        regions = instruction.reads + instruction.writes
        outside = [region for region in regions if not region.space.on_chip]
        self.outside: Final = outside[0] if outside else None
        self.writes_outside: Final = any(not region.space.on_chip for region in instruction.writes)
        self.size: Final[i64] = outside[0].size if outside else 0
        self.size_object: Final[object] = self.size  # compiled code passes this on as it is
        self.is_dense: Final = not outside or outside[0].dense
        self.width: Final[i64] = outside[0].width if outside else 0
        dims = outside[0].dims if outside else ()
        self.pitch: Final[i64] = max(dims[0][1], 0) if len(dims) == 1 else 0  # if it is rows of a matrix
        self._address: Final[i64] = address
        self._alignment: Final[i64] = max([region.alignment for region in outside], default=1)
        # Their bounds, counted from that address.
        self._low: Final[i64] = min([each.space.address + each.start for each in outside], default=0) - address
        self._high: Final[i64] = max([each.space.address + each.end for each in outside], default=0) - address

        # Whether the checks' quick path knows all that it does. It is issued as an instruction if not.
        self.is_plain: Final = _is_plain(instruction) and len(outside) <= 1 and all(each.width for each in regions)

        # The operands of the call that is being made.
        self.space: Allocation | None = None
        self.shift: i64 = 0  # from the prepared address
        self.start: i64 = 0  # the bounds of `outside` in `space`
        self.end: i64 = 0
        self.number: int = self.steps.number if self.steps else 0
        number_type = self.steps.number_type if self.steps else None
        self.number_code: Final[int] = -1 if number_type is None else number_type.code
        self.number_key: object = None  # what the front end made `number` from

        self._lowest: i64 = 0  # the addresses at which it fits into `space`
        self._highest: i64 = -1
        self._space_address: i64 = 0
        self._fixed_run: Callable[[], object] | None = None
        if self.steps is None:
            self._fixed_run = run
        elif not outside and number_type is None:
            self._fixed_run = self.steps.native or self.steps

        self.pipe: Pipe | None = None  # of the running core
        self.traffic: Traffic | None = None  # that core's, with `space`
        self.notes: Any = None  # for the observer

    def unbind(self) -> None:
        self.pipe = self.space = self.traffic = self.notes = None
        self._highest = -1

    def suits(self, modes: Modes) -> bool:
        """Whether the modes that its preparation read have the same values now."""
        if self._suits_version != modes.version:
            if not modes.meet(self._conditions):
                return False
            self._suits_version = modes.version
        return True

    def move_to(self, address: i64, memory: Memory) -> bool:
        """Serve a call with another address. False if a new preparation might find fault with it."""
        if self._alignment > 1 and address % self._alignment:
            return False
        if not self._lowest <= address <= self._highest and not self._enter(memory.find(address), address):
            return False
        if self.space is None or self.space.freed_at is not None:
            self._highest = -1
            return False
        self.shift = address - self._address
        self.start = address + self._low - self._space_address
        self.end = address + self._high - self._space_address
        return True

    def _enter(self, space: Allocation | None, address: i64) -> bool:
        if space is None or space.freed_at is not None:
            return False
        lowest: i64 = space.address - min(self._low, 0)
        highest: i64 = space.address + space.size - max(self._high, 1)
        if not lowest <= address <= highest:
            return False
        self.space, self._space_address, self._lowest, self._highest = space, space.address, lowest, highest
        self.traffic = None
        return True

    @property
    def end_address(self) -> i64:
        return self._space_address + self.end

    def run(self) -> None:
        if self._fixed_run is not None:
            self._fixed_run()
        elif self.steps is not None:
            self.steps.run(self.space, self.shift, self.number)

    def current(self) -> Instruction:
        """The instruction of the call that is being made."""
        work, steps, space = self.instruction, self.steps, self.space
        if steps is None or self._fixed_run is not None:
            return work
        work = work.copy()
        work.run = partial(steps.run, space, self.shift, self.number)
        if space is not None:
            work.reads = tuple([moved(region, space, self.shift) for region in work.reads])
            work.writes = tuple([moved(region, space, self.shift) for region in work.writes])
        return work


@mypyc_attr(acyclic=True)  # whoever keeps transfers drops them when the machine closes
class Transfer:
    """A plan's access to device memory. The checks keep it in place of their larger records."""

    def __init__(self, plan: Plan, space: Allocation) -> None:
        self.plan: Final = plan
        self.space: Final = space
        self.shift: Final[i64] = plan.shift
        self.start: Final[i64] = plan.start
        self.end: Final[i64] = plan.end
        # For the observer.
        self.component: Any = None
        self.tick: i64 = 0

    def region(self) -> Region:
        assert self.plan.outside is not None
        return moved(self.plan.outside, self.space, self.shift)


@final
@mypyc_attr(acyclic=True)
class WriteTransfer(Transfer):
    """The log of writes keeps it too, in place of a `Write`."""

    def __init__(self, plan: Plan, space: Allocation, task: Task | None, agent_serial: i64) -> None:
        super().__init__(plan, space)
        self.task: Final = task
        self.agent_serial: Final[i64] = agent_serial
        self.number: i64 = 0
        self.kept: bytearray | None = None  # has its old bytes and then its new ones, unless it is a large write
        self.kept_at: i64 = 0
        # For the observer: the two parts of the clock that it releases, and its full record once that is made.
        self.ticks: Ticks = (0, 0, 0, 0, 0, 0, 0, 0)
        self.shared: Any = None
        self.access: Any = None


def moved(region: Region, space: Allocation, shift: int) -> Region:
    """A region of device memory, `shift` bytes further on. One on chip stays where it is."""
    return region if region.space.on_chip else region.moved(space, region.space.address + shift - space.address)


def _is_plain(work: Instruction) -> bool:
    if work.pipe is SCALAR or work.run is None or work.late is not None:
        return False
    return not (work.atomic or work.flag or work.cached or work.consumes or work.leaves_undefined)
