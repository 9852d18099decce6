"""A finding's words lead to the fix."""

import numpy as np
import pytest
from helpers.kernels import barrier, expecting, gm, order, ub

from ascendsim import asc

N, MTE2 = 256, asc.PipeID.PIPE_MTE2


def said(capsys):
    return capsys.readouterr().err


@asc.jit(kernel_type=asc.KernelType.MIX_AIV_1_0)
def refill(slot, ready, free, reader: int, case: asc.ConstExpr[str]):
    tile = ub(asc.int32, 0, N)
    for round_number in (1, 2, 3):
        if asc.get_block_idx() != reader:
            while case == "clean" and asc.ld_dev(free) < round_number - 1:
                pass
            asc.duplicate(tile, round_number, N)
            barrier()
            asc.data_copy(gm(slot), tile, N)  # ~ no_signal_back, no_signal: race
            barrier()
            asc.st_dev(round_number, ready)
        else:
            while case != "no_signal" and asc.ld_dev(ready) < round_number:
                pass
            asc.data_copy(tile, gm(slot), N)  # ~ no_signal_back, no_signal: race
            barrier()
            asc.st_dev(round_number, free)


@pytest.mark.parametrize("seed", [None, 1, 2])
@pytest.mark.parametrize("reader", [0, 1])
@pytest.mark.parametrize("case", ["clean", "no_signal_back", "no_signal"])
def test_a_write_that_overtakes_a_read_asks_for_the_signal_back(case, reader, seed, capsys):
    with expecting(__file__, case, seed=seed):
        refill[2](np.zeros(N, np.int32), *np.zeros((2, 16), np.int32), reader, case)
    assert ("add a signal back" in said(capsys)) == (case == "no_signal_back")


@asc.jit
def forward(x, y, case: asc.ConstExpr[str]):
    tile = ub(x.dtype, 0, N)
    for index in range(2):
        asc.data_copy(tile, gm(x + index * N), N)  # ~ neither, only_back: race; dumped: warning race
        if case == "dumped":
            asc.dump_tensor(tile, 0, 8)
        elif case == "clean":
            order("MTE2_MTE3")
        asc.data_copy(gm(y + index * N), tile, N)  # ~ neither, only_back: race; dumped: warning race
        if case != "neither":
            order("MTE3_MTE2")


@pytest.mark.parametrize(
    ("case", "events"),
    [("clean", []), ("only_back", ["MTE2_MTE3"]), ("dumped", ["MTE2_MTE3"]), ("neither", ["MTE2_MTE3", "MTE3_MTE2"])],
)
def test_each_missing_event_is_named(case, events, capsys):
    x, y = np.arange(2 * N, dtype=np.int32), np.zeros(2 * N, np.int32)
    with expecting(__file__, case):
        forward[1](x, y, case)
    text = said(capsys)
    assert [event for event in ("MTE2_MTE3", "MTE3_MTE2") if f"SetFlag<HardEvent::{event}>" in text] == events
    np.testing.assert_array_equal(y, x)


@asc.jit
def skip_the_barrier(case: asc.ConstExpr[str]):
    if case == "returns" and asc.get_block_idx() >= 2:
        return
    asc.sync_all()  # ~ returns: deadlock


@pytest.mark.parametrize("case", ["clean", "returns"])
def test_blocks_that_returned_before_a_barrier_are_named(case, capsys):
    with expecting(__file__, case):
        skip_the_barrier[4](case)
    named = "block 2's vector core, block 3's vector core returned before getting here"
    assert (named in said(capsys)) == (case == "returns")


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1)
def run_ahead(sets: int, answer_every: int, sender_is_cube: bool):
    for number in range(1, sets + 1):
        is_answered = number % answer_every == 0
        if asc.ascend_is_aic() == sender_is_cube:
            asc.cross_core_set_flag(0, 2, MTE2)  # ~ overflow: flag-misuse
            if is_answered:
                asc.cross_core_wait_flag(1)
        else:
            asc.cross_core_wait_flag(0)
            if is_answered:
                asc.cross_core_set_flag(1, 2, MTE2)


@pytest.mark.parametrize("sender_is_cube", [False, True])
@pytest.mark.parametrize(
    ("case", "sets", "answer_every"), [("clean", 15, 99), ("clean", 50, 15), ("overflow", 16, 99), ("overflow", 50, 16)]
)
def test_a_counter_is_judged_by_order_whoever_runs_first(case, sets, answer_every, sender_is_cube):
    with expecting(__file__, case):
        run_ahead[1](sets, answer_every, sender_is_cube)
