"""Undefined bytes: computing on them is silent, using the result is not."""

import numpy as np
import pytest
from helpers.kernels import expecting, gm, order, ub

from ascendsim import asc

N = 64
X = np.arange(N, dtype=np.float32) - 9


@asc.jit
def with_padding(x, y, case: asc.ConstExpr[str]):
    tile, total, work = ub(x.dtype, 0, N), ub(x.dtype, 1024, 8), ub(x.dtype, 2048, N)
    asc.data_copy(tile, gm(x), 40)
    order("MTE2_V")
    asc.muls(tile, tile, 2.0, N)  # ~ sums_padding, reads_padding: uninitialized; stores_padding: warning uninitialized
    asc.reduce_sum(total, tile, work, N if case == "sums_padding" else 40)
    asc.adds(tile, tile, total.get_value(0), N)  # ~ sums_padding: uninitialized
    tile.get_value(40 if case == "reads_padding" else 39)  # ~ reads_padding: uninitialized
    order("V_MTE3")
    asc.data_copy(gm(y), tile, N if case == "stores_padding" else 40)


@pytest.mark.parametrize("case", ["clean", "sums_padding", "reads_padding", "stores_padding"])
def test_padding_is_harmless_until_it_is_used(case):
    y = np.zeros(N, np.float32)
    with expecting(__file__, case):
        with_padding[1](X, y, case)
    if case == "clean":
        np.testing.assert_array_equal(y[:40], 2 * X[:40] + 2 * X[:40].sum())
    elif case == "stores_padding":
        assert np.isnan(y[40:]).all()


@asc.jit
def fill_all_but(buffer, skipped: int):
    for index in range(N):
        if index != skipped:
            gm(buffer).set_value(index, index)


@asc.jit
def sum_all(buffer, y):
    tile, total, work = ub(y.dtype, 0, N), ub(y.dtype, 1024, 8), ub(y.dtype, 2048, N)
    asc.data_copy(tile, gm(buffer), N)
    order("MTE2_V")
    asc.reduce_sum(total, tile, work, N)
    gm(y).set_value(0, total.get_value(0))  # ~ skipped_element: uninitialized


@pytest.mark.parametrize("case", ["clean", "skipped_element"])
def test_an_element_that_an_earlier_kernel_skipped(case):
    y = np.zeros(1, np.float32)
    with expecting(__file__, case) as machine:
        buffer = machine.empty(N)  # ~ skipped_element: uninitialized
        fill_all_but[1](buffer, 17 if case == "skipped_element" else -1)
        sum_all[1](buffer, y)
    assert y[0] == N * (N - 1) / 2 if case == "clean" else np.isnan(y[0])


@asc.jit
def read_slack(x, y, count: int):
    tile = ub(x.dtype, 0, N)
    asc.data_copy(tile, gm(x), count)  # ~ past_the_slack: out-of-bounds
    gm(y).set_value(0, tile.get_value(2))


@pytest.mark.parametrize(("case", "count"), [("clean", 16), ("past_the_slack", 24)])
def test_a_read_within_the_documented_slack(case, count):
    y = np.zeros(1, np.float32)
    with expecting(__file__, case):
        read_slack[1](X[:3].copy(), y, count)
    assert y[0] == X[2]


def test_large_fresh_memory_is_nan_and_stays_sparse():
    with expecting(__file__, "", allow=["uninitialized"]) as machine:
        huge, y = machine.empty(1 << 33, np.float32), np.zeros(1, np.float32)
        read_slack[1](asc.GlobalAddress(huge.address, asc.float32) + (1 << 32), y, 8)
    assert np.isnan(y[0])


@asc.jit
def combine_masks(x, y, case: asc.ConstExpr[str]):
    tile, bits = ub(x.dtype, 0, N), ub(asc.uint8, 1024, 32)
    words = bits.reinterpret_cast(asc.uint16)
    asc.data_copy(tile, gm(x), 40)
    order("MTE2_V")
    asc.compare_scalar(bits, tile, 0.0, asc.CMPMODE.GE, N)  # ~ mask_padding: uninitialized
    asc.bitwise_and(words, words, words, 4)
    gm(y).set_value(0, bits.get_value(5 if case == "mask_padding" else 4))  # ~ mask_padding: uninitialized


@pytest.mark.parametrize("case", ["clean", "mask_padding"])
def test_a_bitwise_operation_keeps_the_defined_byte_of_a_word(case):
    y = np.zeros(1, np.uint8)
    with expecting(__file__, case):
        combine_masks[1](X, y, case)
    assert case != "clean" or y[0] == 0xFF


@asc.jit
def subtract_from_itself(y, case: asc.ConstExpr[str]):
    tile = ub(y.dtype, 0, N)
    asc.sub(tile, tile, tile, N)  # ~ floats: uninitialized
    gm(y).set_value(0, tile.get_value(3))  # ~ floats: uninitialized


@pytest.mark.parametrize(("case", "dtype"), [("clean", np.int32), ("floats", np.float32)])
def test_an_integer_less_itself_is_defined(case, dtype):
    y = np.ones(1, dtype)
    with expecting(__file__, case):
        subtract_from_itself[1](y, case)
    assert y[0] == 0 if case == "clean" else np.isnan(y[0])
