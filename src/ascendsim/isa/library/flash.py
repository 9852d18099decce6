"""The flash forms of softmax, which take a row piece by piece and carry its sum and maximum along."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.type_sets import FLOATS
from ascendsim.isa.cpp_types import F32, U32, record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import float16, float32
from ascendsim.isa.library.declaring import TMP, library_call
from ascendsim.isa.library.matrices import computed, require
from ascendsim.isa.library.softmax import SETTINGS, TAIL, Rows, SoftmaxConfig, SoftmaxMode, exponentials
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

_PIECES, _REPEAT = 8, 64  # of a row, in SoftmaxFlashV3


@record(constructors=None)
@dataclass
class SoftMaxParams:
    src_m: U32 = 0
    src_k: U32 = 0
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0
    loop_cnt: U32 = 1
    split_mean_cnt: U32 = _PIECES
    alpha: F32 = 0.9375


@library_call(
    "template <typename T = void, bool reuseSource = false, bool basicBlock = false, typename U, typename S> void"
    " SoftmaxFlash(const LocalTensor<S>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,"
    " const LocalTensor<S>& src, const LocalTensor<S>& expMax, const LocalTensor<U>& inSum,"
    f" const LocalTensor<U>& inMax{TMP}, const SoftMaxTiling& tiling,"
    " bool isUpdate = false, const SoftMaxShapeInfo& shape = SoftMaxShapeInfo())",
    "softmax_flash",
    Types([(float16, float16), (float16, float32), (float32, float32)], of=("dst", "sum")),
)
def softmax_flash(
    core: Core,
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    tiling: Any,
    is_update: bool = False,
    shape: Any = None,
) -> Instruction | None:
    """The result is divided by the sum so far. An update also gives the factor that rescales earlier results."""
    rows = Rows(core, tiling, shape, False)
    reads, writes = [rows.source(src)], [rows.result(dst), rows.statistic(sum), rows.statistic(max)]
    if is_update:
        reads += [rows.old_statistic(in_sum), rows.old_statistic(in_max)]
        writes.append(rows.statistic(exp_max))

    def formula(x: Array, old_total: Any = 0, old_largest: Any = -np.inf) -> tuple[Array, ...]:
        powers, total, largest = exponentials(x, np.maximum(x.max(axis=1, keepdims=True), old_largest))
        carried = np.exp(old_largest - largest) * old_total
        return (powers / (total + carried), total + carried, largest, carried / (total + carried))[: len(writes)]

    return computed("SoftmaxFlash", reads, writes, formula)


@library_call(
    f"template <typename T, bool isUpdate = false, {SETTINGS},"
    " typename U> void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& sum,"
    " const LocalTensor<U>& max,"
    " const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<U>& inSum,"
    f" const LocalTensor<U>& inMax{TAIL}",
    "softmax_flash_v2",
    Types(FLOATS),
    apart=True,
)
def softmax_flash_v2(
    core: Core,
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    tiling: Any,
    shape: Any = None,
    is_update: bool = False,
    data_format_nz: bool = False,
    config: SoftmaxConfig | None = None,
    row_max: LocalTensor | None = None,
) -> Instruction | None:
    """The result is not divided by the sum. An update also gives the factor that rescales earlier results."""
    rows = Rows(core, tiling, shape, data_format_nz, config)
    reads, writes = [rows.source(src)], [rows.result(dst), rows.statistic(sum), rows.statistic(max)]
    if not is_update:
        return computed("SoftmaxFlashV2", reads, writes, exponentials)

    def update(x: Array, old_total: Array, old_largest: Array) -> tuple[Array, ...]:
        own = x.max(axis=1, keepdims=True)
        powers, total, largest = exponentials(x, np.maximum(own, old_largest))
        factor = np.exp(old_largest - largest)
        return (powers, factor * old_total + total, largest, factor, own)[: len(writes)]

    reads += [rows.old_statistic(in_sum), rows.old_statistic(in_max)]
    writes += [rows.statistic(each) for each in (exp_max, row_max) if each is not None]
    return computed("SoftmaxFlashV2", reads, writes, update)


@library_call(
    f"template <typename T, bool isUpdate = false, {SETTINGS}> void SoftmaxFlashV2(const LocalTensor<T>& dst,"
    " const LocalTensor<T>& rowMax, const LocalTensor<T>& sum, const LocalTensor<T>& max,"
    " const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<T>& inSum,"
    f" const LocalTensor<T>& inMax{TAIL}",
    "softmax_flash_v2",
    Types(FLOATS),
    apart=True,
)
def softmax_flash_v2_with_row_max(
    core: Core,
    dst: LocalTensor,
    row_max: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    tiling: Any,
    shape: Any = None,
    is_update: bool = False,
    config: SoftmaxConfig | None = None,
    data_format_nz: bool = False,
) -> Instruction | None:
    """An update also gives the maxima of this piece alone."""
    config = config or SoftmaxConfig(mode=SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC)
    require(
        config.mode == SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC and not data_format_nz,
        "SoftmaxFlashV2 gives outReduceMax only for ND data, in mode SOFTMAX_OUTPUT_WITHOUT_BRC",
    )
    return softmax_flash_v2(
        core, dst, sum, max, src, exp_max, in_sum, in_max, tiling, shape, is_update, False, config, row_max
    )


def _shifted(x: Array, weight: float) -> tuple[Array, Array]:
    """Each eighth of a row, moved by a local mean's distance from the row's mean; and that mean.

    A local mean is not that of its eighth: the first 512 elements are summed by blocks, and the rest onto those sums.
    """
    rows, width = x.shape
    head = _PIECES * _REPEAT
    sums = x[:, :head].reshape(rows, _REPEAT, -1).sum(axis=2) + x[:, head:].reshape(rows, -1, _REPEAT).sum(axis=1)
    local = sums.reshape(rows, _PIECES, -1).sum(axis=2) / (width // _PIECES)
    mean = local.mean(axis=1, keepdims=True)
    return x - np.repeat((mean - local) * weight, width // _PIECES, axis=1), mean


@library_call(
    "template <typename T, typename U, bool isUpdate = false, bool reuseSource = false, bool basicBlock = false,"
    " bool reservedNz = false,"
    " const SoftmaxConfig& reservedConfig = SOFTMAX_DEFAULT_CFG>"
    " void SoftmaxFlashV3(const LocalTensor<T>& dst,"
    " const LocalTensor<U>& mean, const LocalTensor<U>& sum, const LocalTensor<U>& max,"
    " const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<U>& inMean,"
    f" const LocalTensor<U>& inSum, const LocalTensor<U>& inMax{TMP},"
    " const SoftMaxTiling& unusedTiling, const SoftMaxParams& params)",
    "softmax_flash_v3",
    Types([(float16, float32)], of=("dst", "mean")),
)
def softmax_flash_v3(
    core: Core,
    dst: LocalTensor,
    mean: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_mean: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    params: SoftMaxParams,
    is_update: bool = False,
) -> Instruction | None:
    """As SoftmaxFlashV2, with the maxima kept relative to a running mean."""
    height, width, turn = params.src_m, params.src_k, params.loop_cnt
    require(
        width >= _PIECES * _REPEAT and width % _REPEAT == 0 and height % 8 == 0,
        f"SoftmaxFlashV3 on {height} x {width}; it takes rows by eights, of 512 or more elements by 64s",
    )
    require((params.ori_src_m, params.ori_src_k) == (height, width), "SoftmaxFlashV3 takes no padding")
    require(params.split_mean_cnt == _PIECES, f"a splitMeanCnt of {params.split_mean_cnt}; it must be {_PIECES}")
    require(turn >= 1 or not is_update, "a loopCnt of 0; it counts from 1")
    require(params.alpha != 1, "an alpha of 1; SoftmaxFlashV3 divides by 1 - alpha")
    rows, weight = Rows(core, None, params, False), params.alpha / (1 - params.alpha)
    reads, writes = [rows.source(src)], [rows.result(dst), *map(rows.statistic, (sum, max, mean))]

    def first(x: Array) -> tuple[Array, ...]:
        x, own_mean = _shifted(x, weight)
        return *exponentials(x), own_mean

    def update(x: Array, old_total: Array, old_largest: Array, old_mean: Array) -> tuple[Array, ...]:
        x, own_mean = _shifted(x, weight)
        new_mean = (own_mean + old_mean * (turn - 1)) / turn
        shift, old_shift = (own_mean - new_mean) * weight, (old_mean - new_mean) * weight
        largest = np.maximum(x.max(axis=1, keepdims=True) + shift, old_largest + old_shift)
        powers, total, _ = exponentials(x, largest - shift)
        factor = np.exp(old_largest - largest + old_shift)
        return powers, factor * old_total + total, largest, new_mean, factor

    if not is_update:
        return computed("SoftmaxFlashV3", reads, writes, first)
    reads += map(rows.old_statistic, (in_sum, in_max, in_mean))
    return computed("SoftmaxFlashV3", reads, [*writes, rows.statistic(exp_max)], update)
