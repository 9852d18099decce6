"""Steps give the same bits natively as with NumPy: every formula that has a native body, and copies of every layout."""

import itertools
import random

import numpy as np
import pytest

from ascendsim.isa import dtypes
from ascendsim.isa.basic.vector import precision
from ascendsim.isa.basic.vector.casts import _MODES
from ascendsim.isa.basic.vector.dequantising import dequantise
from ascendsim.isa.numbers import arithmetic
from ascendsim.isa.numbers.conversions import RoundMode, converter
from ascendsim.machine.lowering import STEP_RUNNER, Lowered, Lowering, lower
from ascendsim.machine.regions import Space
from ascendsim.machine.steps import Steps, copy_items

pytestmark = pytest.mark.skipif(STEP_RUNNER is None, reason="the install compiled nothing")

RANDOM = np.random.default_rng(19)
NUMBERS = [dtypes.float32, dtypes.float16, dtypes.bfloat16, dtypes.int16, dtypes.int32, dtypes.uint8, dtypes.int64]
EDGES = [0.0, 0.5, 1.5, 2.5, 0.49999997, 8388607.5, 65504, 65519.99, 65520, 32767.5, 32768.5, 2**31, 2**31 - 128]
EDGES += [6e-8, 2.9802322e-8, 1e-38, 1e-45, 3.4e38, np.inf, np.nan]


def values_of(dtype):
    """Every value of up to 16 bits. Of wider types: edges, any bits, and the neighbours of every 16-bit float."""
    if dtype.itemsize <= 2:
        return RANDOM.permutation(1 << 8 * dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype.numpy)
    parts = [RANDOM.integers(0, 256, 1 << 16, np.uint8).view(dtype.numpy)]
    with np.errstate(all="ignore"):
        parts += [np.array(EDGES + [-each for each in EDGES]).astype(dtype.numpy)] * 8
        parts.append((RANDOM.normal(size=4096) * 3e4).astype(dtype.numpy))
    if dtype is dtypes.float32:
        halves = np.arange(1 << 16, dtype=np.uint16)
        for exact, half_step in ((halves.view(np.float16), 1 << 12), (halves.view(dtypes.bfloat16.numpy), 1 << 15)):
            bits = exact.astype(np.float32).view(np.uint32)
            parts += [(bits + half_step + nudge - 1).view(np.float32) for nudge in range(3)]
    return RANDOM.permutation(np.concatenate(parts))


def both_ways(formula, make_arrays):
    """The last array after NumPy's steps, and after native ones."""
    results = []
    for is_native in (False, True):
        arrays, steps = make_arrays(), Steps(Space("", 0, 0, 0, on_chip=False))
        steps.add(formula, *arrays)
        with np.errstate(all="ignore"):
            if is_native:
                lower(steps)
            steps()
        results.append(arrays[-1])
    return results


def assert_same(formula, sources, result_type, *, any_nan=False):
    count = max(np.size(each) for each in sources)
    expected, native = both_ways(formula, lambda: [*sources, np.zeros(count, result_type)])
    differs = expected.view(f"u{expected.itemsize}") != native.view(f"u{expected.itemsize}")
    if any_nan:  # of two NaNs, the processor passes on whichever the compiler has put first
        with np.errstate(all="ignore"):
            differs &= ~np.logical_and.reduce([np.broadcast_to(each != each, count) for each in sources])
    wrong = np.flatnonzero(differs)[:3]
    assert not len(wrong), ([np.broadcast_to(each, count)[wrong] for each in sources], expected[wrong], native[wrong])


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "maximum", "minimum", "bitwise_and"])
@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_binary_formulas(name, dtype):
    formula, first = getattr(arithmetic, name)(dtype), values_of(dtype)
    zeros = np.array([0.0, -0.0, 0.0, -0.0, -1.0], np.float32).astype(dtype.numpy)
    assert_same(formula, [first, RANDOM.permutation(first)], dtype.numpy, any_nan=True)
    assert_same(formula, [first[:999:2], first[1:1000:2]], dtype.numpy, any_nan=True)
    assert_same(formula, [zeros, zeros[[0, 0, 1, 1, 1]]], dtype.numpy)
    for number in (*first[:3], *zeros[:2]):
        assert_same(formula, [first, number], dtype.numpy, any_nan=True)


