"""dav-3510's quantisation by a policy: one scale for the tensor, or for each channel, token or group."""

from __future__ import annotations

from dataclasses import dataclass, make_dataclass
from enum import IntEnum
from typing import Any

from ascendsim.isa.basic.vector.type_sets import FLOAT4S, FLOATS
from ascendsim.isa.cpp_types import I32, enumeration, record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import bfloat16, float32, int32
from ascendsim.isa.library.declaring import REUSE, TMP, library_call
from ascendsim.isa.library.matrices import require
from ascendsim.isa.library.scaling import QUANTISED, Formula, Parts, quantising, rescaled, restoring
from ascendsim.isa.numbers.conversions import RoundMode
from ascendsim.isa.tensors import LocalTensor as Tensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

_POLICIES = ["PER_TENSOR", "PER_CHANNEL", "PER_TOKEN", "PER_GROUP"]
_RESERVED = ["PER_CHANNEL_PER_GROUP", "PER_TOKEN_PER_GROUP"]
_GROUP_UNIT = 32
_WIDE = (*FLOATS, bfloat16)
_OF = ("dst", "src")
_TO_NARROW = Types((), [(to, each) for to in (*QUANTISED, *FLOAT4S) for each in _WIDE], of=_OF)
_FROM_NARROW = Types((), [(to, each) for to in _WIDE for each in (*QUANTISED, *FLOAT4S)], of=_OF)
_FROM_SUMS = Types((), [(to, each) for to in _WIDE for each in (int32, float32)], of=_OF)


def _policy(name: str, members: list[str]) -> Any:
    made: Any = IntEnum
    return enumeration()(made(name, members, start=0, module=__name__))


def _declare_config(name: str, *fields: tuple[str, Any, Any]) -> None:
    policy = _policy(f"{name}Policy", _POLICIES)
    own = [("policy", policy, policy.PER_TENSOR), ("has_offset", bool, False), *fields, ("k_dim", I32, 1)]
    config = make_dataclass(f"{name}Config", own, frozen=True)
    config.__module__ = __name__
    record(constructors=None)(config)
    plain_record(f"{name}Params", "m n groupSize", __name__)


_declare_config("Quantize", ("round_mode", RoundMode, RoundMode.CAST_RINT))
_declare_config("Dequantize")
_declare_config("AntiQuantize")
_policy("AscendQuantPolicy", _POLICIES + _RESERVED)
_policy("AscendAntiQuantPolicy", _POLICIES + _RESERVED)
_policy("AscendDeQuantPolicy", _POLICIES[2:] + _RESERVED)
for _name in ("AscendQuantParam", "AscendDeQuantParam", "AscendAntiQuantParam"):
    plain_record(_name, "m n calCount groupSize", __name__)


@record(constructors=None)
@dataclass(frozen=True)
class AscendDeQuantConfig:
    has_offset: bool = False
    k_dim: I32 = 1


@record(constructors=None)
@dataclass(frozen=True)
class AscendAntiQuantConfig:
    has_offset: bool = False
    is_transpose: bool = False
    k_dim: I32 = 1


def _by_policy(
    core: Core,
    name: str,
    formula: Formula,
    operands: tuple[Tensor, Tensor, Any, Any],
    params: Any,
    config: Any,
    policy: Any = None,
) -> Instruction | None:
    """The older names take the policy apart from the config, know only two, and have a count."""
    dst, src, scale, offset = operands
    kind = getattr(config.policy if policy is None else policy, "name", "this policy")
    require(kind in (_POLICIES if policy is None else _POLICIES[2:]), f"this form of {name} does not take {kind}")
    rows, columns, group = params.m, params.n, params.group_size
    if policy is not None:
        count = params.cal_count
        require(columns and count % columns == 0, f"a calCount of {count}, which is no multiple of n, {columns}")
        rows = count // columns
    narrowest = min(dst.dtype.bits, src.dtype.bits)
    require(
        columns * narrowest % 256 == 0, f"rows of {columns} elements of {narrowest} bits are not whole 32-byte blocks"
    )
    require(narrowest > 4 or kind == "PER_GROUP", f"{name} takes 4-bit types only with PER_GROUP")
    whole = kind == "PER_TENSOR"
    require(isinstance(scale, Tensor) != whole, f"{kind} takes a {'number' if whole else 'tensor'} as its scale")
    offset = offset if config.has_offset and narrowest > 4 else 0
    require(not (whole and isinstance(offset, Tensor)), f"{kind} takes a number as its offset")
    transposed = getattr(config, "is_transpose", False)
    spans = {"PER_TENSOR": (rows, columns), "PER_CHANNEL": (rows, 1), "PER_TOKEN": (1, columns)}.get(kind)
    if spans is None:
        require(group and group % _GROUP_UNIT == 0, f"a groupSize of {group}; it must be a multiple of {_GROUP_UNIT}")
        require(config.k_dim in (0, 1), f"a kDim of {config.k_dim}; it must be 0 or 1")
        spans = (1, group) if config.k_dim != transposed else (group, 1)
    else:
        require(not transposed, f"{name} with isTranspose and {kind} is not supported")
    mode = getattr(config, "round_mode", RoundMode.CAST_RINT)
    return rescaled(core, name, dst, src, scale, offset, Parts(rows, columns, *spans), formula, mode)


