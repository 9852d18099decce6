"""UDMA as a device: queue contexts, rings and doorbells in device memory, one pair of queues for each peer.

The library's own requests take the same rings as a kernel's hand-made ones, so the two can be mixed.
"""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Sequence

import numpy as np

from ascendsim.isa import dtypes
from ascendsim.isa.shmem import udma_entries
from ascendsim.isa.shmem.definitions import Engine
from ascendsim.isa.shmem.udma_entries import BLOCK_BYTES, WANTS_COMPLETION, Route, Status, WorkEntry
from ascendsim.isa.shmem.udma_requests import Rejected, work_of
from ascendsim.isa.shmem.world import Pe
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.agents import Agent, Stamp
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.instructions import Instruction
from ascendsim.machine.memory import Allocation
from ascendsim.machine.problems.shmem import BadDoorbell, CachedDoorbell, MissingCompletions
from ascendsim.machine.regions import Region
from ascendsim.machine.sites import Site

DEPTH = 32768  # of each ring

# As isa/shmem/include/ascendsim/shmem_udma.h declares them.
_INFORMATION = struct.Struct("<I4x5Q")
_SEND_CONTEXT = struct.Struct("<I4xQIIIII4xQIIQ")
_COMPLETION_CONTEXT = struct.Struct("<I4xQIIIII4xQ")
_PEER_MEMORY = struct.Struct("<?BBxIIII4xQQ")
_HEAD, _TAIL, _POSTED = 24, 28, 52  # in a context
_LINE = 64
_SEND_BELL, _COMPLETION_BELL = 0, _LINE
_WORD, _TAIL_BITS = 0xFFFF_FFFF, 0xFF_FFFF


class QueuePairs:
    def __init__(self, pe: Pe, site: Site) -> None:
        self._pe, self._site = pe, site
        self.allocations: list[Allocation] = []
        count = pe.world.size
        # Each array has its own allocation: kernels write to the contexts, and only read the rest.
        sends, completions, memories, endpoints = (
            self.allocate(count * size, f"UDMA's {name}")
            for name, size in (
                ("send queue contexts", _SEND_CONTEXT.size),
                ("completion queue contexts", _COMPLETION_CONTEXT.size),
                ("table of peers", _PEER_MEMORY.size),
                ("endpoint ids", 16),
            )
        )
        self._pairs = []
        for peer in range(count):
            send = Region(sends, peer * _SEND_CONTEXT.size, _SEND_CONTEXT.size)
            done = Region(completions, peer * _COMPLETION_CONTEXT.size, _COMPLETION_CONTEXT.size)
            self._pairs.append(pair := QueuePair(self, pe, peer, send, done))
            heap, route = pe.peer(peer).heap.memory, pair.route
            described = (route.transport, route.segment, route.token, min(heap.size, _WORD), heap.address)
            _PEER_MEMORY.pack_into(
                memories.array.data, peer * _PEER_MEMORY.size, True, 0, 0, *described, endpoints.address + 16 * peer
            )
            endpoints.array.data[16 * peer : 16 * peer + 16] = route.endpoint
        root = self.allocate(_INFORMATION.size, "UDMA's queue information")
        _INFORMATION.pack_into(root.array.data, 0, 1, sends.address, 0, completions.address, 0, memories.address)
        self.information = Pointer(dtypes.uint8, root.address)

    def allocate(self, size: int, name: str) -> Allocation:
        device = self._pe.device
        self.allocations.append(device.system.memory.allocate(size, device.index, self._site, name=name, zeroed=True))
        return self.allocations[-1]

    def to(self, peer: int) -> QueuePair:
        return self._pairs[self._pe.peer(peer).number]


