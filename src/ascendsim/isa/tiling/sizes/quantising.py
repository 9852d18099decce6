"""Sizes for the quantisation calls."""

from __future__ import annotations

import math

from ascendsim.isa.dtypes import DataType, float16
from ascendsim.isa.tiling.sizes.common import FLOAT, REPEAT, Factors, Shape, Sizes, exactly, leading
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import round_up

_BESIDE_SCALES = (REPEAT + BLOCK) // FLOAT  # floats that dequantisation takes besides its rows and scales


def quantise(src_shape: Shape) -> Sizes:
    return Sizes(round_up(max(2 * math.prod(src_shape), 2 * REPEAT), BLOCK), 2 * REPEAT)


def _rows(src_shape: Shape) -> tuple[int, int]:
    if len(src_shape) not in (1, 2):
        raise ValueError(f"a shape of {list(src_shape)}, where 1 or 2 dimensions are needed")
    return math.prod(src_shape[:-1]), src_shape[-1]


def dequantise(src_shape: Shape) -> Sizes:
    rows, width = _rows(src_shape)
    return Sizes(*(FLOAT * ((each + 1) * width + _BESIDE_SCALES) for each in (rows, 1)))


def dequantise_factors(src_shape: Shape) -> Factors:
    _, width = _rows(src_shape)
    return Factors(1, _BESIDE_SCALES + width) if len(src_shape) == 2 else Factors(2, _BESIDE_SCALES)


def antiquantise_factors(
    src_shape: Shape, scale_shape: Shape, is_transpose: bool, input_data_type: DataType, output_data_type: DataType
) -> Factors:
    scales = math.prod(scale_shape)
    if input_data_type.is_float() and input_data_type.bits == 4:
        return Factors(0, 2 * round_up(scales, BLOCK) * is_transpose)
    if output_data_type is float16:
        return Factors(0)
    if scales == 1:
        return Factors(1)
    return Factors(0, FLOAT * (80 * scales if is_transpose else 2 * scales + 64 * leading(src_shape, 1)[0]))


def antiquantise(
    src_shape: Shape, scale_shape: Shape, is_transpose: bool, input_data_type: DataType, output_data_type: DataType
) -> Sizes:
    nodes, extra = antiquantise_factors(src_shape, scale_shape, is_transpose, input_data_type, output_data_type)
    return Sizes(FLOAT * math.prod(src_shape), FLOAT * REPEAT) if nodes else exactly(extra)
