"""Softmax and its gradient. A row's sum and maximum each fill a block."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.type_sets import FLOATS
from ascendsim.isa.cpp_types import U32, enumeration, record
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.library.declaring import TMP, library_call
from ascendsim.isa.library.matrices import FRACTAL, Matrix, computed, per_block, reading, require, writing
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.chips import CoreKind
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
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


class Rows:
    """The shape comes from the shape record if one is given, else from the tiling."""

    def __init__(self, core: Core, tiling: Any, shape: Any, nz: bool, config: SoftmaxConfig | None = None) -> None:
        given = shape if shape is not None and shape.src_m else None
        sizes = given or tiling or SoftMaxShapeInfo()
        self.core, self.count, self.pitch, self.nz = core, sizes.src_m, sizes.src_k, nz
        self.valid = given.ori_src_k if given else self.pitch
        self.packed = config is not None and config.mode == SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC
        if not self.pitch:
            raise InvalidArgument("softmax needs a shape", help="pass a SoftMaxShapeInfo or a filled tiling")
        require(
            not nz or self.pitch % FRACTAL == 0, f"rows of {self.pitch} in NZ format, whose strips are {FRACTAL} wide"
        )

    def source(self, tensor: LocalTensor) -> Matrix:
        if self.nz:
            return reading(self.core, tensor, self.count, self.pitch)._replace(columns=self.valid, nz=True)
        return reading(self.core, tensor, self.count, self.valid, self.pitch)

    def result(self, tensor: LocalTensor) -> Matrix:
        return writing(self.core, tensor, self.count, self.pitch)._replace(nz=self.nz)

    def statistic(self, tensor: LocalTensor) -> Matrix:
        block = writing(self.core, tensor, self.count, 1 if self.packed else per_block(tensor.dtype))
        return block._replace(repeats=True)

    def old_statistic(self, tensor: LocalTensor) -> Matrix:
        return reading(self.core, tensor, self.count, 1, 1 if self.packed else per_block(tensor.dtype))


def exponentials(x: Array, largest: Array | None = None) -> tuple[Array, Array, Array]:
    largest = x.max(axis=1, keepdims=True) if largest is None else largest
    powers = np.exp(x - largest)
    return powers, powers.sum(axis=1, keepdims=True), largest


_FLOATS = Types(FLOATS)
_NZ, _CONFIG = "bool dataFormatNz = false", "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"
SETTINGS = f"bool reuseSource = false, bool basicBlock = false, {_NZ}, {_CONFIG}"
_SHAPE = "const SoftMaxShapeInfo& shape = SoftMaxShapeInfo()"
TAIL = f"{TMP}, const SoftMaxTiling& tiling, {_SHAPE})"


@library_call(
    f"template <typename T, {SETTINGS}, typename U = T> void SoftMax(const LocalTensor<T>& dst[,"
    f" const LocalTensor<U>& sum, const LocalTensor<U>& max], const LocalTensor<T>& src{TAIL}",
    "softmax",
    _FLOATS,
    apart=True,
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
    rows = Rows(core, tiling, shape, data_format_nz, config)
    writes = [rows.result(dst), *(rows.statistic(each) for each in (sum, max) if each is not None)]

    def formula(x: Array) -> tuple[Array, ...]:
        powers, total, largest = exponentials(x)
        return (powers / total, total, largest)[: len(writes)]

    return computed("SoftMax", [rows.source(src)], writes, formula)


@library_call(
    f"template <typename T, {SETTINGS}, typename U> void SimpleSoftMax(const LocalTensor<T>& dst,"
    f" const LocalTensor<U>& sum, const LocalTensor<U>& max, const LocalTensor<T>& src{TAIL}",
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
    rows = Rows(core, tiling, shape, data_format_nz, config)
    reads = [rows.source(src), rows.old_statistic(sum), rows.old_statistic(max)]
    return computed("SimpleSoftMax", reads, [rows.result(dst)], lambda x, total, top: [np.exp(x - top) / total])


@library_call(
    f"template <typename T, bool reuseSource = false, {_NZ}> void LogSoftMax(const LocalTensor<T>& dst,"
    f" const LocalTensor<T>& sum, const LocalTensor<T>& max, const LocalTensor<T>& src{TMP},"
    f" const LogSoftMaxTiling& tiling, {_SHAPE})",
    "log_softmax",
    _FLOATS,
    apart=True,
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
    rows = Rows(core, tiling, shape, data_format_nz)

    def formula(x: Array) -> tuple[Array, ...]:
        powers, total, largest = exponentials(x)
        return np.log10(powers / total), total, largest

    return computed(
        "LogSoftMax", [rows.source(src)], [rows.result(dst), rows.statistic(sum), rows.statistic(max)], formula
    )


_GRADIENT = (
    f"(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src{TMP},"
    " const SoftMaxTiling& tiling"
)


@library_call(
    f"template <typename T, bool reuseSource = false, {_NZ}> void SoftmaxGrad{_GRADIENT},"
    f" bool isFront = false, {_SHAPE})",
    "softmax_grad",
    _FLOATS,
    apart=True,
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
    rows = Rows(core, tiling, shape, data_format_nz)

    def formula(gradient: Array, x: Array) -> list[Array]:
        total = (gradient * x).sum(axis=1, keepdims=True)
        return [total if is_front else (gradient - total) * x]

    written = rows.statistic(dst) if is_front else rows.result(dst)
    return computed("SoftmaxGrad", [rows.source(grad), rows.source(src)], [written], formula)


@library_call(
    f"template <typename T, bool basicBlock = false, {_NZ}> void SoftmaxGradFront{_GRADIENT}, {_SHAPE})",
    "softmax_grad_front",
    _FLOATS,
    apart=True,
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
    rows = Rows(core, None, shape, data_format_nz)
    maxima = reading(core, max, rows.count, 1, 1 if step_size_mode else per_block(max.dtype))
    written, found = rows.result(result), []

    def run() -> None:
        chosen = maxima.region.load(f"u{max.dtype.itemsize}") == bits % (1 << max.dtype.bits)
        strips = written.region.load(result.dtype.numpy).reshape(-1, rows.count, FRACTAL if rows.nz else rows.pitch)
        strips[:, chosen] = to
        found.append(chosen.any())

    reads = [maxima.region, written.region]
    core.issue(
        Instruction(
            "AdjustSoftMaxRes", reads, [written.region], run, PipeId.V, lambda undefined: undefined[1:], core.site
        )
    )
    core.drain(core.pipes[PipeId.V])
    return any(found)
