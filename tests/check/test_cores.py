"""Synchronisation between cores: barriers, hardware flags, flags in memory and atomics."""

import numpy as np
import pytest
from helpers.kernels import DAV_3510, barrier, expecting, gm, order, ub

from ascendsim import asc

N, BLOCKS = 256, 4
X = (np.arange(N * BLOCKS, dtype=np.float32) * 5) % 97
ROTATED = np.roll(X, -N)
SEEDS = pytest.mark.parametrize("seed", [None, 1, 2])


def stage(x, shared):
    tile, block = ub(x.dtype, 0, N), asc.get_block_idx()
    asc.data_copy(tile, gm(x + block * N), N)
    order("MTE2_MTE3")
    asc.data_copy(gm(shared + block * N), tile, N)  # ~ none, wrong_pipe, early_flag, stale_flag: race


def collect(shared, y):
    tile, block = ub(y.dtype, 4096, N), asc.get_block_idx()
    source = gm(shared + (block + 1) % BLOCKS * N)
    asc.data_copy(tile, source, N)  # ~ none, wrong_pipe, early_flag, stale_flag: race
    order("MTE2_MTE3")
    asc.data_copy(gm(y + block * N), tile, N)


def raise_flag(flags, value):
    word = ub(asc.int32, 8192, 8)
    asc.duplicate(word, value, 8)
    order("V_MTE3")
    asc.data_copy(gm(flags + asc.get_block_idx() * 16), word, 8)


def poll_by_copy(flag, value, tries=10**9):
    word = ub(asc.int32, 8224, 8)
    for _ in range(tries):
        asc.data_copy(word, gm(flag), 8)
        if word.get_value(0) >= value:
            return True
    return False


def poll_by_load(flag, value, *, invalidate=True):
    while gm(flag).get_value(0) < value:  # ~ never_raised: deadlock
        if invalidate:
            asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, gm(flag))


def poll_them_all(flags):
    words, total, work = ub(asc.int32, 9216, 16 * BLOCKS), ub(asc.float32, 10240, 8), ub(asc.float32, 11264, 64)
    while True:
        asc.data_copy(words, gm(flags), 16 * BLOCKS)
        order("MTE2_V")
        asc.cast(words.reinterpret_cast(asc.float32), words, asc.RoundMode.CAST_NONE, 16 * BLOCKS)
        asc.reduce_sum(total, words.reinterpret_cast(asc.float32), work, 16 * BLOCKS)
        if total.get_value(0) == 8 * BLOCKS:
            return


@asc.jit
def rotate(x, y, shared, flags, case: asc.ConstExpr[str]):
    block, scratch = asc.get_block_idx(), ub(asc.int32, 16384, 8 * BLOCKS)
    neighbour = flags + (block + 1) % BLOCKS * 16
    if case == "early_flag":
        raise_flag(flags, 1)
    stage(x, shared)
    if case == "sync_all":
        asc.sync_all()
    elif case == "software":
        asc.sync_all(gm(flags), scratch)
    elif case in ("mode_0", "wrong_pipe"):
        asc.cross_core_set_flag(3, 0, asc.PipeID.PIPE_MTE3 if case == "mode_0" else asc.PipeID.PIPE_V)
        asc.cross_core_wait_flag(3)
    elif case == "ib":
        asc.ib_set(gm(flags), scratch, block, 0)
        asc.ib_wait(gm(flags), scratch, (block + 1) % BLOCKS, 0)
    elif case != "none":
        barrier()
        if case != "early_flag" and (case != "never_raised" or block):
            raise_flag(flags, 2 if case == "stale_flag" else 1)
        if case in ("load", "never_raised", "never_invalidates"):
            poll_by_load(neighbour, 1, invalidate=case != "never_invalidates")
        elif case == "keeps_raising":
            while not poll_by_copy(neighbour, 1, tries=1):
                barrier()
                raise_flag(flags, 1)
        elif case == "counts_in_cache":
            tries = 0
            while not gm(neighbour).get_value(0):
                tries += 1
        elif case == "all_flags":
            poll_them_all(flags)
        else:
            assert poll_by_copy(neighbour, 1)
    collect(shared, y)


