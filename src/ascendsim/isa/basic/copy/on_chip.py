"""DataCopy from one on-chip buffer to another."""

from __future__ import annotations

from ascendsim.isa.basic.copy.blocks import block_regions, is_empty, whole_blocks
from ascendsim.isa.basic.copy.moves import BLOCK, move, no_path
from ascendsim.isa.basic.copy.params import DataCopyParams
from ascendsim.isa.declare import instruction
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import BufferKind
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId

LOCAL = "const LocalTensor<T>& dst, const LocalTensor<T>& src"


@instruction(f"template <typename T> void DataCopy({LOCAL}, const uint32_t count)", python="data_copy")
def copy_on_chip(core: Core, dst: LocalTensor, src: LocalTensor, count: int) -> Instruction | None:
    if not core.has(src.kind):
        return None
    return copy_blocks_on_chip(core, dst, src, DataCopyParams(1, whole_blocks(core, src.dtype, count) // BLOCK))


@instruction(f"template <typename T> void DataCopy({LOCAL}, const DataCopyParams& repeatParams)", python="data_copy")
def copy_blocks_on_chip(
    core: Core, dst: LocalTensor, src: LocalTensor, repeat_params: DataCopyParams
) -> Instruction | None:
    if (src.kind, dst.kind) != (BufferKind.UB, BufferKind.UB):
        raise no_path(core, "DataCopy", dst, src)
    if not core.has(src.kind) or is_empty(repeat_params):
        return None
    return move("DataCopy", PipeId.V, *block_regions(core, dst, src, repeat_params))
