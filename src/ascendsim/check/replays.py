"""The checks' quick path, for plans. It only proves innocence, and never reports.

Method

A plan is accepted if the exact checks would certainly find nothing in it, and would learn nothing from it but the
accesses themselves. Those are then recorded where the exact checks look: in the cells of the on-chip history, in the
sets of undefined bytes, and in a journal for device memory. On any doubt nothing is changed, and the machine shows the
same instruction to the exact checks.

A plan is in doubt if any of these holds:

- A conflicting access is not before it by the clocks, nor by its own pipe's order.
- It reads an undefined byte.
- Its bytes of device memory are not within one extent of the launch.
- A scalar unit has stored near those bytes, or the allocation has stores that were dropped or may be lost.
"""

from __future__ import annotations

from typing import Any, Final, final

from mypy_extensions import i64

from ascendsim.check.caches import LINE, Caches
from ascendsim.check.clocks import STORES, Clock
from ascendsim.check.extents import allowed_around
from ascendsim.check.journals import Journal, Journals
from ascendsim.check.memory_history import Logs, candidates
from ascendsim.check.onchip_history import Cell, Mark
from ascendsim.check.races import Races
from ascendsim.check.undefined import Undefined
from ascendsim.machine.agents import Agent
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import VECTOR
from ascendsim.machine.plans import Plan, Transfer, WriteTransfer
from ascendsim.machine.regions import Region, Space
from ascendsim.support.ranges import RangeSet


@final
class _Target:
    """What the checks keep of the allocation that a plan has last used."""

    def __init__(self, space: Space, journals: Journals, undefined: RangeSet | None) -> None:
        self.space: Final = space
        self.journals: Final = journals
        self.undefined: Final = undefined
        self.journal: Journal | None = None
        self.notes: i64 = -1  # how many the space had when none was of dropped stores; it never loses any
        self.allowed_start: i64 = 0  # by the launch's extents
        self.allowed_end: i64 = 0


@final
class _Binding:
    """A plan's notes, for one core."""

    def __init__(self, core: Core, clock: Clock, plan: Plan) -> None:
        work = plan.instruction
        self.core: Final = core
        self.clock: Final = clock
        self.component: Final = clock.component
        self.reads: list[Cell] = []
        self.only_reads: list[Cell] = []  # those that it does not write
        self.writes: list[Cell] = []
        self.near_reads: list[Cell] = []  # the cells that those overlap; each is in one of these two lists
        self.near_writes: list[Cell] = []
        self.layout: i64 = -1  # `Layouts.changes` when these lists were made
        self.mark: Final = Mark(clock.component, 0, work)
        self.defined_at: i64 = -1  # `Undefined.taints` when its cells were last known to be defined
        self.target: _Target | None = None
        # As in rules.py, for earlier work on its own pipe.
        self.in_order: Final = work.in_order
        self.waits_for_all: Final = work.pipe is VECTOR and core.vector_in_order
        self.waits_for_tensors: Final = work.pipe is VECTOR and core.auto_sync and work.tensors
        self.has_waited = False
        self.complete: i64 = 0  # up to which tick the accesses of its own pipe are

    def follows_conflicts(self) -> bool:
        self.has_waited = False
        self.complete = self.clock.local(self.component.index)
        for cell in self.near_reads:
            if cell.write is not None and not self._follows(cell.write):
                return False
        for cell in self.near_writes:
            if cell.write is not None and not self._follows(cell.write):
                return False
            if cell.first_read is not None:
                if not self._follows(cell.first_read):
                    return False
                if cell.more_reads is not None and not self._follows_all(cell.more_reads):
                    return False
        return True

    def _follows(self, mark: Mark) -> bool:
        if mark.component is self.component:
            return mark.tick <= self.complete or self._follows_on_pipe(mark)
        return self.clock.covers(mark.component, mark.tick)

    def _follows_all(self, marks: list[Mark]) -> bool:
        return all(self._follows(mark) for mark in marks)

    def _follows_on_pipe(self, mark: Mark) -> bool:
        if self.waits_for_all or (self.waits_for_tensors and mark.instruction.tensors):
            self.has_waited = True
            return True
        return self.in_order

    def record(self) -> None:
        clock, mark = self.clock, self.mark
        if self.has_waited:
            clock.raise_to(clock.component.index, clock.tick)
        clock.tick += 1
        mark.tick = clock.tick
        for cell in self.only_reads:
            cell.read(mark)
        for cell in self.writes:
            cell.written(mark)