def run_rotate(case, **options):
    y, flags = np.zeros_like(X), np.full(16 * BLOCKS, case == "stale_flag", np.int32)
    with expecting(__file__, case, **options):
        rotate[BLOCKS](X, y, np.zeros_like(X), flags, case)
    return y


@SEEDS
@pytest.mark.parametrize("case", ["sync_all", "software", "mode_0", "ib", "copy", "load", "all_flags", "keeps_raising"])
def test_each_way_to_meet_orders_the_cores(case, seed):
    np.testing.assert_array_equal(run_rotate(case, seed=seed), ROTATED)


@SEEDS
@pytest.mark.parametrize("case", ["none", "wrong_pipe", "early_flag", "never_raised"])
def test_a_rendezvous_that_does_not_cover_the_data(case, seed):
    run_rotate(case, seed=seed)


def test_a_flag_left_from_an_earlier_round_orders_nothing(capsys):
    y = np.zeros_like(X)
    with expecting(__file__, "stale_flag") as machine:
        flags = machine.array(np.zeros(16 * BLOCKS, np.int32))
        rotate[BLOCKS](X, y, np.zeros_like(X), flags, "copy")
        rotate[BLOCKS](X, y, np.zeros_like(X), flags, "stale_flag")
    assert "this poll passed at once, on a value from an earlier round" in capsys.readouterr().err


@pytest.mark.parametrize("case", ["never_invalidates", "counts_in_cache"])
def test_a_poll_that_never_invalidates(case):
    findings = []
    with expecting(__file__, "", allow=["stale-read"]) as machine:
        rotate[BLOCKS](X, np.zeros_like(X), np.zeros_like(X), np.zeros(16 * BLOCKS, np.int32), case)
        findings = machine.findings
    assert [finding.kind for finding in findings] == ["stale-read"]


def test_a_seed_shows_a_race_as_wrong_data_and_repeats():
    results = {seed: run_rotate("none", seed=seed).tobytes() for seed in range(1, 7)}
    assert len(set(results.values())) > 1
    assert all(run_rotate("none", seed=seed).tobytes() == result for seed, result in results.items())


@asc.jit
def small_reads(bound, y, case: asc.ConstExpr[str]):
    if asc.get_block_idx() == 0:
        asc.st_dev(5, bound)  # ~ early_read, reloaded_bound: race
    if case == "clean":
        asc.sync_all()
    if asc.get_block_idx() == 1:
        total, index = 0, 0
        while index < (gm(bound).get_value(0) if case != "early_read" else 1):  # ~ reloaded_bound: race
            total, index = total + index, index + 1
        if case == "early_read":
            total = gm(bound).get_value(0)  # ~ early_read: race
        gm(y).set_value(0, total)


@pytest.mark.parametrize("case", ["clean", "early_read", "reloaded_bound"])
def test_a_small_or_repeated_read_is_no_poll(case):
    y = np.zeros(1, np.int32)
    with expecting(__file__, case):
        small_reads[2](np.array([3], np.int32), y, case)
    assert y[0] == {"clean": 10}.get(case, 3)


@asc.jit
def two_rounds(flag, answer, y, case: asc.ConstExpr[str]):
    for round_number in (1, 2):
        value = round_number if case == "counted" else 1
        if asc.get_block_idx() == 0:
            asc.st_dev(value, flag)  # ~ taken_back: race
            while case == "answered" and asc.ld_dev(answer) != round_number:
                pass
            if case != "counted" and round_number == 1 + (case != "answered"):
                asc.st_dev(0, flag)  # ~ taken_back: race
        else:
            while asc.ld_dev(flag) < value:  # ~ taken_back: race
                pass
            asc.st_dev(round_number, y)
            asc.st_dev(round_number, answer)


@pytest.mark.parametrize("case", ["counted", "answered", "taken_back"])
def test_a_slow_poll_could_miss_a_reused_flag(case):
    flag, answer, y = np.zeros((3, 1), np.int32)
    with expecting(__file__, case):
        two_rounds[2](flag, answer, y, case)
    assert y[0] == 2


def fetch(address, count):
    tile = ub(asc.int32, 0, count)
    barrier()
    asc.data_copy(tile, gm(address), count)  # ~ one_helper: race
    return tile.get_value(0)


