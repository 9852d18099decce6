"""The scalar data cache: stale reads and lost writes."""

import numpy as np
import pytest
from helpers.kernels import barrier, expecting, gm, order, ub

from ascendsim import asc


def clean(address):
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, gm(address))


@asc.jit
def publish(data, y, case: asc.ConstExpr[str]):
    if asc.get_block_idx() == 1:
        before = gm(data).get_value(0)
    asc.sync_all()
    if asc.get_block_idx() == 0:
        gm(data).set_value(0, 42)  # ~ no_write_back, no_invalidation: stale-read
        if case == "whole_cache":
            asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, gm(y))
        elif case != "no_write_back":
            clean(data)
    asc.sync_all()
    if asc.get_block_idx() == 1:
        if case != "no_invalidation":
            clean(data)
        gm(y).set_value(0, before + gm(data).get_value(0))  # ~ no_write_back, no_invalidation: stale-read


@pytest.mark.parametrize("case", ["clean", "whole_cache", "no_write_back", "no_invalidation"])
def test_a_value_passes_between_cores(case):
    y = np.zeros(1, np.int32)
    with expecting(__file__, case):
        publish[2](np.array([5], np.int32), y, case)
    assert y[0] == 47


@asc.jit
def scalar_then_copy(data, y, case: asc.ConstExpr[str]):
    tile = ub(asc.int32, 0, 8)
    gm(data).set_value(1, 9)  # ~ copy_skips_cache: stale-read
    if case == "clean":
        clean(data)
    order("S_MTE2")
    asc.data_copy(tile, gm(data), 8)  # ~ copy_skips_cache: stale-read
    order("MTE2_MTE3")
    asc.data_copy(gm(y), tile, 8)


@pytest.mark.parametrize("case", ["clean", "copy_skips_cache"])
def test_a_copy_does_not_see_the_cache(case):
    y = np.zeros(8, np.int32)
    with expecting(__file__, case):
        scalar_then_copy[1](np.arange(8, dtype=np.int32), y, case)
    assert y.tolist() == [0, 9, 2, 3, 4, 5, 6, 7]


@asc.jit
def one_word_each(y, step: int, case: asc.ConstExpr[str]):
    index = asc.get_block_idx() * step
    if case == "bypass":
        asc.write_gm_by_pass_dcache(y + index, index + 1)
    else:
        gm(y).set_value(index, index + 1)  # ~ shared_line: lost-write
        clean(y + index)


@pytest.mark.parametrize(("case", "step"), [("clean", 16), ("bypass", 1), ("equal_bytes", 0), ("shared_line", 15)])
def test_cores_write_to_one_line(case, step):
    y = np.zeros(64, np.int32)
    with expecting(__file__, case):
        one_word_each[3](y, step, case)
    assert [y[block * step] for block in range(3)] == [block * step + 1 for block in range(3)]


@asc.jit
def own_entries(table, y):
    index = asc.get_block_idx()
    gm(table).set_value(index, index + 1)  # ~ never_read: warning lost-write
    gm(y).set_value(16 * index, gm(table).get_value(index))


def test_a_lost_write_that_nobody_reads_is_a_warning():
    y = np.zeros(64, np.int32)
    with expecting(__file__, "never_read") as machine:
        own_entries[3](machine.empty(16, np.int32), y)
    assert y[::16].tolist() == [1, 2, 3, 0]


@asc.jit
def beside_own_copy(y, case: asc.ConstExpr[str]):
    tile = ub(asc.int32, 0, 8)
    asc.duplicate(tile, 3, 8)
    gm(y).set_value(0, 1)  # ~ own_copy: lost-write
    if case == "clean":
        clean(y)
    barrier()
    asc.data_copy(gm(y + 8), tile, 8)  # ~ own_copy: lost-write


@pytest.mark.parametrize("case", ["clean", "own_copy"])
def test_a_dirty_line_undoes_the_cores_own_copy(case):
    y = np.zeros(16, np.int32)
    with expecting(__file__, case):
        beside_own_copy[1](y, case)
    assert y.tolist() == [1] + [0] * 7 + [3] * 8


@asc.jit
def data_then_flag(data, flag, y, case: asc.ConstExpr[str]):
    if asc.get_block_idx() == 0:
        gm(data).set_value(0, 6)  # ~ no_barrier: warning stale-read
        clean(data)
        if case != "no_barrier":
            asc.data_sync_barrier(asc.MemDsbT.DDR)
        gm(flag).set_value(0, 1)  # ~ flag_stays_cached: deadlock
        if case not in ("flag_stays_cached", "flushed_at_the_end"):
            clean(flag)
        if case == "flag_stays_cached":
            asc.sync_all()
    else:
        while not asc.read_gm_by_pass_dcache(flag):  # ~ flag_stays_cached: deadlock
            pass
        gm(y).set_value(0, 7 * gm(data).get_value(0))  # ~ no_barrier: warning stale-read


@pytest.mark.parametrize("case", ["clean", "flushed_at_the_end", "no_barrier", "flag_stays_cached"])
def test_a_flag_written_by_the_scalar_unit(case):
    y = np.zeros(1, np.int32)
    with expecting(__file__, case):
        data_then_flag[2](np.zeros(1, np.int32), np.zeros(1, np.int32), y, case)
    assert y[0] == (0 if case == "flag_stays_cached" else 42)
