"""Softmax, its flash form and its gradient. A row's sum and maximum each fill a block."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.type_sets import FLOATS
from ascendsim.isa.cpp_types import U32, enumeration, record
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.library.calls import TMP, Matrix, computed, library_call, per_block, reading, writing
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import Fault, Kind
from ascendsim.machine.instructions import Instruction, PipeId

SoftMaxShapeInfo = plain_record("SoftMaxShapeInfo", "srcM srcK oriSrcM oriSrcK", __name__)


@enumeration()
class SoftmaxMode(IntEnum):
    SOFTMAX_NORMAL = 0
    SOFTMAX_OUTPUT_WITHOUT_BRC = 1


@record(constructors=None)
@dataclass(frozen=True)
class SoftmaxConfig:
    is_check_tiling: bool = True
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0
    mode: SoftmaxMode = SoftmaxMode.SOFTMAX_NORMAL


class _Rows:
    """The shape comes from the shape record if one is given, else from the tiling."""

    def __init__(self, core: Core, tiling: Any, shape: Any, nz: bool, config: SoftmaxConfig | None = None) -> None:
        if nz:
            raise Fault(Kind.INVALID_ARGUMENT, "softmax on data in NZ format is not supported")
        given = shape if shape is not None and shape.src_m else None
        self.core, self.count, self.pitch = core, (given or tiling).src_m, (given or tiling).src_k
        self.valid = given.ori_src_k if given else self.pitch
        self.packed = config is not None and config.mode == SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC
        if not self.pitch:
            raise Fault(
                Kind.INVALID_ARGUMENT, "softmax needs a shape", help="pass a SoftMaxShapeInfo or a filled tiling"
            )

    def source(self, tensor: LocalTensor) -> Matrix:
        return reading(self.core, tensor, self.count, self.valid, self.pitch)

    def result(self, tensor: LocalTensor) -> Matrix:
        return writing(self.core, tensor, self.count, self.pitch)

    def statistic(self, tensor: LocalTensor) -> Matrix:
        block = writing(self.core, tensor, self.count, 1 if self.packed else per_block(tensor.dtype))
        return block._replace(repeats=True)

    def old_statistic(self, tensor: LocalTensor) -> Matrix:
        return reading(self.core, tensor, self.count, 1, 1 if self.packed else per_block(tensor.dtype))


def _exponentials(x: Array, largest: Array | None = None) -> tuple[Array, Array, Array]:
    largest = x.max(axis=1, keepdims=True) if largest is None else largest
    powers = np.exp(x - largest)
    return powers, powers.sum(axis=1, keepdims=True), largest


_FLOATS = Types(FLOATS)
_NZ, _CONFIG = "bool dataFormatNz = false", "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"
_SETTINGS = f"bool reuseSource = false, bool basicBlock = false, {_NZ}, {_CONFIG}"
_SHAPE = "const SoftMaxShapeInfo& shape = SoftMaxShapeInfo()"
_TAIL = f"{TMP}, const SoftMaxTiling& tiling, {_SHAPE})"


@library_call(
    f"template <typename T, {_SETTINGS}, typename U = T> void SoftMax(T@ dst<|, U@ sum, U@ max|>, T@ src{_TAIL}",
    "softmax",
    _FLOATS,
)
def softmax(
    core: Core,
    dst: LocalTensor,
    sum: Any = None,
    max: Any = None,
    src: Any = None,
    tiling: Any = None,
    temp_buffer: None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape: Any = None,
    config: SoftmaxConfig | None = None,
) -> Instruction | None:
    """`reuse_source` and `basic_block` are hints; they stand here for the order of pyasc's parameters."""
    rows = _Rows(core, tiling, shape, data_format_nz, config)
    writes = [rows.result(dst), *(rows.statistic(each) for each in (sum, max) if each is not None)]

    def formula(x: Array) -> tuple[Array, ...]:
        powers, total, largest = _exponentials(x)
        return (powers / total, total, largest)[: len(writes)]

    return computed("SoftMax", [rows.source(src)], writes, formula)


@library_call(
    f"template <typename T, {_SETTINGS}, typename U> void SimpleSoftMax(T@ dst, U@ sum, U@ max, T@ src{_TAIL}",
    "simple_softmax",
    _FLOATS,
)
def simple_softmax(
    core: Core,
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: Any,
    shape: Any = None,
    data_format_nz: bool = False,
    config: SoftmaxConfig | None = None,
) -> Instruction | None:
    rows = _Rows(core, tiling, shape, data_format_nz, config)
    reads = [rows.source(src), rows.old_statistic(sum), rows.old_statistic(max)]
    return computed("SimpleSoftMax", reads, [rows.result(dst)], lambda x, total, top: [np.exp(x - top) / total])