@asc.jit
def poll_and_read_by_one_line(flags, data, case: asc.ConstExpr[str]):
    if asc.get_block_idx() == 0:
        if case == "one_helper":
            raise_flag(flags, 1)
        asc.st_dev(5, data + 100)  # ~ one_helper: race
        barrier()
        if case == "clean":
            raise_flag(flags, 1)
    else:
        while not fetch(flags, 8):
            pass
        fetch(data, 256)


@pytest.mark.parametrize("case", ["clean", "one_helper"])
def test_a_line_that_polls_may_also_read_data(case):
    with expecting(__file__, case):
        poll_and_read_by_one_line[2](np.zeros(16, np.int32), np.zeros(256, np.int32), case)


@asc.jit
def give_up(flags, y):
    gm(y).set_value(0, 1 if poll_by_copy(flags, 1, tries=700) else -1)


def test_a_bounded_poll_runs_to_its_bound():
    y = np.zeros(1, np.int32)
    with expecting(__file__, "clean"):
        give_up[1](np.zeros(8, np.int32), y)
    assert y[0] == -1


@asc.jit
def accumulate(x, y, case: asc.ConstExpr[str]):
    asc.init_soc_state()
    tile, zeros = ub(x.dtype, 0, N), ub(x.dtype, 4096, N)
    if asc.get_block_idx() == 0 or case == "all_zero_it":
        asc.duplicate(zeros, 0.0, N)
        order("V_MTE3")
        asc.data_copy(gm(y), zeros, N)  # ~ unordered_zeroing: race
    if case != "unordered_zeroing":
        asc.sync_all()
    asc.data_copy(tile, gm(x + asc.get_block_idx() * N), N)
    barrier()
    if case != "not_atomic":
        asc.set_atomic_add(x.dtype)  # ~ mode_left_on: uninitialized
    asc.data_copy(gm(y), tile, N)  # ~ unordered_zeroing, not_atomic: race
    if case != "mode_left_on":
        asc.set_atomic_none()


@asc.jit
def copy_without_init(x, y):
    tile = ub(x.dtype, 0, N)
    asc.data_copy(tile, gm(x), N)
    order("MTE2_MTE3")
    asc.data_copy(gm(y), tile, N)  # ~ mode_left_on: uninitialized


@pytest.mark.parametrize("case", ["clean", "all_zero_it", "unordered_zeroing", "not_atomic", "mode_left_on"])
def test_atomic_accumulation_and_the_kernel_after_it(case):
    total, copied = np.full(N, 9, np.float32), np.zeros(N, np.float32)
    with expecting(__file__, case):
        accumulate[BLOCKS](X, total, case)
        copy_without_init[1](X, copied)
    if case in ("clean", "all_zero_it"):
        np.testing.assert_array_equal(total, X.reshape(BLOCKS, N).sum(axis=0))
        np.testing.assert_array_equal(copied, X[:N])


@asc.jit
def last_block_collects(x, y, shared, counter, case: asc.ConstExpr[str]):
    tile = ub(x.dtype, 0, N * BLOCKS)
    asc.data_copy(tile, gm(x + asc.get_block_idx() * N), N)
    order("MTE2_MTE3")
    asc.data_copy(gm(shared + asc.get_block_idx() * N), tile, N)  # ~ atomic_is_no_fence: race
    if case == "clean":
        order("MTE3_S")
    if asc.atomic_add(counter, 1) == BLOCKS - 1:
        barrier()
        asc.data_copy(tile, gm(shared), N * BLOCKS)  # ~ atomic_is_no_fence: race
        order("MTE2_MTE3")
        asc.data_copy(gm(y), tile, N * BLOCKS)


@pytest.mark.parametrize("case", ["clean", "atomic_is_no_fence"])
def test_a_ticket_orders_what_was_complete_before_it(case):
    y, counter = np.zeros_like(X), np.zeros(1, np.int32)
    with expecting(__file__, case, soc=DAV_3510):
        last_block_collects[BLOCKS](X, y, np.zeros_like(X), counter, case)
    np.testing.assert_array_equal(y, X)
    assert counter[0] == BLOCKS


