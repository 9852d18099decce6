"""A call that shares prepared work with an earlier one gives the results and findings of a fresh one."""

from pathlib import Path

import numpy as np
import pytest
from helpers.kernels import barrier, expecting, gm, ub
from helpers.programs import Program

from ascendsim import asc

PROGRAM = Program(Path(__file__).with_name("prepared.asc"))
VALUES = np.arange(1024, dtype=np.float32)


@pytest.mark.parametrize("case", ["clean", *PROGRAM.bugs])
def test_built_kernels(case):
    PROGRAM.check(case)


@asc.jit
def scale_rows(x, y, rows: asc.ConstExpr[list]):
    tile = ub(asc.float32, 0, 64)
    for source, target, factor, size in rows:
        asc.data_copy(tile, gm(x)[source:], 64)  # ~ reads_past: out-of-bounds
        barrier()
        asc.muls(tile, tile, factor, 64)
        barrier()
        asc.data_copy(gm(y, size)[target:], tile, 64)  # ~ past_tensor: warning out-of-bounds
        barrier()


@pytest.mark.parametrize(
    ("case", "last"),
    [("clean", (960, 960, -0.0, 1024)), ("reads_past", (976, 960, 4, 1024)), ("past_tensor", (960, 896, 4, 956))],
)
def test_other_addresses_and_numbers(case, last):
    rows = [(64, 0, 2.0, 1024), (3, 128, 0.5, 1024), (500, 301, 3.0, 1024), last]
    result, expected = np.ones(1024, np.float32), np.ones(1024, np.float32)
    with expecting(__file__, case):
        scale_rows[1](VALUES, result, rows)
    if case != "reads_past":
        for source, target, factor, _ in rows:
            expected[target : target + 64] = VALUES[source : source + 64] * np.float32(factor)
        assert result.tobytes() == expected.tobytes()


@asc.jit
def gather_rows(first, second, y):
    tile, blocks = ub(asc.float32, 0, 64), asc.DataCopyParams(2, 1, 1, 0)
    asc.duplicate(tile, 0.0, 64)
    for turn, source in enumerate((first, second, first + 100, second + 100)):
        blocks.block_count = 2 + turn // 3
        barrier()
        asc.data_copy(tile, gm(source), blocks)
        barrier()
        asc.set_atomic_add(asc.float32) if turn == 2 else asc.set_atomic_none()
        asc.data_copy(gm(y)[32 * turn :], tile, 32)


def test_other_allocations_modes_and_a_record_that_changes():
    result, expected = np.ones((4, 32), np.float32), np.zeros((4, 32), np.float32)
    with expecting(__file__, "clean"):
        gather_rows[1](VALUES, -VALUES, result)
    for turn, source in enumerate((VALUES, -VALUES, VALUES[100:], -VALUES[100:])):
        count = 2 + turn // 3
        expected[turn, : 8 * count] = source[: 16 * count].reshape(count, 16)[:, :8].reshape(-1)
    expected[2] += 1
    np.testing.assert_array_equal(result, expected)
