"""What the UDMA engine makes of a work entry: its accesses, or the reason for an error completion."""

from __future__ import annotations

import numpy as np

from ascendsim.isa.basic.copy.moves import move
from ascendsim.isa.shmem.udma_entries import ATOMICS, MOST_BYTES, REDUCES, Opcode, Posted, Route, Status, WorkEntry
from ascendsim.isa.shmem.world import Pe
from ascendsim.machine.findings import Fault
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import Region

_MODELLED = (Opcode.WRITE, Opcode.WRITE_WITH_NOTIFY, Opcode.READ, *ATOMICS)


class Rejected(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def work_of(posted: Posted, route: Route, pe: Pe, peer: int, name: str) -> list[Instruction]:
    entry = posted.entry
    if entry.opcode == Opcode.NO_OP:
        return []
    _check_form(posted)
    _check_route(posted, route, peer)
    work = []
    if entry.length:
        writes = entry.opcode in (Opcode.WRITE, Opcode.WRITE_WITH_NOTIFY)
        remote, local = _remote(pe, peer, entry.remote, entry.length), _local(pe, entry, write=not writes)
        if entry.opcode in ATOMICS:
            return _atomic(name, entry, remote, local)
        work.append(move(name, PipeId.S, remote, local) if writes else move(name, PipeId.S, local, remote))
    if entry.opcode == Opcode.WRITE_WITH_NOTIFY:
        flag, value = _remote(pe, peer, entry.operands[0], 8), np.array(entry.operands[1], np.uint64)
        _require_aligned(flag)
        work.append(Instruction(name, (), [flag], lambda: flag.store(value), flag=True))
    return work


def _check_form(posted: Posted) -> None:
    entry = posted.entry
    if entry.opcode not in list(Opcode):
        raise Rejected(Status.UNSUPPORTED, f"{entry.opcode:#x} is no opcode")
    if entry.opcode not in _MODELLED:
        raise Rejected(
            Status.UNSUPPORTED, f"ascendsim does not support opcode {entry.opcode}, {Opcode(entry.opcode).name}"
        )
    if entry.flag & REDUCES or posted.inline_length:
        raise Rejected(
            Status.UNSUPPORTED, "ascendsim does not support hand-made entries that reduce, or have inline data"
        )
    if posted.segments != 1:
        raise Rejected(Status.MALFORMED, f"it counts {posted.segments} segments, and has room for 1")
    if entry.length > MOST_BYTES:
        raise Rejected(Status.LOCAL_LENGTH, f"its length is {entry.length}, and the most is {MOST_BYTES}")
    if entry.opcode in ATOMICS and entry.length not in (4, 8):
        raise Rejected(Status.LOCAL_LENGTH, f"an atomic takes 4 or 8 bytes, not {entry.length}")


def _check_route(posted: Posted, route: Route, peer: int) -> None:
    said = posted.route if posted.token_enabled else posted.route._replace(token=route.token)
    names = ("transport id", "remote segment id", "remote endpoint id", "token value")
    for name, given, wanted in zip(names, said, route, strict=True):
        if given != wanted:
            raise Rejected(Status.REMOTE_ACCESS, f"its {name} is not the one that mem_ptr lists for PE {peer}")


def _remote(pe: Pe, peer: int, address: int, size: int) -> Region:
    heap = pe.peer(peer).heap
    if not heap.holds(address) or not heap.holds(address + size - 1) or heap.memory.freed_at is not None:
        hint = ": translate it with aclshmem_ptr" * pe.heap.holds(address)
        raise Rejected(
            Status.REMOTE_ACCESS, f"{size} bytes at {address:#x} are not in the symmetric heap of PE {peer}{hint}"
        )
    return Region(heap.memory, address - heap.memory.address, size)


def _local(pe: Pe, entry: WorkEntry, *, write: bool) -> Region:
    try:
        region = pe.device.system.memory.region(entry.local, entry.length, write=write)
    except Fault as fault:
        why = pe.device.system.findings.message_of(fault)
        raise Rejected(Status.LOCAL_ACCESS, f"its local segment is wrong: {why}") from None
    if region.space.watcher is not None:
        raise Rejected(Status.LOCAL_ACCESS, f"its local segment is in {region.space.name}")
    return region


def _require_aligned(region: Region) -> None:
    if region.address % region.size:
        raise Rejected(Status.REMOTE_ACCESS, f"{region.address:#x} is no multiple of {region.size}")


def _atomic(name: str, entry: WorkEntry, remote: Region, local: Region) -> list[Instruction]:
    _require_aligned(remote)
    dtype = np.dtype(f"<u{entry.length}")
    value, compared = np.array(entry.operands, dtype)
    old = np.zeros(1, dtype)

    def change() -> None:
        element = remote.load(dtype)
        old[0] = element[0]
        if entry.opcode == Opcode.FETCH_AND_ADD:
            element += value
        elif old[0] == compared:
            element[0] = value

    return [
        Instruction(name, [remote], [remote], change, atomic=True, consumes=True),
        Instruction(name, (), [local], lambda: local.store(old)),
    ]
