"""Welford's running mean and variance: an update for each piece of a row, and then a sum over the piece's lanes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.type_sets import FLOATS
from ascendsim.isa.cpp_types import record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import bfloat16, float32
from ascendsim.isa.library.declaring import REUSE, TMP, library_call
from ascendsim.isa.library.matrices import computed, per_block, reading, require, writing
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.spreading import undefined_elements
from ascendsim.isa.tensors import LocalTensor as Tensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.chips import lacking
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import ByteMask, Instruction, PipeId

plain_record("WelfordUpdateParam", "rnLength abLength abComputeLength f:nRec", __name__)
plain_record(
    "WelfordFinalizePara",
    "rnLength abLength headCount headCountLength tailCount tailCountLength f:abRec f:rRec f:rRecWithCorrection",
    __name__,
)


@record(constructors=None)
@dataclass(frozen=True)
class WelfordUpdateConfig:
    is_inplace: bool = False


@record(constructors=None)
@dataclass(frozen=True)
class WelfordFinalizeConfig:
    is_correction: bool = False


@library_call(
    f"template <typename T, typename U, {REUSE}, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>"
    " void WelfordUpdate(const LocalTensor<U>& mean, const LocalTensor<U>& variance,"
    f" const LocalTensor<U>& inMean, const LocalTensor<U>& inVariance, const LocalTensor<T>& src{TMP},"
    " const WelfordUpdateParam& para)",
    "welford_update",
    Types([(each, float32) for each in FLOATS], [(each, float32) for each in (*FLOATS, bfloat16)], of=("src", "mean")),
)
def update(
    core: Core,
    mean: Tensor,
    variance: Tensor,
    in_mean: Tensor,
    in_variance: Tensor,
    src: Tensor,
    para: Any,
    config: WelfordUpdateConfig | None = None,
) -> Instruction | None:
    """The variance is still a sum of squares. With `isInplace`, lanes beyond the computed ones are copied."""
    width, count, weight = para.ab_length, para.ab_compute_length, np.float32(para.n_rec)
    require(para.rn_length == 1, f"WelfordUpdate with an rnLength of {para.rn_length}; it must be 1")
    require(width % per_block(src.dtype) == 0, f"an abLength of {width}, which is not whole 32-byte blocks")
    require(0 < count <= width, f"an abComputeLength of {count}; the range is 1 to abLength, {width}")
    length = width if config is not None and config.is_inplace else count
    reads = [reading(core, in_mean, 1, length), reading(core, in_variance, 1, length), reading(core, src, 1, count)]
    writes = [writing(core, each, 1, length) for each in (mean, variance)]

    def run() -> None:
        means, squares, x = (each.load()[0].copy() for each in reads)
        distance = x - means[:count]
        means[:count] += distance * weight
        squares[:count] += distance * (x - means[:count])
        for write, result in zip(writes, (means, squares), strict=True):
            write.store(result)

    def spread(undefined: Sequence[ByteMask]) -> Sequence[ByteMask]:
        means, squares, x = (undefined_elements(*each) for each in zip(undefined, sizes, strict=True))
        means[:count] |= x
        squares[:count] |= means[:count]
        return [np.repeat(each, float32.itemsize) for each in (means, squares)]

    sizes = [each.dtype.itemsize for each in reads]
    regions = [each.region for each in reads], [each.region for each in writes]
    return Instruction("WelfordUpdate", *regions, run, PipeId.V, spread)


_FINALIZE = (
    f"template <{REUSE}, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>"
    " void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,"
    " const LocalTensor<float>& inMean, const LocalTensor<float>& inVariance"
)
_FLOAT = Types([float32])


@library_call(
    f"{_FINALIZE}, const LocalTensor<int32_t>& counts{TMP}, const WelfordFinalizePara& para)",
    "welford_finalize",
    _FLOAT,
)
def finalize(
    core: Core,
    mean: Tensor,
    variance: Tensor,
    in_mean: Tensor,
    in_variance: Tensor,
    counts: Any,
    para: Any,
    config: WelfordFinalizeConfig | None = None,
) -> Instruction | None:
    """Each lane weighs as many elements as it took: its count, or else the head's or the tail's."""
    width, corrects = para.ab_length, config is not None and config.is_correction
    lengths = para.head_count_length, para.tail_count_length
    require(width and width % per_block(float32) == 0, f"an abLength of {width}, which is not whole 32-byte blocks")
    require(
        not corrects or core.arch.extended_library,
        lacking("WelfordFinalize with isCorrection", "extended_library", core.chip),
    )
    weights, mean_factor = None, para.r_rec
    if counts is None:
        require(sum(lengths) == width, f"a head and a tail of {lengths}, which do not make the abLength, {width}")
        require(
            para.tail_count or not lengths[1] or core.arch.extended_library,
            f"a tailCountLength of {lengths[1]} with a tailCount of 0",
        )
        weights = np.repeat([para.head_count, para.tail_count], lengths)
        if not lengths[1]:
            weights, mean_factor = np.full(width, para.rn_length), para.ab_rec / max(para.rn_length, 1)
    factor = para.r_rec_with_correction if corrects else para.r_rec

    def formula(means: Array, squares: Array, taken: Any = weights) -> list[Array]:
        average = (means * taken).sum() * mean_factor
        return [average, (squares + taken * (means - average) ** 2).sum() * factor]

    reads = [reading(core, each, 1, width) for each in (in_mean, in_variance, counts) if each is not None]
    return computed("WelfordFinalize", reads, [writing(core, each, 1, 1) for each in (mean, variance)], formula)


@library_call(f"{_FINALIZE}{TMP}, const WelfordFinalizePara& para)", "welford_finalize", _FLOAT)
def finalize_without_counts(
    core: Core,
    mean: Tensor,
    variance: Tensor,
    in_mean: Tensor,
    in_variance: Tensor,
    para: Any,
    config: WelfordFinalizeConfig | None = None,
) -> Instruction | None:
    return finalize(core, mean, variance, in_mean, in_variance, None, para, config)
