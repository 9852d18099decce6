"""LoadData of whole fractals, as they are or transposed, and Fill."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendsim.isa.basic.copy.grids import Array, Grid, on_grids, transfer
from ascendsim.isa.basic.copy.moves import BLOCK, no_path, require, require_multiple
from ascendsim.isa.basic.cube.layout import FRACTAL, ROWS, bytes_of, c0_of, elements_of, load_matrix, side_store
from ascendsim.isa.basic.cube.load_params import (
    InitConstValueParams,
    LoadData2DMxParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
)
from ascendsim.isa.declare import Types, instruction
from ascendsim.isa.dtypes import float4_e1m2, float4_e2m1, float8_e4m3, float8_e5m2, int8
from ascendsim.isa.tensors import LocalTensor, Tensor
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import BadArgument, Fault, InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.problems.operands import ScalesPastBuffer
from ascendsim.machine.regions import Region

FROM_L1 = "const LocalTensor<T>& dst, const LocalTensor<T>& src"
_FROM_GM = "const LocalTensor<T>& dst, const GlobalTensor<T>& src"
_L0 = (BufferKind.L0A, BufferKind.L0B)
_CUBE = CoreKind.CUBE
_FILL = "(const LocalTensor<T>& dst, const InitConstValueParams<U>& initConstValueParams)"
_INDEX_FRACTAL = 128


def load_pipe(core: Core, name: str, dst: LocalTensor, src: Tensor) -> PipeId:
    if isinstance(src, LocalTensor):
        if src.kind is BufferKind.L1 and dst.kind in _L0:
            return PipeId.MTE1
    elif dst.kind is BufferKind.L1 or (dst.kind in _L0 and core.arch.gm_to_l0):
        return PipeId.MTE2
    raise no_path(core, name, dst, src)


def _transposes(core: Core, pipe: PipeId, asked: bool) -> bool:
    if asked and pipe is PipeId.MTE2:
        rule = "LoadData from device memory ignores ifTranspose"
        core.report(BadArgument(rule, "transpose in the LoadData from L1 to L0A or L0B", warning=True))
    return asked and pipe is PipeId.MTE1


@instruction(
    f"template <typename T> void LoadData({FROM_L1}, const LoadData2DParams& params)", python="load_data", on=_CUBE
)
@instruction(
    f"template <typename T> void LoadData({_FROM_GM}, const LoadData2DParams& params)", python="load_data", on=_CUBE
)
def load_fractals(core: Core, dst: LocalTensor, src: Tensor, params: LoadData2DParams) -> Instruction | None:
    pipe = load_pipe(core, "LoadData", dst, src)
    if not params.repeat_times:
        return None
    read = params.repeat_times, params.src_stride * (-FRACTAL if params.addr_mode else FRACTAL)
    written = params.repeat_times, (params.dst_gap + 1) * FRACTAL
    offset = params.start_index * FRACTAL
    if not _transposes(core, pipe, params.if_transpose):
        source = Grid(core, src, FRACTAL, read, offset=offset, align=int(pipe is PipeId.MTE2))
        return transfer("LoadData", pipe, [Grid(core, dst, FRACTAL, written, write=True)], [source])
    if src.dtype.bits != 16:
        raise InvalidArgument(
            f"ifTranspose needs 16-bit elements, not {src.dtype}", help="LoadDataWithTranspose takes the other sizes"
        )
    source = Grid(core, src, 2, read, (ROWS, 2), (ROWS, BLOCK), offset=offset)
    return transfer("LoadData", pipe, [Grid(core, dst, 2, written, (ROWS, BLOCK), (ROWS, 2), write=True)], [source])


@instruction(
    f"template <typename T> void LoadData({FROM_L1}, const LoadData2DParamsV2& params)",
    python="load_data",
    on=_CUBE,
    needs="load_2d_v2",
)
@instruction(
    f"template <typename T> void LoadData({_FROM_GM}, const LoadData2DParamsV2& params)",
    python="load_data",
    on=_CUBE,
    needs="load_2d_v2",
)
def load_rectangle(core: Core, dst: LocalTensor, src: Tensor, params: LoadData2DParamsV2) -> Instruction | None:
    pipe = load_pipe(core, "LoadData", dst, src)
    require(params.m_step, "mStep", 0, 255)
    require(params.k_step, "kStep", 0, 255)
    if not params.m_step or not params.k_step:
        return None
    transpose = _transposes(core, pipe, params.if_transpose)
    if transpose:
        c0 = c0_of(src.dtype)
        require_multiple(params.m_step, f"to transpose {src.dtype}, mStep", max(1, c0 // ROWS))
        require_multiple(params.k_step, f"to transpose {src.dtype}, kStep", max(1, ROWS // c0))
    offset = (params.k_start_position * abs(params.src_stride) + params.m_start_position) * FRACTAL
    source = params.m_step, params.k_step, params.src_stride * FRACTAL
    steps = FRACTAL, params.dst_stride * FRACTAL
    return load_matrix(core, "LoadData", dst, src, offset, source, steps, transpose=transpose, pipe=pipe)


@instruction(
    "template <typename T, typename U = T> void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, "
    "const LocalTensor<fp8_e8m0_t>& srcMx, const LoadData2DParamsV2& params, const LoadData2DMxParams& mxParams)",
    python="load_data",
    on=_CUBE,
    types=Types([], [float8_e4m3, float8_e5m2, float4_e2m1, float4_e1m2], of=["src"]),
)
def load_with_scales(
    core: Core,
    dst: LocalTensor,
    src: LocalTensor,
    src_mx: LocalTensor,
    params: LoadData2DParamsV2,
    mx_params: LoadData2DMxParams,
) -> Instruction | None:
    work, mx = load_rectangle(core, dst, src, params), mx_params
    if not mx.x_step or not mx.y_step:
        return work
    offset = (mx.x_start_position * mx.src_stride + mx.y_start_position) * BLOCK
    scales = src_mx.region(core, mx.y_step * BLOCK, (mx.x_step, mx.src_stride * BLOCK), offset=offset)
    buffer = core.buffer(dst.kind)
    place = Region.strided(buffer, dst.offset // 16, mx.y_step * BLOCK, (mx.x_step, mx.dst_stride * BLOCK))
    if place.end > buffer.size // 16:
        raise Fault(ScalesPastBuffer(buffer.name, place.end, buffer.size // 16))
    return _with_side_load(work or Instruction("LoadData", pipe=PipeId.MTE1), place, scales)


@instruction(
    "template <typename T = int8_t, typename U = uint8_t> void LoadDataWithSparse(const LocalTensor<T>& dst, "
    "const LocalTensor<T>& src, const LocalTensor<U>& idx, const LoadData2DParams& loadDataParams)",
    python="load_data_with_sparse",
    on=_CUBE,
    types=Types([int8], []),
)
def load_with_indices(
    core: Core, dst: LocalTensor, src: LocalTensor, idx: LocalTensor, load_data_params: LoadData2DParams
) -> Instruction | None:
    if dst.kind is not BufferKind.L0B:
        raise no_path(core, "LoadDataWithSparse", dst, src)
    first, count = load_data_params.start_index, load_data_params.repeat_times
    work = load_fractals(core, dst, src, LoadData2DParams(first, count, 1))
    if work is None:
        return None
    work.name = "LoadDataWithSparse"
    indices = idx.region(core, count * _INDEX_FRACTAL, offset=first * _INDEX_FRACTAL)
    return _with_side_load(work, Region(core.buffer(dst.kind), dst.offset // 4, indices.size), indices)


@instruction(
    f"template <typename T> void LoadDataWithTranspose({FROM_L1}, const LoadData2dTransposeParams& params)",
    python="load_data_with_transpose",
    on=_CUBE,
)
@instruction(
    f"template <typename T> void LoadDataWithTranspose({FROM_L1}, const LoadData2dTransposeParamsV2& params)",
    python="load_data_with_transpose",
    on=_CUBE,
    needs="load_2d_v2",
)
def load_squares(
    core: Core, dst: LocalTensor, src: LocalTensor, params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2
) -> Instruction | None:
    """Each repeat transposes the smallest square that whole fractals make up."""
    name, bits, c0 = "LoadDataWithTranspose", src.dtype.bits, c0_of(src.dtype)
    pipe = load_pipe(core, name, dst, src)
    if dst.kind is BufferKind.L0A and (not core.arch.transposes_into_l0a or bits == 4):
        raise no_path(core, name, dst, src)
    if not params.repeat_times:
        return None
    tall, wide = max(1, c0 // ROWS), max(1, ROWS // c0)
    unit, gap = tall * wide * FRACTAL, 0
    if isinstance(params, LoadData2dTransposeParamsV2):
        if bits == 32:
            raise InvalidArgument(f"{name} with V2 parameters is not supported for 32-bit elements")
        unit, gap = FRACTAL, params.src_frac_gap

    def square(step: int) -> tuple[tuple[int, int], ...]:
        return (tall, step), (ROWS, BLOCK), (wide, step), (BLOCK, 1)

    def work(targets: Sequence[Array], sources: Sequence[Array]) -> None:
        side = tall * ROWS
        squares = elements_of(sources[0], bits).reshape(-1, side, side)
        targets[0][...] = bytes_of(squares.transpose(0, 2, 1), bits).reshape(targets[0].shape)

    read = params.repeat_times, params.src_stride * (-unit if params.addr_mode else unit)
    written = params.repeat_times, (params.dst_gap + 1) * FRACTAL
    source = Grid(core, src, 1, read, *square((gap + 1) * FRACTAL), offset=params.start_index * unit)
    target = Grid(core, dst, 1, written, *square((params.dst_frac_gap + 1) * FRACTAL), write=True)
    return on_grids(name, pipe, [target], [source], work, work)


@instruction(f"template <typename T, typename U = T> void Fill{_FILL}", python="fill", on=_CUBE)
@instruction(f"template <typename T, typename U = T> void InitConstValue{_FILL}", python="init_const_value", on=_CUBE)
def fill(core: Core, dst: LocalTensor, init_const_value_params: InitConstValueParams) -> Instruction | None:
    params = init_const_value_params
    if dst.kind is not BufferKind.L1 and (dst.kind not in _L0 or not core.arch.fills_l0):
        raise InvalidArgument(f"Fill cannot write {dst.kind.name} on {core.arch.label}")
    if dst.dtype.bits not in (16, 32):
        raise InvalidArgument(f"Fill takes 16-bit and 32-bit elements, not {dst.dtype}")
    for value, name in ((params.repeat_times, "repeatTimes"), (params.block_num, "blockNum")):
        require(value, name, 0, 32767)
    if not params.repeat_times or not params.block_num:
        return None
    unit, pipe = (BLOCK, PipeId.MTE2) if dst.kind is BufferKind.L1 else (FRACTAL, PipeId.MTE1)
    size, bits = dst.dtype.itemsize, dst.dtype.to_bits(params.init_value)
    repeats = params.repeat_times, (params.block_num + params.dst_gap) * unit
    target = Grid(core, dst, size, repeats, (params.block_num * unit // size, size), write=True)
    view = target.view()
    return Instruction("Fill", (), [target.region], lambda: view.fill(bits), pipe)


def _with_side_load(work: Instruction, place: Region, source: Region) -> Instruction:
    """Adds to a load the copy of `source` to the side store of the buffer that `place` is in."""
    run, spread = work.run, work.spread

    def both() -> None:
        if run is not None:
            run()
        place.put(side_store(place.space), np.asarray(source.load()))

    work.reads, work.run = (*work.reads, source), both
    work.spread = None if spread is None else lambda undefined: spread(undefined[:-1])
    return work
