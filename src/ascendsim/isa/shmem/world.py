"""The processing elements of one SHMEM job, as their kernels see them. Hosts make and end them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from ascendsim.isa.shmem.definitions import TEAM_WORLD, Engine
from ascendsim.isa.shmem.engine_queues import EngineQueue
from ascendsim.isa.shmem.heap import Heap
from ascendsim.machine.agents import Stamp, join_stamps
from ascendsim.machine.core import Core
from ascendsim.machine.devices import Device
from ascendsim.machine.findings import Fault, InvalidArgument, Note
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.memory import Allocation
from ascendsim.machine.pipes import Semaphore
from ascendsim.machine.problems.shmem import KernelWithoutShmem, NotInHeap
from ascendsim.machine.sites import Site

if TYPE_CHECKING:
    from ascendsim.isa.shmem.udma_queues import QueuePairs

Members = tuple[int, ...]  # of a team, by their numbers in the world


class World:
    def __init__(self, size: int) -> None:
        self.size = size
        self.pes: dict[int, Pe] = {}
        self._gates: dict[Hashable, Gate] = {}

    def gate(self, members: Members, key: Hashable = None) -> Gate:
        if (members, key) not in self._gates:
            self._gates[members, key] = Gate(members)
        return self._gates[members, key]


class Pe:
    def __init__(self, world: World, number: int, device: Device, engines: int, heap: Heap) -> None:
        self.world, self.number, self.device, self.engines = world, number, device, engines
        self.heap = heap
        self.host_heap: Heap | None = None
        self.teams: dict[int, Members] = {TEAM_WORLD: tuple(range(world.size))}
        self.team_records: dict[int, int] = {}  # teams, by the address of their record in device memory
        self.engine_queues: dict[tuple[Engine, int], EngineQueue] = {}
        self.queue_pairs: QueuePairs | None = None
        self.state_address = 0
        self.settings: dict[Engine, int] = {}  # where the state keeps each engine's staging buffer and event
        self.notifies: list[Callable[[Stamp], None]] = []  # each vector core's
        self.profile: Allocation | None = None

    def engine_queue(self, engine: Engine, index: int) -> EngineQueue:
        """SDMA has one for each core, and the network engines one for each peer."""
        if (engine, index) not in self.engine_queues:
            self.engine_queues[engine, index] = EngineQueue(self.device, engine)
        return self.engine_queues[engine, index]

    def require(self, engine: Engine) -> None:
        if not self.engines & engine:
            raise InvalidArgument(
                f"PE {self.number} was not initialised with the {engine.name} engine",
                help=f"set option_attr.data_op_engine_type to ACLSHMEM_DATA_OP_{engine.name}",
            )

    def peer(self, number: int) -> Pe:
        if not 0 <= number < self.world.size:
            raise InvalidArgument(f"there is no PE {number}: they are 0 to {self.world.size - 1}")
        return self.world.pes[number]

    def team(self, team: int) -> Members:
        if team not in self.teams:
            raise InvalidArgument(f"PE {self.number} is in no team {team}")
        return self.teams[team]

    def rank_in(self, team: int) -> int:
        return self.teams[team].index(self.number) if team in self.teams else -1

    def size_of(self, team: int) -> int:
        return len(self.teams[team]) if team in self.teams else -1

    def renumbered(self, source_team: int, rank: int, target_team: int) -> int:
        source, target = self.teams.get(source_team, ()), self.teams.get(target_team, ())
        return target.index(source[rank]) if 0 <= rank < len(source) and source[rank] in target else -1

    def heap_of(self, address: int) -> Heap | None:
        return next((heap for heap in (self.heap, self.host_heap) if heap and heap.holds(address)), None)

    def translate(self, address: int, number: int) -> int:
        """Where a symmetric address of this PE lies on another."""
        peer, heap = self.peer(number), self.heap_of(address)
        theirs = peer.heap if heap is self.heap else peer.host_heap
        if heap is None or theirs is None:
            raise self._not_symmetric(address)
        return theirs.memory.address + address - heap.memory.address

    def _not_symmetric(self, address: int) -> Fault:
        found = self.device.system.memory.find(address)
        translated = any(pe.heap_of(address) for pe in self.world.pes.values())
        return Fault(NotInHeap(address, self.number, found, bool(translated)))


class Gate:
    """Where the PEs of a team meet: once each has arrived, each may pass."""

    def __init__(self, members: Members) -> None:
        self._arrivals: dict[int, deque[Stamp]] = {member: deque() for member in members}
        advice = "every PE of the team must reach each barrier, in the same order"
        self._passes = {each: Semaphore("the other PEs at a barrier", internal=False, help=advice) for each in members}
        self._site: Site | None = None
        for semaphore in self._passes.values():
            semaphore.givers = self._absent

    def cross(self, core: Core, number: int) -> None:
        core.fence()
        self._site = core.site
        self._arrivals[number].append(core.scalar.signal())
        if all(self._arrivals.values()):
            joined = join_stamps(core.system, [stamps.popleft() for stamps in self._arrivals.values()])
            for semaphore in self._passes.values():
                semaphore.give(joined)
        core.take(PipeId.S, self._passes[number])

    def _absent(self) -> list[Note]:
        absent = [number for number, stamps in self._arrivals.items() if not stamps]
        return [Note(self._site, f"{name_pes(absent)} never got here")] if self._site else []


def name_pes(numbers: list[int]) -> str:
    return f"PE{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:8]))}{' and more' * (len(numbers) > 8)}"


class ChosenInstance:
    """A kernel may choose one itself, in place of its host's."""

    def __init__(self, core: Core) -> None:
        self.pe: Pe | None = None

    def choose(self, core: Core, instance: int) -> None:
        self.pe = core.device.notes.get((Pe, core.task.queue.owner, instance))
        if self.pe is None:
            raise InvalidArgument(f"there is no SHMEM instance {instance} on device {core.device.index}")


def pe_of(core: Core) -> Pe:
    pe: Pe | None = core.state(ChosenInstance).pe or core.device.notes.get((Pe, core.task.queue.owner))
    if pe is None:
        raise Fault(KernelWithoutShmem(core.device.index))
    return pe
