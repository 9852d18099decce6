"""Mmad: L0C takes the product of L0A and L0B, on top of nothing, a bias or what it held."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import product

import numpy as np

from ascendsim.isa.basic.copy.grids import Array, Grid, mark, marked, on_grids
from ascendsim.isa.basic.copy.moves import BLOCK, require, require_multiple
from ascendsim.isa.basic.cube.arithmetic import (
    Ties,
    accumulate,
    decode,
    expand_sparse,
    multiply,
    round_to_hf32,
    scales_of,
)
from ascendsim.isa.basic.cube.layout import FRACTAL, ROWS, c0_of, elements_of, side_store
from ascendsim.isa.basic.cube.unit_flags import UNIT, UnitFlags, check_unit_flag
from ascendsim.isa.cpp_types import I32, U8, U16, enumeration, record
from ascendsim.isa.declare import Types, instruction, scalar_call
from ascendsim.isa.dtypes import (
    DataType,
    bfloat16,
    float4_e1m2,
    float4_e2m1,
    float8_e4m3,
    float8_e5m2,
    float16,
    float32,
    hifloat8,
    int4,
    int8,
    int32,
    mx_float8_e4m3,
    mx_float8_e5m2,
)
from ascendsim.isa.positions import TPosition
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.chips import BufferKind, CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction, PipeId
from ascendsim.support.mapping import ceil_div

HF32_MODE, HF32_ROUNDING = "HF32 mode", "HF32 rounding"
_CUBE = CoreKind.CUBE
_ACCUMULATOR_FRACTAL = 1024
_FRACTALS_THAT_ORDER = 10  # with this many fractals of results, an Mmad needs no barrier after the one before
_MX_GROUP = 32

_COMMON = [(int32, int8, int8), *((float32, each, each) for each in (float16, bfloat16, float32))]
_FP8 = [(float32, *pair) for pair in product((float8_e4m3, float8_e5m2), repeat=2)]
_FP4 = [(float32, *pair) for pair in product((float4_e2m1, float4_e1m2), repeat=2)]
_WITHOUT_SCALES = {mx_float8_e4m3: float8_e4m3, mx_float8_e5m2: float8_e5m2}
_SCALED = [*_FP4, *((float32, *pair) for pair in product(_WITHOUT_SCALES, repeat=2))]  # Mmad takes them as MmadMx does
_OF = ("dst", "fm", "filter")
PLAIN_TYPES = Types([*_COMMON, (int32, int4, int4)], [*_COMMON, *_FP8, (float32, hifloat8, hifloat8)], of=_OF)
SCALED_TYPES = Types([], [*_FP8, *_FP4], of=_OF)
_MMAD_TYPES = Types([*_COMMON, (int32, int4, int4)], [*_COMMON, *_FP8, (float32, hifloat8, hifloat8), *_SCALED], of=_OF)
_MMAD_MX_TYPES = Types([], [*_FP8, *_SCALED], of=_OF)
_OPERANDS = "const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter"
_THREE = "template <typename T, typename U, typename S> void"
_FOUR = "template <typename T, typename U, typename S, typename V> void"

# Turns an operand's bytes, as rows by 32-byte columns by bytes, into its rows of numbers.
_Reader = Callable[[Array], Array]


@record(
    constructors=[
        ["m", "n", "k", "is_bias", "fm_offset", "en_ssparse", "en_winograd_a", "en_winograd_b"],
        ["m", "n", "k", "unit_flag", "cmatrix_source", "cmatrix_init_val"],
    ]
)
@dataclass
class MmadParams:
    m: U16 = 0
    n: U16 = 0
    k: U16 = 0
    is_bias: bool = False
    fm_offset: I32 = 0  # this and the next three have no effect on these chips
    en_ssparse: bool = False
    en_winograd_a: bool = False
    en_winograd_b: bool = False
    unit_flag: U8 = 0
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True
    k_direction_align: bool = False
    disable_gemv: bool = False


@enumeration()
class HF32Mode(IntEnum):
    ENABLE = 0
    DISABLE = 1


@enumeration()
class HF32TransMode(IntEnum):
    NEAREST_ZERO = 0
    NEAREST_EVEN = 1


@scalar_call("void SetHF32Mode(HF32Mode hf32Mode)", python="set_hf32_mode", on=_CUBE)
@scalar_call("void SetHF32Mode(bool hf32Mode)", python="set_hf32_mode", on=_CUBE)
def set_hf32_mode(core: Core, hf32_mode: HF32Mode | bool) -> None:
    core.modes.set(HF32_MODE, hf32_mode is HF32Mode.ENABLE if isinstance(hf32_mode, HF32Mode) else bool(hf32_mode))


@scalar_call("void SetHF32TransMode(HF32TransMode transMode)", python="set_hf32_trans_mode", on=_CUBE)
@scalar_call("void SetHF32TransMode(bool transMode)", python="set_hf32_trans_mode", on=_CUBE)
def set_hf32_rounding(core: Core, trans_mode: HF32TransMode | bool) -> None:
    to_zero = trans_mode is HF32TransMode.NEAREST_ZERO if isinstance(trans_mode, HF32TransMode) else bool(trans_mode)
    core.modes.set(HF32_ROUNDING, to_zero)


@scalar_call("void SetMMRowMajor()", python="set_mm_row_major")
@scalar_call("void SetMMColumnMajor()", python="set_mm_column_major")
def set_direction(core: Core) -> None:
    """The order in which the cube produces its fractals changes its speed alone."""


@scalar_call("void SetMMLayoutTransform(bool mmLayoutMode)", python="set_mm_layout_transform")
def choose_direction(core: Core, mm_layout_mode: bool) -> None:
    """Like `set_direction`."""


@instruction(f"{_THREE} Mmad({_OPERANDS}, const MmadParams& params)", python="mmad", on=_CUBE, types=_MMAD_TYPES)
def mmad(core: Core, dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, params: MmadParams) -> Instruction | None:
    return _multiply(core, "Mmad", dst, fm, filter, None, params)


@instruction(
    f"{_FOUR} Mmad({_OPERANDS}, const LocalTensor<V>& bias, const MmadParams& params)",
    python="mmad",
    on=_CUBE,
    types=_MMAD_TYPES,
    needs="bias_table",
)
def mmad_with_bias(
    core: Core, dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, bias: LocalTensor, params: MmadParams
) -> Instruction | None:
    return _multiply(core, "Mmad", dst, fm, filter, bias, params)


@instruction(
    f"{_THREE} MmadMx({_OPERANDS}, const MmadParams& params)", python="mmad_mx", on=_CUBE, types=_MMAD_MX_TYPES
)
def mmad_mx(
    core: Core, dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, params: MmadParams
) -> Instruction | None:
    return _multiply(core, "MmadMx", dst, fm, filter, None, params)


@instruction(
    f"{_FOUR} MmadMx({_OPERANDS}, const LocalTensor<V>& bias, const MmadParams& params)",
    python="mmad_mx",
    on=_CUBE,
    types=_MMAD_MX_TYPES,
)
def mmad_mx_with_bias(
    core: Core, dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, bias: LocalTensor, params: MmadParams
) -> Instruction | None:
    return _multiply(core, "MmadMx", dst, fm, filter, bias, params)


@instruction(
    "template <typename T = int32_t, typename U = int8_t> void MmadWithSparse(const LocalTensor<T>& dst, "
    "const LocalTensor<U>& fm, const LocalTensor<U>& filter, const MmadParams& mmadParams)",
    python="mmad_with_sparse",
    on=_CUBE,
    types=Types([(int32, int8, int8)], [], of=_OF),
)
def mmad_with_sparse(
    core: Core, dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, mmad_params: MmadParams
) -> Instruction | None:
    return _multiply(core, "MmadWithSparse", dst, fm, filter, None, mmad_params)


def _multiply(
    core: Core,
    name: str,
    dst: LocalTensor,
    a: LocalTensor,
    b: LocalTensor,
    bias: LocalTensor | None,
    params: MmadParams,
) -> Instruction | None:
    m, n, k = params.m, params.n, params.k
    if (dst.dtype, a.dtype, b.dtype) in _SCALED:
        name = "MmadMx"
        a, b = (each.viewed(_WITHOUT_SCALES.get(each.dtype, each.dtype)) for each in (a, b))
    for tensor, kind, role in (
        (dst, BufferKind.L0C, "result"),
        (a, BufferKind.L0A, "left matrix"),
        (b, BufferKind.L0B, "right matrix"),
    ):
        if tensor.kind is not kind:
            raise InvalidArgument(f"{name} needs its {role} in {kind.name}, not {tensor.kind.name}")
    require(max(m, n, k), "the largest of m, n and k", 0, 4095)
    check_unit_flag(params.unit_flag)
    if not m or not n or not k:
        return None
    m1, n1, sparse = ceil_div(m, ROWS), ceil_div(n, ROWS), name == "MmadWithSparse"
    k1 = ceil_div(k, c0_of(a.dtype))
    gemv = m == 1 and not sparse and not (params.disable_gemv and core.arch.optional_gemv)
    if gemv:
        left_dims = (1, 0), (1, 0), (k1, BLOCK)
    elif core.arch.l0a_is_nz:
        left_dims = (m1, FRACTAL), (ROWS, BLOCK), (k1, m1 * FRACTAL)
    else:
        pitch = k1 + k1 % 2 if sparse or (params.k_direction_align and a.dtype is float32) else k1
        left_dims = (m1, pitch * FRACTAL), (ROWS, BLOCK), (k1, FRACTAL)
    align = 2 * FRACTAL if name == "MmadMx" and a.dtype.bits == 8 else 0
    right_dims = (n1, FRACTAL), (ROWS, BLOCK), (ceil_div(k1, 2) if sparse else k1, n1 * FRACTAL)
    sources = [Grid(core, a, BLOCK, *left_dims, align=align), Grid(core, b, BLOCK, *right_dims, align=align)]
    result_dims = (n1, m1 * _ACCUMULATOR_FRACTAL), (1 if gemv else m1 * ROWS, 64), (ROWS, 4)
    target = Grid(core, dst, 4, *result_dims, write=True, align=_ACCUMULATOR_FRACTAL, dtype=dst.dtype.numpy)
    sources += _start(core, dst, target, bias, params)
    read_left, read_right = _readers(core, name, a, b, k)

    def work(targets: Sequence[Array], views: Sequence[Array]) -> None:
        sums = multiply(read_left(views[0]), read_right(views[1]).T, dst.dtype)
        # Whole rows of a fractal move faster than their elements do.
        fractals = np.ascontiguousarray(sums.view(f"V{ROWS * sums.itemsize}").T).view(sums.dtype)
        accumulate(targets[0], fractals.reshape(targets[0].shape), *views[2:])

    def on_shadows(targets: Sequence[Array], shadows: Sequence[Array]) -> None:
        left = elements_of(_rows(shadows[0]), a.dtype.bits)[:, :k] != 0
        right = elements_of(_rows(shadows[1]), b.dtype.bits)[:, : ceil_div(k, 2) if sparse else k] != 0
        if dst.dtype is int32 and not sparse and (left.any() or right.any()):
            undefined = _spoiled(left, right, read_left(sources[0].view()), read_right(sources[1].view()))
        else:
            undefined = left.any(1)[:, None] | right.any(1)
        undefined = undefined.reshape(-1, n1, ROWS).transpose(1, 0, 2)
        mark(targets[0], undefined | marked(shadows[2]) if len(shadows) > 2 else undefined)

    result = on_grids(name, PipeId.M, [target], sources, work, on_shadows)
    result.in_order = m1 * n1 >= _FRACTALS_THAT_ORDER
    result.cycles = 20 + m1 * n1 * k1 * cycles_per_fractal(core, a.dtype)
    if not params.unit_flag:
        return result
    blocks = np.arange(m1 * n1 * _ACCUMULATOR_FRACTAL // UNIT) + dst.offset // UNIT
    core.state(UnitFlags).issue(result, blocks, params.unit_flag)
    return None


def cycles_per_fractal(core: Core, dtype: DataType) -> int:
    if dtype is not float32 or core.modes.get(HF32_MODE, False):
        return 1
    return core.arch.float_fractal_cycles


def _start(core: Core, dst: LocalTensor, target: Grid, bias: LocalTensor | None, params: MmadParams) -> list[Grid]:
    """What the product is added to, if anything."""
    if params.cmatrix_init_val and not params.is_bias:
        return []
    if bias is None and params.cmatrix_source:
        bias = LocalTensor.at(dst.dtype, TPosition.C2, 0)
    if bias is None or bias.kind is BufferKind.L0C:
        return [target]
    if bias.kind is not BufferKind.BT or bias.dtype is not dst.dtype:
        raise InvalidArgument(f"the bias must be {dst.dtype} in BT, not {bias.dtype} in {bias.kind.name}")
    return [Grid(core, bias, 4, (target.shape[0], 64), (1, 0), (ROWS, 4), dtype=dst.dtype.numpy)]


def _rows(operand: Array) -> Array:
    return np.ascontiguousarray(operand).view(np.uint8).reshape(operand.shape[0] * operand.shape[1], -1)


def _readers(core: Core, name: str, a: LocalTensor, b: LocalTensor, k: int) -> tuple[_Reader, _Reader]:
    def plain(tensor: LocalTensor) -> _Reader:
        return lambda view: decode(_rows(view), tensor.dtype)[:, :k]

    if name == "MmadMx":
        require_multiple(k, "k", 2 * _MX_GROUP)
        return _scaled(core, a, plain(a)), _scaled(core, b, plain(b))
    if name == "MmadWithSparse":
        return plain(a), _expanded(core, b, k)
    if a.dtype is float32 and core.modes.get(HF32_MODE, False):
        arch, read = core.arch, plain(a)
        ties = Ties.ZERO if core.modes.get(HF32_ROUNDING, False) else Ties.EVEN
        return (lambda view: round_to_hf32(read(view), arch, ties),) * 2
    return plain(a), plain(b)


def _scaled(core: Core, tensor: LocalTensor, read: _Reader) -> _Reader:
    buffer, start = core.buffer(tensor.kind), tensor.offset // 16

    def scaled(view: Array) -> Array:
        values = read(view)
        (rows, k), blocks = values.shape, view.shape[0]
        stored = side_store(buffer)[start : start + blocks * ROWS * k // _MX_GROUP]
        scales = scales_of(stored).reshape(blocks, -1, ROWS, 2).transpose(0, 2, 1, 3).reshape(blocks * ROWS, -1, 1)
        return np.asarray(values.reshape(rows, -1, _MX_GROUP) * scales[:rows]).reshape(rows, k)

    return scaled


def _expanded(core: Core, tensor: LocalTensor, k: int) -> _Reader:
    buffer, start = core.buffer(tensor.kind), tensor.offset // 4

    def expanded(view: Array) -> Array:
        n1, _, k1 = view.shape
        stored = side_store(buffer)[start : start + k1 * n1 * FRACTAL // 4].reshape(k1, n1 * ROWS, -1)
        return expand_sparse(decode(_rows(view), int8), stored.transpose(1, 0, 2).reshape(n1 * ROWS, -1))[:, :k]

    return expanded


def _spoiled(left: Array, right: Array, left_values: Array, right_values: Array) -> Array:
    """An undefined integer does no harm where it meets a defined zero."""
    by_left = left.astype(np.float32) @ (right | (right_values != 0)).T.astype(np.float32)
    by_right = (left_values != 0).astype(np.float32) @ right.T.astype(np.float32)
    return np.asarray(by_left + by_right > 0)
