"""The cost model behind the virtual clock. Its times are estimates: docs/timeline.md says how good."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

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


@final
class Traffic:
    """A core's transfers to and from one allocation."""

    def __init__(self, size: int) -> None:
        self.size: Final[i64] = size  # of the allocation
        self.moved: i64 = 0


@final
class MemoryShare:
    """One core's equal part of the device's memory bandwidth, which its pipes use up together."""

    def __init__(self, chip: Chip, cores: int, start: float) -> None:
        self._cycle = 1000 / chip.megahertz
        self._cores: i64 = cores
        self._nanoseconds_per_byte = cores / _bandwidth(chip)
        self._traffic: dict[Space, Traffic] = {}
        self.used_until = start

    def traffic(self, space: Space) -> Traffic:
        traffic = self._traffic.get(space)
        if traffic is None:
            traffic = self._traffic[space] = Traffic(space.size)
        return traffic

    def end_of(self, traffic: Traffic, size: i64, start: float, *, write: bool) -> float:
        amount = float(size)
        cycles = _WRITE_LATENCY + amount / _WRITE_RATE if write else _READ_LATENCY + amount / _READ_RATE
        end = start + cycles * self._cycle
        # Beyond its part of an allocation a core is going over the same bytes again, which L2 serves.
        if traffic.moved * self._cores < traffic.size:
            traffic.moved += size
            self.used_until += (amount + _REQUEST_BYTES) * self._nanoseconds_per_byte
        return end if end > self.used_until else self.used_until


def _bandwidth(chip: Chip) -> float:
    """In bytes a nanosecond."""
    return chip.ddr_rate * chip.cube_cores * chip.megahertz / 1000
