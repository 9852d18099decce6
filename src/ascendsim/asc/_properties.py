"""pyasc's named constants of the chip: `asc.property(asc.TOTAL_L1_SIZE)`."""

from __future__ import annotations

from enum import Enum, auto

from ascendsim.asc._operations import running_core
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.memory import BLOCK


class Property(Enum):
    DEFAULT_C0_SIZE = auto()
    ONE_BLK_SIZE = auto()
    TOTAL_L1_SIZE = auto()
    TOTAL_L0C_SIZE = auto()


def property(prop: Property) -> int:
    kind = {Property.TOTAL_L1_SIZE: BufferKind.L1, Property.TOTAL_L0C_SIZE: BufferKind.L0C}.get(Property(prop))
    return BLOCK if kind is None else running_core().chip.buffer_bytes[kind]
