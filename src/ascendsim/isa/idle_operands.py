"""Checks the addresses of an instruction that has nothing to do. Cards have been seen to fault on them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascendsim.isa.positions import BUFFER_OF
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Pointer
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.problems.inner import IdleOutsideBuffer, IdleOutsideMemory


def check_addresses(core: Core, name: str, arguments: Sequence[Any]) -> None:
    """The address just past a buffer or an allocation is allowed: an empty tail has it."""
    tensors = [each.tensor(core) if isinstance(each, Pointer) else each for each in arguments]
    local = [each for each in tensors if isinstance(each, LocalTensor) and each.position in BUFFER_OF]
    if local and not any(core.has(each.kind) for each in local):
        return  # the call is for the other kind of core
    for each in local:
        size = core.chip.buffer_bytes[each.kind]
        if not 0 <= each.offset <= size:
            core.report(IdleOutsideBuffer(name, each.kind, each.offset, size))
    for other in tensors:
        if isinstance(other, GlobalTensor) and not _is_allocated(core, other.address):
            core.report(IdleOutsideMemory(name))


def _is_allocated(core: Core, address: int) -> bool:
    core.consulted = True
    try:
        allocation = core.system.memory.locate(address)
    except Fault:
        return False
    return 0 <= address - allocation.address <= allocation.capacity
