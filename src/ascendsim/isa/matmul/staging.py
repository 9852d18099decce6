"""The workspace that a result passes through on a chip whose cube core cannot write UB."""

from __future__ import annotations

from ascendsim.isa.basic.copy.moves import BLOCK, move
from ascendsim.isa.matmul.products import NAME, OwnMemory
from ascendsim.isa.tensors import Accessor, LocalTensor, Tensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.regions import Region


class Staging(Tensor):
    """Takes a result of `size` bytes, of which `tensor` gets only the whole blocks that it has room for."""

    __slots__ = ("_kept", "_memory", "_tensor")

    def __init__(self, tensor: LocalTensor, size: int) -> None:
        self.dtype, self._tensor = tensor.dtype, tensor
        self._memory = OwnMemory("Matmul's workspace", size)
        self._kept = (tensor.limit - tensor.offset) // BLOCK * BLOCK

    def region(
        self, core: Accessor, width: int, *dims: tuple[int, int], offset: int = 0, write: bool = False, align: int = 0
    ) -> Region:
        return Region.strided(self._memory, offset, width, *dims)

    def fill(self, core: Core) -> Instruction:
        """The tensor may already hold other blocks of the product."""
        return move(NAME, PipeId.FIX, Region(self._memory, 0, self._kept), self._tensor.region(core, self._kept))

    def deliver(self, core: Core) -> Instruction:
        target = self._tensor.region(core, self._kept, write=True)
        return move(NAME, PipeId.FIX, target, Region(self._memory, 0, self._kept))
