"""A PE as its host holds it: its memory, its stream, and the state that its kernels read."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ascendsim.host.acl.notifies import Counter, Notify
from ascendsim.host.shmem.definitions import Code
from ascendsim.host.shmem.headers import NOTIFIES, TRANSPORTS, DeviceState, InstanceContext, Profile, TeamRecord
from ascendsim.host.shmem.jobs import Job, Jobs
from ascendsim.isa.shmem.definitions import TEAM_WORLD, Engine
from ascendsim.isa.shmem.heap import Heap
from ascendsim.isa.shmem.identity import configure
from ascendsim.isa.shmem.udma_queues import QueuePairs
from ascendsim.isa.shmem.world import Members, Pe
from ascendsim.machine.agents import Stamp
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.memory import Allocation
from ascendsim.machine.problems.shmem import HostWithoutShmem
from ascendsim.runtime.allocations import Allocations, Orphans
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.streams import Stream
from ascendsim.support.mapping import HUGE_PAGE, PAGE, round_up

_SETTINGS = {Engine.MTE: "mte", Engine.SDMA: "sdma", Engine.ROCE: "rdma", Engine.UDMA: "udma"}
_STAGING_START = 188 * 1024
_DEFAULT_STAGING = {Engine.MTE: (0, 16384), Engine.SDMA: (_STAGING_START, 64)}


class Member:
    def __init__(self, host: HostThread, job: Job, number: int, attributes: Any) -> None:
        self.job, self.thread, self.process, self.device = job, host, host.process, host.device
        self.instance: int = attributes.instance_id
        self.patience = float(attributes.option_attr.control_operation_timeout)
        self._memory = host.system.memory
        self._allocations: list[Allocation] = []
        self._team_records: dict[int, Allocation] = {}
        size, name = round_up(attributes.local_mem_size, HUGE_PAGE), f"the symmetric heap of PE {number}"
        heap = self._memory.allocate(size, self.device, host.site, name=name, alignment=HUGE_PAGE)
        self._allocations.append(heap)
        engines = attributes.option_attr.data_op_engine_type | Engine.MTE
        self.pe = Pe(job.world, number, host.system.devices[self.device], engines, Heap(heap))
        self.stream = Stream(host, host.context)
        self.notifies = [Notify(host) for _ in range(NOTIFIES if engines & Engine.SDMA else 0)]
        self.pe.notifies = [partial(_record, notify.counter) for notify in self.notifies]
        self._context = 0

    def connect(self, host: HostThread) -> None:
        """Once every PE has its heap."""
        pe, peers = self.pe, [self.job.world.pes[number] for number in range(self.job.world.size)]
        pe.state_address = self._allocate(host, ctypes.sizeof(DeviceState), "SHMEM's state").address
        state = self._state
        state.version, state.mype, state.npes = (1 << 16) + ctypes.sizeof(DeviceState), pe.number, len(peers)
        state.heap_base, state.heap_size = pe.heap.memory.address, pe.heap.memory.size
        bases = self._table(host, [peer.heap.memory.address for peer in peers])
        state.p2p_device_heap_base = state.rdma_device_heap_base = state.sdma_device_heap_base = bases
        state.topo_list[: len(peers)] = [sum(bit for each, bit in TRANSPORTS.items() if pe.engines & each)] * len(peers)
        state.is_aclshmem_initialized = state.is_aclshmem_created = True
        for engine, name in _SETTINGS.items():
            pe.settings[engine] = pe.state_address + getattr(DeviceState, f"{name}_config").offset
            configure(pe, engine, *_DEFAULT_STAGING.get(engine, (_STAGING_START, 128)), 0)
        self.add_team(host, TEAM_WORLD, pe.teams[TEAM_WORLD])
        if pe.engines & Engine.UDMA:
            pe.queue_pairs = QueuePairs(pe, host.site)
            self._allocations += pe.queue_pairs.allocations
            state.qp_info = pe.queue_pairs.information.address
        if self.process.environment.get("SHMEM_CYCLE_PROF_PE", "").strip() == str(pe.number):
            pe.profile = self._allocate_on_host(host, ctypes.sizeof(Profile), "SHMEM's profile")
            state.profs, Profile.from_address(pe.profile.address).pe_id = pe.profile.address, pe.number

    def activate(self) -> None:
        self.process.state(Instances).active[self.device] = self
        self.pe.device.notes[Pe, self.process] = self.pe.device.notes[Pe, self.process, self.instance] = self.pe

    def agree(self, host: HostThread, deed: str) -> None:
        self.job.agree(host, self.pe.number, deed, self.patience)

    def add_host_heap(self, host: HostThread) -> Heap:
        name = f"the symmetric host heap of PE {self.pe.number}"
        self.pe.host_heap = Heap(self._allocate_on_host(host, self.pe.heap.memory.size, name))
        self.process.state(Allocations).two_sided.add(self.pe.host_heap.memory.address)
        self._state.host_heap_base = self.pe.host_heap.memory.address
        return self.pe.host_heap

    def add_team(self, host: HostThread, team: int, members: Members) -> None:
        pe = self.pe
        if team not in self._team_records:
            self._team_records[team] = self._allocate(host, ctypes.sizeof(TeamRecord), "a team's record")
        address = self._team_records[team].address
        pe.teams[team], pe.team_records[address], self._state.team_pools[team] = members, team, address
        record = TeamRecord.from_address(address)
        record.mype, record.start, record.size, record.team_idx = pe.rank_in(team), members[0], len(members), team
        record.stride = members[1] - members[0] if len(members) > 1 else 1
        record.pe_mapping[: len(members)] = members

    def remove_team(self, team: int) -> None:
        del self.pe.teams[team], self.pe.team_records[self._team_records[team].address]
        self._state.team_pools[team] = 0

    def context_address(self, host: HostThread) -> int:
        if not self._context:
            self._context = self._allocate_on_host(host, PAGE, "a SHMEM instance").address
            InstanceContext.from_address(self._context).id = self.instance
        return self._context

    def finish_work(self, host: HostThread) -> None:
        host.expose_races()
        if self.stream.alive:
            self.stream.drain(host)
        for engine_queue in self.pe.engine_queues.values():
            if engine_queue.finished is not None:
                host.system.host.wait(engine_queue.finished)

    def close(self, host: HostThread) -> None:
        self._leave()
        if self.stream.alive:
            self.stream.close(host.site)
        for notify in self.notifies:
            if notify.alive:
                notify.destroy(host)
        for allocation in self._allocations:
            self._memory.free(allocation, host.site)
            if allocation.device is None:
                host.memory.unmap_pinned(allocation.address, round_up(allocation.size, PAGE))

    def abandon(self) -> None:
        """Its process has ended. Its peers may still use its heap, and its kernels their PE until they stop."""
        self._leave_job()
        self.process.runtime.state(Orphans).adopt(self._allocations)

    def _leave(self) -> None:
        instances = self.process.state(Instances)
        instances.members.pop((self.device, self.instance), None)
        self.pe.device.notes.pop((Pe, self.process, self.instance), None)
        if instances.active.get(self.device) is self:
            del instances.active[self.device], self.pe.device.notes[Pe, self.process]
            if default := instances.members.get((self.device, 0)):
                default.activate()
        self._leave_job()

    def _leave_job(self) -> None:
        del self.job.members[self.pe.number]
        if not self.job.members:
            self.process.runtime.state(Jobs).running.pop(self.job, None)

    @property
    def _state(self) -> Any:
        return DeviceState.from_address(self.pe.state_address)

    def _allocate(self, host: HostThread, size: int, name: str) -> Allocation:
        self._allocations.append(self._memory.allocate(size, self.device, host.site, name=name, zeroed=True))
        return self._allocations[-1]

    def _allocate_on_host(self, host: HostThread, size: int, name: str) -> Allocation:
        self._allocations.append(allocation := self._memory.allocate(size, None, host.site, name=name))
        host.memory.map_pinned(allocation.address, round_up(size, PAGE))
        return allocation

    def _table(self, host: HostThread, words: list[int]) -> int:
        table = self._allocate(host, 8 * len(words), "SHMEM's table of heaps")
        table.array[: table.size].view("<u8")[:] = words
        return table.address


def _record(counter: Counter, stamp: Stamp) -> None:
    counter.count = 1
    counter.records.append(stamp)
    counter.changed.notify()


class Instances:
    """A process's PEs. Hardware gives a process one device for them; here each of its devices may have its own."""

    def __init__(self, process: HostProcess) -> None:
        self.members: dict[tuple[int, int], Member] = {}  # by device and instance
        self.active: dict[int, Member] = {}  # by device
        process.on_detach.append(self._abandon)

    def _abandon(self) -> None:
        for member in list(self.members.values()):
            member.abandon()


def find_member(host: HostThread) -> Member | None:
    active, context = host.process.state(Instances).active, host.current_context
    if context is not None and context.device in active:
        return active[context.device]
    return next((each for each in active.values() if each.thread is host or len(active) == 1), None)


def member_of(host: HostThread) -> Member:
    member = find_member(host)
    if member is None:
        raise CallError(Code.NOT_INITED, "SHMEM is not initialised")
    return member


@contextmanager
def findings_for_errors(host: HostThread) -> Iterator[Member]:
    """For a call that has no status to return: what is wrong with it becomes a finding."""
    try:
        member = find_member(host)
        if member is None:
            raise Fault(HostWithoutShmem(host.call_name))
        yield member
    except Fault as fault:
        host.system.findings.report_fault(fault, host.site, host.system.host)
        code = Code.NOT_INITED if fault.problem.kind is Kind.API_MISUSE else Code.INVALID_PARAM
        raise CallError(code, host.system.findings.message_of(fault)) from None


@contextmanager
def logging_errors(host: HostThread) -> Iterator[None]:
    """The real library logs why it returns an error, and programs seldom ask."""
    try:
        yield
    except CallError as error:
        host.say(f"{host.call_name}: {error.message}")
        raise
