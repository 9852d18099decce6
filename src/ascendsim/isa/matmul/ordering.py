"""How a Matmul object's work is ordered with the rest of its kernel.

A cube core multiplies for itself: it reads on MTE2 and writes on FIX. A vector core asks its cube core, by a message
that leaves on MTE3. Here the vector core's own M and FIX, which it has no other use for, stand for that server.
A coupled core multiplies for itself too. It writes UB on V, and device memory on MTE3 if it has no Fixpipe.
"""

from __future__ import annotations

from ascendsim.isa.basic.copy.moves import cube_of
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.pipes import Semaphore

_VECTOR_PIPES = (PipeId.V, PipeId.MTE2, PipeId.MTE3)


class _Partner:
    """A vector core's side of a product that another core computes for it."""

    def __init__(self, core: Core) -> None:
        help = "with ibShare on both A and B, or enableMixDualMaster, every core of a block must call IterateAll"
        self.arrived = Semaphore(f"{core.name} to call IterateAll", help=help)
        self.done = Semaphore("the core that computes the shared product to call IterateAll", help=help)


class Ordering:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.served = core.kind is CoreKind.VECTOR and not core.coupled
        if self.served:
            cube_of(core)
        self.reader = PipeId.M if self.served else PipeId.MTE2

    def read(self, work: Instruction, *, on_chip: bool) -> None:
        """`on_chip`: some of the operands are in UB or L1."""
        users: tuple[PipeId, ...] = (_VECTOR_PIPES if self.served else (PipeId.MTE1,)) if on_chip else ()
        users += (PipeId.V, PipeId.MTE3) if on_chip and self._core.coupled else ()
        self._follow(self.reader, *users, *((PipeId.MTE3,) if self.served else ()))
        self._issue(work)
        for pipe in users:
            self._follow(pipe, self.reader)

    def write(self, work: Instruction, *, on_chip: bool) -> None:
        in_ub = self._core.coupled and work.writes[0].space is self._core.buffer(BufferKind.UB)
        if in_ub or (self._core.arch.vector_moves_l0c and work.pipe is PipeId.FIX):
            work.pipe = PipeId.V if in_ub else PipeId.MTE3
        self._follow(work.pipe, self.reader, *(_VECTOR_PIPES if on_chip and self.served else ()))
        self._issue(work)
        if in_ub:
            self._core.barrier(PipeId.V)

    def finish(self) -> None:
        """A vector core waits for the answer. A cube core never does: its calls only queue work."""
        if self.served:
            self._core.drain(self._core.pipes[PipeId.M], self._core.pipes[PipeId.FIX])

    def await_partners(self, partners: list[Core]) -> None:
        for partner in partners:
            self._core.take(self.reader, partner.state(_Partner).arrived)

    def release_partners(self, partners: list[Core]) -> None:
        self._follow(PipeId.FIX, self.reader)
        for partner in partners:
            self._core.give(PipeId.FIX, partner.state(_Partner).done)

    def join_leader(self) -> None:
        partner = self._core.state(_Partner)
        self._core.give(PipeId.MTE3, partner.arrived)
        self._core.take(PipeId.FIX, partner.done)

    def _issue(self, work: Instruction) -> None:
        work.site = self._core.site
        self._core.barrier(work.pipe)
        self._core.issue(work)

    def _follow(self, pipe: PipeId, *earlier: PipeId) -> None:
        for other in earlier:
            event = Semaphore(f"Matmul's own event from {other.name}")
            self._core.give(other, event)
            self._core.take(pipe, event)
