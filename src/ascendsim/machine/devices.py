"""A device's physical cores, a limited resource, and the dispatcher that shares them among kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final, final

from ascendsim.machine.chips import CoreKind
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.machine.blocks import KernelRun
    from ascendsim.machine.system import System


@final
class PhysicalCore:
    def __init__(self, kind: CoreKind, index: int, coupled: bool = False) -> None:
        self.kind: Final = kind
        self.index: Final = index
        self.coupled: Final = coupled  # a vector core that also has the cube unit and its buffers
        self.name: Final = f"{'AI' if coupled else kind.value} core {index}"
        self.busy = False
        self.free_at = 0.0  # estimated nanoseconds
        self.modes: dict[str, tuple[object, Site | None]] = {}  # as the last kernel left them


@final
class Device:
    def __init__(self, system: System, index: int) -> None:
        self.system = system
        self.index = index
        self._waiting: list[KernelRun] = []
        self.running: dict[KernelRun, None] = {}
        self.notes: dict[object, Any] = {}  # what libraries set up for their kernels, each under keys of its own
        self._queued = False
        self._cubes: list[PhysicalCore] = []  # both are made on first use, as most devices stay idle
        self._vectors: list[PhysicalCore] = []

    @property
    def cubes(self) -> list[PhysicalCore]:
        if not self._cubes:
            chip = self.system.chip
            coupled = [core for core in self.vectors if core.coupled]
            self._cubes = coupled or [PhysicalCore(CoreKind.CUBE, index) for index in range(chip.cube_cores)]
        return self._cubes

    @property
    def vectors(self) -> list[PhysicalCore]:
        if not self._vectors:
            chip = self.system.chip
            self._vectors = [
                PhysicalCore(CoreKind.VECTOR, index, chip.arch.coupled_cores and index < chip.cube_cores)
                for index in range(chip.vector_cores + chip.extra_vector_cores)
            ]
        return self._vectors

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
        # Kernels of one type share a list, so that a long queue of them does not make each deal longer.
        by_type: dict[tuple[int, int, bool], list[list[PhysicalCore]]] = {}
        runs = self._waiting
        while runs:
            served = []
            for run in runs:
                kernel = run.launch.kernel
                kind = kernel.cubes, kernel.vectors, kernel.mixed
                if kind not in by_type:
                    by_type[kind] = self._places(run)[::-1]
                if by_type[kind] and run.unstarted and self._deal(run, by_type[kind]):
                    served.append(run)
            runs = served
        self._waiting = [run for run in self._waiting if run.unstarted]

    def _deal(self, run: KernelRun, places: list[list[PhysicalCore]]) -> bool:
        """Start a block, or a whole batch, on the last free ones of `places`. False if there are too few."""
        wanted = min(run.unstarted, len(self._places(run))) if run.launch.batch else 1
        taken: list[list[PhysicalCore]] = []
        while places and len(taken) < wanted:
            place = places.pop()
            for core in place:
                if core.busy:
                    break
            else:
                taken.append(place)
        if len(taken) < wanted:
            places += reversed(taken)
            return False
        for place in taken:
            for core in place:
                core.busy = True
            run.start_block(place)
        return True

    def _places(self, run: KernelRun) -> list[list[PhysicalCore]]:
        kernel = run.launch.kernel
        if not kernel.cubes:
            return [[core] for core in self.vectors[: None if kernel.mixed else self.system.chip.vector_cores]]
        return [[cube, *self.vectors[2 * cube.index :][: kernel.vectors]] for cube in self.cubes]

    def _wake(self) -> None:
        # Last in line, so that kernels which become ready together compete for the cores.
        if self._waiting and not self._queued:
            self._queued = True
            self.system.scheduler.ready.append(self)
