"""Kernels that the runtime starts in saturation mode, and the status that their overflows raise."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ascendsim.machine.core import Core, Program
from ascendsim.machine.polls.turns import Turn


@dataclass
class OverflowStatus:
    raised: bool = False


@dataclass(frozen=True)
class Saturating:
    """A `Kernel.program` in place of `program`."""

    program: Callable[[Any], Program]
    status: OverflowStatus

    def __call__(self, arguments: Any) -> Program:
        return _SaturatingProgram(self.program(arguments))


class _SaturatingProgram:
    def __init__(self, program: Program) -> None:
        self._program = program

    def run(self, core: Core) -> None:
        core.storage.prepared.clear()  # for the other mode
        self._program.run(core)

    def fingerprint(self) -> int:
        return self._program.fingerprint()

    def turns_left(self, turn: Turn) -> int | None:
        return self._program.turns_left(turn)


def overflow_status(core: Core) -> OverflowStatus | None:
    """None unless the kernel started in saturation mode. An instruction that goes by that is not reused."""
    program = core.launch.kernel.program
    if not isinstance(program, Saturating):
        return None
    core.consulted = True
    return program.status