@pytest.mark.parametrize(
    "name", ["absolute", "negative", "relu", "exp", "log", "nearest_exp", "nearest_log", "sqrt", "rsqrt", "reciprocal"]
)
@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.float16], ids=str)
def test_unary_formulas(name, dtype):
    assert_same(getattr(arithmetic, name)(dtype), [values_of(dtype)], dtype.numpy)


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.float16], ids=str)
def test_the_common_formulas_call_no_python(dtype):
    lowering, values = Lowering(Steps(Space("", 0, 0, 0, on_chip=False))), np.ones(64, dtype.numpy)
    for name in ("add", "subtract", "multiply", "divide", "maximum", "minimum"):
        lowering.add(getattr(arithmetic, name)(dtype), values, values[0], values)
    for name in ("absolute", "relu", "exp", "nearest_exp", "log", "sqrt", "rsqrt", "reciprocal"):
        lowering.add(getattr(arithmetic, name)(dtype), values, values)
    for target in {dtypes.float32, dtypes.float16, dtypes.bfloat16, dtypes.int16, dtypes.int32} - {dtype}:
        lowering.add(converter(dtype, target, RoundMode.CAST_RINT, target.is_int()), values, np.ones(64, target.numpy))
    assert lowering.python_calls == 0


def test_casts():
    native = 0
    for ((target, source), modes), saturates in itertools.product(_MODES.items(), (False, True)):
        for mode in modes if source is not target and source.bits >= 8 else ():
            formula = converter(source, target, mode, saturates)
            if isinstance(formula, Lowered):
                assert_same(formula, [values_of(source)], target.numpy)
                native += 1
    assert native > 100


@pytest.mark.parametrize("scale", [1.0, 0.1, -3.7e-3, 6e-8, 0.0, np.inf])
def test_dequantising(scale):
    integers = np.concatenate([values_of(dtypes.int32), np.arange(-70000, 70000, dtype=np.int32)])
    assert_same(dequantise, [integers, np.float64(np.float16(scale))], np.float16)


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.float16], ids=str)
def test_flushing_subnormal_numbers(dtype):
    class Core:
        class arch:
            flushes_subnormals = True

    formula = precision.flushing(Core, precision.DivConfig(), dtype, arithmetic.divide(dtype))
    first = values_of(dtype)
    assert_same(formula, [first, RANDOM.permutation(first)], dtype.numpy, any_nan=True)


@pytest.mark.parametrize("count", [1, 2, 255])
def test_running_sums(count):
    values = (RANDOM.normal(size=count) * 10.0 ** RANDOM.integers(-4, 4, count)).astype(np.float32)
    expected, native = both_ways(arithmetic.running_sum, lambda: [values, np.zeros(1, np.float32)])
    assert expected.tobytes() == native.tobytes()


@pytest.mark.parametrize("offset", [0, 1, 8, 40])
def test_results_that_overlap_their_source(offset):
    def in_one_buffer(source_type, result_type):
        memory = (np.arange(512, dtype=np.float32) % 100).astype(source_type).view(np.uint8)
        return [memory.view(source_type)[8:108], memory.view(result_type)[offset : offset + 100]]

    widen = converter(dtypes.float16, dtypes.float32, 0, False)
    for formula, types in ((np.sqrt, ("f4", "f4")), (widen, ("f2", "f4")), (copy_items, ("f4", "f4"))):
        expected, native = both_ways(formula, lambda: in_one_buffer(*types))  # noqa: B023
        assert expected.tobytes() == native.tobytes()


def test_copies_of_any_layout():
    rng = random.Random(19)
    for _ in range(2000):
        item, shape = rng.choice([1, 2, 4, 32, 48]), [rng.randint(1, 4) for _ in range(rng.randint(1, 4))]
        places = [
            (rng.choice([8192, 8200, 24000]), [item * rng.choice([1, 1, 2, 4, 5, 16, 0, -1, -4]) for _ in shape])
            for _ in range(2)
        ]

        def grids(item=item, shape=shape, places=places):
            memory = (np.arange(1 << 16) * 7 % 251).astype(np.uint8)
            return [np.ndarray(shape, f"V{item}", memory, offset, strides) for offset, strides in places]

        expected, native = both_ways(copy_items, grids)
        assert expected.base.tobytes() == native.base.tobytes(), (item, shape, places)
