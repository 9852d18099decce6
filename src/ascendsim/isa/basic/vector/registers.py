"""Registers in which vector instructions leave results, as the vector pipe gets to them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault
from ascendsim.machine.instructions import PipeId
from ascendsim.machine.problems.undefined import UnsetResult
from ascendsim.machine.regions import POISON, Space

COMPARE_MASK_BYTES = 16


@dataclass
class Registers:
    compare_mask: NDArray[np.uint8] = field(default_factory=lambda: np.full(COMPARE_MASK_BYTES, POISON, np.uint8))
    results: dict[str, Any] = field(default_factory=dict)  # by the call that leaves them


def registers_beside(ub: Space) -> Registers:
    """They are kept with UB and not with the core, because a prepared instruction outlives its core."""
    registers: Registers | None = ub.notes.get(Registers)
    if registers is None:
        registers = ub.notes[Registers] = Registers()
    return registers


def result_of(core: Core, call: str) -> Any:
    """What the last `call` left, once the vector pipe has finished."""
    core.drain(core.pipes[PipeId.V])
    results = registers_beside(core.buffer(BufferKind.UB)).results
    if call not in results:
        raise Fault(UnsetResult(call))
    return results[call]
