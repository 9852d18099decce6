"""Unit flags: one bit for each 512 bytes of L0C, with which Mmad and Fixpipe wait for each other.

Mmad waits for its blocks to be empty and Fixpipe for them to be full. A flag value of 3 then turns them over.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ascendsim.machine.agents import Stamp
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.pipes import Pipe, Semaphore

UNIT = 512
_HELP = "the last Mmad into a block and the last Fixpipe out of it need unitFlag 3, the earlier ones 2"


class UnitFlags:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._full = np.zeros(core.chip.buffer_bytes[BufferKind.L0C] // UNIT, np.bool_)
        # For each block, who last turned it over. Both pipes work in order, so the latest of them covers the rest.
        self._turn = np.zeros(len(self._full), np.int64)
        self._stamps: dict[int, Stamp] = {}
        self._turns = 0
        self._changes = {
            PipeId.M: Semaphore("a Fixpipe with unitFlag 3 to empty its part of L0C", help=_HELP),
            PipeId.FIX: Semaphore("an Mmad with unitFlag 3 to fill its part of L0C", help=_HELP),
        }

    def issue(self, work: Instruction, blocks: NDArray[np.int64], flag: int) -> None:
        core, site, wanted = self._core, self._core.site, work.pipe is PipeId.FIX
        blocks = blocks[blocks < len(self._full)]

        def wait(pipe: Pipe) -> bool:
            if (self._full[blocks] != wanted).any():
                change = self._changes[work.pipe]
                pipe.block(change, change.wait_of(pipe, site))
                return False
            if latest := int(self._turn[blocks].max()):
                pipe.wait(self._stamps[latest])
            return True

        work.site = site
        core.post(work.pipe, wait)
        core.issue(work)
        if flag == 3:
            core.post(work.pipe, lambda pipe: self._turn_over(pipe, blocks, full=not wanted))

    def clear(self) -> None:
        self._core.post(PipeId.FIX, lambda pipe: self._turn_over(pipe, np.flatnonzero(self._full), full=False))

    def _turn_over(self, pipe: Pipe, blocks: NDArray[np.int64], *, full: bool) -> None:
        self._turns += 1
        self._full[blocks], self._turn[blocks], self._stamps[self._turns] = full, self._turns, pipe.signal()
        if len(self._stamps) > 2 * len(self._full):
            self._stamps = {turn: self._stamps[turn] for turn in self._turn.tolist() if turn}
        self._changes[PipeId.FIX if full else PipeId.M].notify()


def check_unit_flag(flag: int) -> None:
    if flag not in (0, 2, 3):
        raise InvalidArgument(f"unitFlag is {flag}; it must be 0, 2 or 3")
