"""UB that calls use without being given it: what the TPipe has left over, and the reserve at its end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendsim.isa.basic.allocation import Allocations, unreserved
from ascendsim.isa.dtypes import uint8
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.instructions import ByteMask, CoreStep, Instruction, PipeId
from ascendsim.machine.problems.inner import NoSpareUb, ReserveDisabled, ReserveInUse
from ascendsim.machine.regions import POISON, Region

RESERVED_BYTES = 8192


def spare(core: Core, name: str, most: int) -> Region | None:
    """Up to `most` bytes after the TPipe's last buffer. None if the kernel has no TPipe."""
    if not core.state(Allocations).pipe_alive:
        return None
    start, end = unreserved(core)
    if start >= end:
        raise Fault(NoSpareUb(name))
    return Region(core.buffer(BufferKind.UB), start, min(most, end - start))


def spare_tensor(core: Core) -> LocalTensor:
    """All that the TPipe has left. It is empty if the kernel has no TPipe."""
    start, end = unreserved(core)
    return LocalTensor.at(uint8, TPosition.VECCALC, start, end if core.state(Allocations).pipe_alive else start)


def overwrite(core: Core, name: str, region: Region) -> None:
    """Issue a vector write that leaves the region undefined."""

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        return [np.ones(region.size, np.bool_)]

    def run() -> None:
        region.load().fill(POISON)

    core.issue(Instruction(name, (), (region,), run, PipeId.V, spread, core.site, leaves_undefined=True, in_order=True))


def using_reserve(name: str, written: int) -> CoreStep:
    """The step of a call that keeps values in the last 8 KiB of UB, and is sure to write the first `written` bytes."""

    def step(core: Core) -> None:
        if "asc" in core.launch.kernel.freed_reserves:
            raise Fault(ReserveDisabled(name))
        ub, allocations = core.buffer(BufferKind.UB), core.state(Allocations)
        start, end = ub.size - RESERVED_BYTES, allocations.end[BufferKind.UB]
        if end <= start:
            return
        core.report(ReserveInUse(name, start, end, RESERVED_BYTES))
        if written:
            overwrite(core, name, Region(ub, start, written))
            core.barrier(PipeId.V)

    return step
