"""DataCopy from one on-chip buffer to another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ascendsim.isa.basic.copy.blocks import is_empty, whole_blocks
from ascendsim.isa.basic.copy.grids import Array, Grid, mark, marked, on_grids
from ascendsim.isa.basic.copy.moves import BLOCK, cube_of, move, no_path, require_multiple, vector_of
from ascendsim.isa.basic.copy.params import DataCopyParams
from ascendsim.isa.declare import describe_types, instruction
from ascendsim.isa.dtypes import bfloat16, float16, float32, uint64
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId, copied
from ascendsim.machine.regions import Region

LOCAL = "const LocalTensor<T>& dst, const LocalTensor<T>& src"
_UB, _L1, _BT, _FB = BufferKind.UB, BufferKind.L1, BufferKind.BT, BufferKind.FB
_PIPES = {
    (_UB, _UB): PipeId.V,
    (_UB, _L1): PipeId.MTE3,
    (_L1, _UB): PipeId.MTE1,
    (_L1, _BT): PipeId.MTE1,
    (_L1, _FB): PipeId.FIX,
}
_SCALE_BITS = 0x00007FE0FFFFE0FF  # what dav-3510's FB keeps of a quantisation parameter, as DumpTensor shows
_L1_TO_UB = f"template <typename T, uint8_t subBlockId = 0> void DataCopyL1ToUB({LOCAL}"


@instruction(f"template <typename T> void DataCopy({LOCAL}, const uint32_t count)", python="data_copy")
def copy_on_chip(core: Core, dst: LocalTensor, src: LocalTensor, count: int) -> Instruction | None:
    return copy_to_sub_block(core, dst, src, count)


@instruction(f"template <typename T> void DataCopy({LOCAL}, const DataCopyParams& repeatParams)")
@instruction(
    "template <typename T, typename U> void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, "
    "const DataCopyParams& repeatParams)",
    python="data_copy",
)
def copy_blocks_on_chip(
    core: Core, dst: LocalTensor, src: LocalTensor, repeat_params: DataCopyParams
) -> Instruction | None:
    return copy_blocks_to_sub_block(core, dst, src, repeat_params)


@instruction(f"{_L1_TO_UB}, const uint32_t count)", python="data_copy_l1_to_ub", needs="l1_to_sub_block")
def copy_to_sub_block(
    core: Core, dst: LocalTensor, src: LocalTensor, count: int, sub_block_id: int = 0
) -> Instruction | None:
    if not _serves(core, dst, src):
        return None
    size = whole_blocks(core, src.dtype, count)
    return _copy(core, dst, src, 1, size, 0, 0, sub_block_id) if size else None


@instruction(f"{_L1_TO_UB}, const DataCopyParams& repeatParams)", python="data_copy_l1_to_ub", needs="l1_to_sub_block")
def copy_blocks_to_sub_block(
    core: Core, dst: LocalTensor, src: LocalTensor, repeat_params: DataCopyParams, sub_block_id: int = 0
) -> Instruction | None:
    params = repeat_params
    if not _serves(core, dst, src) or is_empty(params):
        return None
    unit = {_BT: core.arch.bias_unit_bytes, _FB: core.arch.fixpipe_unit_bytes}.get(dst.kind, BLOCK)
    if dst.kind is _BT and core.arch.bias_in_block_pairs and src.dtype.itemsize == 4:
        require_multiple(params.block_len, "blockLen", 2)
    gaps = params.dst_stride * unit, params.src_stride * BLOCK
    return _copy(core, dst, src, params.block_count, params.block_len * unit, *gaps, sub_block_id)


def _serves(core: Core, dst: LocalTensor, src: LocalTensor) -> bool:
    path = src.kind, dst.kind
    if path not in _PIPES or (path == (_L1, _UB) and not core.arch.l1_to_ub):
        raise no_path(core, "DataCopy", dst, src)
    return core.has(src.kind)


def _copy(
    core: Core, dst: LocalTensor, src: LocalTensor, count: int, width: int, dst_gap: int, src_gap: int, sub_block: int
) -> Instruction:
    pipe = _PIPES[src.kind, dst.kind]
    if dst.dtype is not src.dtype:
        return _widen_bias(core, dst, src, count, width, dst_gap, src_gap)
    source = src.region(core, width, (count, width + src_gap))
    if core.has(dst.kind):
        target = dst.region(core, width, (count, width + dst_gap), write=True, align=128 * (dst.kind is _FB))
    else:
        owner = cube_of(core) if core.kind is CoreKind.VECTOR else vector_of(core, sub_block)
        target = Grid(core, dst, width, (count, width + dst_gap), write=True, owner=owner).region
    if dst.kind is _FB and core.arch.fixpipe_trims_scales and dst.dtype.itemsize == 8:
        return Instruction("DataCopy", (source,), (target,), partial(_keep_scale_bits, target, source), pipe, copied)
    return move("DataCopy", pipe, target, source)


def _keep_scale_bits(target: Region, source: Region) -> None:
    target.store(source.load(uint64.numpy) & _SCALE_BITS)


def _widen_bias(
    core: Core, dst: LocalTensor, src: LocalTensor, count: int, width: int, dst_gap: int, src_gap: int
) -> Instruction:
    narrow = (float16, bfloat16) if core.arch.bias_from_bfloat16 else (float16,)
    if dst.kind is not _BT or dst.dtype is not float32 or src.dtype not in narrow:
        raise InvalidArgument(
            f"DataCopy cannot turn {src.dtype} in {src.kind.name} into {dst.dtype} in {dst.kind.name}",
            help=f"on {core.arch.label} it converts {' and '.join(map(describe_types, narrow))} to float32, into BT",
        )
    source = Grid(core, src, 2, (count, width + src_gap), (width // 2, 2), dtype=src.dtype.numpy)
    target = Grid(core, dst, 4, (count, 2 * width + dst_gap), (width // 2, 4), write=True, dtype=float32.numpy)
    return on_grids("DataCopy", PipeId.MTE1, [target], [source], _convert, _convert_marks)


def _convert(targets: Sequence[Array], sources: Sequence[Array]) -> None:
    targets[0][...] = sources[0]


def _convert_marks(targets: Sequence[Array], sources: Sequence[Array]) -> None:
    mark(targets[0], marked(sources[0]))
