"""A device's physical cores, a limited resource, and the dispatcher that shares them among kernels."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ascendsim.machine.chips import CoreKind
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.launch import KernelRun
    from ascendsim.machine.system import System


@dataclass(eq=False)
class PhysicalCore:
    kind: CoreKind
    index: int
    coupled: bool = False  # a vector core that also has the cube unit and its buffers
    busy: bool = False
    free_at: float = 0.0  # estimated nanoseconds
    modes: dict[str, tuple[object, Site | None]] = field(default_factory=dict)  # as the last kernel left them

    @property
    def name(self) -> str:
        return f"{'AI' if self.coupled else self.kind.value} core {self.index}"


class Device:
    def __init__(self, system: System, index: int) -> None:
        self.system = system
        self.index = index
        self._waiting: list[KernelRun] = []
        self.running: dict[KernelRun, None] = {}
        self.notes: dict[object, Any] = {}  # what libraries set up for their kernels, each under keys of its own
        self._queued = False

    @cached_property
    def cubes(self) -> list[PhysicalCore]:
        if self.system.chip.arch.coupled_cores:
            return [core for core in self.vectors if core.coupled]
        return [PhysicalCore(CoreKind.CUBE, index) for index in range(self.system.chip.cube_cores)]

    @cached_property
    def vectors(self) -> list[PhysicalCore]:
        chip = self.system.chip
        return [
            PhysicalCore(CoreKind.VECTOR, index, chip.arch.coupled_cores and index < chip.cube_cores)
            for index in range(chip.vector_cores + chip.extra_vector_cores)
        ]

    def enqueue(self, run: KernelRun) -> None:
        self._waiting.append(run)
        self._wake()

    def release(self, cores: list[PhysicalCore]) -> None:
        for core in cores:
            core.busy = False
        self._wake()

    def resume(self) -> None:
        """Deal free cores to the waiting kernels a block at a time, as the chip does unless one asks for a batch."""
        self._queued = False
        places = {run: self._free_places(run) for run in self._waiting}
        while places:
            for run, free in list(places.items()):
                wanted = min(run.unstarted, len(self._places(run))) if run.launch.batch else min(run.unstarted, 1)
                taken: list[list[PhysicalCore]] = []
                while free and len(taken) < wanted:
                    place = free.pop()
                    if not any(core.busy for core in place):
                        taken.append(place)
                if not wanted or len(taken) < wanted:
                    del places[run]
                    continue
                for place in taken:
                    for core in place:
                        core.busy = True
                    run.start_block(place)
        self._waiting = [run for run in self._waiting if run.unstarted]

    def _places(self, run: KernelRun) -> list[list[PhysicalCore]]:
        kernel = run.launch.kernel
        if not kernel.cubes:
            return [[core] for core in self.vectors[: None if kernel.mixed else self.system.chip.vector_cores]]
        return [[cube, *self.vectors[2 * cube.index :][: kernel.vectors]] for cube in self.cubes]

    def _free_places(self, run: KernelRun) -> list[list[PhysicalCore]]:
        return [place for place in reversed(self._places(run)) if not place[0].busy]

    def _wake(self) -> None:
        # Last in line, so that kernels which become ready together compete for the cores.
        if self._waiting and not self._queued:
            self._queued = True
            self.system.scheduler.ready.append(self)
