"""Sizes for the calls that reduce, scan or sort along an axis."""

from __future__ import annotations

import math

from ascendsim.isa.dtypes import DataType, int32, uint8
from ascendsim.isa.tiling.library import ReducePattern, SortConfig, SortType, TopKConfig, TopKMode
from ascendsim.isa.tiling.sizes.common import FLOAT, REPEAT, Shape, Sizes, exactly, leading
from ascendsim.machine.chips import Arch
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import ceil_div, round_up

_PAIR, _INDEX, _PROPOSAL_FIELDS = 8, 4, 8  # a sorted record is a score and an index, or a region proposal


def _folded(length: int, *, halves: bool) -> int:
    """What is left of an axis after the first fold: the largest power of two in it, or half if that is all of it."""
    power = 1 << max(length, 1).bit_length() - 1
    return power // 2 if power == length and halves else power


def reduction(kind: str, src_shape: Shape, data_type: DataType, pattern: ReducePattern, is_reuse_source: bool) -> Sizes:
    rows, width = leading(src_shape, 2)
    by_row = pattern == ReducePattern.AR
    if by_row and kind in ("Any", "All") and data_type is uint8:
        return exactly(2 * round_up(width, BLOCK) + rows * BLOCK)
    if is_reuse_source:
        return exactly(REPEAT * (by_row and kind == "Prod"))
    size = FLOAT if kind in ("Sum", "Mean") else data_type.itemsize
    if not by_row:
        return exactly(_folded(rows, halves=rows > 1) * round_up(width * size, BLOCK))
    folded = size * _folded(width, halves=rows > 1)
    if kind in ("Sum", "Mean"):
        return exactly(rows * folded if width * size > REPEAT else 0)
    if kind == "Prod":
        return exactly(max(folded, BLOCK) + rows * BLOCK + REPEAT)
    return exactly(rows * (0 if width * size <= BLOCK else BLOCK if width * size < REPEAT else REPEAT))


def row_sum(n: int, type_size: int) -> Sizes:
    return exactly(round_up(ceil_div(n * type_size, REPEAT) * type_size, BLOCK))


def row_mean(n: int, type_size: int, sum_type_size: int) -> Sizes:
    widens = (type_size, sum_type_size) == (2, FLOAT)
    repeats = ceil_div(n * (FLOAT if widens else type_size), REPEAT)
    return exactly(round_up(repeats, BLOCK) + widens * FLOAT * round_up(n, BLOCK // type_size))


def xor_sum(src_shape: Shape, type_size: int, is_reuse_source: bool) -> Sizes:
    return exactly((3 - is_reuse_source) * max(math.prod(src_shape) * type_size, REPEAT))


def running_sums(src_shape: Shape, type_size: int, is_last_axis: bool) -> Sizes:
    rows, width = leading(src_shape, 2)
    if not is_last_axis:
        return exactly(FLOAT * rows * width * (type_size == 2))
    row = width * type_size * (3 if type_size == 2 else 2)
    return Sizes(round_up(rows, 16) * row, 16 * row)


def concat(arch: Arch, elem_count: int, type_size: int) -> int:
    return elem_count * _PROPOSAL_FIELDS * type_size if arch.older_library else 0


def sort_records(arch: Arch, elem_count: int, type_size: int) -> int:
    return concat(arch, elem_count, type_size) or elem_count * (_PAIR if type_size == FLOAT else 4 * type_size)


def sort(
    src_shape: Shape, value_type: DataType, index_type: DataType, is_reuse_source: bool, config: SortConfig
) -> Sizes:
    if config.type == SortType.MERGE_SORT:
        return exactly(_PAIR * math.prod(src_shape))
    makes_indices = config.has_dst_index and not config.has_src_index
    copied = 0 if is_reuse_source else value_type.itemsize + index_type.itemsize * config.has_src_index
    each = 7 - 2 * makes_indices if value_type.itemsize == 1 else 7 + copied + _INDEX * makes_indices
    return exactly(each * round_up(math.prod(src_shape), BLOCK) + 2 * REPEAT)


def top_k(
    arch: Arch, inner: int, outter: int, is_init_index: bool, mode: TopKMode, is_largest: bool, type_size: int
) -> Sizes:
    small = mode == TopKMode.TOPK_NSMALL
    count = inner * outter if small else inner
    if arch.sorts_proposals:
        return exactly(count * (2 * _PROPOSAL_FIELDS * type_size + (0 if small else _INDEX)))
    size = count * (_PAIR * (1 if small else 2) + (0 if is_init_index else _INDEX))
    return exactly(
        size + 2 * BLOCK + (0 if is_largest else FLOAT * count) if small and not arch.register_vectors else size
    )


def top_k_by_radix(
    inner: int,
    outter: int,
    k: int,
    is_reuse_source: bool,
    is_init_index: bool,
    mode: TopKMode,
    is_largest: bool,
    data_type: DataType,
    config: TopKConfig,
) -> Sizes:
    size = data_type.itemsize
    work = size * (max(inner, REPEAT) if size == 8 else inner) + max(_INDEX * inner, 2 * REPEAT)
    if not is_reuse_source and not (data_type.name.startswith("uint") and is_largest):
        work += size * inner  # the keys, turned so that they order as unsigned numbers
    if not is_init_index:
        work += _INDEX * inner * (outter if mode == TopKMode.TOPK_NSMALL else 1)
    if config.sorted:
        work += sort([k], data_type, int32, False, SortConfig(has_src_index=True, has_dst_index=True)).least
    return exactly(work)