def _declare(name: str, python: str, formula: Formula, types: Types, parameters: str) -> None:
    @library_call(
        f"template <const {name}Config& config, typename T, typename U, typename S, typename O>"
        f" void {name}(const LocalTensor<T>& dst, const LocalTensor<U>& src{parameters},"
        f" const {name}Params& params)",
        python,
        types,
    )
    def call(
        core: Core, dst: Tensor, src: Tensor, scale: Any, offset: Any, params: Any, config: Any
    ) -> Instruction | None:
        return _by_policy(core, name, formula, (dst, src, scale, offset), params, config)


def _declare_older(name: str, python: str, formula: Formula, types: Types, parameters: str, settings: str = "") -> None:
    @library_call(
        f"template <typename T, typename U, typename S{settings}, const {name}Config& config,"
        f" const {name}Policy& policy> void {name}(const LocalTensor<T>& dst,"
        f" const LocalTensor<U>& src{parameters}, const {name}Param& params)",
        python,
        types,
    )
    def call(
        core: Core, dst: Tensor, src: Tensor, scale: Any, offset: Any, params: Any, config: Any, policy: Any
    ) -> Instruction | None:
        return _by_policy(core, name, formula, (dst, src, scale, offset), params, config, policy)


for _operands in (
    "const LocalTensor<S>& scale, const LocalTensor<O>& offset",
    "const LocalTensor<S>& scale, const O& offset",
    "const S& scale, const O& offset",
):
    _declare("Quantize", "quantize", quantising, _TO_NARROW, f"{TMP}, {_operands}")
    _declare("AntiQuantize", "antiquantize", restoring, _FROM_NARROW, f", {_operands}{TMP}")
for _operands in ("const LocalTensor<S>& scale, const LocalTensor<S>& offset", "const LocalTensor<S>& scale, S offset"):
    _declare_older("AscendQuant", "quant", quantising, _TO_NARROW, f"{TMP}, {_operands}", f", {REUSE}")
_declare_older(
    "AscendAntiQuant",
    "antiquant",
    restoring,
    _FROM_NARROW,
    f", const LocalTensor<S>& scale, const LocalTensor<S>& offset{TMP}",
)


def dequantise(
    core: Core, dst: Tensor, src: Tensor, scale: Any, params: Any, config: Any, policy: Any = None
) -> Instruction | None:
    name = "Dequantize" if policy is None else "AscendDequant"
    require(not config.has_offset, f"{name} takes no offset: hasOffset must be false")
    return _by_policy(core, name, restoring, (dst, src, scale, 0), params, config, policy)


for _scale in ("const LocalTensor<S>& scale", "const S& scale"):
    library_call(
        "template <const DequantizeConfig& config, typename T, typename U, typename S, typename O>"
        f" void Dequantize(const LocalTensor<T>& dst, const LocalTensor<U>& src, {_scale},"
        f" const O& reservedOffset{TMP}, const DequantizeParams& params)",
        "dequantize",
        _FROM_SUMS,
    )(dequantise)
library_call(
    "template <typename T, typename U, typename S, const AscendDeQuantConfig& config,"
    " const AscendDeQuantPolicy& policy> void AscendDequant(const LocalTensor<T>& dst,"
    " const LocalTensor<U>& src, const LocalTensor<S>& scale, const LocalTensor<S>& reservedOffset"
    f"{TMP}, const AscendDeQuantParam& params)",
    "dequant",
    _FROM_SUMS,
)(dequantise)
