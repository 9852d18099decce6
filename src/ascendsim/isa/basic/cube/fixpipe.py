"""Fixpipe: results leave L0C for device memory, L1 or UB, converted, rectified and laid out on the way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import product
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from ascendsim.isa.basic.copy.atomics import to_device_memory
from ascendsim.isa.basic.copy.grids import Array, Grid, mark, marked, on_grids
from ascendsim.isa.basic.copy.moves import BLOCK, no_path, require, require_multiple, vector_of
from ascendsim.isa.basic.cube.layout import ROWS
from ascendsim.isa.basic.cube.quantise import QuantModes, check_conversion, convert, takes_tensor
from ascendsim.isa.basic.cube.unit_flags import UNIT, UnitFlags, check_unit_flag
from ascendsim.isa.cpp_types import U8, U16, U32, U64, Cpp, enumeration, record
from ascendsim.isa.declare import instruction, scalar_call
from ascendsim.isa.dtypes import float32
from ascendsim.isa.tensors import GlobalTensor, LocalTensor, Tensor
from ascendsim.machine.chips import BufferKind, CoreKind, lacking
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.machine.steps import Steps, array_in
from ascendsim.support.mapping import ceil_div, round_up

_CUBE = CoreKind.CUBE
_ROW = 64  # bytes in one row of a fractal of L0C
_SIZES = ["n_size", "m_size", "src_stride", "dst_stride"]
_V220 = [*_SIZES, "relu_en", "quant_pre", "deq_scalar", "nd_num", "src_nd_stride", "dst_nd_stride", "unit_flag"]
# The second record's template argument repeats the configuration's format.
_RECORDS = (
    ("", "FixpipeParamsV220", ""),
    (", AscendC::CO2Layout format", "FixpipeParamsArch3510<format>", "fixpipe_c310"),
)
_Function = TypeVar("_Function", bound=Callable[..., Any])


@enumeration("uint8_t")
class CO2Layout(IntEnum):
    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


@record(constructors=None)
@dataclass
class FixpipeConfig:
    layout: Annotated[CO2Layout, Cpp("CO2Layout", name="format")] = CO2Layout.ROW_MAJOR
    is_to_ub: Annotated[bool, Cpp("bool", name="isToUB")] = False

    cfg_nz: ClassVar[FixpipeConfig]
    cfg_row_major: ClassVar[FixpipeConfig]
    cfg_column_major: ClassVar[FixpipeConfig]


FixpipeConfig.cfg_nz, FixpipeConfig.cfg_row_major, FixpipeConfig.cfg_column_major = map(FixpipeConfig, CO2Layout)


@record(constructors=[_V220[:5], _V220, [*_V220, "is_channel_split"]])
@dataclass
class FixpipeParamsV220:
    n_size: U16 = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: U64 = 0
    nd_num: U16 = 1
    src_nd_stride: U16 = 0
    dst_nd_stride: U16 = 0
    relu_en: bool = False
    unit_flag: U8 = 0
    is_channel_split: bool = False


@record(
    constructors=[
        ["nd_num", "src_nd_stride", "dst_nd_stride"],
        ["nd_num", "src_nd_stride", "dst_nd_stride", "src_nz_c0_stride"],
        ["nz2nd_en", "nd_num", "src_nd_stride", "dst_nd_stride", "original_n_size"],
    ]
)
@dataclass
class Nz2NdParams:
    """Also Nz2DnParams, under the second names."""

    nd_num: Annotated[int, Cpp("uint16_t", aliases=("dnNum",))] = 1
    src_nd_stride: Annotated[int, Cpp("uint16_t", aliases=("srcNzMatrixStride",))] = 0
    dst_nd_stride: Annotated[int, Cpp("uint32_t", aliases=("dstDnMatrixStride",))] = 0
    src_nz_c0_stride: U16 = 0
    nz2nd_en: bool = False  # only FixpipeParams reads this and the next
    original_n_size: U16 = 0


@enumeration()
class ReluMode(IntEnum):
    NO_RELU = 0
    NORMAL_RELU = 1
    SCALAR_RELU = 2
    VECTOR_RELU = 3


@enumeration()
class ClipReluMode(IntEnum):
    NOCLIP_RELU = 0
    CLIP_RELU = 1


@record(template="CO2Layout format = CO2Layout::ROW_MAJOR", constructors=[_SIZES])
@dataclass
class FixpipeParamsArch3510:
    n_size: U16 = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: U64 = 0
    relu_en: bool = False
    unit_flag: U8 = 0
    dual_dst_ctl: U8 = 0
    sub_block_id: bool = False
    params: Nz2NdParams = field(default_factory=Nz2NdParams)
    is_channel_split: bool = False
    pre_relu_mode: ReluMode = ReluMode.NO_RELU  # this and the next three are for another chip, and have no effect
    pre_clip_relu_mode: ClipReluMode = ClipReluMode.NOCLIP_RELU
    relu_scalar: U64 = 0
    vector_relu: U64 = 0


@record(
    constructors=[
        ["n_size", "m_size", "dst_stride", "src_stride", "quant_pre", "relu_pre", "channel_split", "nz2nd_en"]
    ]
)
@dataclass
class DataCopyCO12DstParams:
    n_size: U16 = 0
    m_size: U16 = 0
    dst_stride: U32 = 0
    src_stride: U16 = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: U8 = 0
    channel_split: bool = False
    nz2nd_en: bool = False
    unit_flag: U8 = 0
    sid: U8 = 0
    clip_relu_pre: U8 = 0
    elt_wise_op: U8 = 0


class _Registers:
    def __init__(self, core: Core) -> None:
        self.matrices: Nz2NdParams | None = None
        self.factor = 0
        self.factors: LocalTensor | None = None


class _Part(NamedTuple):
    """Some of the result, and its place as matrices by rows by groups of columns by columns."""

    grid: Grid
    rows: slice
    columns: slice


def _overloads(workspace: str) -> Callable[[_Function], _Function]:
    """Declares a function for both kinds of target and both parameter records."""

    def declare(function: _Function) -> _Function:
        for kind, (template, params, needs) in product(("Global", "Local"), _RECORDS):
            prototype = (
                f"template <typename T, typename U{template}> void Fixpipe(const AscendC::{kind}Tensor<T>& dst, "
                f"const AscendC::LocalTensor<U>& src, {workspace}const AscendC::{params}& params, "
                "const AscendC::FixpipeConfig& config)"
            )
            options = {"python": "fixpipe", "on": _CUBE, "needs": needs, "namespace": "ascendsim", "hints": ["format"]}
            instruction(prototype, **options)(function)
        return function

    return declare


@_overloads("")
def fixpipe(
    core: Core,
    dst: Tensor,
    src: LocalTensor,
    params: FixpipeParamsV220 | FixpipeParamsArch3510,
    config: FixpipeConfig = FixpipeConfig.cfg_row_major,
) -> Instruction | None:
    factors = core.state(_Registers).factors if takes_tensor(params.quant_pre) else None
    return fixpipe_with_factors(core, dst, src, factors, params, config)


@_overloads("const AscendC::LocalTensor<uint64_t>& cbufWorkspace, ")
def fixpipe_with_factors(
    core: Core,
    dst: Tensor,
    src: LocalTensor,
    cbuf_workspace: LocalTensor | None,
    params: FixpipeParamsV220 | FixpipeParamsArch3510,
    config: FixpipeConfig = FixpipeConfig.cfg_row_major,
) -> Instruction | None:
    layout = config.layout
    if isinstance(dst, LocalTensor):
        if config.is_to_ub != (dst.kind is BufferKind.UB) and core.arch.fixpipe_c310:
            raise InvalidArgument(f"the configuration's isToUB does not fit a target in {dst.kind.name}")
        layout = layout if core.arch.fixpipe_c310 or dst.kind is BufferKind.UB else CO2Layout.NZ
    if isinstance(params, FixpipeParamsV220):
        shared = {name: value for name, value in vars(params).items() if "nd_" not in name}
        matrices = Nz2NdParams(params.nd_num, params.src_nd_stride * ROWS, params.dst_nd_stride)
        params = FixpipeParamsArch3510(**shared, params=matrices)
        if layout == CO2Layout.NZ:
            params.dst_stride = params.dst_stride * BLOCK // dst.dtype.itemsize
    return _carry_out(core, "Fixpipe", dst, src, cbuf_workspace, params, layout)


@instruction(
    "template <typename T, typename U> void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<U>& src, "
    "const DataCopyCO12DstParams& intriParams)",
    python="data_copy",
    on=_CUBE,
)
@instruction(
    "template <typename T, typename U> void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, "
    "const DataCopyCO12DstParams& intriParams)",
    python="data_copy",
    on=_CUBE,
)
def copy_results(core: Core, dst: Tensor, src: LocalTensor, intri_params: DataCopyCO12DstParams) -> Instruction | None:
    given, registers = intri_params, core.state(_Registers)
    if given.clip_relu_pre or given.elt_wise_op or given.relu_pre > 1:
        raise InvalidArgument("clipReluPre, eltWiseOp and a reluPre above 1 are not supported")
    if given.nz2nd_en and registers.matrices is None:
        raise InvalidArgument("nz2ndEn is set, but SetFixpipeNz2ndFlag has not been called")
    params = FixpipeParamsArch3510(
        given.n_size,
        given.m_size,
        given.src_stride,
        given.dst_stride if given.nz2nd_en else given.dst_stride * BLOCK // dst.dtype.itemsize,
        given.quant_pre,
        registers.factor,
        bool(given.relu_pre),
        given.unit_flag,
        params=registers.matrices or Nz2NdParams(),
        is_channel_split=given.channel_split,
    )
    layout = CO2Layout.ROW_MAJOR if given.nz2nd_en else CO2Layout.NZ
    return _carry_out(core, "DataCopy", dst, src, registers.factors, params, layout)


@scalar_call(
    "void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride)",
    python="set_fixpipe_nz2nd_flag",
    on=_CUBE,
)
def set_matrices(core: Core, nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    rows = src_nd_stride if core.arch.fixpipe_c310 else src_nd_stride * ROWS
    core.state(_Registers).matrices = Nz2NdParams(nd_num, rows, dst_nd_stride)


@scalar_call("void SetFixpipePreQuantFlag(uint64_t config)", python="set_fix_pipe_pre_quant_flag", on=_CUBE)
def set_factor(core: Core, config: int) -> None:
    core.state(_Registers).factor = config


@scalar_call(
    "template <typename T> void SetFixPipeConfig(const LocalTensor<T>& reluPre, const LocalTensor<T>& quantPre, "
    "bool isUnitFlag = false)",
    on=_CUBE,
    hints=["reluPre"],
    renames={"pre_data": "quantPre"},
)
def set_factors(core: Core, pre_data: LocalTensor, is_unit_flag: bool = False) -> None:
    core.state(_Registers).factors = pre_data
    if is_unit_flag:
        core.state(UnitFlags).clear()


@scalar_call(
    "template <typename T, bool setRelu = false> void SetFixPipeConfig(const LocalTensor<T>& preData, "
    "bool isUnitFlag = false)",
    python="set_fix_pipe_config",
    on=_CUBE,
)
def set_one_tensor(core: Core, pre_data: LocalTensor, is_unit_flag: bool = False, set_relu: bool = False) -> None:
    if set_relu:
        raise InvalidArgument("setRelu must be false: only quantisation factors can be set")
    set_factors(core, pre_data, is_unit_flag)


def _carry_out(
    core: Core,
    name: str,
    dst: Tensor,
    src: LocalTensor,
    factors: LocalTensor | None,
    params: FixpipeParamsArch3510,
    layout: CO2Layout,
) -> Instruction | None:
    _check(core, name, dst, src, params, layout)
    matrices = Nz2NdParams() if layout == CO2Layout.NZ else params.params
    m, n, count = params.m_size, params.n_size, matrices.nd_num
    if not m or not n or not count:
        return None
    if layout == CO2Layout.NZ:
        n = round_up(n, 8 if params.is_channel_split else ROWS)
    n1, row_step = ceil_div(n, ROWS), matrices.src_nz_c0_stride if layout == CO2Layout.COLUMN_MAJOR else 1
    require(row_step, "srcNzC0Stride", 1, 65535)
    dims = (count, matrices.src_nd_stride * _ROW), (m, row_step * _ROW), (n1, params.src_stride * _ROW)
    sources = [Grid(core, src, _ROW, *dims)]
    if takes_tensor(params.quant_pre):
        if factors is None:
            raise InvalidArgument(f"{params.quant_pre.name} needs a tensor of quantisation factors")
        sources.append(Grid(core, factors, 8, (params.n_size, 8)))
    parts = _parts(core, dst, params, layout, matrices, n)
    mode, factor, relu, arch = params.quant_pre, np.array(params.deq_scalar, np.uint64), params.relu_en, core.arch

    def matrix(view: Array) -> Array:
        return np.ascontiguousarray(view).view(src.dtype.numpy)[..., :n]

    def work(targets: Sequence[Array], views: Sequence[Array]) -> None:
        words = np.resize(views[1], n) if len(views) > 1 else factor
        values = convert(matrix(views[0]), mode, words, dst.dtype, arch, relu=relu)
        for target, part in zip(targets, parts, strict=True):
            target[...] = values[:, part.rows, part.columns].view(target.dtype).reshape(target.shape)

    def on_shadows(targets: Sequence[Array], shadows: Sequence[Array]) -> None:
        undefined = marked(matrix(shadows[0]))
        if len(shadows) > 1:
            undefined = undefined | np.resize(marked(shadows[1]), n)
        for target, part in zip(targets, parts, strict=True):
            mark(target, undefined[:, part.rows, part.columns].reshape(target.shape))

    result = on_grids(name, PipeId.FIX, [part.grid for part in parts], sources, work, on_shadows)
    if mode is QuantModes.NoQuant and not relu and layout == CO2Layout.ROW_MAJOR and len(parts) == 1 and n % ROWS == 0:
        result.run = _copy_rows(sources[0], parts[0].grid)
    # Factors reach the fixpipe buffer through this same pipe, which waits for them by itself.
    result.in_order = len(sources) > 1 and sources[1].region.space.name == BufferKind.FB.name
    if isinstance(dst, GlobalTensor):
        result = to_device_memory(core, result)
    if not params.unit_flag:
        return result
    starts = src.offset + np.add.outer(np.arange(count) * dims[0][1], np.arange(n1) * dims[2][1])
    blocks = np.add.outer(starts // UNIT, np.arange(round_up(m, ROWS) * _ROW // UNIT))
    core.state(UnitFlags).issue(result, blocks.reshape(-1), params.unit_flag)
    return None


def _copy_rows(source: Grid, target: Grid) -> Steps:
    """With nothing to convert, each row of a fractal moves as one item."""
    steps, region = Steps(source.region.space), target.region
    strides = (*target.strides[:2], _ROW)
    steps.copy(source.operand(), array_in(region.space, region.origin, source.shape, strides, source.dtype))
    return steps


def _check(
    core: Core, name: str, dst: Tensor, src: LocalTensor, params: FixpipeParamsArch3510, layout: CO2Layout
) -> None:
    on_chip = (BufferKind.L1, BufferKind.UB) if core.arch.fixpipe_to_ub else (BufferKind.L1,)
    if (
        src.kind is not BufferKind.L0C
        or core.arch.vector_moves_l0c
        or (isinstance(dst, LocalTensor) and dst.kind not in on_chip)
    ):
        raise no_path(core, name, dst, src)
    if not core.arch.fixpipe_c310 and layout == CO2Layout.COLUMN_MAJOR:
        raise InvalidArgument(lacking("a column-major result", "fixpipe_c310", core.chip))
    check_conversion(params.quant_pre, src.dtype, dst.dtype, core.arch)
    check_unit_flag(params.unit_flag)
    require(params.n_size, "nSize", 0, 4095)
    if params.is_channel_split and (layout != CO2Layout.NZ or dst.dtype is not float32):
        raise InvalidArgument("channels can be split only for float32 results in the NZ layout")


def _parts(
    core: Core, dst: Tensor, params: FixpipeParamsArch3510, layout: CO2Layout, matrices: Nz2NdParams, n: int
) -> list[_Part]:
    m, size, pitch = params.m_size, dst.dtype.itemsize, params.dst_stride * dst.dtype.itemsize
    shares = [(core, 0, 0)]
    if isinstance(dst, LocalTensor) and dst.kind is BufferKind.UB:
        require(params.dual_dst_ctl, "dualDstCtl", 0, 2)
        if params.dual_dst_ctl == 1:
            require_multiple(m, "split between two vector cores, mSize", 2)
            m //= 2
            shares = [(vector_of(core, 0), 0, 0), (vector_of(core, 1), m, 0)]
        elif params.dual_dst_ctl == 2:
            require_multiple(n, "split between two vector cores, nSize", 32)
            n //= 2
            shares = [(vector_of(core, 0), 0, 0), (vector_of(core, 1), 0, n)]
        else:
            shares = [(vector_of(core, params.sub_block_id), 0, 0)]
    # Each piece: its first column, its offset, and the dimensions of its rows, groups and columns.
    if layout == CO2Layout.ROW_MAJOR:
        pieces = [(0, 0, ((m, pitch), (1, 0), (n, size)))]
    elif layout == CO2Layout.COLUMN_MAJOR:
        pieces = [(0, 0, ((m, size), (1, 0), (n, pitch)))]
    else:
        # Bytes are merged into groups of 32 columns; an odd 16 at the end stay as they are.
        width = 8 if params.is_channel_split else max(ROWS, BLOCK // size)
        groups, rest = divmod(n, width)
        pieces = [(0, 0, ((m, width * size), (groups, pitch), (width, size)))] if groups else []
        if rest:
            pieces.append((n - rest, groups * pitch, ((m, rest * size), (1, 0), (rest, size))))
    outer, align = (matrices.nd_num, matrices.dst_nd_stride * size), int(isinstance(dst, GlobalTensor))
    return [
        _Part(
            Grid(core, dst, size, outer, *dims, offset=offset, write=True, align=align, owner=owner),
            slice(row, row + m),
            slice(column + first, column + first + dims[1][0] * dims[2][0]),
        )
        for owner, row, column in shares
        for first, offset, dims in pieces
    ]