@asc.jit
def meet_everyone():
    asc.sync_all()  # ~ too_many_blocks, shared_cores: deadlock


@pytest.mark.parametrize(("case", "blocks"), [("clean", 48), ("too_many_blocks", 49)])
def test_a_barrier_needs_a_core_for_every_block(case, blocks):
    with expecting(__file__, case):
        meet_everyone[blocks]()


@pytest.mark.parametrize("case", ["clean", "shared_cores"])
def test_two_streams_each_hold_some_cores(case):
    with expecting(__file__, case) as machine:
        for stream in (machine.stream(), machine.stream()):
            meet_everyone.queue[48, stream](batch_mode=case == "clean")


@asc.jit
def fill_one_slot(y):
    asc.st_dev(asc.get_block_idx() + 1, y + asc.get_block_idx() % 100)  # ~ waves: race


@pytest.mark.parametrize(("case", "blocks"), [("clean", 100), ("waves", 101)])
def test_waves_of_blocks_are_not_ordered(case, blocks):
    y = np.zeros(100, np.int32)
    with expecting(__file__, case):
        fill_one_slot[blocks](y)
    np.testing.assert_array_equal(y[1:], np.arange(2, 101))


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def hand_over(shared, y, mode: int, case: asc.ConstExpr[str]):
    group, fix, mte3 = (
        shared + asc.get_block_idx() // asc.get_task_ratio() * 64,
        asc.PipeID.PIPE_FIX,
        asc.PipeID.PIPE_MTE3,
    )
    if asc.ascend_is_aic():
        asc.st_dev(40 + asc.get_block_idx(), group)
        asc.data_sync_barrier(asc.MemDsbT.ALL)
        for flag in (0, 16) if mode == 4 else (0,):
            asc.cross_core_set_flag(flag, mode, fix)
        for flag in (1, 17) if mode == 4 else (1,):
            asc.cross_core_wait_flag(flag, mode)  # ~ one_vector_sets: deadlock
        asc.st_dev(asc.ld_dev(group + 16) * 100 + asc.ld_dev(group + 32), y + asc.get_block_idx())
        for _ in range(20 if case == "overflow" else 0):
            asc.cross_core_set_flag(5, mode, fix)  # ~ overflow: flag-misuse
    else:
        asc.cross_core_wait_flag(0, mode)
        asc.st_dev(asc.ld_dev(group) + asc.get_sub_block_idx(), group + 16 * (1 + asc.get_sub_block_idx()))
        asc.data_sync_barrier(asc.MemDsbT.ALL)
        asc.cross_core_set_flag(2, 1, mte3)
        asc.cross_core_wait_flag(2, 1)
        if case != "one_vector_sets" or asc.get_sub_block_idx() == 0:
            asc.cross_core_set_flag(1, mode, mte3)


@pytest.mark.parametrize(
    ("case", "soc", "mode"),
    [
        ("clean", None, 2),
        ("clean", DAV_3510, 2),
        ("clean", DAV_3510, 4),
        ("one_vector_sets", None, 2),
        ("overflow", None, 2),
    ],
)
def test_flags_between_a_cube_core_and_its_vector_cores(case, soc, mode):
    y = np.zeros(2, np.int32)
    with expecting(__file__, case, soc=soc, allow=["flag-misuse"] * (case == "overflow")):
        hand_over[2](np.zeros(128, np.int32), y, mode, case)
    if case == "clean":
        assert y.tolist() == [4041, 4142]


@asc.jit
def in_turn(y, workspace):
    scratch = ub(asc.int32, 0, 8)
    asc.init_determine_compute_workspace(gm(workspace), scratch)
    asc.wait_pre_block(gm(workspace), scratch)
    asc.st_dev(asc.ld_dev(y) * 10 + asc.get_block_idx() + 1, y)
    asc.notify_next_block(gm(workspace), scratch)


@SEEDS
def test_blocks_take_turns(seed):
    y = np.zeros(1, np.int32)
    with expecting(__file__, "clean", seed=seed):
        in_turn[BLOCKS](y, np.full(8 * BLOCKS, 7, np.int32))
    assert y[0] == 1234
