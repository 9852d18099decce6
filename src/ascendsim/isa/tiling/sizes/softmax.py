"""Sizes for the softmax family. A call keeps some floats for each row that it works on at a time."""

from __future__ import annotations

import math

from ascendsim.isa.tiling.sizes.common import FLOAT, Shape, Sizes, exactly, leading
from ascendsim.machine.chips import Arch
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import round_up

LANES = 64  # floats in a repeat
TILE = 8  # rows in a basic block
_LONG_ROW = 1024  # a basic block of rows of this length takes a second repeat for each


def matrix(src_shape: Shape) -> tuple[int, int]:
    leading(src_shape, 1)
    if not math.prod(src_shape):
        raise ValueError(f"a shape of {list(src_shape)}, which has no elements")
    return math.prod(src_shape[:-1]), src_shape[-1]


def plain_row(width: int, type_size: int) -> int:
    """The floats for one row, as in the next four."""
    return BLOCK // type_size + width + LANES


def flash_row(width: int, type_size: int, is_update: bool) -> int:
    return 4 * (BLOCK // type_size) + 2 * width if is_update else plain_row(width, type_size)


def gradient_row(width: int, type_size: int, is_front: bool) -> int:
    more = BLOCK // 2 + 2 * width if type_size == 2 else 0 if is_front else BLOCK // type_size
    return plain_row(width, type_size) + more


def flash_v2_row(width: int, type_size: int, sum_type_size: int, *, basic: bool) -> int:
    block, widened = BLOCK // sum_type_size, type_size == 2
    return block + LANES + widened * width + (LANES * (width == _LONG_ROW) if basic else block * widened)


def flash_v3_row(width: int, sum_type_size: int) -> int:
    return 5 * (BLOCK // sum_type_size) + 2 * width + LANES


def fitting(rows: int, width: int) -> int:
    """A basic block is halved until one instruction can cover it."""
    while rows * width >= 256 * LANES:
        rows //= 2
    return rows


def _bytes(most: int, least: int) -> Sizes:
    return Sizes(FLOAT * most, FLOAT * least)


def _in_registers(rows: int, width: int, type_size: int, spare: int = TILE) -> Sizes:
    """Register code takes all rows at once."""

    def floats(beside: int) -> int:
        return rows * (beside + width) + 4 * LANES + round_up(rows, TILE)

    most, least = rows * plain_row(width, type_size), rows * (BLOCK // type_size + width)
    return _bytes(max(floats(TILE), most), max(floats(spare), least))


def softmax(arch: Arch, src_shape: Shape, type_size: int) -> Sizes:
    return flash(arch, src_shape, type_size, is_update=False)


def flash(arch: Arch, src_shape: Shape, type_size: int, is_update: bool) -> Sizes:
    rows, width = matrix(src_shape)
    if not arch.register_vectors:
        return _bytes(rows * flash_row(width, type_size, is_update), flash_row(width, type_size, is_update))
    if is_update:
        return _bytes(rows * plain_row(width, type_size), rows * (BLOCK // type_size + width))
    return _in_registers(rows, width, type_size)


def gradient(arch: Arch, src_shape: Shape, type_size: int, is_front: bool) -> Sizes:
    rows, width = matrix(src_shape)
    row = gradient_row(width, type_size, is_front)
    return _bytes(rows * row, round_up(rows, LANES) * (2 - is_front) if arch.register_vectors else row)


def flash_v2(
    arch: Arch,
    src_shape: Shape,
    type_size: int,
    sum_type_size: int,
    is_update: bool,
    is_basic_block: bool = False,
    is_flash_output_brc: bool = False,
) -> Sizes:
    rows, width = matrix(src_shape)
    whole_repeats = is_basic_block and width % LANES == 0
    basic = whole_repeats and rows % TILE == 0
    if arch.register_vectors and not is_update:
        return _in_registers(rows, width, sum_type_size, TILE // 2 if is_basic_block else TILE)
    row = flash_v2_row(width, type_size, sum_type_size, basic=basic)
    if arch.register_vectors:
        block, widened = BLOCK // sum_type_size, type_size == 2
        each = 2 * block + widened * (width + block * (sum_type_size != 2))
        least = round_up(rows, LANES) * (1 + widened) + rows * each
        return _bytes(least if rows <= 2 else rows * (row - LANES * (basic and width == _LONG_ROW)), least)
    at_a_time = min(BLOCK // type_size, rows) if is_flash_output_brc else TILE if whole_repeats else 1
    least = at_a_time * flash_v2_row(width, type_size, sum_type_size, basic=whole_repeats)
    return _bytes((fitting(rows, width) if basic else rows) * row, least)


def flash_v3(arch: Arch, src_shape: Shape, sum_type_size: int, is_update: bool) -> Sizes:
    rows, width = matrix(src_shape)
    if arch.register_vectors:
        return exactly(FLOAT * rows * (LANES + width + is_update * (BLOCK // sum_type_size)))
    return _bytes(rows * flash_v3_row(width, sum_type_size), flash_v3_row(width, sum_type_size))
