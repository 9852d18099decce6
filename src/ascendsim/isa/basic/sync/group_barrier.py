"""GroupBarrier: one group of vector cores waits for another, through zeroed device memory.

Each core has a 512-byte slot. Its first word counts that arriver's rounds, and its second block that waiter's.
"""

from __future__ import annotations

import numpy as np

from ascendsim.isa.basic.sync.workspace import read_flags, write_flags
from ascendsim.isa.declare import scalar_call
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.problems.operands import MisalignedWorkspace
from ascendsim.machine.regions import Region

_SLOT_BYTES = 512
_ARRIVED, _PASSED = 0, 128
_PARAMETERS = "(uint8_t* workspace, uint32_t index, uint32_t arrivers, uint32_t waiters, int32_t rounds)"


def _counter(core: Core, workspace: Pointer, index: int, group_size: int, offset: int) -> Region:
    if workspace.address % _SLOT_BYTES:
        raise Fault(MisalignedWorkspace("GroupBarrier", _SLOT_BYTES))
    if index >= group_size:
        raise InvalidArgument(f"index {index} in a GroupBarrier's group of {group_size}")
    return core.region(workspace.address + index * _SLOT_BYTES + offset, 4, write=True)


def _await_group(core: Core, name: str, workspace: Pointer, group_size: int, offset: int, rounds: int) -> None:
    for index in range(group_size if rounds else 0):
        while read_flags(core, name, _counter(core, workspace, index, group_size, offset))[0] < rounds:
            pass


@scalar_call(f"void GroupArrive{_PARAMETERS}", namespace="ascendsim", on=CoreKind.VECTOR)
def arrive(core: Core, workspace: Pointer, index: int, arrivers: int, waiters: int, rounds: int) -> None:
    """The signal follows the core's earlier copies out, and the waiters' passing of the round before."""
    name, own = "GroupBarrier::Arrive", _counter(core, workspace, index, arrivers, _ARRIVED)
    _await_group(core, name, workspace, waiters, _PASSED, rounds - 1)
    core.barrier(PipeId.MTE3)
    count = np.array([rounds], np.int32)
    core.issue(Instruction(name, (), [own], lambda: own.store(count), PipeId.MTE3, site=core.site, flag=True))


@scalar_call(f"void GroupWait{_PARAMETERS}", namespace="ascendsim", on=CoreKind.VECTOR)
def wait(core: Core, workspace: Pointer, index: int, arrivers: int, waiters: int, rounds: int) -> None:
    name, own = "GroupBarrier::Wait", _counter(core, workspace, index, waiters, _PASSED)
    _await_group(core, name, workspace, arrivers, _ARRIVED, rounds)
    write_flags(core, name, own, rounds)
