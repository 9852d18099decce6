"""Reductions, running sums and broadcasts along an axis of a matrix."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.operands import Formula
from ascendsim.isa.basic.vector.rearranging import rearrangement
from ascendsim.isa.basic.vector.reducing import adder, tree_sums
from ascendsim.isa.basic.vector.type_sets import BYTES, FLOATS, LONGS, REALS, WORDS
from ascendsim.isa.cpp_types import enumeration, record
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import DataType, float32, int16, int32, uint8, uint32
from ascendsim.isa.library.declaring import BEHIND_A_TEMPLATE, REUSE, TMP, library_call
from ascendsim.isa.library.matrices import computed, padded, reading, whole_blocks, writing
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor as Tensor
from ascendsim.isa.tiling.library import plain_record
from ascendsim.machine.core import Core
from ascendsim.machine.findings import InvalidArgument
from ascendsim.machine.instructions import Instruction

for _name in ("SumParams", "MeanParams"):
    plain_record(_name, "outter inner n", __name__)
plain_record("CumSumInfo", "outter inner", __name__)


def _declare_reduction(kind: str, reduce: Callable[..., Any], types: Types) -> None:
    @library_call(
        f"template <typename T, typename Pattern, {REUSE}, bool lastAxis = Pattern::kLastAxis>"
        f" void Reduce{kind}(const LocalTensor<T>& dst, const LocalTensor<T>& src{TMP},"
        " const uint32_t srcShape[2], bool srcInnerPad)",
        f"reduce_{kind.lower()}",
        types,
    )
    def call(
        core: Core, dst: Tensor, src: Tensor, src_shape: Sequence[int], src_inner_pad: bool, last_axis: bool = True
    ) -> Instruction | None:
        rows, columns = src_shape
        read = reading(core, src, rows, columns, whole_blocks(columns, src.dtype) if src_inner_pad else columns)
        written = writing(core, dst, *((rows, 1) if last_axis else (1, columns)))
        return computed(f"Reduce{kind}", [read], [written], lambda x: [reduce(x, axis=int(last_axis))])


for _kind, _types in (
    ("Sum", Types([float32], (float32, int32, uint32, *LONGS))),
    ("Mean", Types([float32])),
    ("Prod", Types([float32])),
    ("Max", Types(FLOATS, REALS)),
    ("Min", Types(FLOATS, REALS)),
    ("Any", Types([uint8, float32])),
    ("All", Types([uint8, float32])),
):
    _declare_reduction(_kind, getattr(np, _kind.lower()), _types)


def _row_sums(rows: Array, dtype: DataType, add: Formula) -> Array:
    """Neighbours first, rounding to `dtype` at every level."""
    width = 1 << (rows.shape[1] - 1).bit_length()
    return tree_sums(padded(rows, 1, width).astype(dtype.numpy).reshape(-1), width, add)


def _declare_by_row(name: str, settings: str, *, mean: bool) -> None:
    @library_call(
        f"template <typename T, {settings}> void {name}(const LocalTensor<T>& dst,"
        f" const LocalTensor<T>& src{TMP}, const {name}Params& params)",
        name.lower(),
        Types(FLOATS),
    )
    def call(
        core: Core,
        dst: Tensor,
        src: Tensor,
        params: Any,
        temp_buffer: Tensor | None = None,
        acc_type: DataType | None = None,
    ) -> Instruction | None:
        rows, dtype = params.outter or 1, acc_type or src.dtype
        add, scale = adder(core, dtype), dtype.convert(1 / max(params.n, 1) if mean else 1)
        return computed(
            name,
            [reading(core, src, rows, params.n, params.inner)],
            [writing(core, dst, rows, 1)],
            lambda x: [_row_sums(x, dtype, add) * scale],
        )


_declare_by_row("Sum", f"int32_t reduceDim = -1, {REUSE}, bool isBasicBlock = false", mean=False)
_declare_by_row("Mean", f"typename accType = T, {REUSE}, bool isBasicBlock = false, int32_t reduceDim = -1", mean=True)


@enumeration()
class CumSumAlgorithm(IntEnum):
    CUMSUM_ALGORITHM_LINEBYLINE = 0
    CUMSUM_ALGORITHM_SKLANSKY = 1


@record(constructors=None)
@dataclass(frozen=True)
class CumSumConfig:
    is_last_axis: bool = True
    is_reuse_source: bool = False
    output_last_row: bool = False
    algorithm: CumSumAlgorithm = CumSumAlgorithm.CUMSUM_ALGORITHM_LINEBYLINE


@library_call(
    "template <typename T, const CumSumConfig& config = defaultCumSumConfig>"
    f" void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src{TMP},"
    " const CumSumInfo& info)",
    "cumsum",
    Types(FLOATS),
)
def running_sums(
    core: Core, dst: Tensor, last_row: Tensor, src: Tensor, info: Any, config: Any = None
) -> Instruction | None:
    config = config or CumSumConfig(output_last_row=True)
    writes = [writing(core, dst, info.outter, info.inner)]
    if config.output_last_row:
        writes.append(writing(core, last_row, 1, info.inner))

    def formula(x: Array) -> tuple[Array, ...]:
        sums = np.cumsum(x, axis=int(config.is_last_axis))
        return (sums, sums[-1])[: len(writes)]

    return computed("CumSum", [reading(core, src, info.outter, info.inner)], writes, formula)


@library_call(
    f"template <typename T, {REUSE}> void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0,"
    f" const LocalTensor<T>& src1{TMP}, uint32_t count)",
    "reduce_xor_sum",
    Types([int16]),
)
def xor_sum(core: Core, dst: Tensor, src0: Tensor, src1: Tensor, count: int) -> Instruction | None:
    reads, limits = [reading(core, each, 1, count) for each in (src0, src1)], np.iinfo(np.int16)
    return computed(
        "ReduceXorSum", reads, [writing(core, dst, 1, 1)], lambda a, b: [(a ^ b).sum().clip(limits.min, limits.max)]
    )


@library_call(
    "template <typename T> void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src,"
    " const uint32_t dstShape[9], const uint32_t srcShape[9])",
    (),
    Types((), REALS),
    namespace=BEHIND_A_TEMPLATE,
)
@library_call(
    "template <typename T> void BroadcastMatrix(const LocalTensor<T>& dst, const LocalTensor<T>& src,"
    " const uint32_t dstShape[2],"
    f" const uint32_t srcShape[2]{TMP})",
    "broadcast",
    Types((*BYTES, *WORDS), REALS),
)
def broadcast(
    core: Core, dst: Tensor, src: Tensor, dst_shape: Sequence[int], src_shape: Sequence[int]
) -> Instruction | None:
    """C++ reaches this through the forms of Broadcast in library.h, which fill short shapes with ones."""
    if len(src_shape) != len(dst_shape) or any(a not in (1, b) for a, b in zip(src_shape, dst_shape, strict=True)):
        raise InvalidArgument(f"a shape of {tuple(src_shape)} does not broadcast to {tuple(dst_shape)}")
    read, written = src.elements(core, int(np.prod(src_shape))), dst.elements(core, int(np.prod(dst_shape)), write=True)
    shapes = tuple(src_shape), tuple(dst_shape)
    return rearrangement(
        "Broadcast", [read], [written], dst.dtype.itemsize, lambda x: [np.broadcast_to(x.reshape(shapes[0]), shapes[1])]
    )
