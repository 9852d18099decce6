"""The cube's arithmetic. Every input type is exact in float32, in which products are summed."""

from __future__ import annotations

from enum import Enum, auto
from functools import cache

import numpy as np
from threadpoolctl import LibController, ThreadpoolController

from ascendsim.isa.basic.copy.grids import Array
from ascendsim.isa.dtypes import DataType, bfloat16, float8_e8m0, float16, float32, hifloat8, int32
from ascendsim.isa.numbers.conversions import RoundMode, convert
from ascendsim.isa.numbers.formats import decode as decode_exactly
from ascendsim.isa.numbers.halves import widen
from ascendsim.machine.chips import Arch

_EXACT_TERMS = 1024  # this many products of two int8 sum to no more than 2**24
_INT32 = np.iinfo(np.int32)


class Ties(Enum):
    EVEN = auto()
    ZERO = auto()
    AWAY = auto()


def decode(raw: Array, dtype: DataType) -> Array:
    """The bytes along the last axis as float32 numbers."""
    raw = np.ascontiguousarray(raw)
    if dtype is float32:
        return raw.view(np.float32)
    if dtype is float16:
        return widen(raw.reshape(-1).view(np.float16)).reshape(*raw.shape[:-1], -1)
    if dtype is bfloat16:
        return raw.view(dtype.numpy).astype(np.float32)
    return np.asarray(_numbers(dtype).take(raw, axis=0, mode="wrap").reshape(*raw.shape[:-1], -1))


def scales_of(raw: Array) -> Array:
    return decode(raw, float8_e8m0)


def narrow(values: Array, target: DataType, *, hybrid: bool = False) -> Array:
    """8-bit floats saturate; the wider ones overflow to infinity."""
    if target is float32:
        return values
    mode = RoundMode.CAST_HYBRID if hybrid else RoundMode.CAST_ROUND if target is hifloat8 else RoundMode.CAST_RINT
    return convert(values, float32, target, mode, target.bits == 8).reshape(values.shape)


def multiply(left: Array, right: Array, result: DataType) -> Array:
    """For int32 results, the exact sums as floats."""
    if result is int32 and left.shape[-1] > _EXACT_TERMS:
        left, right = left.astype(np.float64), right.astype(np.float64)
    # Only here, since a Python host that embeds the machine shares NumPy with it.
    widths = [(pool, pool.num_threads) for pool in _blas_pools()]
    try:
        for pool, _ in widths:
            pool.set_num_threads(1)
        return np.asarray(left @ right)
    finally:
        for pool, width in widths:
            pool.set_num_threads(width)


@cache
def _blas_pools() -> list[LibController]:
    """BLAS's threads spin between small products, which on a busy computer costs many times the work."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def accumulate(target: Array, product: Array, start: Array | None = None) -> None:
    if target.dtype == np.int32:
        target[...] = product if start is None else np.clip(start + product.astype(np.int64), _INT32.min, _INT32.max)
    elif start is None:
        target[...] = product
    else:
        np.add(start, product, out=target)


def expand_sparse(dense: Array, packed: Array) -> Array:
    """Each pair of a row's elements goes to two of four places: the first by its 2-bit index, the second by its + 1."""
    pairs = dense.reshape(len(dense), -1, 2)
    indices = (packed[..., None] >> np.arange(0, 8, 2) & 3).reshape(len(dense), -1, 2)[:, : pairs.shape[1]]
    places = (indices + np.arange(2))[..., None] == np.arange(4)
    return np.asarray((pairs[..., None] * places).sum(2).reshape(len(dense), -1))


def round_to_hf32(values: Array, arch: Arch, ties: Ties) -> Array:
    dropped = 23 - arch.hf32_fraction_bits
    bits = np.ascontiguousarray(values).view(np.uint32)
    nudge = (1 << dropped - 1) - 1 + (bits >> dropped & 1 if ties is Ties.EVEN else int(ties is Ties.AWAY))
    return np.where(np.isfinite(values), ((bits + nudge) >> dropped << dropped).view(np.float32), values)


@cache
def _numbers(dtype: DataType) -> Array:
    """For each byte, the one or two numbers in it."""
    return np.asarray(decode_exactly(np.arange(256, dtype=np.uint8).view(dtype.numpy), dtype), np.float32).reshape(
        256, -1
    )
