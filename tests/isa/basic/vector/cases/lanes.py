"""The reference's description of masks and strides, element by element, and data to test with."""

import ml_dtypes
import numpy as np
from helpers.operation_table import blank

F16, F32, BF16 = np.float16, np.float32, ml_dtypes.bfloat16
I8, I16, I32, I64 = np.int8, np.int16, np.int32, np.int64
U8, U16, U32, U64 = np.uint8, np.uint16, np.uint32, np.uint64
BITS = [0x69A5_0000_FFFF_8001, 0x0000_00F0_0000_0003]
OLD, NEW = (2201,), (3510,)


def name_of(dtype):
    return np.dtype(dtype).name


def data(dtype, count, seed=0, low=-9, high=9):
    """Numbers that differ by position, and by `seed`."""
    values = np.random.default_rng(seed).uniform(max(low, 1) if np.dtype(dtype).kind == "u" else low, high, count)
    if np.dtype(dtype).kind == "c":
        return (values + 1j * values[::-1]).astype(dtype)
    return (np.where(abs(values) < 1, 3, values) if np.dtype(dtype).kind in "iu" else values).astype(dtype)


def active(mask, width):
    """The lanes of a repeat that a mask leaves on."""
    if isinstance(mask, int):
        return list(range(min(mask, width)))
    return [lane for lane in range(width) if mask[lane // 64] >> lane % 64 & 1]


def places(dtype, mask, repeats, block_stride=1, repeat_stride=8, width=None):
    """The index in its tensor of each active lane's element."""
    per_block = 32 // np.dtype(dtype).itemsize
    lanes = active(mask, width or 8 * per_block)
    return np.array(
        [
            (repeat * repeat_stride + lane // per_block * block_stride) * per_block + lane % per_block
            for repeat in range(repeats)
            for lane in lanes
        ]
    )


def written(dtype, count, where, values):
    """A blank destination after `values` went to `where`."""
    result = blank(dtype, count)
    result[where] = values
    return result