@library_call(
    f"template <typename T, bool reuseSource = false, {_NZ}> void LogSoftMax(T@ dst, T@ sum, T@ max, T@ src{TMP},"
    f" const LogSoftMaxTiling& tiling, {_SHAPE})",
    "log_softmax",
    _FLOATS,
)
def log_softmax(
    core: Core,
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: Any,
    shape: Any = None,
    data_format_nz: bool = False,
) -> Instruction | None:
    """The chip's logarithm is to base 10."""
    rows = _Rows(core, tiling, shape, data_format_nz)

    def formula(x: Array) -> tuple[Array, ...]:
        powers, total, largest = _exponentials(x)
        return np.log10(powers / total), total, largest

    return computed(
        "LogSoftMax", [rows.source(src)], [rows.result(dst), rows.statistic(sum), rows.statistic(max)], formula
    )


@library_call(
    f"template <typename T, bool isUpdate = false, {_SETTINGS}, typename U> void SoftmaxFlashV2(T@ dst, U@ sum, U@ max,"
    f" T@ src, T@ expMax, U@ inSum, U@ inMax{_TAIL}",
    "softmax_flash_v2",
    _FLOATS,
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
    shape: Any = None,
    is_update: bool = False,
    data_format_nz: bool = False,
    config: SoftmaxConfig | None = None,
) -> Instruction | None:
    """The result is not divided by the sum. An update also gives the factor that rescales earlier results."""
    rows = _Rows(core, tiling, shape, data_format_nz, config)
    reads, writes = [rows.source(src)], [rows.result(dst), rows.statistic(sum), rows.statistic(max)]
    if not is_update:
        return computed("SoftmaxFlashV2", reads, writes, _exponentials)

    def update(x: Array, old_total: Array, old_largest: Array) -> tuple[Array, ...]:
        powers, total, largest = _exponentials(x, np.maximum(x.max(axis=1, keepdims=True), old_largest))
        factor = np.exp(old_largest - largest)
        return powers, factor * old_total + total, largest, factor

    reads += [rows.old_statistic(in_sum), rows.old_statistic(in_max)]
    return computed("SoftmaxFlashV2", reads, [*writes, rows.statistic(exp_max)], update)


_GRADIENT = f"(T@ dst, T@ grad, T@ src{TMP}, const SoftMaxTiling& tiling"


@library_call(
    f"template <typename T, bool reuseSource = false, {_NZ}> void SoftmaxGrad{_GRADIENT},"
    f" bool isFront = false, {_SHAPE})",
    "softmax_grad",
    _FLOATS,
)
def softmax_gradient(
    core: Core,
    dst: LocalTensor,
    grad: LocalTensor,
    src: LocalTensor,
    tiling: Any,
    is_front: bool = False,
    shape: Any = None,
    data_format_nz: bool = False,
) -> Instruction | None:
    rows = _Rows(core, tiling, shape, data_format_nz)

    def formula(gradient: Array, x: Array) -> list[Array]:
        total = (gradient * x).sum(axis=1, keepdims=True)
        return [total if is_front else (gradient - total) * x]

    written = rows.statistic(dst) if is_front else rows.result(dst)
    return computed("SoftmaxGrad", [rows.source(grad), rows.source(src)], [written], formula)


@library_call(
    f"template <typename T, bool basicBlock = false, {_NZ}> void SoftmaxGradFront{_GRADIENT}, {_SHAPE})",
    "softmax_grad_front",
    _FLOATS,
)
def softmax_gradient_front(
    core: Core,
    dst: LocalTensor,
    grad: LocalTensor,
    src: LocalTensor,
    tiling: Any,
    shape: Any = None,
    data_format_nz: bool = False,
) -> Instruction | None:
    return softmax_gradient(core, dst, grad, src, tiling, True, shape, data_format_nz)


@scalar_call(
    f"template <typename T1, typename T2, {_NZ},"
    " uint8_t stepSizeMode = 0> bool AdjustSoftMaxRes(const LocalTensor<T1>& result,"
    " const LocalTensor<T2>& max, uint32_t bits, T1 to, const SoftMaxShapeInfo& shape)",
    python="adjust_softmax_res",
    on=CoreKind.VECTOR,
    types=_FLOATS,
)
def adjust(
    core: Core,
    result: LocalTensor,
    max: LocalTensor,
    bits: int,
    to: Scalar,
    shape: Any,
    data_format_nz: bool = False,
    step_size_mode: int = 0,
) -> bool:
    """Rows whose maximum has the given bits become `to`. Returns whether there were any."""
    rows = _Rows(core, None, shape, data_format_nz)
    maxima = reading(core, max, rows.count, 1, step_size_mode or per_block(max.dtype))
    written, found = rows.result(result), []

    def run() -> None:
        chosen = maxima.region.load(f"u{max.dtype.itemsize}") == bits % (1 << max.dtype.bits)
        written.region.load(result.dtype.numpy).reshape(rows.count, -1)[chosen] = to
        found.append(chosen.any())

    reads = [maxima.region, written.region]
    core.issue(
        Instruction(
            "AdjustSoftMaxRes", reads, [written.region], run, PipeId.V, lambda undefined: undefined[1:], core.site
        )
    )
    core.drain(core.pipes[PipeId.V])
    return any(found)
