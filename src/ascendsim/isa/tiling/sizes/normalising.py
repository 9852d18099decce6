"""Sizes for the normalisations. Most keep two or three copies of their rows as floats, and each row's statistics."""

from __future__ import annotations

import math

from ascendsim.isa.tiling.sizes.common import FLOAT, REPEAT, Shape, Sizes, exactly, leading
from ascendsim.machine.chips import Arch
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import ceil_div, round_up

_LANES = REPEAT // FLOAT


def _floats(count: int) -> int:
    return round_up(count * FLOAT, BLOCK)


def _copies(type_size: int, is_reuse_source: bool) -> int:
    return 2 if is_reuse_source and type_size == FLOAT else 3


def _require_basic_block(shape: Shape, fits: bool) -> None:
    if not fits:
        raise ValueError(f"a shape of {list(shape)}, which is no basic block")


def layer_norm(src_shape: Shape, type_size: int, is_reuse_source: bool) -> Sizes:
    batch, length, width = leading(src_shape, 3)
    copies, statistics = _copies(type_size, is_reuse_source), 2 * _floats(batch * length)
    return Sizes(copies * _floats(batch * length * width) + statistics, copies * _floats(width) + statistics)


def deep_norm(src_shape: Shape, type_size: int, is_reuse_source: bool, is_basic_block: bool) -> Sizes:
    batch, length, width = leading(src_shape, 3)
    _require_basic_block(src_shape, not is_basic_block or (width > 0 and width % _LANES == batch * length % 8 == 0))
    return layer_norm(src_shape, type_size, is_reuse_source)


def rms_norm(src_shape: Shape, type_size: int, is_basic_block: bool = False) -> Sizes:
    batch, length, width = leading(src_shape, 3)
    _require_basic_block(src_shape, not is_basic_block or (width < 2048 and width % _LANES == batch * length % 8 == 0))
    rows, row = batch * length, width * (2 if type_size == 2 else 1)
    return Sizes(FLOAT * (rows * row + round_up(rows, BLOCK // type_size)), FLOAT * row + BLOCK)


def batch_norm(src_shape: Shape, original_shape: Shape, type_size: int, is_basic_block: bool = False) -> Sizes:
    batch, columns = leading(original_shape, 3)[0], math.prod(leading(src_shape, 3)[1:])
    _require_basic_block(src_shape, not is_basic_block or columns % _LANES == batch % 8 == 0)
    at_a_time = _LANES if is_basic_block else 16 if type_size == 2 else 8
    return Sizes(*(3 * _floats(batch * each) + 2 * _floats(columns) for each in (columns, at_a_time)))


def group_norm(src_shape: Shape, type_size: int, is_reuse_source: bool, group_num: int) -> Sizes:
    batch, channels, height, width = leading(src_shape, 4)
    if not group_num or channels % group_num:
        raise ValueError(f"{channels} channels do not make {group_num} groups")
    plane = _copies(type_size, is_reuse_source) * FLOAT * round_up(height * width, BLOCK // type_size)
    return Sizes(*(plane * each + 2 * _floats(batch * group_num) for each in (batch * channels, channels // group_num)))


def layer_norm_gradient(arch: Arch, src_shape: Shape, type_size: int, is_reuse_source: bool) -> Sizes:
    batch, length, width = leading(src_shape, 3)
    if arch.register_vectors:
        return exactly(0 if is_reuse_source and type_size == FLOAT else 2 * _floats(width))
    row = (9 if type_size == 2 else 4 if is_reuse_source else 6) * width * type_size
    return Sizes(row * max(batch * length, width), row * min(batch * length, width))


def beta_gradient(src_shape: Shape, type_size: int) -> Sizes:
    batch, length, width = leading(src_shape, 3)
    row = (4 if type_size == 2 else 2) * FLOAT * width
    return Sizes(batch * length * row, row)


def normalize(arch: Arch, src_shape: Shape, gamma_type_size: int, type_size: int) -> Sizes:
    if arch.register_vectors:
        return exactly(0)
    rows, width = leading(src_shape, 2)
    row = _floats(round_up(width, BLOCK // type_size))
    return Sizes(2 * row * (1 + round_up(rows, 8)), max(_floats(rows), row * (2 if gamma_type_size == FLOAT else 4)))


def separate_layer_norm(arch: Arch, src_shape: Shape, type_size: int, is_compute_rstd: bool) -> Sizes:
    """The form of LayerNorm that takes a shape of [A, R]."""
    rows, _ = leading(src_shape, 2)
    if arch.register_vectors:
        return exactly(FLOAT * (round_up(ceil_div(src_shape[-1], _LANES), 2 * _LANES) + rows * (2 - is_compute_rstd)))
    most, least = normalize(arch, src_shape, type_size, type_size)
    return Sizes(most + _floats(rows), least + _floats(rows))


def welford_update(arch: Arch, src_shape: Shape, type_size: int, is_reuse_source: bool) -> Sizes:
    if arch.register_vectors:
        return exactly(0)
    least = REPEAT * (3 if type_size == 2 else 2 - is_reuse_source)
    return Sizes(ceil_div(math.prod(leading(src_shape, 2)), _LANES) * least, least)


def welford_finalize(arch: Arch, src_shape: Shape) -> Sizes:
    (width,) = leading(src_shape, 1)
    if arch.register_vectors:
        folded = (1 << src_shape[-1].bit_length()) // 2
        return exactly(FLOAT * (src_shape[-1] + round_up(folded // _LANES, 2 * _LANES)))
    return Sizes(2 * REPEAT + 2 * FLOAT * max(width, _LANES), 4 * REPEAT)
