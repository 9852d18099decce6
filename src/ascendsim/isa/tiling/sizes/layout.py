"""Sizes for the calls that move or choose elements."""

from __future__ import annotations

import math

from ascendsim.isa.positions import DataFormat
from ascendsim.isa.tiling.sizes.common import REPEAT, Shape, Sizes, exactly, leading
from ascendsim.machine.chips import Arch
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import ceil_div, round_up

_SIDE = 16  # of a fractal
_THROUGH_A_STRIP, _THROUGH_TWO_FRACTALS = (1, 2), (3, 4, 5, 6)  # values of TransposeType


def broadcast(arch: Arch, src_shape: Shape, dst_shape: Shape, type_size: int) -> Sizes:
    counts = math.prod(src_shape), math.prod(dst_shape)
    as_halves = sum(2 * round_up(count, _SIDE) for count in counts) if type_size == 1 else 0
    if counts[0] in (1, counts[1]):
        return exactly(as_halves and as_halves + BLOCK)
    if arch.register_vectors:
        return exactly(0)
    if leading(src_shape, 2)[1] != 1:
        return exactly(as_halves + BLOCK)
    type_size = max(type_size, 2)  # bytes are broadcast as halves
    (rows, width), block = leading(dst_shape, 2), BLOCK // type_size
    if arch.older_library:
        most, least = BLOCK + rows * width * type_size, BLOCK * (1 + ceil_div(width, 8))
    else:
        padded_row = round_up(width, block) * type_size if width % block else 0
        most, least = round_up(rows, 8) * BLOCK + rows * padded_row, block * (BLOCK + padded_row)
    return Sizes(most + as_halves, least + as_halves)


def pad(src_shape: Shape) -> Sizes:
    step = 2 * _SIDE * BLOCK
    return Sizes(ceil_div(math.prod(leading(src_shape, 2)), _SIDE) * step, step)


def unpad(arch: Arch, src_shape: Shape) -> Sizes:
    return pad(src_shape) if arch.older_library else exactly(0)


def transpose(src_shape: Shape, type_size: int, transpose_type: int) -> Sizes:
    fractal = _SIDE * _SIDE * type_size
    if transpose_type in _THROUGH_A_STRIP:
        return Sizes(ceil_div(leading(src_shape, 3)[2], _SIDE) * fractal, fractal)
    return exactly(2 * fractal * (transpose_type in _THROUGH_TWO_FRACTALS))


def trans_data(src_format: DataFormat, src_shape: Shape, dst_format: DataFormat, dst_shape: Shape) -> Sizes:
    """Of 16-bit elements."""
    formats = DataFormat(src_format), DataFormat(dst_format)
    n, c, d, h, w = leading(src_shape if formats[0] is DataFormat.NCDHW else dst_shape, 5)
    channel, all_c, all_n = 2 * d * round_up(h * w, _SIDE), round_up(c, _SIDE), round_up(n, _SIDE)
    match formats:
        case DataFormat.NCDHW, DataFormat.NDC1HWC0:
            return exactly((all_c + 1) * channel)
        case DataFormat.NDC1HWC0, DataFormat.NCDHW:
            return exactly(all_c * channel + 2 * REPEAT)
        case DataFormat.NCDHW, DataFormat.FRACTAL_Z_3D:
            return exactly(all_n * all_c * channel + max(c * channel, 2 * d * h * w * all_n))
        case DataFormat.FRACTAL_Z_3D, DataFormat.NCDHW:
            return exactly(all_n * all_c * channel * (1 if (n, c) == (all_n, all_c) else 2))
    raise ValueError(f"TransData does not turn {formats[0].name} into {formats[1].name}")


def select(src0_shape: Shape, src1_shape: Shape, mask_shape: Shape, mask_type_size: int, is_reuse_mask: bool) -> Sizes:
    shape = src1_shape if math.prod(src0_shape) == 1 else src0_shape
    leading(shape, 1), leading(mask_shape, 1)
    count, trims_mask = math.prod(shape), 1 < mask_shape[-1] != shape[-1] and not is_reuse_mask
    mask = round_up(count * mask_type_size, BLOCK) if trims_mask else 0
    return Sizes(*(2 * max(round_up(each, BLOCK), REPEAT) + 2 * REPEAT + mask for each in (count, min(count, 4096))))