class QueuePair:
    def __init__(self, owner: QueuePairs, pe: Pe, peer: int, send: Region, done: Region) -> None:
        self._pe, self._peer = pe, peer
        self._send, self._done = send.load(np.uint32), done.load(np.uint32)
        self._depth = DEPTH
        self._engine_queue = pe.engine_queue(Engine.UDMA, peer)
        self._ring = owner.allocate(DEPTH * BLOCK_BYTES, f"the send queue to PE {peer}")
        self._completions = owner.allocate(DEPTH * BLOCK_BYTES, f"the completion queue for PE {peer}")
        bells = owner.allocate(2 * _LINE, f"the doorbells for PE {peer}")
        bells.watch(self._rung)
        self._old_values = owner.allocate(_LINE, "UDMA's buffer for the results of atomics")
        self.route = Route(0x100 + peer, 0x200 + peer, b"ascendsim" + peer.to_bytes(7, "big"), 0x5EED_0000 + peer)
        self._taken = self._produced = self._released = 0  # blocks; completions; completions
        self._stamps: deque[Stamp] = deque(maxlen=DEPTH)  # of the latest completions
        ring = (BLOCK_BYTES, DEPTH, 0, 0, 0)
        _SEND_CONTEXT.pack_into(
            send.load().data, 0, peer, self._ring.address, *ring, bells.address, 0, 0, self._old_values.address
        )
        _COMPLETION_CONTEXT.pack_into(
            done.load().data, 0, peer, self._completions.address, *ring, bells.address + _COMPLETION_BELL
        )

    def post(self, core: Core, name: str, entry: WorkEntry, work: Sequence[Instruction]) -> None:
        """A request of the library's, whose work is known."""
        head = int(self._send[_HEAD // 4])
        if head != self._taken & _WORD:
            raise InvalidArgument(
                f"the head of the send queue to PE {self._peer} is {head}, but its doorbell was rung for {self._taken}",
                help="after a hand-made entry, store the new head both in the context and in the doorbell",
            )
        if self._produced - self._released >= self._depth // 2:
            self.complete(core)
        data = udma_entries.encode(entry, head, self._owner(head), self.route)
        self._blocks(len(data) // BLOCK_BYTES).store(np.frombuffer(data, np.uint8))
        self._send[_POSTED // 4] = (int(self._send[_POSTED // 4]) + 1) & _WORD
        self._execute(core.scalar, name, core.site, entry, work, Status.SUCCESS)
        self._send[_HEAD // 4] = self._taken & _WORD

    def complete(self, core: Core) -> None:
        """Wait for as many completions as the context says were posted, and give them back."""
        posted = int(self._send[_POSTED // 4])
        if posted > self._produced:
            raise Fault(MissingCompletions(self._peer, posted, self._produced))
        if 0 <= self._produced - posted < len(self._stamps):
            core.scalar.wait(self._stamps[posted - self._produced - 1])
            core.scalar_moved()
        if posted > self._released:
            self._released = self._done[_TAIL // 4] = self._send[_TAIL // 4] = posted

    def _owner(self, position: int) -> int:
        return 1 - position // self._depth % 2

    def _blocks(self, count: int) -> Region:
        """Those that the engine takes next. An entry may wrap around the ring's end."""
        starts = np.arange(self._taken, self._taken + count) % self._depth * BLOCK_BYTES
        if starts[-1] < starts[0]:
            return Region.scattered(self._ring, starts, BLOCK_BYTES)
        return Region(self._ring, int(starts[0]), count * BLOCK_BYTES)

    def _rung(self, agent: Agent, store: Instruction) -> None:
        bell = store.writes[0]
        if bell.start not in (_SEND_BELL, _COMPLETION_BELL) or bell.size != 4:
            self._report(
                agent,
                store,
                f"{bell.size} bytes are written at byte {bell.start} of {bell.space.name}: a doorbell takes 4",
            )
            return
        if store.cached:
            self._pe.device.system.findings.report(CachedDoorbell(bell.space, store.site), agent=agent)
        value = int(bell.load(np.uint32)[0])
        if bell.start == _COMPLETION_BELL:
            released = self._released + ((value - self._released) & _TAIL_BITS)
            if released > self._produced:
                self._report(
                    agent, store, f"a tail of {value} is rung for a queue that gave {self._produced} completions"
                )
            else:
                self._released = released
            return
        head = self._taken + ((value - self._taken) & _WORD)
        if head - self._taken > self._depth:
            self._report(agent, store, f"a head of {value} is rung for a send queue that stands at {self._taken}")
            return
        agent.observer.barrier(agent)  # the store leaves after the write-backs before it
        while self._taken < head:
            self._take(agent, store, head)

    def _take(self, agent: Agent, store: Instruction, head: int) -> None:
        count = udma_entries.blocks_of(int(self._blocks(1).load()[5]))
        blocks = self._blocks(count)
        posted = udma_entries.decode(blocks.load().tobytes())
        name, work, status = (
            "a hand-made work entry",
            [Instruction("fetching the work entry", [blocks])],
            Status.SUCCESS,
        )
        try:
            if posted.owner != self._owner(self._taken):
                raise Rejected(
                    Status.MALFORMED, f"its owner bit is {posted.owner} on lap {self._taken // self._depth + 1}"
                )
            if self._taken + count > head:
                raise Rejected(Status.MALFORMED, f"it takes {count} blocks, and the head moved by {head - self._taken}")
            work += work_of(posted, self.route, self._pe, self._peer, name)
        except Rejected as rejected:
            status = rejected.status
            where = f"the work entry at block {self._taken % self._depth} of {self._ring.name}"
            self._report(agent, store, f"{where} gets an error completion: {rejected}")
        if self._produced - self._released >= self._depth:
            self._report(agent, store, f"{self._completions.name} overflows: ring its doorbell for what was polled")
        self._execute(agent, name, store.site, posted.entry, work, status)
        self._taken = min(self._taken, head)

    def _execute(
        self, agent: Agent, name: str, site: Site, entry: WorkEntry, work: Sequence[Instruction], status: Status
    ) -> None:
        completes = status is not Status.SUCCESS or entry.flag & WANTS_COMPLETION
        if completes:
            slot = Region(self._completions, self._produced % self._depth * BLOCK_BYTES, BLOCK_BYTES)
            index, owner = self._taken % self._depth, self._owner(self._produced)
            data = np.frombuffer(udma_entries.completion(entry, index, owner, status, self._peer, self.route), np.uint8)
            work = [*work, Instruction("a completion", (), [slot], lambda: slot.store(data), flag=True)]
        stamp = self._engine_queue.post(agent, name, site, work)
        self._taken += udma_entries.blocks_of(entry.opcode)
        if completes:
            self._produced += 1
            self._stamps.append(stamp)

    def _report(self, agent: Agent, store: Instruction, message: str) -> None:
        findings = self._pe.device.system.findings
        findings.report(BadDoorbell(message, store.site), agent=agent)
