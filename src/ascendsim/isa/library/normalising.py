"""Layer normalisation, its gradients and its kin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.type_sets import FLOATS
from ascendsim.isa.cpp_types import I32, record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import bfloat16
from ascendsim.isa.library.declaring import REUSE, TMP, library_call
from ascendsim.isa.library.matrices import Matrix, computed, per_block, reading, require, writing
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.positions import DataFormat
from ascendsim.isa.tensors import LocalTensor as Tensor
from ascendsim.isa.tiling.library import ReducePattern, plain_record
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction

for _name in ("LayerNormPara", "NormalizePara"):
    plain_record(_name, "aLength rLength rLengthWithPadding", __name__)


@record(constructors=None)
@dataclass(frozen=True)
class LayerNormConfig:
    is_no_beta: bool = False
    is_no_gamma: bool = False
    is_only_output: bool = False
    is_output_rstd: bool = True


@record(constructors=None)
@dataclass(frozen=True)
class NormalizeConfig:
    reduce_pattern: ReducePattern = ReducePattern.AR
    a_length: I32 = -1
    is_no_beta: bool = False
    is_no_gamma: bool = False
    is_only_output: bool = False


@record(constructors=None)
@dataclass(frozen=True)
class LayerNormGradShapeInfo:
    data_format: DataFormat = DataFormat.ND


class _Rows:
    def __init__(self, core: Core, count: int, valid: int, pitch: int) -> None:
        self.core, self.count, self.valid, self.pitch = core, count, valid or pitch, pitch

    @classmethod
    def of(cls, core: Core, tiling: Any) -> _Rows:
        if not tiling.h_length:
            raise InvalidArgument(f"a {type(tiling).__name__} that no tiling call has filled")
        return cls(core, tiling.b_length * tiling.s_length, tiling.original_h_length, tiling.h_length)

    def sources(self, *tensors: Tensor) -> list[Matrix]:
        return [reading(self.core, each, self.count, self.valid, self.pitch) for each in tensors]

    def weights(self, *tensors: Tensor) -> list[Matrix]:
        return [reading(self.core, each, 1, self.valid) for each in tensors]

    def statistics(self, *tensors: Tensor) -> list[Matrix]:
        return [reading(self.core, each, self.count, 1) for each in tensors]

    def results(self, *tensors: Tensor, columns: int = 0) -> list[Matrix]:
        return [writing(self.core, each, self.count, columns or self.pitch) for each in tensors]


def _normalised(x: Array, gamma: Any, beta: Any, epsilon: float) -> tuple[Array, Array, Array]:
    mean, variance = x.mean(axis=1, keepdims=True), x.var(axis=1, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon) * gamma + beta, mean, variance


_FLOATS, _WITH_BFLOAT = Types(FLOATS), Types(FLOATS, (*FLOATS, bfloat16))
_HEAD = f"template <typename T, {REUSE}> void"


@library_call(
    f"{_HEAD} LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean,"
    " const LocalTensor<T>& variance, const LocalTensor<T>& src, const LocalTensor<T>& gamma,"
    f" const LocalTensor<T>& beta{TMP}, T epsilon,"
    " const LayerNormTiling& tiling)",
    "layernorm",
    _FLOATS,
)
def layer_norm(
    core: Core,
    dst: Tensor,
    mean: Tensor,
    variance: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    epsilon: float,
    tiling: Any,
) -> Instruction | None:
    rows = _Rows.of(core, tiling)
    reads, writes = (
        rows.sources(src) + rows.weights(gamma, beta),
        rows.results(dst) + rows.results(mean, variance, columns=1),
    )
    return computed("LayerNorm", reads, writes, lambda x, g, b: _normalised(x, g, b, epsilon))


def _affine(rows: _Rows, config: Any, gamma: Tensor, beta: Tensor) -> list[Matrix]:
    return rows.weights(*[gamma] * (not config.is_no_gamma), *[beta] * (not config.is_no_beta))


def _gamma_and_beta(config: Any, weights: tuple[Array, ...]) -> tuple[Any, Any]:
    return 1 if config.is_no_gamma else weights[0], 0 if config.is_no_beta else weights[-1]


@library_call(
    f"template <typename U, typename T, {REUSE},"
    " const LayerNormConfig& config = LNCFG_NORM> void LayerNorm(const LocalTensor<T>& dst,"
    " const LocalTensor<float>& mean, const LocalTensor<float>& rstd, const LocalTensor<T>& src,"
    f" const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon{TMP}, const LayerNormPara& para,"
    " const LayerNormSeparateTiling& unusedTiling)",
    "layernorm",
    _WITH_BFLOAT,
)
def layer_norm_rstd(
    core: Core,
    dst: Tensor,
    mean: Tensor,
    rstd: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    epsilon: float,
    para: Any,
    config: Any = None,
) -> Instruction | None:
    config, rows = config or LayerNormConfig(), _Rows(core, para.a_length, para.r_length, para.r_length_with_padding)
    writes = rows.results(dst) + ([] if config.is_only_output else rows.results(mean, rstd, columns=1))

    def formula(x: Array, *weights: Array) -> tuple[Array, ...]:
        y, average, variance = _normalised(x, *_gamma_and_beta(config, weights), epsilon)
        return (y, average, (variance + epsilon) ** -0.5 if config.is_output_rstd else variance)[: len(writes)]

    return computed("LayerNorm", rows.sources(src) + _affine(rows, config, gamma, beta), writes, formula)


@library_call(
    f"template <typename U, typename T, {REUSE},"
    " const NormalizeConfig& config = NLCFG_NORM> void Normalize(const LocalTensor<T>& dst,"
    " const LocalTensor<float>& rstd, const LocalTensor<float>& mean, const LocalTensor<float>& variance,"
    f" const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta{TMP}, float epsilon,"
    " const NormalizePara& para)",
    "normalize",
    _WITH_BFLOAT,
)
def normalize(
    core: Core,
    dst: Tensor,
    rstd: Tensor,
    mean: Tensor,
    variance: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    epsilon: float,
    para: Any,
    config: Any = None,
) -> Instruction | None:
    config, rows = config or NormalizeConfig(), _Rows(core, para.a_length, para.r_length, para.r_length_with_padding)
    if config.reduce_pattern != ReducePattern.AR:
        raise InvalidArgument("Normalize takes only ReducePattern::AR")
    writes = rows.results(dst) + ([] if config.is_only_output else rows.results(rstd, columns=1))

    def formula(x: Array, average: Array, spread: Array, *weights: Array) -> tuple[Array, ...]:
        (scale, shift), inverse = _gamma_and_beta(config, weights), (spread + epsilon) ** -0.5
        return ((x - average) * inverse * scale + shift, inverse)[: len(writes)]

    reads = rows.sources(src) + rows.statistics(mean, variance) + _affine(rows, config, gamma, beta)
    return computed("Normalize", reads, writes, formula)


@library_call(
    f"template <typename T, {REUSE}, bool isBasicBlock = false> void DeepNorm(const LocalTensor<T>& dst,"
    " const LocalTensor<T>& mean,"
    " const LocalTensor<T>& variance, const LocalTensor<T>& src, const LocalTensor<T>& gx,"
    f" const LocalTensor<T>& beta, const LocalTensor<T>& gamma{TMP}, T alpha, T epsilon,"
    " const DeepNormTiling& tiling)",
    "deepnorm",
    _FLOATS,
)
def deep_norm(
    core: Core,
    dst: Tensor,
    mean: Tensor,
    variance: Tensor,
    src: Tensor,
    gx: Tensor,
    beta: Tensor,
    gamma: Tensor,
    alpha: float,
    epsilon: float,
    tiling: Any,
) -> Instruction | None:
    rows = _Rows.of(core, tiling)
    reads, writes = (
        rows.sources(src, gx) + rows.weights(gamma, beta),
        rows.results(dst) + rows.results(mean, variance, columns=1),
    )
    return computed("DeepNorm", reads, writes, lambda x, y, g, b: _normalised(x * alpha + y, g, b, epsilon))


@library_call(
    "template <typename T, bool isBasicBlock = false> void RmsNorm(const LocalTensor<T>& dst,"
    f" const LocalTensor<T>& src, const LocalTensor<T>& gamma{TMP},"
    " T epsilon, const RmsNormTiling& tiling)",
    "rmsnorm",
    _FLOATS,
)
def rms_norm(core: Core, dst: Tensor, src: Tensor, gamma: Tensor, epsilon: float, tiling: Any) -> Instruction | None:
    def formula(x: Array, weight: Array) -> list[Array]:
        return [x / np.sqrt((x * x).mean(axis=1, keepdims=True) + epsilon) * weight]

    rows = _Rows.of(core, tiling)
    return computed("RmsNorm", rows.sources(src) + rows.weights(gamma), rows.results(dst), formula)


def _moments_call(name: str, settings: str = "") -> str:
    return (
        f"template <typename T, {REUSE}{settings}> void {name}(const LocalTensor<T>& dst,"
        " const LocalTensor<T>& mean, const LocalTensor<T>& variance, const LocalTensor<T>& src,"
        " const LocalTensor<T>& gamma, const LocalTensor<T>& beta"
        f"{TMP}, T epsilon, const {name}Tiling& tiling)"
    )


@library_call(_moments_call("BatchNorm", ", bool isBasicBlock = false"), "batchnorm", _FLOATS)
def batch_norm(
    core: Core,
    dst: Tensor,
    mean: Tensor,
    variance: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    epsilon: float,
    tiling: Any,
) -> Instruction | None:
    """The statistics are over the batch, and so are the weights."""
    batch, width = tiling.original_b_length, tiling.mean_var_size
    require(width, "a BatchNormTiling that no tiling call has filled")
    require(width % per_block(src.dtype) == 0, f"BatchNorm with S * H of {width}, which is not whole 32-byte blocks")
    reads = [reading(core, src, batch, width), *(reading(core, each, 1, batch) for each in (gamma, beta))]
    writes = [writing(core, dst, batch, width), *(writing(core, each, 1, width) for each in (mean, variance))]
    return computed("BatchNorm", reads, writes, lambda x, g, b: [each.T for each in _normalised(x.T, g, b, epsilon)])


@library_call(_moments_call("GroupNorm"), "groupnorm", _FLOATS)
def group_norm(
    core: Core,
    dst: Tensor,
    mean: Tensor,
    variance: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    epsilon: float,
    tiling: Any,
) -> Instruction | None:
    channels, groups, plane = tiling.c, tiling.g, tiling.hw
    require(groups and channels % groups == 0, f"GroupNorm of {channels} channels in {groups} groups")
    require(
        plane % per_block(src.dtype) == 0,
        f"GroupNorm with H * W of {plane}, which is not whole 32-byte blocks, is not supported",
    )
    rows = _Rows(core, tiling.n * groups, 0, channels // groups * plane)

    def formula(x: Array, *weights: Array) -> tuple[Array, ...]:
        scale, shift = (np.tile(np.repeat(each, plane), tiling.n).reshape(x.shape) for each in weights)
        return _normalised(x, scale, shift, epsilon)

    reads = rows.sources(src) + [reading(core, each, 1, channels) for each in (gamma, beta)]
    return computed("GroupNorm", reads, rows.results(dst) + rows.results(mean, variance, columns=1), formula)


@library_call(
    f"{_HEAD} LayerNormGrad(const LocalTensor<T>& pdX, const LocalTensor<T>& resForGamma,"
    " const LocalTensor<T>& dy, const LocalTensor<T>& src, const LocalTensor<T>& variance,"
    f" const LocalTensor<T>& mean, const LocalTensor<T>& gamma{TMP}, T epsilon,"
    " const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& shapeInfo = {})",
    "layernorm_grad",
    _FLOATS,
)
def layer_norm_gradient(
    core: Core,
    pd_x: Tensor,
    res_for_gamma: Tensor,
    dy: Tensor,
    src: Tensor,
    variance: Tensor,
    mean: Tensor,
    gamma: Tensor,
    epsilon: float,
    tiling: Any,
    temp_buffer: None = None,
    shape_info: LayerNormGradShapeInfo | None = None,
) -> Instruction | None:
    require(shape_info is None or shape_info.data_format == DataFormat.ND, "LayerNormGrad takes only DataFormat::ND")

    def formula(outer: Array, x: Array, spread: Array, average: Array, weight: Array) -> tuple[Array, Array]:
        inverse, inner = (spread + epsilon) ** -0.5, outer * weight
        unit = (x - average) * inverse
        along = (inner * unit).mean(axis=1, keepdims=True) * (unit - unit.mean(axis=1, keepdims=True))
        return (inner - inner.mean(axis=1, keepdims=True) - along) * inverse, unit

    rows = _Rows.of(core, tiling)
    reads = rows.sources(dy, src) + rows.statistics(variance, mean) + rows.weights(gamma)
    return computed("LayerNormGrad", reads, rows.results(pd_x, res_for_gamma), formula)


@library_call(
    f"{_HEAD} LayerNormGradBeta(const LocalTensor<T>& pdGamma, const LocalTensor<T>& pdBeta,"
    f" const LocalTensor<T>& resForGamma, const LocalTensor<T>& dy{TMP},"
    " const LayerNormGradBetaTiling& tiling)",
    "layernorm_grad_beta",
    _FLOATS,
)
def layer_norm_weight_gradients(
    core: Core, pd_gamma: Tensor, pd_beta: Tensor, res_for_gamma: Tensor, dy: Tensor, tiling: Any
) -> Instruction | None:
    rows = _Rows.of(core, tiling)
    writes = [writing(core, each, 1, rows.pitch) for each in (pd_gamma, pd_beta)]
    return computed(
        "LayerNormGradBeta", rows.sources(res_for_gamma, dy), writes, lambda unit, d: [(unit * d).sum(0), d.sum(0)]
    )
