"""Top-k, and dav-3510's sort of plain values. The sort of records is among the basic instructions."""

from __future__ import annotations

from typing import Any

import numpy as np

from ascendsim.isa.basic.vector.sorting import RECORD_BYTES
from ascendsim.isa.basic.vector.type_sets import FLOATS, LONGS, REALS
from ascendsim.isa.declare import Types
from ascendsim.isa.dtypes import int32, uint32
from ascendsim.isa.library.declaring import REUSE, TMP, library_call
from ascendsim.isa.library.matrices import computed, reading, require, whole_blocks, writing
from ascendsim.isa.numbers.halves import Array
from ascendsim.isa.tensors import LocalTensor as Tensor
from ascendsim.isa.tiling.library import SortConfig, SortType, TopKAlgo, TopKConfig, TopKMode, TopKOrder, plain_record
from ascendsim.machine.chips import lacking
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction

plain_record("TopKInfo", "i:outter i:inner i:n", __name__)
_MERGED_AT_ONCE = 32


def _order(rows: Array, descending: bool) -> Array:
    """Equal values keep their order."""
    keys = (-rows if rows.dtype.kind == "f" else ~rows) if descending else rows
    return np.argsort(keys, axis=1, kind="stable")


@library_call(
    "template <typename T, bool isInitIndex = false, bool hasFinish = false, bool isReuseSource = false,"
    " TopKMode mode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig>"
    " void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex,"
    f" const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex, const LocalTensor<bool>& finish{TMP},"
    " int32_t k,"
    " const TopkTiling& unusedTiling, const TopKInfo& info, bool isLargest = true)",
    "topk",
    Types(FLOATS, REALS),
)
def top_k(
    core: Core,
    dst_value: Tensor,
    dst_index: Tensor,
    src: Tensor,
    src_index: Any,
    finish: Any,
    k: int,
    info: Any,
    is_largest: bool = True,
    is_init_index: bool = False,
    has_finish: bool = False,
    mode: TopKMode = TopKMode.TOPK_NORMAL,
    temp_buffer: None = None,
    config: TopKConfig | None = None,
) -> Instruction | None:
    """Normal mode pads each row of results to whole blocks. A finished row gets the index n throughout.

    NaN comes first in either order. Results are sorted even if the config does not ask for that.
    """
    rows, small, config = info.outter or 1, mode == TopKMode.TOPK_NSMALL, config or TopKConfig()
    require(1 <= k <= info.n, f"TopK of {k} out of {info.n}")
    require(
        config == TopKConfig() or core.arch.extended_library,
        lacking("TopK with a TopKConfig", "extended_library", core.chip),
    )
    require(src.dtype in FLOATS or config.algo == TopKAlgo.RADIX_SELECT, f"TopK of {src.dtype} needs RADIX_SELECT")
    descending = is_largest if config.order == TopKOrder.UNSET else config.order == TopKOrder.LARGEST
    reads = [reading(core, src, rows, info.n, info.inner)]
    reads += [reading(core, src_index, rows if small else 1, info.n, info.inner)] if is_init_index else []
    reads += [reading(core, finish, rows, 1)] if has_finish else []
    writes = [writing(core, each, rows, k if small else whole_blocks(k, each.dtype)) for each in (dst_value, dst_index)]

    def formula(x: Array, *more: Array) -> tuple[Array, Array]:
        order = _order(x, descending)
        nans_first = np.argsort(np.take_along_axis(x == x, order, 1), axis=1, kind="stable")
        order = np.take_along_axis(order, nans_first[:, :k], 1)
        indices = np.take_along_axis(np.broadcast_to(more[0], x.shape), order, 1) if is_init_index else order
        return np.take_along_axis(x, order, 1), np.where(more[-1], info.n, indices) if has_finish else indices

    return computed("TopK", reads, writes, formula)


_SORT = f"{REUSE}, const SortConfig& config = DEFAULT_SORT_CONFIG> void Sort"
_SORTED = Types((), REALS)


@library_call(
    f"template <typename T, typename U, {_SORT}(const LocalTensor<T>& dst, const LocalTensor<U>& dstIndex,"
    f" const LocalTensor<T>& src, const LocalTensor<U>& srcIndex{TMP}, uint32_t count)",
    "sort",
    _SORTED,
)
def sort(
    core: Core, dst: Tensor, dst_index: Any, src: Tensor, src_index: Any, count: int, config: SortConfig | None = None
) -> Instruction | None:
    config, index_types = config or SortConfig(), (uint32, int32, *LONGS)
    merges, descending = config.type == SortType.MERGE_SORT, config.is_descend
    if merges:
        require(src.dtype in FLOATS, f"MERGE_SORT takes float16 or float32, not {src.dtype}")
        require(count % _MERGED_AT_ONCE == 0, f"MERGE_SORT of {count} elements, which is no multiple of 32")
        dst.region(core, count * RECORD_BYTES, write=True)  # it must have room for records
    if dst_index is not None:
        allowed = index_types[:1] if merges or src_index is None else index_types
        require(dst_index.dtype in allowed, f"indices of {dst_index.dtype}; this Sort takes {allowed}")
    reads = [reading(core, each, 1, count) for each in (src, src_index) if each is not None]
    writes = [writing(core, each, 1, count) for each in (dst, dst_index) if each is not None]

    def formula(x: Array, indices: Array | None = None) -> tuple[Array, ...]:
        order = _order(x, descending)[0]
        return (x[0, order], order if indices is None else indices[0, order])[: len(writes)]

    return computed("Sort", reads, writes, formula)


@library_call(
    f"template <typename T, {_SORT}(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dstIndex,"
    f" const LocalTensor<T>& src{TMP}, uint32_t count)",
    "sort",
    _SORTED,
)
def sort_with_places(
    core: Core, dst: Tensor, dst_index: Tensor, src: Tensor, count: int, config: SortConfig | None = None
) -> Instruction | None:
    return sort(core, dst, dst_index, src, None, count, config)


@library_call(
    f"template <typename T, {_SORT}(const LocalTensor<T>& dst, const LocalTensor<T>& src{TMP}, uint32_t count)",
    "sort",
    _SORTED,
)
def sort_values(
    core: Core, dst: Tensor, src: Tensor, count: int, config: SortConfig | None = None
) -> Instruction | None:
    return sort(core, dst, None, src, None, count, config)
