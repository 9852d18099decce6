"""The matmul tiling classes. C++ has them by proxy: it records its calls to the setters, which are replayed here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

from ascendsim.host.tiling.platform import CoreMemType, PlatformAscendC
from ascendsim.host.tiling.problem import FRACTAL_ROWS, Axis, Problem, TilingError
from ascendsim.host.tiling.splitting import plan
from ascendsim.isa.tiling.cube import TCubeTiling
from ascendsim.machine.chips import default_chip

_Method = TypeVar("_Method", bound=Callable[..., Any])


class Setter(NamedTuple):
    prototype: str
    method: str
    owner: str
    may_refuse: bool  # so C++ must wait for its result


SETTERS: list[Setter] = []

_DATA_TYPES = """FLOAT FLOAT16 INT8 INT32 UINT8 - INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING DUAL_SUB_INT8
    DUAL_SUB_UINT8 COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE STRING_REF DUAL VARIANT BF16
    UNDEFINED INT4 UINT1 INT2 UINT2 BFLOAT16 HIFLOAT8 FLOAT8_E4M3FN FLOAT8_E5M2 FLOAT4_E2M1
    FLOAT8_E8M0 FLOAT4_E1M2 MAX"""
_POSITIONS = "GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC SPM TSCM MAX"
_FORMATS = "ND NZ ZN ZZ NN ND_ALIGN SCALAR VECTOR COLUMN_MAJOR"


def _counted(name: str, members: str, prefix: str = "", **aliases: int) -> Any:
    values = {prefix + member: value for value, member in enumerate(members.split()) if member != "-"}
    return IntEnum(name, values | aliases, module=__name__)


DataType = _counted("DataType", _DATA_TYPES, "DT_")
TPosition = _counted("TPosition", _POSITIONS, LCM=11, SHM=12)
CubeFormat = _counted("CubeFormat", _FORMATS, ROW_MAJOR=0)
MatrixTraverse = _counted("MatrixTraverse", "NOSET FIRSTM FIRSTN")
MatrixMadType = _counted("MatrixMadType", "NORMAL HF32 MXMODE")
DequantType = _counted("DequantType", "SCALAR TENSOR")
ScheduleType = _counted("ScheduleType", "INNER_PRODUCT OUTER_PRODUCT N_BUFFER_33")
ENUMERATIONS = (DataType, TPosition, CubeFormat, MatrixTraverse, MatrixMadType, DequantType, ScheduleType)

_BITS = {
    DataType[f"DT_{name}"]: bits
    for bits, names in (
        (32, "FLOAT INT32"),
        (16, "FLOAT16 BF16 BFLOAT16"),
        (8, "INT8 UINT8 HIFLOAT8 FLOAT8_E4M3FN FLOAT8_E5M2"),
        (4, "INT4 FLOAT4_E2M1 FLOAT4_E1M2"),
    )
    for name in names.split()
}
_IN_UB = (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC)
_TYPE = "TPosition pos, CubeFormat type, DataType dataType"
_LAYOUT = "int32_t b, int32_t s, int32_t n, int32_t g, int32_t d"


def setter(*prototypes: str, may_refuse: bool = False) -> Callable[[_Method], _Method]:
    def declare(method: _Method) -> _Method:
        owner = method.__qualname__.partition(".")[0]
        SETTERS.extend(Setter(prototype, method.__name__, owner, may_refuse) for prototype in prototypes)
        return method

    return declare


def _numbers(*names: str, default: str = "") -> str:
    return ", ".join(f"int32_t {name}{f' = {default}' if default else ''}" for name in names)


@dataclass
class MatmulConfigParams:
    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: int = ScheduleType.INNER_PRODUCT
    traverse: int = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


class _Matrix(NamedTuple):
    position: int = TPosition.GM
    format: int = CubeFormat.ND
    data_type: int = DataType.DT_FLOAT
    transposed: bool = False


class MatmulApiTilingBase:
    """A setter or `get_tiling` that refuses returns -1, and leaves the reason in `error`."""

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        platform = platform or PlatformAscendC(default_chip())
        self._sizes = {kind: platform.get_core_mem_size(kind) for kind in CoreMemType}
        self._arch = platform.chip.arch
        self._a = self._b = self._c = self._bias = _Matrix()
        self._axes = (Axis(), Axis(), Axis())
        self._given = TCubeTiling()  # the fields that pass through unchanged
        self._result = TCubeTiling()
        self._cores = 1
        self._split_k = self._scaled = self._factors = self._sparse = self._empty = False
        self._schedule: int = ScheduleType.INNER_PRODUCT
        self.error = ""

    @setter(f"int32_t SetAType({_TYPE}, bool isTrans = false)")
    def set_a_type(self, pos: int, type: int, data_type: int, is_trans: bool = False) -> int:
        self._a = _Matrix(pos, type, data_type, is_trans)
        return 0

    @setter(f"int32_t SetBType({_TYPE}, bool isTrans = false)")
    def set_b_type(self, pos: int, type: int, data_type: int, is_trans: bool = False) -> int:
        self._b = _Matrix(pos, type, data_type, is_trans)
        return 0

    @setter(f"int32_t SetCType({_TYPE})")
    def set_c_type(self, pos: int, type: int, data_type: int) -> int:
        self._c = _Matrix(pos, type, data_type)
        return 0

    @setter(f"int32_t SetBiasType({_TYPE})")
    def set_bias_type(self, pos: int, type: int, data_type: int) -> int:
        self._bias = _Matrix(pos, type, data_type)
        return 0

    @setter(
        "int32_t SetScaleAType(TPosition scalePos, CubeFormat scaleType, bool isScaleTrans = false)",
        "int32_t SetScaleBType(TPosition scalePos, CubeFormat scaleType, bool isScaleTrans = true)",
    )
    def set_scale_type(self, scale_pos: int, scale_type: int, is_scale_trans: bool = False) -> int:
        """Room is left in L1 for scales wherever they come from, and in whatever layout."""
        self._scaled = True
        return 0

    set_scale_a_type = set_scale_b_type = set_scale_type

    @setter("int32_t SetMadType(MatrixMadType madType)")
    def set_mad_type(self, mad_type: int) -> int:
        self._scaled = mad_type == MatrixMadType.MXMODE
        return 0

    @setter("int32_t SetDequantType(DequantType dequantType)")
    def set_dequant_type(self, dequant_type: int) -> int:
        self._factors = dequant_type == DequantType.TENSOR
        return 0

    @setter("int32_t SetSparse(bool isSparse = false)")
    def set_sparse(self, is_sparce_in: bool = False) -> int:
        self._sparse = bool(is_sparce_in)
        return 0

    @setter(f"int32_t SetShape({_numbers('m', 'n', 'k')})")
    def set_shape(self, m: int, n: int, k: int) -> int:
        self._empty = 0 in (m, n, k)
        return self._set("size", m, n, k)

    @setter(f"int32_t SetOrgShape({_numbers('m', 'n', 'k')})", f"int32_t SetOrgShape({_numbers('m', 'n', 'ka', 'kb')})")
    def set_org_shape(self, org_m_in: int, org_n_in: int, org_ka_in: int, org_kb_in: int | None = None) -> int:
        given = self._given
        given.m, given.n, given.k_a, given.k_b = org_m_in, org_n_in, org_ka_in, org_kb_in or org_ka_in
        return 0

    @setter(f"int32_t SetALayout({_LAYOUT})")
    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("a", b=b, s=s, n=n, g=g, d=d)

    @setter(f"int32_t SetBLayout({_LAYOUT})")
    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("b", b=b, s=s, n=n, g=g, d=d)

    @setter(f"int32_t SetCLayout({_LAYOUT})")
    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("c", b=b, s1=s, n=n, g=g, s2=d)

    @setter(f"int32_t SetBatchInfoForNormal({_numbers('batchA', 'batchB', 'm', 'n', 'k')})", may_refuse=True)
    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        if min(batch_a, batch_b, m, n, k) < 1:
            return self._refuse("batch counts and sizes must be positive")
        self.set_a_layout(batch_a, m, 1, 1, k)
        self.set_b_layout(batch_b, n, 1, 1, k)
        self.set_c_layout(max(batch_a, batch_b), m, 1, 1, n)
        return self.set_batch_num(max(batch_a, batch_b))

    @setter("int32_t SetBatchNum(int32_t batch)", may_refuse=True)
    def set_batch_num(self, batch: int) -> int:
        if batch < 1:
            return self._refuse(f"the batch count is {batch}, and must be positive")
        self._given.batch_num = batch
        return 0

    @setter("int32_t EnableBias(bool isBias = false)", "int32_t SetBias(bool isBias = false)")
    def enable_bias(self, is_bias_in: bool = False) -> int:
        self._given.is_bias = int(is_bias_in)
        return 0

    @setter(f"int32_t SetFixSplit({_numbers('baseM', 'baseN', 'baseK', default='-1')})", may_refuse=True)
    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        """The sizes before a refused one are kept."""
        bases, depth = (base_m_in, base_n_in, base_k_in), 256 // _BITS.get(self._a.data_type, 32)
        if 0 in bases:
            return self._refuse("a base size is 0; give -1 to leave it open")
        for name, axis, base, unit in zip("MNK", self._axes, bases, (FRACTAL_ROWS, FRACTAL_ROWS, depth), strict=True):
            if base != -1:
                if base < 0 or base % unit:
                    return self._refuse(f"base{name} is {base}, which is not a positive multiple of {unit}")
                axis.base = int(base)
        return 0

    @setter(f"int32_t SetSplitRange({_numbers('maxM', 'maxN', 'maxK', 'minM', 'minN', 'minK', default='-1')})")
    def set_split_range(
        self,
        max_base_m: int = -1,
        max_base_n: int = -1,
        max_base_k: int = -1,
        min_base_m: int = -1,
        min_base_n: int = -1,
        min_base_k: int = -1,
    ) -> int:
        self._set("most_base", max_base_m, max_base_n, max_base_k)
        return self._set("least_base", min_base_m, min_base_n, min_base_k)

    @setter(
        f"int32_t SetBufferSpace({_numbers('l1Size', 'l0CSize', 'ubSize', 'btSize', default='-1')})", may_refuse=True
    )
    def set_buffer_space(self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1) -> int:
        kinds = (CoreMemType.L1, CoreMemType.L0_C, CoreMemType.UB, CoreMemType.BT)
        asked = {
            kind: size for kind, size in zip(kinds, (l1_size, l0_c_size, ub_size, bt_size), strict=True) if size != -1
        }
        for kind, size in asked.items():
            if not 0 <= size <= self._sizes[kind]:
                return self._refuse(f"{size} bytes of {kind.name} are asked for, and {self._sizes[kind]} are there")
        self._sizes |= asked
        return 0

    @setter(f"void SetPlatformSizes_({_numbers('l1', 'l0C', 'ub')})")
    def _set_platform_sizes(self, *sizes: int) -> None:
        """From a PlatformInfo, which may describe any chip."""
        self._sizes |= zip((CoreMemType.L1, CoreMemType.L0_C, CoreMemType.UB), sizes, strict=True)

    @setter("int32_t SetTraverse(MatrixTraverse traverse)")
    def set_traverse(self, traverse: int) -> int:
        self._given.iterate_order = int(traverse == MatrixTraverse.FIRSTN)
        return 0

    @setter("int32_t SetDoubleBuffer(bool a, bool b, bool c, bool bias, bool nd2nz = true, bool nz2nd = true)")
    def set_double_buffer(
        self, a: bool, b: bool, c: bool, bias: bool, trans_nd2nz: bool = True, trans_nz2nd: bool = True
    ) -> int:
        """Documented as reserved, with no effect."""
        return 0

    @setter(
        "void SetMatmulConfigParams(int32_t mmConfigType = 1, bool enableL1CacheUB = false, "
        "ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, MatrixTraverse traverse = MatrixTraverse::NOSET, "
        "bool enVecND2NZ = false)"
    )
    def set_matmul_config_params(self, *values: Any, **named: Any) -> None:
        """Takes a MatmulConfigParams, or its fields. Only the schedule and the order shape the tiling."""
        given = [value for value in (*values, *named.values()) if isinstance(value, MatmulConfigParams)]
        params = given[0] if given else MatmulConfigParams(*values, **named)
        self._schedule = params.schedule_type
        if params.traverse != MatrixTraverse.NOSET:
            self.set_traverse(params.traverse)

    def get_tiling(self, tiling: Any) -> int:
        try:
            self._result = plan(self._problem(), self._given)
        except TilingError as error:
            return self._refuse(str(error))
        self.error = ""
        for name, value in vars(self._result).items():
            setattr(tiling, name, value)
        return 0

    def get_base_m(self) -> int:
        return self._result.base_m

    def get_base_n(self) -> int:
        return self._result.base_n

    def get_base_k(self) -> int:
        return self._result.base_k

    def _refuse(self, reason: str) -> int:
        self.error = reason
        return -1

    def _set(self, name: str, *values: int) -> int:
        for axis, value in zip(self._axes, values, strict=True):
            setattr(axis, name, max(int(value), 0))
        return 0

    def _set_layout(self, matrix: str, **sizes: int) -> int:
        for name, size in sizes.items():
            setattr(self._given, f"{matrix}_layout_info_{name}", size)
        return 0

    def _problem(self) -> Problem:
        if self._empty:
            raise TilingError("SetShape was given a size of 0")
        for name, matrix in zip("ABC", (self._a, self._b, self._c), strict=True):
            if matrix.data_type not in _BITS:
                raise TilingError(f"matrix {name} cannot have the data type {matrix.data_type}")
        return Problem(
            *self._axes,
            cores=self._cores,
            split_k=self._split_k,
            a_bits=_BITS[self._a.data_type],
            b_bits=_BITS[self._b.data_type],
            c_bits=_BITS[self._c.data_type],
            a_transposed=bool(self._a.transposed),
            b_transposed=bool(self._b.transposed),
            in_fractals=CubeFormat.NZ in (self._a.format, self._b.format, self._c.format),
            c_in_ub=self._c.position in _IN_UB,
            column_bytes=self._given.is_bias * _BITS.get(self._bias.data_type, 32) // 8 + 8 * self._factors,
            scaled=self._scaled,
            sparse=self._sparse,
            three_by_three=self._schedule == ScheduleType.N_BUFFER_33,
            sizes=self._sizes,
            through_ub=self._arch.vector_moves_l0c,
        )


class MatmulApiTiling(MatmulApiTilingBase):
    """For one core."""


class MultiCoreMatmulTiling(MatmulApiTilingBase):
    @setter("int32_t SetDim(int32_t dim)")
    def set_dim(self, dim: int) -> int:
        self._cores = int(dim)
        return 0

    @setter(f"int32_t SetSingleShape({_numbers('m', 'n', 'k', default='-1')})")
    def set_single_shape(self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1) -> int:
        return self._set("single", single_m_in, single_n_in, single_k_in)

    @setter(f"int32_t SetSingleRange({_numbers('maxM', 'maxN', 'maxK', 'minM', 'minN', 'minK', default='-1')})")
    def set_single_range(
        self, max_m: int = -1, max_n: int = -1, max_k: int = -1, min_m: int = -1, min_n: int = -1, min_k: int = -1
    ) -> int:
        self._set("most_single", max_m, max_n, max_k)
        return self._set("least_single", min_m, min_n, min_k)

    @setter(f"int32_t SetAlignSplit({_numbers('alignM', 'alignN', 'alignK')})")
    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        return self._set("align", align_m, align_n, align_k)

    @setter("void EnableMultiCoreSplitK(bool flag)", "void SetSplitK(bool flag)")
    def enable_multi_core_split_k(self, flag: bool) -> None:
        self._split_k = bool(flag)

    def get_single_shape(self) -> tuple[int, int, int]:
        return self._result.single_core_m, self._result.single_core_n, self._result.single_core_k

    def get_core_num(self) -> tuple[int, ...] | None:
        """All the cores, and those along M and along N. None before `get_tiling`."""
        if not self._result.used_core_num:
            return None
        sizes = (self._axes[0].size or self._result.m, self._axes[1].size or self._result.n)
        return self._result.used_core_num, *(
            -(-size // one) for size, one in zip(sizes, self.get_single_shape()[:2], strict=True)
        )


class BatchMatmulTiling(MatmulApiTilingBase):
    def get_core_num(self) -> tuple[int, ...] | None:
        """All the cores, and those along M, N and the two batch axes."""
        return (1,) * 5 if self._result.used_core_num else None
