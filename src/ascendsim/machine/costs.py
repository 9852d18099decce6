"""The cost model behind the virtual clock. Its times are estimates: docs/timeline.md says how good."""

from __future__ import annotations

from typing import Final

from ascendsim.machine.chips import Chip
from ascendsim.machine.instructions import SCALAR, VECTOR, Instruction, PipeId
from ascendsim.machine.regions import Space

# Fitted to published times; cycles unless named otherwise.
LAUNCH_NANOSECONDS: Final = 5000.0
_READ_LATENCY: Final = 275
_WRITE_LATENCY: Final = 170
_REQUEST_BYTES: Final = 600  # of memory bandwidth, that a transfer costs whatever its size
_ON_CHIP_LATENCY: Final = 22
_SCALAR_CYCLES_PER_BYTE: Final = 4

# From the vendor's tables, in bytes a cycle.
_READ_RATE: Final = 110
_WRITE_RATE: Final = 64
_RATES = {PipeId.V: 256.0, PipeId.M: 256.0, PipeId.MTE1: 256.0}
_OTHER_RATE: Final = 128.0
_SLOW_VECTOR_NAMES = frozenset(("Div", "Exp", "Ln", "Sqrt", "Rsqrt", "Reciprocal"))
_REDUCTION_RATE: Final = 256 / 7

_HOST_LINK_BYTES_PER_NANOSECOND: Final = 25  # a guess: no figure is published


def on_chip_cycles(chip: Chip, instruction: Instruction) -> float:
    size = 0
    for region in instruction.reads + instruction.writes:
        size = max(size, region.size)
    if instruction.pipe is SCALAR:
        return _SCALAR_CYCLES_PER_BYTE * size
    rate = _RATES.get(instruction.pipe, _OTHER_RATE)
    if instruction.pipe is VECTOR and instruction.name in _SLOW_VECTOR_NAMES:
        rate = chip.arch.slow_vector_rate
    elif instruction.pipe is VECTOR and "Reduce" in instruction.name:
        rate = _REDUCTION_RATE
    return _ON_CHIP_LATENCY + size / rate


def task_nanoseconds(chip: Chip, instruction: Instruction) -> float:
    """Of a copy or a library call that is no core's."""
    regions = (*instruction.reads, *instruction.writes)
    size = sum(region.size for region in regions)
    to_host = len(regions) == 1 or any(getattr(region.space, "device", 0) is None for region in regions)
    return _READ_LATENCY * 1000 / chip.megahertz + size / (
        _HOST_LINK_BYTES_PER_NANOSECOND if to_host else _bandwidth(chip)
    )


class MemoryShare:
    """One core's equal part of the device's memory bandwidth, which its pipes use up together."""

    def __init__(self, chip: Chip, cores: int, start: float) -> None:
        self._cycle = 1000 / chip.megahertz
        self._cores = cores
        self._nanoseconds_per_byte = cores / _bandwidth(chip)
        self._moved: dict[Space, int] = {}
        self.used_until = start

    def end_of(self, space: Space, size: int, start: float, *, write: bool) -> float:
        end = (
            start + (_WRITE_LATENCY + size / _WRITE_RATE if write else _READ_LATENCY + size / _READ_RATE) * self._cycle
        )
        # Beyond its part of an allocation a core is going over the same bytes again, which L2 serves.
        moved = self._moved.get(space, 0)
        if moved * self._cores < space.size:
            self._moved[space] = moved + size
            self.used_until += (size + _REQUEST_BYTES) * self._nanoseconds_per_byte
        return end if end > self.used_until else self.used_until


def _bandwidth(chip: Chip) -> float:
    """In bytes a nanosecond."""
    return chip.ddr_rate * chip.cube_cores * chip.megahertz / 1000
