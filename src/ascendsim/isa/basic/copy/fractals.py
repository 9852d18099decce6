"""DataCopy between row-major matrices (ND), column-major ones (DN) and the cube's fractal layout (NZ)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ascendsim.isa.basic.copy.atomics import to_device_memory
from ascendsim.isa.basic.copy.blocks import INWARD, OUTWARD
from ascendsim.isa.basic.copy.grids import Array, Grid, on_grids, transfer
from ascendsim.isa.basic.copy.moves import BLOCK, comes_in, cube_of, goes_out, no_path, require, require_multiple
from ascendsim.isa.basic.copy.on_chip import LOCAL
from ascendsim.isa.basic.copy.params import DataCopyExtParams, DataCopyParams
from ascendsim.isa.cpp_types import EVERY_FIELD, U16, U32, U64, record
from ascendsim.isa.declare import instruction
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Tensor
from ascendsim.machine.chips import BufferKind, CoreKind, lacking
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.support.mapping import round_up

_SMALL_C0 = 4


@record(constructors=EVERY_FIELD)
@dataclass
class Nd2NzParams:
    nd_num: U16 = 0
    n_value: U16 = 0
    d_value: U32 = 0  # the fields are as wide as dav-3510 has them; dav-2201 has 16 bits for each
    src_nd_matrix_stride: U64 = 0
    src_d_value: U64 = 0
    dst_nz_c0_stride: U16 = 0
    dst_nz_n_stride: U16 = 0
    dst_nz_matrix_stride: U32 = 0


@record(constructors=EVERY_FIELD)
@dataclass
class Dn2NzParams:
    dn_num: U16 = 0
    n_value: U16 = 0
    d_value: U32 = 0
    src_dn_matrix_stride: U64 = 0
    src_d_value: U64 = 0
    dst_nz_c0_stride: U16 = 0
    dst_nz_n_stride: U16 = 0
    dst_nz_matrix_stride: U32 = 0


@record(constructors=EVERY_FIELD)
@dataclass
class Nz2NdParamsFull:
    nd_num: U16 = 1
    n_value: U16 = 0
    d_value: U16 = 0
    src_nd_matrix_stride: U16 = 1
    src_n_stride: U16 = 0
    dst_d_stride: U16 = 0
    dst_nd_matrix_stride: U16 = 1


@instruction(
    f"template <typename T, bool enableSmallC0 = false> void DataCopy({INWARD}, const Nd2NzParams& intriParams)",
    python="data_copy",
)
@instruction(
    f"template <typename T, bool enableSmallC0 = false> void DataCopy({INWARD}, const Dn2NzParams& intriParams)",
    python="data_copy",
    needs="dn_to_nz",
)
def copy_in_as_fractals(
    core: Core,
    dst: LocalTensor,
    src: GlobalTensor,
    intri_params: Nd2NzParams | Dn2NzParams,
    enable_small_c0: bool = False,
) -> Instruction | None:
    owner = comes_in(core, "DataCopy", dst, src)
    if owner is None:
        return None
    if enable_small_c0 and not core.arch.small_c0:
        raise InvalidArgument(lacking("enableSmallC0", "small_c0", core.chip))
    pipe = PipeId.MTE2 if owner is core else PipeId.MTE3
    return _to_fractals(core, owner, pipe, dst, src, intri_params, small=enable_small_c0)


@instruction(
    f"template <typename T> void DataCopy({LOCAL}, const Nd2NzParams& intriParams)",
    python="data_copy",
    on=CoreKind.VECTOR,
)
def copy_to_l1_as_fractals(
    core: Core, dst: LocalTensor, src: LocalTensor, intri_params: Nd2NzParams
) -> Instruction | None:
    if (src.kind, dst.kind) != (BufferKind.UB, BufferKind.L1):
        raise no_path(core, "DataCopy", dst, src)
    return _to_fractals(core, cube_of(core), PipeId.MTE3, dst, src, intri_params)


@instruction(
    f"template <typename T> void DataCopyPad({LOCAL}, const DataCopyExtParams& dataCopyParams, "
    "const Nd2NzParams& nd2nzParams)",
    python="data_copy_pad",
    on=CoreKind.VECTOR,
)
@instruction(
    f"template <typename T> void DataCopyPad({LOCAL}, const DataCopyParams& dataCopyParams, "
    "const Nd2NzParams& nd2nzParams)",
    python="data_copy_pad",
    on=CoreKind.VECTOR,
)
def copy_padded_to_l1(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    nd2nz_params: Nd2NzParams,
) -> Instruction | None:
    """Two copies through a workspace. Here the rows that the first one writes must be those that the second reads."""
    if (src.kind, dst.kind) != (BufferKind.UB, BufferKind.L1):
        raise no_path(core, "DataCopyPad", dst, src)
    blocks, size = data_copy_params, src.dtype.itemsize
    require(nd2nz_params.nd_num, "ndNum", 1, 1)
    pitch = round_up(blocks.block_len, BLOCK) + blocks.src_stride * BLOCK
    row, rows = nd2nz_params.d_value * size, nd2nz_params.n_value
    if blocks.block_count == 1 or pitch == blocks.block_len + blocks.dst_stride:
        pitch = nd2nz_params.src_d_value * size
    elif (
        nd2nz_params.src_d_value * size != blocks.block_len + blocks.dst_stride
        or row > blocks.block_len
        or rows > blocks.block_count
    ):
        raise InvalidArgument("DataCopyPad from UB to L1 is supported where each block is one matrix row")
    params = Nd2NzParams(**{**vars(nd2nz_params), "src_d_value": pitch // size})
    return _to_fractals(core, cube_of(core), PipeId.MTE3, dst, src, params, name="DataCopyPad")


@instruction(f"template <typename T> void DataCopy({OUTWARD}, const Nz2NdParamsFull& intriParams)", python="data_copy")
def copy_fractals_out(
    core: Core, dst: GlobalTensor, src: LocalTensor, intri_params: Nz2NdParamsFull
) -> Instruction | None:
    if not goes_out(core, "DataCopy", dst, src):
        return None
    params, size = intri_params, src.dtype.itemsize
    require(params.nd_num, "ndNum", 0, 4095)
    require(params.n_value, "nValue", 1, 8192)
    require(params.d_value, "dValue", 1, 8192)
    require_multiple(params.d_value, "dValue", 16)
    if not params.nd_num:
        return None
    shape, piece = (params.nd_num, params.n_value, params.d_value // 16), 16 * size
    source_strides = (params.src_nd_matrix_stride * 16 * piece, piece, params.src_n_stride * piece)
    target_strides = (params.dst_nd_matrix_stride * size, params.dst_d_stride * size, piece)
    source = Grid(core, src, piece, *zip(shape, source_strides, strict=True))
    target = Grid(core, dst, piece, *zip(shape, target_strides, strict=True), write=True)
    return to_device_memory(core, transfer("DataCopy", PipeId.MTE3, [target], [source]))


def _to_fractals(
    core: Core,
    owner: Core,
    pipe: PipeId,
    dst: LocalTensor,
    src: Tensor,
    params: Nd2NzParams | Dn2NzParams,
    *,
    small: bool = False,
    name: str = "DataCopy",
) -> Instruction | None:
    size, rows, columns = src.dtype.itemsize, params.n_value, params.d_value
    if isinstance(params, Nd2NzParams):
        count, matrix_step = params.nd_num, params.src_nd_matrix_stride
        row_step, column_step = params.src_d_value * size, size
    else:
        count, matrix_step = params.dn_num, params.src_dn_matrix_stride
        row_step, column_step = size, params.src_d_value * size
    if not count or not rows or not columns:
        return None
    require(count, "the number of matrices", 0, 4095)
    require(rows, "nValue", 0, 16384)
    if not core.arch.wide_copy_fields:
        require(columns, "dValue", 0, 65535)
        require(params.src_d_value if rows > 1 else 1, "srcDValue", 1, 65535)
        require(matrix_step if count > 1 else 0, "srcNdMatrixStride", 0, 65535)
        require(params.dst_nz_matrix_stride if count > 1 else 0, "dstNzMatrixStride", 0, 65535)
    align = 1 if isinstance(src, GlobalTensor) else 0
    read = ((count, matrix_step * size), (rows, row_step))
    matrices = (count, params.dst_nz_matrix_stride * size)
    if small:
        require(columns, "with enableSmallC0, dValue", 1, _SMALL_C0)
        padded_rows = round_up(rows * _SMALL_C0 * size, BLOCK) // (_SMALL_C0 * size)
        dims = (matrices, (padded_rows, _SMALL_C0 * size), (_SMALL_C0, size))
        source = Grid(core, src, size, *read, (columns, column_step), align=align)
        return on_grids(name, pipe, [Grid(core, dst, size, *dims, write=True, owner=owner)], [source], _pad, _pad)
    written = (matrices, (rows, params.dst_nz_n_stride * BLOCK))
    c0, c0_step = BLOCK // size, params.dst_nz_c0_stride * BLOCK
    whole, rest = divmod(columns, c0)
    targets, sources = [], []
    for first, blocks, width in ((0, whole, c0), (whole, int(rest > 0), rest)):
        if blocks:
            # Neighbours at the source move as one item.
            item = width * size if column_step == size else size
            items = width * size // item
            across, offset = ((blocks, c0 * column_step), (items, column_step)), first * c0 * column_step
            sources.append(Grid(core, src, item, *read, *across, offset=offset, align=align))
            across = ((blocks, c0_step), (items, size))
            targets.append(Grid(core, dst, item, *written, *across, offset=first * c0_step, write=True, owner=owner))
    if rest:
        offset = whole * c0_step + rest * size
        targets.append(Grid(core, dst, BLOCK - rest * size, *written, offset=offset, write=True, owner=owner))
    return transfer(name, pipe, targets, sources)


def _pad(targets: Sequence[Array], sources: Sequence[Array]) -> None:
    _, rows, columns = sources[0].shape
    targets[0][...] = 0
    targets[0][:, :rows, :columns] = sources[0]
