"""How many cycles an instruction is estimated to take."""

from __future__ import annotations

from ascendsim.machine.chips import Chip
from ascendsim.machine.instructions import Instruction, PipeId

_ON_CHIP_PIPES = frozenset((PipeId.V, PipeId.M, PipeId.MTE1))
_START_CYCLES = 20.0
_ON_CHIP_BYTES_PER_CYCLE = 256


def estimate_cycles(chip: Chip, instruction: Instruction) -> float:
    regions = instruction.writes or instruction.reads
    size = regions[0].size if regions else 0
    on_chip = instruction.pipe in _ON_CHIP_PIPES
    return _START_CYCLES + size / (_ON_CHIP_BYTES_PER_CYCLE if on_chip else chip.ddr_rate)