@final
class Replays:
    def __init__(self, races: Races, undefined: Undefined, caches: Caches) -> None:
        self._races: Final = races
        self._undefined: Final = undefined
        self._caches: Final = caches
        self._layouts: Final = races.layouts
        self._maybe_lost: Final[dict[Space, Any]] = caches.lost_writes.unread

    def accept(self, agent: Agent, plan: Plan, transfer: Transfer | None) -> bool:
        binding: _Binding | None = plan.notes
        if binding is None:
            assert agent.core is not None
            binding = plan.notes = _Binding(agent.core, agent.clock, plan)
        while binding.layout != self._layouts.changes:  # finding one cell may change another
            self._find_cells(agent, plan, binding)
        if not binding.follows_conflicts():
            return False
        is_known_defined = binding.defined_at == self._undefined.taints
        if not is_known_defined and not self._undefined.is_defined([cell.region for cell in binding.reads]):
            return False
        target = None
        if transfer is not None:
            target = self._target(binding, transfer.space)
            if not self._is_innocent(binding, target, transfer):
                return False

        binding.record()
        if not is_known_defined:
            for cell in binding.writes:
                self._undefined.define(cell.region)
            binding.defined_at = self._undefined.taints
        if transfer is not None and target is not None:
            self._record(binding.clock, target, transfer)
        return True

    def _find_cells(self, agent: Agent, plan: Plan, binding: _Binding) -> None:
        binding.layout = self._layouts.changes
        binding.reads = self._cells_of(agent, plan.instruction.reads)
        binding.writes = self._cells_of(agent, plan.instruction.writes)
        binding.only_reads = [cell for cell in dict.fromkeys(binding.reads) if cell not in binding.writes]
        near_writes = _overlapped_by(binding.writes)
        binding.near_writes = list(near_writes)
        binding.near_reads = [cell for cell in _overlapped_by(binding.reads) if cell not in near_writes]

    def _cells_of(self, agent: Agent, regions: tuple[Region, ...]) -> list[Cell]:
        races = self._races
        return [races.on_chip_history(agent, each.space).cell_of(each) for each in regions if each.space.on_chip]

    def _target(self, binding: _Binding, space: Space) -> _Target:
        target = binding.target
        if target is None or target.space is not space:
            target = binding.target = _Target(space, self._races.journals(space), self._undefined.undefined_in(space))
        return target

    def _is_innocent(self, binding: _Binding, target: _Target, transfer: Transfer) -> bool:
        start, end, space, clock = transfer.start, transfer.end, target.space, binding.clock
        write, journals = transfer.plan.writes_outside, target.journals
        if start < target.allowed_start or end > target.allowed_end:
            target.allowed_start, target.allowed_end = allowed_around(binding.core, space, start)
            if start < target.allowed_start or end > target.allowed_end:
                return False
        if not write and target.undefined is not None and target.undefined.intersects(start, end):
            return False
        if len(space.notes) != target.notes:
            if self._caches in space.notes:
                return False
            target.notes = len(space.notes)
        if self._maybe_lost and space in self._maybe_lost:
            return False
        for journal in journals.writes:
            if not journal.precedes(transfer, clock):
                return False
        history = journals.history
        if history.writes and not _precede(history.writes, transfer, clock):
            return False
        if history.atomics and not _precede(history.atomics, transfer, clock):
            return False
        if write:
            for journal in journals.reads:
                if not journal.precedes(transfer, clock):
                    return False
            if history.reads and not _precede(history.reads, transfer, clock):
                return False
        return True

    def _record(self, clock: Clock, target: _Target, transfer: Transfer) -> None:
        write, journal = transfer.plan.writes_outside, target.journal
        transfer.component, transfer.tick = clock.component, clock.tick
        if isinstance(transfer, WriteTransfer):
            transfer.ticks, transfer.shared = clock.ticks(), clock.shared
            undefined = target.undefined
            if undefined is not None and undefined.intersects(transfer.start, transfer.end):
                if transfer.plan.is_dense:
                    undefined.remove(transfer.start, transfer.end)
                else:
                    self._undefined.define(transfer.region())
        if journal is None or not journal.is_open:
            journal = target.journal = self._races.journal(target.space, clock, write=write)
        journal.add(transfer)
        if journal.is_full(target.space.size):
            target.journals.write_out(write=write)


def _overlapped_by(cells: list[Cell]) -> dict[Cell, None]:
    near: dict[Cell, None] = {}
    for cell in cells:
        cell.is_planned = True
        for other in cell.overlapping:
            near[other] = None
    return near


def _precede(logs: Logs, transfer: Transfer, clock: Clock) -> bool:
    """Whether the history's accesses near a transfer are of no interest to it."""
    start, end = transfer.start // LINE * LINE, (transfer.end + LINE - 1) // LINE * LINE
    region = None if transfer.plan.is_dense else transfer.region()
    for other in candidates(logs, start, end, clock.shared, region):
        if other.write and (other.cached or other.component.index == STORES):
            return False
        if not clock.covers(other.component, other.tick):
            region = region or transfer.region()
            if other.region.overlaps(region):
                return False
    return True
