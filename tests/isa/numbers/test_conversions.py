import ml_dtypes
import numpy as np
import pytest

from ascendsim.isa import dtypes as t
from ascendsim.isa.numbers import arithmetic
from ascendsim.isa.numbers.conversions import RoundMode, convert
from ascendsim.isa.numbers.formats import decode, encode

DIRECTED = [mode for mode in RoundMode if mode not in (RoundMode.CAST_NONE, RoundMode.CAST_HYBRID, RoundMode.UNKNOWN)]


def every_pattern(dtype):
    return np.arange(1 << 8 * dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype.numpy)


def pick_neighbour(values, grid, odd, mode):
    """Rounding by its definition: a choice between the two numbers of the sorted grid that enclose each value."""
    above = np.searchsorted(grid, values)
    below = np.where(grid[above] == values, above, above - 1)
    lead = (values - grid[below]) - (grid[above] - values)
    up = {
        RoundMode.CAST_RINT: (lead > 0) | (lead == 0) & odd[below],
        RoundMode.CAST_ROUND: (lead > 0) | (lead == 0) & (values > 0),
        RoundMode.CAST_FLOOR: False,
        RoundMode.CAST_CEIL: True,
        RoundMode.CAST_TRUNC: values < 0,
        RoundMode.CAST_ODD: odd[above],
    }[mode]
    return grid[np.where(up, above, below)]


@pytest.mark.parametrize("mode", DIRECTED)
@pytest.mark.parametrize(
    "target", [t.float16, t.bfloat16, t.float8_e4m3, t.float8_e5m2, t.float4_e2m1, t.float4_e1m2, t.int8, t.int4]
)
def test_each_mode_picks_the_right_neighbour(target, mode):
    with np.errstate(invalid="ignore"):
        numbers = decode(every_pattern(target), target).astype(np.float64)
    grid = np.unique(numbers[np.isfinite(numbers)])
    odd = (np.arange(len(grid)) - np.searchsorted(grid, 0)) % 2 == 1
    between = [grid[:-1] + np.diff(grid) * part for part in (0, 0.25, 0.5, 0.75)]
    values = np.concatenate(between).astype(np.float32)
    result = decode(convert(values, t.float32, target, mode), target)
    np.testing.assert_array_equal(result, pick_neighbour(values.astype(np.float64), grid, odd, mode))


def test_hifloat8_has_the_documented_values_and_rounds_ties_away():
    values = decode(np.arange(256, dtype=np.uint8), t.hifloat8)
    assert (values[0b0_01_01_110], values[1], values[0x6E], values[0x6F]) == (14, 2.0**-22, 32768, np.inf)
    assert np.isnan(values[0x80]) and len(np.unique(values)) == 256
    np.testing.assert_array_equal(encode(values, t.hifloat8), np.arange(256))
    grid = np.sort(values[np.isfinite(values)])
    between = np.concatenate([grid[:-1] + np.diff(grid) * part for part in (0.25, 0.5, 0.75)]).astype(np.float32)
    result = decode(convert(between, t.float32, t.hifloat8, RoundMode.CAST_ROUND), t.hifloat8)
    np.testing.assert_array_equal(
        result, pick_neighbour(between, grid, np.zeros(len(grid), bool), RoundMode.CAST_ROUND)
    )


def test_hybrid_rounding_is_nearly_unbiased_far_from_one():
    values = np.random.default_rng(0).uniform(1024, 1100, 20000).astype(np.float32)
    result = decode(convert(values, t.float32, t.hifloat8, RoundMode.CAST_HYBRID), t.hifloat8)
    assert set(result) == {1024, 1536} and abs(result.mean() - values.mean()) < 5


def test_four_bit_floats_match_ml_dtypes():
    codes = np.arange(16, dtype=np.uint8)
    expected = codes.view(ml_dtypes.float4_e2m1fn).astype(np.float32)
    np.testing.assert_array_equal(decode(codes[0::2] | codes[1::2] << 4, t.float4_e2m1), expected)


@pytest.mark.parametrize(
    ("source", "values", "target", "mode", "saturate", "expected"),
    [
        (t.float32, [1e9, -np.inf, np.nan, 65519], t.float16, "RINT", False, [np.inf, -np.inf, np.nan, 65504]),
        (t.float32, [1e9, -np.inf, np.nan], t.float16, "RINT", True, [65504, -65504, 0]),
        (t.float32, [1e9, -1e9, np.inf], t.float16, "FLOOR", False, [65504, -np.inf, np.inf]),
        (t.float32, [500, -500], t.float8_e4m3, "RINT", True, [448, -448]),
        (t.float32, [500], t.float8_e4m3, "RINT", False, [np.nan]),
        (t.float16, [257, -1, np.inf, np.nan], t.uint8, "RINT", True, [255, 0, 255, 0]),
        (t.float16, [257, -1, np.inf, np.nan], t.uint8, "RINT", False, [1, 255, 255, 0]),
        (t.float32, [2.0**63, -1e30, 2.0**40], t.int64, "RINT", True, [2**63 - 1, -(2**63), 2**40]),
        (t.int32, [70000, -70000, 5], t.int16, "NONE", True, [32767, -32768, 5]),
        (t.int32, [65537, -1], t.uint16, "NONE", False, [1, 65535]),
        (t.int16, [-5, 7], t.uint32, "NONE", True, [0, 7]),
        (t.int32, [2**25 + 3], t.float32, "FLOOR", False, [2**25]),
        (t.int64, [2**60 + 1], t.float32, "CEIL", False, [2**60 + 2**37]),
        (t.int16, [2**12 + 2], t.float16, "ROUND", False, [2**12 + 4]),
    ],
)
def test_the_edges_of_each_range(source, values, target, mode, saturate, expected):
    result = convert(np.array(values, source.numpy), source, target, RoundMode[f"CAST_{mode}"], saturate)
    np.testing.assert_array_equal(decode(result, target), np.array(expected, decode(result, target).dtype))


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "maximum", "minimum"])
@pytest.mark.parametrize("count", [1, 2, 37, 1 << 16])
def test_fast_half_arithmetic_equals_numpy(name, count):
    rng = np.random.default_rng(count)
    first, second = (rng.permutation(every_pattern(t.float16))[:count] for _ in range(2))
    result = np.empty_like(first)
    with np.errstate(all="ignore"):
        for other in (second, second[0]):
            getattr(arithmetic, name)(t.float16)(first, other, result)
            np.testing.assert_array_equal(result, getattr(np, name)(first, other))
